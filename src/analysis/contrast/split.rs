//! Finds *split* results, where the cell that a test favours does not have the better average. One
//! cell is then usually better and the other is better on average, so neither is simply better.
//!
//! A *cell* is one configuration of a solver on one problem. A *contrast* is the estimated
//! difference of two cells on one metric, with its test. A result is *lost* if its trial crashed or
//! gave up without a value.

use super::result::{Contrast, StatisticalTest};
use super::{ContrastSpec, PreparedCell};
use crate::analysis::dataset::MetricId;
use crate::analysis::scale::DifferenceScale;
use crate::analysis::summary::expected_running_time;
use crate::analysis::values::{LOST, badness};

/// Means that differ by less than this share may differ by the rounding of long sums alone.
const ROUNDING: f64 = 1e-10;

/// Whether the `contrast` of the two `sides` is split.
pub fn is_split(
    spec: &ContrastSpec<'_>,
    sides: [&PreparedCell<'_>; 2],
    contrast: &Contrast,
) -> bool {
    let ContrastSpec { problem, metric, .. } = *spec;
    let direction = problem.direction(metric);
    if contrast.lean == 0.0 || contrast.test == StatisticalTest::Constants {
        return false;
    }
    // The lean is positive if the first cell's values are larger, and `badness` makes it positive
    // if they are worse. So this is the index of the cell that the test favours.
    let favoured = usize::from(direction.badness(contrast.lean) > 0.0);
    let cells = sides.map(|side| side.cell);
    // Two expected running times (ERTs) are comparable only over the same instances.
    if metric == MetricId::Effort && sides[0].has_instances_of(sides[1]) {
        let erts = cells.map(expected_running_time);
        return erts[favoured] > erts[1 - favoured];
    } else if !contrast.test.is_by_ranks() {
        return false;
    }
    let lost_shares = sides.map(|side| side.lost_share);
    if lost_shares[favoured] < lost_shares[1 - favoured] {
        // The other cell's mean leaves out more lost results, and so looks better than it is.
        return false;
    } else if lost_shares[favoured] > lost_shares[1 - favoured] && problem.is_timed(metric) {
        // Times are lost only without a limit, where no penalty stands in for them. A solver that
        // solves less cannot be the faster.
        return true;
    }
    let magnitude = match contrast.scale {
        DifferenceScale::Absolute => contrast.means[0].abs().max(contrast.means[1].abs()),
        DifferenceScale::Relative => 1.0,
    };
    let has_fractions = || {
        let mut values = cells.iter().flat_map(|cell| {
            (0..cell.trials()).map(move |trial| badness(problem, cell, metric, trial))
        });
        values.any(|value| value.abs() < LOST && value.fract() != 0.0)
    };
    // This is positive if the means point the same way as the test.
    let advantage = contrast.lean.signum() * contrast.tested_difference().value;
    // Sums of whole numbers are exact, so only fractions can give an advantage by rounding.
    advantage <= 0.0 || (advantage <= ROUNDING * magnitude && has_fractions())
}
