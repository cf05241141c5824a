//! A default is part of every id that uses it, so the released ones are pinned.

use super::Registry;
use crate::model::Param;

const RELEASED: &str = include_str!("../../tests/fixtures/released-defaults.txt");

/// Such as `lizard ga: tournament = 4 with selection = tournament`.
fn line(owner: &str, param: &Param) -> String {
    let default = param.default.as_ref().map_or(String::new(), |value| format!(" = {value}"));
    // No released experiment has these values, so for all of them such a condition holds.
    let scope = param.scope(None);
    let conditions = scope.split(", ").filter(|condition| {
        !["brood or duet", "duet"]
            .iter()
            .any(|new| condition.ends_with(&format!("other than {new}")))
    });
    let scope = conditions.collect::<Vec<_>>().join(", ");
    format!("{owner}: {}{default} {scope}", param.name).trim_end().to_owned()
}

/// Each problem and each solver on each problem, with its parameters.
fn owners(registry: &Registry) -> Vec<(String, &[Param])> {
    let mut owners = Vec::new();
    for problem in &registry.problems {
        owners.push((problem.name.to_owned(), &problem.params[..]));
        for solver in &problem.solvers {
            owners.push((format!("{} {}", problem.name, solver.name), &solver.params[..]));
        }
    }
    owners
}

#[test]
fn every_released_parameter_keeps_its_default() {
    let mut lines = Vec::new();
    for (owner, params) in owners(&Registry::builtin()) {
        lines.extend(params.iter().map(|param| line(&owner, param)));
    }
    for released in RELEASED.lines() {
        assert!(lines.iter().any(|line| line == released), "no longer declared: {released}");
    }
}

#[test]
fn a_new_default_of_a_released_solver_stays_out_of_its_ids() {
    let registry = Registry::builtin();
    for problem in &registry.problems {
        for solver in &problem.solvers {
            let owner = format!("{} {}", problem.name, solver.name);
            if !RELEASED.contains(&format!("{owner}:")) {
                continue;
            }
            for param in &solver.params {
                let line = line(&owner, param);
                let is_released = RELEASED.lines().any(|released| released == line);
                let changes_ids =
                    param.default.as_ref().is_some_and(|value| param.enters_id(value));
                assert!(is_released || !changes_ids, "declare it with `added_with`: {line}");
            }
        }
    }
}
