//! Chooses how the differences between two cells on several instances are combined: as they are, or
//! as shares, so that instances with large values do not outweigh the others. The setting `scale`
//! decides, and its default `auto` looks at the data.
//!
//! A *cell* is one configuration of a solver on one problem. A *badness* is a value that is negated
//! where higher is better, so that lower is always better.

use super::dataset::{MetricId, ProblemData};
use super::values::{CellValues, entries, instances};
use crate::experiment::{AnalysisSettings, ScaleSetting};
use crate::model::Metric;
use crate::model::metric::{CompareBy, Direction};

/// `auto` chooses the relative scale if the magnitudes of the instances differ by this factor.
const UNEQUAL: f64 = 10.0;
/// The larger factor that is asked of values that may be accuracies or error rates, which share one
/// scale, and of the evaluations until success, which can differ tenfold by luck alone.
const VASTLY_UNEQUAL: f64 = 1_000.0;

/// How a difference on one instance is measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DifferenceScale {
    /// A difference counts as it is.
    Absolute,
    /// A difference counts as a share of the larger of the two values.
    Relative,
}

/// The scale of one metric on one problem.
#[derive(Clone, Copy)]
pub struct ScaleChoice {
    pub scale: DifferenceScale,
    /// The factor by which the instances differ, if that made `auto` choose the relative scale.
    pub spread: Option<f64>,
}

impl DifferenceScale {
    pub fn name(self) -> &'static str {
        match self {
            Self::Absolute => "absolute",
            Self::Relative => "relative",
        }
    }

    /// Returns `a` minus `b` on this scale. Two equal infinite values tie.
    pub fn difference(self, a: f64, b: f64) -> f64 {
        match self {
            _ if a == b => 0.0,
            Self::Relative if a.is_finite() && b.is_finite() => {
                // Beyond a change of sign, a larger share would not mean a larger gap.
                ((a - b) / a.abs().max(b.abs())).clamp(-1.0, 1.0)
            }
            _ => a - b,
        }
    }
}

impl ScaleChoice {
    pub const ABSOLUTE: Self = Self { scale: DifferenceScale::Absolute, spread: None };

    pub fn of(
        problem: &ProblemData,
        metric: MetricId,
        cells: &[CellValues],
        settings: &AnalysisSettings,
    ) -> Self {
        if metric.is_rate() || problem.monitor.is_some() || !problem.has_several_instances() {
            return Self::ABSOLUTE;
        }
        let timing = problem.measure(metric).and_then(Metric::timing);
        // A mean, a margin and a limit on time are all in the metric's own unit.
        let needs_absolute = problem.method(metric) == CompareBy::Mean
            || timing.is_some_and(|timing| timing.limit.is_finite())
            || settings.margin(problem.metric_name(metric)).is_some();
        match settings.scale {
            ScaleSetting::Relative => Self { scale: DifferenceScale::Relative, spread: None },
            ScaleSetting::Auto if !needs_absolute => {
                Self::auto(cells, metric, problem.direction(metric))
            }
            ScaleSetting::Auto | ScaleSetting::Absolute => Self::ABSOLUTE,
        }
    }

    /// Chooses the scale for `auto`. It sees only each instance's values with all cells pooled. It
    /// cannot tell who wins, so the tests keep their error rates whichever scale it picks.
    fn auto(cells: &[CellValues], metric: MetricId, direction: Direction) -> Self {
        let badnesses =
            cells.iter().flat_map(CellValues::all).filter(|badness| badness.is_finite());
        let values = badnesses.map(|&badness| direction.badness(badness));
        let (lowest, highest) =
            (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        // An accuracy may be in percent, while an error rate is taken to be at most 1.
        let full_marks = if direction == Direction::Higher { 100.0 } else { 1.0 };
        let may_be_accuracies = lowest >= 0.0 && highest <= full_marks;
        let limit =
            if may_be_accuracies || metric == MetricId::Effort { VASTLY_UNEQUAL } else { UNEQUAL };
        match spread_of_sizes(cells) {
            spread if spread >= limit => {
                Self { scale: DifferenceScale::Relative, spread: Some(spread) }
            }
            _ => Self::ABSOLUTE,
        }
    }
}

/// Returns the size of the largest instance over that of the smallest, leaving out a tenth at each
/// end. An instance's size is the median magnitude of its values. The result is 1 if a tenth of the
/// instances have values on both sides of zero or at it, where a share of a value says nothing.
fn spread_of_sizes(cells: &[CellValues]) -> f64 {
    let (mut sizes, mut around_zero, mut magnitudes) = (Vec::new(), 0, Vec::new());
    for instance in instances(&entries(cells)) {
        let values =
            instance.iter().flat_map(|entry| entry.values).filter(|value| value.is_finite());
        if values.clone().all(|&value| value == 0.0) {
            // An instance with only zeros is a tie on any scale.
        } else if values.clone().all(|&value| value > 0.0)
            || values.clone().all(|&value| value < 0.0)
        {
            magnitudes.clear();
            magnitudes.extend(values.map(|value| value.abs()));
            let middle = magnitudes.len() / 2;
            sizes.push(*magnitudes.select_nth_unstable_by(middle, f64::total_cmp).1);
        } else {
            around_zero += 1;
        }
    }
    if 10 * around_zero >= sizes.len() + around_zero {
        return 1.0;
    }
    sizes.sort_unstable_by(f64::total_cmp);
    let trimmed = &sizes[sizes.len() / 10..sizes.len() - sizes.len() / 10];
    trimmed.last().zip(trimmed.first()).map_or(1.0, |(largest, smallest)| largest / smallest)
}
