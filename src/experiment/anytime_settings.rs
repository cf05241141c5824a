//! The keys of `[analysis]` that set up the anytime analysis, which looks at how a trial's best
//! cost improves while it runs.
//!
//! A *target* is a cost, or a gap to the best known value, and the analysis asks when each trial
//! reached it. A *budget* here is a number of evaluations or seconds at which the cost so far is
//! read. The *anytime score* sums up how early a trial reaches the targets. None of these keys
//! changes what a trial does.

use serde::{Deserialize, Serialize};
use toml::de::DeTable;

use super::cells::{InstanceCell, ProblemCell};
use super::source::{ExperimentSource, elements};
use crate::error::Result;
use crate::model::metric::GAP;
use crate::model::{Clock, Kind, Meter};
use crate::sorting::StableSort;

/// The targets of a problem with best known values, as shares above those values, unless the file
/// or the problem names others.
const USUAL_GAPS: [f64; 9] = [0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0];
const MOST_TARGETS: usize = 1_000;
/// This limit is low, because the analysis keeps a number for each budget and each trial.
const MOST_BUDGETS: usize = 50;

/// What an anytime score needs, in words.
pub const NEEDS_OF_ANYTIME: &str = "an anytime score needs `targets` in [analysis] or a \
    `best_known` file, and a limit in [budget] or else `budgets` (on time, `time_budgets`)";

/// The targets and budgets that `[analysis]` lists, each in ascending order.
#[derive(Clone, Debug, Default, Serialize)]
pub struct AnytimeSettings {
    targets: Vec<f64>,
    gap_targets: Vec<f64>,
    budgets: Vec<f64>,
    time_budgets: Vec<f64>,
}

/// The targets of one problem, each list from the easiest to the hardest.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Targets {
    pub costs: Vec<f64>,
    pub gaps: Vec<f64>,
    /// Whether the user or the problem chose the targets. Only then is the anytime score compared.
    pub are_chosen: bool,
}

impl Targets {
    pub fn len(&self) -> usize {
        self.costs.len() + self.gaps.len()
    }

    /// Yields each target with the name of its metric, `cost` or `gap`.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let costs = self.costs.iter().map(|&cost| ("cost", cost));
        costs.chain(self.gaps.iter().map(|&gap| (GAP, gap)))
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl AnytimeSettings {
    pub const KEYS: [&str; 4] = ["targets", "gap_targets", "budgets", "time_budgets"];

    pub fn with_budgets(budgets: Vec<f64>) -> Self {
        Self { budgets, ..Self::default() }
    }

    pub(super) fn parse(
        source: &ExperimentSource,
        table: &DeTable<'_>,
        problems: &[ProblemCell],
    ) -> Result<Self> {
        let sorted_list = |key: &str, kind: Kind, most: usize| -> Result<Vec<f64>> {
            let Some(item) = table.get(key) else { return Ok(Vec::new()) };
            if !(1..=most).contains(&elements(item).len()) {
                let title = format!("`{key}` has {} values", elements(item).len());
                return Err(source.error(&item.span(), &title, &format!("give 1 to {most}")));
            }
            let mut numbers = Vec::new();
            for item in elements(item) {
                let value = source.accept(key, &kind, &source.scalar(item)?, &item.span())?;
                // Adding zero turns -0 into 0.
                numbers.extend(value.number().map(|number| number + 0.0));
            }
            numbers.sort_by(f64::total_cmp);
            numbers.dedup();
            Ok(numbers)
        };
        if let Some(item) = table.get("gap_targets").filter(|_| !problems.iter().any(has_gaps)) {
            let advice = "give a problem a `best_known` file, or write costs under `targets`";
            return Err(source.error(&item.span(), "no problem has best known values", advice));
        }
        Ok(Self {
            targets: sorted_list("targets", Kind::Float(-1e300, 1e300), MOST_TARGETS)?,
            gap_targets: sorted_list("gap_targets", Kind::Float(-1e18, 1e18), MOST_TARGETS)?,
            budgets: sorted_list("budgets", super::budget::COUNT, MOST_BUDGETS)?,
            time_budgets: sorted_list("time_budgets", Kind::Float(1e-6, 1e9), MOST_BUDGETS)?,
        })
    }

    /// Returns the targets for `problem`: those in the file, or else the problem's usual ones, or
    /// else the usual gaps.
    pub fn targets(&self, problem: &ProblemCell) -> Targets {
        let (mut costs, mut gaps) = (self.targets.clone(), self.gap_targets.clone());
        if costs.is_empty() && gaps.is_empty() {
            let first = problem.instances.first();
            costs = first.map(|first| first.problem.targets_by_default()).unwrap_or_default();
        }
        let are_chosen = !costs.is_empty() || !gaps.is_empty();
        if !are_chosen {
            gaps = USUAL_GAPS.into();
        }
        gaps.retain(|_| has_gaps(problem));
        // The easiest target comes first: the widest gap, and the worst cost. Badness is the cost
        // with the sign that makes lower better.
        gaps.stable_sort_by(|a, b| b.total_cmp(a));
        let badness = |cost: &f64| problem.direction.badness(*cost);
        costs.stable_sort_by(|a, b| badness(b).total_cmp(&badness(a)));
        Targets { costs, gaps, are_chosen }
    }

    /// Returns the budgets that the file lists in the unit `meter`.
    pub fn budgets(&self, meter: Meter) -> &[f64] {
        match meter {
            Meter::Evaluations => &self.budgets,
            Meter::Seconds => &self.time_budgets,
        }
    }

    /// Returns where the anytime analysis of an instance ends, for all solvers alike: at the
    /// largest budget that the file lists, or else at the largest limit of any solver.
    pub fn horizon(
        &self,
        problem: &ProblemCell,
        instance: &InstanceCell,
        meter: Meter,
    ) -> Option<f64> {
        let limits =
            problem.solvers.iter().filter_map(|solver| meter.limit(solver.budget_on(instance)));
        self.budgets(meter).last().copied().or_else(|| limits.reduce(f64::max))
    }

    /// Whether an anytime score in the unit `meter` can be computed on `problem`.
    pub fn has_score(&self, problem: &ProblemCell, meter: Meter) -> bool {
        let horizon =
            problem.instances.first().and_then(|first| self.horizon(problem, first, meter));
        horizon.is_some() && !self.targets(problem).is_empty()
    }

    /// The names of the times and anytime scores, which the analysis adds to the metrics of
    /// `problem`.
    pub fn derived_metrics(&self, problem: &ProblemCell) -> Vec<&'static str> {
        let meters = Meter::ALL.into_iter().filter(|&meter| self.has_score(problem, meter));
        let times = Clock::ALL.map(Clock::name);
        times.into_iter().chain(meters.map(Meter::score_name)).collect()
    }
}

/// Whether any instance has a best known value, from which a gap can be measured.
fn has_gaps(problem: &ProblemCell) -> bool {
    problem.instances.iter().any(|instance| instance.best_known.is_some())
}
