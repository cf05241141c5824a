//! Turns trials into estimates, rankings and verdicts. The analysis knows no file format.
//!
//! [`gather()`] or the importer makes a [`Dataset`], [`analyse`] turns it into an [`Analysis`], and
//! `report` writes that out. Read `dataset` first, and then `problem`, which calls most of the
//! rest.
//!
//! A *cell* is one configuration of a solver on one problem. A *unit* is one independent
//! observation: a trial, or an instance if there are several. A result is *lost* if its trial
//! crashed or gave up without a value. A *badness* is a value that is negated where higher is
//! better, so that lower is always better.
//!
//! The input:
//! - `dataset` holds the trials in columns, and `gather` fills it from a results directory.
//! - `meaning` settles each metric's direction and role, and `metric_limit` how many are analysed.
//! - `names` gives cells short names, and `budgets` groups them by budget.
//! - `traced`, `claims`, `conditions` (with `machines`) and `contradictions` check how far the
//!   results can be trusted.
//!
//! One cell:
//! - `values` and `sample` prepare its values, for which `unit` and `scale` say how they count.
//! - `summary`, `ratios`, `times` and `anytime` estimate means, rates, running times and progress.
//!
//! One problem. A `verdict` is made in the first three steps:
//! - `contrast` gives a pair of cells its p-value, with all that the design calls for. `rivals`
//!   chooses the pairs, `pairwise` makes a `comparison` of each, and `family` does that for all
//!   metrics, each with a `metric_result`.
//! - `correction` turns the p-values of a problem into verdicts.
//! - `intervals` widens the cells' intervals for correlated trials and for the choice of the best.
//! - `ranking` orders the cells, `winner` says who wins, and `sample_size` what more trials would
//!   do.
//! - `dominance` finds the `front`: the cells that no other dominates on two or three metrics.
//! - `effects` and `importance` describe the parameters, and `instances` the single instances.
//!
//! Beyond one problem:
//! - `across` ranks solvers over problems, and `axes` describes the parameters of the problems.
//! - `sizes` finds the sizes of instances, and `growth` fits how results grow with them.
//! - `diff` compares two versions of the same results, and `best_trial` finds the best single
//!   trial.
//! - `adaptive`, `monitor` and `sequential` serve stopping rules and searches.
//! - `provisional` keeps the means of a run that is going on.
//! - `lists` has small helpers.

pub mod across;
pub mod adaptive;
pub mod anytime;
mod axes;
mod best_trial;
mod budgets;
pub mod claims;
mod comparison;
pub mod conditions;
mod contradictions;
mod contrast;
mod correction;
pub mod dataset;
pub mod diff;
mod dominance;
mod effects;
mod family;
mod front;
pub mod gather;
pub mod growth;
mod importance;
pub mod instances;
mod intervals;
mod lists;
mod machines;
pub mod meaning;
mod metric_limit;
mod metric_result;
pub mod monitor;
pub mod names;
mod pairwise;
mod problem;
pub mod provisional;
mod ranking;
mod ratios;
pub mod rivals;
mod sample;
mod sample_size;
mod scale;
mod sequential;
pub mod sizes;
mod summary;
pub mod times;
pub mod traced;
mod unit;
pub mod values;
mod verdict;
mod winner;

use rayon::prelude::*;

pub use axes::AxisEffect;
pub use best_trial::best_trial;
pub use budgets::{BudgetGroup, ByBudget};
pub use comparison::Comparison;
pub use contrast::{PValueFloor, Scope, SharedNoise, StatisticalTest, drift};
pub use effects::Effect;
pub use front::{Front, FrontPlace};
pub use gather::{gather, gather_visiting, gather_with, with_tuning};
pub use importance::{Class, Importance, SweptParameter};
pub use lists::{distinct, group_by};
pub use meaning::{Declaration, ask_direction, metrics_of, refuse_to_choose};
pub use metric_limit::MetricLimit;
pub use metric_result::MetricResult;
pub use problem::ProblemAnalysis;
pub use rivals::Scheme;
pub use sample::run;
pub use scale::DifferenceScale;
pub use summary::Spread;
pub use unit::SamplingUnit;
pub use verdict::Verdict;
pub use winner::{CellProspect, WinnerDecision, WinnerResult};

