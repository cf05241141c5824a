//! The solvers by target and by budget.

use super::Selection;
use crate::analysis::anytime::{AnytimeAnalysis, BudgetSummary};
use crate::analysis::{ProblemAnalysis, Scale};
use crate::experiment::Settings;
use crate::model::Meter;
use crate::model::metric::GAP;
use crate::report::headline::best_places;
use crate::report::numbers::{Style, estimate, level, rounded};
use crate::report::table::{Column, Table};
use crate::stats::Estimate;
use crate::text::{grouped, plural};

/// Of more targets, so many are shown.
const TARGETS_SHOWN: usize = 11;

/// The places of at most `most` of `count` targets, evenly spread from the first to the last.
pub fn spread_out(count: usize, most: usize) -> Vec<usize> {
    match count <= most {
        true => (0..count).collect(),
        false => (0..most).map(|step| step * (count - 1) / (most - 1)).collect(),
    }
}

pub fn target_text((metric, target): (&str, f64)) -> String {
    match metric {
        GAP => format!("gap {}%", (1e8 * target).round() / 1e6),
        _ if target != 0.0 && !(1e-3..1e9).contains(&target.abs()) => match format!("{target:e}") {
            short if short.len() <= 8 => short,
            _ => format!("{target:.2e}"),
        },
        _ if target.to_string().len() <= 10 => target.to_string(),
        _ => rounded(target, 3),
    }
}

/// `None` without targets.
pub fn targets(
    problem: &ProblemAnalysis,
    all: &AnytimeAnalysis,
    settings: &Settings,
) -> Option<Table> {
    let data = &problem.data;
    let named: Vec<(&str, f64)> = data.targets.named().collect();
    let Selection { cells, note } = Selection::of(problem, |_| true);
    let mut table = Table { columns: vec![Column::text("target")], keys: 1, ..Table::default() };
    for &cell in &cells {
        let own = [Column::number("ERT"), Column::addition(), Column::number("hits")];
        table.columns.extend(own.map(|column| column.under(&data.cells[cell].name)));
    }
    for (row, target) in spread_out(named.len(), TARGETS_SHOWN).into_iter().enumerate() {
        let summaries = || cells.iter().map(|&cell| &all.cells[cell].targets[target]);
        let erts: Vec<f64> = summaries().map(|own| own.ert.value).collect();
        table.bold.extend(best_places(&erts).into_iter().map(|place| (row, 1 + 3 * place)));
        let mut texts = vec![target_text(named[target])];
        for own in summaries() {
            let Estimate { value, interval } = own.ert;
            let [low, high] = [interval.low, interval.high].map(|bound| rounded(bound, 3));
            texts.push(if value.is_infinite() { "∞".to_owned() } else { rounded(value, 3) });
            texts.push(if low == high { String::new() } else { format!("[{low}, {high}]") });
            texts.push(format!("{}/{}", grouped(own.successes), grouped(own.trials)));
        }
        table.rows.push(texts);
    }
    table.title = format!("ERT by target on {}", data.label);
    table.footnote = format!(
        "ERT is the {} spent for each trial that hits the target; the lowest is bold, which is no \
         verdict. Brackets are {} intervals.{note}",
        all.meter.name(),
        level(settings.alpha)
    );
    if named.len() > TARGETS_SHOWN {
        table.footnote += &format!(" These are {TARGETS_SHOWN} of the {} targets.", named.len());
    }
    (!named.is_empty()).then(|| table.without_empty_columns())
}

/// What a table of fixed budgets shows of the cost.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Cost,
    Gap,
    Ratio,
}

impl Shown {
    fn of(problem: &ProblemAnalysis) -> Self {
        let data = &problem.data;
        match data.known_instances.iter().all(|own| own.best_known.is_some()) {
            true => Self::Gap,
            // A suite's costs are distances from the optimum already.
            false if problem.cost_scale == Scale::Relative && data.suite.is_none() => Self::Ratio,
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

pub fn budgets(
    problem: &ProblemAnalysis,
    all: &AnytimeAnalysis,
    settings: &Settings,
) -> Option<Table> {
    let (data, shown) = (&problem.data, Shown::of(problem));
    let Selection { cells, note } = Selection::of(problem, |cell| all.cells[cell].is_measured);
    let (name, style) = match shown {
        Shown::Cost => ("Mean cost", Style::Plain),
        Shown::Gap => ("Mean gap", Style::Gap),
        Shown::Ratio => ("Mean ratio to the best cost", Style::Ratio),
    };
    let mut table =
        Table { columns: vec![Column::number(all.meter.name())], keys: 1, ..Table::default() };
    for &cell in &cells {
        table.columns.extend([Column::number(&data.cells[cell].name), Column::addition()]);
    }
    for (place, &budget) in all.fixed_budgets.iter().enumerate() {
        let mut badnesses = Vec::new();
        let mut texts = vec![if all.meter == Meter::Seconds {
            budget.to_string()
        } else {
            grouped(budget as u64)
        }];
        for &cell in &cells {
            let summary = &all.cells[cell].at_budgets[place];
            let (own, answers) = (shown.estimate(summary), summary.cost.coverage.trials);
            let [value, mut interval] = estimate(own, style);
            let is_whole = answers == data.cells[cell].trials();
            if !is_whole && !value.is_empty() {
                interval = format!("of {}", plural(answers, "trial"));
            }
            let turned = if shown == Shown::Cost {
                data.measures[0].direction.badness(own.value)
            } else {
                own.value
            };
            badnesses.push(if is_whole { turned } else { f64::NAN });
            texts.extend([value, interval]);
        }
        if texts[1..].iter().any(|text| !text.is_empty()) {
            let row = table.rows.len();
            table.bold.extend(best_places(&badnesses).into_iter().map(|own| (row, 1 + 2 * own)));
            table.rows.push(texts);
        }
    }
    table.title = format!("{name} within fixed budgets of {} on {}", all.meter.name(), data.label);
    table.footnote = format!(
        "Each trial counts with its best answer so far, if it has one. The best figure is bold, \
         which is no verdict. Brackets are {} intervals.{note}",
        level(settings.alpha)
    );
    (!table.rows.is_empty()).then(|| table.without_empty_columns())
}
