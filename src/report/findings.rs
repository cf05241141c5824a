//! What the analysis found, in plain sentences. Only a verdict makes one solver "better".

use super::numbers::{estimate, p_phrase, percent, rounded};
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::{Analysis, ProblemAnalysis, Scheme, Unit, Verdict, group_by};
use crate::experiment::Settings;
use crate::model::Status;
use crate::text::{grouped, listed, plural};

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
    if names.len() <= NAMES_LISTED { listed(names, "and") } else { plural(names.len(), noun) }
}

/// Some of the cells other than `subject`. Whole solvers go by their names, and many by their
/// count. After a negation, "all" and "and" would leave open whether each is meant.
fn others(cells: &[Cell], subject: usize, members: &[usize], negated: bool) -> String {
    let (every, all, link) =
        if negated { ("any cell", "any", "or") } else { ("every cell", "all", "and") };
    let mut names: Vec<String> = Vec::new();
    for (solver, own) in group_by(members.iter().map(|&cell| (&cells[cell].solver, &cells[cell]))) {
        if names.len() > NAMES_LISTED {
            break;
        }
        let whole = cells.iter().filter(|cell| cell.solver == *solver).count();
        if own.len() > 1 && own.len() == whole {
            names.push(format!("{every} of {solver}"));
        } else if own.len() > 1 && own.len() + 1 == whole && cells[subject].solver == *solver {
            names.push(format!("{} of {solver}", every.replace(' ', " other ")));
        } else {
            names.extend(own.iter().map(|cell| cell.label.clone()));
        }
    }
    let rest = grouped(cells.len() as u64 - 1);
    match members.len() {
        count if count + 1 == cells.len() && count > 2 => format!("{all} of the {rest} others"),
        _ if names.len() <= NAMES_LISTED => listed(&names, link),
        count => format!("{} of the {rest} others", grouped(count as u64)),
    }
}

/// A heading and a statement for each metric.
pub fn of_metrics(problem: &ProblemAnalysis) -> Vec<(String, String)> {
    let finding = |&metric: &MetricId| {
        let name = problem.data.metric_name(metric);
        let heading = match (
            metric,
            (problem.data.direction(metric) == crate::model::metric::Direction::Higher),
        ) {
            (MetricId::Measure(_), true) => format!("{name} (higher is better)"),
            (MetricId::Measure(_), false) => format!("{name} (lower is better)"),
            _ => name.to_owned(),
        };
        (heading, of_metric(problem, metric))
    };
    problem.metrics.iter().map(finding).collect()
}

/// Everything there is to say, a line each.
pub fn of_problem(problem: &ProblemAnalysis, settings: &Settings) -> Vec<String> {
    let metrics = of_metrics(problem).into_iter().map(|(name, text)| format!("{name}: {text}"));
    let rest = caveats(problem, settings).into_iter().chain(best_cells(problem));
    metrics.chain(rest).chain(method(problem, settings)).collect()
}

/// What a reader must know to trust the verdicts.
pub fn caveats(problem: &ProblemAnalysis, settings: &Settings) -> Vec<String> {
    let mut lines = Vec::new();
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
    let open =
        problem.family.comparisons.iter().filter(|c| Some(&c.metric) == problem.metrics.first());
    let nearest = open
        .filter_map(|c| Some((problem.more_needed(c, settings.alpha)?, c)))
        .min_by_key(|entry| entry.0.0);
    lines.extend(nearest.map(|((more, noun), c)| {
        let (a, b, more) =
            (&data.cells[c.a].label, &data.cells[c.b].label, plural(more, &format!("more {noun}")));
        format!(
            "Roughly {more} each would decide {a} against {b} on {}, if the difference seen is \
             real.",
            data.metric_name(c.metric)
        )
    }));
    lines.extend(too_few(problem, settings));
    lines
}

/// Explains a lack of verdicts where no data of this size could have given the rank test one.
fn too_few(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
    let (cells, family) = (&problem.data.cells, &problem.family);
    let ranked = family.comparisons.iter().any(|c| c.contrast.test.contains("signed-rank"));
    let open = family.comparisons.iter().all(|c| c.verdict == Verdict::Undecided);
    let (pairs, noun) = match cells.iter().any(Cell::has_several_instances) {
        true => (cells.iter().map(|cell| cell.by_instance().count()).max()?, "instance"),
        false => (cells.iter().map(Cell::trials).max()?, "trial"),
    };
    // The least two-sided p of n pairs is 2 / 2^n.
    let needed = (1..64).find(|&n| 2.0 * family.size <= settings.alpha * (1u64 << n) as f64)?;
    (ranked && open && pairs < needed).then(|| {
        format!(
            "With {}, the signed-rank test cannot pass the correction however large a difference \
             is; that takes at least {needed}.",
            plural(pairs, noun)
        )
    })
}

