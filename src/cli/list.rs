//! The `list` command, which prints the registered problems and solvers with their parameters.
//!
//! `list PROBLEM` prints that problem and each of its solvers in full. `list SOLVER` prints what
//! the solver's parameters have in common on several problems once, and then what differs on each
//! problem. Plain `list` prints every problem, and then every solver in that shorter form.

use clap::Args;

use super::Exit;
use crate::analysis::distinct;
use crate::error::{Error, Result, suggest};
use crate::experiment::{budget_params, needs_params};
use crate::model::{Param, Value};
use crate::registry::Registry;
use crate::text::{listed, print};

#[derive(Args)]
pub struct ListArgs {
    /// Show only this problem or solver, such as tsp or annealing
    kind: Option<String>,
}

impl ListArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let text = match &self.kind {
            None => all_problems(registry) + &solvers(registry, None),
            Some(kind) => {
                let text = problem_with_solvers(registry, kind) + &solvers(registry, Some(kind));
                if text.is_empty() {
                    return Err(unknown_kind(registry, kind));
                }
                text
            }
        };
        let title = "budget: the first limit reached ends a trial";
        let budget = section(title, &describe(&budget_params(registry)));
        let needs = section("in any solver that runs your code", &describe(&needs_params()));
        print(&(text + &needs + &budget))?;
        Ok(Exit::Done)
    }
}

fn unknown_kind(registry: &Registry, kind: &str) -> Error {
    let problems = registry.problems.iter().map(|problem| problem.name);
    let solvers = registry.problems.iter().flat_map(|problem| &problem.solvers);
    let kinds = distinct(problems.chain(solvers.map(|solver| solver.name)));
    Error::Input(format!("unknown kind `{kind}`; {}", suggest(kind, &kinds)))
}

/// Lists each problem with its parameters and the names of its solvers.
fn all_problems(registry: &Registry) -> String {
    let mut text = String::new();
    for problem in &registry.problems {
        let solvers: Vec<&str> = problem.solvers.iter().map(|solver| solver.name).collect();
        let solvers = solvers.join(", ");
        let title = format!("problem {}: {} (solvers: {solvers})", problem.name, problem.about);
        text += &section(&title, &describe(&problem.params));
    }
    text
}

/// Lists the problem `kind` and each of its solvers in full. The text is empty if no problem has
/// that name or alias.
fn problem_with_solvers(registry: &Registry, kind: &str) -> String {
    let Some(problem) = registry.problem(kind) else { return String::new() };
    let title = format!("problem {}: {}", problem.name, problem.about);
    let mut text = section(&title, &describe(&problem.params));
    // A solver with the same name as the problem, such as `python`, is listed as a solver too.
    for solver in problem.solvers.iter().filter(|solver| solver.name != kind) {
        let title = format!("solver {} on {}: {}", solver.name, problem.name, solver.about);
        text += &section(&title, &describe(&solver.params));
    }
    text
}

/// Lists each solver once for all of its problems, or only the solver with the name `wanted`.
fn solvers(registry: &Registry, wanted: Option<&str>) -> String {
    let pairs = || {
        let problems = registry.problems.iter();
        problems.flat_map(|problem| problem.solvers.iter().map(|solver| (problem.name, solver)))
    };
    let mut text = String::new();
    // A library user can give unrelated solvers of two problems one name, so `about` counts too.
    for (name, about) in distinct(pairs().map(|(_, solver)| (solver.name, solver.about))) {
        if wanted.is_none_or(|wanted| wanted == name) {
            let variants: Vec<SolverVariant> = pairs()
                .filter(|(_, solver)| (solver.name, solver.about) == (name, about))
                .map(|(problem, solver)| SolverVariant {
                    problem,
                    params: describe(&solver.params),
                })
                .collect();
            text += &solver_sections(name, about, &variants);
        }
    }
    text
}

/// A solver's parameters on one of its problems.
struct SolverVariant {
    problem: &'static str,
    params: Vec<ParamText>,
}

