//! Allows for seeds that serve on several instances, as when each trained model is scored on every
//! task. A lucky seed then helps on all instances at once, so they are no independent evidence. The
//! difference of two cells must also show with seeds and instances as crossed random effects.
//!
//! A *cell* is one configuration of a solver on one problem. A *contrast* is the estimated
//! difference of two cells on one metric, with its test. A result is *lost* if its trial crashed or
//! gave up without a value.

use std::collections::{HashMap, HashSet};

use super::seed_test::SeedTest;
use super::trial_pairs::sharing_seeds;
use super::{Contrast, ContrastSpec, PreparedCell, Scope};
use crate::analysis::dataset::{Cell, MetricId, NO_SEED, ProblemData};
use crate::analysis::lists::finite;
use crate::analysis::scale::DifferenceScale;
use crate::analysis::values::badness;
use crate::model::metric::CompareBy;
use crate::stats::Estimate;
use crate::stats::crossed::{Crossed, SeededObservation};
use crate::stats::mean::{Mean, average, quantile};

/// The first so many instances show whether a cell uses its seeds again.
const INSTANCES_SAMPLED: usize = 20;
/// Beside a test of ranks, no difference counts as larger than this quantile of their sizes.
const CLIPPED_AT: f64 = 0.8;

/// Whether there are several `seeds`, and they come twice or more on average.
fn are_reused(seeds: impl Iterator<Item = u32>) -> bool {
    let (mut count, mut distinct) = (0, HashSet::new());
    for seed in seeds.filter(|&seed| seed != NO_SEED) {
        count += 1;
        distinct.insert(seed);
    }
    distinct.len() > 1 && 2 * distinct.len() <= count
}

pub fn reuses_seeds(cell: &Cell) -> bool {
    let sampled = cell.by_instance().take(INSTANCES_SAMPLED).last();
    let trials = sampled.map_or(0, |(_, trials)| trials.end);
    cell.has_several_instances() && are_reused(cell.seeds[..trials].iter().copied())
}

/// How much larger the values of one cell are than those of another, by instance and seed.
pub struct Differences {
    /// One list if the cells share their seeds. Otherwise there is one for the seeds of each cell,
    /// in which its trials are compared with the other cell's mean on the instance.
    pub lists: Vec<Vec<SeededObservation>>,
}

impl Differences {
    pub fn of(
        problem: &ProblemData,
        metric: MetricId,
        cells: [&Cell; 2],
        scale: DifferenceScale,
    ) -> Self {
        let direction = problem.direction(metric);
        // A badness is negated where higher is better, and infinite if lost. Negating it back gives
        // the metric's own sign, with a lost result infinitely bad.
        let value = |cell: &Cell, trial| direction.badness(badness(problem, cell, metric, trial));
        let observation = |cell: &Cell, trial: usize, [a, b]: [f64; 2]| SeededObservation {
            instance: cell.instances[trial],
            seed: cell.seeds[trial],
            value: scale.difference(a, b),
        };
        let ([a, b], pairs) = (cells, sharing_seeds(cells));
        // The cells count as sharing their seeds if at least half of the trials have a partner.
        let mut lists: Vec<Vec<SeededObservation>> =
            if 2 * pairs.len() >= a.trials().max(b.trials()) {
                let of_pair = |&[x, y]: &[usize; 2]| observation(a, x, [value(a, x), value(b, y)]);
                vec![pairs.iter().map(of_pair).collect()]
            } else {
                let against_means = |side: usize| {
                    let (cell, other) = (cells[side], cells[1 - side]);
                    let mean = |(instance, trials): (u32, std::ops::Range<usize>)| {
                        let values: Vec<f64> = trials.map(|trial| value(other, trial)).collect();
                        (instance, average(&finite(&values)))
                    };
                    let means: HashMap<u32, f64> = other.by_instance().map(mean).collect();
                    let of_trial = |trial: usize| {
                        let mut values = [value(cell, trial), *means.get(&cell.instances[trial])?];
                        // The first cell's value must come first, whichever cell the trial belongs
                        // to.
                        values.rotate_left(side);
                        Some(observation(cell, trial, values))
                    };
                    (0..cell.trials()).filter_map(of_trial).collect()
                };
                vec![against_means(0), against_means(1)]
            };
        for list in &mut lists {
            list.retain(|one| !one.value.is_nan() && one.seed != NO_SEED);
        }
        Self { lists }
    }

    /// Gives lost results a finite size, and keeps outliers from swaying a test of ranks. Returns
    /// the largest size that is left.
    pub fn clip(&mut self, method: CompareBy) -> f64 {
        let sizes = self.lists.iter().flatten().map(|one| one.value.abs());
        let mut sizes: Vec<f64> = sizes.filter(|size| size.is_finite() && *size > 0.0).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        let share = if method == CompareBy::Ranks { CLIPPED_AT } else { 1.0 };
        let limit = if sizes.is_empty() { 1.0 } else { quantile(&sizes, share) };
        for one in self.lists.iter_mut().flatten() {
            one.value = one.value.clamp(-limit, limit);
        }
        limit
    }

    /// Estimates the mean difference with crossed effects. Returns `None` if no seeds come on
    /// several instances.
    pub fn crossed(&self) -> Option<Crossed> {
        self.lists.iter().filter_map(|list| Crossed::of(list)).reduce(Crossed::with_seeds_of)
    }
}

impl ContrastSpec<'_> {
    /// Raises the p-value and widens the intervals, if seeds serve on several instances. The
    /// difference must then also show with the seeds as the units, and with seeds and instances
    /// together.
    pub(super) fn allow_for_seeds(&self, sides: [&PreparedCell<'_>; 2], contrast: &mut Contrast) {
        if !sides.iter().any(|side| side.reuses_seeds) {
            return;
        }
        let differences =
            |scale| Differences::of(self.problem, self.metric, sides.map(|side| side.cell), scale);
        let crossed = |scale: DifferenceScale, method: CompareBy| {
            let mut differences = differences(scale);
            differences.clip(method);
            differences.crossed()
        };
        let Some(tested) = crossed(self.scale, self.method) else { return };
        let test = SeedTest { crossed: tested, lean: contrast.lean, p: contrast.p };
        (contrast.p, contrast.seed_test) = (test.strict_p(self.scope), Some(test));
        contrast.design += ", with the same seeds on all";
        // The evaluations until success are estimated as restricted means, to which these errors do
        // not apply.
        if self.metric == MetricId::Effort {
            return;
        }
        let means = |scale: DifferenceScale| {
            let crossed = crossed(scale, CompareBy::Mean);
            match self.scope {
                Scope::SuchInstances => crossed.and_then(Crossed::by_both),
                Scope::TheseInstances => crossed.map(|crossed| crossed.by_seeds),
            }
        };
        let widen = |estimate: &mut Estimate, mean: Mean| {
            let interval = Mean { value: estimate.value, ..mean }.interval(self.levels.alpha);
            estimate.interval = estimate.interval.covering(interval);
        };
        if let Some(mean) = means(DifferenceScale::Absolute) {
            widen(&mut contrast.difference, mean);
        }
        if self.scale == DifferenceScale::Relative || self.levels.equivalence_alpha.is_some() {
            let scale = if self.is_unitless { DifferenceScale::Relative } else { self.scale };
            if let Some(mean) = means(scale) {
                widen(&mut contrast.relative, mean);
                let level = self.levels.equivalence_alpha.unwrap_or(self.levels.alpha);
                // The bounds of equivalence are two one-sided ones, hence twice the level.
                contrast.bounds = contrast.bounds.covering(mean.interval(2.0 * level));
            }
        }
    }
}
