//! From trials to summaries and verdicts.

mod across;
pub mod adaptive;
mod contrast;
pub mod dataset;
mod effects;
mod family;
mod gather;
pub mod import;
mod meaning;
mod monitor;
mod needed;
mod sample;
mod sequential;
mod summary;
mod verdict;

use std::collections::HashSet;

use rayon::prelude::*;

pub use across::Ranking;
pub use effects::{Effect, group_by};
pub use family::{Comparison, Family, Scheme};
pub use gather::gather;
pub use meaning::{declare, metrics_of};
pub use sample::{Unit, run};
pub use summary::{Estimate, Spread, Summary};
pub use verdict::Verdict;

use self::dataset::{Dataset, MetricId, ProblemData};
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

pub struct ProblemAnalysis {
    pub data: ProblemData,
    pub metrics: Vec<MetricId>,
    /// One for each cell.
    pub summaries: Vec<Summary>,
    /// The cells from best to worst by their estimates, which is no verdict.
    pub order: Vec<usize>,
    /// The best cell of each solver, in that order. They are chosen after the fact.
    pub leaders: Vec<usize>,
    pub family: Family,
    pub effects: Vec<Effect>,
}

pub fn analyse(dataset: Dataset) -> Analysis {
    let Dataset { title, settings, problems, mut notes, warnings } = dataset;
    notes.extend(warnings.into_iter().take(10));
    let problems: Vec<_> =
        problems.into_par_iter().map(|data| analyse_problem(data, &settings)).collect();
    Analysis {
        rankings: across::rankings(&problems, settings.alpha),
        title,
        settings,
        notes,
        problems,
    }
}

fn analyse_problem(data: ProblemData, settings: &Settings) -> ProblemAnalysis {
    let metrics = data.metrics(&settings.metrics);
    let mut summaries: Vec<Summary> =
        data.cells.par_iter().map(|cell| Summary::of(&data, cell, settings.alpha)).collect();
    if let Some(monitor) = &data.monitor {
        sequential::replace_intervals(
            &mut summaries,
            monitor,
            metrics.first().copied(),
            settings.alpha,
        );
    }
    let mut order: Vec<usize> = (0..data.cells.len()).collect();
    order.sort_by(|&a, &b| {
        let by = |&metric: &MetricId| summaries[a].order(&summaries[b], &data, metric);
        let first_difference = metrics.iter().map(by).find(|order| order.is_ne());
        first_difference.unwrap_or_else(|| data.cells[a].label.cmp(&data.cells[b].label))
    });
    let mut seen = HashSet::new();
    let leaders: Vec<usize> =
        order.iter().copied().filter(|&cell| seen.insert(&data.cells[cell].solver)).collect();
    let baseline =
        data.cells.iter().position(|cell| Some(&cell.label) == settings.baseline.as_ref());
    let family = match data.monitor.as_ref().zip(metrics.first()) {
        Some((monitor, &metric)) => sequential::family(monitor, metric, baseline, settings.alpha),
        None => family::compare(&data, &metrics, &leaders, baseline, settings),
    };
    let effects = effects::effects(&data, &summaries, &metrics);
    ProblemAnalysis { data, metrics, summaries, order, leaders, family, effects }
}

impl ProblemAnalysis {
    /// Whose correction for multiplicity the family has.
    pub fn correction(&self) -> &'static str {
        if self.data.monitor.is_some() { "Bonferroni" } else { "Holm" }
    }

    /// The verdict on `a` against `b`, in whichever order they were compared.
    pub fn verdict(&self, metric: MetricId, a: usize, b: usize) -> Option<(Verdict, &Comparison)> {
        let pair = |c: &&Comparison| c.metric == metric && [(a, b), (b, a)].contains(&(c.a, c.b));
        let found = self.family.comparisons.iter().find(pair)?;
        Some((if found.a == a { found.verdict } else { found.verdict.reversed() }, found))
    }
}

#[cfg(test)]
mod calibration;
