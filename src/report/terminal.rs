//! The results as the terminal shows them: the conclusion, and then what it rests on.

use super::findings;
use super::table::{Format, Table};
use super::{sources, tables};
use crate::analysis::{Analysis, ProblemAnalysis};
use crate::experiment::Settings;
use crate::text::{printable, wrapped};

/// The terminal shows this many problems, and this many cells of each.
const PROBLEMS_SHOWN: usize = 12;
const CELLS_SHOWN: usize = 24;

pub fn text(analysis: &Analysis) -> String {
    text_after(&[], analysis)
}

/// The same, where the command has conclusions of its own to put first.
pub fn text_after(conclusions: &[String], analysis: &Analysis) -> String {
    // Of a single comparison, a second conclusion could only repeat the first.
    let comparisons = analysis.problems.iter().flat_map(|problem| &problem.family.comparisons);
    let is_all_said = !conclusions.is_empty() && comparisons.count() == 1;
    let own = if is_all_said { Vec::new() } else { findings::conclusion(analysis) };
    let mut blocks = Vec::from_iter(analysis.contradictions.iter().map(|own| wrapped(own, "")));
    blocks.push(conclusions.iter().chain(&own).map(|line| wrapped(line, "")).collect());
    blocks.extend(analysis.notes.iter().map(|note| wrapped(note, "")));
    blocks.push(sources::text(&analysis.interpretations));
    for problem in analysis.problems.iter().take(PROBLEMS_SHOWN) {
        blocks.extend(of_problem(problem, &analysis.settings));
    }
    if let Some(more @ 1..) = analysis.problems.len().checked_sub(PROBLEMS_SHOWN) {
        blocks.push(format!("summary.csv has {more} more problems."));
    }
    blocks.extend(tables::axis_effects(analysis, CELLS_SHOWN).iter().map(rendered));
    let rest = findings::across(analysis).into_iter().chain(findings::on_names(analysis));
    blocks.push(bullets(rest));
    let blocks = blocks.iter().map(|block| block.trim_end()).filter(|block| !block.is_empty());
    printable(&blocks.collect::<Vec<_>>().join("\n\n")) + "\n"
}

fn rendered(table: &Table) -> String {
    table.render(Format::Text)
}

pub fn bullets(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| wrapped(&line, "- ")).collect()
}

fn of_problem(problem: &ProblemAnalysis, settings: &Settings) -> Vec<String> {
    let mut blocks = Vec::new();
    let by_budget = tables::by_budget(problem, settings, CELLS_SHOWN);
    if !by_budget.is_empty() && problem.is_read_by_budget() {
        blocks.push(wrapped(&findings::title(problem), ""));
    } else {
        blocks.push(rendered(&tables::ranking(problem, settings, CELLS_SHOWN)));
    }
    blocks.extend(by_budget.iter().map(rendered));
    let times = problem.times.iter().filter_map(|own| tables::times(problem, own, CELLS_SHOWN));
    blocks.extend(times.map(|table| rendered(&table)));
    blocks.push(bullets(findings::of_problem(problem, settings)));
    blocks
}
