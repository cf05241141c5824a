//! Fills the tables for a problem whose solvers ran with several budgets. A table has a row for
//! each solver configuration, a column for each budget, and a last row with the winner at each
//! budget.
//!
//! A *cell* is one configuration with one budget, and each budget has a separate winner among its
//! cells.

use std::collections::{HashMap, HashSet};

use super::CHOSEN;
use super::parameters::Parameters;
use crate::analysis::dataset::MetricId;
use crate::analysis::{ByBudget, ProblemAnalysis, Scheme, Verdict, WinnerDecision, WinnerResult};
use crate::experiment::AnalysisSettings;
use crate::report::numbers::level;
use crate::report::statistic::SummaryStatistic;
use crate::report::table_layout::{ColumnPriority, DAGGER, ReportColumn, ReportTable, SummaryRow};
use crate::sorting::StableSort;
use crate::text::plural;

const MOST_TABLES: usize = 3;
/// A winner with a longer name than this is referred to by its row number.
const LONGEST_NAME: usize = 22;
const ONLY_AGAINST_BASELINE: &str =
    "Cells are tested only against the baseline; without one, each budget gets a verdict.";

/// A table for each of the first metrics, or none if there is only one budget. A table lists the
/// best `limit` configurations, and any other that leads at some budget.
pub fn by_budget(
    problem: &ProblemAnalysis,
    settings: &AnalysisSettings,
    limit: usize,
) -> Vec<ReportTable> {
    let Some(grid) = &problem.by_budget else { return Vec::new() };
    let metrics = problem.metrics.iter().filter(|&&metric| !problem.is_outranked_estimate(metric));
    let table = |&metric: &MetricId| on_metric(problem, grid, metric, settings, limit);
    metrics.take(MOST_TABLES).map(table).collect()
}

/// The indices of the configurations in `grid`, ordered by their rank at the largest budget, then
/// at the next largest, and so on.
pub fn ranked_configurations(problem: &ProblemAnalysis, grid: &ByBudget) -> Vec<usize> {
    let ranks: HashMap<usize, usize> = problem.order.iter().copied().zip(0..).collect();
    let mut ranked: Vec<usize> = (0..grid.configurations.len()).collect();
    ranked.stable_sort_by_key(|&configuration| {
        let cells = grid.budgets.iter().rev().map(|budget| budget.cells[configuration]);
        Vec::from_iter(cells.map(|cell| cell.map_or(usize::MAX, |cell| ranks[&cell])))
    });
    ranked
}

