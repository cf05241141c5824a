//! Finds which parameters of a solver matter, alone and in pairs, and how much is noise. It splits
//! the variance between the means of the solver's cells, as an analysis of variance does. A *cell*
//! is one configuration of a solver on one problem.
//!
//! `response` works out the means, `parameters` the values of the parameters, and
//! `stats::sensitivity` the shares. A *factor* is a parameter, or several that move together so
//! that their effects cannot be separated.

mod parameters;
mod response;

pub use parameters::{Class, SweptParameter};

use self::response::Response;
use super::dataset::{MetricId, ProblemData};
use super::lists::group_by;
use super::metric_result::MetricResult;
use crate::rng::Rng;
use crate::sorting::StableSort;
use crate::stats::sensitivity::{VarianceFactor, VarianceShare, VarianceSource, shares};

/// A solver with more cells than this is analysed on a random sample of them.
const MOST_CELLS: usize = 4_000;
/// Beyond this many parameters, there are too many pairs.
const MOST_PARAMETERS: usize = 100;

/// The importance of one solver's parameters on one problem, for the first metric on which its
/// cells differ.
pub struct Importance {
    pub solver: String,
    pub metric: MetricId,
    /// The cells that were used, by their indices in the problem.
    pub cells: Vec<usize>,
    pub parameters: Vec<SweptParameter>,
    /// For each factor, the indices of its parameters in `parameters`.
    pub factors: Vec<Vec<usize>>,
    /// The shares of the variance between the cells' means.
    pub shares: Vec<VarianceShare>,
    pub is_of_logarithms: bool,
    /// The number of trials without a result, which count as the worst.
    pub lost: usize,
}

impl Importance {
    /// Returns up to two results for each solver: one for a time and one for another metric, since
    /// other results must not depend on measured times.
    pub fn all(problem: &ProblemData, results: &[MetricResult], alpha: f64) -> Vec<Self> {
        let swept = problem.cells.iter().enumerate().filter(|numbered| !numbered.1.axes.is_empty());
        let mut all = Vec::new();
        for (solver, mut cells) in group_by(swept.map(|(index, cell)| (&cell.solver, index))) {
            if cells.len() > MOST_CELLS {
                Rng::new(0).shuffle(&mut cells);
                cells.truncate(MOST_CELLS);
                cells.sort_unstable();
            }
            let mut found: Vec<Self> = Vec::new();
            for result in results {
                let is_timed = problem.is_timed(result.metric);
                if found.iter().all(|importance| problem.is_timed(importance.metric) != is_timed) {
                    found.extend(Self::of(problem, solver, &cells, result, alpha));
                }
            }
            all.extend(found);
        }
        all
    }

    fn of(
        problem: &ProblemData,
        solver: &str,
        cells: &[usize],
        result: &MetricResult,
        alpha: f64,
    ) -> Option<Self> {
        let response = Response::of(problem, cells, result)?;
        let parameters = SweptParameter::all(problem, &response.cells);
        (1..=MOST_PARAMETERS).contains(&parameters.len()).then_some(())?;
        let factors = parameters::inseparable(&parameters);
        // The first parameter of a factor has the most values, and stands for the others.
        let finest = |group: &Vec<usize>| parameters[group[0]].factor();
        let design: Vec<VarianceFactor> = factors.iter().map(finest).collect();
        let shares = shares(&design, &response.means, response.noise, alpha);
        (!shares.is_empty()).then(|| Self {
            solver: solver.to_owned(),
            metric: result.metric,
            cells: response.cells,
            parameters,
            factors,
            shares,
            is_of_logarithms: response.is_of_logarithms,
            lost: response.lost,
        })
    }

    pub fn names_of(&self, factor: usize) -> Vec<&str> {
        let mut names =
            Vec::from_iter(self.factors[factor].iter().map(|&index| &*self.parameters[index].name));
        names.sort_unstable();
        names
    }

    /// Names a source of variance as importance.csv does: `a`, `a+b` for inseparable parameters,
    /// and `a:b` for an interaction.
    pub fn name(&self, source: VarianceSource) -> String {
        let of_factor = |factor| self.names_of(factor).join("+");
        match source {
            VarianceSource::Alone(factor) => of_factor(factor),
            VarianceSource::Pair(first, second) => {
                format!("{}:{}", of_factor(first), of_factor(second))
            }
            VarianceSource::Noise => "noise".to_owned(),
            VarianceSource::Rest => "unexplained".to_owned(),
        }
    }

    /// Returns a factor's own share plus the shares of its interactions.
    pub fn total(&self, factor: usize) -> f64 {
        let has_part = |share: &&VarianceShare| match share.source {
            VarianceSource::Alone(alone) => alone == factor,
            VarianceSource::Pair(first, second) => first == factor || second == factor,
            VarianceSource::Noise | VarianceSource::Rest => false,
        };
        self.shares.iter().filter(has_part).map(|share| share.value).sum()
    }

    /// Whether the cells are too few or too noisy to tell any share.
    pub fn is_unknown(&self) -> bool {
        // An importance has at least one share.
        self.shares[0].value.is_nan()
    }

    /// Returns the factors, the most important first.
    pub fn ranked(&self) -> Vec<usize> {
        let mut factors: Vec<usize> = (0..self.factors.len()).collect();
        factors.stable_sort_by(|&a, &b| self.total(b).total_cmp(&self.total(a)));
        factors
    }
}
