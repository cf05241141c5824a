//! The solvers by their budgets, with the winner at each.

use std::collections::{HashMap, HashSet};

use super::CHOSEN;
use super::parameters::Parameters;
use crate::analysis::dataset::MetricId;
use crate::analysis::{ByBudget, Decision, ProblemAnalysis, Scheme, Verdict, Winner};
use crate::experiment::Settings;
use crate::report::headline::Headline;
use crate::report::numbers::level;
use crate::report::table::{Column, DAGGER, Role, Summing, Table};
use crate::sorting::StableSort;
use crate::text::plural;

const MOST_TABLES: usize = 3;
/// A winner with a longer name goes by its row.
const LONGEST_NAME: usize = 22;
const ONLY_AGAINST_BASELINE: &str =
    "Cells are tested only against the baseline; without one, each budget gets a verdict.";

/// A table for each of the first metrics, with about `limit` rows. None without a budget axis.
pub fn by_budget(problem: &ProblemAnalysis, settings: &Settings, limit: usize) -> Vec<Table> {
    let Some(grid) = &problem.by_budget else { return Vec::new() };
    let metrics = problem.metrics.iter().filter(|&&own| !problem.is_outranked_estimate(own));
    let table = |&metric: &MetricId| on_metric(problem, grid, metric, settings, limit);
    metrics.take(MOST_TABLES).map(table).collect()
}

/// The places of the entrants in `grid`: by their standing at the largest budget, then the next.
pub fn ranked_entrants(problem: &ProblemAnalysis, grid: &ByBudget) -> Vec<usize> {
    let places: HashMap<usize, usize> = problem.order.iter().copied().zip(0..).collect();
    let mut entrants: Vec<usize> = (0..grid.entrants.len()).collect();
    entrants.stable_sort_by_key(|&entrant| {
        let cells = grid.budgets.iter().rev().map(|budget| budget.cells[entrant]);
        Vec::from_iter(cells.map(|cell| cell.map_or(usize::MAX, |cell| places[&cell])))
    });
    entrants
}

fn on_metric(
    problem: &ProblemAnalysis,
    grid: &ByBudget,
    metric: MetricId,
    settings: &Settings,
    limit: usize,
) -> Table {
    let (cells, headline) = (&problem.data.cells, Headline::new(problem, metric));
    let winners: Vec<Winner> =
        grid.budgets.iter().map(|budget| problem.winner(metric, &budget.field())).collect();
    let leads = |entrant: usize| {
        let mut contests = grid.budgets.iter().zip(&winners);
        contests.any(|(budget, winner)| budget.cells[entrant] == Some(winner.leader))
    };
    let ranked = ranked_entrants(problem, grid).into_iter().enumerate();
    let shown: Vec<usize> =
        ranked.filter(|&(place, own)| place < limit || leads(own)).map(|(_, own)| own).collect();
    let model = |&entrant: &usize| &cells[grid.entrants[entrant]];
    let parameters = Parameters::of(shown.iter().map(model), Some(grid.axis.key));

    let mut table = Table { columns: vec![Column::number("#")], keys: 2, ..Table::default() };
    table.columns.extend(parameters.columns(&problem.data.abbreviations));
    for (number, entrant) in (1..).zip(&shown) {
        let texts = parameters.texts(model(entrant));
        table.rows.push([format!("{number}")].into_iter().chain(texts).collect());
    }
    let mut named_winners = vec![String::new(); table.columns.len() - table.keys];
    let mut is_partial = false;
    for (budget, winner) in grid.budgets.iter().zip(&winners) {
        let verdicts = problem.verdicts_of(metric, winner.leader);
        let unbeaten: HashSet<usize> = winner.unbeaten.iter().copied().collect();
        let is_contest = !matches!(
            winner.decision,
            Decision::Alone | Decision::Hopeless | Decision::NoDirection
        );
        let mut leading_row = 0;
        for (row, &entrant) in shown.iter().enumerate() {
            let Some(cell) = budget.cells[entrant] else {
                table.rows[row].extend([String::new(), String::new()]);
                continue;
            };
            let [mut value, interval] = headline.texts(cell).map(|own| own.replace("inf", "∞"));
            if !value.is_empty() && headline.partial(cell).is_some() {
                value.push('*');
                is_partial = true;
            }
            if cell == winner.leader && is_contest {
                table.bold.insert((row, table.columns.len()));
                leading_row = row + 1;
            }
            let is_tested = verdicts.get(&cell).is_some_and(|&verdict| verdict != Verdict::B);
            if is_contest && is_tested && unbeaten.contains(&cell) {
                value.push(DAGGER);
            }
            table.rows[row].extend([value, interval]);
        }
        let interval = Column::addition().with(Role::Detail);
        table.columns.extend([Column::number(&budget.text).with(Role::Answer), interval]);
        named_winners.push(winner_text(problem, winner, leading_row));
    }
    table.summings.push(Summing { caption: "winner".to_owned(), texts: named_winners });
    table.title = format!("{} at each budget ({})", headline.name(), grid.axis.key);

    table.interval_note = format!("Intervals are at {}.", level(settings.alpha));
    if problem.chosen.iter().any(|&(chosen_on, _)| chosen_on == metric) {
        table.interval_note += &format!(" {CHOSEN}");
    }
    let dagger =
        format!("{DAGGER} marks those not shown to be worse than the first at that budget.");
    let has_daggers = table.rows.iter().flatten().any(|text| text.ends_with(DAGGER));
    let left_out = grid.entrants.len() - shown.len();
    let more = format!("summary.csv has {}.", plural(left_out, "more row"));
    let baseline_prevents_tests = matches!(problem.family.rivals.scheme, Scheme::Baseline(_))
        && winners.iter().any(|winner| winner.decision == Decision::Untested);
    let sentences = [
        baseline_prevents_tests.then_some(ONLY_AGAINST_BASELINE),
        has_daggers.then_some(dagger.as_str()),
        is_partial.then_some("A star marks a figure that leaves out some trials or instances."),
        headline.explanation(),
        (left_out > 0).then_some(more.as_str()),
    ];
    table.footnote = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    table
}

fn winner_text(problem: &ProblemAnalysis, winner: &Winner, row: usize) -> String {
    let leader = &problem.data.cells[winner.leader];
    let name = match winner.decision {
        Decision::Cell => leader.name.without_budget(),
        Decision::Solver => &leader.solver,
        Decision::Same => "a tie",
        Decision::Equivalent => "equivalent",
        Decision::Alone => "no rival",
        Decision::Hopeless => "none",
        Decision::Untested => "not tested",
        Decision::Undecided => "undecided",
        Decision::Split => "split",
        Decision::NoDirection => "no direction",
    };
    if name.chars().count() <= LONGEST_NAME { name.to_owned() } else { format!("row {row}") }
}