fn on_metric(
    problem: &ProblemAnalysis,
    grid: &ByBudget,
    metric: MetricId,
    settings: &AnalysisSettings,
    limit: usize,
) -> ReportTable {
    let (cells, statistic) = (&problem.data.cells, SummaryStatistic::new(problem, metric));
    let winners: Vec<WinnerResult> =
        grid.budgets.iter().map(|budget| problem.winner(metric, &budget.members())).collect();
    let leads = |configuration: usize| {
        let mut contests = grid.budgets.iter().zip(&winners);
        contests.any(|(budget, winner)| budget.cells[configuration] == Some(winner.leader))
    };
    let ranked = ranked_configurations(problem, grid).into_iter().enumerate();
    let shown: Vec<usize> = ranked
        .filter(|&(rank, index)| rank < limit || leads(index))
        .map(|(_, index)| index)
        .collect();
    let example_cell = |&configuration: &usize| &cells[grid.configurations[configuration]];
    let parameters = Parameters::of(shown.iter().map(example_cell), Some(grid.axis.key));

    let mut table =
        ReportTable { columns: vec![ReportColumn::number("#")], keys: 2, ..ReportTable::default() };
    table.columns.extend(parameters.columns(&problem.data.abbreviations));
    for (number, configuration) in (1..).zip(&shown) {
        let texts = parameters.texts(example_cell(configuration));
        table.rows.push([format!("{number}")].into_iter().chain(texts).collect());
    }
    // The row of winners needs an empty entry under each parameter's column.
    let mut named_winners = vec![String::new(); table.columns.len() - table.keys];
    let mut is_partial = false;
    for (budget, winner) in grid.budgets.iter().zip(&winners) {
        let verdicts = problem.verdicts_of(metric, winner.leader);
        let unbeaten: HashSet<usize> = winner.unbeaten.iter().copied().collect();
        // The leader is the cell that ranks first, winner or not. It is not marked if it has no
        // rival, if no cell has a result, or if no value counts as better.
        let is_contest = !matches!(
            winner.decision,
            WinnerDecision::Alone | WinnerDecision::Hopeless | WinnerDecision::NoDirection
        );
        let mut leading_row = 0;
        for (row, &configuration) in shown.iter().enumerate() {
            let Some(cell) = budget.cells[configuration] else {
                table.rows[row].extend([String::new(), String::new()]);
                continue;
            };
            let [mut value, interval] = statistic.texts(cell).map(|text| text.replace("inf", "∞"));
            if !value.is_empty() && statistic.partial(cell).is_some() {
                value.push('*');
                is_partial = true;
            }
            if cell == winner.leader && is_contest {
                table.bold.insert((row, table.columns.len()));
                leading_row = row + 1;
            }
            // A dagger marks a cell that was tested against the leader, with neither shown to be
            // better. The verdicts are the leader's, so `B` means that the cell beats it.
            let is_tested_and_no_better =
                verdicts.get(&cell).is_some_and(|&verdict| verdict != Verdict::B);
            if is_contest && is_tested_and_no_better && unbeaten.contains(&cell) {
                value.push(DAGGER);
            }
            table.rows[row].extend([value, interval]);
        }
        let interval = ReportColumn::annotation().with(ColumnPriority::Detail);
        table
            .columns
            .extend([ReportColumn::number(&budget.text).with(ColumnPriority::Answer), interval]);
        named_winners.push(winner_text(problem, winner, leading_row));
    }
    table.summary_rows.push(SummaryRow { caption: "winner".to_owned(), texts: named_winners });
    table.title = format!("{} at each budget ({})", statistic.name(), grid.axis.key);

    table.interval_note = format!("Intervals are at {}.", level(settings.alpha));
    // `chosen` lists the cells whose intervals were widened because they rank first.
    if problem.chosen.iter().any(|&(chosen_on, _)| chosen_on == metric) {
        table.interval_note += &format!(" {CHOSEN}");
    }
    let dagger =
        format!("{DAGGER} marks those not shown to be worse than the first at that budget.");
    let has_daggers = table.rows.iter().flatten().any(|text| text.ends_with(DAGGER));
    let left_out = grid.configurations.len() - shown.len();
    let more = format!("summary.csv has {}.", plural(left_out, "more row"));
    let baseline_prevents_tests = matches!(problem.family.rivals.scheme, Scheme::Baseline(_))
        && winners.iter().any(|winner| winner.decision == WinnerDecision::Untested);
    let sentences = [
        baseline_prevents_tests.then_some(ONLY_AGAINST_BASELINE),
        has_daggers.then_some(dagger.as_str()),
        is_partial.then_some("A star marks a figure that leaves out some trials or instances."),
        statistic.explanation(),
        (left_out > 0).then_some(more.as_str()),
    ];
    table.footnote = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    table
}

/// The entry in the row of winners: a name, or the reason why there is no winner. `row` is the
/// number of the leading cell's row.
fn winner_text(problem: &ProblemAnalysis, winner: &WinnerResult, row: usize) -> String {
    let leader = &problem.data.cells[winner.leader];
    let name = match winner.decision {
        WinnerDecision::Cell => leader.name.without_budget(),
        WinnerDecision::Solver => &leader.solver,
        WinnerDecision::Same => "a tie",
        WinnerDecision::Equivalent => "equivalent",
        WinnerDecision::Alone => "no rival",
        WinnerDecision::Hopeless => "none",
        WinnerDecision::Untested => "not tested",
        WinnerDecision::Undecided => "undecided",
        WinnerDecision::Split => "split",
        WinnerDecision::NoDirection => "no direction",
    };
    if name.chars().count() <= LONGEST_NAME { name.to_owned() } else { format!("row {row}") }
}
