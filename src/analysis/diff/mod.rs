//! Each cell against its earlier self, with one correction over all problems, cells and metrics.
//!
//! Unlike a comparison of solvers, this asks about the very instances that were run. So the unit is
//! a pair of trials, and a few instances with many seeds can show a change.

mod inventory;
mod judge;
mod margin;

use rayon::prelude::*;

pub use inventory::{Item, Novelty};
pub use margin::{Margin, Margins};

use self::judge::Duel;
use super::contrast::{Contrast, Floor, least_p_of_pairs, least_p_of_trials};
use super::dataset::{Dataset, MetricId, ProblemData};
use super::distinct;
use crate::experiment::Settings;
use crate::stats::correction::holm;

pub struct Diff {
    pub dataset: Dataset,
    /// One for each metric of each cell that both versions have.
    pub changes: Vec<Change>,
    /// What only one version has.
    pub items: Vec<Item>,
    /// The number of comparisons that the correction allows for.
    pub family: usize,
    /// The metrics that some cell had, and no longer has.
    pub vanished: Vec<String>,
}

pub struct Change {
    pub problem: usize,
    /// The new one.
    pub cell: usize,
    pub metric: MetricId,
    /// The new cell minus the old.
    pub contrast: Contrast,
    /// The new and the old one, for a metric that is shown by them.
    pub medians: Option<[f64; 2]>,
    pub p_adjusted: f64,
    pub margin: Option<Margin>,
    pub finding: Finding,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    /// Shown to be worse, by ranks or on average, and by more than the margin if there is one.
    Regression,
    /// Shown to be worse, but not by more than the margin.
    Worse,
    Better,
    /// The times differ, but the drift of the machine between the two runs could be the cause.
    WithinDrift,
    /// Every trial has the value that it had.
    Identical,
    Undecided,
    /// No change, however large, could have been shown.
    TooFewTrials,
}

impl Diff {
    pub fn of(dataset: Dataset, margins: &Margins) -> Self {
        let (problems, settings) = (&dataset.problems, &dataset.settings);
        let (couples, mut items) = inventory::match_cells(problems);
        let duels: Vec<Duel<'_>> = couples
            .par_iter()
            .map(|couple| Duel::new(&problems[couple.problem], *couple, settings))
            .collect();
        let (mut questions, mut vanished) = (Vec::new(), Vec::new());
        let compared: Vec<Vec<MetricId>> =
            problems.iter().map(|problem| metrics(problem, settings, margins)).collect();
        for duel in &duels {
            items.extend(inventory::instances(duel.problem, duel.couple));
            for &metric in &compared[duel.couple.problem] {
                match inventory::metric(duel.problem, duel.couple, metric) {
                    inventory::Presence::Both => questions.push((duel, metric)),
                    inventory::Presence::One(item) => {
                        if item.novelty == Novelty::Removed {
                            vanished.push(duel.problem.metric_name(metric).to_owned());
                        }
                        items.push(item);
                    }
                    inventory::Presence::Neither => {}
                }
            }
        }
        let mut changes: Vec<Change> =
            questions.par_iter().map(|&(duel, metric)| duel.test(metric, margins)).collect();
        let family = correct(&mut changes, problems, settings.alpha);
        changes.par_iter_mut().zip(&questions).for_each(|(change, (duel, _))| {
            if change.finding == Finding::Worse && duel.exceeds_margin(change, family) {
                change.finding = Finding::Regression;
            }
        });
        Self { changes, items: inventory::merged(items), family, vanished, dataset }
    }

