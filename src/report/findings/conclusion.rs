//! The answer in a few sentences, with which the terminal and the report begin.

use super::claims::claims;
use super::field::{Field, Finding};
use super::metric::figure;
use super::{tally, work};
use crate::analysis::dataset::MetricId;
use crate::analysis::{Analysis, ByBudget, ProblemAnalysis, Scheme, Scope, Verdict, group_by};
use crate::experiment::Settings;
use crate::sorting::StableSort;
use crate::text::{listed, plural};

/// Beyond so many metrics, the conclusion leaves out those on which nothing is decided.
const MOST_METRICS: usize = 4;

/// A paragraph each.
pub fn conclusion(analysis: &Analysis) -> Vec<String> {
    let mut paragraphs = match &analysis.problems[..] {
        [] => Vec::new(),
        [only] => of_problem(only, &analysis.settings),
        _ => tally::of_several(analysis),
    };
    paragraphs.extend(claims(analysis));
    paragraphs.extend(work::unequal_evaluations(analysis));
    paragraphs
}

/// An estimate adds nothing to a conclusion that has the exact value, nor does a further metric that
/// only one cell reports.
pub fn telling_metrics(problem: &ProblemAnalysis) -> impl Iterator<Item = MetricId> {
    problem.metrics.iter().copied().filter(|&metric| {
        let has_rivals = metric == problem.metrics[0] || problem.data.is_contested(metric);
        has_rivals && !problem.is_outranked_estimate(metric)
    })
}

pub fn of_problem(problem: &ProblemAnalysis, settings: &Settings) -> Vec<String> {
    let Some(&primary) = problem.metrics.first() else {
        return vec!["There is no metric to compare.".to_owned()];
    };
    if let [only] = &problem.data.cells[..] {
        let (metric, result) = (problem.data.metric_name(primary), figure(problem, 0, primary));
        return vec![format!("On {metric}, {} {result}. There is no other solver.", only.name)];
    }
    let field = Field::whole(problem);
    let mut paragraphs = match (problem.family.rivals.scheme, &problem.by_budget) {
        (Scheme::Baseline(baseline), _) => {
            let find = |metric| field.against_baseline(baseline, metric);
            vec![paragraph(&sentences(problem, find), None)]
        }
        (_, Some(by_budget)) => at_each_budget(problem, by_budget),
        _ => vec![paragraph(&sentences(problem, |metric| field.finding(metric)), None)],
    };
    if let (Some(last), Some(scope)) = (paragraphs.last_mut(), scope(problem, settings)) {
        *last += &format!(" {scope}");
    }
    paragraphs
}

/// Says so if the verdicts are only about the instances that were run.
pub fn scope(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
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
    /// It begins with a name or with `It`, and has no full stop.
    Statement(String),
    /// The metrics, and what is said after "On cost,".
    About(String, String),
}

/// The metrics that are decided come first. A winner's first one has the size of its lead.
fn sentences(problem: &ProblemAnalysis, find: impl Fn(MetricId) -> Finding) -> Vec<Sentence> {
    let mut findings: Vec<(Finding, &str)> = telling_metrics(problem)
        .map(|metric| (find(metric), problem.data.metric_name(metric)))
        .collect();
    findings.stable_sort_by_key(|(finding, _)| !finding.is_decided);
    let decided = findings.iter().filter(|(finding, _)| finding.is_decided).count();
    findings.truncate(decided.max(MOST_METRICS));
    let mut sentences = Vec::new();
    let alike =
        findings.iter().map(|entry| (entry.0.winner.as_ref().unwrap_or(&entry.0.claim), entry));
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

/// `place` is such as "At 1,000 evaluations".
fn paragraph(sentences: &[Sentence], place: Option<&str>) -> String {
    let text =
        |(number, sentence): (usize, &Sentence)| match (place.filter(|_| number == 0), sentence) {
            (None, Sentence::Statement(text)) => format!("{text}."),
            (Some(place), Sentence::Statement(text)) => format!("{place}, {text}."),
            (None, Sentence::About(metrics, text)) => format!("On {metrics}, {text}."),
            (Some(place), Sentence::About(metrics, text)) => {
                format!("{place}, on {metrics}, {text}.")
            }
        };
    sentences.iter().enumerate().map(text).collect::<Vec<_>>().join(" ")
}

fn at_each_budget(problem: &ProblemAnalysis, by_budget: &ByBudget) -> Vec<String> {
    let mut found = Vec::new();
    for budget in by_budget.budgets.iter().filter(|budget| budget.field().len() > 1) {
        let field = Field::at(problem, budget);
        found.push((sentences(problem, |metric| field.finding(metric)), budget.text.as_str()));
    }
    let of_budgets = |(sentences, budgets): (Vec<Sentence>, Vec<&str>)| {
        let place = format!("At {}", by_budget.axis.phrase(&listed(&budgets, "and")));
        paragraph(&sentences, Some(&place))
    };
    group_by(found).into_iter().map(of_budgets).collect()
}
