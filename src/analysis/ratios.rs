//! Each cell against the best cell of each instance, which needs no common unit: the geometric
//! mean of the ratios, and their distribution, the performance profile (Dolan and Moré, 2002).

use super::dataset::ProblemData;
use super::values::{Digest, Entry, LOST, Values, entries, instances};
use crate::math::{exp, ln};
use crate::stats::mean::{average, skewed_interval};
use crate::stats::{Estimate, Interval};

#[derive(Clone, Copy)]
pub struct Ratio {
    /// How many times as bad as the best cell: at least 1, whichever direction is better.
    pub mean: Estimate,
    /// Those on which it has one.
    pub instances: usize,
}

/// The ratios of each cell, on the instances where a ratio makes sense.
pub struct Profile {
    pub instances: usize,
    /// For each cell, ascending. An instance that it lacks or has lost has none.
    pub ratios: Vec<Vec<f64>>,
}

impl Profile {
    /// `None` unless at least half of the instances, and at least two, have ratios. With `lost_from`
    /// and worse, a badness counts as lost.
    pub fn of(cells: &[Values], lost_from: f64) -> Option<Self> {
        let mut profile = Self { instances: 0, ratios: vec![Vec::new(); cells.len()] };
        let entries = entries(cells);
        // A cell that has an instance to itself is best there at no cost.
        for instance in instances(&entries).filter(|instance| instance.len() > 1) {
            let Some(ratios) = on_instance(instance, lost_from) else { continue };
            profile.instances += 1;
            ratios.into_iter().for_each(|(cell, ratio)| profile.ratios[cell].push(ratio));
        }
        profile.ratios.iter_mut().for_each(|own| own.sort_unstable_by(f64::total_cmp));
        let least = instances(&entries).count().div_ceil(2).max(2);
        (profile.instances >= least).then_some(profile)
    }
}

/// Each cell that has not lost the instance, and its ratio. `None` if the cells' means lie on both
/// sides of zero, or some but not all at it.
fn on_instance(instance: &[Entry<'_>], lost_from: f64) -> Option<Vec<(usize, f64)>> {
    let mean = |entry: &Entry<'_>| {
        let kept = &entry.values[..entry.values.partition_point(|&badness| badness < lost_from)];
        // As in the tests, losing half of the results loses the instance.
        (2 * kept.len() > entry.values.len()).then(|| (entry.cell, Digest::of(kept).mean.value))
    };
    let means: Vec<(usize, f64)> = instance.iter().filter_map(mean).collect();
    let best = means.iter().map(|own| own.1).fold(LOST, f64::min);
    let ratio = |(cell, mean): (usize, f64)| match mean / best {
        _ if mean == best => Some((cell, 1.0)),
        // Where higher is better, the badnesses are negative.
        ratio if ratio > 0.0 && ratio.is_finite() => Some((cell, ratio.max(1.0 / ratio))),
        _ => None,
    };
    means.into_iter().map(ratio).collect()
}

/// One for each cell, where a [`Profile`] exists.
pub fn to_best(problem: &ProblemData, cells: &[Values], alpha: f64) -> Option<Vec<Ratio>> {
    let ratio = |ratios: &Vec<f64>| {
        let logarithms: Vec<f64> = ratios.iter().copied().map(ln).collect();
        let Interval { low, high } = match problem.monitor {
            Some(_) => Interval::UNKNOWN,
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