pub fn best_cells(problem: &ProblemAnalysis) -> Option<String> {
    let leaders = problem.leaders.iter().map(|&cell| &problem.data.cells[cell]);
    let best: Vec<&str> =
        leaders.filter(|cell| !cell.axes.is_empty()).take(8).map(|c| c.label.as_str()).collect();
    (problem.leaders.len() < problem.data.cells.len()).then(|| {
        format!("The best cell of each swept solver, chosen after the fact: {}.", best.join(", "))
    })
}

fn of_metric(problem: &ProblemAnalysis, metric: MetricId) -> String {
    let data = &problem.data;
    let best = problem
        .order
        .iter()
        .copied()
        .min_by(|&a, &b| problem.summaries[a].order(&problem.summaries[b], data, metric))
        .unwrap_or(0);
    let subject = match problem.family.scheme {
        Scheme::Baseline(baseline) => baseline,
        Scheme::AllPairs => best,
        Scheme::BestAgainstRest => problem.order[0],
    };
    if data.has_success
        && !matches!(metric, MetricId::Measure(_))
        && problem.summaries.iter().all(|s| s.success.value == 0.0)
    {
        return "no solver succeeded, so there is no winner.".to_owned();
    }
    let [value, _] = estimate(problem.summaries[subject].estimate(metric), metric);
    let measured = match metric {
        _ if value.is_empty() => "has no value".to_owned(),
        MetricId::Success => format!("succeeds in {value} of its trials"),
        MetricId::Effort if value == "inf" => "never succeeds".to_owned(),
        MetricId::Effort => format!("spends {value} for each success"),
        _ => format!("averages {value}"),
    };
    let own = problem.family.comparisons.iter().filter(|c| c.metric == metric);
    let verdicts: Vec<(Verdict, usize)> = own
        .filter(|c| c.a == subject || c.b == subject)
        .map(|c| if c.a == subject { (c.verdict, c.b) } else { (c.verdict.reversed(), c.a) })
        .collect();
    let phrases = [
        (Verdict::A, "better than"),
        (Verdict::B, "worse than"),
        (Verdict::Equivalent, "equivalent to"),
        (Verdict::Undecided, "not shown to differ from"),
    ];
    let clause = |(wanted, phrase): (Verdict, &str)| {
        let members: Vec<usize> = verdicts.iter().filter(|v| v.0 == wanted).map(|v| v.1).collect();
        let negated = wanted == Verdict::Undecided;
        (!members.is_empty())
            .then(|| format!("{phrase} {}", others(&data.cells, subject, &members, negated)))
    };
    let clauses: Vec<String> = phrases.into_iter().filter_map(clause).collect();
    let standing = match clauses.is_empty() {
        true => String::new(),
        false => format!(" It is {}.", clauses.join("; it is ")),
    };
    let role = match problem.family.scheme {
        Scheme::Baseline(_) => ", the baseline,",
        _ => "",
    };
    format!("{}{role} {measured}.{standing}", data.cells[subject].label)
}

/// The tests that were used and why, and the correction.
pub fn method(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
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
    let risk = match settings.alpha {
        alpha @ ..0.001 => alpha.to_string(),
        alpha => percent(alpha).replace(".0%", "%"),
    };
    (!shown.is_empty()).then(|| {
        format!(
            "Tests: {}{}. {}'s correction for {}{picking} holds the chance of any false verdict \
             to {risk}.",
            shown.join("; "),
            if tests.len() > shown.len() { "; others in comparisons.csv" } else { "" },
            problem.correction(),
            plural(family.size as u64, "comparison"),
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
            "{opening}: the ranks differ ({friedman}). {best} has the best mean rank, {}, and \
             {standing} (Nemenyi).",
            rounded(*rank, 3)
        )
    };
    analysis.rankings.iter().map(sentence).collect()
}
