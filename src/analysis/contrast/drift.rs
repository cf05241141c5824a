//! Allows for *drift*, the change in a machine's speed between runs. If the trials of two cells
//! were not interleaved, the faster cell must still be the faster after its times are slowed by the
//! drift.
//!
//! A *cell* is one configuration of a solver on one problem. A *contrast* is the estimated
//! difference of two cells on one metric, with its test. Its *lean* is positive if the test finds
//! the first cell's values larger.

use super::{Contrast, ContrastSpec, PreparedCell, TrialPairs};
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::times;
use crate::analysis::values::{LOST, badness};
use crate::model::metric::Direction;

/// Estimates the share by which the times of two cells may differ through drift alone.
pub fn drift(problem: &ProblemData, metric: MetricId, cells: [&Cell; 2]) -> f64 {
    let pairs = TrialPairs::of(cells).trials.into_iter();
    let answered = pairs.filter(|&[a, b]| cells[0].has_answer(a) && cells[1].has_answer(b));
    let seconds =
        |pair: [usize; 2]| [0, 1].map(|side| badness(problem, cells[side], metric, pair[side]));
    let drift =
        times::drift_between(answered.map(|pair| (cells[0].instances[pair[0]], seconds(pair))));
    let is_throughput = problem
        .measure(metric)
        .is_some_and(|measure| measure.is_clocked && measure.direction == Direction::Higher);
    // Half as much time again is a third less throughput.
    if is_throughput { drift / (1.0 + drift) } else { drift }
}

impl ContrastSpec<'_> {
    /// Returns a copy of `cell` in which each value is made worse by `amount(value)`. A penalty for
    /// a timeout is no time, and stays as it is.
    pub fn handicapped(&self, cell: &Cell, amount: impl Fn(f64) -> f64) -> Cell {
        let mut handicapped = cell.only(&Vec::from_iter(0..cell.trials()));
        handicapped.deterministic = cell.deterministic;
        if let MetricId::Measure(index) = self.metric {
            let measure = &self.problem.measures[index];
            let penalty = measure.timing().map_or(LOST, |timing| times::PAR2 * timing.limit);
            for value in handicapped.values[index].iter_mut().filter(|value| value.abs() < penalty)
            {
                // `badness` gives the amount the sign that is worse for this metric.
                *value += measure.direction.badness(amount(*value));
            }
        }
        handicapped
    }

    /// Repeats the test with the faster cell slowed down by `drift`, and keeps the larger p-value.
    pub fn allow_for_drift(
        &self,
        sides: [&PreparedCell<'_>; 2],
        drift: f64,
        contrast: &mut Contrast,
    ) {
        // The second cell is the faster if the test finds the first one worse.
        let faster = usize::from(self.problem.direction(self.metric).badness(contrast.lean) > 0.0);
        let slowed = self.handicapped(sides[faster].cell, |seconds| drift * seconds.abs());
        let slowed = self.side(&slowed);
        let mut sides: [&PreparedCell<'_>; 2] = sides;
        sides[faster] = &slowed;
        let with_handicap = self.contrast_under_one_limit(sides[0], sides[1]);
        contrast.confirm_by(with_handicap.lean, with_handicap.p);
        contrast.is_within_drift = contrast.p > self.levels.alpha;
        let note = format!("allows {:.0}% for times from different runs", 100.0 * drift);
        contrast.notes.push(note);
    }
}
