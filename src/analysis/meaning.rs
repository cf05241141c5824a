//! Settles what each metric of a problem means, from the problem's declarations, the user's, and
//! what the trials turned out to report.

use super::dataset::{MetricId, ProblemData};
use crate::experiment::{ProblemCell, Settings};
use crate::model::metric::{Authority, Direction, Method, Metric, Role};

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
        && metrics[sole].authority == Authority::Assumed
    {
        (metrics[sole].direction, metrics[sole].authority) =
            (metrics[0].direction, Authority::Sole);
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

/// The compared metrics for which lower is only assumed to be better, on a problem that is
/// maximised. The user may well have meant them too.
pub fn doubtful_directions<'a>(problem: &'a ProblemData, settings: &Settings) -> Vec<&'a str> {
    if problem.measures[0].direction == Direction::Lower {
        return Vec::new();
    }
    let compared = problem.metrics(&settings.metrics);
    let measures = compared.into_iter().filter_map(|metric| problem.measure(metric));
    let assumed = measures.filter(|measure| measure.authority == Authority::Assumed);
    assumed.map(|measure| measure.name.as_str()).collect()
}