    pub fn with(&self, finding: Finding) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.finding == finding)
    }

    /// The metrics that need a direction and have none: a primary one, and any other that is
    /// shown to have changed.
    pub fn without_direction(&self) -> Vec<&str> {
        let Dataset { problems, settings, .. } = &self.dataset;
        let primary = |problem: &ProblemData| problem.metrics(&settings.metrics).first().copied();
        let primaries: Vec<Option<MetricId>> = problems.iter().map(primary).collect();
        let lacks_direction = |change: &&Change| {
            let is_primary = primaries[change.problem] == Some(change.metric);
            !problems[change.problem].has_direction(change.metric)
                && (change.p_adjusted <= settings.alpha || is_primary)
        };
        let lacking = self.changes.iter().filter(lacks_direction);
        distinct(lacking.map(|change| problems[change.problem].metric_name(change.metric)))
    }

    /// A benchmark that ran before and now only fails, if no regression is shown for it. Its tool
    /// stops at the first failure, so no test can show one.
    pub fn broken_benchmark(&self) -> Option<&str> {
        self.changes.iter().find_map(|change| {
            let problem = &self.dataset.problems[change.problem];
            let is_broken = change.metric == MetricId::Failed
                && change.contrast.means == [1.0, 0.0]
                && change.finding != Finding::Regression
                && problem.measures.iter().any(|measure| measure.is_clocked);
            is_broken.then(|| problem.cells[change.cell].label.as_str())
        })
    }

    /// The pairs that would let any of the changes that were seen pass the correction.
    pub fn least_pairs(&self) -> usize {
        let changed = self.changes.len() - self.with(Finding::Identical).count();
        let weighs_gaps = |change: &Change| change.contrast.test.weighs_gaps();
        let least_p = match self.with(Finding::TooFewTrials).all(weighs_gaps) {
            true => least_p_of_trials,
            false => least_p_of_pairs,
        };
        let passes =
            |&pairs: &usize| least_p(pairs) * changed as f64 <= self.dataset.settings.alpha;
        (1..).find(passes).expect("the least p-value halves with each pair")
    }
}

/// The usual metrics, and always crashes.
fn metrics(problem: &ProblemData, settings: &Settings, margins: &Margins) -> Vec<MetricId> {
    let mut metrics = problem.metrics(&settings.metrics);
    if settings.metrics.is_empty() {
        // A gap repeats the cost, and would change with the best known values too.
        let is_named =
            |metric: MetricId| margins.names().any(|own| own == problem.metric_name(metric));
        metrics.retain(|&metric| !problem.is_gap(metric) || is_named(metric));
    }
    if !metrics.contains(&MetricId::Failed) && problem.has(MetricId::Failed) {
        metrics.push(MetricId::Failed);
    }
    metrics
}

/// Holm's correction, over the comparisons that could pass at all. Which those are depends only on
/// how many pairs tie, so the correction still holds (Tarone, 1990). Returns their number.
fn correct(changes: &mut [Change], problems: &[ProblemData], alpha: f64) -> usize {
    let can_pass =
        |own: &Change| own.finding != Finding::Identical && own.contrast.least_p <= alpha;
    let p: Vec<f64> =
        changes.iter().filter(|own| can_pass(own)).map(|own| own.contrast.p).collect();
    let family = p.len();
    for (change, p_adjusted) in
        changes.iter_mut().filter(|own| can_pass(own)).zip(holm(&p, family as f64))
    {
        change.p_adjusted = p_adjusted;
    }
    for change in changes.iter_mut().filter(|own| own.finding != Finding::Identical) {
        let badness =
            problems[change.problem].direction(change.metric).badness(change.contrast.lean);
        change.finding = if change.p_adjusted <= alpha && badness != 0.0 {
            let problem = &problems[change.problem];
            let by_mean =
                problem.direction(change.metric).badness(change.contrast.difference.value);
            let is_worse_on_average = change.contrast.is_split
                && (by_mean > 0.0 || change.contrast.has_lost || change.metric == MetricId::Effort);
            match badness > 0.0 || is_worse_on_average {
                true => Finding::Worse,
                false if change.contrast.is_split => Finding::Undecided,
                false => Finding::Better,
            }
        } else if change.least_p_of_design() * family.max(1) as f64 > alpha {
            Finding::TooFewTrials
        } else if change.contrast.is_within_drift {
            Finding::WithinDrift
        } else {
            Finding::Undecided
        };
    }
    family
}

impl Change {
    /// The least p-value that so many trials could give, had none of them tied.
    fn least_p_of_design(&self) -> f64 {
        let Contrast { least_p, test, units, .. } = self.contrast;
        if test.floor() == Floor::Groups { least_p } else { least_p.min(least_p_of_pairs(units)) }
    }
}
