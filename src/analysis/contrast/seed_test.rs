//! Checks a test of two cells against the effect of seeds that serve on several instances, where
//! one lucky seed helps everywhere at once. `seeds` makes the estimate with seeds and instances as
//! crossed random effects, and this file turns it into p-values. A *cell* is one configuration of a
//! solver on one problem.

use super::Scope;
use crate::stats::crossed::Crossed;
use crate::stats::mean::Mean;
use std::collections::HashSet;

/// A test whose p-value was raised for the effect of the seeds.
#[derive(Clone, Copy)]
pub struct SeedTest {
    /// The mean difference, with its errors by seeds and by instances.
    pub crossed: Crossed,
    /// The sign of the difference that the original test found.
    pub lean: f64,
    /// The p-value of the original test.
    pub p: f64,
}

impl SeedTest {
    /// Returns the p-value with the seeds as units and, if the instances are random too, with both.
    pub fn strict_p(self, scope: Scope) -> f64 {
        let by_both = self.crossed.by_both().filter(|_| scope == Scope::SuchInstances);
        let means = [self.crossed.by_seeds].into_iter().chain(by_both);
        means.map(|mean| self.confirmed_by(mean)).fold(0.0, f64::max)
    }

    /// Returns the larger of the original p-value and that of `mean`, or 1 if their signs disagree.
    fn confirmed_by(self, mean: Mean) -> f64 {
        if mean.value * self.lean > 0.0 { self.p.max(mean.p()) } else { 1.0 }
    }
}

/// Returns a second valid p-value for each of the `tests`, which come with their two cells. It is
/// smaller where all cells together show that seeds matter little. Without it, a few seeds could
/// never pass a correction for many pairs.
pub fn pooled_p(tests: &[([usize; 2], SeedTest)]) -> Vec<f64> {
    let cells: HashSet<usize> = tests.iter().flat_map(|(cells, _)| *cells).collect();
    let all: Vec<Crossed> = tests.iter().map(|(_, test)| test.crossed).collect();
    // The bound says how large the effect of the seeds can be, judged by all pairs together.
    let bound = Crossed::ratio_bound(&all, cells.len());
    let is_usable = cells.len() > 2 && bound.is_finite();
    let p = |(_, test): &(_, SeedTest)| {
        if is_usable {
            test.confirmed_by(test.crossed.with_largest_seed_effect(bound))
        } else {
            1.0
        }
    };
    tests.iter().map(p).collect()
}
