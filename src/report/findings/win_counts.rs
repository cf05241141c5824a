//! Writes the conclusion for an experiment with several problems, by counting how many of them each
//! solver wins. A cell is a solver with one value for each of its parameters, on one problem.
//!
//! A verdict is the outcome of a test between two cells. Verdicts are corrected for multiple
//! testing only within each problem, so among twenty problems one is likely to have a winner by
//! luck. A count therefore takes only the wins that also pass Holm's correction for the number of
//! problems.

use super::metric::relevant_metrics;
use super::phrases::NAMES_LISTED;
use super::rivals::{CreditedWinner, RivalCells};
use crate::analysis::across::OverallRanking;
use crate::analysis::dataset::MetricId;
use crate::analysis::{Analysis, ProblemAnalysis, Scope, Verdict, distinct, group_by};
use crate::sorting::StableSort;
use crate::stats::correction::holm;
use crate::text::{grouped, listed, plural};

/// The conclusion covers at least this many metrics, even if nothing is decided on them.
const LEAST_METRICS: usize = 2;

/// The problems that share a metric, each with its id for that metric.
type MetricEntries<'a> = [(&'a ProblemAnalysis, MetricId)];

/// The part of the conclusion that is about one metric.
struct WinCount {
    paragraphs: Vec<String>,
    is_decided: bool,
}

/// The paragraphs of the conclusion. The metrics on which something is decided come first.
pub fn of_several(analysis: &Analysis) -> Vec<String> {
    // A problem that repeats an earlier one's trials is no further evidence.
    let problems = || analysis.problems.iter().filter(|problem| !problem.data.repeats);
    let contested = || problems().filter(|problem| problem.data.cells.len() > 1);
    if contested().next().is_none() {
        return vec!["No problem has more than one solver, so there is no winner.".to_owned()];
    }
    let metrics = contested().flat_map(|problem| {
        relevant_metrics(problem)
            .map(move |metric| (problem.data.metric_name(metric), (problem, metric)))
    });
    let metrics = group_by(metrics);
    let mut win_counts: Vec<WinCount> =
        metrics.iter().map(|(name, entries)| on_metric(analysis, name, entries)).collect();
    win_counts.stable_sort_by_key(|win_count| !win_count.is_decided);
    let decided = win_counts.iter().filter(|win_count| win_count.is_decided).count();
    win_counts.truncate(decided.max(LEAST_METRICS));
    let mut paragraphs: Vec<String> =
        win_counts.into_iter().flat_map(|win_count| win_count.paragraphs).collect();
    let without_general_verdicts =
        contested().filter(|problem| problem.family.scope == Scope::TheseInstances).count();
    paragraphs.extend((decided > 0 && without_general_verdicts > 0).then(|| {
        let which = match without_general_verdicts < contested().count() {
            true => format!("On {}", plural(without_general_verdicts, "problem")),
            false => "On each problem".to_owned(),
        };
        format!(
            "{which}, a verdict holds on these instances only, and not on such instances in \
            general."
        )
    }));
    paragraphs
}

fn on_metric(analysis: &Analysis, name: &str, entries: &MetricEntries<'_>) -> WinCount {
    let alpha = analysis.settings.alpha;
    let has_baseline =
        |entry: &(&ProblemAnalysis, _)| entry.0.family.rivals.scheme.baseline().is_some();
    let mut win_count =
        if entries.iter().any(|&(problem, metric)| !problem.data.has_direction(metric)) {
            let text = format!("On {name}, no winners are counted, as it has no direction.");
            WinCount { paragraphs: vec![text], is_decided: false }
        } else if entries.iter().all(has_baseline) {
            against_baseline(name, entries, alpha)
        } else {
            wins(name, entries, alpha)
        };
    let is_by_budget = entries.iter().any(|(problem, _)| problem.by_budget.is_some());
    // The sentence on mean ranks is left out if winners are counted for each budget apart.
    let ranking = analysis.rankings.iter().find(|ranking| ranking.metric == name);
    if let (Some(last), Some(ranking)) =
        (win_count.paragraphs.last_mut(), ranking.filter(|_| !is_by_budget))
    {
        let (sentence, is_decided) = across(analysis, ranking);
        *last += &format!(" {sentence}");
        win_count.is_decided |= is_decided;
    }
    win_count
}

