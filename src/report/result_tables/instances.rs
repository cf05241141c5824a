//! Fills the table of a problem's results on each instance. It has a row for each instance and a
//! group of columns for each cell, and ends with the first cell's wins, ties and losses (W/T/L)
//! against each other cell. A cell is a solver with one value for each of its parameters, on one
//! problem.
//!
//! `analysis::instances` computes the values and runs the tests; this file words them.

use std::ops::Range;

use super::ShownCells;
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::instances::{
    InstanceEntry, InstanceMark, InstanceTable, TrialStatistics, WinTieLoss,
};
use crate::experiment::AnalysisSettings;
use crate::model::Clock;
use crate::model::metric::GAP;
use crate::report::findings::risk;
use crate::report::numbers::{Style, rounded, seconds};
use crate::report::statistic::{StatisticKind, SummaryStatistic};
use crate::report::table_layout::{DAGGER, ReportColumn, ReportTable, SummaryRow};
use crate::text::grouped;

/// A problem with more instances gets no table, since every instance needs separate tests.
const MOST_INSTANCES: usize = 5_000;

/// Lists the first `limit` instances, but counts wins and losses over all. Returns `None` if there
/// is only one instance or too many, or if the metric has no direction.
pub fn instances(
    problem: &ProblemAnalysis,
    settings: &AnalysisSettings,
    limit: usize,
) -> Option<ReportTable> {
    let metric =
        problem.instance_metric().filter(|_| (2..=MOST_INSTANCES).contains(&problem.instances))?;
    // Marking the best and counting wins both need to know whether lower or higher is better.
    problem.data.has_direction(metric).then_some(())?;
    let ShownCells { mut cells, note } = ShownCells::of(problem, |_| true);
    // The reference, which is the baseline or else the best cell, comes first.
    cells.retain(|&cell| cell != problem.reference());
    cells.insert(0, problem.reference());
    let comparison = InstanceTable::of(problem, metric, cells, settings);
    let (data, writer) = (&problem.data, InstanceTexts::new(problem, &comparison));
    let mut table = ReportTable {
        kind: "instances",
        title: format!("{} on each instance of {}", data.metric_title(metric), data.label),
        columns: vec![ReportColumn::text("instance")],
        keys: 1,
        footnote: writer.footnote(settings) + note,
        ..ReportTable::default()
    };
    let columns = writer.columns();
    for cell in comparison.cells.iter().map(|&cell| &data.cells[cell]) {
        table.columns.extend(columns.clone().map(|column| column.under(&cell.name)));
    }
    let names: Vec<&str> = comparison.rows.iter().map(|row| data.instance_name(row.0)).collect();
    for (name, (_, entries)) in shortened(&names).into_iter().zip(&comparison.rows).take(limit) {
        let mut row = vec![name.to_owned()];
        for (&cell, entry) in comparison.cells.iter().zip(entries) {
            if comparison.cells.len() > 1
                && entry.as_ref().is_some_and(|entry| entry.mark == Some(InstanceMark::Best))
            {
                table.bold.insert((table.rows.len(), row.len()));
            }
            row.extend(
                entry
                    .as_ref()
                    .map(|entry| writer.texts(&data.cells[cell], entry))
                    .unwrap_or_default(),
            );
        }
        table.rows.push(row);
    }
    if comparison.rows.len() > limit {
        table.footnote +=
            &format!(" instances.csv has all {} instances.", grouped(comparison.rows.len() as u64));
    }
    if comparison.cells.len() > 1 {
        table.summary_rows.push(summary_row("W/T/L by mean", &comparison.by_means));
        table.summary_rows.extend(
            comparison.can_decide.then(|| summary_row("W/T/L by test", &comparison.by_tests)),
        );
    }
    Some(table.without_empty_columns())
}

/// A row of wins, ties and losses. The first cell gets no entry, as the counts are against it.
fn summary_row(caption: &str, counts: &[WinTieLoss]) -> SummaryRow {
    let text = |WinTieLoss { wins, ties, losses }: &WinTieLoss| format!("{wins}/{ties}/{losses}");
    let texts = [String::new()].into_iter().chain(counts[1..].iter().map(text)).collect();
    SummaryRow { caption: caption.to_owned(), texts }
}

/// Removes the folder and the file extension that all `names` share.
fn shortened<'a>(names: &[&'a str]) -> Vec<&'a str> {
    let folder = names[0].rfind('/').map_or("", |slash| &names[0][..=slash]);
    let is_ending = |ending: &&str| ending[1..].chars().all(char::is_alphabetic);
    let ending = names[0].rfind('.').map(|dot| &names[0][dot..]).filter(is_ending).unwrap_or("");
    let without = |names: &[&'a str], cut: &dyn Fn(&'a str) -> Option<&'a str>| {
        let shorter = names.iter().map(|name| cut(name).filter(|rest| !rest.is_empty()));
        shorter.collect::<Option<Vec<&str>>>().unwrap_or_else(|| names.to_vec())
    };
    without(&without(names, &|name| name.strip_prefix(folder)), &|name| name.strip_suffix(ending))
}

/// Writes the table's headers, entries and footnote.
struct InstanceTexts<'a> {
    problem: &'a ProblemAnalysis,
    comparison: &'a InstanceTable,
    statistic: StatisticKind,
    /// Whether some cell has several trials on an instance.
    has_repetitions: bool,
}