/// Prints a section with the parameters that a solver has on several problems, and then a section
/// for each problem on which it has further parameters or other defaults.
fn solver_sections(name: &str, about: &str, variants: &[SolverVariant]) -> String {
    let problems: Vec<&str> = variants.iter().map(|variant| variant.problem).collect();
    let title = format!("solver {name} on {}: {about}", listed(&problems, "and"));
    if let [only] = variants {
        return section(&title, &only.params);
    }
    let (mut shared, mut differences) = (Vec::new(), String::new());
    for variant in variants {
        let mut different = Vec::new();
        for param in &variant.params {
            let (problems_with_it, defaults) = uses_of(param, variants);
            if problems_with_it.len() == 1 {
                different.push(param.clone());
                continue;
            }
            let mut common = param.clone();
            if problems_with_it.len() < variants.len() {
                common.explanation.push(format!("only on {}", listed(&problems_with_it, "and")));
            }
            if defaults.iter().any(|&other| *other != param.defaults) {
                common.defaults = DefaultsText::default();
                common.explanation.push("default: see each problem below".to_owned());
                different.push(ParamText { explanation: Vec::new(), ..param.clone() });
            }
            if !shared.contains(&common) {
                shared.push(common);
            }
        }
        if !different.is_empty() {
            let title = format!("solver {name} on {} also has", variant.problem);
            differences += &section(&title, &different);
        }
    }
    section(&title, &shared) + &differences
}

/// Finds the problems on which the solver has `param` with the same explanation, and its defaults
/// on each of them.
fn uses_of<'a>(
    param: &ParamText,
    variants: &'a [SolverVariant],
) -> (Vec<&'static str>, Vec<&'a DefaultsText>) {
    let is_same =
        |other: &&ParamText| other.name == param.name && other.explanation == param.explanation;
    let use_in = |variant: &'a SolverVariant| {
        variant.params.iter().find(is_same).map(|found| (variant.problem, &found.defaults))
    };
    variants.iter().filter_map(use_in).unzip()
}

/// What is printed about one parameter.
#[derive(Clone, PartialEq)]
struct ParamText {
    name: &'static str,
    /// The lines that say what it does, which values it takes, and when it applies.
    explanation: Vec<String>,
    defaults: DefaultsText,
}

#[derive(Clone, Default, PartialEq)]
struct DefaultsText {
    /// The general default, as it would be written in an experiment file.
    general: Option<String>,
    /// A line for each default that holds only with certain values of other parameters.
    conditional: Vec<String>,
}

fn describe(params: &[Param]) -> Vec<ParamText> {
    let quoted = |value: &Value| match value {
        Value::Text(text) => format!("\"{text}\""),
        value => value.to_string(),
    };
    let mut texts = Vec::new();
    // The last declaration of a name is the general one; those before it give other defaults.
    for declarations in params.chunk_by(|a, b| a.name == b.name) {
        let Some((general, special)) = declarations.split_last() else { continue };
        let mut explanation =
            vec![general.help.to_owned(), format!("values: {}", general.kind.describe())];
        let scope = general.scope(None);
        if !scope.is_empty() {
            explanation.push(format!("only {scope}"));
        }
        let conditional_default = |param: &Param| {
            let value = quoted(param.default.as_ref()?);
            Some(format!("default {value} {}", param.scope(Some(general))))
        };
        let defaults = DefaultsText {
            general: general.default.as_ref().map(quoted),
            conditional: special.iter().filter_map(conditional_default).collect(),
        };
        let name = general.name.trim_start_matches("budget.");
        texts.push(ParamText { name, explanation, defaults });
    }
    texts
}

/// Lays out a title and its parameters in two columns, followed by an empty line.
fn section(title: &str, params: &[ParamText]) -> String {
    let mut text = format!("{title}\n");
    for ParamText { name, explanation, defaults } in params {
        let setting = match &defaults.general {
            Some(value) => format!("{name} = {value}"),
            None => (*name).to_owned(),
        };
        let lines = [&explanation[..], &defaults.conditional[..]].concat();
        text += format!("  {setting:<30} {}", lines.join(&format!("\n{:35}", ""))).trim_end();
        text.push('\n');
    }
    text + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Kind;

    #[test]
    fn only_what_differs_is_printed_for_each_problem() {
        let flag = |name, help| Param::new(name, Kind::Bool, help);
        let common = || flag("all", "on all").default(true);
        let varied = |default: bool| flag("two", "on two").default(default);
        let variant =
            |problem, params: &[Param]| SolverVariant { problem, params: describe(params) };
        let variants = [
            variant("a", &[common(), varied(true)]),
            variant("b", &[flag("one", "on one"), common(), varied(false)]),
            variant("c", &[common()]),
        ];
        let text = solver_sections("s", "a solver", &variants);
        let lines: Vec<String> = text
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect();
        let expected = [
            "solver s on a, b and c: a solver",
            "all = true on all",
            "values: true or false",
            "two on two",
            "values: true or false",
            "only on a and b",
            "default: see each problem below",
            "",
            "solver s on a also has",
            "two = true",
            "",
            "solver s on b also has",
            "one on one",
            "values: true or false",
            "two = false",
            "",
        ];
        assert_eq!(lines, expected);
    }
}
