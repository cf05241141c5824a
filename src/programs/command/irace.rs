//! The arguments that irace gives to a target runner.

use super::Command;
use super::line::{Call, spelt};
use crate::error::suggest;
use crate::model::{Exposed, Invalid, Kind, Param, Params};
use crate::older_formats::Calling;
use crate::sorting::StableSort;

pub struct Irace {
    /// By parameter, as irace's parameter files write them.
    switches: Vec<(String, String)>,
    /// The parameters that come first.
    order: Vec<String>,
    is_capped: bool,
}

impl Irace {
    pub fn params() -> [Param; 3] {
        [
            Param::new("switches", Kind::Table, "for irace: what precedes a value, such as \"-O\""),
            Param::new("capping", Kind::Bool, "for irace: the limit on time follows the instance")
                .off_unless_set(),
            Param::new("argument_order", Kind::Names, "for irace: the order of the parameters"),
        ]
    }

    pub fn new(params: &Params) -> Self {
        let order = params.text("argument_order").unwrap_or_default().lines().map(Into::into);
        Self {
            switches: params.table("switches"),
            order: order.collect(),
            is_capped: params.flag("capping"),
        }
    }

    /// What follows the `words` of the command itself.
    pub fn arguments(
        &self,
        command: &Command,
        words: &[String],
        problem: &impl Exposed,
        instance: &str,
        call: &Call,
    ) -> Result<Vec<String>, Invalid> {
        // Runners name their scratch files by these two numbers and the seed.
        let number = |text: String| (crc32fast::hash(text.as_bytes()) >> 1).to_string();
        let own: Vec<_> = spelt(&command.params).collect();
        let mut arguments = vec![
            number(format!("{words:?}{own:?}")),
            number(problem.identity()),
            call.seed.to_string(),
            instance.to_owned(),
        ];
        if self.is_capped {
            let unbounded = "`capping` passes the limit on time, and there is none; set \
                             `budget.seconds` or `budget.cpu_seconds`";
            let bound = call.budget.cpu_seconds.or(call.budget.seconds);
            arguments.push(bound.ok_or(Invalid::new("capping", unbounded))?.to_string());
        }
        let is_passed = |(name, _): &(String, String)| {
            command.calling == Calling::Exact && own.iter().all(|(own, _)| own != name)
        };
        let of_problem = spelt(problem.own_params()).filter(is_passed);
        let mut all: Vec<_> = of_problem.chain(own.iter().cloned()).collect();
        let place = |name: &String| self.order.iter().position(|own| own == name);
        all.stable_sort_by_key(|(name, _)| place(name).unwrap_or(usize::MAX));
        let names: Vec<&String> = all.iter().map(|(name, _)| name).collect();
        if let Some(name) = self.order.iter().find(|name| !names.contains(name)) {
            let message = format!("`{name}` is no parameter; {}", suggest(name, &names));
            return Err(Invalid::new("argument_order", message));
        }
        if let Some((name, _)) = self.switches.iter().find(|(name, _)| !names.contains(&name)) {
            let message =
                format!("`{name}` has a switch but is no parameter; {}", suggest(name, &names));
            return Err(Invalid::new("switches", message));
        }
        for (name, value) in all.iter().filter(|(name, _)| !command.template.uses(name)) {
            arguments.extend(self.setting(name, value));
        }
        Ok(arguments)
    }

    /// A switch is joined to its value, unless it ends in a space.
    fn setting(&self, name: &str, value: &str) -> Vec<String> {
        if let Some((_, switch)) = self.switches.iter().find(|(own, _)| own == name) {
            let (apart, joined) = switch.rsplit_once(' ').unwrap_or(("", switch));
            let last = Some(format!("{joined}{value}")).filter(|word| !word.is_empty());
            return apart.split_whitespace().map(str::to_owned).chain(last).collect();
        }
        let switch = if name.starts_with('-') { name.to_owned() } else { format!("--{name}") };
        if name.ends_with('=') { vec![switch + value] } else { vec![switch, value.to_owned()] }
    }
}
