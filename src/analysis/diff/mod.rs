//! Compares two versions of the same results for `trialgrid diff`: each cell with its earlier self,
//! under one correction over all problems, cells and metrics. A *cell* is one configuration of a
//! solver on one problem. Both versions are in one data set, so that they share their numbers for
//! instances and seeds.
//!
//! Unlike a comparison of solvers, this asks about the very instances that were run. So the unit of
//! a test is a pair of trials, and a few instances with many seeds can show a change.
//!
//! `inventory` matches the cells, `cell_tests` tests them, and `margin` says how much worse they
//! may get.

mod cell_tests;
mod inventory;
mod margin;

use rayon::prelude::*;

pub use inventory::{InventoryChange, InventoryChangeKind};
pub use margin::{Margin, Margins};

use self::cell_tests::VersionPair;
use super::contrast::{Contrast, PValueFloor, least_p_of_pairs, least_p_of_trials};
use super::dataset::{Dataset, MetricId, ProblemData};
use super::distinct;
use crate::experiment::AnalysisSettings;
use crate::stats::correction::holm;

/// All changes between the old and the new version.
pub struct VersionDiff {
    pub dataset: Dataset,
    /// One for each metric of each cell that both versions have.
    pub changes: Vec<MetricChange>,
    /// What only one version has.
    pub items: Vec<InventoryChange>,
    /// The number of comparisons that the correction allows for.
    pub family: usize,
    /// The metrics that some cell had, and no longer has.
    pub vanished: Vec<String>,
}

/// The comparison of one cell's two versions on one metric.
pub struct MetricChange {
    pub problem: usize,
    /// The index of the new cell in its problem.
    pub cell: usize,
    pub metric: MetricId,
    /// The difference of the new cell minus the old, with its test.
    pub contrast: Contrast,
    /// The new and the old median, for a metric that is shown by its median.
    pub medians: Option<[f64; 2]>,
    pub p_adjusted: f64,
    pub margin: Option<Margin>,
    pub finding: DiffFinding,
}

/// What a diff concludes about one metric of one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffFinding {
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

impl VersionDiff {
    pub fn of(dataset: Dataset, margins: &Margins) -> Self {
        let (problems, settings) = (&dataset.problems, &dataset.settings);
        let (matches, mut items) = inventory::match_cells(problems);
        let version_pairs: Vec<VersionPair<'_>> = matches
            .par_iter()
            .map(|matched| VersionPair::new(&problems[matched.problem], *matched, settings))
            .collect();
        let (mut to_test, mut vanished) = (Vec::new(), Vec::new());
        let compared: Vec<Vec<MetricId>> =
            problems.iter().map(|problem| metrics(problem, settings, margins)).collect();
        for versions in &version_pairs {
            items.extend(inventory::instances(versions.problem, versions.matched));
            for &metric in &compared[versions.matched.problem] {
                match inventory::metric(versions.problem, versions.matched, metric) {
                    inventory::MetricPresence::Both => to_test.push((versions, metric)),
                    inventory::MetricPresence::One(item) => {
                        if item.kind == InventoryChangeKind::Removed {
                            vanished.push(versions.problem.metric_name(metric).to_owned());
                        }
                        items.push(item);
                    }
                    inventory::MetricPresence::Neither => {}
                }
            }
        }
        let mut changes: Vec<MetricChange> =
            to_test.par_iter().map(|&(versions, metric)| versions.test(metric, margins)).collect();
        let family = correct(&mut changes, problems, settings.alpha);
        changes.par_iter_mut().zip(&to_test).for_each(|(change, (versions, _))| {
            if change.finding == DiffFinding::Worse && versions.exceeds_margin(change, family) {
                change.finding = DiffFinding::Regression;
            }
        });
        Self { changes, items: inventory::merged(items), family, vanished, dataset }
    }

    pub fn with(&self, finding: DiffFinding) -> impl Iterator<Item = &MetricChange> {
        self.changes.iter().filter(move |change| change.finding == finding)
    }

    /// Returns the metrics for which the user must say whether higher or lower is better: a primary
    /// one without a direction, and any other such metric that is shown to have changed.
    pub fn without_direction(&self) -> Vec<&str> {
        let Dataset { problems, settings, .. } = &self.dataset;
        let primary = |problem: &ProblemData| problem.metrics(&settings.metrics).first().copied();
        let primaries: Vec<Option<MetricId>> = problems.iter().map(primary).collect();
        let lacks_direction = |change: &&MetricChange| {
            let is_primary = primaries[change.problem] == Some(change.metric);
            !problems[change.problem].has_direction(change.metric)
                && (change.p_adjusted <= settings.alpha || is_primary)
        };
        let lacking = self.changes.iter().filter(lacks_direction);
        distinct(lacking.map(|change| problems[change.problem].metric_name(change.metric)))
    }

