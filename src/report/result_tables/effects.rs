//! Fills the table of parameter effects: for each parameter that a solver varies, the metric's mean
//! at each of its values. The means are taken over the solver's cells, which are its combinations
//! of parameter values.

use crate::analysis::dataset::MetricId;
use crate::analysis::{Class, ProblemAnalysis};
use crate::report::numbers::Style;
use crate::report::table_layout::{ReportColumn, ReportTable};
use crate::stats::mean::average;

const MOST_ROWS: usize = 40;
/// The most values, or ranges of values, that are listed for one parameter.
const LEVELS_SHOWN: usize = 8;

/// Returns `None` if there is no varied parameter to show.
pub fn effects(problem: &ProblemAnalysis) -> Option<ReportTable> {
    let mut rows = Vec::new();
    for importance in problem.shown_importances() {
        let metric = importance.metric;
        // The evaluations until success are summarised by the expected running time (ERT).
        let name =
            if metric == MetricId::Effort { "ERT" } else { problem.data.metric_title(metric) };
        // A class is one value of the parameter or a range of values. Its members are indices into
        // `importance.cells`.
        let describe = |class: &Class| {
            let value = |&member: &usize| problem.effect_figure(importance.cells[member], metric);
            let mean = average(&Vec::from_iter(class.cells.iter().map(value)));
            format!("{} → {}", class.label, Style::of(&problem.data, metric).show(mean))
        };
        for parameter in &importance.parameters {
            let classes = parameter.classes(LEVELS_SHOWN);
            let shown = classes.iter().step_by(classes.len().div_ceil(LEVELS_SHOWN));
            let means = Vec::from_iter(shown.map(describe)).join(";  ");
            rows.push(vec![
                importance.solver.clone(),
                parameter.name.clone(),
                name.to_owned(),
                means,
            ]);
        }
    }
    rows.truncate(MOST_ROWS);
    let notes =
        problem.shown_importances().map(|importance| note_on_losses(problem, importance.metric));
    // The notes are empty or all the same, so this finds the note if any metric has it.
    let losses = notes.max().unwrap_or_default();
    (!rows.is_empty()).then(|| ReportTable {
        title: format!("Effects of the parameters on {}", problem.data.label),
        columns: ["solver", "parameter", "metric", "mean at each value"]
            .map(ReportColumn::text)
            .into(),
        keys: 2,
        rows,
        footnote: format!("These describe the cells and are no verdicts.{losses}"),
        ..ReportTable::default()
    })
}

/// A sentence for a caption, after a space, if the means include a penalty for trials that ended
/// without a value. Otherwise it is empty.
pub fn note_on_losses(problem: &ProblemAnalysis, metric: MetricId) -> &'static str {
    match problem.result(metric).and_then(|result| result.charged_means.as_ref()) {
        Some(_) => {
            " A lost result counts as the worst value, made worse by the range of the values."
        }
        None => "",
    }
}
