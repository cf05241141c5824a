//! Makes the table of a problem's front: the cells that no other is shown to dominate. A cell is a
//! solver with one value for each of its parameters, on one problem.

use super::parameters::Parameters;
use crate::analysis::ProblemAnalysis;
use crate::import::ONLY_PROBLEM;
use crate::report::numbers::{Style, estimate, level};
use crate::report::table_layout::{ColumnPriority, ReportColumn, ReportTable};
use crate::text::{listed, plural};

/// Lists at most `limit` cells, numbered as in the plots. Returns `None` if there is no front.
pub fn front(problem: &ProblemAnalysis, alpha: f64, limit: usize) -> Option<ReportTable> {
    let (front, data) = (problem.front.as_ref()?, &problem.data);
    let all = front.cells();
    let mut shown: Vec<(usize, usize)> = (1..).zip(all.iter().copied()).collect();
    if shown.len() > limit {
        shown.retain(|&(_, cell)| front.places[cell].leads_by_estimates);
        shown.truncate(limit);
    }
    let parameters = Parameters::of(shown.iter().map(|&(_, cell)| &data.cells[cell]), None);
    let names: Vec<&str> = front.metrics.iter().map(|&metric| data.metric_title(metric)).collect();
    let mut columns = vec![ReportColumn::number("#")];
    columns.extend(parameters.columns(&data.abbreviations));
    for name in &names {
        let interval = ReportColumn::annotation().with(ColumnPriority::Support);
        columns.extend([ReportColumn::number(name).with(ColumnPriority::Answer), interval]);
    }
    columns.push(ReportColumn::text("by the estimates"));
    let row = |&(number, cell): &(usize, usize)| {
        let mut row = vec![number.to_string()];
        row.extend(parameters.texts(&data.cells[cell]));
        for &metric in &front.metrics {
            row.extend(estimate(problem.summaries[cell].estimate(metric), Style::of(data, metric)));
        }
        row.push(if front.places[cell].leads_by_estimates { "" } else { "dominated" }.to_owned());
        row
    };
    let place = if data.label == ONLY_PROBLEM { "" } else { &format!(" on {}", data.label) };
    let title = format!("The front of {}{place}", listed(&names, "and"));
    let mut table = ReportTable {
        keys: 2,
        ..ReportTable::new(title, columns, shown.iter().map(row).collect())
    };
    if all
        .iter()
        .any(|&cell| !problem.summaries[cell].estimate(front.metrics[0]).interval.low.is_nan())
    {
        table.interval_note = format!("Brackets are {} intervals.", level(alpha));
    }
    table.footnote = "No other cell is shown to dominate these.".to_owned();
    if shown.len() < all.len() {
        table.footnote +=
            &format!(" front.csv has {}.", plural(all.len() - shown.len(), "more such cell"));
    }
    Some(table.without_empty_columns())
}
