//! Solvers across problems: Friedman's test, then Nemenyi's for pairs.

use super::ProblemAnalysis;
use super::effects::group_by;
use super::verdict::Verdict;
use crate::stats::friedman::Friedman;
use crate::stats::proportion::fair_coin;

/// With more solvers than this, only the best-ranked one is listed against the others.
const ALL_PAIRS_SOLVERS: usize = 30;
const MOST_PAIRS: usize = 1_000;

pub struct Ranking {
    pub metric: String,
    pub problems: usize,
    /// Those that ran on every problem, with their mean ranks, best first.
    pub solvers: Vec<(String, f64)>,
    /// Friedman's, and the same guarded for few problems and adjusted for the number of metrics.
    pub p: f64,
    pub p_adjusted: f64,
    pub critical_difference: f64,
    pub pairs: Vec<RankPair>,
}

pub struct RankPair {
    pub a: usize,
    pub b: usize,
    pub p: f64,
    pub p_adjusted: f64,
    pub verdict: Verdict,
}

/// One ranking for each metric that two or more problems have.
pub fn rankings(problems: &[ProblemAnalysis], alpha: f64) -> Vec<Ranking> {
    // A problem that repeats another is no further evidence.
    let problems: Vec<&ProblemAnalysis> =
        problems.iter().filter(|problem| !problem.data.repeats).collect();
    let metrics = problems.iter().flat_map(|&problem| {
        problem
            .metrics
            .iter()
            .map(move |&metric| (problem.data.metric_name(metric), (problem, metric)))
    });
    let mut tables = Vec::new();
    for (name, having) in group_by(metrics) {
        let scores = having.iter().flat_map(|&(problem, metric)| {
            let cells = problem.data.cells.iter().zip(&problem.summaries);
            cells.map(move |(cell, summary)| (&cell.label, summary.badness(&problem.data, metric)))
        });
        let mut solvers = group_by(scores);
        solvers.retain(|(_, scores)| scores.len() == having.len());
        if having.len() >= 2 && solvers.len() >= 2 {
            tables.push((name, solvers));
        }
    }
    let family = tables.len() as f64;
    tables.into_iter().map(|(metric, solvers)| rank(metric, &solvers, family, alpha)).collect()
}

fn rank(metric: &str, scores: &[(&String, Vec<f64>)], family: f64, alpha: f64) -> Ranking {
    let problems = scores[0].1.len();
    let block = |problem: usize| scores.iter().map(|(_, scores)| scores[problem]).collect();
    let friedman = Friedman::test(&(0..problems).map(block).collect::<Vec<_>>());
    let labels = scores.iter().map(|(label, _)| (*label).clone());
    let mut solvers: Vec<(String, f64)> = labels.zip(friedman.mean_ranks.iter().copied()).collect();
    solvers.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
    // Both tests are approximate; full agreement of all problems is the most that ranks can show.
    let least_p = (1..problems)
        .fold(1.0, |p, _| p / (2..=solvers.len().min(20)).map(|k| k as f64).product::<f64>());
    // For two solvers both are a rough sign test, which errs too often on few problems.
    let wins = |a: usize, b: usize| {
        scores[a].1.iter().zip(&scores[b].1).filter(|(a, b)| a < b).count() as u64
    };
    let exact = if solvers.len() == 2 { fair_coin(wins(0, 1), wins(1, 0)) } else { 0.0 };
    let p_adjusted = (friedman.p.max(least_p).max(exact) * family).min(1.0);
    let firsts = if solvers.len() <= ALL_PAIRS_SOLVERS { solvers.len() } else { 1 };
    let pair = |(a, b): (usize, usize)| {
        let p = friedman.nemenyi(solvers[a].1 - solvers[b].1);
        let p_adjusted = (p * family).clamp(p_adjusted, 1.0);
        RankPair {
            a,
            b,
            p,
            p_adjusted,
            verdict: if p_adjusted <= alpha { Verdict::A } else { Verdict::Undecided },
        }
    };
    let count = solvers.len();
    let pairs = (0..firsts).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
    Ranking {
        metric: metric.to_owned(),
        problems,
        p: friedman.p,
        p_adjusted,
        critical_difference: friedman.critical_difference(alpha / family),
        pairs: pairs.take(MOST_PAIRS).map(pair).collect(),
        solvers,
    }
}
