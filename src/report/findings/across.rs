//! Writes a paragraph on the solvers' mean ranks for each metric. The ranks are taken across the
//! problems, or across the instances if there is only one problem. The terminal and the HTML report
//! show the paragraphs as bullet points.

use super::phrases::{self, NAMES_LISTED};
use crate::analysis::across::{OverallRanking, PairTest, RankedSolver};
use crate::analysis::{Analysis, Verdict};
use crate::report::numbers::{p_phrase, rounded};
use crate::sorting::StableSort;
use crate::text::{grouped, listed, plural};

pub fn across(analysis: &Analysis) -> Vec<String> {
    let describe = |ranking: &OverallRanking| {
        if ranking.is_on_instances() {
            on_instances(analysis, ranking)
        } else {
            statement(analysis, ranking)
        }
    };
    analysis.rankings.iter().map(describe).collect()
}

/// Lists the mean ranks over the instances of a single problem. They only describe the data; the
/// verdicts are in the findings on that problem.
fn on_instances(analysis: &Analysis, ranking: &OverallRanking) -> String {
    const MOST_NAMED: usize = 10;
    let instances = analysis.problems[0].instances;
    let mut solvers: Vec<&RankedSolver> = ranking.solvers.iter().collect();
    solvers.stable_sort_by(|a, b| a.mean_rank.total_cmp(&b.mean_rank));
    let rank = |solver: &&RankedSolver| {
        format!("{} {:.3}", analysis.name_of(&solver.label), solver.mean_rank)
    };
    let mut ranks: Vec<String> = solvers.iter().take(MOST_NAMED).map(rank).collect();
    ranks.extend(
        (solvers.len() > MOST_NAMED).then(|| format!("and {} more", solvers.len() - MOST_NAMED)),
    );
    // The pairs have the problem's own verdicts, which allow for shared seeds, for drift in the
    // machine's speed and for the means. Friedman's test does not, so it is given only if those
    // verdicts show a difference too.
    let test = match ranking.pairs.iter().any(|pair| pair.verdict.is_difference()) {
        true => format!(
            "Friedman's statistic is {:.3} (adjusted {}).",
            ranking.statistic,
            p_phrase(ranking.p_adjusted)
        ),
        false => "They only describe; no pair is shown to differ.".to_owned(),
    };
    format!(
        "Mean ranks on {}{} over the {}{}: {}. {test}",
        ranking.metric,
        if ranking.has_direction { "" } else { ", from the lowest values," },
        plural(ranking.problems, "instance"),
        if ranking.problems < instances { " that all solvers have" } else { "" },
        ranks.join(", ")
    )
}

/// Says how the baseline, or else the first solver, compares with the others across problems.
fn statement(analysis: &Analysis, ranking: &OverallRanking) -> String {
    // The solvers are in order, the best first.
    let (solvers, subject) = (&ranking.solvers, ranking.baseline.unwrap_or(0));
    let name = |solver: usize| analysis.name_of(&solvers[solver].label);
    let (label, rank) = (name(subject), rounded(solvers[subject].mean_rank, 3));
    let role = if ranking.baseline.is_some() { ", the baseline," } else { "" };
    let mut text = format!(
        "{} across {} problems: {label}{role} has a mean rank of {rank}.",
        ranking.metric,
        grouped(ranking.problems as u64)
    );
    let pairs = ranking.pairs.iter().filter(|pair| pair.a == subject || pair.b == subject);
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
    text += &phrases::standing(&verdicts, ranking.has_direction, |rivals, verdict| {
        // One name beyond the limit tells `phrases::rivals` that they are too many to list.
        let names: Vec<String> =
            rivals.iter().take(NAMES_LISTED + 1).map(|&rival| name(rival).to_owned()).collect();
        phrases::rivals(&names, rivals.len(), solvers.len() - 1, verdict)
    });
    if !ranking.has_direction {
        text += " The lowest values have the first rank.";
    } else if solvers[subject].mean_rank != solvers[0].mean_rank {
        text += &format!(" {} stands first.", name(0));
    }
    // In a circle, each solver beats the next and the last beats the first.
    if let Some(circle) = &ranking.circle {
        text += &phrases::circle(&circle.iter().map(|&solver| name(solver)).collect::<Vec<_>>());
    }
    text + &missing(analysis, ranking).unwrap_or_default() + &tests(ranking)
}

/// Names the solvers that have no result on some problems. The text begins with a space.
fn missing(analysis: &Analysis, ranking: &OverallRanking) -> Option<String> {
    let partial: Vec<&RankedSolver> =
        ranking.solvers.iter().filter(|solver| solver.problems < ranking.problems).collect();
    let lacks = |solver: &&RankedSolver| match ranking.problems - solver.problems {
        ..=NAMES_LISTED => {
            format!(
                "{} has no result on {}",
                analysis.name_of(&solver.label),
                listed(&solver.missing, "or")
            )
        }
        count => {
            let some = solver.missing[..2].join(", ");
            format!(
                "{} has no result on {} ({some} and more)",
                analysis.name_of(&solver.label),
                plural(count, "problem")
            )
        }
    };
    let opening = match partial.len() {
        0 => return None,
        1..=NAMES_LISTED => partial.iter().map(lacks).collect::<Vec<_>>().join("; "),
        count => format!("{} lack some problems, which ranks.csv names", plural(count, "solver")),
    };
    Some(format!(" {opening}. That counts as a tie in the mean ranks, and the tests leave it out."))
}

/// Names the tests that were used. The text begins with a space.
fn tests(ranking: &OverallRanking) -> String {
    let (name, signed_rank) = (ranking.test.name(), PairTest::SignedRank.name());
    if ranking.test == PairTest::SignedRank {
        return format!(" Tests: {name}, with Holm's correction.");
    }
    let others = match ranking.pairs.iter().any(|pair| pair.test != ranking.test) {
        true => format!(
            "; for a solver that lacks problems, {signed_rank}, which needs more problems to decide"
        ),
        false => String::new(),
    };
    format!(" Tests: Friedman (adjusted {}), then {name}{others}.", p_phrase(ranking.p_adjusted))
}
