//! Writes warnings about what solvers have claimed: costs that beat the best known value,
//! evaluations beyond the budget, and instances called unsolvable without proof. They follow the
//! conclusion, and also appear in a paper's set-up and in `diff`. A cell is a solver with one value
//! for each of its parameters, on one problem.
//!
//! A *record* is a cost that beats the best known value. It is *checked* if trialgrid has scored
//! the solution itself. A problem `repeats` if an earlier one has the very same trials.

use super::metric::relevant_metrics;
use super::phrases::list;
use crate::analysis::claims::{Claims, Records, unproved};
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::{Analysis, ProblemAnalysis, Verdict, distinct};
use crate::model::Status;
use crate::report::numbers::rounded;
use crate::text::{grouped, plural};

/// A paragraph for each kind of claim that the trials make.
pub fn claims(analysis: &Analysis) -> Vec<String> {
    let problems = analysis.problems.iter().filter(|problem| !problem.data.repeats);
    let mut paragraphs = unproved_successes(problems);
    paragraphs
        .extend(of_trials(&Vec::from_iter(analysis.problems.iter().map(|problem| &problem.data))));
    paragraphs
}

/// The paragraphs on claims that need no statistical verdict, and so also serve `diff`.
pub fn of_trials(problems: &[&ProblemData]) -> Vec<String> {
    // Records are sought on all problems, since two problems with the same trials may differ in
    // their best known values. Everything else counts such trials once.
    let all_cells: Vec<&Cell> = problems.iter().flat_map(|problem| &problem.cells).collect();
    let problems: Vec<&ProblemData> =
        problems.iter().copied().filter(|problem| !problem.repeats).collect();
    let cells: Vec<&Cell> = problems.iter().flat_map(|problem| &problem.cells).collect();
    let trials = |count: fn(&Claims) -> u64| trials_of(&cells, count);
    let paragraphs = [
        records(&all_cells, |claims| &claims.claimed_records).map(|opening| {
            format!(
                "{opening} That is an unchecked claim, and the figures take it at its word. Either \
                 the cost or the best known value is wrong."
            )
        }),
        trials(|claims| claims.over_budget).map(|trials| {
            format!(
                "In {trials}, the count of evaluations is over the budget. An earlier release \
                 stored that unchecked, and the figures include the extra work. `run --fresh` \
                 holds each trial to its budget."
            )
        }),
        without_budget(&problems),
        trials(|claims| claims.unbacked_traces).map(|trials| {
            format!(
                "In {trials}, the trace claims a cost that no checked solution of the trial \
                 reaches. The figures leave those points out."
            )
        }),
        trials(|claims| claims.cut).map(|trials| {
            format!(
                "In {trials}, the program went over its budget of evaluations. The figures take \
                 only what it had reported within the budget."
            )
        }),
        records(&all_cells, |claims| &claims.checked_records).map(|opening| {
            format!(
                "{opening} The solutions are checked, so the table in `best_known` can be \
                 improved."
            )
        }),
    ];
    paragraphs.into_iter().flatten().collect()
}

/// Lists the distinct names of `cells`, and counts them. The cells of a diff have no short names,
/// so their labels are used.
fn names<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> (String, usize) {
    let name = |cell: &'a Cell| if cell.name.is_empty() { &*cell.label } else { &*cell.name };
    let names = distinct(cells.into_iter().map(name));
    (list(&names, "cell"), names.len())
}

/// Sums `count` over the cells, as in `3 trials of a and b`. Returns `None` if the sum is zero.
fn trials_of(cells: &[&Cell], count: impl Fn(&Claims) -> u64) -> Option<String> {
    let total: u64 = cells.iter().map(|cell| count(&cell.claims)).sum();
    let (owners, _) = names(cells.iter().copied().filter(|cell| count(&cell.claims) > 0));
    (total > 0).then(|| format!("{} of {owners}", plural(total, "trial")))
}

