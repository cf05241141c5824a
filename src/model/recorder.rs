//! The curves that a built-in solver records about its own workings, if it is asked to.

use super::Curve;
use crate::sorting::StableSort;

/// With so many points, every other one is dropped, and half as many are taken from then on.
const MOST_POINTS: usize = 256;

#[derive(Default)]
pub struct Recorder {
    curves: Vec<Curve>,
    /// The moments that have passed, and how many of them lie between two points.
    moments: u64,
    stride: u64,
}

impl Recorder {
    /// The curves `names`, all against `axis`.
    pub fn new(axis: &str, names: &[&str]) -> Self {
        let curve = |&name: &&str| Curve {
            name: name.to_owned(),
            axis: axis.to_owned(),
            points: Vec::new(),
        };
        Self { curves: names.iter().map(curve).collect(), moments: 0, stride: 1 }
    }

    /// Counts a moment, and gives its number, from 0, if it gets a point.
    pub fn moment(&mut self) -> Option<u64> {
        let number = self.moments;
        self.moments += 1;
        (!self.curves.is_empty() && number.is_multiple_of(self.stride)).then_some(number)
    }

    /// `values` has one for each curve.
    pub fn add(&mut self, place: f64, values: &[f64]) {
        for (curve, &value) in self.curves.iter_mut().zip(values) {
            curve.points.push((place, value));
        }
        if self.curves[0].points.len() == MOST_POINTS {
            self.stride *= 2;
            for curve in &mut self.curves {
                curve.points = curve.points.iter().step_by(2).copied().collect();
            }
        }
    }

    pub fn into_curves(mut self) -> Vec<Curve> {
        self.curves.stable_sort_by(|a, b| a.name.cmp(&b.name));
        self.curves
    }
}
