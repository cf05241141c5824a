//! Formats an analysis for the terminal, as `run` and `compare` print it: the conclusion, the main
//! table, and what needs the reader's attention. With `--details`, each problem has all its tables
//! and findings, and what holds across problems comes last. A cell is a solver with one value for
//! each of its parameters, on one problem.

use std::collections::HashSet;

use super::findings;
use super::table_layout::{ReportTable, TableMarkup};
use super::{result_tables, sources};
use crate::analysis::{Analysis, ProblemAnalysis, group_by};
use crate::experiment::AnalysisSettings;
use crate::text::{is_detailed, listed, printable, wrapped};

/// The terminal shows this many problems, and this many cells of each.
const PROBLEMS_SHOWN: usize = 12;
const CELLS_SHOWN: usize = 24;
/// Without `--details`, more problems than this share one table.
const MOST_WITH_OWN_TABLES: usize = 3;
/// A problem with more metrics than this gets no table, but the advice to choose some.
const METRICS_SHOWN: usize = 24;
/// After a confirmation, it shows this many candidates of each search.
const CANDIDATES_SHOWN: usize = 5;

pub fn text(analysis: &Analysis) -> String {
    text_after(&[], analysis)
}

/// Like [`text`], but begins with `conclusions` of the calling command, such as a tuning's result.
pub fn text_after(conclusions: &[String], analysis: &Analysis) -> String {
    // With a single comparison, the usual conclusion could only repeat the caller's. Its warnings
    // about solvers' claims are still needed.
    let comparisons = analysis.problems.iter().flat_map(|problem| &problem.family.comparisons);
    let would_repeat = !conclusions.is_empty() && comparisons.count() == 1;
    let opening =
        if would_repeat { findings::claims(analysis) } else { findings::conclusion(analysis) };
    let mut blocks = Vec::from_iter(analysis.contradictions.iter().map(|note| wrapped(note, "")));
    blocks.push(conclusions.iter().chain(&opening).map(|line| wrapped(line, "")).collect());
    blocks.extend(analysis.notes.iter().map(|note| wrapped(note, "")));
    blocks.push(sources::text(&analysis.interpretations));
    let shown = &analysis.problems[..analysis.problems.len().min(PROBLEMS_SHOWN)];
    let Remarks { of_each, shared } = Remarks::of(shown, &analysis.settings);
    let mut printed_notes = HashSet::new();
    if !shown.is_empty() && shown.iter().all(ProblemAnalysis::is_timed_in_turns) {
        blocks.extend(times_in_turns(analysis));
        return paragraphs(&blocks);
    }
    let overview = overview(analysis);
    blocks.extend(overview.iter().map(|table| table.render(TableMarkup::Text)));
    let with_tables = match overview {
        Some(_) => 0,
        None if is_detailed() => shown.len(),
        None => MOST_WITH_OWN_TABLES,
    };
    for (number, (problem, remarks)) in shown.iter().zip(of_each).enumerate() {
        if number >= with_tables {
            let label = &problem.data.label;
            blocks.push(bullets(remarks.iter().map(|remark| format!("For {label}: {remark}"))));
            continue;
        }
        if problem.metrics.len() > METRICS_SHOWN {
            blocks.push(wrapped(&too_many_metrics(problem), "") + &bullets(remarks));
            continue;
        }
        // Where each budget has its own winner, the ranking is left out, and with it the problem's
        // title.
        if problem.is_read_by_budget() && !problem.metrics.is_empty() {
            blocks.push(wrapped(&findings::title(problem), ""));
        }
        let tables = match is_detailed() {
            true => tables_of(problem, &analysis.settings),
            false => vec![main_table(problem, &analysis.settings)],
        };
        blocks.extend(tables.iter().map(|table| table.text_with_new_notes(&mut printed_notes)));
        let findings = if is_detailed() { findings::of_problem(problem) } else { Vec::new() };
        blocks.push(bullets(findings.into_iter().chain(remarks)));
    }
    if let Some(more @ 1..) = analysis.problems.len().checked_sub(with_tables)
        && overview.is_none()
    {
        blocks.push(format!("summary.csv has {more} more problems."));
    }
    let mut rest = shared;
    if is_detailed() {
        let effects = result_tables::axis_effects(analysis, CELLS_SHOWN);
        blocks.extend(effects.iter().map(|table| table.text_with_new_notes(&mut printed_notes)));
        rest.extend(findings::across(analysis));
    }
    rest.extend(findings::on_names(analysis));
    blocks.push(bullets(rest));
    blocks.extend(analysis.searches().map(|_| searches(analysis)));
    paragraphs(&blocks)
}

/// One table of the primary metric on all problems, if they are many and alike.
fn overview(analysis: &Analysis) -> Option<ReportTable> {
    let primary = |problem: &'_ ProblemAnalysis| {
        let is_plain = problem.front.is_none() && !problem.is_read_by_budget();
        let metric = problem.metrics.first().filter(|_| is_plain)?;
        Some(problem.data.metric_name(*metric).to_owned())
    };
    let first = primary(analysis.problems.first()?)?;
    let are_alike =
        analysis.problems.iter().all(|problem| primary(problem).as_ref() == Some(&first));
    let is_wanted = !is_detailed() && analysis.problems.len() > MOST_WITH_OWN_TABLES && are_alike;
    let tables = is_wanted.then(|| result_tables::problems_by_solvers(analysis, CELLS_SHOWN))?;
    let mut table = tables.into_iter().next()?;
    // Plain text has no bold type.
    for (row, column) in std::mem::take(&mut table.bold) {
        table.rows[row][column].push('•');
    }
    table.footnote = table.footnote.replace("is bold", "is marked •");
    Some(table)
}

