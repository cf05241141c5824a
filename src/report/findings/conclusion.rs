//! Writes the conclusion: the few sentences on who wins, with which the terminal output and the
//! HTML report begin. This file handles a single problem, and `win_counts` handles several. A cell
//! is a solver with one value for each of its parameters, on one problem.

use super::claims::claims;
use super::metric::{estimate_in_words, relevant_metrics};
use super::rivals::{MetricOutcome, RivalCells};
use super::{evaluation_cost, front, speed, win_counts};
use crate::analysis::dataset::MetricId;
use crate::analysis::{Analysis, ByBudget, ProblemAnalysis, Scheme, Scope, Verdict, group_by};
use crate::experiment::AnalysisSettings;
use crate::sorting::StableSort;
use crate::text::{listed, plural};

/// Metrics on which nothing is decided are named only until the conclusion has this many in all.
const MOST_METRICS: usize = 4;

/// The paragraphs of the conclusion on a whole analysis, with any warnings that belong beside it.
pub fn conclusion(analysis: &Analysis) -> Vec<String> {
    let mut paragraphs = match &analysis.problems[..] {
        [] => Vec::new(),
        problems if problems.iter().all(ProblemAnalysis::is_timed_in_turns) => {
            problems.iter().flat_map(speed::conclusion).collect()
        }
        [only] => of_problem(only, &analysis.settings),
        _ => win_counts::of_several(analysis),
    };
    // These warn of what solvers claim without proof, such as a record cost.
    paragraphs.extend(claims(analysis));
    paragraphs.extend(evaluation_cost::unequal_evaluations(analysis));
    paragraphs
}

/// The paragraphs of the conclusion on one problem. There are several only if it has a front, or
/// several budgets and no baseline.
pub fn of_problem(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Vec<String> {
    let Some(&primary) = problem.metrics.first() else {
        return vec!["There is no metric to compare.".to_owned()];
    };
    if problem.is_timed_in_turns() {
        return speed::conclusion(problem);
    } else if let [only] = &problem.data.cells[..] {
        let (metric, result) =
            (problem.data.metric_name(primary), estimate_in_words(problem, 0, primary));
        return vec![format!("On {metric}, {} {result}. There is no other solver.", only.name)];
    }
    let rivals = RivalCells::whole(problem);
    let mut paragraphs = match (problem.family.rivals.scheme, &problem.by_budget) {
        (Scheme::Baseline(baseline), _) => {
            let outcome_on = |metric| rivals.against_baseline(baseline, metric);
            vec![paragraph(&sentences(problem, outcome_on), None)]
        }
        (_, Some(by_budget)) => at_each_budget(problem, by_budget),
        _ => vec![paragraph(&sentences(problem, |metric| rivals.outcome(metric)), None)],
    };
    if let (Some(last), Some(scope)) = (paragraphs.last_mut(), scope(problem, settings)) {
        *last += &format!(" {scope}");
    }
    paragraphs.splice(0..0, front::of_problem(problem));
    paragraphs
}

/// Says so if the verdicts are only about the instances that were run. That can be so because a
/// stopping rule ran (`monitor`), or because the instances are too few to generalise from.
pub fn scope(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    let has_verdict =
        problem.family.comparisons.iter().any(|pair| pair.verdict != Verdict::Undecided);
    (problem.family.scope == Scope::TheseInstances && has_verdict).then(|| {
        let remedy = match problem.data.monitor {
            Some(_) => "a run without a stopping rule".to_owned(),
            None => {
                format!("at least {}", plural(problem.least_instances(settings.alpha), "instance"))
            }
        };
        format!(
            "The verdicts hold on these {} instances only. A claim about such instances in general \
             would take {remedy}.",
            problem.instances
        )
    })
}

/// One sentence of the conclusion.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Sentence {
    /// A sentence that begins with a name or with `It`, and lacks its full stop.
    Statement(String),
    /// A list of metrics and a clause, which become "On {metrics}, {clause}."
    About(String, String),
}

/// Turns the outcome on each metric into sentences, with the decided metrics first. Metrics that
/// have the same winner or the same claim are joined. A winner's lead is given for its first
/// metric.
fn sentences(
    problem: &ProblemAnalysis,
    outcome_on: impl Fn(MetricId) -> MetricOutcome,
) -> Vec<Sentence> {
    let mut outcomes: Vec<(MetricOutcome, &str)> = relevant_metrics(problem)
        .map(|metric| (outcome_on(metric), problem.data.metric_name(metric)))
        .collect();
    outcomes.stable_sort_by_key(|(outcome, _)| !outcome.is_decided);
    let decided = outcomes.iter().filter(|(outcome, _)| outcome.is_decided).count();
    outcomes.truncate(decided.max(MOST_METRICS));
    let mut sentences = Vec::new();
    let alike =
        outcomes.iter().map(|entry| (entry.0.winner.as_ref().unwrap_or(&entry.0.claim), entry));
    for (_, alike) in group_by(alike) {
        let (first, metrics) = (&alike[0].0, Vec::from_iter(alike.iter().map(|entry| entry.1)));
        if first.winner.is_some() {
            sentences.push(Sentence::Statement(format!("{}{}", first.claim, first.detail)));
            let others = listed(&metrics[1..], "and");
            sentences.extend(
                (metrics.len() > 1)
                    .then(|| Sentence::Statement(format!("It also wins on {others}"))),
            );
        } else {
            let detail = if metrics.len() == 1 { first.detail.as_str() } else { "" };
            sentences
                .push(Sentence::About(listed(&metrics, "and"), format!("{}{detail}", first.claim)));
        }
    }
    sentences
}

/// Joins the sentences. `opening`, such as "At 1,000 evaluations", opens the first one.
fn paragraph(sentences: &[Sentence], opening: Option<&str>) -> String {
    let text = |(number, sentence): (usize, &Sentence)| match (
        opening.filter(|_| number == 0),
        sentence,
    ) {
        (None, Sentence::Statement(text)) => format!("{text}."),
        (Some(opening), Sentence::Statement(text)) => format!("{opening}, {text}."),
        (None, Sentence::About(metrics, text)) => format!("On {metrics}, {text}."),
        (Some(opening), Sentence::About(metrics, text)) => {
            format!("{opening}, on {metrics}, {text}.")
        }
    };
    sentences.iter().enumerate().map(text).collect::<Vec<_>>().join(" ")
}

/// A paragraph for each budget with several cells. Budgets with the same sentences share one.
fn at_each_budget(problem: &ProblemAnalysis, by_budget: &ByBudget) -> Vec<String> {
    let mut sentences_by_budget = Vec::new();
    for budget in by_budget.budgets.iter().filter(|budget| budget.members().len() > 1) {
        let rivals = RivalCells::at(problem, budget);
        sentences_by_budget
            .push((sentences(problem, |metric| rivals.outcome(metric)), budget.text.as_str()));
    }
    let of_budgets = |(sentences, budgets): (Vec<Sentence>, Vec<&str>)| {
        let opening = format!("At {}", by_budget.axis.phrase(&listed(&budgets, "and")));
        paragraph(&sentences, Some(&opening))
    };
    group_by(sentences_by_budget).into_iter().map(of_budgets).collect()
}
