//! What the parameters of a sweep do.

use crate::analysis::dataset::MetricId;
use crate::analysis::{Effect, ProblemAnalysis};
use crate::report::numbers::{Style, percent};
use crate::report::table::{Column, Table};

const MOST_EFFECTS: usize = 40;
const LEVELS_SHOWN: usize = 8;

/// The first metric on which any parameter makes a measurable difference, and what its means are
/// called.
pub fn shown_metric(problem: &ProblemAnalysis) -> Option<(MetricId, &str)> {
    let metric = problem.effects.iter().find(|effect| effect.share > 0.0)?.metric;
    Some((
        metric,
        if metric == MetricId::Effort { "ERT" } else { problem.data.metric_name(metric) },
    ))
}

pub fn effects(problem: &ProblemAnalysis) -> Option<Table> {
    let (metric, name) = shown_metric(problem)?;
    let effects = || problem.effects.iter().filter(move |effect| effect.metric == metric);
    let style = Style::of(&problem.data, metric);
    let row = |effect: &Effect| {
        let levels = effect.levels.iter().step_by(effect.levels.len().div_ceil(LEVELS_SHOWN));
        let levels: Vec<String> =
            levels.map(|own| format!("{} → {}", own.value, style.show(own.mean))).collect();
        // A solver's only parameter explains everything, which is no news.
        let alone = effects().filter(|other| other.solver == effect.solver).count() == 1;
        vec![
            effect.solver.clone(),
            effect.parameter.clone(),
            if alone { String::new() } else { percent(effect.share) },
            levels.join(";  "),
        ]
    };
    let table = Table {
        title: format!("Effects of the parameters on {}", problem.data.label),
        columns: vec![
            Column::text("solver"),
            Column::text("parameter"),
            Column::number("variance explained"),
            Column::text(&format!("mean {name} at each value")),
        ],
        keys: 2,
        rows: effects().take(MOST_EFFECTS).map(row).collect(),
        footnote: "These describe the cells and are no verdicts.".to_owned(),
        ..Table::default()
    };
    Some(table.without_empty_columns())
}
