//! Writes the sentence with which `trialgrid tune` says whether the configuration that it found
//! beats the solver's default configuration.

use super::difference::DifferenceText;
use crate::analysis::{Analysis, ProblemAnalysis, Verdict};
use crate::report::statistic::SummaryStatistic;
use crate::stats::correction::holm;
use crate::text::plural;

/// No test of ranks can give a verdict on fewer trials of each configuration than this.
const LEAST_FOR_VERDICT: usize = 6;

/// Ends the sentence with both means and with what to do, if the configurations with these `labels`
/// have too few trials for a verdict.
fn too_few(problem: &ProblemAnalysis, labels: [&str; 2]) -> Option<String> {
    let statistic = SummaryStatistic::new(problem, *problem.metrics.first()?);
    let index = |label| problem.data.cells.iter().position(|cell| cell.label == label);
    let (winner, default) = (index(labels[0])?, index(labels[1])?);
    let trials = problem.data.cells[winner].trials();
    let [[tuned_value, _], [default_value, _]] =
        [winner, default].map(|cell| statistic.texts(cell));
    (trials < LEAST_FOR_VERDICT && !tuned_value.is_empty() && !default_value.is_empty()).then(
        || {
            format!(
                ": it has {tuned_value} against {default_value}, but from only {} of each. A verdict \
             takes a larger budget, or `deterministic = true` in a solver that ignores its seed.",
                plural(trials, "trial")
            )
        },
    )
}

/// Compares the configurations with the labels `winner` and `default` on each problem's primary
/// metric. Returns `None` if no problem compares the two.
pub fn against_default(analysis: &Analysis, winner: &str, default: &str) -> Option<String> {
    // The primary metric is the first. A cell is one configuration on one problem.
    let judge = |problem: &ProblemAnalysis| {
        let cell_index = |label| problem.data.cells.iter().position(|cell| cell.label == label);
        let (metric, winner) = (*problem.metrics.first()?, cell_index(winner)?);
        let (verdict, comparison) = problem.verdict(metric, winner, cell_index(default)?)?;
        let lead = DifferenceText::of(problem, comparison, winner, "the default").text();
        let names = (
            problem.data.cells[winner].solver.clone(),
            problem.data.metric_name(metric).to_owned(),
        );
        Some(((verdict, names, lead), comparison.p_adjusted))
    };
    let (judged, p): (Vec<_>, Vec<f64>) = analysis.problems.iter().filter_map(judge).unzip();
    let (_, (solver, metric), lead) = judged.first()?;
    // A count of wins is a claim about all problems together, so it needs a correction for them.
    let p_corrected = holm(&p, p.len() as f64);
    let significant =
        || judged.iter().zip(&p_corrected).filter(|(_, p)| **p <= analysis.settings.alpha);
    let count = |wanted: Verdict| significant().filter(|(judged, _)| judged.0 == wanted).count();
    // `Verdict::A` means that the tuned configuration is better, and `B` that the default is.
    Some(match judged[..] {
        [(Verdict::A, ..)] => {
            format!("The tuned {solver} beats its default on {metric}: {lead}.")
        }
        [(Verdict::B, ..)] => {
            format!(
                "The tuned {solver} is worse than its default on {metric}: {lead}. Keep the \
                 default."
            )
        }
        [(Verdict::SplitA, ..)] => format!(
            "The tuned {solver} is usually better than its default on {metric}, but not on \
             average: {lead}."
        ),
        [(Verdict::SplitB, ..)] => format!(
            "The tuned {solver} is usually worse than its default on {metric}, but not on average: \
             {lead}."
        ),
        [(Verdict::Equivalent, ..)] => {
            format!("The tuned {solver} and its default lie within the margin on {metric}.")
        }
        [_] => format!(
            "The tuned {solver} is not shown to beat its default on {metric}{}",
            too_few(&analysis.problems[0], [winner, default]).unwrap_or(".".to_owned())
        ),
        _ => format!(
            "On {metric}, the tuned {solver} is shown to beat its default on {} of {}, and to be \
             worse on {}.",
            count(Verdict::A),
            plural(judged.len(), "problem"),
            count(Verdict::B)
        ),
    })
}