/// Counts the problems that each solver wins, separately for each budget if there are several.
fn wins(metric_name: &str, entries: &MetricEntries<'_>, alpha: f64) -> WinCount {
    let mut winners = Vec::new();
    for &(problem, metric) in entries {
        let Some(by_budget) = &problem.by_budget else {
            winners.push((None, RivalCells::whole(problem).credited_winner(metric)));
            continue;
        };
        for budget in by_budget.budgets.iter().filter(|budget| budget.members().len() > 1) {
            let winner = RivalCells::at(problem, budget).credited_winner(metric);
            winners.push((Some(budget.text.as_str()), winner));
        }
    }
    let mut is_decided = false;
    let corrected = |(budget, mut winners): (_, Vec<Option<CreditedWinner<'_>>>)| {
        // A problem without a winner still counts towards the correction, with a p-value of 1. A
        // winner that fails the correction is removed, and counted as doubtful.
        let p: Vec<f64> =
            winners.iter().map(|winner| winner.map_or(1.0, |won| won.p_adjusted)).collect();
        let mut doubtful = 0;
        for (winner, p_corrected) in winners.iter_mut().zip(holm(&p, p.len() as f64)) {
            doubtful += usize::from(winner.take_if(|_| p_corrected > alpha).is_some());
        }
        is_decided |= winners.iter().any(Option::is_some);
        (describe_wins(&winners) + &left_out(doubtful), budget)
    };
    let counts_in_words: Vec<(String, Option<&str>)> =
        group_by(winners).into_iter().map(corrected).collect();
    let grid = entries.iter().find_map(|(problem, _)| problem.by_budget.as_ref());
    let paragraph = |(in_words, budgets): (String, Vec<Option<&str>>)| {
        let budgets: Vec<&str> = budgets.into_iter().flatten().collect();
        match grid.filter(|_| !budgets.is_empty()) {
            Some(grid) => {
                let at_budgets = grid.axis.phrase(&listed(&budgets, "and"));
                format!("On {metric_name} at {at_budgets}, {in_words}.")
            }
            None => format!("On {metric_name}, {in_words}."),
        }
    };
    // Budgets whose counts read the same share one paragraph.
    WinCount {
        paragraphs: group_by(counts_in_words).into_iter().map(paragraph).collect(),
        is_decided,
    }
}

/// Explains that `count` verdicts in the tables are not counted. It is empty for zero.
fn left_out(count: usize) -> String {
    match count {
        0 => String::new(),
        _ => format!(
            ". That leaves out {} in the tables, which could be luck among so many problems",
            plural(count, "verdict")
        ),
    }
}

