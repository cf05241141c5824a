//! Puts what the analysis found into sentences, for the terminal, the HTML report and a paper. Only
//! a test's verdict makes one solver "better", and every number in a sentence is also in a CSV
//! file. A cell is a solver with one value for each of its parameters, on one problem.
//!
//! - `conclusion` has the opening sentences on who wins. It uses `rivals` for one problem,
//!   `win_counts` for several, and `difference` for the size of a lead.
//! - `speed` takes its place for commands that were timed in turns.
//! - `claims` and `evaluation_cost` add warnings to the conclusion.
//! - `metric`, `importance`, `caveats`, `advice` and `methods` write the notes on one problem.
//! - `across` describes mean ranks, and `tuning` the outcome of `trialgrid tune`.
//! - `phrases` has the wording that several of these share.

mod across;
mod advice;
mod caveats;
mod claims;
mod conclusion;
mod difference;
mod evaluation_cost;
mod front;
mod importance;
mod methods;
mod metric;
mod phrases;
mod rivals;
mod search;
pub mod speed;
mod tuning;
mod win_counts;

pub use across::across;
pub use caveats::caveats;
pub use claims::{claims, of_trials as claims_of_trials};
pub use conclusion::{conclusion, of_problem as conclusion_of_problem};
pub use importance::of_parameters;
pub use methods::{methods, risk};
pub use metric::of_metrics;
pub use search::{description as of_tuning, important_parameters};
pub use tuning::against_default;

use crate::analysis::{Analysis, ProblemAnalysis};
use crate::text::{listed, plural};

/// The heading of a problem, such as `lizard: 120 trials on 1 instance`.
pub fn title(problem: &ProblemAnalysis) -> String {
    let cells = &problem.data.cells;
    let trials: usize = cells.iter().map(|cell| cell.trials()).sum();
    format!(
        "{}: {} on {}",
        problem.data.label,
        plural(trials, "trial"),
        plural(problem.instances, "instance")
    )
}

/// The findings on a problem's metrics and parameters, one for each bullet point.
pub fn of_problem(problem: &ProblemAnalysis) -> Vec<String> {
    let metrics = of_metrics(problem)
        .into_iter()
        .map(|finding| format!("{}: {}", finding.heading, finding.statement));
    metrics.chain(best_cells(problem)).chain(of_parameters(problem)).collect()
}

/// Explains the abbreviations and numbers in the short names of cells.
pub fn on_names(analysis: &Analysis) -> Vec<String> {
    let mut lines = Vec::new();
    // All problems share one list of abbreviations.
    let abbreviations =
        analysis.problems.iter().take(1).flat_map(|problem| &*problem.data.abbreviations);
    let meanings = abbreviations.map(|name| format!("{} is {}", name.short, name.key));
    let meanings: Vec<String> = meanings.collect();
    if !meanings.is_empty() {
        lines.push(format!("In names and headers, {}.", listed(&meanings, "and")));
    }
    let leaders = analysis
        .problems
        .iter()
        .flat_map(|problem| problem.leaders.iter().map(|&cell| &problem.data.cells[cell]));
    if let Some(cell) = leaders.into_iter().find(|cell| cell.name.is_numbered) {
        lines.push(format!(
            "Cells with many parameters are numbered in the order of summary.csv: {} is {}.",
            cell.name, cell.label
        ));
    }
    lines
}

/// Names the best cell of up to eight solvers that have varying parameters (`axes`). Returns `None`
/// if no solver has several cells, if each budget has its own winner, or if no value of the first
/// metric counts as better.
pub fn best_cells(problem: &ProblemAnalysis) -> Option<String> {
    let leaders = problem.leaders.iter().map(|&cell| &problem.data.cells[cell]);
    let best: Vec<&str> =
        leaders.filter(|cell| !cell.axes.is_empty()).take(8).map(|cell| &*cell.name).collect();
    let is_swept = problem.leaders.len() < problem.data.cells.len() && !problem.is_read_by_budget();
    let has_best =
        problem.metrics.first().is_some_and(|&primary| problem.data.has_direction(primary));
    (has_best && is_swept).then(|| {
        format!("The best cell of each swept solver, chosen after the fact: {}.", best.join(", "))
    })
}
