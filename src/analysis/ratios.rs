//! Divides each cell's mean on an instance by that of the best cell there, so that instances need
//! no common unit. It gives the geometric mean of these ratios, and their distribution, the
//! performance profile (Dolan and Moré, 2002).
//!
//! A *cell* is one configuration of a solver on one problem. The input is badnesses: values that
//! are negated where higher is better. A result is *lost* if its trial crashed or gave up without a
//! value. A cell *loses an instance* if at least half of its results there are lost.

use super::dataset::ProblemData;
use super::values::{CellValues, InstanceValues, LOST, RepetitionSummary, entries, instances};
use crate::math::{exp, ln};
use crate::stats::mean::{average, skewed_interval};
use crate::stats::{Estimate, Interval};

/// The geometric mean of one cell's ratios.
#[derive(Clone, Copy)]
pub struct Ratio {
    /// How many times as bad as the best cell: at least 1, whichever direction is better.
    pub mean: Estimate,
    /// The number of instances on which the cell has a ratio.
    pub instances: usize,
}

/// The ratios of each cell, on the instances where a ratio makes sense.
pub struct Profile {
    pub instances: usize,
    /// For each cell, its ratios in ascending order. An instance that it lacks or has lost gives
    /// none.
    pub ratios: Vec<Vec<f64>>,
}

impl Profile {
    /// Works out the ratios. A badness of `lost_from` or more counts as lost. Returns `None` unless
    /// at least half of the instances, and at least two, have ratios.
    pub fn of(cells: &[CellValues], lost_from: f64) -> Option<Self> {
        let mut profile = Self { instances: 0, ratios: vec![Vec::new(); cells.len()] };
        let entries = entries(cells);
        // An instance on which only one cell ran is skipped, as that cell would be the best for
        // free.
        for instance in instances(&entries).filter(|instance| instance.len() > 1) {
            let Some(ratios) = on_instance(instance, lost_from) else { continue };
            profile.instances += 1;
            ratios.into_iter().for_each(|(cell, ratio)| profile.ratios[cell].push(ratio));
        }
        profile.ratios.iter_mut().for_each(|ratios| ratios.sort_unstable_by(f64::total_cmp));
        let least_instances = instances(&entries).count().div_ceil(2).max(2);
        (profile.instances >= least_instances).then_some(profile)
    }
}

/// Returns each cell that has not lost the instance, with its ratio. Returns `None` if the cells'
/// means lie on both sides of zero, or if some but not all are zero.
fn on_instance(instance: &[InstanceValues<'_>], lost_from: f64) -> Option<Vec<(usize, f64)>> {
    let mean = |entry: &InstanceValues<'_>| {
        let kept = &entry.values[..entry.values.partition_point(|&badness| badness < lost_from)];
        // As in the tests, losing half of the results loses the instance.
        (2 * kept.len() > entry.values.len())
            .then(|| (entry.cell, RepetitionSummary::of(kept).mean.value))
    };
    let means: Vec<(usize, f64)> = instance.iter().filter_map(mean).collect();
    let best = means.iter().map(|mean| mean.1).fold(LOST, f64::min);
    let ratio = |(cell, mean): (usize, f64)| match mean / best {
        _ if mean == best => Some((cell, 1.0)),
        // Where higher is better, the badnesses are negative.
        ratio if ratio > 0.0 && ratio.is_finite() => Some((cell, ratio.max(1.0 / ratio))),
        _ => None,
    };
    means.into_iter().map(ratio).collect()
}

/// Returns the geometric mean of each cell's ratios, if a [`Profile`] exists. There are no
/// intervals after a stopping rule.
pub fn to_best(problem: &ProblemData, cells: &[CellValues], alpha: f64) -> Option<Vec<Ratio>> {
    let ratio = |ratios: &Vec<f64>| {
        let logarithms: Vec<f64> = ratios.iter().copied().map(ln).collect();
        let Interval { low, high } = match problem.monitor {
            Some(_) => Interval::UNKNOWN,
            // No ratio is below 1, so no logarithm is below 0.
            None => skewed_interval(&logarithms, alpha).clamped(0.0, f64::INFINITY),
        };
        let interval = Interval { low: exp(low), high: exp(high) };
        Ratio {
            mean: Estimate { value: exp(average(&logarithms)), interval },
            instances: ratios.len(),
        }
    };
    Some(Profile::of(cells, LOST)?.ratios.iter().map(ratio).collect())
}