/// Words the count, as in `a wins 3 of 5 problems and b 2`. `winners` has an entry for each
/// problem.
fn describe_wins(winners: &[Option<CreditedWinner<'_>>]) -> String {
    let by_credit =
        group_by(winners.iter().flatten().map(|winner| (winner.credited_to, winner.name)));
    let mut wins: Vec<(&str, usize)> = Vec::new();
    for (credited_to, names) in by_credit {
        // A solver is named by its cell only if the same cell has all its wins.
        let is_one_cell = names.iter().all(|name| *name == names[0]);
        wins.push((if is_one_cell { names[0] } else { credited_to }, names.len()));
    }
    wins.stable_sort_by_key(|&(_, won)| std::cmp::Reverse(won));
    let problems = plural(winners.len(), "problem");
    let Some((&(first, most), others)) = wins.split_first() else {
        return format!("no winner is shown on any of {problems}");
    };
    let count = |won: usize| grouped(won as u64);
    let mut parts = vec![format!("{first} wins {} of {problems}", count(most))];
    let (named, unnamed) = others.split_at(others.len().min(NAMES_LISTED));
    parts.extend(named.iter().map(|&(name, won)| format!("{name} {}", count(won))));
    if let rest @ 1.. = unnamed.iter().map(|(_, won)| won).sum() {
        parts.push(format!("others {}", count(rest)));
    }
    match winners.iter().filter(|winner| winner.is_none()).count() {
        0 => listed(&parts, "and"),
        open => format!("{}; on {} no winner is shown", listed(&parts, "and"), count(open)),
    }
}

/// Counts the problems on which each cell is better, and worse, than the baseline.
fn against_baseline(metric_name: &str, entries: &MetricEntries<'_>, alpha: f64) -> WinCount {
    let mut verdicts = Vec::new();
    for &(problem, metric) in entries {
        let baseline = problem.reference();
        for comparison in problem.comparisons(metric) {
            // The verdict is turned so that `A` means the rival is better than the baseline.
            let verdict = if comparison.a == baseline {
                comparison.verdict.reversed()
            } else {
                comparison.verdict
            };
            let rival = comparison.rival_of(baseline).map(|cell| &*problem.data.cells[cell].name);
            verdicts.extend(rival.map(|rival| (rival, (verdict, comparison.p_adjusted))));
        }
    }
    let mut doubtful = 0;
    let count = |(name, verdicts): (_, Vec<(Verdict, f64)>)| {
        let p: Vec<f64> = verdicts.iter().map(|verdict| verdict.1).collect();
        let (mut better, mut worse) = (0, 0);
        for ((verdict, _), p_corrected) in verdicts.into_iter().zip(holm(&p, entries.len() as f64))
        {
            match verdict {
                Verdict::A | Verdict::B if p_corrected > alpha => doubtful += 1,
                Verdict::A => better += 1,
                Verdict::B => worse += 1,
                _ => {}
            }
        }
        (name, better, worse)
    };
    let mut rivals: Vec<(&str, usize, usize)> = group_by(verdicts).into_iter().map(count).collect();
    rivals.stable_sort_by_key(|&(_, better, worse)| (std::cmp::Reverse(better), worse));
    let part = |(name, better, worse): &(&str, _, _)| {
        format!("{name} is better on {better} and worse on {worse}")
    };
    let mut parts: Vec<String> = rivals.iter().take(NAMES_LISTED).map(part).collect();
    if let Some(more @ 1..) = rivals.len().checked_sub(NAMES_LISTED) {
        parts.push(format!("the tables have {} more", grouped(more as u64)));
    }
    let (first, _) = entries[0];
    let text = format!(
        "On {metric_name}, against the baseline {} on {}: {}{}.",
        first.data.cells[first.reference()].name,
        plural(entries.len(), "problem"),
        parts.join("; "),
        left_out(doubtful)
    );
    WinCount {
        paragraphs: vec![text],
        is_decided: rivals.iter().any(|&(_, better, worse)| better + worse > 0),
    }
}

/// Returns a sentence on the test of mean ranks across the problems, and whether that test shows
/// the first solver to beat any other.
fn across(analysis: &Analysis, ranking: &OverallRanking) -> (String, bool) {
    let name = analysis.name_of(&ranking.solvers[0].label);
    let (ahead, position, word) = match ranking.has_direction {
        true => (Verdict::A, "stands first", "better"),
        false => (Verdict::Lower, "has the lowest values", "lower"),
    };
    // The solvers are in order, and in each pair `a` is the one that ranks higher.
    let beaten = ranking.pairs.iter().filter(|pair| pair.a == 0 && pair.verdict == ahead);
    let (beaten, rivals) = (distinct(beaten.map(|pair| pair.b)).len(), ranking.solvers.len() - 1);
    let than_whom = match (beaten, rivals) {
        // It may stand first by a mere tie of the ranks, so it is not worth naming.
        (0, _) => return ("The test across them shows no winner in general.".to_owned(), false),
        (_, 1) => String::new(),
        _ if beaten == rivals => " than all others".to_owned(),
        _ => format!(" than {beaten} of the {rivals} others"),
    };
    (format!("Across them, {name} {position}, and is shown to be {word}{than_whom}."), true)
}
