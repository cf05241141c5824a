//! Ranks the solvers across problems, and tests their differences. `analyse` calls [`rankings`]
//! with the analysed problems. A solver's rank on a problem is its place in that problem's own
//! ranking. A *solver* here is one configuration, which is matched between problems by its label.
//! `alpha` is the significance level.
//!
//! - `table` collects the rank of each solver on each problem.
//! - `solver_pair` compares two solvers over the problems that both have.
//! - `pair_tests` chooses the test, and corrects for the number of pairs.
//! - `instances` ranks over the instances instead, where there is only one problem.

mod instances;
mod pair_tests;
mod solver_pair;
mod table;

use std::collections::BTreeSet;

pub use instances::on_instances;
pub use pair_tests::{PairTest, RankPair};

use self::pair_tests::{PairTester, sweep_decides};
use self::table::{ProblemRanks, RankTable};
use super::dataset::MetricId;
use super::lists::group_by;
use super::pairwise::MOST_ROUNDS;
use super::problem::ProblemAnalysis;
use super::ranking::{Basis, CellRanking, ClearLead, LeadEvidence, PreliminaryRanking, mean_ranks};
use super::rivals::{ALL_PAIRS_CELLS, Scheme};
use super::verdict::Verdict;
use crate::experiment::AnalysisSettings;
use crate::sorting::StableSort;

/// At most this many of the problems that a solver lacks are named.
const MISSING_NAMED: usize = 20;

/// The solvers ranked over all problems on one metric.
pub struct OverallRanking {
    pub metric: String,
    /// Whether the metric is a measured time, which differs from run to run.
    pub is_timed: bool,
    /// Whether it is known which values are better. If not, the lowest have the first rank.
    pub has_direction: bool,
    pub problems: usize,
    /// The solvers, the best first. The other fields refer to them by their indices here.
    pub solvers: Vec<RankedSolver>,
    pub baseline: Option<usize>,
    /// Friedman's statistic, of the part of the table without missing entries, or NaN.
    pub statistic: f64,
    /// The p-value of Friedman's test.
    pub p: f64,
    /// That p-value, raised for few problems and adjusted for the number of metrics.
    pub p_adjusted: f64,
    /// Nemenyi's critical difference of mean ranks, for the same part of the table.
    pub critical_difference: f64,
    pub test: PairTest,
    /// The pairs that were tested. In each, `a` is ranked above `b`.
    pub pairs: Vec<RankPair>,
    /// A cycle of solvers in which each beats the next, and the last beats the first.
    pub circle: Option<Vec<usize>>,
}

pub struct RankedSolver {
    pub label: String,
    pub mean_rank: f64,
    /// The number of problems on which the solver has a value.
    pub problems: usize,
    /// The labels of the first few problems on which it has none.
    pub missing: Vec<String>,
}

impl OverallRanking {
    /// Whether the ranking is over the instances of one problem, which then take the place of
    /// problems.
    pub fn is_on_instances(&self) -> bool {
        self.test == PairTest::OfProblem
    }

    /// Returns the solver that all others were compared with, unless all pairs were compared. That
    /// is the baseline, or the first solver where there are too many for all pairs.
    pub fn hub(&self) -> Option<usize> {
        self.baseline.or((self.solvers.len() > ALL_PAIRS_CELLS).then_some(0))
    }
}

/// Returns one ranking for each metric that two or more problems have.
pub fn rankings(problems: &[ProblemAnalysis], settings: &AnalysisSettings) -> Vec<OverallRanking> {
    // A problem that repeats another is no further evidence.
    let problems: Vec<&ProblemAnalysis> =
        problems.iter().filter(|problem| !problem.data.repeats).collect();
    if problems.len() < 2 {
        return Vec::new();
    }
    // Unless the user has chosen the metrics, `crashes` below decides whether crashes are ranked.
    let is_ranked = |metric: MetricId| metric != MetricId::Failed || !settings.metrics.is_empty();
    let mut ranks = Vec::new();
    for &problem in &problems {
        for &metric in problem.metrics.iter().filter(|&&metric| is_ranked(metric)) {
            ranks.push((
                problem.data.metric_name(metric),
                ProblemRanks::new(problem, metric, settings),
            ));
        }
    }
    let mut tables: Vec<RankTable<'_>> = group_by(ranks)
        .into_iter()
        .filter_map(|(name, ranks)| RankTable::new(name, ranks))
        .collect();
    if settings.metrics.is_empty() {
        tables.extend(crashes(&problems, tables.len() + 1, settings));
    }
    tables.iter().map(|table| rank(table, tables.len() as f64, settings)).collect()
}

/// Returns the ranks by crashes, if enough problems have crashes for a verdict. `metric_count` is
/// the number of metrics that would then share `alpha`.
fn crashes<'a>(
    problems: &[&'a ProblemAnalysis],
    metric_count: usize,
    settings: &AnalysisSettings,
) -> Option<RankTable<'a>> {
    let crashed = problems.iter().filter(|problem| problem.data.has_crashes()).count();
    // A problem lacks the built-in metric if its file has a column of its own called `failed`.
    if crashed < 2 || !problems.iter().all(|problem| problem.data.has(MetricId::Failed)) {
        return None;
    }
    let ranks =
        problems.iter().map(|problem| ProblemRanks::new(problem, MetricId::Failed, settings));
    let table = RankTable::new("failed", ranks.collect())?;
    let comparisons = scheme(&table, settings).size(table.solvers.len()) * metric_count as f64;
    sweep_decides(crashed, comparisons, settings.alpha).then_some(table)
}

