//! Finds results on one instance that cannot both be right: one cell solves what another calls
//! unsolvable, or finds a better cost than another has called optimal. `analyse` puts the notes at
//! the top of the report. A *cell* is one configuration of a solver on one problem.

use std::collections::BTreeMap;

use super::dataset::{Cell, ProblemData};
use crate::model::Status;
use crate::model::metric::PROVED_OPTIMAL;
use crate::stats::rounding::tied;
use crate::text::plural;

/// At most this many contradictions are described one by one.
const MOST_NAMED: usize = 5;

const EITHER_IS_WRONG: &str =
    "One of the two is wrong, and the figures below take both at their word";
const CLAIM_IS_FALSE: &str =
    "The solution is checked, so that claim is false, though the figures below take it at its word";

/// Returns a note on each of the first few contradictions, and one on how many more there are.
pub fn notes(problems: &[ProblemData]) -> Vec<String> {
    // A problem `repeats` if an earlier one has the very same trials.
    let unrepeated = problems.iter().filter(|problem| !problem.repeats);
    let mut notes: Vec<String> = unrepeated.flat_map(of_problem).collect();
    if let Some(more @ 1..) = notes.len().checked_sub(MOST_NAMED) {
        notes.truncate(MOST_NAMED);
        notes.push(format!("The trials have {}.", plural(more, "more contradiction")));
    }
    notes
}

fn of_problem(problem: &ProblemData) -> Vec<String> {
    let mut clashes = refuted_proofs(problem);
    clashes.append(&mut refuted_optima(problem));
    let note = |(instance, clash): (u32, String)| {
        let location = match problem.instance_name(instance) {
            "" => problem.label.clone(),
            name => format!("{name} of {}", problem.label),
        };
        format!("Contradiction on {location}: {clash}.")
    };
    clashes.into_iter().map(note).collect()
}

/// Lists every trial as its cell, its index in that cell and its instance.
fn trials(problem: &ProblemData) -> impl Iterator<Item = (&Cell, usize, u32)> {
    let of_cell =
        |cell| (0..Cell::trials(cell)).map(move |trial| (cell, trial, cell.instances[trial]));
    problem.cells.iter().flat_map(of_cell)
}

/// Describes, for each instance, a trial that solved it although another called it unsolvable.
fn refuted_proofs(problem: &ProblemData) -> BTreeMap<u32, String> {
    let with_status =
        |status| trials(problem).filter(move |(cell, trial, _)| cell.statuses[*trial] == status);
    let provers: BTreeMap<u32, &Cell> =
        with_status(Status::Unsolvable).map(|(cell, _, instance)| (instance, cell)).collect();
    // Results that name no instance may be from any number of them.
    let is_named = |instance| !problem.instance_name(instance).is_empty();
    let clash = |(solver, _, instance): (&Cell, usize, u32)| {
        // A solver that can prove runs inside trialgrid, so its solutions are trusted too.
        let is_checked = solver.claims.can_prove || solver.claims.has_checked_solutions;
        let blame = if is_checked { CLAIM_IS_FALSE } else { EITHER_IS_WRONG };
        let (solver, prover) = (&solver.label, &provers.get(&instance)?.label);
        let clash =
            format!("{solver} has solved it, but {prover} says that it is unsolvable. {blame}");
        is_named(instance).then_some((instance, clash))
    };
    with_status(Status::Solved).take_while(|_| !provers.is_empty()).filter_map(clash).collect()
}

/// Describes, for each instance, a trial that beat a cost which another claimed to be optimal. The
/// cost is measure 0, and `badness` turns it so that lower is better.
fn refuted_optima(problem: &ProblemData) -> BTreeMap<u32, String> {
    let Some(optimality_column) =
        problem.measures.iter().position(|measure| measure.name == PROVED_OPTIMAL)
    else {
        return BTreeMap::new();
    };
    let badness = |cost: f64| problem.measures[0].direction.badness(cost);
    // For each instance, the worst cost that was called optimal, which is the easiest to refute.
    let mut worst_optima: BTreeMap<u32, (&Cell, f64)> = BTreeMap::new();
    let claims_optimum =
        |&(cell, trial, _): &(&Cell, usize, u32)| cell.values[optimality_column][trial] == 1.0;
    for (cell, trial, instance) in trials(problem).filter(claims_optimum) {
        let cost = cell.values[0][trial];
        if worst_optima.get(&instance).is_none_or(|other| badness(cost) > badness(other.1)) {
            worst_optima.insert(instance, (cell, cost));
        }
    }
    let clash = |(cell, trial, instance): (&Cell, usize, u32)| {
        let (&(prover, optimum), cost) = (worst_optima.get(&instance)?, cell.values[0][trial]);
        (badness(cost) < badness(optimum) && !tied(cost, optimum)).then(|| {
            let (finder, prover) = (&cell.label, &prover.label);
            let clash =
                format!("{finder} has reached {cost}, but {prover} says that {optimum} is optimal");
            (instance, format!("{clash}. {EITHER_IS_WRONG}"))
        })
    };
    trials(problem).filter_map(clash).collect()
}
