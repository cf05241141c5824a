//! Where each solver stands on each problem that has a metric.

use std::collections::HashMap;

use crate::analysis::contest::{Comparison, Reading};
use crate::analysis::dataset::MetricId;
use crate::analysis::effects::group_by;
use crate::analysis::problem::ProblemAnalysis;
use crate::analysis::standing::Seeding;
use crate::analysis::values::Values;
use crate::experiment::Settings;
use crate::stats::rank::midranks;

/// One problem's part in a ranking.
pub struct ProblemRanks<'a> {
    pub analysis: &'a ProblemAnalysis,
    pub metric: MetricId,
    /// The rank of each of its cells; `None` for one without values.
    pub ranks: Vec<Option<f64>>,
    /// Its comparisons, by their cells in ascending order. Only a margin needs them.
    comparisons: HashMap<(usize, usize), &'a Comparison>,
}

/// A solver's cell on a problem.
#[derive(Clone, Copy)]
pub struct Placing {
    pub problem: usize,
    pub cell: usize,
    pub rank: f64,
}

pub struct Solver<'a> {
    pub label: &'a str,
    /// In the order of the problems.
    pub placings: Vec<Placing>,
}

/// All problems that have one metric, and all solvers with a value of it.
pub struct RankTable<'a> {
    pub name: &'a str,
    pub problems: Vec<ProblemRanks<'a>>,
    pub solvers: Vec<Solver<'a>>,
}

/// Solvers that all have results on the same problems, by their places in a table.
pub struct CompletePart {
    pub solvers: Vec<usize>,
    pub problems: Vec<usize>,
}

impl<'a> ProblemRanks<'a> {
    pub fn new(problem: &'a ProblemAnalysis, metric: MetricId, settings: &Settings) -> Self {
        let steps = match problem.family.results.iter().find(|result| result.metric == metric) {
            Some(result) => result.standing.steps.clone(),
            // Crashes that were too few to compare on this problem still count across them.
            None => {
                let reading = Reading::of(&problem.data, metric, settings);
                let seeding = Seeding::new(&reading.cells, reading.basis, || problem.order.clone());
                seeding.standing(std::iter::empty()).steps
            }
        };
        let known: Vec<f64> = steps.iter().flatten().map(|&step| step as f64).collect();
        let mut ranks = midranks(&known).ranks.into_iter();
        let mut comparisons = HashMap::new();
        if settings.margin(problem.data.metric_name(metric)).is_some() {
            comparisons
                .extend(problem.comparisons(metric).map(|c| ((c.a.min(c.b), c.a.max(c.b)), c)));
        }
        let ranks = steps.iter().map(|step| step.and_then(|_| ranks.next())).collect();
        Self { analysis: problem, metric, ranks, comparisons }
    }

    pub fn comparison(&self, a: usize, b: usize) -> Option<&'a Comparison> {
        self.comparisons.get(&(a.min(b), a.max(b))).copied()
    }
}

impl<'a> RankTable<'a> {
    /// `None` unless two solvers each meet others on two problems.
    pub fn new(name: &'a str, mut problems: Vec<ProblemRanks<'a>>) -> Option<Self> {
        problems.retain(|problem| problem.ranks.iter().flatten().count() > 1);
        let mut placings = Vec::new();
        for (number, problem) in problems.iter().enumerate() {
            for (cell, (own, rank)) in
                problem.analysis.data.cells.iter().zip(&problem.ranks).enumerate()
            {
                placings.extend(
                    rank.map(|rank| (own.label.as_str(), Placing { problem: number, cell, rank })),
                );
            }
        }
        let solvers: Vec<Solver<'_>> = group_by(placings)
            .into_iter()
            .map(|(label, placings)| Solver { label, placings })
            .collect();
        let regulars = solvers.iter().filter(|solver| solver.placings.len() > 1).count();
        (regulars > 1).then_some(Self { name, problems, solvers })
    }

    /// Each solver's ranks, with the problems in the place of instances.
    pub fn values(&self) -> Vec<Values> {
        let of_solver = |solver: &Solver<'_>| {
            let mut values = Values::default();
            solver
                .placings
                .iter()
                .for_each(|placing| values.push(placing.problem as u32, [placing.rank]));
            values
        };
        self.solvers.iter().map(of_solver).collect()
    }

    pub fn rank(&self, solver: usize, problem: usize) -> Option<f64> {
        let placings = &self.solvers[solver].placings;
        Some(placings[placings.binary_search_by_key(&problem, |own| own.problem).ok()?].rank)
    }

    /// Solvers and problems without a gap: all solvers, on the problems that they all have, if
    /// that keeps half of the problems; or else the solvers that have every problem.
    pub fn complete_part(&self) -> CompletePart {
        let (solvers, problems) = (0..self.solvers.len(), 0..self.problems.len());
        let has_all_solvers =
            |&own: &usize| self.problems[own].ranks.iter().flatten().count() == solvers.len();
        let shared: Vec<usize> = problems.clone().filter(has_all_solvers).collect();
        if shared.len() >= problems.len().div_ceil(2).max(2) {
            return CompletePart { solvers: solvers.collect(), problems: shared };
        }
        let has_all_problems = |&own: &usize| self.solvers[own].placings.len() == problems.len();
        CompletePart {
            solvers: solvers.filter(has_all_problems).collect(),
            problems: problems.collect(),
        }
    }

    /// The placings of `a` and `b` on each problem that both have.
    pub fn meetings(&self, a: usize, b: usize) -> Vec<[Placing; 2]> {
        let others = &self.solvers[b].placings;
        let meeting = |own: &Placing| {
            Some([
                *own,
                others[others.binary_search_by_key(&own.problem, |other| other.problem).ok()?],
            ])
        };
        self.solvers[a].placings.iter().filter_map(meeting).collect()
    }
}
