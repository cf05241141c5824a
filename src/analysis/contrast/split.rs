//! Whether the cell that a test favours also has the better average. If it has not, the one is
//! usually better and the other is better on average, and neither is simply better.

use super::result::{Contrast, Test};
use super::{Question, Side};
use crate::analysis::dataset::MetricId;
use crate::analysis::scale::Scale;
use crate::analysis::summary::expected_running_time;
use crate::analysis::values::{LOST, badness};

/// Means that differ by less than this share may differ by the rounding of long sums alone.
const ROUNDING: f64 = 1e-10;

pub fn is_split(question: &Question<'_>, sides: [&Side<'_>; 2], contrast: &Contrast) -> bool {
    let Question { problem, metric, .. } = *question;
    let direction = problem.direction(metric);
    if contrast.lean == 0.0 || contrast.test == Test::Constants {
        return false;
    }
    let favoured = usize::from(direction.badness(contrast.lean) > 0.0);
    let cells = sides.map(|side| side.cell);
    // Over different instances, two ERTs say nothing about each other.
    if metric == MetricId::Effort && sides[0].has_instances_of(sides[1]) {
        let erts = cells.map(expected_running_time);
        return erts[favoured] > erts[1 - favoured];
    } else if !contrast.test.is_by_ranks() {
        return false;
    }
    let lost_shares = sides.map(|side| side.lost_share);
    if lost_shares[favoured] < lost_shares[1 - favoured] {
        // The other's mean is only that of its survivors.
        return false;
    } else if lost_shares[favoured] > lost_shares[1 - favoured] && problem.is_timed(metric) {
        // Without a limit there is no PAR2, and a solver that solves less cannot be the faster.
        return true;
    }
    let size = match contrast.scale {
        Scale::Absolute => contrast.means[0].abs().max(contrast.means[1].abs()),
        Scale::Relative => 1.0,
    };
    let has_fractions = || {
        let mut values = cells.iter().flat_map(|cell| {
            (0..cell.trials()).map(move |trial| badness(problem, cell, metric, trial))
        });
        values.any(|value| value.abs() < LOST && value.fract() != 0.0)
    };
    let advantage = contrast.lean.signum() * contrast.tested_difference().value;
    advantage <= 0.0 || advantage <= ROUNDING * size && has_fractions()
}
