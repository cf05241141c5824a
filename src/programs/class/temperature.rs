//! Measures the temperature of an annealing run on a Python class, whose costs may have any scale.
//!
//! It keeps the *rises*, the amounts by which recent uphill moves would have raised the cost. From
//! those it finds the temperature at which the Metropolis rule accepts a wanted share of them.

use std::collections::VecDeque;

use crate::math::{exp, ln};

/// The share of uphill moves that is accepted at the start of a run, and at its end. They were
/// chosen on job shop, flow shop, TSP, QAP, N-queens, knapsack and MaxSAT, where somewhat higher or
/// lower values did nearly as well.
const FIRST_SHARE: f64 = 0.05;
const LAST_SHARE: f64 = 0.0003;
/// An estimate rests on enough rises for this many to be accepted, but on no more than
/// `MOST_RISES`.
const ACCEPTED_RISES: f64 = 3.0;
const MOST_RISES: usize = 2_000;
const BISECTIONS: u32 = 16;

/// The most recent rises, the newest last.
#[derive(Default)]
pub struct Rises(VecDeque<f64>);

impl Rises {
    /// Notes the change in cost from `before` to `after`, if it is a finite rise beyond rounding.
    pub fn add(&mut self, before: f64, after: f64) {
        if after.is_finite() && after - before > 1e-12 * before.abs() {
            if self.0.len() == MOST_RISES {
                self.0.pop_front();
            }
            self.0.push_back(after - before);
        }
    }

    /// Returns the temperature for the point of a run that `progress` gives, from 0 to 1. It rests
    /// on at least the last `least` rises, and is `None` if there has been no rise at all.
    pub fn temperature_at(&self, progress: f64, least: usize) -> Option<f64> {
        let share = FIRST_SHARE * exp(progress * ln(LAST_SHARE / FIRST_SHARE));
        let count = least.max((ACCEPTED_RISES / share) as usize);
        let mut rises: Vec<f64> = self.0.iter().rev().take(count).copied().collect();
        rises.sort_unstable_by(f64::total_cmp);
        let groups = groups_of(&rises);
        // The temperature at which a single rise is accepted with the wanted probability.
        let for_one = |rise: f64| ln(rise / -ln(share));
        let (mut low, mut high) = (for_one(*rises.first()?), for_one(*rises.last()?));
        for _ in 0..BISECTIONS {
            let middle = (low + high) / 2.0;
            let temperature = exp(middle);
            let accepted: f64 =
                groups.iter().map(|(rise, count)| count * exp(-rise / temperature)).sum();
            if accepted < share * rises.len() as f64 { low = middle } else { high = middle }
        }
        Some(exp(low))
    }
}

/// Groups sorted rises, so that an estimate takes little time, and returns the middle one and the
/// size of each group. The smallest rises decide a low temperature, so their groups are smallest.
fn groups_of(mut sorted: &[f64]) -> Vec<(f64, f64)> {
    let (mut groups, mut grouped) = (Vec::new(), 0);
    while !sorted.is_empty() {
        let (group, rest) = sorted.split_at((1 + grouped / 5).min(sorted.len()));
        groups.push((group[group.len() / 2], group.len() as f64));
        (sorted, grouped) = (rest, grouped + group.len());
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::Rng;

    #[test]
    fn the_temperature_accepts_the_wanted_share_at_any_scale() {
        for scale in [1e-9, 1.0, 1e12] {
            let (mut rises, rng) = (Rises::default(), &mut Rng::new(1));
            (0..MOST_RISES).for_each(|_| rises.add(0.0, scale * (0.1 + rng.unit())));
            for (progress, wanted) in [(0.0, FIRST_SHARE), (1.0, LAST_SHARE)] {
                let temperature = rises.temperature_at(progress, MOST_RISES).unwrap();
                let accepted: f64 = rises.0.iter().map(|rise| exp(-rise / temperature)).sum();
                let share = accepted / MOST_RISES as f64;
                assert!((share / wanted - 1.0).abs() < 0.05, "{scale}: {share}");
            }
        }
        assert_eq!(Rises::default().temperature_at(0.0, 1), None);
    }
}
