//! Settles what each metric of a problem means, from the problem's declarations, the user's, and
//! what the trials turned out to report.

use super::dataset::{MetricId, ProblemData};
use super::distinct;
use crate::error::Error;
use crate::experiment::{Plan, ProblemCell, Settings};
use crate::model::metric::{Authority, Direction, Method, Metric, Role};
use crate::model::metric_name::{names_time, names_training};
use crate::text::{listed, shell_word};

/// The problem's own metrics, the cost first, and then those that only commands have `reported`.
pub fn metrics_of<'a>(
    problem: &ProblemCell,
    reported: impl Iterator<Item = &'a String>,
) -> Vec<Metric> {
    let mut metrics = problem.metrics.to_vec();
    metrics[0].direction = problem.direction;
    let further = reported.filter(|&name| problem.metrics.iter().all(|own| own.name != *name));
    metrics.extend(further.map(|name| Metric::undeclared(name)));
    metrics
}

/// Applies what the user has declared. A declared metric owes nothing to its name any more, so
/// that renaming it changes no verdict.
pub fn declare(metrics: &mut [Metric], settings: &Settings) {
    for metric in metrics {
        if let Some(direction) = settings.direction(&metric.name) {
            if metric.authority == Authority::Name {
                *metric = Metric::lower(&metric.name);
            }
            (metric.direction, metric.authority) = (direction, Authority::Declared);
        }
        if settings.by_mean.contains(&metric.name) {
            metric.method = Method::Mean;
        }
    }
}

/// A command that reports no cost and one other number means that number by `maximize`.
pub fn orient_sole_metric(metrics: &mut [Metric], has_values: impl Fn(usize) -> bool) {
    let reported: Vec<usize> = (0..metrics.len()).filter(|&index| has_values(index)).collect();
    if let [sole] = reported[..]
        && metrics[0].direction == Direction::Higher
        && metrics[sole].direction == Direction::Lower
        && metrics[sole].authority != Authority::Declared
    {
        (metrics[sole].direction, metrics[sole].authority) = (Direction::Higher, Authority::Sole);
    }
}

/// Does all of this for the trials of an experiment.
pub fn settle_for_run(problem: &mut ProblemData, settings: &Settings) {
    let has_values: Vec<bool> =
        (0..problem.measures.len()).map(|index| problem.has(MetricId::Measure(index))).collect();
    declare(&mut problem.measures, settings);
    orient_sole_metric(&mut problem.measures, |index| has_values[index]);
    assign_roles(problem);
}

/// The cost ranks the solvers, unless another metric is declared to, or the cost only repeats one.
pub fn assign_roles(problem: &mut ProblemData) {
    if let Some(original) = (1..problem.measures.len()).find(|&index| cost_mirrors(problem, index))
    {
        let Metric { method, is_sampled, .. } = problem.measures[original];
        let cost = &mut problem.measures[0];
        (cost.role, cost.method, cost.is_sampled) = (Role::Recorded, method, is_sampled);
        return;
    }
    let has_cost = problem.has(MetricId::Measure(0));
    let Some((cost, others)) = problem.measures.split_first_mut() else { return };
    let ranks =
        |metric: &Metric| metric.role == Role::Primary && metric.authority != Authority::Name;
    if !others.iter().any(ranks) {
        cost.role = Role::Primary;
    }
    // Without a cost, the others say whether a deterministic solver's result is a constant.
    cost.is_sampled |= !has_cost && others.iter().any(|metric| metric.is_sampled);
    // These are not trialgrid's own results, so no name is a reason to leave a metric out.
    for metric in others.iter_mut().filter(|metric| metric.authority == Authority::Name) {
        metric.role = metric.role.min(Role::Compared);
    }
}

/// Whether the cost of every trial is the negative of a primary metric.
fn cost_mirrors(problem: &ProblemData, index: usize) -> bool {
    let mut pairs =
        problem.cells.iter().flat_map(|cell| cell.values[0].iter().zip(&cell.values[index]));
    problem.measures[index].role == Role::Primary
        && problem.has(MetricId::Measure(index))
        && pairs.all(|(cost, value)| *cost == -value || cost.is_nan() && value.is_nan())
}

/// Where the metrics that a command reports have no declared order, the lowest key ranks the
/// solvers: a result goes before a number of unknown meaning, and that before a time.
pub fn precedence(metric: &Metric) -> u8 {
    match metric.authority {
        Authority::Declared | Authority::Sole => 0,
        Authority::Name if names_time(&metric.name) => 3,
        Authority::Name => u8::from(names_training(&metric.name)),
        Authority::Unknown => 2,
    }
}

/// Where a user says which way is better.
#[derive(Clone, Copy)]
pub enum Declaration {
    ExperimentFile,
    Flags,
}

/// How to give the metric `name` a direction.
fn advice(name: &str, place: Declaration) -> String {
    let word = shell_word(name);
    match place {
        Declaration::ExperimentFile => {
            format!("add `maximize = [{name:?}]` or `minimize = [{name:?}]` to [analysis]")
        }
        Declaration::Flags => format!("give --higher {word} or --lower {word}"),
    }
}

/// The message of a command that cannot go on while the metrics with these `names` lack a direction.
pub fn ask_direction(names: &[&str], place: Declaration) -> String {
    let (all, advice) = (listed(names, "or"), advice(names[0], place));
    format!("nothing says whether higher or lower is better for {all}; {advice}")
}

/// The note that stands beside the conclusion if solvers are compared on a metric without a
/// direction.
pub fn direction_note(
    problems: &[ProblemData],
    settings: &Settings,
    place: Declaration,
) -> Option<String> {
    let mut names = Vec::new();
    for problem in problems {
        let metrics = problem.metrics(&settings.metrics).into_iter();
        let unknown = metrics
            .filter(|&metric| !problem.has_direction(metric) && problem.is_contested(metric));
        names.extend(unknown.map(|metric| problem.metric_name(metric)));
    }
    let names = distinct(names);
    Some(format!(
        "Nothing says whether higher or lower is better for {}, so no solver is called better there. \
         To say which, {}.",
        listed(&names, "or"),
        advice(names.first()?, place)
    ))
}

/// The error of a command that must choose the best by a metric without a direction.
pub fn refuse_to_choose(plan: &Plan, metric: &str) -> Error {
    let question = ask_direction(&[metric], Declaration::ExperimentFile);
    Error::Input(format!("{}: {question}. The trials are kept.", plan.source.name))
}
