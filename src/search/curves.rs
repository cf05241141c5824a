//! Keeps the curves of the parameter search's *complete* trials, which have run to their end and
//! have a result. The best of them is the rival by which new trials are pruned, and together they
//! suggest how a pruned trial would have ended. Only trials on one instance are compared.
//!
//! `model/pruning.rs` explains a curve's *levels* at its *rungs*. Lower is better throughout.

use std::collections::HashMap;

use crate::model::CurveLevels;
use crate::sorting::StableSort;

/// An instance has a rival once it has this many complete trials.
const LEAST_COMPLETE: usize = 2;

/// For each instance, the result and the curve of each complete trial, the best first.
#[derive(Default)]
pub struct CompleteCurves(HashMap<usize, Vec<(f64, CurveLevels)>>);

impl CompleteCurves {
    /// Adds a trial, unless it has no result or no curve.
    pub fn add(&mut self, instance: usize, result: f64, curve: &CurveLevels) {
        if result.is_finite() && !curve.levels().is_empty() {
            let trials = self.0.entry(instance).or_default();
            trials
                .insert(trials.partition_point(|other| other.0 <= result), (result, curve.clone()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn rival(&self, instance: usize) -> Option<&CurveLevels> {
        Some(&self.0.get(&instance).filter(|trials| trials.len() >= LEAST_COMPLETE)?[0].1)
    }

    /// Returns a function that estimates the result of a pruned trial from its instance and its
    /// curve. It gives infinity if there is no complete trial to go by.
    pub fn estimator(&self) -> impl FnMut(usize, &CurveLevels) -> f64 {
        let mut lines: HashMap<(usize, usize), Vec<(f64, f64)>> = HashMap::new();
        move |instance, curve| {
            let Some((level, earlier)) = curve.levels().split_last() else { return f64::INFINITY };
            let rung = earlier.len();
            let line = lines.entry((instance, rung)).or_insert_with(|| self.line(instance, rung));
            interpolate(line, *level)
        }
    }

    /// Pairs the n-th best level of the complete trials at `rung` with their n-th best result.
    fn line(&self, instance: usize, rung: usize) -> Vec<(f64, f64)> {
        let pair =
            |(result, curve): &(f64, CurveLevels)| Some((*curve.levels().get(rung)?, *result));
        let (mut levels, results): (Vec<f64>, Vec<f64>) =
            self.0.get(&instance).into_iter().flatten().filter_map(pair).unzip();
        levels.stable_sort_by(f64::total_cmp);
        levels.into_iter().zip(results).collect()
    }
}

/// Reads the value at `x` off the line through `points`, which ascend in both coordinates. Beyond
/// the last point the line goes on with its mean slope, and before the first it is level.
fn interpolate(points: &[(f64, f64)], x: f64) -> f64 {
    let (Some(&first), Some(&last)) = (points.first(), points.last()) else { return f64::INFINITY };
    let (from, to) = match points.partition_point(|point| point.0 < x) {
        0 => return first.1,
        next if next == points.len() => (first, last),
        next => (points[next - 1], points[next]),
    };
    let y = from.1 + (x - from.0) / (to.0 - from.0) * (to.1 - from.1);
    if y.is_nan() { f64::INFINITY } else { y }
}
