//! What the analysis found, in plain sentences. Only a verdict makes one solver "better", and
//! every figure in a sentence stands in a CSV file too.

mod across;
mod advice;
mod caveats;
mod claims;
mod conclusion;
mod field;
mod importance;
mod methods;
mod metric;
mod size;
mod tally;
mod tuning;
mod words;
mod work;

pub use across::across;
pub use caveats::caveats;
pub use claims::{claims, of_trials as claims_of_trials};
pub use conclusion::{conclusion, of_problem as conclusion_of_problem};
pub use importance::of_parameters;
pub use methods::{methods, risk};
pub use metric::of_metrics;
pub use tuning::against_default;

use crate::analysis::{Analysis, ProblemAnalysis};
use crate::text::{listed, plural};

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

/// What is found on a problem, a line each.
pub fn of_problem(problem: &ProblemAnalysis) -> Vec<String> {
    let metrics =
        of_metrics(problem).into_iter().map(|own| format!("{}: {}", own.heading, own.statement));
    metrics.chain(best_cells(problem)).chain(of_parameters(problem)).collect()
}

/// What a reader needs to understand the short names of cells.
pub fn on_names(analysis: &Analysis) -> Vec<String> {
    let mut lines = Vec::new();
    let abbreviations = analysis.problems.iter().take(1).flat_map(|own| &*own.data.abbreviations);
    let meanings = abbreviations.map(|own| format!("{} is {}", own.short, own.key));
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
