//! Builds the arguments that irace, the algorithm configurator, gives to a target runner, so that a
//! command with `protocol = "irace"` can be an unchanged runner script.
//!
//! The arguments are a configuration id, an instance id, the seed, the instance, a time limit if
//! `capping` or `bound` is set, and then the parameters with their switches.

use super::CommandSolver;
use super::line::{TrialArguments, spelt};
use crate::error::suggest;
use crate::model::{Invalid, Kind, Param, Params, Value};
use crate::older_formats::Calling;
use crate::programs::problem::ProgramProblem;
use crate::sorting::StableSort;

/// The solver's keys that apply only to the irace protocol.
pub struct Irace {
    /// Pairs of a parameter's name and its switch, as irace's parameter files write it.
    switches: Vec<(String, String)>,
    /// The parameters that are passed first, in this order.
    order: Vec<String>,
    /// The time limit is passed after the instance.
    is_capped: bool,
    /// The seconds that are passed there, though nothing holds the runner to them.
    bound: Option<f64>,
}

impl Irace {
    pub fn params() -> [Param; 4] {
        [
            Param::new(
                "switches",
                Kind::Table,
                "for irace: what precedes each value, such as { level = \"-O\" }",
            ),
            Param::new("capping", Kind::Bool, "for irace: the limit on time follows the instance")
                .off_unless_set(),
            Param::new(
                "bound",
                Kind::Float(1e-6, 1e9),
                "for irace: seconds that follow the instance, and that the runner keeps to itself",
            ),
            Param::new("argument_order", Kind::Names, "for irace: the order of the parameters"),
        ]
    }

    pub fn new(params: &Params) -> Self {
        let order = params.text("argument_order").unwrap_or_default().lines().map(Into::into);
        Self {
            switches: params.table("switches"),
            order: order.collect(),
            is_capped: params.flag("capping"),
            bound: params.number("bound"),
        }
    }

    /// Returns the arguments to append to `words`, the filled-in command line. A parameter that the
    /// command line already uses as a placeholder is not passed again.
    pub fn arguments(
        &self,
        command: &CommandSolver,
        words: &[String],
        problem: &dyn ProgramProblem,
        instance: &str,
        trial_arguments: &TrialArguments,
    ) -> Result<Vec<String>, Invalid> {
        // Runners name their scratch files by the two ids and the seed, so the ids are hashes of
        // the configuration and of the instance. The shift makes them fit a signed 32-bit integer.
        let id_of = |text: String| (crc32fast::hash(text.as_bytes()) >> 1).to_string();
        let of_solver: Vec<_> = spelt(&command.params).collect();
        let mut arguments = vec![
            id_of(format!("{words:?}{of_solver:?}")),
            id_of(problem.identity()),
            trial_arguments.seed.to_string(),
            instance.to_owned(),
        ];
        let time_limit = trial_arguments.budget.cpu_seconds.or(trial_arguments.budget.seconds);
        if let Some(bound) = self.bound {
            arguments.push(time_limit.map_or(bound, |limit| limit.min(bound)).to_string());
        } else if self.is_capped {
            let unbounded = "`capping` passes the limit on time, and there is none; set \
                             `budget.seconds` or `budget.cpu_seconds`";
            arguments.push(time_limit.ok_or(Invalid::new("capping", unbounded))?.to_string());
        }
        // A problem's parameter is passed unless the solver has one of the same name. Experiments
        // that were stored by the first release (`Calling::First`) pass none of them.
        let is_passed = |(name, _): &(String, String)| {
            command.calling == Calling::Exact && of_solver.iter().all(|(key, _)| key != name)
        };
        let of_problem = without_exponents(problem.params()).filter(is_passed);
        let mut passed: Vec<_> = of_problem.chain(without_exponents(&command.params)).collect();
        let position_in_order = |name: &String| self.order.iter().position(|listed| listed == name);
        // Parameters that `order` does not list come last, and keep their order.
        passed.stable_sort_by_key(|(name, _)| position_in_order(name).unwrap_or(usize::MAX));
        let names: Vec<&String> = passed.iter().map(|(name, _)| name).collect();
        if let Some(name) = self.order.iter().find(|name| !names.contains(name)) {
            let message = format!("`{name}` is not a parameter; {}", suggest(name, &names));
            return Err(Invalid::new("argument_order", message));
        }
        if let Some((name, _)) = self.switches.iter().find(|(name, _)| !names.contains(&name)) {
            let message =
                format!("`{name}` has a switch but is not a parameter; {}", suggest(name, &names));
            return Err(Invalid::new("switches", message));
        }
        for (name, value) in passed.iter().filter(|(name, _)| !command.template.uses(name)) {
            arguments.extend(self.words_for_param(name, value));
        }
        Ok(arguments)
    }

    /// Returns the words that pass one parameter. A switch is joined to its value, unless it ends
    /// in a space. Without a switch, the parameter is passed as `--name value`. A name that starts
    /// with `-` gets no further dashes, and one that ends in `=` is joined to its value.
    fn words_for_param(&self, name: &str, value: &str) -> Vec<String> {
        if let Some((_, switch)) = self.switches.iter().find(|(key, _)| key == name) {
            let (separate_words, joined) = switch.rsplit_once(' ').unwrap_or(("", switch));
            let last_word = Some(format!("{joined}{value}")).filter(|word| !word.is_empty());
            return separate_words.split_whitespace().map(str::to_owned).chain(last_word).collect();
        }
        let switch = if name.starts_with('-') { name.to_owned() } else { format!("--{name}") };
        if name.ends_with('=') { vec![switch + value] } else { vec![switch, value.to_owned()] }
    }
}

/// Like `spelt`, but writes even a very small or large number in full, as irace does.
fn without_exponents(values: &[(String, Value)]) -> impl Iterator<Item = (String, String)> {
    values.iter().map(|(name, value)| match value {
        Value::Float(number) => (name.clone(), number.to_string()),
        other => (name.clone(), other.to_argument()),
    })
}