fn too_many_metrics(problem: &ProblemAnalysis) -> String {
    format!(
        "{}, with {} metrics. That is too many to show here; summary.csv has them all. Choose \
         some with `metrics` in [analysis], or with --metrics for `sweep` and `compare`. No trial \
         has to run again for that.",
        findings::title(problem),
        problem.metrics.len()
    )
}

/// The tables of commands that were timed in turns. The conclusion has said all the rest.
fn times_in_turns(analysis: &Analysis) -> Vec<String> {
    let tables = analysis.problems.iter().flat_map(|problem| {
        problem.times.iter().filter_map(|time| result_tables::times(problem, time, usize::MAX))
    });
    let mut blocks = Vec::from_iter(tables.map(|table| table.render(TableMarkup::Text)));
    if is_detailed() && analysis.problems[0].data.cells.len() > 1 {
        blocks.push(wrapped(&findings::speed::method(analysis.settings.alpha), ""));
    }
    blocks
}

/// The start of each search's leaderboard, and its important parameters. It is empty unless a
/// tuning has run.
pub fn searches(analysis: &Analysis) -> String {
    let Some(tuning) = &analysis.tuning else { return String::new() };
    let is_search = analysis.searches().is_some();
    let mut blocks = Vec::from_iter(is_search.then(|| wrapped(&findings::of_tuning(tuning), "")));
    let mut printed_notes = HashSet::new();
    for search in tuning.searches.iter().take(PROBLEMS_SHOWN) {
        // In a confirmation, the table of the front has the same candidates.
        if is_search || search.goals.len() == 1 {
            let rows = if is_search { CELLS_SHOWN } else { CANDIDATES_SHOWN };
            let table = result_tables::leaderboard(tuning, search, rows);
            blocks.push(table.text_with_new_notes(&mut printed_notes));
        }
        blocks.push(bullets(findings::important_parameters(search)));
    }
    paragraphs(&blocks)
}

/// Joins the `blocks` that are not empty, with an empty line between them.
fn paragraphs(blocks: &[String]) -> String {
    let blocks = blocks.iter().map(|block| block.trim_end()).filter(|block| !block.is_empty());
    printable(&blocks.collect::<Vec<_>>().join("\n\n")) + "\n"
}

pub fn bullets(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| wrapped(&line, "- ")).collect()
}

/// The table that answers the experiment's question: its front, its times if it ranks by those, or
/// else its first table.
fn main_table(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> ReportTable {
    let times = || {
        let primary = *problem.metrics.first()?;
        let time = problem.times.iter().find(|time| time.metric == Some(primary))?;
        result_tables::times(problem, time, CELLS_SHOWN)
    };
    result_tables::front(problem, settings.alpha, CELLS_SHOWN)
        .or_else(times)
        .unwrap_or_else(|| tables_of(problem, settings).swap_remove(0))
}

fn tables_of(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Vec<ReportTable> {
    let mut all = result_tables::by_budget(problem, settings, CELLS_SHOWN);
    if all.is_empty() || !problem.is_read_by_budget() {
        all.insert(0, result_tables::ranking(problem, settings, CELLS_SHOWN));
    }
    all.extend(result_tables::front(problem, settings.alpha, CELLS_SHOWN));
    all.extend(
        problem.times.iter().filter_map(|time| result_tables::times(problem, time, CELLS_SHOWN)),
    );
    all
}

/// The caveats and the notes on methods of some problems. A remark that several problems share is
/// printed once, at the end.
struct Remarks {
    /// For each problem, the remarks that no other problem has.
    of_each: Vec<Vec<String>>,
    shared: Vec<String>,
}

impl Remarks {
    fn of(problems: &[ProblemAnalysis], settings: &AnalysisSettings) -> Self {
        let lines = problems.iter().enumerate().flat_map(|(problem_index, problem)| {
            let mut lines = findings::caveats(problem, settings);
            if is_detailed() {
                lines.extend(findings::methods(problem, settings));
            }
            lines.into_iter().map(move |line| (line, problem_index))
        });
        let lines: Vec<(String, usize)> = lines.collect();
        let mut remarks = Self { of_each: vec![Vec::new(); problems.len()], shared: Vec::new() };
        let mut shared_lines = HashSet::new();
        for (line, problem_indices) in
            group_by(lines.iter().map(|(line, problem_index)| (line, *problem_index)))
        {
            let labels: Vec<&str> = problem_indices
                .iter()
                .map(|&problem_index| &*problems[problem_index].data.label)
                .collect();
            let whose = match labels.len() {
                1 => continue,
                count if count == problems.len() => "each problem above".to_owned(),
                _ => listed(&labels, "and"),
            };
            remarks.shared.push(format!("For {whose}: {line}"));
            shared_lines.insert(line);
        }
        for (line, problem_index) in lines.iter().filter(|(line, _)| !shared_lines.contains(line)) {
            remarks.of_each[*problem_index].push(line.clone());
        }
        remarks
    }
}
