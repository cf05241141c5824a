//! Fills the table of a problem's running times on one clock, with a row for each cell. A cell is a
//! solver with one value for each of its parameters, on one problem.
//!
//! PAR2 and PAR10 are mean times in which a trial without success counts as 2 or 10 times the
//! limit. The virtual best is an imagined solver that takes the best cell's result on each
//! instance.

use crate::analysis::dataset::Cell;
use crate::analysis::times::{TimeAnalysis, TimeSummary};
use crate::analysis::{ProblemAnalysis, distinct};
use crate::model::{Clock, PeakMemory};
use crate::report::findings::speed;
use crate::report::numbers::{duration, rounded, seconds};
use crate::report::statistic::best_places;
use crate::report::table_layout::{ReportColumn, ReportTable};
use crate::stats::mean::{average, quantile};
use crate::text::grouped;

const MEBIBYTE: f64 = (1 << 20) as f64;
const UNIQUE: &str = "Unique instances are those that no other solver solves.";
const MEMORY: &str = "MiB is the peak memory.";

/// Lists the best `limit` cells. Returns `None` unless the time is a compared metric.
pub fn times(problem: &ProblemAnalysis, time: &TimeAnalysis, limit: usize) -> Option<ReportTable> {
    let (data, order) = (&problem.data, &problem.result(time.metric?)?.ranking.order);
    let cells = &order[..limit.min(order.len())];
    let has_limit = data.cells.iter().any(|cell| cell.times.limit(time.clock).is_finite());
    if problem.is_timed_in_turns() || !has_limit && !data.has_success {
        return Some(plain_times(problem, time, cells));
    }
    let has_virtual_best = data.cells.len() > 1 && problem.instances > 1;
    let row = |label: &str, summary: &TimeSummary| {
        let counts = [summary.trials, summary.solved].map(|count| grouped(count as u64));
        let times = [summary.par2.value, summary.par10].map(seconds);
        [label.to_owned()].into_iter().chain(counts).chain(times).collect::<Vec<String>>()
    };
    let of_cell = |&cell: &usize| {
        let (summary, cell) = (&time.cells[cell], &data.cells[cell]);
        let unique = has_virtual_best.then(|| grouped(summary.unique as u64));
        let memory = peak_memory(cell);
        [row(&cell.name, summary), [unique, memory].map(Option::unwrap_or_default).into()].concat()
    };
    let mut rows: Vec<Vec<String>> = cells.iter().map(of_cell).collect();
    // A badness is a number of which less is better. Columns 2 to 4 are solved, PAR2 and PAR10.
    let best_in_column = |column: usize, badness: fn(&TimeSummary) -> f64| {
        let badnesses: Vec<f64> = cells.iter().map(|&cell| badness(&time.cells[cell])).collect();
        best_places(&badnesses).into_iter().map(move |row| (row, column))
    };
    let bold = best_in_column(2, |summary| -(summary.solved as f64))
        .chain(best_in_column(3, |summary| summary.par2.value))
        .chain(best_in_column(4, |summary| summary.par10));
    // The limits are compared by their bits, as a float cannot be a key.
    let limits = distinct(data.cells.iter().map(|cell| cell.times.limit(time.clock).to_bits()));
    let mut footnote = match limits[..] {
        [only] if f64::from_bits(only).is_infinite() => "Times are in seconds. There is no limit, \
            so PAR2 and PAR10 are given only where every trial succeeds, as the mean."
            .to_owned(),
        [only] => format!(
            "Times are in seconds. PAR2 and PAR10 count a trial without success as 2 and 10 times \
             the limit of {} s.",
            f64::from_bits(only)
        ),
        _ => {
            "Times are in seconds. PAR2 and PAR10 count a trial without success as 2 and 10 times \
              its own limit. The limits differ, so only the tests compare like with like."
                .to_owned()
        }
    };
    let columns = vec![
        ReportColumn::text("solver"),
        ReportColumn::number("trials"),
        ReportColumn::number("solved"),
        ReportColumn::number("PAR2").explained_by(&footnote),
        ReportColumn::number("PAR10").explained_by(&footnote),
        ReportColumn::number("unique").explained_by(UNIQUE),
        ReportColumn::number("MiB").named("memory").explained_by(MEMORY),
    ];
    if has_virtual_best {
        rows.push([row("virtual best", &time.virtual_best), vec![String::new(); 2]].concat());
        footnote += &format!(
            " {UNIQUE} The virtual best takes the best solver on each instance, picked after the \
             fact."
        );
    }
    if cells.iter().any(|&cell| data.cells[cell].times.peak_memory.is_some()) {
        footnote += &format!(" {MEMORY}");
    }
    let title = format!("{} by {}", data.label, data.title_of(data.clock_name(time.clock)));
    let table = ReportTable {
        kind: "times",
        title,
        columns,
        keys: 1,
        rows,
        bold: bold.collect(),
        footnote,
        ..ReportTable::default()
    };
    Some(table.without_empty_columns())
}

/// The table for times that need no penalty, as there is no limit and nothing to solve.
fn plain_times(problem: &ProblemAnalysis, time: &TimeAnalysis, cells: &[usize]) -> ReportTable {
    let data = &problem.data;
    let row = |&cell: &usize| {
        let cell = &data.cells[cell];
        let mut times = time.solved_times(data, cell);
        times.sort_unstable_by(f64::total_cmp);
        let [fastest, median, slowest] = [0.0, 0.5, 1.0].map(|share| quantile(&times, share));
        let cpu = if time.clock == Clock::Wall {
            cell.times.mean(Clock::Cpu, 0..cell.trials())
        } else {
            f64::NAN
        };
        let shown = |seconds: f64| if seconds.is_nan() { String::new() } else { duration(seconds) };
        let without_time = Some(cell.trials() - times.len()).filter(|&count| count > 0);
        let without_time = without_time.map(|count| grouped(count as u64)).unwrap_or_default();
        let name = if problem.is_timed_in_turns() {
            speed::name(problem, cell)
        } else {
            cell.name.to_string()
        };
        [name, grouped(cell.trials() as u64), without_time]
            .into_iter()
            .chain([average(&times), median, fastest, slowest, cpu].map(shown))
            .chain(peak_memory(cell).map(|mebibytes| mebibytes + " MiB").or(Some(String::new())))
            .collect()
    };
    let headers = ["trials", "unfinished", "mean", "median", "fastest", "slowest", "CPU"];
    let columns = [ReportColumn::text("solver")]
        .into_iter()
        .chain(headers.map(ReportColumn::number))
        .chain([ReportColumn::number("peak memory").named("memory")]);
    let title = format!("{} by {}", data.label, data.title_of(data.clock_name(time.clock)));
    let table = ReportTable::new(title, columns.collect(), cells.iter().map(row).collect());
    ReportTable { kind: "times", ..table }.without_empty_columns()
}

/// The highest peak of a cell's trials in MiB, with `≤` before a mere upper bound.
fn peak_memory(cell: &Cell) -> Option<String> {
    let peak = cell.times.peak_memory?;
    let sign = if matches!(peak, PeakMemory::AtMost(_)) { "≤" } else { "" };
    Some(format!("{sign}{}", rounded(peak.bytes() as f64 / MEBIBYTE, 2)))
}
