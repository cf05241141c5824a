//! The answer in a few sentences, with which the terminal and the report begin.

use super::metric::figure;
use super::words::NAMES_LISTED;
use crate::analysis::across::Ranking;
use crate::analysis::dataset::MetricId;
use crate::analysis::{
    Analysis, ByBudget, Decision, ProblemAnalysis, Scheme, Verdict, Winner, distinct, group_by,
};
use crate::text::{grouped, listed, plural};

/// The conclusion speaks of this many metrics of one problem, and of fewer across several.
const MOST_METRICS: usize = 4;
const MOST_TALLIES: usize = 2;

/// A paragraph each.
pub fn conclusion(analysis: &Analysis) -> Vec<String> {
    match &analysis.problems[..] {
        [] => Vec::new(),
        [only] => of_problem(only),
        _ => of_several(analysis),
    }
}

/// An estimate adds nothing to a conclusion that has the exact value.
fn telling_metrics(problem: &ProblemAnalysis) -> impl Iterator<Item = MetricId> {
    problem.metrics.iter().copied().filter(|&metric| !problem.is_outranked_estimate(metric))
}

/// Cells that are held against each other, and how they are called there.
struct Field<'a> {
    problem: &'a ProblemAnalysis,
    cells: Vec<usize>,
    shares_budget: bool,
}

pub fn of_problem(problem: &ProblemAnalysis) -> Vec<String> {
    let Some(&primary) = problem.metrics.first() else {
        return vec!["There is no metric to compare.".to_owned()];
    };
    if let [only] = &problem.data.cells[..] {
        let (metric, result) = (problem.data.metric_name(primary), figure(problem, 0, primary));
        return vec![format!("On {metric}, {} {result}. There is no other solver.", only.name)];
    }
    let sentences = match (problem.family.scheme, &problem.by_budget) {
        (Scheme::Baseline(baseline), _) => against_baseline(problem, baseline),
        (_, Some(by_budget)) => return at_each_budget(problem, by_budget),
        _ => Field::whole(problem).sentences(),
    };
    vec![sentences.iter().map(|own| own.opening()).collect::<Vec<_>>().join(" ")]
}

/// What has been found on some metrics.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Sentence {
    metrics: String,
    finding: Finding,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Finding {
    Winner(String),
    /// A clause without a capital or a full stop.
    Other(String),
}

impl Sentence {
    fn opening(&self) -> String {
        match &self.finding {
            Finding::Winner(name) => format!("{name} wins on {}.", self.metrics),
            Finding::Other(clause) => format!("On {}, {clause}.", self.metrics),
        }
    }

    /// For after a colon or a comma.
    fn continuing(&self) -> String {
        match &self.finding {
            Finding::Winner(_) => self.opening(),
            Finding::Other(clause) => format!("on {}, {clause}.", self.metrics),
        }
    }
}

/// A sentence for each finding, with all metrics that share it.
fn sentences(problem: &ProblemAnalysis, find: impl Fn(MetricId) -> Finding) -> Vec<Sentence> {
    let metrics = telling_metrics(problem).take(MOST_METRICS);
    let findings = group_by(metrics.map(|own| (find(own), problem.data.metric_name(own))));
    let sentence =
        |(finding, names): (_, Vec<&str>)| Sentence { metrics: listed(&names, "and"), finding };
    let mut sentences: Vec<Sentence> = findings.into_iter().map(sentence).collect();
    // Success often ties, when all solve everything or nothing, and the news is then elsewhere.
    if problem.metrics[0] == MetricId::Success {
        sentences.sort_by_key(|sentence| !matches!(sentence.finding, Finding::Winner(_)));
    }
    sentences
}

fn at_each_budget(problem: &ProblemAnalysis, by_budget: &ByBudget) -> Vec<String> {
    let mut found = Vec::new();
    for budget in by_budget.budgets.iter().filter(|budget| budget.field().len() > 1) {
        let field = Field { problem, cells: budget.field(), shares_budget: true };
        found.push((field.sentences(), budget.text.as_str()));
    }
    let paragraph = |(sentences, budgets): (Vec<Sentence>, Vec<&str>)| {
        let place = by_budget.axis.phrase(&listed(&budgets, "and"));
        let mut text = format!("At {place}: {}", sentences[0].continuing());
        text.extend(sentences[1..].iter().map(|own| format!(" {}", own.opening())));
        text
    };
    group_by(found).into_iter().map(paragraph).collect()
}

impl<'a> Field<'a> {
    fn whole(problem: &'a ProblemAnalysis) -> Self {
        Self { problem, cells: problem.order.clone(), shares_budget: false }
    }

