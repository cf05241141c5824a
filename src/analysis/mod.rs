//! From trials to summaries and verdicts.

pub mod across;
pub mod adaptive;
mod breadth;
mod contest;
mod contrast;
pub mod dataset;
mod effects;
mod family;
mod gather;
pub mod import;
mod meaning;
mod monitor;
mod needed;
mod problem;
mod sample;
mod scale;
mod sequential;
mod standing;
mod summary;
mod values;
mod verdict;

use rayon::prelude::*;

pub use breadth::Breadth;
pub use contest::{Comparison, Scheme};
pub use contrast::{Floor, Test};
pub use effects::{Effect, group_by};
pub use family::MetricResult;
pub use gather::{gather, gather_with};
pub use meaning::metrics_of;
pub use problem::ProblemAnalysis;
pub use sample::{Unit, run};
pub use scale::Scale;
pub use summary::{Estimate, Spread};
pub use verdict::Verdict;

use self::across::Ranking;
use self::dataset::Dataset;
use crate::experiment::Settings;

/// Raised by each release that draws other conclusions from the same trials, so that `verify` can
/// tell an earlier release's files from changed ones.
pub const REVISION: u32 = 2;

pub struct Analysis {
    pub title: String,
    pub settings: Settings,
    pub notes: Vec<String>,
    pub problems: Vec<ProblemAnalysis>,
    pub rankings: Vec<Ranking>,
}

pub fn analyse(dataset: Dataset) -> Analysis {
    let Dataset { title, settings, problems, mut notes, warnings } = dataset;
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
    Analysis { rankings: across::rankings(&problems, &settings), title, settings, notes, problems }
}

#[cfg(test)]
mod calibration;
#[cfg(test)]
mod properties;
