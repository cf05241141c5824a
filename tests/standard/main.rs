//! Tests of the standard problems (TSP, QAP, SAT, colouring and BBOB) and of the built-in solvers
//! on them. The problems' source is compiled as part of this test crate, which shows that they need
//! only trialgrid's public API. This file has the helpers that the test modules share.

use trialgrid::*;

mod deltas;
mod exact;
mod searches;
#[path = "../../src/problems/standard/mod.rs"]
#[expect(dead_code, reason = "some of its functions are only for the library's users")]
mod standard;

use std::collections::BTreeMap;

/// A CSV row, by column name.
type Row = BTreeMap<String, String>;

/// Returns the built-in registry, with the standard problems replaced by this crate's copies.
fn registry() -> Registry {
    fn add<P: Tree + Neighbours + Breeding + Checkable>(registry: &mut Registry) -> &mut Registry {
        registry.add::<P, Backtracking>().add::<P, Annealing>().add::<P, Ga>().add_programs::<P>()
    }
    use standard::{Bbob, Colouring, Qap, Sat, Tsp};
    let mut registry = Registry::builtin();
    add::<Tsp>(&mut registry);
    add::<Qap>(&mut registry).add::<Qap, Tabu>();
    add::<Sat>(&mut registry).add::<Sat, Tabu>();
    add::<Colouring>(&mut registry).add::<Colouring, Tabu>();
    registry.add::<Bbob, Cmaes>().add::<Bbob, Annealing>().add::<Bbob, Ga>();
    registry
}

/// Runs `experiment`, which is TOML text, and returns the rows of trials.csv. Panics if any trial
/// has failed.
fn trials_with(registry: &Registry, experiment: &str) -> Vec<Row> {
    let folder = tempfile::tempdir().unwrap();
    run(registry, experiment, folder.path()).unwrap_or_else(|error| panic!("{error}"));
    let mut reader = csv::Reader::from_path(folder.path().join("trials.csv")).unwrap();
    let rows: Vec<Row> = reader.deserialize().collect::<Result<_, _>>().unwrap();
    rows.iter().for_each(|row| assert_eq!(row["error"], "", "{row:?}"));
    rows
}

fn trials(experiment: &str) -> Vec<Row> {
    trials_with(&registry(), experiment)
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} is no number in {row:?}"))
}

/// Returns the instances that an experiment with the seed 0 generates from these parameters.
fn generated<P: Problem>(generator: &str, size: i64, count: i64, further: Params) -> Vec<P> {
    let params = further.with("generate", generator).with("size", size).with("instances", count);
    P::instances(&params, 0).unwrap().into_iter().map(Instance::into_problem).collect()
}
