//! The table of ranks from which solvers are compared across problems: the rank of each solver on
//! each problem that has one metric. A *cell* is a solver configuration on one problem, and cells
//! with the same label on different problems are one solver.

use std::collections::HashMap;

use crate::analysis::comparison::Comparison;
use crate::analysis::dataset::MetricId;
use crate::analysis::lists::group_by;
use crate::analysis::pairwise::MetricValues;
use crate::analysis::problem::ProblemAnalysis;
use crate::analysis::ranking::PreliminaryRanking;
use crate::analysis::values::CellValues;
use crate::experiment::AnalysisSettings;
use crate::stats::rank::midranks;

/// The ranks of the cells of one problem on one metric.
pub struct ProblemRanks<'a> {
    pub analysis: &'a ProblemAnalysis,
    pub metric: MetricId,
    /// The rank of each cell, or `None` for a cell without values. Tied cells share a mean rank.
    pub ranks: Vec<Option<f64>>,
    /// The problem's comparisons by their two cells, the lower first. It is filled only if the
    /// metric has a margin of equivalence.
    comparisons: HashMap<(usize, usize), &'a Comparison>,
}

/// A solver's rank on one problem, with the index of the problem in the table and of the cell in
/// it.
#[derive(Clone, Copy)]
pub struct Placing {
    pub problem: usize,
    pub cell: usize,
    pub rank: f64,
}

/// One solver's ranks on all problems.
pub struct SolverRanks<'a> {
    pub label: &'a str,
    /// Its ranks, in the order of the problems.
    pub placings: Vec<Placing>,
}

/// All problems that have one metric, and all solvers with a value of it.
pub struct RankTable<'a> {
    /// The name of the metric.
    pub name: &'a str,
    pub problems: Vec<ProblemRanks<'a>>,
    pub solvers: Vec<SolverRanks<'a>>,
}

/// Solvers that all have results on the same problems, by their indices in a table.
pub struct CompletePart {
    pub solvers: Vec<usize>,
    pub problems: Vec<usize>,
}

impl<'a> ProblemRanks<'a> {
    pub fn new(
        problem: &'a ProblemAnalysis,
        metric: MetricId,
        settings: &AnalysisSettings,
    ) -> Self {
        // A cell's step is its position in the problem's ranking, where tied cells share one step.
        let steps = match problem.family.results.iter().find(|result| result.metric == metric) {
            Some(result) => result.ranking.steps.clone(),
            // Crashes that were too few to compare on this problem still count across them.
            None => {
                let metric_values = MetricValues::of(&problem.data, metric, settings);
                let preliminary =
                    PreliminaryRanking::new(&metric_values.cells, metric_values.basis, || {
                        problem.order.clone()
                    });
                preliminary.ranking(std::iter::empty()).steps
            }
        };
        let known: Vec<f64> = steps.iter().flatten().map(|&step| step as f64).collect();
        let mut ranks = midranks(&known).ranks.into_iter();
        let mut comparisons = HashMap::new();
        if settings.margin(problem.data.metric_name(metric)).is_some() {
            comparisons
                .extend(problem.comparisons(metric).map(|c| ((c.a.min(c.b), c.a.max(c.b)), c)));
        }
        // The midranks cover only the cells that have a step, in the order of the cells.
        let ranks = steps.iter().map(|step| step.and_then(|_| ranks.next())).collect();
        Self { analysis: problem, metric, ranks, comparisons }
    }

    pub fn comparison(&self, a: usize, b: usize) -> Option<&'a Comparison> {
        self.comparisons.get(&(a.min(b), a.max(b))).copied()
    }
}

impl<'a> RankTable<'a> {
    /// Makes the table from the problems that rank at least two cells. Returns `None` unless at
    /// least two solvers have two such problems each.
    pub fn new(name: &'a str, mut problems: Vec<ProblemRanks<'a>>) -> Option<Self> {
        problems.retain(|problem| problem.ranks.iter().flatten().count() > 1);
        let mut placings = Vec::new();
        for (number, problem) in problems.iter().enumerate() {
            for (cell, (cell_data, rank)) in
                problem.analysis.data.cells.iter().zip(&problem.ranks).enumerate()
            {
                placings.extend(rank.map(|rank| {
                    (cell_data.label.as_str(), Placing { problem: number, cell, rank })
                }));
            }
        }
        let solvers: Vec<SolverRanks<'_>> = group_by(placings)
            .into_iter()
            .map(|(label, placings)| SolverRanks { label, placings })
            .collect();
        let solvers_on_several = solvers.iter().filter(|solver| solver.placings.len() > 1).count();
        (solvers_on_several > 1).then_some(Self { name, problems, solvers })
    }

    /// Returns each solver's ranks as its values, with the problems in the place of instances.
    pub fn values(&self) -> Vec<CellValues> {
        let of_solver = |solver: &SolverRanks<'_>| {
            let mut values = CellValues::default();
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
        Some(
            placings[placings.binary_search_by_key(&problem, |placing| placing.problem).ok()?].rank,
        )
    }

    /// Returns a part of the table without missing entries: all solvers on the problems that they
    /// all have, if that keeps half of the problems; or else the solvers that have every problem.
    pub fn complete_part(&self) -> CompletePart {
        let (solvers, problems) = (0..self.solvers.len(), 0..self.problems.len());
        let has_all_solvers = |&problem: &usize| {
            self.problems[problem].ranks.iter().flatten().count() == solvers.len()
        };
        let shared: Vec<usize> = problems.clone().filter(has_all_solvers).collect();
        if shared.len() >= problems.len().div_ceil(2).max(2) {
            return CompletePart { solvers: solvers.collect(), problems: shared };
        }
        let has_all_problems =
            |&solver: &usize| self.solvers[solver].placings.len() == problems.len();
        CompletePart {
            solvers: solvers.filter(has_all_problems).collect(),
            problems: problems.collect(),
        }
    }

    /// Returns the placings of `a` and `b` on each problem that both have.
    pub fn meetings(&self, a: usize, b: usize) -> Vec<[Placing; 2]> {
        let others = &self.solvers[b].placings;
        let meeting = |placing: &Placing| {
            Some([
                *placing,
                others
                    [others.binary_search_by_key(&placing.problem, |other| other.problem).ok()?],
            ])
        };
        self.solvers[a].placings.iter().filter_map(meeting).collect()
    }
}
