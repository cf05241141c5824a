//! Formats one stored trial in full, for the `replay` command.
//!
//! A trial is identified by its *series* (one solver configuration on one instance) and by the
//! repetition in its record. Its *trace* is the cost after each improvement, and a *curve* is any
//! other sequence of values that the solver recorded.

use crate::analysis::metrics_of;
use crate::analysis::traced::Traced;
use crate::experiment::Series;
use crate::model::DRAWING;
use crate::model::figure::is_svg;
use crate::model::metric::OutcomeField;
use crate::model::{LOG_FILE, Params, RecordedCurve, TrialId};
use crate::report::{ReportColumn, ReportTable, TableMarkup, rounded};
use crate::sorting::StableSort;
use crate::store::{Folders, Record};
use crate::text::{plural, printable};

/// The most names of a trial's files that are shown.
const FILES_SHOWN: usize = 20;

/// Describes a trial: its parameters, results and trace, the files and log of an external program,
/// and a drawing of the solution if the problem can make one.
pub fn trial_details(series: Series<'_>, record: &Record, folders: &Folders) -> String {
    let Record { repetition, outcome, .. } = record;
    let params = |params: &Params| {
        params.iter().map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
    };
    let mut facts = vec![
        ("problem", params(&series.problem.params)),
        ("solver", params(&series.solver.params)),
        ("seed", series.seed(*repetition).to_string()),
        ("status", outcome.status.name().to_owned()),
    ];
    facts.extend(outcome.evaluations.map(|count| ("evaluations", count.to_string())));
    let mut metrics = Vec::new();
    for metric in metrics_of(series.problem, outcome.extra_names()) {
        let value = OutcomeField::of(&metric.name, &series.problem.metrics).read(outcome);
        metrics.extend((!value.is_nan()).then_some((metric.name, value)));
    }
    facts.extend(metrics.iter().map(|(name, value)| (name.as_str(), value.to_string())));
    let texts = outcome.details.texts.iter().filter(|(name, _)| name != DRAWING);
    facts.extend(texts.map(|(name, text)| (name.as_str(), text.clone())));
    facts.extend(
        outcome.details.curves.iter().map(|curve| (curve.name.as_str(), curve_summary(curve))),
    );
    facts.extend([("error", outcome.error.clone()), ("solution", outcome.solution.clone())]);
    let mut text = format!("trial {}\n", series.describe(*repetition));
    text.extend(
        facts
            .iter()
            .filter(|fact| !fact.1.is_empty())
            .map(|(name, fact)| format!("  {name:<15} {fact}\n")),
    );
    if !outcome.trace.is_empty() {
        text += &trace_table(series, record).render(TableMarkup::Text);
    }
    if series.solver.traits.is_external() {
        text += &files_and_log(series.id(*repetition), folders);
    }
    // An image has no use in a terminal.
    text.extend(
        outcome
            .text(DRAWING)
            .filter(|drawing| !is_svg(drawing))
            .map(|lines| format!("{}\n", lines.trim_end())),
    );
    printable(&text) + &series.instance.problem.draw_as_text(&outcome.solution).unwrap_or_default()
}

fn trace_table(series: Series<'_>, record: &Record) -> ReportTable {
    let traced = Traced::of(series, &record.outcome);
    let has_times = record.trace_seconds.iter().any(|seconds| !seconds.is_nan());
    let row = |(place, (_, cost)): (usize, &(u64, f64))| {
        let seconds = record.trace_seconds.get(place).filter(|_| has_times);
        let seconds =
            seconds.map(|time| if time.is_nan() { String::new() } else { rounded(*time, 3) });
        let count = traced.evaluations_at(place).map(|count| count.to_string());
        [count.unwrap_or_default(), cost.to_string()].into_iter().chain(seconds).collect()
    };
    let rows = record.outcome.trace.iter().enumerate().map(row).collect();
    let mut columns = vec![ReportColumn::number("evaluation"), ReportColumn::number("cost")];
    columns.extend(has_times.then(|| ReportColumn::number("seconds")));
    ReportTable::new("trace".to_owned(), columns, rows)
}

fn curve_summary(RecordedCurve { axis, points, .. }: &RecordedCurve) -> String {
    let point = |&(at, value): &(f64, f64)| format!("{value} at {axis} {at}");
    let [first, last] =
        [points.first(), points.last()].map(|end| end.map(point).unwrap_or_default());
    format!("a curve of {}, from {first} to {last}", plural(points.len(), "point"))
}

/// Lists the files that a trial left in its folder, and gives its log without terminal codes.
fn files_and_log(trial: TrialId, folders: &Folders) -> String {
    let (folder, mut text) = (folders.of(trial), String::new());
    let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        entries.map(|entry| entry.file_name().display().to_string()).collect();
    names.retain(|name| name != LOG_FILE);
    names.stable_sort();
    if let Some(more @ 1..) = names.len().checked_sub(FILES_SHOWN) {
        names.splice(FILES_SHOWN.., [format!("and {more} more")]);
    }
    if !names.is_empty() {
        text += &format!("files in {}\n  {}\n", folder.display(), names.join(", "));
    }
    // The log is not read through a symbolic link: a results directory may come from anybody, and
    // a link in it could lead to any file.
    let path = folders.log_of(trial);
    let is_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
    match is_file.then(|| std::fs::read(&path).ok()).flatten() {
        Some(log) => {
            let log = String::from_utf8_lossy(&log).replace("\r\n", "\n").replace('\r', "\n");
            let log = console::strip_ansi_codes(&log);
            text + &format!("log, from {}\n{}\n", path.display(), log.trim_end())
        }
        None => text + "no log: it printed nothing, or `logs` did not ask for one\n",
    }
}
