//! Fills the two tables on a problem's progress during a trial: the expected running time (ERT) to
//! reach each target cost, and the cost at fixed budgets. An `AnytimeAnalysis` counts effort either
//! in evaluations or in seconds, as its `meter` says. A cell is a solver with one value for each of
//! its parameters, on one problem.

use super::ShownCells;
use crate::analysis::anytime::{AnytimeAnalysis, BudgetSummary};
use crate::analysis::{DifferenceScale, ProblemAnalysis};
use crate::experiment::AnalysisSettings;
use crate::model::Meter;
use crate::model::metric::GAP;
use crate::report::numbers::{Style, estimate, level, rounded};
use crate::report::statistic::best_places;
use crate::report::table_layout::{ReportColumn, ReportTable};
use crate::stats::Estimate;
use crate::text::{grouped, plural};

/// The most targets that the table shows.
const TARGETS_SHOWN: usize = 11;

/// The indices of at most `most` of `count` targets, evenly spread from the first to the last.
pub fn spread_out(count: usize, most: usize) -> Vec<usize> {
    match count <= most {
        true => (0..count).collect(),
        false => (0..most).map(|step| step * (count - 1) / (most - 1)).collect(),
    }
}

/// Writes a target briefly. `metric` says whether it is a gap or a cost.
pub fn target_text((metric, target): (&str, f64)) -> String {
    match metric {
        // A gap is a share of the best known cost. The rounding removes floating-point error from
        // its percentage.
        GAP => format!("gap {}%", (1e8 * target).round() / 1e6),
        _ if target != 0.0 && !(1e-3..1e9).contains(&target.abs()) => match format!("{target:e}") {
            short if short.len() <= 8 => short,
            _ => format!("{target:.2e}"),
        },
        _ if target.to_string().len() <= 10 => target.to_string(),
        _ => rounded(target, 3),
    }
}

/// The ERT and the hits of each cell, with a row for each target. Returns `None` without targets.
pub fn targets(
    problem: &ProblemAnalysis,
    anytime: &AnytimeAnalysis,
    settings: &AnalysisSettings,
) -> Option<ReportTable> {
    let data = &problem.data;
    let all_targets: Vec<(&str, f64)> = data.targets.named().collect();
    let ShownCells { cells, note } = ShownCells::of(problem, |_| true);
    let mut table = ReportTable {
        kind: "targets",
        columns: vec![ReportColumn::text("target")],
        keys: 1,
        ..ReportTable::default()
    };
    let brackets = format!("Brackets are {} intervals.", level(settings.alpha));
    for &cell in &cells {
        let interval = ReportColumn::annotation().explained_by(&brackets);
        let columns = [ReportColumn::number("ERT"), interval, ReportColumn::number("hits")];
        table.columns.extend(columns.map(|column| column.under(&data.cells[cell].name)));
    }
    for (row, target) in spread_out(all_targets.len(), TARGETS_SHOWN).into_iter().enumerate() {
        let summaries = || cells.iter().map(|&cell| &anytime.cells[cell].targets[target]);
        let erts: Vec<f64> = summaries().map(|summary| summary.ert.value).collect();
        // After the target's column, each cell has three columns, of which the ERT is the first.
        table.bold.extend(best_places(&erts).into_iter().map(|position| (row, 1 + 3 * position)));
        let mut texts = vec![target_text(all_targets[target])];
        for summary in summaries() {
            let Estimate { value, interval } = summary.ert;
            let [low, high] = [interval.low, interval.high].map(|bound| rounded(bound, 3));
            texts.push(if value.is_infinite() { "∞".to_owned() } else { rounded(value, 3) });
            texts.push(if low == high { String::new() } else { format!("[{low}, {high}]") });
            texts.push(format!("{}/{}", grouped(summary.successes), grouped(summary.trials)));
        }
        table.rows.push(texts);
    }
    table.title = format!("ERT by target on {}", data.label);
    table.footnote = format!(
        "ERT is the {} spent for each trial that hits the target; the lowest is bold, which is no \
         verdict. {brackets}{note}",
        anytime.meter.name(),
    );
    if all_targets.len() > TARGETS_SHOWN {
        table.footnote +=
            &format!(" These are {TARGETS_SHOWN} of the {} targets.", all_targets.len());
    }
    (!all_targets.is_empty()).then(|| table.without_empty_columns())
}

