//! Tests pairs of solvers across problems, on their ranks in a [`RankTable`]. The numbers of
//! problems and of comparisons choose the test, and no result has a say. [`PairTester::judge`]
//! returns each pair with its adjusted p-value and its verdict. A *solver* here is one
//! configuration, and `alpha` is the significance level.

use rayon::prelude::*;

use super::solver_pair::SolverPair;
use super::table::{CompletePart, RankTable};
use crate::analysis::contrast::seed_test::{SeedTest, pooled_p};
use crate::analysis::contrast::{Scope, least_p_of_pairs};
use crate::analysis::rivals::Scheme;
use crate::analysis::scale::DifferenceScale;
use crate::analysis::verdict::Verdict;
use crate::experiment::{AnalysisSettings, ScaleSetting};
use crate::stats::correction::holm;
use crate::stats::friedman::Friedman;
use crate::stats::rank::RankTest;

/// The test that compares two solvers across problems.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PairTest {
    /// Wilcoxon's test of each pair, with Holm's correction, which it cannot pass on few problems.
    SignedRank,
    /// Nemenyi's test of mean ranks, once Friedman's test has found a difference. It is for few
    /// problems.
    Nemenyi,
    /// Dunn's test, which takes the place of Nemenyi's against a baseline.
    Dunn,
    /// The ranking is over the instances of one problem, whose own comparisons give the verdicts.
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

/// The comparison of the solvers `a` and `b` across problems.
pub struct RankPair {
    pub a: usize,
    pub b: usize,
    /// The number of problems that both have.
    pub problems: usize,
    /// The number of those on which a ranks above b.
    pub wins: usize,
    /// The number of those on which a ranks below b.
    pub losses: usize,
    /// The mean rank of a minus that of b, on those problems.
    pub difference: f64,
    pub test: PairTest,
    pub p: f64,
    pub p_adjusted: f64,
    pub verdict: Verdict,
}

impl RankPair {
    /// Renumbers the two solvers by their `places` in the ranking, and makes the better one `a`.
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

/// Friedman's test, on the part of the table that has no missing entries.
pub struct Omnibus {
    pub friedman: Friedman,
    /// The p-value, raised for few problems and adjusted for the number of metrics.
    pub p_adjusted: f64,
    /// Each solver's mean rank within that part, or `None` for a solver outside it.
    ranks: Vec<Option<f64>>,
}

impl Omnibus {
    fn of(table: &RankTable<'_>, metric_count: f64) -> Option<Self> {
        let CompletePart { solvers: members, problems } = table.complete_part();
        if members.len() < 2 {
            return None;
        }
        let block = |&problem: &usize| {
            members.iter().filter_map(|&solver| table.rank(solver, problem)).collect()
        };
        let friedman = Friedman::test(&problems.iter().map(block).collect::<Vec<_>>());
        // For two solvers Friedman's test is a rough sign test, which errs too often on few
        // problems. So the p-value of the exact sign test is a lower bound.
        let sign_test_p = match members[..] {
            [a, b] => SolverPair::new(table, a, b).sign_p(),
            _ => 0.0,
        };
        let mut ranks = vec![None; table.solvers.len()];
        members
            .iter()
            .zip(&friedman.mean_ranks)
            .for_each(|(&solver, &rank)| ranks[solver] = Some(rank));
        let p_adjusted = (friedman.guarded_p().max(sign_test_p) * metric_count).min(1.0);
        Some(Self { friedman, p_adjusted, ranks })
    }
}

/// Tests pairs of solvers on one metric.
pub struct PairTester<'a> {
    table: &'a RankTable<'a>,
    settings: &'a AnalysisSettings,
    /// The number of metrics that share `alpha`.
    metric_count: f64,
    /// The number of pairs on this metric that the correction allows for.
    pairs: f64,
    pub test: PairTest,
    pub omnibus: Option<Omnibus>,
}

/// Whether winning on all of so many `problems` can pass the correction for `comparisons` tests.
pub fn sweep_decides(problems: usize, comparisons: f64, alpha: f64) -> bool {
    least_p_of_pairs(problems) * comparisons <= alpha
}

impl<'a> PairTester<'a> {
    pub fn new(
        table: &'a RankTable<'a>,
        scheme: Scheme,
        metric_count: f64,
        settings: &'a AnalysisSettings,
    ) -> Self {
        let (pairs, omnibus) = (scheme.size(table.solvers.len()), Omnibus::of(table, metric_count));
        let test = match scheme {
            _ if sweep_decides(table.problems.len(), pairs * metric_count, settings.alpha) => {
                PairTest::SignedRank
            }
            _ if omnibus.is_none() => PairTest::SignedRank,
            Scheme::Baseline(_) => PairTest::Dunn,
            Scheme::AllPairs | Scheme::BestAgainstRest => PairTest::Nemenyi,
        };
        Self { table, settings, metric_count, pairs, test, omnibus }
    }

