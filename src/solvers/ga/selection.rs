//! Chooses the parents and the elite of the genetic algorithm. An individual is an index into a
//! slice of costs, and a lower cost is fitter.

use crate::rng::{Rng, scale};

#[derive(Clone, Copy)]
pub enum ParentSelection {
    /// Takes the fittest of this many individuals, drawn with replacement.
    Tournament(usize),
    /// Draws in proportion to the rank, where the least fit has rank 1. Ties share their mean rank.
    Rank,
    /// Draws in proportion to how far an individual's cost is below the highest cost.
    Roulette,
}

/// Draws parents from one set of costs.
pub struct Selector {
    selection: ParentSelection,
    /// The running totals of the individuals' weights. A tournament does not use them.
    wheel: Vec<f64>,
}

impl Selector {
    pub fn new(selection: ParentSelection) -> Self {
        Self { selection, wheel: Vec::new() }
    }

    /// Computes the weights. Call it after every change of `costs`, before `pick`.
    #[inline]
    pub fn prepare(&mut self, costs: &[f64]) {
        let weights: Vec<f64> = match self.selection {
            ParentSelection::Tournament(_) => return,
            ParentSelection::Rank => {
                let mut sorted = costs.to_vec();
                sorted.sort_by(f64::total_cmp);
                // The individuals with this cost have the indices `better..no_worse` in `sorted`,
                // and index 0 has the rank `costs.len()`.
                let midrank = |cost: &f64| {
                    let better = sorted.partition_point(|other| other < cost);
                    let no_worse = sorted.partition_point(|other| other <= cost);
                    costs.len() as f64 - (better + no_worse - 1) as f64 / 2.0
                };
                costs.iter().map(midrank).collect()
            }
            ParentSelection::Roulette => {
                // An infinite cost marks a solution that is not allowed, which gets no weight.
                let finite = || costs.iter().copied().filter(|cost| cost.is_finite());
                let worst = finite().fold(f64::MIN, f64::max);
                let (has_finite, are_all_equal) =
                    (finite().next().is_some(), finite().all(|cost| cost == worst));
                let weight = |cost: &f64| match cost.is_finite() {
                    false if has_finite => 0.0,
                    _ if are_all_equal => 1.0,
                    _ => worst - cost,
                };
                costs.iter().map(weight).collect()
            }
        };
        let totals = weights.iter().scan(0.0, |total, weight| {
            *total += weight;
            Some(*total)
        });
        self.wheel = totals.collect();
    }

    #[inline]
    pub fn pick(&self, costs: &[f64], rng: &mut Rng) -> usize {
        let ParentSelection::Tournament(size) = self.selection else {
            let point = rng.unit() * self.wheel[costs.len() - 1];
            // The cap guards against rounding that puts `point` at the very end of the wheel.
            return self.wheel.partition_point(|&total| total <= point).min(costs.len() - 1);
        };
        let fitter =
            |a: usize, b: usize| std::hint::select_unpredictable(costs[b] < costs[a], b, a);
        // Each random word draws two individuals, one from each half of its bits.
        let mut word = rng.word();
        let mut winner = scale(word as u32, costs.len());
        for draw in 1..size {
            word = if draw % 2 == 1 { word >> 32 } else { rng.word() };
            winner = fitter(winner, scale(word as u32, costs.len()));
        }
        winner
    }
}

/// Sets `elite` to the `count` fittest individuals.
pub fn rank_elite(costs: &[f64], count: usize, elite: &mut Vec<usize>) {
    let by_cost = |a: &usize, b: &usize| costs[*a].total_cmp(&costs[*b]);
    elite.clear();
    if count == 1 {
        elite.extend((0..costs.len()).min_by(by_cost));
    } else if count > 1 {
        elite.extend(0..costs.len());
        elite.sort_by(by_cost);
        elite.truncate(count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roulette_never_draws_an_infinite_cost_beside_a_finite_one() {
        let (costs, rng) = ([f64::INFINITY, 1.0, f64::INFINITY, 1.0], &mut Rng::new(1));
        let mut selector = Selector::new(ParentSelection::Roulette);
        selector.prepare(&costs);
        let drawn: std::collections::BTreeSet<_> =
            (0..100).map(|_| selector.pick(&costs, rng)).collect();
        assert_eq!(Vec::from_iter(drawn), [1, 3]);
    }

    #[test]
    fn parents_are_drawn_in_the_textbook_proportions() {
        let costs = [1.0, 2.0, 5.0];
        let cases = [
            (ParentSelection::Tournament(2), [5.0 / 9.0, 3.0 / 9.0, 1.0 / 9.0]),
            (ParentSelection::Tournament(3), [19.0 / 27.0, 7.0 / 27.0, 1.0 / 27.0]),
            (ParentSelection::Rank, [3.0 / 6.0, 2.0 / 6.0, 1.0 / 6.0]),
            (ParentSelection::Roulette, [4.0 / 7.0, 3.0 / 7.0, 0.0]),
        ];
        let rng = &mut Rng::new(9);
        for (selection, expected) in cases {
            let mut selector = Selector::new(selection);
            selector.prepare(&costs);
            let mut shares = [0.0f64; 3];
            for _ in 0..100_000 {
                shares[selector.pick(&costs, rng)] += 1e-5;
            }
            assert!(shares.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.007), "{shares:?}");
        }
    }
}
