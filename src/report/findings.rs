//! What the analysis found, in plain sentences. Only a verdict makes one solver "better".

use super::numbers::{estimate, p_phrase, percent, rounded};
use crate::analysis::dataset::Metric;
use crate::analysis::{Analysis, ProblemAnalysis, Scheme, Unit, Verdict, group_by};
use crate::experiment::Settings;
use crate::model::Status;
use crate::text::{grouped, plural};

/// A list of more names than this becomes a count.
const NAMES_LISTED: usize = 3;

pub fn title(problem: &ProblemAnalysis) -> String {
    let cells = &problem.data.cells;
    let instances = cells.iter().map(|cell| cell.by_instance().count()).max().unwrap_or(0);
    let trials: usize = cells.iter().map(|cell| cell.trials()).sum();
    format!(
        "{}: {} on {}",
        problem.data.label,
        plural(trials, "trial"),
        plural(instances, "instance")
    )
}

fn list(names: &[&str], noun: &str) -> String {
    match names {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [most @ .., last] if names.len() <= NAMES_LISTED => {
            format!("{} and {last}", most.join(", "))
        }
        _ => plural(names.len(), noun),
    }
}

pub fn of_problem(problem: &ProblemAnalysis, settings: &Settings) -> Vec<String> {
    let mut lines: Vec<String> =
        problem.metrics.iter().map(|&metric| of_metric(problem, metric)).collect();
    let data = &problem.data;
    let constants =
        data.cells.iter().zip(&problem.summaries).filter(|(_, s)| s.unit == Unit::Constant);
    let constants: Vec<&str> = constants.map(|(cell, _)| cell.label.as_str()).collect();
    if !constants.is_empty() {
        lines.push(format!(
            "Deterministic, and so a known constant that the others are tested against with a \
             one-sample test: {}.",
            list(&constants, "cell")
        ));
    }
    let endings = [
        (Status::Failed, "failed"),
        (Status::Timeout, "ran out of time"),
        (Status::Unsolvable, "proved their instance unsolvable"),
    ];
    for (status, phrase) in endings {
        let count: u64 = data.cells.iter().map(|cell| cell.count(status)).sum();
        if count > 0 {
            let counted = if data.has_success { ", which counts as no success" } else { "" };
            lines.push(format!("{} {phrase}{counted}.", plural(count, "trial")));
        }
    }
    if problem.leaders.len() < data.cells.len() {
        let swept = |&&leader: &&usize| !data.cells[leader].axes.is_empty();
        let best: Vec<&str> = problem
            .leaders
            .iter()
            .filter(swept)
            .take(8)
            .map(|&cell| data.cells[cell].label.as_str())
            .collect();
        lines.push(format!(
            "The best cell of each solver, chosen after the fact: {}.",
            best.join(", ")
        ));
    }
    let disagreements = problem
        .family
        .comparisons
        .iter()
        .filter(|c| c.contrast.ranks_disagree && c.p_adjusted <= settings.alpha)
        .count();
    if disagreements > 0 {
        lines.push(format!(
            "Means and ranks disagree in {}; the verdict follows the ranks.",
            plural(disagreements, "comparison")
        ));
    }
    lines.extend(method(problem, settings));
    lines
}