/// What a table of fixed budgets shows of the cost.
#[derive(Clone, Copy, PartialEq)]
enum BudgetMeasure {
    Cost,
    /// The relative gap to the best known value.
    Gap,
    /// The ratio to the best cell's cost, for instances that differ in scale.
    Ratio,
}

impl BudgetMeasure {
    fn of(problem: &ProblemAnalysis) -> Self {
        let data = &problem.data;
        match data.known_instances.iter().all(|instance| instance.best_known.is_some()) {
            true => Self::Gap,
            // A suite's costs are distances from the optimum already.
            false if problem.cost_scale == DifferenceScale::Relative && data.suite.is_none() => {
                Self::Ratio
            }
            false => Self::Cost,
        }
    }

    fn estimate(self, summary: &BudgetSummary) -> Estimate {
        match self {
            Self::Cost => summary.cost.mean,
            Self::Gap => summary.gap,
            Self::Ratio => summary.ratio.map_or(Estimate::NONE, |ratio| ratio.mean),
        }
    }
}

/// Each cell's mean result, with a row for each fixed budget. Returns `None` if no row has a value.
pub fn budgets(
    problem: &ProblemAnalysis,
    anytime: &AnytimeAnalysis,
    settings: &AnalysisSettings,
) -> Option<ReportTable> {
    let (data, measure) = (&problem.data, BudgetMeasure::of(problem));
    let ShownCells { cells, note } =
        ShownCells::of(problem, |cell| anytime.cells[cell].is_measured);
    let [cost, gap] = ["cost", GAP].map(|name| data.title_of(name));
    let (name, style) = match measure {
        BudgetMeasure::Cost => (format!("Mean {cost}"), Style::Plain),
        BudgetMeasure::Gap => (format!("Mean {gap}"), Style::Gap),
        BudgetMeasure::Ratio => (format!("Mean ratio to the best {cost}"), Style::Ratio),
    };
    let mut table = ReportTable {
        columns: vec![ReportColumn::number(anytime.meter.name())],
        keys: 1,
        ..ReportTable::default()
    };
    for &cell in &cells {
        table
            .columns
            .extend([ReportColumn::number(&data.cells[cell].name), ReportColumn::annotation()]);
    }
    for (budget_index, &budget) in anytime.fixed_budgets.iter().enumerate() {
        let mut badnesses = Vec::new();
        let mut texts = vec![if anytime.meter == Meter::Seconds {
            budget.to_string()
        } else {
            grouped(budget as u64)
        }];
        for &cell in &cells {
            let summary = &anytime.cells[cell].at_budgets[budget_index];
            let (mean, answers) = (measure.estimate(summary), summary.cost.coverage.trials);
            let [value, mut interval] = estimate(mean, style);
            let has_all_trials = answers == data.cells[cell].trials();
            if !has_all_trials && !value.is_empty() {
                interval = format!("of {}", plural(answers, "trial"));
            }
            // A badness is a value with its sign set so that lower is better, which gaps and ratios
            // are already. A mean of only some trials is never marked as best.
            let badness = if measure == BudgetMeasure::Cost {
                data.measures[0].direction.badness(mean.value)
            } else {
                mean.value
            };
            badnesses.push(if has_all_trials { badness } else { f64::NAN });
            texts.extend([value, interval]);
        }
        if texts[1..].iter().any(|text| !text.is_empty()) {
            // After the budget's column, each cell has two columns: its value and its interval.
            let row = table.rows.len();
            table
                .bold
                .extend(best_places(&badnesses).into_iter().map(|index| (row, 1 + 2 * index)));
            table.rows.push(texts);
        }
    }
    table.title =
        format!("{name} within fixed budgets of {} on {}", anytime.meter.name(), data.label);
    table.footnote = format!(
        "Each trial counts with its best answer so far, if it has one. The best figure is bold, \
         which is no verdict. Brackets are {} intervals.{note}",
        level(settings.alpha)
    );
    (!table.rows.is_empty()).then(|| table.without_empty_columns())
}
