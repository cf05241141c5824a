//! The conclusion on several problems: how many of them each solver wins.

use super::conclusion::{Field, Victor, telling_metrics};
use super::words::NAMES_LISTED;
use crate::analysis::across::Ranking;
use crate::analysis::dataset::MetricId;
use crate::analysis::{Analysis, ProblemAnalysis, Verdict, distinct, group_by};
use crate::text::{grouped, listed, plural};

/// The metrics on which the wins are counted.
const MOST_TALLIES: usize = 2;

/// A paragraph each.
pub fn of_several(analysis: &Analysis) -> Vec<String> {
    let problems = || analysis.problems.iter().filter(|problem| !problem.data.repeats);
    let contested = || problems().filter(|problem| problem.data.cells.len() > 1);
    if contested().next().is_none() {
        return vec!["No problem has more than one solver, so there is no winner.".to_owned()];
    }
    let metrics = contested().flat_map(|problem| {
        let first = telling_metrics(problem).take(MOST_TALLIES);
        first.map(move |metric| (problem.data.metric_name(metric), (problem, metric)))
    });
    let mut paragraphs = Vec::new();
    for (name, entries) in group_by(metrics).into_iter().take(MOST_TALLIES) {
        let is_by_budget = entries.iter().any(|(problem, _)| problem.by_budget.is_some());
        let ranking = analysis.rankings.iter().find(|own| own.metric == name);
        let overall = ranking.filter(|_| !is_by_budget).map(|own| across(analysis, own));
        let has_baseline =
            |(problem, _): &(&ProblemAnalysis, _)| problem.family.scheme.baseline().is_some();
        let mut own = if entries.iter().all(has_baseline) {
            vec![baseline_tally(name, &entries)]
        } else {
            tallies(name, &entries)
        };
        if let (Some(last), Some(overall)) = (own.last_mut(), overall) {
            *last += &format!(" {overall}");
        }
        paragraphs.extend(own);
    }
    paragraphs
}

/// On how many problems each solver wins; at each budget, where there are several.
fn tallies(metric_name: &str, entries: &[(&ProblemAnalysis, MetricId)]) -> Vec<String> {
    let mut victors = Vec::new();
    for &(problem, metric) in entries {
        let Some(by_budget) = &problem.by_budget else {
            victors.push((None, Field::whole(problem).victor(metric)));
            continue;
        };
        for budget in by_budget.budgets.iter().filter(|budget| budget.field().len() > 1) {
            let victor = Field::at(problem, budget).victor(metric);
            victors.push((Some(budget.text.as_str()), victor));
        }
    }
    let grid = entries.iter().find_map(|(problem, _)| problem.by_budget.as_ref());
    let paragraph = |(tally, budgets): (String, Vec<Option<&str>>)| {
        let budgets: Vec<&str> = budgets.into_iter().flatten().collect();
        match grid.filter(|_| !budgets.is_empty()) {
            Some(grid) => {
                let place = grid.axis.phrase(&listed(&budgets, "and"));
                format!("On {metric_name} at {place}, {tally}.")
            }
            None => format!("On {metric_name}, {tally}."),
        }
    };
    let by_budget = group_by(victors).into_iter().map(|(budget, own)| (tally(&own), budget));
    group_by(by_budget).into_iter().map(paragraph).collect()
}

/// `victors` has one entry for each problem.
fn tally(victors: &[Option<Victor<'_>>]) -> String {
    let sides = group_by(victors.iter().flatten().map(|victor| (victor.side, victor.name)));
    let mut wins: Vec<(&str, usize)> = Vec::new();
    for (side, names) in sides {
        let is_one_cell = names.iter().all(|name| *name == names[0]);
        wins.push((if is_one_cell { names[0] } else { side }, names.len()));
    }
    wins.sort_by_key(|&(_, won)| std::cmp::Reverse(won));
    let problems = plural(victors.len(), "problem");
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
    match victors.iter().filter(|victor| victor.is_none()).count() {
        0 => listed(&parts, "and"),
        open => format!("{}; on {} no winner is shown", listed(&parts, "and"), count(open)),
    }
}

fn baseline_tally(metric_name: &str, entries: &[(&ProblemAnalysis, MetricId)]) -> String {
    let mut verdicts = Vec::new();
    for &(problem, metric) in entries {
        let own = problem.verdicts_of(metric, problem.reference());
        let named = |&cell: &usize| Some((&*problem.data.cells[cell].name, *own.get(&cell)?));
        verdicts.extend(problem.order.iter().filter_map(named));
    }
    let count = |own: &[Verdict], wanted| own.iter().filter(|&&verdict| verdict == wanted).count();
    let mut rivals = group_by(verdicts);
    rivals.sort_by_key(|(_, own)| std::cmp::Reverse(count(own, Verdict::B)));
    let part = |(name, own): &(&str, Vec<Verdict>)| {
        let (better, worse) = (count(own, Verdict::B), count(own, Verdict::A));
        format!("{name} is better on {better} and worse on {worse}")
    };
    let mut parts: Vec<String> = rivals.iter().take(NAMES_LISTED).map(part).collect();
    if let Some(more @ 1..) = rivals.len().checked_sub(NAMES_LISTED) {
        parts.push(format!("the tables have {} more", grouped(more as u64)));
    }
    let (first, _) = entries[0];
    format!(
        "On {metric_name}, against the baseline {} on {}: {}.",
        first.data.cells[first.reference()].name,
        plural(entries.len(), "problem"),
        parts.join("; ")
    )
}

/// What the test across the problems adds to counting them.
fn across(analysis: &Analysis, ranking: &Ranking) -> String {
    let name = analysis.name_of(&ranking.solvers[0].label);
    let beaten = ranking.pairs.iter().filter(|pair| pair.a == 0 && pair.verdict == Verdict::A);
    let (beaten, rivals) = (distinct(beaten.map(|pair| pair.b)).len(), ranking.solvers.len() - 1);
    let reach = match (beaten, rivals) {
        // It may stand first by a mere tie of the ranks, so it is not worth naming.
        (0, _) => return "The test across them shows no winner in general.".to_owned(),
        (_, 1) => "and is shown to be better".to_owned(),
        _ if beaten == rivals => "and is shown to be better than all others".to_owned(),
        _ => format!("and is shown to be better than {beaten} of the {rivals} others"),
    };
    format!("Across them, {name} stands first, {reach}.")
}
