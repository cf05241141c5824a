//! Fills the tables that span several problems: each solver's result on each problem, the effects
//! of the problems' axes, and the expected running times (ERTs) on a benchmark suite.
//!
//! A cell is a solver with one value for each of its parameters, on one problem. Its label
//! identifies it across problems. An axis is a key to which the experiment gives several values,
//! such as a problem's size.

use super::MOST_SOLVERS;
use super::anytime::{spread_out, target_text};
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::{Analysis, AxisEffect, ProblemAnalysis, Verdict, distinct, group_by};
use crate::model::Meter;
use crate::report::numbers::{Style, estimate, level, rounded};
use crate::report::statistic::{SummaryStatistic, best_places};
use crate::report::table_layout::{DAGGER, ReportColumn, ReportTable, SummaryRow};
use crate::sorting::StableSort;
use crate::text::plural;

/// The effects of an axis with more values are left to effects.csv.
const MOST_LEVELS: usize = 8;
/// The number of targets that a suite's table shows for each solver.
const SUITE_TARGETS: usize = 3;

fn cell_with_label(problem: &ProblemAnalysis, label: &str) -> Option<usize> {
    problem.data.cells.iter().position(|cell| cell.label == label)
}

/// Returns the columns that name the problems, and each problem's entries in them. These are the
/// axes that differ, if the problems share a name and up to three axes, and otherwise the labels.
fn problem_keys(problems: &[&ProblemAnalysis]) -> (Vec<ReportColumn>, Vec<Vec<String>>) {
    let first = &problems[0].data;
    let keys = |problem: &ProblemAnalysis| {
        problem.data.axes.iter().map(|axis| axis.0.clone()).collect::<Vec<_>>()
    };
    let is_same_kind = |problem: &&ProblemAnalysis| {
        problem.data.name == first.name && keys(problem) == keys(problems[0])
    };
    let varies =
        |&axis: &usize| problems.iter().any(|problem| problem.data.axes[axis] != first.axes[axis]);
    let is_grid = problems.iter().all(is_same_kind) && first.axes.len() <= 3;
    let axes: Vec<usize> = (0..first.axes.len()).filter(|_| is_grid).filter(varies).collect();
    if axes.is_empty() {
        return (
            vec![ReportColumn::text("problem")],
            problems.iter().map(|problem| vec![problem.data.label.clone()]).collect(),
        );
    }
    let values = |problem: &&ProblemAnalysis| {
        axes.iter().map(|&axis| problem.data.axes[axis].1.clone()).collect()
    };
    (
        axes.iter().map(|&axis| ReportColumn::text(&first.axes[axis].0)).collect(),
        problems.iter().map(values).collect(),
    )
}

/// A table for each metric that several problems have. As in the conclusion, those with a winner
/// come first. It has a row for each of the first `limit` problems, and a column for each solver.
pub fn problems_by_solvers(analysis: &Analysis, limit: usize) -> Vec<ReportTable> {
    let metrics = analysis.problems.iter().flat_map(|problem| {
        problem
            .metrics
            .iter()
            .map(move |&metric| (problem.data.metric_name(metric), (problem, metric)))
    });
    let mut shared = group_by(metrics);
    shared.retain(|(_, problems)| problems.len() > 1);
    let has_winner = |&(problem, metric): &(&ProblemAnalysis, MetricId)| {
        let order = &problem.result(metric).expect("the metric is compared").ranking.order;
        let is_beaten =
            |&cell| matches!(problem.verdict(metric, order[0], cell), Some((Verdict::A, _)));
        order.len() > 1 && order[1..].iter().all(is_beaten)
    };
    shared.stable_sort_by_key(|(_, problems)| !problems.iter().any(has_winner));
    shared.into_iter().map(|(name, problems)| on_metric(analysis, name, &problems, limit)).collect()
}

