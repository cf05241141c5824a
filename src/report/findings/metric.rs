//! The statement on one metric of a problem.

use super::words;
use crate::analysis::dataset::MetricId;
use crate::analysis::{Comparison, MetricResult, ProblemAnalysis, Scheme, Test, Verdict};
use crate::model::{Metric, Status};
use crate::report::headline::{Figure, Headline};
use crate::report::numbers::rounded;
use crate::text::{grouped, plural};

pub struct MetricFinding {
    pub heading: String,
    pub statement: String,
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
    // The conclusion has the winner at each budget.
    let results = problem.family.results.iter().filter(|_| !problem.is_read_by_budget());
    results.filter(|result| !problem.is_outranked_estimate(result.metric)).map(finding).collect()
}

fn statement(problem: &ProblemAnalysis, result: &MetricResult) -> String {
    let (cells, metric, order) = (&problem.data.cells, result.metric, &result.standing.order);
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
    let own = problem.comparisons(metric).filter(|c| c.rival_of(subject).is_some());
    let own = own.filter(|comparison| comparison.contrast.test != Test::None);
    let verdicts: Vec<(Verdict, usize)> = own
        .map(|c| if c.a == subject { (c.verdict, c.b) } else { (c.verdict.reversed(), c.a) })
        .collect();
    // Another solver's best cell says more than the subject's neighbour in a sweep.
    let rivals = || order.iter().copied().filter(|&cell| cell != subject);
    let rival =
        rivals().find(|&cell| cells[cell].solver != cells[subject].solver).or(rivals().next());
    let closest = rival.and_then(|rival| problem.verdict(metric, subject, rival));
    let measured =
        match closest.and_then(|(_, comparison)| capped_effort(problem, subject, comparison)) {
            Some(effort) => effort,
            None => figure(problem, subject, metric),
        };
    let mut text = format!("{}{role} {measured}.", cells[subject].name);
    text += &words::standing(&verdicts, problem.data.has_direction(metric), |rivals, verdict| {
        words::other_cells(cells, subject, rivals, verdict)
    });
    if problem.data.has_direction(metric)
        && result.standing.steps[subject] != result.standing.steps[order[0]]
    {
        text += &format!(" {} stands first.", cells[order[0]].name);
    }
    if let Some(circle) = problem.circle(result) {
        text += &words::circle(&circle.iter().map(|&cell| &*cells[cell].name).collect::<Vec<_>>());
    }
    text
}

/// What the test of effort has compared, which is not the ERT of the table.
fn capped_effort(
    problem: &ProblemAnalysis,
    subject: usize,
    comparison: &Comparison,
) -> Option<String> {
    let Comparison { metric, a, b, contrast, .. } = comparison;
    let cap = contrast.cap.filter(|_| *metric == MetricId::Effort)?;
    let [first, second] = contrast.means.map(|mean| rounded(mean, 3));
    let (own, other, rival) = if *a == subject { (first, second, *b) } else { (second, first, *a) };
    Some(format!(
        "averages {own} against {other} for {}, with each trial counted up to {}",
        problem.data.cells[rival].name,
        plural(cap as u64, "evaluation")
    ))
}

/// The cell's own estimate, in words.
pub fn figure(problem: &ProblemAnalysis, cell: usize, metric: MetricId) -> String {
    let (own, headline) = (&problem.data.cells[cell], Headline::new(problem, metric));
    let (value, [shown, _]) = (headline.estimate(cell).value, headline.texts(cell));
    let figure = match headline.figure {
        _ if value.is_nan() => return "has no value".to_owned(),
        Figure::Ert if value.is_infinite() => return "never succeeds".to_owned(),
        Figure::Ert => format!("spends {shown} for each success"),
        Figure::Rate if metric == MetricId::Failed => {
            let failed = grouped(own.count(Status::Failed));
            return format!("fails in {failed} of its {}", plural(own.trials(), "trial"));
        }
        Figure::Rate => format!("succeeds in {shown} of its trials"),
        Figure::Par2 => {
            let time = &problem.time(metric).expect("each time has its analysis").cells[cell];
            let (solved, trials) = (grouped(time.solved as u64), plural(time.trials, "trial"));
            format!("solves {solved} of {trials}, with a PAR2 of {shown} s")
        }
        Figure::Ratio => format!("has a mean ratio of {shown} to the best solver of each instance"),
        Figure::Mean => format!("averages {shown}"),
    };
    headline.partial(cell).map_or(figure.clone(), |part| format!("{figure} {part}"))
}