    /// Tests `pairs`, and gives them their adjusted p-values and verdicts.
    pub fn judge(&self, pairs: &[(usize, usize)]) -> Vec<RankPair> {
        let (mut judged, seed_tests): (Vec<RankPair>, Vec<Option<SeedTest>>) =
            pairs.par_iter().map(|&(a, b)| self.compare(a, b)).unzip();
        allow_for_seeds(&mut judged, &seed_tests);
        let p: Vec<f64> = judged.iter().map(|pair| pair.p).collect();
        // A test of mean ranks counts only if Friedman's test has found a difference too.
        let omnibus_p = self.omnibus.as_ref().map_or(0.0, |omnibus| omnibus.p_adjusted);
        for (pair, by_holm) in judged.iter_mut().zip(holm(&p, self.pairs)) {
            pair.p_adjusted = match pair.test {
                // This pair lies outside Friedman's test, and gets Bonferroni's correction. Holm's
                // steps would let it profit from the small p-values of the tests of mean ranks.
                PairTest::SignedRank if self.test != PairTest::SignedRank => {
                    pair.p * self.pairs * self.metric_count
                }
                PairTest::SignedRank | PairTest::OfProblem => by_holm * self.metric_count,
                PairTest::Dunn => (by_holm * self.metric_count).max(omnibus_p),
                // Nemenyi's test allows for all pairs by itself.
                PairTest::Nemenyi => (pair.p * self.metric_count).max(omnibus_p),
            }
            .min(1.0);
            if pair.verdict != Verdict::Equivalent && pair.p_adjusted > self.settings.alpha {
                pair.verdict = Verdict::Undecided;
            }
        }
        judged
    }

    /// Tests one pair. Its verdict is the one that holds if the p-value passes the correction.
    fn compare(&self, a: usize, b: usize) -> (RankPair, Option<SeedTest>) {
        let pair = SolverPair::new(self.table, a, b);
        let of_mean_ranks = self
            .omnibus
            .as_ref()
            .and_then(|omnibus| Some((&omnibus.friedman, omnibus.ranks[a]? - omnibus.ranks[b]?)));
        // `lean` is negative if the test finds a's ranks lower, and so better.
        let (test, RankTest { p, lean, .. }) = match (self.test, of_mean_ranks) {
            (PairTest::Nemenyi, Some((friedman, gap))) => {
                (self.test, RankTest::new(friedman.nemenyi(gap), gap))
            }
            (PairTest::Dunn, Some((friedman, gap))) => {
                (self.test, RankTest::new(friedman.dunn(gap), gap))
            }
            _ => (PairTest::SignedRank, pair.signed_rank()),
        };
        let (wins, losses) = (pair.wins(), pair.losses());
        let scale = match self.settings.scale {
            ScaleSetting::Relative => DifferenceScale::Relative,
            ScaleSetting::Auto | ScaleSetting::Absolute => DifferenceScale::Absolute,
        };
        let level = self.settings.alpha / (self.pairs * self.metric_count);
        let verdict = match self.settings.margin(self.table.name) {
            Some(margin) if pair.is_inside(margin, scale, level) => Verdict::Equivalent,
            // Ranks depend on the other solvers too, which must not outweigh the pair's own record.
            _ if lean < 0.0 && wins > losses => Verdict::A,
            _ if lean > 0.0 && wins < losses => Verdict::B,
            _ => Verdict::Undecided,
        };
        let p = p.max(pair.least_p(lean, self.settings));
        let seed_test = pair.by_seeds().map(|crossed| SeedTest { crossed, lean, p });
        let (problems, difference) = (pair.problems(), pair.difference());
        let p_adjusted = 1.0;
        (
            RankPair { a, b, problems, wins, losses, difference, test, p, p_adjusted, verdict },
            seed_test,
        )
    }
}

/// Raises the p-values where the same seeds serve on all problems, since a few lucky seeds could
/// then favour one solver everywhere.
fn allow_for_seeds(pairs: &mut [RankPair], seed_tests: &[Option<SeedTest>]) {
    let tested = pairs.iter_mut().zip(seed_tests).filter_map(|(pair, test)| Some((pair, (*test)?)));
    let tested: Vec<(&mut RankPair, SeedTest)> = tested.collect();
    let pooled =
        pooled_p(&tested.iter().map(|(pair, test)| ([pair.a, pair.b], *test)).collect::<Vec<_>>());
    for ((pair, test), pooled) in tested.into_iter().zip(pooled) {
        // Both p-values are valid: one from this pair alone, and one that learns from all pairs how
        // much the seeds matter.
        pair.p = test.strict_p(Scope::SuchInstances).min(pooled);
    }
}
