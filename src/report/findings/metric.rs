//! Writes the finding on each metric of a problem: the result of the first cell or of the baseline,
//! and which cells it is better or worse than. These are the bullet points below the problem's
//! table. A cell is a solver with one value for each of its parameters, on one problem.
//!
//! The *subject* is the cell that a finding is about. `MetricId::Effort` is the evaluations until
//! success. The virtual best is an imagined solver that takes the best result on each instance.

use super::phrases;
use crate::analysis::dataset::MetricId;
use crate::analysis::{
    Comparison, MetricResult, ProblemAnalysis, Scheme, StatisticalTest, Verdict,
};
use crate::model::{Metric, Status};
use crate::report::numbers::rounded;
use crate::report::statistic::{StatisticKind, SummaryStatistic};
use crate::text::{grouped, plural};

pub struct MetricFinding {
    pub heading: String,
    pub statement: String,
}

/// The metrics that a conclusion should mention. It leaves out an estimate whose exact value is
/// also a metric, and any metric but the first that only one cell reports.
pub fn relevant_metrics(problem: &ProblemAnalysis) -> impl Iterator<Item = MetricId> {
    problem.metrics.iter().copied().filter(|&metric| {
        let has_rivals = metric == problem.metrics[0] || problem.data.has_several_reporters(metric);
        has_rivals && !problem.is_outranked_estimate(metric)
    })
}

pub fn of_metrics(problem: &ProblemAnalysis) -> Vec<MetricFinding> {
    let finding = |result: &MetricResult| {
        let name = problem.data.metric_name(result.metric);
        let heading = match problem.data.measure(result.metric) {
            Some(measure) if measure.has_direction() => {
                format!("{name} ({} is better)", measure.direction.name())
            }
            _ => name.to_owned(),
        };
        MetricFinding { heading, statement: statement(problem, result) }
    };
    // Where each budget has its own winner, the conclusion names those, and there are no findings
    // here.
    let results = problem.family.results.iter().filter(|_| !problem.is_read_by_budget());
    results.filter(|result| !problem.is_outranked_estimate(result.metric)).map(finding).collect()
}

/// The sentences on one metric. Their subject is the baseline, or else the first cell.
fn statement(problem: &ProblemAnalysis, result: &MetricResult) -> String {
    let (cells, metric, order) = (&problem.data.cells, result.metric, &result.ranking.order);
    if matches!(metric, MetricId::Success | MetricId::Effort)
        && cells.iter().all(|cell| cell.successes(0..cell.trials()) == 0)
    {
        return "no solver succeeded, so there is no winner.".to_owned();
    } else if problem.time(metric).is_some_and(|time| time.virtual_best.solved == 0) {
        return "no solver succeeded in time, so there is no winner.".to_owned();
    } else if problem.data.measure(metric).is_some_and(Metric::is_anytime)
        && problem.summaries.iter().all(|summary| summary.estimate(metric).value == 0.0)
    {
        return "no solver hit a target within the budget, so there is no winner.".to_owned();
    }
    let (subject, role) = match problem.family.rivals.scheme {
        Scheme::Baseline(baseline) => (baseline, ", the baseline,"),
        Scheme::AllPairs | Scheme::BestAgainstRest => (order[0], ""),
    };
    let pairs = problem.comparisons(metric).filter(|pair| pair.rival_of(subject).is_some());
    let pairs = pairs.filter(|comparison| comparison.contrast.test != StatisticalTest::None);
    // Each verdict is turned so that `A` means the subject is better.
    let verdicts: Vec<(Verdict, usize)> = pairs
        .map(|pair| {
            if pair.a == subject {
                (pair.verdict, pair.b)
            } else {
                (pair.verdict.reversed(), pair.a)
            }
        })
        .collect();
    // One rival serves to quote the means of evaluations. Another solver's best cell says more than
    // the subject's own solver with other parameters.
    let rivals = || order.iter().copied().filter(|&cell| cell != subject);
    let rival =
        rivals().find(|&cell| cells[cell].solver != cells[subject].solver).or(rivals().next());
    let against_rival = rival.and_then(|rival| problem.verdict(metric, subject, rival));
    let measured = match against_rival
        .and_then(|(_, comparison)| capped_effort(problem, subject, comparison))
    {
        Some(effort) => effort,
        None => estimate_in_words(problem, subject, metric),
    };
    let mut text = format!("{}{role} {measured}.", cells[subject].name);
    text += &phrases::standing(&verdicts, problem.data.has_direction(metric), |rivals, verdict| {
        phrases::other_cells(cells, subject, rivals, verdict)
    });
    // Cells that tie share a step, so this names the first cell only if a baseline stands below it.
    if problem.data.has_direction(metric)
        && result.ranking.steps[subject] != result.ranking.steps[order[0]]
    {
        text += &format!(" {} stands first.", cells[order[0]].name);
    }
    if let Some(circle) = problem.circle(result) {
        text +=
            &phrases::circle(&circle.iter().map(|&cell| &*cells[cell].name).collect::<Vec<_>>());
    }
    text
}

/// Gives the two means that the test of evaluations until success has compared. They count each
/// trial only up to a cap, and so differ from the expected running time (ERT) in the table.
fn capped_effort(
    problem: &ProblemAnalysis,
    subject: usize,
    comparison: &Comparison,
) -> Option<String> {
    let Comparison { metric, a, b, contrast, .. } = comparison;
    let cap = contrast.cap.filter(|_| *metric == MetricId::Effort)?;
    let [first, second] = contrast.means.map(|mean| rounded(mean, 3));
    let (subject_mean, other, rival) =
        if *a == subject { (first, second, *b) } else { (second, first, *a) };
    Some(format!(
        "averages {subject_mean} against {other} for {}, with each trial counted up to {}",
        problem.data.cells[rival].name,
        plural(cap as u64, "evaluation")
    ))
}

/// The cell's estimate of `metric` as a phrase that follows its name, such as `averages 3.2`.
pub fn estimate_in_words(problem: &ProblemAnalysis, cell: usize, metric: MetricId) -> String {
    let (cell_data, statistic) =
        (&problem.data.cells[cell], SummaryStatistic::new(problem, metric));
    let (value, [shown, _]) = (statistic.estimate(cell).value, statistic.texts(cell));
    let phrase = match statistic.kind {
        _ if value.is_nan() => return "has no value".to_owned(),
        StatisticKind::Ert if value.is_infinite() => return "never succeeds".to_owned(),
        StatisticKind::Ert => format!("spends {shown} for each success"),
        StatisticKind::Rate if metric == MetricId::Failed => {
            let failed = grouped(cell_data.count(Status::Failed));
            return format!("fails in {failed} of its {}", plural(cell_data.trials(), "trial"));
        }
        StatisticKind::Rate => format!("succeeds in {shown} of its trials"),
        StatisticKind::Par2 => {
            let time = &problem.time(metric).expect("each time has its analysis").cells[cell];
            let (solved, trials) = (grouped(time.solved as u64), plural(time.trials, "trial"));
            format!("solves {solved} of {trials}, with a PAR2 of {shown} s")
        }
        StatisticKind::Ratio => {
            format!("has a mean ratio of {shown} to the best solver of each instance")
        }
        StatisticKind::Mean => format!("averages {shown}"),
    };
    statistic.partial(cell).map_or(phrase.clone(), |part| format!("{phrase} {part}"))
}
