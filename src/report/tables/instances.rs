//! The instances by the solvers.

use std::ops::Range;

use super::Selection;
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::instances::{Entry, Figures, InstanceTable, Mark, Score};
use crate::experiment::Settings;
use crate::model::Clock;
use crate::report::findings::risk;
use crate::report::headline::{Figure, Headline};
use crate::report::numbers::{Style, rounded, seconds};
use crate::report::table::{Column, DAGGER, Summing, Table};
use crate::text::grouped;

/// Each instance has tests of its own, so there is no table of more.
const MOST_INSTANCES: usize = 5_000;

/// The first `limit` instances; the wins and losses are of all. `None` for a single instance.
pub fn instances(problem: &ProblemAnalysis, settings: &Settings, limit: usize) -> Option<Table> {
    let metric =
        problem.instance_metric().filter(|_| (2..=MOST_INSTANCES).contains(&problem.instances))?;
    // Its marks and its counts of wins need a direction.
    problem.data.has_direction(metric).then_some(())?;
    let Selection { mut cells, note } = Selection::of(problem, |_| true);
    cells.retain(|&cell| cell != problem.reference());
    cells.insert(0, problem.reference());
    let found = InstanceTable::of(problem, metric, cells, settings);
    let (data, maker) = (&problem.data, Maker::new(problem, &found));
    let mut table = Table {
        title: format!("{} on each instance of {}", data.metric_name(metric), data.label),
        columns: vec![Column::text("instance")],
        keys: 1,
        footnote: maker.footnote(settings) + note,
        ..Table::default()
    };
    let headers = maker.headers();
    for cell in found.cells.iter().map(|&cell| &data.cells[cell]) {
        table.columns.extend(headers.map(|header| Column::number(header).under(&cell.name)));
    }
    let names: Vec<&str> = found.rows.iter().map(|row| data.instance_name(row.0)).collect();
    for (name, (_, entries)) in shortened(&names).into_iter().zip(&found.rows).take(limit) {
        let mut row = vec![name.to_owned()];
        for (&cell, entry) in found.cells.iter().zip(entries) {
            if found.cells.len() > 1
                && entry.as_ref().is_some_and(|own| own.mark == Some(Mark::Best))
            {
                table.bold.insert((table.rows.len(), row.len()));
            }
            row.extend(
                entry.as_ref().map(|own| maker.texts(&data.cells[cell], own)).unwrap_or_default(),
            );
        }
        table.rows.push(row);
    }
    if found.rows.len() > limit {
        table.footnote +=
            &format!(" instances.csv has all {} instances.", grouped(found.rows.len() as u64));
    }
    if found.cells.len() > 1 {
        table.summings.push(summing("W/T/L by mean", &found.by_means));
        table.summings.extend(found.can_decide.then(|| summing("W/T/L by test", &found.by_tests)));
    }
    Some(table.without_empty_columns())
}

fn summing(caption: &str, scores: &[Score]) -> Summing {
    let text = |Score { wins, ties, losses }: &Score| format!("{wins}/{ties}/{losses}");
    let texts = [String::new()].into_iter().chain(scores[1..].iter().map(text)).collect();
    Summing { caption: caption.to_owned(), texts }
}

/// Without the folder and the ending that all of them share.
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

struct Maker<'a> {
    problem: &'a ProblemAnalysis,
    found: &'a InstanceTable,
    figure: Figure,
    /// Some cell has several trials on an instance.
    has_repetitions: bool,
}

impl<'a> Maker<'a> {
    fn new(problem: &'a ProblemAnalysis, found: &'a InstanceTable) -> Self {
        let mut entries = found.rows.iter().flat_map(|row| row.1.iter().flatten());
        let has_repetitions = entries.any(|entry| entry.trials.len() > 1);
        Self {
            problem,
            found,
            figure: Headline::new(problem, found.metric).figure,
            has_repetitions,
        }
    }

    fn headers(&self) -> [&'static str; 6] {
        let data = &self.problem.data;
        let first = match self.figure {
            Figure::Par2 if self.has_repetitions => "PAR2",
            Figure::Par2 => "time",
            _ if self.has_repetitions => "mean",
            _ => "value",
        };
        [
            first,
            "sd",
            "best",
            "gap",
            "solved",
            if data.time_column.is_some() { "time" } else { "CPU s" },
        ]
    }

    fn texts(&self, cell: &Cell, Entry { trials, mark, .. }: &Entry) -> [String; 6] {
        let (data, metric) = (&self.problem.data, self.found.metric);
        let of = |metric: MetricId| Figures::of(data, cell, metric, trials.clone());
        let (own, style) = (of(metric), Style::of(data, metric));
        let is_time = self.problem.time(metric).is_some();
        let show = |value: f64| if is_time { seconds(value) } else { style.show(value) };
        let solved = self.solved(cell, trials.clone());
        let mut mean = match mark {
            None if is_time || own.trials == 0 => "–".to_owned(),
            _ => show(own.mean),
        };
        if own.trials < trials.len() && own.trials > 0 {
            mean.push('*');
        }
        if *mark == Some(Mark::NotShownWorse) && self.found.can_decide {
            mean.push(DAGGER);
        }
        let has_spread = trials.len() > 1 && !metric.is_rate() && mark.is_some();
        let deviation =
            if style == Style::Plain { rounded(own.deviation, 2) } else { show(own.deviation) };
        let gap = data.gap_metric().filter(|_| metric == MetricId::Measure(0));
        let tells_solved = if is_time { self.has_repetitions } else { data.has_success };
        [
            Some(mean),
            has_spread.then_some(deviation),
            has_spread.then(|| show(own.best)),
            gap.map(|gap| Style::Gap.show(of(gap).mean)),
            tells_solved.then(|| grouped(solved as u64)),
            (!is_time).then(|| seconds(cell.times.mean(Clock::Cpu, trials.clone()))),
        ]
        .map(Option::unwrap_or_default)
    }

    fn solved(&self, cell: &Cell, trials: Range<usize>) -> usize {
        trials.filter(|&trial| self.problem.data.is_in_time(cell, trial)).count()
    }

    fn footnote(&self, settings: &Settings) -> String {
        let (found, data) = (self.found, &self.problem.data);
        let mut sentences = Vec::new();
        if found.cells.len() > 1 {
            sentences.push(match found.can_decide {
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
                data.cells[found.cells[0]].name,
                if found.can_decide {
                    "; those by test allow for the number of instances"
                } else {
                    ""
                }
            ));
        }
        let entries = || {
            let rows = found.rows.iter().flat_map(|row| found.cells.iter().zip(&row.1));
            rows.filter_map(|(&cell, entry)| Some((&data.cells[cell], entry.as_ref()?)))
        };
        if entries().any(|(_, entry)| entry.mark.is_none()) {
            let is_time = self.problem.time(found.metric).is_some();
            let lacking = if is_time { "success" } else { "result" };
            sentences.push(format!("A dash stands for no {lacking}."));
        }
        let is_partial = |(cell, entry): (&Cell, &Entry)| {
            let valued = Figures::of(data, cell, found.metric, entry.trials.clone()).trials;
            (1..entry.trials.len()).contains(&valued)
        };
        if entries().any(is_partial) {
            sentences.push("A star marks a mean that leaves out some trials.".to_owned());
        }
        sentences.join(" ")
    }
}