fn on_metric(
    analysis: &Analysis,
    name: &str,
    problems: &[(&ProblemAnalysis, MetricId)],
    limit: usize,
) -> ReportTable {
    let ranking = analysis.rankings.iter().find(|ranking| ranking.metric == name);
    let ranked = ranking
        .into_iter()
        .flat_map(|ranking| &ranking.solvers)
        .map(|solver| solver.label.as_str());
    let first = problems[0].0;
    let others = first.order.iter().map(|&cell| first.data.cells[cell].label.as_str());
    let mut solvers = distinct(ranked.chain(others));
    let is_cut = solvers.len() > MOST_SOLVERS;
    solvers.truncate(MOST_SOLVERS);
    let shown = &problems[..limit.min(problems.len())];
    let (mut columns, rows) = problem_keys(&shown.iter().map(|entry| entry.0).collect::<Vec<_>>());
    let keys = columns.len();
    columns.extend(solvers.iter().map(|label| ReportColumn::number(analysis.name_of(label))));
    let mut table = ReportTable { columns, keys, rows, ..ReportTable::default() };
    let mut is_partial = false;
    for (row, &(problem, metric)) in shown.iter().enumerate() {
        let statistic = SummaryStatistic::new(problem, metric);
        let on_problem = &problem.result(metric).expect("the metric is compared").ranking;
        let leader = on_problem.order[0];
        for (column, label) in solvers.iter().enumerate() {
            let Some(cell) = cell_with_label(problem, label) else {
                table.rows[row].push(String::new());
                continue;
            };
            let [mut text, _] = statistic.texts(cell);
            let value = statistic.estimate(cell).value;
            let is_valued = value.is_finite();
            text = text.replace("inf", "∞");
            if is_valued && statistic.partial(cell).is_some() {
                text.push('*');
                is_partial = true;
            }
            match problem.verdict(metric, leader, cell) {
                _ if value.is_nan() || !problem.data.has_direction(metric) => {}
                // Cells that tie share a step of the problem's ranking.
                _ if on_problem.steps[cell] == on_problem.steps[leader] => {
                    table
                        .bold
                        .extend((is_valued && solvers.len() > 1).then_some((row, keys + column)));
                }
                // The leader beats this cell. Any other gets a dagger, as it is not shown to be
                // worse.
                Some((Verdict::A, _)) => {}
                _ => text.push(DAGGER),
            }
            table.rows[row].push(text);
        }
    }
    if let Some(ranking) = ranking {
        let rank = |label: &&str| {
            let ranked = ranking.solvers.iter().find(|solver| solver.label == *label);
            ranked.map(|solver| format!("{:.2}", solver.mean_rank)).unwrap_or_default()
        };
        table.summary_rows.push(SummaryRow {
            caption: "mean rank".to_owned(),
            texts: solvers.iter().map(rank).collect(),
        });
    }
    let statistics =
        || shown.iter().map(|&(problem, metric)| SummaryStatistic::new(problem, metric));
    let heading = match distinct(statistics().map(SummaryStatistic::name))[..] {
        [ref only] => only.clone(),
        _ => analysis.title_of(name).to_owned(),
    };
    table.title = format!("{heading} on each problem");
    let marks = format!(
        "The solver that stands first is bold, and {DAGGER} marks those not shown to be worse."
    );
    let more = format!("summary.csv has {}.", plural(problems.len() - shown.len(), "more problem"));
    let sentences = [
        (!table.bold.is_empty()).then_some(marks.as_str()),
        is_partial.then_some("A star marks a figure that leaves out some trials or instances."),
        is_cut.then_some("Only the best solvers are shown."),
        (shown.len() < problems.len()).then_some(more.as_str()),
    ];
    let explanations = distinct(statistics().filter_map(SummaryStatistic::explanation));
    table.footnote =
        sentences.into_iter().flatten().chain(explanations).collect::<Vec<_>>().join(" ");
    table
}