impl<'a> InstanceTexts<'a> {
    fn new(problem: &'a ProblemAnalysis, comparison: &'a InstanceTable) -> Self {
        let mut entries = comparison.rows.iter().flat_map(|row| row.1.iter().flatten());
        let has_repetitions = entries.any(|entry| entry.trials.len() > 1);
        Self {
            problem,
            comparison,
            statistic: SummaryStatistic::new(problem, comparison.metric).kind,
            has_repetitions,
        }
    }

    /// The columns of each cell. Those that stay empty are dropped later.
    fn columns(&self) -> [ReportColumn; 6] {
        let data = &self.problem.data;
        // PAR2 is the mean time, with twice the limit for a trial without success.
        let value_header = match self.statistic {
            StatisticKind::Par2 if self.has_repetitions => "PAR2",
            StatisticKind::Par2 => "time",
            _ if self.has_repetitions => "mean",
            _ => "value",
        };
        let time_header = if data.time_column.is_some() { "time" } else { "CPU s" };
        [
            ReportColumn::number(value_header).named("mean"),
            ReportColumn::number("sd"),
            ReportColumn::number("best"),
            ReportColumn::number(data.title_of(GAP)).named(GAP),
            ReportColumn::number("solved"),
            ReportColumn::number(time_header).named("time"),
        ]
    }

    /// The entries of `cell` on one instance, in the order of `columns`.
    fn texts(
        &self,
        cell: &Cell,
        InstanceEntry { trials, mark, .. }: &InstanceEntry,
    ) -> [String; 6] {
        let (data, metric) = (&self.problem.data, self.comparison.metric);
        let statistics_of =
            |metric: MetricId| TrialStatistics::of(data, cell, metric, trials.clone());
        let (results, style) = (statistics_of(metric), Style::of(data, metric));
        let is_time = self.problem.time(metric).is_some();
        let show = |value: f64| if is_time { seconds(value) } else { style.show(value) };
        let solved = self.solved(cell, trials.clone());
        // There is no mark if the cell has no result here, which for a time means no success.
        let mut mean = match mark {
            None if is_time || results.trials == 0 => "–".to_owned(),
            _ => show(results.mean),
        };
        if results.trials < trials.len() && results.trials > 0 {
            mean.push('*');
        }
        // Without enough repetitions for any verdict (`can_decide`), every cell would get a dagger.
        if *mark == Some(InstanceMark::NotShownWorse) && self.comparison.can_decide {
            mean.push(DAGGER);
        }
        let has_spread = trials.len() > 1 && !metric.is_rate() && mark.is_some();
        let deviation = if style == Style::Plain {
            rounded(results.deviation, 2)
        } else {
            show(results.deviation)
        };
        // The gap to the best known value is shown beside the cost, which is always measure 0.
        let gap = data.gap_metric().filter(|_| metric == MetricId::Measure(0));
        let shows_solved = if is_time { self.has_repetitions } else { data.has_success };
        [
            Some(mean),
            has_spread.then_some(deviation),
            has_spread.then(|| show(results.best)),
            gap.map(|gap| Style::Gap.show(statistics_of(gap).mean)),
            shows_solved.then(|| grouped(solved as u64)),
            (!is_time).then(|| seconds(cell.times.mean(Clock::Cpu, trials.clone()))),
        ]
        .map(Option::unwrap_or_default)
    }

    fn solved(&self, cell: &Cell, trials: Range<usize>) -> usize {
        trials.filter(|&trial| self.problem.data.is_in_time(cell, trial)).count()
    }

    fn footnote(&self, settings: &AnalysisSettings) -> String {
        let (comparison, data) = (self.comparison, &self.problem.data);
        let mut sentences = Vec::new();
        if comparison.cells.len() > 1 {
            sentences.push(match comparison.can_decide {
                true => format!(
                    "The best is bold, and {DAGGER} marks those not shown to be worse. Each \
                     instance is tested apart, with a chance of {} of any false verdict on it.",
                    risk(settings.alpha)
                ),
                false => "The best is bold. The repetitions are too few for a test on a single \
                          instance, so that is no verdict."
                    .to_owned(),
            });
            sentences.push(format!(
                "W/T/L are the wins, ties and losses of {} against each other solver{}.",
                data.cells[comparison.cells[0]].name,
                if comparison.can_decide {
                    "; those by test allow for the number of instances"
                } else {
                    ""
                }
            ));
        }
        let entries = || {
            let rows = comparison.rows.iter().flat_map(|row| comparison.cells.iter().zip(&row.1));
            rows.filter_map(|(&cell, entry)| Some((&data.cells[cell], entry.as_ref()?)))
        };
        if entries().any(|(_, entry)| entry.mark.is_none()) {
            let is_time = self.problem.time(comparison.metric).is_some();
            let lacking = if is_time { "success" } else { "result" };
            sentences.push(format!("A dash stands for no {lacking}."));
        }
        let is_partial = |(cell, entry): (&Cell, &InstanceEntry)| {
            let valued =
                TrialStatistics::of(data, cell, comparison.metric, entry.trials.clone()).trials;
            (1..entry.trials.len()).contains(&valued)
        };
        if entries().any(is_partial) {
            sentences.push("A star marks a mean that leaves out some trials.".to_owned());
        }
        sentences.join(" ")
    }
}
