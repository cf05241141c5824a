//! From trials to summaries and verdicts.

pub mod across;
pub mod adaptive;
pub mod anytime;
mod axes;
mod best_trial;
mod breadth;
mod budgets;
pub mod claims;
pub mod conditions;
pub mod contest;
mod contradictions;
mod contrast;
mod correction;
pub mod dataset;
pub mod diff;
mod effects;
mod family;
pub mod gather;
mod importance;
pub mod instances;
mod intervals;
pub mod meaning;
pub mod monitor;
pub mod names;
mod needed;
mod problem;
mod ratios;
mod sample;
mod scale;
mod sequential;
mod standing;
mod summary;
pub mod times;
pub mod traced;
pub mod values;
mod verdict;
mod winner;

use rayon::prelude::*;

pub use axes::AxisEffect;
pub use best_trial::best_trial;
pub use breadth::Breadth;
pub use budgets::{Budget, ByBudget};
pub use contest::{Comparison, Scheme};
pub use contrast::{Floor, Scope, SharedLuck, Test, drift};
pub use effects::{Effect, distinct, group_by};
pub use family::MetricResult;
pub use gather::{gather, gather_with};
pub use importance::{Class, Importance, Parameter};
pub use meaning::{Declaration, ask_direction, metrics_of, refuse_to_choose};
pub use problem::ProblemAnalysis;
pub use sample::{Unit, run};
pub use scale::Scale;
pub use summary::Spread;
pub use verdict::Verdict;
pub use winner::{Decision, Prospect, Winner};

use self::across::Ranking;
use self::dataset::{Dataset, Interpretation};
use crate::experiment::Settings;

/// Raised by each release that draws other conclusions from the same trials, so that `verify` can
/// tell an earlier release's files from changed ones.
pub const REVISION: u32 = 5;

pub struct Analysis {
    pub title: String,
    pub settings: Settings,
    pub interpretations: Vec<Interpretation>,
    /// Results that cannot all be true. They come even before the conclusion.
    pub contradictions: Vec<String>,
    pub notes: Vec<String>,
    pub problems: Vec<ProblemAnalysis>,
    pub rankings: Vec<Ranking>,
    pub axis_effects: Vec<AxisEffect>,
    /// The names of the columns that the cells' parameters fill.
    pub parameters: Vec<String>,
}

impl Analysis {
    /// The name of the cells with this label. It looks through all cells.
    pub fn name_of<'a>(&'a self, label: &'a str) -> &'a str {
        let mut cells = self.problems.iter().flat_map(|problem| &problem.data.cells);
        cells.find(|cell| cell.label == label).map_or(label, |cell| &cell.name)
    }
}

pub fn analyse(dataset: Dataset) -> Analysis {
    let Dataset {
        title,
        settings,
        mut problems,
        parameters,
        interpretations,
        mut notes,
        warnings,
        ..
    } = dataset;
    names::assign(&mut Vec::from_iter(&mut problems));
    let contradictions = contradictions::notes(&problems);
    notes.extend(warnings.into_iter().take(10));
    let problems: Vec<_> =
        problems.into_par_iter().map(|data| ProblemAnalysis::of(data, &settings)).collect();
    for name in settings.metrics.iter().filter(|_| !problems.is_empty()) {
        let compares =
            |own: &ProblemAnalysis| own.metrics.iter().any(|&id| own.data.metric_name(id) == name);
        if !problems.iter().any(compares) {
            notes.push(format!("No trial has a value of `{name}`, so it is not compared."));
        }
    }
    let rankings = match &problems[..] {
        // Published comparisons on data sets are read by their mean ranks.
        [only] if !interpretations.is_empty() => across::on_instances(only, &settings),
        _ => across::rankings(&problems, &settings),
    };
    let axis_effects = axes::effects(&problems, settings.alpha);
    Analysis {
        title,
        settings,
        interpretations,
        contradictions,
        notes,
        problems,
        rankings,
        axis_effects,
        parameters,
    }
}
