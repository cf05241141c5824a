//! Tests of the parameters that the built-in problems and solvers declare.
//!
//! A trial's id is a hash of its parameters, defaults included. A changed or added default would
//! thus make users' stored trials run again, so a fixture pins the released ones. The last test
//! checks that the built-in code reads only the keys that it declares.

use super::Registry;
use crate::model::Param;

const RELEASED: &str = include_str!("../../tests/fixtures/released-defaults.txt");

/// Writes a declaration as a line of the fixture, such as `lizard ga: tournament = 4 with selection
/// = tournament`.
fn line(owner: &str, param: &Param) -> String {
    let default = param.default.as_ref().map_or(String::new(), |value| format!(" = {value}"));
    // The replacements `brood` and `duet` came after the first release, so a condition that only
    // rules them out holds in every released experiment. The fixture does not list such conditions.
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

/// Experiments that between them reach every built-in solver on every problem.
fn small_experiments() -> Vec<String> {
    let discrete = "{ kind = 'backtracking' }, { kind = 'annealing' }, \
                    { kind = 'ga', \
                      replacement = ['generational', 'steady-state', 'brood', 'duet'] }";
    let searches = "{ kind = 'annealing' }, { kind = 'ga' }";
    let with_tabu = &format!("{discrete}, {{ kind = 'tabu' }}");
    let generated = "instances = 1, size = 8, generate";
    let pairs = [
        ("kind = 'lizard'".to_owned(), &with_tabu[..]),
        (
            "kind = 'blackjack', hands = 100".to_owned(),
            &format!("{searches}, {{ kind = 'strategy' }}"),
        ),
        (format!("kind = 'tsp', {generated} = 'uniform'"), discrete),
        (format!("kind = 'qap', {generated} = 'grid'"), with_tabu),
        (format!("kind = 'sat', {generated} = 'planted'"), with_tabu),
        (format!("kind = 'colouring', colours = 3, {generated} = 'planted'"), with_tabu),
        ("kind = 'bbob', function = 1".to_owned(), &format!("{searches}, {{ kind = 'cmaes' }}")),
    ];
    let experiment = |(problem, solvers)| {
        format!(
            "trials = 1\nbudget.evaluations = 200\nproblem = {{ {problem} }}\nsolver = [{solvers}]"
        )
    };
    pairs.into_iter().map(experiment).collect()
}

#[test]
fn the_built_in_problems_and_solvers_read_only_what_they_declare() {
    let registry = Registry::builtin();
    for experiment in small_experiments() {
        let folder = tempfile::tempdir().unwrap();
        let results = crate::run(&registry, &experiment, folder.path());
        assert_eq!(results.unwrap_or_else(|error| panic!("{error}")).failed, 0, "{experiment}");
    }
    for problem in &registry.problems {
        let of_solvers = problem.solvers.iter().filter_map(|solver| solver.declared.as_ref());
        for declared in of_solvers.chain([&problem.declared]) {
            assert_eq!(declared.mistake_in_defaults(), None, "{}", problem.name);
        }
    }
}
