//! Tests the parameter search on synthetic functions whose optimum is known, with noise and
//! crashes.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::{
    CandidateSpace, ComparisonBasis, Dimension, ParameterSearch, SearchResult, SearchSetup,
    SpacePosition, TrialObservation,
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

/// Runs a search of about `budget` trials on five parameters. `trial` gets a point, an instance and
/// a standard normal deviate, and returns the result on each goal, which is `None` for a crash.
fn search(
    size: (u64, usize, usize),
    trial: impl Fn(&[f64], usize, f64) -> Vec<Option<f64>>,
) -> (ParameterSearch, Cube) {
    search_by(ComparisonBasis::Ranks, size, trial)
}

fn search_by(
    basis: ComparisonBasis,
    (seed, budget, instances): (u64, usize, usize),
    trial: impl Fn(&[f64], usize, f64) -> Vec<Option<f64>>,
) -> (ParameterSearch, Cube) {
    let mut cube = Cube { dimensions: vec![Dimension::Ordered(1000.0); 5], admitted: Vec::new() };
    let setup = SearchSetup { instances, units: usize::MAX, least_round_size: 1 };
    let mut search = ParameterSearch::new(&cube.dimensions, setup, seed);
    let (mut rounds, mut finished_trials, mut rng) =
        (VecDeque::new(), 0, Rng::new(derive(seed, 99)));
    while finished_trials < budget {
        // As in a real search, each round is planned before the previous three have results.
        while rounds.len() < 4 {
            rounds.push_back(search.next_round(&mut cube).unwrap());
        }
        for task in rounds.pop_front().unwrap() {
            let values = trial(&cube.admitted[task.candidate], task.unit % instances, rng.normal());
            let observation = |value: &Option<f64>| TrialObservation {
                badness: value.unwrap_or(f64::INFINITY),
                tie_break: 0.0,
                has_crashed: value.is_none(),
            };
            let observations = values.iter().map(observation).collect();
            let result = SearchResult { observations, is_pruned: false, curve: Default::default() };
            search.observe(task, result, &vec![basis; values.len()]);
            finished_trials += 1;
        }
    }
    (search, cube)
}

/// Runs a search of about 600 trials for one goal, and returns the winner's point.
fn winner(
    seed: u64,
    instances: usize,
    trial: impl Fn(&[f64], usize, f64) -> Option<f64>,
) -> Vec<f64> {
    let (mut search, cube) =
        search((seed, 600, instances), |point, instance, z| vec![trial(point, instance, z)]);
    cube.admitted[search.standing().order[0]].clone()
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
fn forty_trials_without_noise_beat_six_hundred_random_ones_and_repeat_little() {
    for seed in 0..5 {
        let (mut search, cube) = search((seed, 40, 1), |point, _, _| vec![Some(bowl(point))]);
        let found = bowl(&cube.admitted[search.standing().order[0]]);
        assert!(found < 0.004 && search.needs_no_repetitions(), "{found}");
        assert!(cube.admitted.len() >= 40);
    }
}

#[test]
fn results_that_agree_by_chance_do_not_end_the_repetitions() {
    for seed in 0..10 {
        let success = |point: &[f64], _, z: f64| vec![Some(f64::from(z + bowl(point) > 1.5))];
        assert!(!search((seed, 30, 1), success).0.needs_no_repetitions());
    }
}

#[test]
fn the_importances_follow_the_slopes_of_a_linear_function() {
    // The model predicts ranks, so the shares are not as 9 to 1, like those of the values.
    let trial = |point: &[f64], _, _| vec![Some(3.0 * point[1] + point[3])];
    let (mut search, mut cube) = search((1, 60, 1), trial);
    search.standing();
    let shares = search.importances(0, &mut cube).unwrap();
    assert!((shares[1] - 0.9).abs() < 0.1, "{shares:?}");
    assert!(shares[3] > 0.05 && shares[3] < shares[1] / 3.0, "{shares:?}");
    assert!([0, 2, 4].iter().all(|&without_effect| shares[without_effect] < 0.01), "{shares:?}");
}

#[test]
fn pure_noise_seldom_gets_importances() {
    let has_importances = |&seed: &u64| {
        let (mut search, mut cube) = search((seed, 40, 1), |_, _, z| vec![Some(z)]);
        search.standing();
        search.importances(0, &mut cube).is_some()
    };
    assert!((0..20).filter(has_importances).count() <= 2);
}

#[test]
fn the_best_value_wins_though_many_results_tie() {
    let rounded = |point: &[f64]| (bowl(point) * 200.0).round();
    for seed in 0..5 {
        let (mut search, cube) = search((seed, 50, 1), |point, _, _| vec![Some(rounded(point))]);
        let values =
            Vec::from_iter(search.standing().order.iter().map(|&at| rounded(&cube.admitted[at])));
        assert!(values.is_sorted(), "{values:?}");
    }
}

#[test]
fn a_front_is_found_from_end_to_end_though_it_is_concave() {
    // This is ZDT2 of Zitzler, Deb and Thiele (2000). On its front, only the first coordinate is
    // not 0.
    let distance = |point: &[f64]| point[1..].iter().sum::<f64>() / 4.0;
    let trial = |point: &[f64], _, _| {
        let factor = 1.0 + 9.0 * distance(point);
        vec![Some(point[0]), Some(factor - point[0] * point[0] / factor)]
    };
    let (mut search, cube) = search((1, 120, 1), trial);
    let standing = search.standing();
    let front = || standing.order[..10].iter().map(|&candidate| &cube.admitted[candidate]);
    assert!(standing.winners >= 10 && front().all(|point| distance(point) < 0.01));
    for quarter in 0..4 {
        assert!(front().any(|point| (point[0] * 3.999) as u8 == quarter));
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
fn the_winner_has_been_raced_though_the_noise_is_tiny_beside_the_worst_results() {
    let is_raced = |&seed: &u64| {
        let tried = RefCell::new(Vec::new());
        let trial = |point: &[f64], _, z: f64| {
            tried.borrow_mut().push(point.to_vec());
            vec![Some(bowl(point) + 0.1 * z + if point[4] > 0.7 { 100.0 } else { 0.0 })]
        };
        let (mut search, cube) = search_by(ComparisonBasis::Means, (seed, 300, 1), trial);
        let winner = &cube.admitted[search.standing().order[0]];
        tried.borrow().iter().filter(|&point| point == winner).count() >= 3
    };
    assert!((0..10).filter(is_raced).count() >= 7);
}

#[test]
fn two_dozen_trials_reach_an_optimum_in_a_corner() {
    // The best of 24 random points has a sum of about 1.3.
    let sum = |point: &[f64]| point.iter().sum::<f64>();
    let reaches_corner = |&seed: &u64| {
        let (mut search, cube) = search((seed, 24, 1), |point, _, _| vec![Some(sum(point))]);
        sum(&cube.admitted[search.standing().order[0]]) < 0.01
    };
    assert!((0..20).filter(reaches_corner).count() >= 16);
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
    // The chance of a crash rises from 0% at the worst end of the range to 50% at the best.
    let trial =
        |point: &[f64], _, z: f64| (libm::erfc(z / 2f64.sqrt()) > point[0]).then_some(-point[0]);
    let risks = Vec::from_iter((0..8).map(|seed| winner(seed, 1, trial)[0] / 2.0));
    assert!(risks.iter().sum::<f64>() / 8.0 < 0.12, "{risks:?}");
}