    /// Returns the label of a benchmark that ran before and now only fails, if no regression is
    /// shown for it. A benchmark tool stops at the first failure, so no test can show one.
    pub fn broken_benchmark(&self) -> Option<&str> {
        self.changes.iter().find_map(|change| {
            let problem = &self.dataset.problems[change.problem];
            let is_broken = change.metric == MetricId::Failed
                // All new trials have crashed, and none of the old ones.
                && change.contrast.means == [1.0, 0.0]
                && change.finding != DiffFinding::Regression
                && problem.measures.iter().any(|measure| measure.is_clocked);
            is_broken.then(|| problem.cells[change.cell].label.as_str())
        })
    }

    /// Returns the fewest pairs of trials that would let any of the changes pass the correction.
    pub fn least_pairs(&self) -> usize {
        let changed_count = self.changes.len() - self.with(DiffFinding::Identical).count();
        let weighs_gaps = |change: &MetricChange| change.contrast.test.weighs_gaps();
        let least_p = match self.with(DiffFinding::TooFewTrials).all(weighs_gaps) {
            true => least_p_of_trials,
            false => least_p_of_pairs,
        };
        let is_enough =
            |&pairs: &usize| least_p(pairs) * changed_count as f64 <= self.dataset.settings.alpha;
        (1..).find(is_enough).expect("the least p-value halves with each pair")
    }
}

/// Returns the metrics to compare: the chosen or default ones, and always crashes.
fn metrics(problem: &ProblemData, settings: &AnalysisSettings, margins: &Margins) -> Vec<MetricId> {
    let mut metrics = problem.metrics(&settings.metrics);
    if settings.metrics.is_empty() {
        // A gap repeats the cost, and would change with the best known values too.
        let is_named =
            |metric: MetricId| margins.names().any(|name| name == problem.metric_name(metric));
        metrics.retain(|&metric| !problem.is_gap(metric) || is_named(metric));
    }
    if !metrics.contains(&MetricId::Failed) && problem.has(MetricId::Failed) {
        metrics.push(MetricId::Failed);
    }
    metrics
}

/// Applies Holm's correction and sets the findings. Only the comparisons that could pass at all
/// count, and their number is returned. Which those are depends only on how many pairs tie, so the
/// correction still holds (Tarone, 1990).
fn correct(changes: &mut [MetricChange], problems: &[ProblemData], alpha: f64) -> usize {
    let can_pass = |change: &MetricChange| {
        change.finding != DiffFinding::Identical && change.contrast.least_p <= alpha
    };
    let p: Vec<f64> =
        changes.iter().filter(|change| can_pass(change)).map(|change| change.contrast.p).collect();
    let family = p.len();
    for (change, p_adjusted) in
        changes.iter_mut().filter(|change| can_pass(change)).zip(holm(&p, family as f64))
    {
        change.p_adjusted = p_adjusted;
    }
    for change in changes.iter_mut().filter(|change| change.finding != DiffFinding::Identical) {
        let badness =
            problems[change.problem].direction(change.metric).badness(change.contrast.lean);
        change.finding = if change.p_adjusted <= alpha && badness != 0.0 {
            let problem = &problems[change.problem];
            let by_mean =
                problem.direction(change.metric).badness(change.contrast.difference.value);
            // `badness` is positive if the test finds the new cell worse. In a split result the
            // average disagrees with the test. Where results are lost, and for the evaluations
            // until success, the plain means do not show that, so the split itself counts.
            let is_worse_on_average = change.contrast.is_split
                && (by_mean > 0.0 || change.contrast.has_lost || change.metric == MetricId::Effort);
            match badness > 0.0 || is_worse_on_average {
                true => DiffFinding::Worse,
                false if change.contrast.is_split => DiffFinding::Undecided,
                false => DiffFinding::Better,
            }
        } else if change.least_p_of_design() * family.max(1) as f64 > alpha {
            DiffFinding::TooFewTrials
        } else if change.contrast.is_within_drift {
            DiffFinding::WithinDrift
        } else {
            DiffFinding::Undecided
        };
    }
    family
}

impl MetricChange {
    /// The least p-value that so many trials could give, had none of them tied.
    fn least_p_of_design(&self) -> f64 {
        let Contrast { least_p, test, units, .. } = self.contrast;
        if test.floor() == PValueFloor::Groups {
            least_p
        } else {
            least_p.min(least_p_of_pairs(units))
        }
    }
}
