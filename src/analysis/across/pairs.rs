//! The tests of pairs of solvers across problems. The size of the design chooses them.

use rayon::prelude::*;

use super::duel::Duel;
use super::table::{CompletePart, RankTable};
use crate::analysis::contest::Scheme;
use crate::analysis::contrast::seeds::{SeedTest, pooled_p};
use crate::analysis::contrast::{Scope, least_p_of_pairs};
use crate::analysis::scale::Scale;
use crate::analysis::verdict::Verdict;
use crate::experiment::{ScaleSetting, Settings};
use crate::stats::correction::holm;
use crate::stats::friedman::Friedman;
use crate::stats::rank::RankTest;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PairTest {
    /// Each pair on its own, with Holm's correction. It cannot pass that on few problems.
    SignedRank,
    /// For few problems: differences of mean ranks, once Friedman's test has found one.
    Nemenyi,
    /// The same against a baseline.
    Dunn,
    /// Over the instances of one problem, its own comparisons give the verdicts.
    OfProblem,
}

impl PairTest {
    pub fn name(self) -> &'static str {
        match self {
            Self::SignedRank => "Wilcoxon signed-rank on ranks",
            Self::Nemenyi => "Nemenyi",
            Self::Dunn => "Dunn",
            Self::OfProblem => "as in comparisons.csv",
        }
    }
}

pub struct RankPair {
    pub a: usize,
    pub b: usize,
    /// The problems that both have, and those on which a stands above and below b.
    pub problems: usize,
    pub wins: usize,
    pub losses: usize,
    /// The mean rank of a minus that of b, on those problems.
    pub difference: f64,
    pub test: PairTest,
    pub p: f64,
    pub p_adjusted: f64,
    pub verdict: Verdict,
}

impl RankPair {
    /// With the `places` of its two solvers in the standing, the higher one as `a`.
    pub fn by_places(self, places: &[usize]) -> Self {
        let pair = Self { a: places[self.a], b: places[self.b], ..self };
        if pair.a < pair.b { pair } else { pair.reversed() }
    }

    pub fn reversed(self) -> Self {
        Self {
            a: self.b,
            b: self.a,
            wins: self.losses,
            losses: self.wins,
            difference: -self.difference,
            verdict: self.verdict.reversed(),
            ..self
        }
    }
}

/// Friedman's test, of the part of the table that has no gaps.
pub struct Omnibus {
    pub friedman: Friedman,
    /// Guarded for few problems, and adjusted for the number of metrics.
    pub p_adjusted: f64,
    /// Each solver's mean rank among those alone.
    ranks: Vec<Option<f64>>,
}

impl Omnibus {
    fn of(table: &RankTable<'_>, metrics: f64) -> Option<Self> {
        let CompletePart { solvers: members, problems } = table.complete_part();
        if members.len() < 2 {
            return None;
        }
        let block =
            |&problem: &usize| members.iter().filter_map(|&own| table.rank(own, problem)).collect();
        let friedman = Friedman::test(&problems.iter().map(block).collect::<Vec<_>>());
        // For two solvers it is a rough sign test, which errs too often on few problems.
        let exact = match members[..] {
            [a, b] => Duel::new(table, a, b).sign_p(),
            _ => 0.0,
        };
        let mut ranks = vec![None; table.solvers.len()];
        members.iter().zip(&friedman.mean_ranks).for_each(|(&own, &rank)| ranks[own] = Some(rank));
        let p_adjusted = (friedman.guarded_p().max(exact) * metrics).min(1.0);
        Some(Self { friedman, p_adjusted, ranks })
    }
}

pub struct Judge<'a> {
    table: &'a RankTable<'a>,
    settings: &'a Settings,
    /// The number of metrics that share `alpha`, and of pairs on this one.
    metrics: f64,
    pairs: f64,
    pub test: PairTest,
    pub omnibus: Option<Omnibus>,
}

/// Whether winning all of `problems` can pass the correction for so many `comparisons`.
pub fn sweep_decides(problems: usize, comparisons: f64, alpha: f64) -> bool {
    least_p_of_pairs(problems) * comparisons <= alpha
}

