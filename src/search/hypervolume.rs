//! Measures what a new point adds to a set of points, on two or three goals where lower is
//! better. The parameter search chooses candidates and its final front by that.
//!
//! The *hypervolume* of a set is the volume of all that some point of it dominates, up to a
//! reference point. The rest of the space below the reference is cut into boxes. The expected gain
//! in hypervolume from a point with independent normal coordinates is then a sum over the boxes
//! (Emmerich, Giannakoglou and Naujoks, 2006).

use std::f64::consts::{PI, SQRT_2};

use super::model::Belief;
use crate::math::{erfc, exp};
use crate::sorting::StableSort;

/// How far the reference point lies beyond the worst point of a front, in each goal.
const REFERENCE_MARGIN: f64 = 0.4;

/// The part of the space that a set of points does not dominate.
pub struct UndominatedRegion {
    /// For each goal: minus infinity, the coordinate of each point, and that of the reference.
    edges: Vec<Vec<f64>>,
    /// The boxes, one after the other. Each has a lower and an upper index into `edges` for each
    /// goal.
    boxes: Vec<(usize, usize)>,
}

impl UndominatedRegion {
    pub fn new(points: &[Vec<f64>], reference: &[f64]) -> Self {
        let edges_of = |(goal, &end): (usize, &f64)| {
            let coordinates = points.iter().map(|point| point[goal].min(end));
            [f64::NEG_INFINITY].into_iter().chain(coordinates).chain([end]).collect()
        };
        let edges = reference.iter().enumerate().map(edges_of).collect();
        let mut region = Self { edges, boxes: Vec::new() };
        region.cut((1..=points.len()).collect(), &mut Vec::new());
        region
    }

    /// Adds the boxes of one slice, whose extent in the first goals is `slice`. `points` are the
    /// indices of the points that are at least as good as the whole slice in those goals.
    fn cut(&mut self, mut points: Vec<usize>, slice: &mut Vec<(usize, usize)>) {
        let edges = &self.edges[slice.len()];
        points.stable_sort_by(|&a, &b| edges[a].total_cmp(&edges[b]));
        let ends = [&[0], &points[..], &[edges.len() - 1]].concat();
        if slice.len() + 1 == self.edges.len() {
            self.boxes.extend(slice.iter().copied().chain([(0, ends[1])]));
            return;
        }
        for (passed, pair) in ends.windows(2).enumerate() {
            slice.push((pair[0], pair[1]));
            self.cut(points[..passed].to_vec(), slice);
            slice.pop();
        }
    }

    /// Returns the expected gain in hypervolume from a point with these `beliefs`, one for each
    /// goal.
    pub fn expected_gain(&self, beliefs: &[Belief]) -> f64 {
        let shortfalls_of = |(edges, belief): (&Vec<f64>, &Belief)| -> Vec<f64> {
            edges.iter().map(|&edge| expected_shortfall(*belief, edge)).collect()
        };
        let shortfalls: Vec<Vec<f64>> = self.edges.iter().zip(beliefs).map(shortfalls_of).collect();
        let volume = |sides: &[(usize, usize)]| -> f64 {
            sides.iter().zip(&shortfalls).map(|(side, all)| all[side.1] - all[side.0]).product()
        };
        self.boxes.chunks(beliefs.len()).map(volume).sum()
    }
}

/// Returns the expectation of how far a value lies below `edge`, where a value above counts as 0.
fn expected_shortfall(Belief { mean, deviation }: Belief, edge: f64) -> f64 {
    if deviation == 0.0 || edge == f64::NEG_INFINITY {
        return (edge - mean).max(0.0);
    }
    let z = (edge - mean) / deviation;
    deviation * (z * erfc(-z / SQRT_2) / 2.0 + exp(-z * z / 2.0) / (2.0 * PI).sqrt())
}

/// Whether `first` is at least as good as `second` on every goal.
pub fn weakly_dominates(first: &[f64], second: &[f64]) -> bool {
    first.iter().zip(second).all(|(first, second)| first <= second)
}

/// Returns the indices of those `points` that no other dominates. Of equal points, the first stays.
pub fn undominated(points: &[Vec<f64>]) -> Vec<usize> {
    let covers = |a: usize, b: usize| weakly_dominates(&points[a], &points[b]);
    let mut front: Vec<usize> = Vec::new();
    for index in 0..points.len() {
        if !front.iter().any(|&member| covers(member, index)) {
            front.retain(|&member| !covers(index, member));
            front.push(index);
        }
    }
    front
}

/// Returns a reference point that lies beyond the worst of `front` in each goal, so that its ends
/// count too. The goals must be on a scale with a standard deviation of about 1.
pub fn reference_beyond(front: &[Vec<f64>]) -> Vec<f64> {
    let worst = |goal: usize| front.iter().map(|point| point[goal]).fold(f64::MIN, f64::max);
    (0..front[0].len()).map(|goal| worst(goal) + REFERENCE_MARGIN).collect()
}

/// Picks at most `count` of `points` that no other dominates, each time the one that adds the most
/// hypervolume to those before it. Returns their indices.
pub fn spread_over_front(points: &[Vec<f64>], count: usize) -> Vec<usize> {
    let mut left = undominated(points);
    if left.is_empty() {
        return left;
    }
    let coordinates =
        |indices: &[usize]| Vec::from_iter(indices.iter().map(|&index| points[index].clone()));
    let (reference, mut picked) = (reference_beyond(&coordinates(&left)), Vec::new());
    while picked.len() < count && !left.is_empty() {
        let region = UndominatedRegion::new(&coordinates(&picked), &reference);
        let gain = |&index: &usize| {
            let exact = points[index].iter().map(|&mean| Belief { mean, deviation: 0.0 });
            region.expected_gain(&Vec::from_iter(exact))
        };
        let gains = left.iter().map(gain).enumerate();
        let best = gains.max_by(|a, b| a.1.total_cmp(&b.1)).expect("some point is left").0;
        picked.push(left.remove(best));
    }
    picked
}

#[cfg(test)]
mod tests {
    use super::{Belief, UndominatedRegion};
    use crate::rng::Rng;

    #[test]
    fn the_expected_gain_is_that_of_a_simulation() {
        let mut rng = Rng::new(1);
        for goals in 1..=3 {
            let point = |rng: &mut Rng| Vec::from_iter((0..goals).map(|_| rng.unit()));
            let points: Vec<Vec<f64>> = (0..4).map(|_| point(&mut rng)).collect();
            let belief = Belief { mean: 0.3, deviation: 0.2 };
            // A place in the cube from -1 to 1 is gained if the new point alone dominates it.
            let is_gained = |_: &usize| {
                let place: Vec<f64> = point(&mut rng).iter().map(|x| 2.0 * x - 1.0).collect();
                let dominates = |other: &Vec<f64>| other.iter().zip(&place).all(|(a, b)| a <= b);
                dominates(&(0..goals).map(|_| belief.bound(rng.normal())).collect())
                    && !points.iter().any(dominates)
            };
            let simulated = (0..200_000).filter(is_gained).count() as f64 / 200_000.0;
            let region = UndominatedRegion::new(&points, &vec![1.0; goals]);
            let computed = region.expected_gain(&vec![belief; goals]) / f64::from(1 << goals);
            assert!((simulated / computed - 1.0).abs() < 0.06, "{simulated} and {computed}");
        }
    }
}
