//! Solvers across problems. A solver's rank on a problem is its place in that problem's standing.

mod duel;
mod instances;
mod pairs;
mod table;

use std::collections::BTreeSet;

pub use instances::on_instances;
pub use pairs::{PairTest, RankPair};

use self::pairs::{Judge, sweep_decides};
use self::table::{ProblemRanks, RankTable};
use super::contest::{ALL_PAIRS_CELLS, CHALLENGES, Scheme};
use super::dataset::MetricId;
use super::effects::group_by;
use super::problem::ProblemAnalysis;
use super::standing::{Basis, Evidence, Lead, Seeding, Standing, mean_ranks};
use super::verdict::Verdict;
use crate::experiment::Settings;
use crate::sorting::StableSort;

/// A solver's missing problems are named up to this many.
const MISSING_NAMED: usize = 20;

pub struct Ranking {
    pub metric: String,
    pub is_timed: bool,
    /// Without one, the lowest values have the first rank.
    pub has_direction: bool,
    pub problems: usize,
    /// As they stand, the best first. Everything else here refers to them by these places.
    pub solvers: Vec<RankedSolver>,
    pub baseline: Option<usize>,
    /// Friedman's statistic and p-value, of the part of the table without gaps, or NaN; and the
    /// p-value guarded for few problems and adjusted for the number of metrics.
    pub statistic: f64,
    pub p: f64,
    pub p_adjusted: f64,
    /// Nemenyi's, for the same part.
    pub critical_difference: f64,
    pub test: PairTest,
    /// In each, `a` stands above `b`.
    pub pairs: Vec<RankPair>,
    /// Solvers of which each beats the next, and the last the first.
    pub circle: Option<Vec<usize>>,
}

pub struct RankedSolver {
    pub label: String,
    pub mean_rank: f64,
    pub problems: usize,
    /// The first of the problems on which it has no value.
    pub missing: Vec<String>,
}

impl Ranking {
    /// Whether it is over the instances of one problem, which then stand where problems do.
    pub fn is_on_instances(&self) -> bool {
        self.test == PairTest::OfProblem
    }

    /// The solver that all others were compared with, unless all pairs were compared.
    pub fn hub(&self) -> Option<usize> {
        self.baseline.or((self.solvers.len() > ALL_PAIRS_CELLS).then_some(0))
    }
}