use self::across::OverallRanking;
use self::dataset::{Dataset, Interpretation};
use crate::experiment::AnalysisSettings;
use crate::store::{SearchSummary, TuningStage, TuningSummary};
use crate::text::listed;

/// The revision of the analysis. Each release that draws other conclusions from the same trials
/// raises it, so that `verify` can tell an earlier release's files from changed ones.
pub const REVISION: u32 = 5;

/// Everything that the report says about a data set.
pub struct Analysis {
    pub title: String,
    pub settings: AnalysisSettings,
    /// How the source files were read, for imported results.
    pub interpretations: Vec<Interpretation>,
    /// Notes on results that cannot all be true. The report shows them even before the conclusion.
    pub contradictions: Vec<String>,
    pub notes: Vec<String>,
    pub problems: Vec<ProblemAnalysis>,
    /// For each metric, the solvers ranked over all problems.
    pub rankings: Vec<OverallRanking>,
    pub axis_effects: Vec<AxisEffect>,
    /// The names of the columns that the cells' parameters fill.
    pub parameters: Vec<String>,
    /// The tuning whose search or confirmation the results are.
    pub tuning: Option<TuningSummary>,
    /// The processors on which the trials ran, in words.
    pub machines: String,
}

impl Analysis {
    /// Returns the searches if these are the results of a tuning's `race/`, which have no problems.
    pub fn searches(&self) -> Option<&[SearchSummary]> {
        let tuning = self.tuning.as_ref().filter(|tuning| tuning.stage == TuningStage::Search);
        tuning.map(|tuning| &tuning.searches[..])
    }

    /// What tables and figures call the metric of this `name`.
    pub fn title_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.problems.first().map_or(name, |problem| problem.data.title_of(name))
    }

    /// Returns the short name of the cells with this label. It searches all cells.
    pub fn name_of<'a>(&'a self, label: &'a str) -> &'a str {
        let mut cells = self.problems.iter().flat_map(|problem| &problem.data.cells);
        cells.find(|cell| cell.label == label).map_or(label, |cell| &cell.name)
    }
}

/// Analyses each problem, in parallel, and then the solvers across the problems.
pub fn analyse(dataset: Dataset) -> Analysis {
    let Dataset {
        title,
        settings,
        mut problems,
        parameters,
        interpretations,
        mut notes,
        warnings,
        tuning,
        machines,
        ..
    } = dataset;
    names::assign(&mut Vec::from_iter(&mut problems));
    let contradictions = contradictions::notes(&problems);
    // Only the first ten warnings reach the report.
    notes.extend(warnings.into_iter().take(10));
    let mut problems: Vec<_> =
        problems.into_par_iter().map(|data| ProblemAnalysis::of(data, &settings)).collect();
    // The winners of a tuning were picked by their results, and say nothing about parameters.
    for problem in problems.iter_mut().filter(|_| tuning.is_some()) {
        problem.importances.clear();
    }
    for name in settings.metrics.iter().filter(|_| !problems.is_empty()) {
        let compares_it = |problem: &ProblemAnalysis| {
            problem.metrics.iter().any(|&id| problem.data.metric_name(id) == name)
        };
        if !problems.iter().any(compares_it) {
            notes.push(format!("No trial has a value of `{name}`, so it is not compared."));
        }
    }
    let lacks_front = |problem: &&ProblemAnalysis| problem.front.is_none();
    if let Some(problem) = problems.iter().find(lacks_front).filter(|_| !settings.front.is_empty())
    {
        notes.push(format!(
            "There is no front on {}. It needs values of {}, and to know which are better.",
            problem.data.label,
            listed(&settings.front, "and")
        ));
    }
    let rankings = match &problems[..] {
        // Only imported results have interpretations. With one problem, they are ranked over its
        // instances, as published comparisons on data sets are.
        [only] if !interpretations.is_empty() => across::on_instances(only, &settings),
        _ => across::rankings(&problems, &settings),
    };
    let axis_effects = axes::effects(&problems, settings.alpha);
    Analysis {
        title,
        settings,
        interpretations,
        contradictions,
        notes,
        problems,
        rankings,
        axis_effects,
        parameters,
        tuning,
        machines: machines.description(),
    }
}
