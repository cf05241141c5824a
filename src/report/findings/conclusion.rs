//! The answer in a few sentences, with which the terminal and the report begin.

use super::metric::figure;
use super::tally;
use super::words::{self, NAMES_LISTED};
use crate::analysis::dataset::MetricId;
use crate::analysis::{
    Analysis, Budget, ByBudget, Decision, ProblemAnalysis, Scheme, Verdict, Winner, group_by,
};
use crate::text::listed;

/// The conclusion speaks of this many metrics of one problem.
const MOST_METRICS: usize = 4;

/// A paragraph each.
pub fn conclusion(analysis: &Analysis) -> Vec<String> {
    match &analysis.problems[..] {
        [] => Vec::new(),
        [only] => of_problem(only),
        _ => tally::of_several(analysis),
    }
}

/// An estimate adds nothing to a conclusion that has the exact value.
pub fn telling_metrics(problem: &ProblemAnalysis) -> impl Iterator<Item = MetricId> {
    problem.metrics.iter().copied().filter(|&metric| !problem.is_outranked_estimate(metric))
}

/// Cells that are held against each other, and how they are called there.
pub struct Field<'a> {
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
        found.push((Field::at(problem, budget).sentences(), budget.text.as_str()));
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
    pub fn at(problem: &'a ProblemAnalysis, budget: &Budget) -> Self {
        Self { problem, cells: budget.field(), shares_budget: true }
    }

    pub fn whole(problem: &'a ProblemAnalysis) -> Self {
        Self { problem, cells: problem.order.clone(), shares_budget: false }
    }

    fn name(&self, cell: usize) -> &'a str {
        let name = &self.problem.data.cells[cell].name;
        if self.shares_budget { name.without_budget() } else { name }
    }

    /// Some rivals that share a `verdict`, by their names while they are few.
    fn names(&self, rivals: &[usize], verdict: Verdict) -> String {
        let first = rivals.iter().take(NAMES_LISTED + 1);
        let names: Vec<String> = first.map(|&cell| self.name(cell).to_owned()).collect();
        words::rivals(&names, rivals.len(), self.cells.len() - 1, verdict)
    }

    fn sentences(&self) -> Vec<Sentence> {
        sentences(self.problem, |metric| self.finding(metric))
    }

    fn finding(&self, metric: MetricId) -> Finding {
        let Winner { leader, unbeaten, decision } = self.problem.winner(metric, &self.cells);
        let (name, solver) = (self.name(leader), &self.problem.data.cells[leader].solver);
        let all = self.names(&unbeaten, Verdict::Equivalent);
        let any = self.names(&unbeaten, Verdict::Undecided);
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
    pub fn victor(&self, metric: MetricId) -> Option<Victor<'a>> {
        let Winner { leader, decision, .. } = self.problem.winner(metric, &self.cells);
        let cells = &self.problem.data.cells;
        let (name, solver) = (self.name(leader), cells[leader].solver.as_str());
        let has_other_solvers = self.cells.iter().any(|&cell| cells[cell].solver != solver);
        match decision {
            Decision::Cell if has_other_solvers => Some(Victor { side: solver, name }),
            Decision::Cell => Some(Victor { side: name, name }),
            Decision::Solver => Some(Victor { side: solver, name: solver }),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Victor<'a> {
    /// Whose win it counts as: the solver's, unless it had only itself to beat.
    pub side: &'a str,
    pub name: &'a str,
}

fn against_baseline(problem: &ProblemAnalysis, baseline: usize) -> Vec<Sentence> {
    let field = Field::whole(problem);
    sentences(problem, |metric| {
        let verdicts = problem.verdicts_of(metric, baseline);
        let phrases = [
            (Verdict::B, "worse than"),
            (Verdict::A, "better than"),
            (Verdict::Equivalent, "equivalent to"),
            (Verdict::Undecided, "not shown to differ from"),
        ];
        let clause = |(wanted, phrase): (Verdict, &str)| {
            let has_it = |cell: &usize| verdicts.get(cell) == Some(&wanted);
            let rivals: Vec<usize> = field.cells.iter().copied().filter(has_it).collect();
            (!rivals.is_empty()).then(|| format!("{phrase} {}", field.names(&rivals, wanted)))
        };
        let clauses: Vec<String> = phrases.into_iter().filter_map(clause).collect();
        let name = field.name(baseline);
        Finding::Other(format!("the baseline {name} is {}", clauses.join("; it is ")))
    })
}