/// A table for each group of problems that differ only in their axes. It shows what each axis does
/// to the primary metric, in at most `limit` rows.
pub fn axis_effects(analysis: &Analysis, limit: usize) -> Vec<ReportTable> {
    // The functions of a suite are not values of one quantity, and get separate tables.
    let is_shown = |axis: &&AxisEffect| {
        let is_of_suite = analysis.problems[axis.first].data.suite.is_some();
        axis.is_primary && axis.effect.levels.len() <= MOST_LEVELS && !is_of_suite
    };
    let shown = analysis.axis_effects.iter().filter(is_shown);
    let families = group_by(shown.map(|axis| ((&axis.problem, &axis.metric), axis)));
    let table = |((problem, metric), effects): ((&String, &String), Vec<&AxisEffect>)| {
        // The levels are the values of an axis, and each is compared with the first.
        let mut rows = Vec::new();
        for axis in &effects {
            let effect = &axis.effect;
            let style = Style::of(&analysis.problems[axis.first].data, effect.metric);
            for (level, difference) in effect.levels[1..].iter().zip(&axis.differences) {
                let change = format!("{} → {}", effect.levels[0].value, level.value);
                let [value, interval] = estimate(difference.estimate, style);
                let design = if difference.is_paired { "paired" } else { "unpaired" };
                let design = if interval.is_empty() { String::new() } else { design.to_owned() };
                rows.push(vec![
                    effect.solver.clone(),
                    effect.parameter.clone(),
                    change,
                    value,
                    interval,
                    design,
                ]);
            }
        }
        let mut footnote = format!(
            "Each difference is averaged over the other axes. Brackets are {} intervals, paired \
             where the problems share their seeds. They are no verdicts.",
            level(analysis.settings.alpha)
        );
        if rows.len() > limit {
            footnote += " effects.csv has all.";
            rows.truncate(limit);
        }
        // The solvers' labels become their short names.
        for row in &mut rows {
            row[0] = analysis.name_of(&row[0]).to_owned();
        }
        let keys = ["solver", "axis", "change"].map(ReportColumn::text);
        let figures = [
            ReportColumn::number(&format!("change of {}", analysis.title_of(metric))),
            ReportColumn::annotation(),
            ReportColumn::text("design"),
        ];
        let title = format!("Effects of the axes of {problem}");
        ReportTable {
            title,
            columns: [keys, figures].concat(),
            keys: 3,
            rows,
            footnote,
            ..ReportTable::default()
        }
        .without_empty_columns()
    };
    families.into_iter().map(table).collect()
}

/// The ERTs on a suite in one dimension, with a row for each function, and for each of `cells` a
/// column for each of a few targets.
pub fn suite_erts(title: &str, problems: &[&ProblemAnalysis], cells: &[&Cell]) -> ReportTable {
    let labels: Vec<&str> = cells.iter().map(|cell| cell.label.as_str()).collect();
    let all_targets: Vec<(&str, f64)> = problems[0].data.targets.named().collect();
    let mut targets = spread_out(all_targets.len(), SUITE_TARGETS + 1);
    // The easiest target is dropped, as the first guess often meets it.
    targets.drain(..targets.len().saturating_sub(SUITE_TARGETS));
    if let [first, second, _] = &mut targets[..] {
        // Moves the first two targets to nearby round values, such as powers of ten, which read
        // best.
        for target in [first, second] {
            let is_round = |&index: &usize| {
                rounded(all_targets[index].1, 3).parse()
                    == rounded(all_targets[index].1, 1).parse::<f64>()
            };
            *target = (target.saturating_sub(4)..=*target).rev().find(is_round).unwrap_or(*target);
        }
        targets.dedup();
    }
    let mut table = ReportTable {
        columns: vec![ReportColumn::text("function")],
        keys: 1,
        ..ReportTable::default()
    };
    for cell in cells {
        table.columns.extend(targets.iter().map(|&target| {
            ReportColumn::number(&target_text(all_targets[target])).under(&cell.name)
        }));
    }
    for (row, problem) in problems.iter().enumerate() {
        let anytime = problem.anytime_by(Meter::Evaluations);
        let summary = |label: &str, target: usize| {
            anytime?.cells[cell_with_label(problem, label)?].targets.get(target)
        };
        let mut texts = vec![
            problem.data.suite.map(|entry| format!("f{}", entry.function)).unwrap_or_default(),
        ];
        for label in &labels {
            texts.extend(targets.iter().map(|&target| match summary(label, target) {
                Some(hits) if hits.successes == 0 => "∞".to_owned(),
                Some(hits) if hits.successes < hits.trials => rounded(hits.ert.value, 3) + "*",
                hits => hits.map(|hits| rounded(hits.ert.value, 3)).unwrap_or_default(),
            }));
        }
        for (column, &target) in targets.iter().enumerate() {
            let ert = |label: &&str| summary(label, target).map_or(f64::NAN, |hits| hits.ert.value);
            let best = best_places(&labels.iter().map(ert).collect::<Vec<_>>()).into_iter();
            // After the function's column, each cell has one column for each target.
            table
                .bold
                .extend(best.map(|cell_index| (row, 1 + cell_index * targets.len() + column)));
        }
        table.rows.push(texts);
    }
    table.title = format!("ERT on {title}");
    table.footnote = "The evaluations spent for each trial that hits the target above the column. \
        A star says that some trials missed it. The lowest is bold, which is no verdict."
        .to_owned();
    table
}
