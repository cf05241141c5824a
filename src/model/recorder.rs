//! Collects the curves that a built-in solver records about its search when `record = true`, such
//! as its temperature at each stage.
//!
//! The solver calls [`Recorder::tick`] at each step, and [`Recorder::add`] if that step is to get a
//! point. Long curves are thinned evenly, so their size stays bounded.

use super::RecordedCurve;
use crate::sorting::StableSort;

/// When a curve has this many points, every other one is dropped, and half as many are taken from
/// then on.
const MOST_POINTS: usize = 256;

/// Curves that share one axis. The default has no curves, and records nothing.
#[derive(Default)]
pub struct Recorder {
    curves: Vec<RecordedCurve>,
    /// The number of steps so far.
    steps: u64,
    /// The number of steps from one point to the next.
    stride: u64,
    /// Whether the last step has come, after which no point is dropped.
    has_ended: bool,
}

impl Recorder {
    /// Starts an empty curve for each of `names`. `axis` names what their positions count.
    pub fn new(axis: &str, names: &[&str]) -> Self {
        let curve = |&name: &&str| RecordedCurve {
            name: name.to_owned(),
            axis: axis.to_owned(),
            points: Vec::new(),
        };
        Self { curves: names.iter().map(curve).collect(), steps: 0, stride: 1, has_ended: false }
    }

    /// Counts a step of the solver. Returns the step's number, from 0, if it is to get a point.
    pub fn tick(&mut self) -> Option<u64> {
        let number = self.steps;
        self.steps += 1;
        (!self.curves.is_empty() && number.is_multiple_of(self.stride)).then_some(number)
    }

    /// Counts the solver's last step, which always gets a point. Returns its number, unless there
    /// are no curves.
    pub fn last_tick(&mut self) -> Option<u64> {
        self.stride = 1;
        self.has_ended = true;
        self.tick()
    }

    /// Adds a point at `position` to each curve. `values` are in the order of the names.
    pub fn add(&mut self, position: f64, values: &[f64]) {
        for (curve, &value) in self.curves.iter_mut().zip(values) {
            curve.points.push((position, value));
        }
        if self.curves[0].points.len() == MOST_POINTS && !self.has_ended {
            self.stride *= 2;
            for curve in &mut self.curves {
                curve.points = curve.points.iter().step_by(2).copied().collect();
            }
        }
    }

    pub fn into_curves(mut self) -> Vec<RecordedCurve> {
        self.curves.stable_sort_by(|a, b| a.name.cmp(&b.name));
        self.curves
    }
}