    fn name(&self, cell: usize) -> &'a str {
        let name = &self.problem.data.cells[cell].name;
        if self.shares_budget { name.without_budget() } else { name }
    }

    /// By their names while they are few.
    fn names(&self, cells: &[usize], link: &str) -> String {
        if cells.len() > NAMES_LISTED {
            return plural(cells.len(), "other cell");
        }
        listed(&Vec::from_iter(cells.iter().map(|&cell| self.name(cell))), link)
    }

    fn sentences(&self) -> Vec<Sentence> {
        sentences(self.problem, |metric| self.finding(metric))
    }

    fn finding(&self, metric: MetricId) -> Finding {
        let Winner { leader, unbeaten, decision } = self.problem.winner(metric, &self.cells);
        let (name, solver) = (self.name(leader), &self.problem.data.cells[leader].solver);
        let (all, any) = (self.names(&unbeaten, "and"), self.names(&unbeaten, "or"));
        let is_everyone = unbeaten.len() + 1 == self.cells.len();
        let beyond = if is_everyone { "" } else { ", and beats the rest" };
        Finding::Other(match decision {
            Decision::Cell => return Finding::Winner(name.to_owned()),
            Decision::Alone => format!("{name} has no rival"),
            Decision::Hopeless => "no solver has a result to win with".to_owned(),
            Decision::Solver => {
                format!(
                    "{name} beats every solver but {solver} itself: it is not shown to beat {any}"
                )
            }
            Decision::Same if is_everyone => "all have the same results".to_owned(),
            Decision::Same => format!("{name} has the same results as {all}{beyond}"),
            Decision::Equivalent => format!("{name} is equivalent to {all}{beyond}"),
            Decision::Untested => format!("{name} stands first, but was not tested against {any}"),
            Decision::Undecided => {
                format!("no winner is shown: {name} stands first, but is not shown to beat {any}")
            }
        })
    }

    /// The cell or the solver that wins, if one does.
    fn victor(&self, metric: MetricId) -> Option<&'a str> {
        let Winner { leader, decision, .. } = self.problem.winner(metric, &self.cells);
        match decision {
            Decision::Cell => Some(self.name(leader)),
            Decision::Solver => Some(&self.problem.data.cells[leader].solver),
            _ => None,
        }
    }
}

fn against_baseline(problem: &ProblemAnalysis, baseline: usize) -> Vec<Sentence> {
    let field = Field::whole(problem);
    sentences(problem, |metric| {
        let verdicts = problem.verdicts_of(metric, baseline);
        let phrases = [
            (Verdict::B, "worse than", "and"),
            (Verdict::A, "better than", "and"),
            (Verdict::Equivalent, "equivalent to", "and"),
            (Verdict::Undecided, "not shown to differ from", "or"),
        ];
        let clause = |(wanted, phrase, link): (Verdict, &str, &str)| {
            let has_it = |cell: &usize| verdicts.get(cell) == Some(&wanted);
            let rivals: Vec<usize> = field.cells.iter().copied().filter(has_it).collect();
            (!rivals.is_empty()).then(|| format!("{phrase} {}", field.names(&rivals, link)))
        };
        let clauses: Vec<String> = phrases.into_iter().filter_map(clause).collect();
        let name = field.name(baseline);
        Finding::Other(format!("the baseline {name} is {}", clauses.join("; it is ")))
    })
}

fn of_several(analysis: &Analysis) -> Vec<String> {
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
            victors.push((String::new(), Field::whole(problem).victor(metric)));
            continue;
        };
        for budget in by_budget.budgets.iter().filter(|budget| budget.field().len() > 1) {
            let field = Field { problem, cells: budget.field(), shares_budget: true };
            victors.push((
                format!(" at {}", by_budget.axis.phrase(&budget.text)),
                field.victor(metric),
            ));
        }
    }
    let tally = |(place, victors): (String, Vec<Option<&str>>)| {
        let mut wins = group_by(victors.iter().flatten().map(|&name| (name, ())));
        wins.sort_by_key(|(_, won)| std::cmp::Reverse(won.len()));
        let problems = plural(victors.len(), "problem");
        let Some(((first, most), others)) = wins.split_first() else {
            return format!("On {metric_name}{place}, no winner is shown on any of {problems}.");
        };
        let count = |won: usize| grouped(won as u64);
        let mut parts = vec![format!("{first} wins {} of {problems}", count(most.len()))];
        let (named, unnamed) = others.split_at(others.len().min(NAMES_LISTED));
        parts.extend(named.iter().map(|(name, won)| format!("{name} {}", count(won.len()))));
        if let rest @ 1.. = unnamed.iter().map(|(_, won)| won.len()).sum() {
            parts.push(format!("others {}", count(rest)));
        }
        let open = match victors.iter().filter(|victor| victor.is_none()).count() {
            0 => String::new(),
            open => format!("; on {} no winner is shown", count(open)),
        };
        format!("On {metric_name}{place}, {}{open}.", listed(&parts, "and"))
    };
    group_by(victors).into_iter().map(tally).collect()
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
        (0, _) => "but is not shown to be better in general".to_owned(),
        (_, 1) => "and is shown to be better".to_owned(),
        _ if beaten == rivals => "and is shown to be better than all others".to_owned(),
        _ => format!("and is shown to be better than {beaten} of the {rivals} others"),
    };
    format!("Across them, {name} stands first, {reach}.")
}
