//! The solvers by time.

use crate::analysis::times::{TimeAnalysis, TimeSummary};
use crate::analysis::{ProblemAnalysis, distinct};
use crate::model::PeakMemory;
use crate::report::headline::best_places;
use crate::report::numbers::{rounded, seconds};
use crate::report::table::{Column, Table};
use crate::text::grouped;

const MEBIBYTE: f64 = (1 << 20) as f64;

/// The first `limit` cells. `None` unless the time is compared.
pub fn times(problem: &ProblemAnalysis, time: &TimeAnalysis, limit: usize) -> Option<Table> {
    let (data, order) = (&problem.data, &problem.result(time.metric?)?.standing.order);
    let cells = &order[..limit.min(order.len())];
    let is_portfolio = data.cells.len() > 1 && problem.instances > 1;
    let row = |label: &str, own: &TimeSummary| {
        let counts = [own.trials, own.solved].map(|count| grouped(count as u64));
        let times = [own.par2.value, own.par10].map(seconds);
        [label.to_owned()].into_iter().chain(counts).chain(times).collect::<Vec<String>>()
    };
    let of_cell = |&cell: &usize| {
        let (own, cell) = (&time.cells[cell], &data.cells[cell]);
        let unique = is_portfolio.then(|| grouped(own.unique as u64));
        let memory = cell.times.peak_memory.map(|peak| {
            let sign = if matches!(peak, PeakMemory::AtMost(_)) { "≤" } else { "" };
            format!("{sign}{}", rounded(peak.bytes() as f64 / MEBIBYTE, 2))
        });
        [row(&cell.name, own), [unique, memory].map(Option::unwrap_or_default).into()].concat()
    };
    let mut rows: Vec<Vec<String>> = cells.iter().map(of_cell).collect();
    let headers = ["trials", "solved", "PAR2", "PAR10", "unique", "MiB"].map(Column::number);
    let columns = [Column::text("solver")].into_iter().chain(headers).collect();
    let best = |column: usize, badness: fn(&TimeSummary) -> f64| {
        let badnesses: Vec<f64> = cells.iter().map(|&cell| badness(&time.cells[cell])).collect();
        best_places(&badnesses).into_iter().map(move |row| (row, column))
    };
    let bold = best(2, |own| -(own.solved as f64))
        .chain(best(3, |own| own.par2.value))
        .chain(best(4, |own| own.par10));
    let limits = distinct(data.cells.iter().map(|own| own.times.limit(time.clock).to_bits()));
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
    if is_portfolio {
        rows.push([row("virtual best", &time.virtual_best), vec![String::new(); 2]].concat());
        footnote += " Unique instances are those that no other solver solves. The virtual best \
                     takes the best solver on each instance, picked after the fact.";
    }
    if cells.iter().any(|&cell| data.cells[cell].times.peak_memory.is_some()) {
        footnote += " MiB is the peak memory.";
    }
    let title = format!("{} by {}", data.label, data.clock_name(time.clock));
    let table =
        Table { title, columns, keys: 1, rows, bold: bold.collect(), footnote, ..Table::default() };
    Some(table.without_empty_columns())
}
