//! Settles the *meaning* of each metric of a problem: whether higher or lower is better, whether
//! tests compare means or ranks, and whether it is the primary metric, compared or only recorded.
//!
//! A problem declares its metrics once, in `model::metric`. This file adds what the user has
//! declared and what the trials turned out to report, so that `gather`, the importer, stopping
//! rules and searches all agree. A metric's `DirectionSource` says where its direction comes from:
//! a declaration, a guess from its name, or its being a program's only metric. The first metric of
//! a problem is always its cost.

use super::dataset::{MetricId, ProblemData};
use super::distinct;
use crate::error::Error;
use crate::experiment::{AnalysisSettings, Plan, ProblemCell};
use crate::model::metric::{CompareBy, Direction, DirectionSource, Metric, MetricRole};
use crate::text::{listed, shell_word};

/// Lists the metrics that the problem declares, the cost first, and then the undeclared ones that
/// programs have `reported`.
pub fn metrics_of<'a>(
    problem: &ProblemCell,
    reported: impl Iterator<Item = &'a String>,
) -> Vec<Metric> {
    let mut metrics = problem.metrics.to_vec();
    metrics[0].direction = problem.direction;
    let further =
        reported.filter(|&name| problem.metrics.iter().all(|metric| metric.name != *name));
    metrics.extend(further.map(|name| Metric::undeclared(name)));
    metrics
}

/// Applies the directions and methods that the user has declared. A declared metric drops all that
/// was guessed from its name, so that renaming it changes no verdict.
pub fn declare(metrics: &mut [Metric], settings: &AnalysisSettings) {
    for metric in metrics {
        if let Some(direction) = settings.direction(&metric.name) {
            if metric.direction_source == DirectionSource::Name {
                *metric = Metric::lower(&metric.name);
            }
            (metric.direction, metric.direction_source) = (direction, DirectionSource::Declared);
        }
        if settings.by_mean.contains(&metric.name) {
            metric.compare_by = CompareBy::Mean;
        }
    }
}

/// Makes higher values better for a program's only metric, if the problem is maximised and the
/// program reports no cost. `has_values` says whether the metric at an index has any value.
pub fn orient_sole_metric(metrics: &mut [Metric], has_values: impl Fn(usize) -> bool) {
    let reported: Vec<usize> = (0..metrics.len()).filter(|&index| has_values(index)).collect();
    if let [sole] = reported[..]
        && metrics[0].direction == Direction::Higher
        && metrics[sole].direction == Direction::Lower
        && metrics[sole].direction_source != DirectionSource::Declared
    {
        (metrics[sole].direction, metrics[sole].direction_source) =
            (Direction::Higher, DirectionSource::Sole);
    }
}

/// Settles the directions, methods and roles of the metrics, for the trials of an experiment.
pub fn settle_for_run(problem: &mut ProblemData, settings: &AnalysisSettings) {
    let has_values: Vec<bool> =
        (0..problem.measures.len()).map(|index| problem.has(MetricId::Measure(index))).collect();
    declare(&mut problem.measures, settings);
    orient_sole_metric(&mut problem.measures, |index| has_values[index]);
    assign_roles(problem);
}

/// Makes the cost the primary metric, unless another metric is declared primary or the cost only
/// repeats one.
pub fn assign_roles(problem: &mut ProblemData) {
    if let Some(original) = (1..problem.measures.len()).find(|&index| cost_mirrors(problem, index))
    {
        let Metric { compare_by: method, is_sampled, .. } = problem.measures[original];
        let cost = &mut problem.measures[0];
        (cost.role, cost.compare_by, cost.is_sampled) = (MetricRole::Recorded, method, is_sampled);
        return;
    }
    let has_cost = problem.has(MetricId::Measure(0));
    let Some((cost, others)) = problem.measures.split_first_mut() else { return };
    let is_declared_primary = |metric: &Metric| {
        metric.role == MetricRole::Primary && metric.direction_source != DirectionSource::Name
    };
    if !others.iter().any(is_declared_primary) {
        cost.role = MetricRole::Primary;
    }
    // Without a cost, the other metrics say whether a deterministic solver's result is a constant.
    cost.is_sampled |= !has_cost && others.iter().any(|metric| metric.is_sampled);
    // These metrics are not trialgrid's own, so their names are no reason to leave them uncompared.
    for metric in
        others.iter_mut().filter(|metric| metric.direction_source == DirectionSource::Name)
    {
        // Roles are ordered from primary over compared to recorded, so this raises a recorded one.
        metric.role = metric.role.min(MetricRole::Compared);
    }
}

/// Whether the measure at `index` is primary, and the cost of every trial is its negative.
fn cost_mirrors(problem: &ProblemData, index: usize) -> bool {
    let mut pairs =
        problem.cells.iter().flat_map(|cell| cell.values[0].iter().zip(&cell.values[index]));
    problem.measures[index].role == MetricRole::Primary
        && problem.has(MetricId::Measure(index))
        && pairs.all(|(cost, value)| *cost == -value || cost.is_nan() && value.is_nan())
}

/// Where a user says which way is better.
#[derive(Clone, Copy)]
pub enum Declaration {
    ExperimentFile,
    /// The flags of `sweep`.
    SweepFlags,
    /// The flags of `compare` and `diff`.
    Flags,
}

impl Declaration {
    pub fn of(plan: &Plan) -> Self {
        if plan.listing.is_of_line { Self::SweepFlags } else { Self::ExperimentFile }
    }
}

/// Tells the user how to give the metric `name` a direction.
fn advice(name: &str, declared_in: Declaration) -> String {
    let word = shell_word(name);
    match declared_in {
        Declaration::ExperimentFile => {
            format!("add `maximize = [{name:?}]` or `minimize = [{name:?}]` to [analysis]")
        }
        Declaration::SweepFlags => format!("give --maximize {word} or --minimize {word}"),
        Declaration::Flags => format!("give --higher {word} or --lower {word}"),
    }
}

/// Returns the message of a command that cannot go on until the metrics `names` have a direction.
pub fn ask_direction(names: &[&str], declared_in: Declaration) -> String {
    let (all, advice) = (listed(names, "or"), advice(names[0], declared_in));
    format!("nothing says whether higher or lower is better for {all}; {advice}")
}

/// Returns a note for the conclusion if solvers are compared on a metric without a direction.
pub fn direction_note(
    problems: &[ProblemData],
    settings: &AnalysisSettings,
    declared_in: Declaration,
) -> Option<String> {
    const NAMES_LISTED: usize = 4;
    let mut names = Vec::new();
    for problem in problems {
        let metrics = problem.metrics(&settings.metrics).into_iter();
        let unknown = metrics.filter(|&metric| {
            !problem.has_direction(metric) && problem.has_several_reporters(metric)
        });
        names.extend(unknown.map(|metric| problem.metric_name(metric)));
    }
    let mut names = distinct(names);
    let others = format!("{} other metrics", names.len().saturating_sub(NAMES_LISTED));
    if names.len() > NAMES_LISTED + 1 {
        names.splice(NAMES_LISTED.., [&*others]);
    }
    Some(format!(
        "Nothing says whether higher or lower is better for {}, so no solver is called better \
         there. To say which, {}.",
        listed(&names, "or"),
        advice(names.first()?, declared_in)
    ))
}

/// Returns the error of a command that must choose the best by a metric without a direction.
pub fn refuse_to_choose(plan: &Plan, metric: &str) -> Error {
    let question = ask_direction(&[metric], Declaration::of(plan));
    Error::Input(format!("{}: {question}. The trials are kept.", plan.source.name))
}