/// One ranking for each metric that two or more problems have.
pub fn rankings(problems: &[ProblemAnalysis], settings: &Settings) -> Vec<Ranking> {
    // A problem that repeats another is no further evidence.
    let problems: Vec<&ProblemAnalysis> = problems.iter().filter(|own| !own.data.repeats).collect();
    if problems.len() < 2 {
        return Vec::new();
    }
    let is_chosen = |metric: MetricId| metric != MetricId::Failed || !settings.metrics.is_empty();
    let mut ranks = Vec::new();
    for &problem in &problems {
        for &metric in problem.metrics.iter().filter(|&&metric| is_chosen(metric)) {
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

/// The table of crashes, if enough problems have some for a verdict.
fn crashes<'a>(
    problems: &[&'a ProblemAnalysis],
    metrics: usize,
    settings: &Settings,
) -> Option<RankTable<'a>> {
    let crashed = problems.iter().filter(|problem| problem.data.has_crashes()).count();
    if crashed < 2 || !problems.iter().all(|problem| problem.data.has(MetricId::Failed)) {
        return None;
    }
    let ranks =
        problems.iter().map(|problem| ProblemRanks::new(problem, MetricId::Failed, settings));
    let table = RankTable::new("failed", ranks.collect())?;
    let comparisons = scheme(&table, settings).size(table.solvers.len()) * metrics as f64;
    sweep_decides(crashed, comparisons, settings.alpha).then_some(table)
}

fn scheme(table: &RankTable<'_>, settings: &Settings) -> Scheme {
    let baseline =
        table.solvers.iter().position(|own| Some(own.label) == settings.baseline.as_deref());
    Scheme::new(table.solvers.len(), baseline)
}

fn rank(table: &RankTable<'_>, metrics: f64, settings: &Settings) -> Ranking {
    let (scheme, values) = (scheme(table, settings), table.values());
    let judge = Judge::new(table, scheme, metrics, settings);
    let seeding = Seeding::new(&values, Basis::Ranks, || {
        let mut by_label: Vec<usize> = (0..table.solvers.len()).collect();
        by_label.stable_sort_by_key(|&solver| table.solvers[solver].label);
        by_label
    });
    let (standing, pairs) = hold(&judge, scheme, &seeding);
    let places = places_in(&standing.order);
    let mut pairs: Vec<RankPair> = pairs.into_iter().map(|own| own.by_places(&places)).collect();
    pairs.stable_sort_by_key(|pair| (pair.a, pair.b));
    let has_direction =
        table.problems.iter().all(|one| one.analysis.data.has_direction(one.metric));
    if !has_direction {
        pairs.iter_mut().for_each(|pair| pair.verdict = pair.verdict.without_direction());
    }
    let mean_ranks = mean_ranks(&values);
    let omnibus = judge.omnibus.as_ref();
    Ranking {
        metric: table.name.to_owned(),
        is_timed: table.problems.iter().any(|own| own.analysis.data.is_timed(own.metric)),
        has_direction,
        problems: table.problems.len(),
        solvers: standing.order.iter().map(|&own| ranked(table, own, mean_ranks[own])).collect(),
        baseline: scheme.baseline().map(|own| places[own]),
        statistic: omnibus.map_or(f64::NAN, |own| own.friedman.statistic),
        p: omnibus.map_or(f64::NAN, |own| own.friedman.p),
        p_adjusted: omnibus.map_or(f64::NAN, |own| own.p_adjusted),
        critical_difference: omnibus
            .map_or(f64::NAN, |own| own.friedman.critical_difference(settings.alpha / metrics)),
        test: judge.test,
        pairs,
        circle: standing
            .circles
            .first()
            .map(|circle| circle.iter().map(|&own| places[own]).collect()),
    }
}

/// For each solver, where it stands in `order`.
fn places_in(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &solver)| places[solver] = place);
    places
}

/// Tests the pairs of the scheme. Whoever then stands first among many has met all the others.
fn hold(judge: &Judge<'_>, scheme: Scheme, seeding: &Seeding) -> (Standing, Vec<RankPair>) {
    let lead = |pair: &RankPair| {
        let evidence = Evidence::Test { p: pair.p };
        match pair.verdict {
            Verdict::A => Some(Lead { ahead: pair.a, behind: pair.b, evidence }),
            Verdict::B => Some(Lead { ahead: pair.b, behind: pair.a, evidence }),
            _ => None,
        }
    };
    let mut standing = seeding.standing(std::iter::empty());
    let (mut met, mut judged) = (BTreeSet::new(), Vec::new());
    for _ in 0..CHALLENGES {
        let pairs = scheme.pairs(standing.order.len(), standing.order[0]);
        let before = met.len();
        met.extend(pairs.into_iter().map(|(a, b)| (a.min(b), a.max(b))));
        if met.len() == before {
            break;
        }
        judged = judge.judge(&met.iter().copied().collect::<Vec<_>>());
        standing = seeding.standing(judged.iter().filter_map(lead));
    }
    (standing, judged)
}

fn ranked(table: &RankTable<'_>, solver: usize, mean_rank: f64) -> RankedSolver {
    let own = &table.solvers[solver];
    let lacks = |&problem: &usize| table.rank(solver, problem).is_none();
    let missing = (0..table.problems.len()).filter(lacks).take(MISSING_NAMED);
    RankedSolver {
        label: own.label.to_owned(),
        mean_rank,
        problems: own.placings.len(),
        missing: missing
            .map(|problem| table.problems[problem].analysis.data.label.clone())
            .collect(),
    }
}
