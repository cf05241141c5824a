//! Writes the sentences that say which cells are on the front of two or three metrics. A cell is a
//! solver with one value for each of its parameters, on one problem.

use crate::analysis::{FrontPlace, ProblemAnalysis};
use crate::text::{listed, plural};

/// A front with more cells than this is only counted.
const MOST_NAMED: usize = 5;

/// Returns `None` if the problem has no front, or only one cell.
pub fn of_problem(problem: &ProblemAnalysis) -> Option<String> {
    let (front, data) = (problem.front.as_ref()?, &problem.data);
    let metrics = Vec::from_iter(front.metrics.iter().map(|&metric| data.metric_name(metric)));
    let (metrics, on_front, all) = (listed(&metrics, "and"), front.cells(), data.cells.len());
    let names = Vec::from_iter(on_front.iter().map(|&cell| &*data.cells[cell].name));
    let mut text = match names.len() {
        _ if all < 2 => return None,
        0 => return Some(format!("No cell has values of {metrics}, so there is no front.")),
        1 => format!("The front of {metrics} has only {}.", names[0]),
        count if count == all => format!(
            "All {} are on the front of {metrics}: none is shown to dominate another, by being \
             better on one and worse on none.",
            plural(all, "cell")
        ),
        count => format!(
            "The front of {metrics} has {count} of {}{}. No cell is shown to dominate these, by \
             being better on one and worse on none.",
            plural(all, "cell"),
            if count <= MOST_NAMED {
                format!(": {}", listed(&names, "and"))
            } else {
                String::new()
            }
        ),
    };
    let doubtful = on_front.iter().filter(|&&cell| !front.places[cell].leads_by_estimates).count();
    if doubtful > 0 {
        text += &format!(" By the estimates alone, {doubtful} of them would drop out.");
    }
    let lacks_values = |place: &&FrontPlace| !place.is_on_front && place.dominated_by.is_none();
    if let count @ 1.. = front.places.iter().filter(lacks_values).count() {
        text +=
            &format!(" A value is missing for {}, which cannot be on it.", plural(count, "cell"));
    }
    Some(text)
}
