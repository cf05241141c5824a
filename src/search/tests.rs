//! Tests the parameter search on synthetic functions whose optimum is known, with noise and
//! crashes.

use std::collections::VecDeque;

use super::{
    CandidateSpace, ComparisonBasis, Dimension, ParameterSearch, SearchSetup, SpacePosition,
    TrialObservation,
};
use crate::rng::{Rng, derive};

/// A parameter space that is the unit cube, on a grid of 0.001.
struct Cube {
    dimensions: Vec<Dimension>,
    admitted: Vec<Vec<f64>>,
}

impl CandidateSpace for Cube {
    type Error = ();

    fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    fn snap(&mut self, coordinates: &[f64]) -> SpacePosition {
        coordinates.iter().map(|x| Some((x * 1000.0).round() / 1000.0)).collect()
    }

    fn admit(&mut self, position: &SpacePosition) -> Result<bool, ()> {
        let point: Vec<f64> = position.iter().flatten().copied().collect();
        let is_new = !self.admitted.contains(&point);
        self.admitted.extend(is_new.then_some(point));
        Ok(is_new)
    }
}

/// Runs a search of about 600 trials, and returns the winner's point. `trial` gets a point, an
/// instance and a standard normal deviate, and returns the result, or `None` for a crash.
fn winner(
    seed: u64,
    instances: usize,
    trial: impl Fn(&[f64], usize, f64) -> Option<f64>,
) -> Vec<f64> {
    let mut cube = Cube { dimensions: vec![Dimension::Ordered(1000.0); 5], admitted: Vec::new() };
    let setup = SearchSetup { instances, units: usize::MAX, least_round_size: 8 };
    let mut search = ParameterSearch::new(&cube.dimensions, setup, seed);
    let (mut rounds, mut finished_trials, mut rng) =
        (VecDeque::new(), 0, Rng::new(derive(seed, 99)));
    while finished_trials < 600 {
        // As in a real search, each round is planned before the previous three have results.
        while rounds.len() < 4 {
            rounds.push_back(search.next_round(&mut cube).unwrap());
        }
        for task in rounds.pop_front().unwrap() {
            let value = trial(&cube.admitted[task.candidate], task.unit % instances, rng.normal());
            let (badness, has_crashed) = (value.unwrap_or(f64::INFINITY), value.is_none());
            search.observe(
                task,
                TrialObservation { badness, tie_break: 0.0, has_crashed },
                ComparisonBasis::Ranks,
            );
            finished_trials += 1;
        }
    }
    cube.admitted[search.winner().unwrap()].clone()
}

/// A quadratic in three of the five coordinates, with a minimum of 0. The best of 600 random points
/// has a value of about 0.005.
fn bowl(point: &[f64]) -> f64 {
    [0.2, 0.9, 0.5].iter().zip(point).map(|(best, x)| (best - x) * (best - x)).sum()
}

#[test]
fn without_noise_it_closes_in_on_the_optimum() {
    for seed in 0..3 {
        let found = bowl(&winner(seed, 1, |point, _, _| Some(bowl(point))));
        assert!(found < 1e-4, "{found}");
    }
}

#[test]
fn it_finds_a_difference_far_below_the_noise() {
    let found =
        (0..5).map(|seed| bowl(&winner(seed, 1, |point, _, z| Some(bowl(point) + 0.2 * z))));
    let mean = found.sum::<f64>() / 5.0;
    assert!(mean < 0.02, "{mean}");
}

#[test]
fn no_instance_outweighs_the_others_by_its_scale() {
    let trial = |scale: f64| {
        move |point: &[f64], instance: usize, z: f64| {
            Some((bowl(point) + 0.05 * z) * if instance == 0 { scale } else { 1.0 })
        }
    };
    assert_eq!(winner(1, 4, trial(1.0)), winner(1, 4, trial(1_048_576.0)));
}

#[test]
fn the_best_region_loses_if_it_often_crashes() {
    for seed in 0..3 {
        let trial =
            |point: &[f64], _, z: f64| (point[0] > 0.5 || z < 0.0).then(|| bowl(point) + 0.01 * z);
        let found = winner(seed, 1, trial);
        assert!(found[0] > 0.5 && bowl(&found) < 0.2, "{found:?}");
    }
}

#[test]
fn a_few_lucky_trials_do_not_hide_a_risk_of_crashing() {
    for seed in 0..3 {
        // The chance of a crash rises from 0% at the worst end of the range to 50% at the best.
        let trial = |point: &[f64], _, z: f64| {
            (libm::erfc(z / 2f64.sqrt()) > point[0]).then_some(-point[0])
        };
        let found = winner(seed, 1, trial)[0];
        assert!(found < 0.35, "{found}");
    }
}
