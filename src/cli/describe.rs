//! `list`.

use clap::Args;

use super::Exit;
use crate::error::{Error, Result, suggest};
use crate::experiment::budget_params;
use crate::model::{Param, Value};
use crate::registry::Registry;
use crate::text::print;

#[derive(Args)]
pub struct List {
    /// Only this kind of problem or solver
    kind: Option<String>,
}

impl List {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let asked = self.kind.as_deref();
        let asked = asked.map(|kind| registry.problem(kind).map_or(kind, |problem| problem.name));
        let wanted = |names: &[&str]| asked.is_none_or(|kind| names.contains(&kind));
        let (mut text, mut kinds) = (String::new(), Vec::new());
        for problem in &registry.problems {
            kinds.push(problem.name);
            if wanted(&[problem.name]) {
                text += &entry(
                    &format!("problem {}: {}", problem.name, problem.about),
                    &problem.params,
                );
            }
            for solver in &problem.solvers {
                kinds.push(solver.name);
                if wanted(&[problem.name, solver.name]) {
                    text += &entry(
                        &format!("solver {} on {}: {}", solver.name, problem.name, solver.about),
                        &solver.params,
                    );
                }
            }
        }
        if let Some(kind) = self.kind.as_ref().filter(|_| text.is_empty()) {
            return Err(Error::Input(format!("unknown kind `{kind}`; {}", suggest(kind, &kinds))));
        }
        print(
            &(text
                + &entry("budget: the first limit reached ends a trial", &budget_params(registry))),
        )?;
        Ok(Exit::Done)
    }
}

fn entry(title: &str, params: &[Param]) -> String {
    let quoted = |value: &Value| match value {
        Value::Text(text) => format!("\"{text}\""),
        value => value.to_string(),
    };
    let mut text = format!("{title}\n");
    // The last declaration of a name is the general one; those before it give other defaults.
    for declarations in params.chunk_by(|a, b| a.name == b.name) {
        let Some((general, special)) = declarations.split_last() else { continue };
        let default =
            general.default.as_ref().map_or(String::new(), |value| format!(" = {}", quoted(value)));
        let setting = format!("{}{default}", general.name.trim_start_matches("budget."));
        let mut lines =
            vec![general.help.to_owned(), format!("values: {}", general.kind.describe())];
        lines.extend(
            Some(general.scope(None))
                .filter(|scope| !scope.is_empty())
                .map(|scope| format!("only {scope}")),
        );
        let other_default = |param: &Param| {
            Some(format!(
                "default {} {}",
                quoted(param.default.as_ref()?),
                param.scope(Some(general))
            ))
        };
        lines.extend(special.iter().filter_map(other_default));
        text += &format!("  {setting:<30} {}\n", lines.join(&format!("\n{:35}", "")));
    }
    text + "\n"
}