/// A sentence on the trials that are better than the best known value.
fn records(cells: &[&Cell], kind: fn(&Claims) -> &Records) -> Option<String> {
    let trials = trials_of(cells, |claims| kind(claims).trials)?;
    let mut merged = Records::default();
    cells.iter().for_each(|cell| merged.merge(kind(&cell.claims)));
    // `gain` is the largest share by which a trial beats the best known value. No share can be
    // taken of a value of 0.
    let how_much = match (merged.gain.is_finite(), merged.trials) {
        (false, _) => "as".to_owned(),
        (true, 1) => format!("by {}%", rounded(100.0 * merged.gain, 2)),
        (true, _) => format!("by up to {}%", rounded(100.0 * merged.gain, 2)),
    };
    Some(format!(
        "In {trials}, the cost is better than the best known value, {how_much} on {}.",
        merged.instance
    ))
}

/// Warns of programs that spent more evaluations than their rivals may. A program that does not
/// take the `evaluations` parameter has no budget for them.
fn without_budget(problems: &[&ProblemData]) -> Option<String> {
    let mut over_budget: Vec<(&Cell, u64)> = Vec::new();
    for problem in problems {
        let budgets = problem.cells.iter().filter_map(|cell| cell.budget);
        let Some(budget) = budgets.reduce(f64::max).map(|budget| budget as u64) else { continue };
        let over = problem.cells.iter().filter(|cell| cell.claims.most_without_budget > budget);
        over_budget.extend(over.map(|cell| (cell, budget)));
    }
    let &(cell, budget) =
        over_budget.iter().max_by_key(|entry| entry.0.claims.most_without_budget)?;
    Some(format!(
        "No budget of evaluations holds for {}, with counts of up to {} where the others may spend \
         {}. A program gets a budget only if it takes `evaluations`.",
        names(over_budget.iter().map(|entry| entry.0)).0,
        grouped(cell.claims.most_without_budget),
        grouped(budget)
    ))
}

/// Whether a cell beats a rival on a metric that depends on which trials succeed.
fn wins_by_successes(problem: &ProblemAnalysis, cell: usize) -> bool {
    // `Effort` is the evaluations until success, and a time has a penalty for a trial without
    // success.
    let counts_successes = |&metric: &MetricId| {
        matches!(metric, MetricId::Success | MetricId::Effort) || problem.data.is_timed(metric)
    };
    // `Verdict::A` means that `cell` is better.
    let wins =
        |metric| problem.verdicts_of(metric, cell).values().any(|verdict| *verdict == Verdict::A);
    relevant_metrics(problem).filter(counts_successes).any(wins)
}

/// Warns of successes that are only an unchecked claim of `unsolvable`. One sentence is about the
/// cells that win by their successes, and one about the others.
fn unproved_successes<'a>(problems: impl Iterator<Item = &'a ProblemAnalysis>) -> Vec<String> {
    let (mut winners, mut others) = (Vec::new(), Vec::new());
    for problem in problems {
        let cells = problem.data.cells.iter().zip(unproved(&problem.data)).enumerate();
        for (index, (cell, claims)) in cells {
            if claims > 0 && cell.success.include(Status::Unsolvable) {
                let wins = wins_by_successes(problem, index);
                if wins { &mut winners } else { &mut others }.push((cell, claims));
            }
        }
    }
    let sentence = |(claimants, wins): (Vec<(&Cell, u64)>, bool)| {
        let claims: u64 = claimants.iter().map(|entry| entry.1).sum();
        let successes: u64 =
            claimants.iter().map(|(cell, _)| cell.successes(0..cell.trials())).sum();
        let (owners, count) = names(claimants.iter().map(|entry| entry.0));
        let share = format!("{} of {}", grouped(claims), plural(successes, "successful trial"));
        let (win, rest) = if count == 1 { ("win", "rests") } else { ("wins", "rest") };
        let how_far = if claims < successes { " in part" } else { "" };
        (claims > 0).then(|| match wins {
            true => format!(
                "The {win} of {owners} {rest}{how_far} on claims that nobody has checked: in \
                 {share}, the instance is only claimed to be unsolvable."
            ),
            false => format!(
                "In {share} of {owners}, the instance is only claimed to be unsolvable, and \
                 nobody has checked that."
            ),
        })
    };
    [(winners, true), (others, false)].into_iter().filter_map(sentence).collect()
}
