//! Makes front.csv, which has a row for each cell with its estimates of the metrics of `front`, and
//! says whether another cell is shown to dominate it. A cell is a solver with one value for each of
//! its parameters, on one problem.

use super::{ResultKind, estimate};
use crate::analysis::Analysis;
use crate::text::CsvLine;

/// The columns with which the file begins.
const FIXED: &str = "problem solver on_front on_estimated_front dominated_by p_adjusted trials";

pub fn front(analysis: &Analysis, _: ResultKind) -> CsvLine {
    let names = &analysis.settings.front;
    let estimates =
        names.iter().flat_map(|name| ["", "_low", "_high"].map(|end| format!("{name}{end}")));
    let parameters = analysis.parameters.iter().filter(|_| !names.is_empty()).cloned();
    let mut out =
        CsvLine::header(FIXED.split(' ').map(str::to_owned).chain(estimates).chain(parameters));
    for problem in &analysis.problems {
        let (data, Some(front)) = (&problem.data, &problem.front) else { continue };
        for &index in &front.order {
            let (cell, place) = (&data.cells[index], &front.places[index]);
            out.text(&data.label).text(&cell.label);
            out.text(&place.is_on_front.to_string()).text(&place.leads_by_estimates.to_string());
            out.text(place.dominated_by.map_or("", |(other, _)| &data.cells[other].label));
            out.number(place.dominated_by.map(|(_, p)| p)).whole(Some(cell.trials() as u64));
            for &metric in &front.metrics {
                estimate(&mut out, problem.summaries[index].estimate(metric));
            }
            for parameter in 0..analysis.parameters.len() {
                out.text(cell.parameters.get(parameter).map_or("", AsRef::as_ref));
            }
            out.end();
        }
    }
    out
}