fn of_metric(problem: &ProblemAnalysis, metric: Metric) -> String {
    let data = &problem.data;
    let name = data.metric_name(metric);
    let badness = |cell: usize| problem.summaries[cell].badness(data, metric);
    let best = problem
        .order
        .iter()
        .copied()
        .min_by(|&a, &b| badness(a).total_cmp(&badness(b)))
        .unwrap_or(0);
    let subject = match problem.family.scheme {
        Scheme::Baseline(baseline) => baseline,
        Scheme::AllPairs => best,
        Scheme::BestAgainstRest => problem.order[0],
    };
    if data.has_success
        && !matches!(metric, Metric::Measure(_))
        && problem.summaries.iter().all(|s| s.success.value == 0.0)
    {
        return format!("{name}: no solver succeeded, so there is no winner.");
    }
    let [value, _] = estimate(problem.summaries[subject].estimate(metric), metric);
    let measured = match metric {
        Metric::Success => format!("solves {value}"),
        Metric::Effort => format!("has an ERT of {value}"),
        Metric::Measure(_) => format!("averages {value}"),
    };
    let own = problem.family.comparisons.iter().filter(|c| c.metric == metric);
    let verdicts: Vec<(Verdict, &str)> = own
        .filter(|c| c.a == subject || c.b == subject)
        .map(|c| if c.a == subject { (c.verdict, c.b) } else { (c.verdict.reversed(), c.a) })
        .map(|(verdict, other)| (verdict, data.cells[other].label.as_str()))
        .collect();
    let phrases = [
        (Verdict::A, "better than"),
        (Verdict::B, "worse than"),
        (Verdict::Equivalent, "equivalent to"),
        (Verdict::Undecided, "not shown to differ from"),
    ];
    let clause = |(wanted, phrase): (Verdict, &str)| {
        let names: Vec<&str> =
            verdicts.iter().filter(|entry| entry.0 == wanted).map(|entry| entry.1).collect();
        let all = names.len() == verdicts.len() && names.len() > NAMES_LISTED;
        (!names.is_empty())
            .then(|| format!("{phrase} {}{}", if all { "all " } else { "" }, list(&names, "other")))
    };
    let clauses: Vec<String> = phrases.into_iter().filter_map(clause).collect();
    let standing =
        if clauses.is_empty() { String::new() } else { format!(" It is {}.", clauses.join("; ")) };
    format!("{name}: {} {measured}.{standing}", data.cells[subject].label)
}

/// The tests that were used and why, and the correction.
fn method(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
    let family = &problem.family;
    let tests =
        group_by(family.comparisons.iter().map(|c| (c.contrast.design.as_str(), c.contrast.test)));
    let describe = |(design, tests): &(&str, Vec<&str>)| {
        let names: Vec<&str> = group_by(tests.iter().map(|&test| (test, ())))
            .into_iter()
            .map(|group| group.0)
            .collect();
        format!("{} ({design})", names.join(", "))
    };
    let shown: Vec<String> = tests.iter().take(4).map(describe).collect();
    let picking = match family.scheme {
        Scheme::BestAgainstRest => " (all pairs, because the best was picked from the data)",
        _ => "",
    };
    (!shown.is_empty()).then(|| {
        format!(
            "Tests: {}{}. Holm's correction for {}{picking} holds the chance of any false verdict to {}.",
            shown.join("; "),
            if tests.len() > shown.len() { "; others in comparisons.csv" } else { "" },
            plural(family.size as u64, "comparison"),
            if settings.alpha < 0.001 { settings.alpha.to_string() } else { percent(settings.alpha).replace(".0%", "%") },
        )
    })
}

pub fn across(analysis: &Analysis) -> Vec<String> {
    let sentence = |ranking: &crate::analysis::Ranking| {
        let opening =
            format!("{} across {} problems", ranking.metric, grouped(ranking.problems as u64));
        let friedman = format!("Friedman, adjusted {}", p_phrase(ranking.p_adjusted));
        if ranking.p_adjusted > analysis.settings.alpha {
            return format!("{opening}: the solvers' ranks are not shown to differ ({friedman}).");
        }
        let beaten = ranking.pairs.iter().filter(|pair| pair.a == 0 && pair.verdict == Verdict::A);
        let beaten: Vec<&str> = beaten.map(|pair| ranking.solvers[pair.b].0.as_str()).collect();
        let (best, rank) = &ranking.solvers[0];
        let standing = match beaten.is_empty() {
            true => "is not shown to be better than any one other".to_owned(),
            false => format!("is better than {}", list(&beaten, "other")),
        };
        format!(
            "{opening}: the ranks differ ({friedman}). {best} has the best mean rank, {}, and {standing} (Nemenyi).",
            rounded(*rank, 3)
        )
    };
    analysis.rankings.iter().map(sentence).collect()
}