fn scheme(table: &RankTable<'_>, settings: &AnalysisSettings) -> Scheme {
    let baseline =
        table.solvers.iter().position(|solver| Some(solver.label) == settings.baseline.as_deref());
    Scheme::new(table.solvers.len(), baseline)
}

/// Ranks the solvers of one table. `metrics` is the number of tables that share `alpha`.
fn rank(table: &RankTable<'_>, metric_count: f64, settings: &AnalysisSettings) -> OverallRanking {
    let (scheme, values) = (scheme(table, settings), table.values());
    let tester = PairTester::new(table, scheme, metric_count, settings);
    let preliminary = PreliminaryRanking::new(&values, Basis::Ranks, || {
        let mut by_label: Vec<usize> = (0..table.solvers.len()).collect();
        by_label.stable_sort_by_key(|&solver| table.solvers[solver].label);
        by_label
    });
    let (ranking, pairs) = test_and_rank(&tester, scheme, &preliminary);
    let places = places_in(&ranking.order);
    let mut pairs: Vec<RankPair> = pairs.into_iter().map(|pair| pair.by_places(&places)).collect();
    pairs.stable_sort_by_key(|pair| (pair.a, pair.b));
    let has_direction =
        table.problems.iter().all(|one| one.analysis.data.has_direction(one.metric));
    if !has_direction {
        pairs.iter_mut().for_each(|pair| pair.verdict = pair.verdict.without_direction());
    }
    let mean_ranks = mean_ranks(&values);
    let omnibus = tester.omnibus.as_ref();
    OverallRanking {
        metric: table.name.to_owned(),
        is_timed: table
            .problems
            .iter()
            .any(|problem| problem.analysis.data.is_timed(problem.metric)),
        has_direction,
        problems: table.problems.len(),
        solvers: ranking
            .order
            .iter()
            .map(|&solver| ranked_solver(table, solver, mean_ranks[solver]))
            .collect(),
        baseline: scheme.baseline().map(|solver| places[solver]),
        statistic: omnibus.map_or(f64::NAN, |omnibus| omnibus.friedman.statistic),
        p: omnibus.map_or(f64::NAN, |omnibus| omnibus.friedman.p),
        p_adjusted: omnibus.map_or(f64::NAN, |omnibus| omnibus.p_adjusted),
        critical_difference: omnibus.map_or(f64::NAN, |omnibus| {
            omnibus.friedman.critical_difference(settings.alpha / metric_count)
        }),
        test: tester.test,
        pairs,
        circle: ranking
            .cycles
            .first()
            .map(|circle| circle.iter().map(|&solver| places[solver]).collect()),
    }
}

/// Returns the index of each solver in `order`.
fn places_in(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &solver)| places[solver] = place);
    places
}

/// Tests the pairs of the scheme, and ranks the solvers. Where only the best is compared with the
/// rest and the tests put another solver first, that one is tested against the rest too.
fn test_and_rank(
    tester: &PairTester<'_>,
    scheme: Scheme,
    preliminary: &PreliminaryRanking,
) -> (CellRanking, Vec<RankPair>) {
    let lead = |pair: &RankPair| {
        let evidence = LeadEvidence::Test { p: pair.p };
        match pair.verdict {
            Verdict::A => Some(ClearLead { ahead: pair.a, behind: pair.b, evidence }),
            Verdict::B => Some(ClearLead { ahead: pair.b, behind: pair.a, evidence }),
            _ => None,
        }
    };
    let mut ranking = preliminary.ranking(std::iter::empty());
    let (mut tested, mut judged_pairs) = (BTreeSet::new(), Vec::new());
    for _ in 0..MOST_ROUNDS {
        let pairs = scheme.pairs(ranking.order.len(), ranking.order[0]);
        let before = tested.len();
        tested.extend(pairs.into_iter().map(|(a, b)| (a.min(b), a.max(b))));
        if tested.len() == before {
            break;
        }
        judged_pairs = tester.judge(&tested.iter().copied().collect::<Vec<_>>());
        ranking = preliminary.ranking(judged_pairs.iter().filter_map(lead));
    }
    (ranking, judged_pairs)
}

fn ranked_solver(table: &RankTable<'_>, solver: usize, mean_rank: f64) -> RankedSolver {
    let ranks = &table.solvers[solver];
    let lacks = |&problem: &usize| table.rank(solver, problem).is_none();
    let missing = (0..table.problems.len()).filter(lacks).take(MISSING_NAMED);
    RankedSolver {
        label: ranks.label.to_owned(),
        mean_rank,
        problems: ranks.placings.len(),
        missing: missing
            .map(|problem| table.problems[problem].analysis.data.label.clone())
            .collect(),
    }
}