impl<'a> Judge<'a> {
    pub fn new(
        table: &'a RankTable<'a>,
        scheme: Scheme,
        metrics: f64,
        settings: &'a Settings,
    ) -> Self {
        let (pairs, omnibus) = (scheme.size(table.solvers.len()), Omnibus::of(table, metrics));
        let test = match scheme {
            _ if sweep_decides(table.problems.len(), pairs * metrics, settings.alpha) => {
                PairTest::SignedRank
            }
            _ if omnibus.is_none() => PairTest::SignedRank,
            Scheme::Baseline(_) => PairTest::Dunn,
            Scheme::AllPairs | Scheme::BestAgainstRest => PairTest::Nemenyi,
        };
        Self { table, settings, metrics, pairs, test, omnibus }
    }

    pub fn judge(&self, pairs: &[(usize, usize)]) -> Vec<RankPair> {
        let (mut judged, seed_tests): (Vec<RankPair>, Vec<Option<SeedTest>>) =
            pairs.par_iter().map(|&(a, b)| self.compare(a, b)).unzip();
        allow_for_seeds(&mut judged, &seed_tests);
        let p: Vec<f64> = judged.iter().map(|pair| pair.p).collect();
        let gate = self.omnibus.as_ref().map_or(0.0, |omnibus| omnibus.p_adjusted);
        for (pair, by_holm) in judged.iter_mut().zip(holm(&p, self.pairs)) {
            pair.p_adjusted = match pair.test {
                // Among tests of mean ranks, Holm's steps would lend it what they have earned.
                PairTest::SignedRank if self.test != PairTest::SignedRank => {
                    pair.p * self.pairs * self.metrics
                }
                PairTest::SignedRank | PairTest::OfProblem => by_holm * self.metrics,
                PairTest::Dunn => (by_holm * self.metrics).max(gate),
                // It allows for all pairs by itself.
                PairTest::Nemenyi => (pair.p * self.metrics).max(gate),
            }
            .min(1.0);
            if pair.verdict != Verdict::Equivalent && pair.p_adjusted > self.settings.alpha {
                pair.verdict = Verdict::Undecided;
            }
        }
        judged
    }

    /// The verdict is the one that holds if the p-value passes the correction.
    fn compare(&self, a: usize, b: usize) -> (RankPair, Option<SeedTest>) {
        let duel = Duel::new(self.table, a, b);
        let of_mean_ranks = self
            .omnibus
            .as_ref()
            .and_then(|own| Some((&own.friedman, own.ranks[a]? - own.ranks[b]?)));
        let (test, RankTest { p, lean, .. }) = match (self.test, of_mean_ranks) {
            (PairTest::Nemenyi, Some((friedman, gap))) => {
                (self.test, RankTest::new(friedman.nemenyi(gap), gap))
            }
            (PairTest::Dunn, Some((friedman, gap))) => {
                (self.test, RankTest::new(friedman.dunn(gap), gap))
            }
            _ => (PairTest::SignedRank, duel.signed_rank()),
        };
        let (wins, losses) = (duel.wins(), duel.losses());
        let scale = match self.settings.scale {
            ScaleSetting::Relative => Scale::Relative,
            ScaleSetting::Auto | ScaleSetting::Absolute => Scale::Absolute,
        };
        let level = self.settings.alpha / (self.pairs * self.metrics);
        let verdict = match self.settings.margin(self.table.name) {
            Some(margin) if duel.is_inside(margin, scale, level) => Verdict::Equivalent,
            // Ranks depend on the other solvers too, which must not outweigh the pair's own record.
            _ if lean < 0.0 && wins > losses => Verdict::A,
            _ if lean > 0.0 && wins < losses => Verdict::B,
            _ => Verdict::Undecided,
        };
        let p = p.max(duel.least_p(lean, self.settings));
        let seed_test = duel.by_seeds().map(|crossed| SeedTest { crossed, lean, p });
        let (problems, difference) = (duel.problems(), duel.difference());
        let p_adjusted = 1.0;
        (
            RankPair { a, b, problems, wins, losses, difference, test, p, p_adjusted, verdict },
            seed_test,
        )
    }
}

/// Where the same seeds serve on all problems, a difference must also hold up against their luck.
fn allow_for_seeds(pairs: &mut [RankPair], seed_tests: &[Option<SeedTest>]) {
    let tested = pairs.iter_mut().zip(seed_tests).filter_map(|(pair, test)| Some((pair, (*test)?)));
    let tested: Vec<(&mut RankPair, SeedTest)> = tested.collect();
    let pooled =
        pooled_p(&tested.iter().map(|(pair, test)| ([pair.a, pair.b], *test)).collect::<Vec<_>>());
    for ((pair, test), pooled) in tested.into_iter().zip(pooled) {
        pair.p = test.strict_p(Scope::SuchInstances).min(pooled);
    }
}
