//! What is found on one metric among cells that are rivals.

use super::size::{Size, without_result};
use super::words::{self, NAMES_LISTED};
use crate::analysis::dataset::MetricId;
use crate::analysis::{Budget, Decision, ProblemAnalysis, Verdict, Winner};
use crate::model::metric::Direction;
use crate::report::headline::Headline;
use crate::text::{grouped, plural};

/// Cells that are held against each other, and how they are called there.
pub struct Field<'a> {
    problem: &'a ProblemAnalysis,
    cells: Vec<usize>,
    shares_budget: bool,
}

pub struct Finding {
    /// The name of the cell that beats all others. `claim` is then a sentence about it.
    pub winner: Option<String>,
    /// Otherwise it is a clause that can follow the names of several metrics.
    pub claim: String,
    /// The figures, to follow the claim where it is about one metric.
    pub detail: String,
    pub is_decided: bool,
}

impl Finding {
    fn open(claim: String, detail: String) -> Self {
        Self { winner: None, claim, detail, is_decided: false }
    }

    fn decided(claim: String, detail: String) -> Self {
        Self { winner: None, claim, detail, is_decided: true }
    }
}

#[derive(Clone, Copy)]
pub struct Victor<'a> {
    /// Whose win it counts as: the solver's, unless it had only itself to beat.
    pub side: &'a str,
    pub name: &'a str,
    pub p_adjusted: f64,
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

    /// The cells as they stand on `metric`.
    fn in_order(&self, metric: MetricId) -> Vec<usize> {
        self.problem.in_order(metric, &self.cells)
    }

    fn size(&self, metric: MetricId, subject: usize, rival: usize) -> Option<Size> {
        let (_, comparison) = self.problem.verdict(metric, subject, rival)?;
        Some(Size::of(self.problem, comparison, subject, self.name(rival)))
    }

    /// The size after a colon.
    fn detail(&self, metric: MetricId, subject: usize, rival: usize) -> String {
        self.size(metric, subject, rival)
            .map(|size| format!(": {}", size.text()))
            .unwrap_or_default()
    }

    pub fn finding(&self, metric: MetricId) -> Finding {
        let Winner { leader, unbeaten, decision, .. } = self.problem.winner(metric, &self.cells);
        let (name, cells) = (self.name(leader), &self.problem.data.cells);
        let all = self.names(&unbeaten, Verdict::Equivalent);
        let any = self.names(&unbeaten, Verdict::Undecided);
        let is_everyone = unbeaten.len() + 1 == self.cells.len();
        let beyond = if is_everyone { "" } else { ", and beats the rest" };
        let plain = |claim: String| Finding::open(claim, String::new());
        match decision {
            Decision::Cell => self.victory(metric, leader),
            Decision::NoDirection => self.difference(metric),
            Decision::Split => self.split(metric, leader, &unbeaten),
            Decision::Alone => plain(format!("{name} has no rival")),
            Decision::Hopeless => plain("no solver has a result to win with".to_owned()),
            Decision::Solver => {
                let solver = &cells[leader].solver;
                let claim = format!("{name} beats every solver but {solver} itself");
                let rival =
                    self.in_order(metric).into_iter().find(|&cell| cells[cell].solver != *solver);
                let size =
                    rival.map(|rival| self.detail(metric, leader, rival)).unwrap_or_default();
                Finding::decided(claim, format!("{size}. It is not shown to beat {any}"))
            }
            Decision::Same if is_everyone => plain("all have the same results".to_owned()),
            Decision::Same => plain(format!("{name} has the same results as {all}{beyond}")),
            Decision::Equivalent => {
                let size = self.size(metric, leader, unbeaten[0]).map(|size| size.in_brackets());
                let detail =
                    size.filter(|_| is_everyone && unbeaten.len() == 1).unwrap_or_default();
                Finding::decided(format!("{name} is equivalent to {all}{beyond}"), detail)
            }
            Decision::Untested
                if unbeaten.iter().all(|&cell| !self.problem.reports(cell, metric)) =>
            {
                plain(format!("there is no winner, as there is no value for {any}"))
            }
            Decision::Untested => {
                plain(format!("{name} stands first, but was not tested against {any}"))
            }
            Decision::Undecided => Finding::open(
                format!("no winner is shown: {name} stands first, but is not shown to beat {any}"),
                self.what_is_open(metric, leader, &unbeaten),
            ),
        }
    }

    /// The figures where one rival is left, and else how many cells could be best.
    fn what_is_open(&self, metric: MetricId, leader: usize, unbeaten: &[usize]) -> String {
        let open = self.problem.could_be_best(metric, &self.cells).len();
        match *unbeaten {
            [only] if self.shows_ahead(metric, leader, only) => {
                self.size(metric, leader, only).map(|size| size.in_brackets()).unwrap_or_default()
            }
            [_] => String::new(),
            _ if open == self.cells.len() => String::new(),
            _ => format!(
                ". Of the {}, {} could be best",
                plural(self.cells.len(), "cell"),
                grouped(open as u64)
            ),
        }
    }

    /// Whether the figure of `cell` in the table is not worse than that of `rival`. Lost or missing
    /// results can make it so, although the cell stands higher.
    fn shows_ahead(&self, metric: MetricId, cell: usize, rival: usize) -> bool {
        let headline = Headline::new(self.problem, metric);
        headline.badness(cell) <= headline.badness(rival)
    }

    fn victory(&self, metric: MetricId, winner: usize) -> Finding {
        let (data, name) = (&self.problem.data, self.name(winner));
        let (rival, direction) = (self.in_order(metric)[1], data.direction(metric));
        let size = self.size(metric, winner, rival).expect("a winner has met each rival");
        let metric_name = data.metric_name(metric);
        let feat = match (metric, direction) {
            (MetricId::Success, _) => "has the highest success rate".to_owned(),
            (MetricId::Failed, _) => "has the lowest share of failed trials".to_owned(),
            (MetricId::Effort | MetricId::Spent, _) => "needs the fewest evaluations".to_owned(),
            (_, Direction::Lower) => format!("has the lowest {metric_name}"),
            (_, Direction::Higher) => format!("has the highest {metric_name}"),
        };
        let has_lost =
            self.problem.summaries[rival].coverage(metric).trials < data.cells[rival].trials();
        let is_plain =
            direction.badness(size.difference) < 0.0 && self.shows_ahead(metric, winner, rival);
        let (claim, detail) = if is_plain || !has_lost {
            // Ranks may decide where the means are too noisy to.
            let usually = if size.is_uncertain { " usually" } else { "" };
            (format!("{name}{usually} {feat}"), format!(": {}", size.text()))
        } else {
            let lost = without_result(self.problem, rival, metric);
            (
                format!("{name} wins on {metric_name}"),
                format!(", as {} has no result in {lost}", self.name(rival)),
            )
        };
        Finding { winner: Some(name.to_owned()), ..Finding::decided(claim, detail) }
    }

    fn split(&self, metric: MetricId, leader: usize, unbeaten: &[usize]) -> Finding {
        let verdicts = self.problem.verdicts_of(metric, leader);
        let is_split =
            |rival: &usize| verdicts.get(rival).is_some_and(|verdict| verdict.is_split());
        let rival = unbeaten.iter().copied().find(is_split).expect("that makes it a split");
        let [usual, other] =
            if verdicts[&rival] == Verdict::SplitA { [leader, rival] } else { [rival, leader] };
        let size = self.size(metric, usual, other).expect("the two have a verdict");
        let lost = |cell: usize| {
            self.problem.data.cells[cell].trials()
                - self.problem.summaries[cell].coverage(metric).trials
        };
        let drawback = match self.problem.data.direction(metric).badness(size.difference) > 0.0 {
            true => "worse on average".to_owned(),
            false if lost(usual) > lost(other) => {
                format!("has no result in {}", without_result(self.problem, usual, metric))
            }
            false => "the same on average, apart from rounding".to_owned(),
        };
        let [usual, other] = [usual, other].map(|cell| self.name(cell));
        let claim =
            format!("the verdict is split: {usual} is usually better than {other}, but {drawback}");
        Finding::decided(claim, format!(" ({})", size.text()))
    }

    /// For a metric without a direction: the cells with the highest and the lowest values.
    fn difference(&self, metric: MetricId) -> Finding {
        let mut order = self.in_order(metric);
        order.retain(|&cell| !self.problem.summaries[cell].estimate(metric).value.is_nan());
        let [lowest, .., highest] = order[..] else {
            return Finding::open("there is nothing to compare".to_owned(), String::new());
        };
        let [high, low] = [highest, lowest].map(|cell| self.name(cell));
        let ends = if order.len() > 2 { ", at the two ends of the table" } else { "" };
        match self.problem.verdict(metric, highest, lowest).map(|(verdict, _)| verdict) {
            Some(Verdict::Higher) => Finding::decided(
                format!("{high} is higher than {low}{ends}"),
                self.detail(metric, highest, lowest),
            ),
            Some(Verdict::Equivalent) => {
                Finding::decided(format!("{high} is equivalent to {low}{ends}"), String::new())
            }
            Some(verdict) if verdict.is_split() => Finding::decided(
                format!("the verdict is split: ranks and means disagree on {high} and {low}{ends}"),
                self.detail(metric, highest, lowest),
            ),
            _ => Finding::open(
                format!("{high} is not shown to be higher than {low}{ends}"),
                String::new(),
            ),
        }
    }

    pub fn against_baseline(&self, baseline: usize, metric: MetricId) -> Finding {
        let verdicts = self.problem.verdicts_of(metric, baseline);
        let order = self.in_order(metric);
        let of_rivals: Vec<(Verdict, usize)> =
            order.iter().filter_map(|&cell| Some((*verdicts.get(&cell)?, cell))).collect();
        let (name, has_direction) = (self.name(baseline), self.problem.data.has_direction(metric));
        let clauses = words::clauses(&of_rivals, has_direction, |rivals, verdict| {
            self.names(rivals, verdict)
        });
        if clauses.is_empty() {
            return Finding::open(
                format!("nothing can be compared with the baseline {name}"),
                String::new(),
            );
        }
        let claim = format!("the baseline {name} is {clauses}");
        match of_rivals.iter().find(|(verdict, _)| verdict.is_difference()) {
            Some(&(_, rival)) => {
                let size = self.size(metric, rival, baseline).expect("the two have a verdict");
                Finding::decided(claim, format!(". For {}: {}", self.name(rival), size.text()))
            }
            None => Finding::open(claim, String::new()),
        }
    }

    /// The cell or the solver that wins, if one does.
    pub fn victor(&self, metric: MetricId) -> Option<Victor<'a>> {
        let Winner { leader, decision, p_adjusted, .. } = self.problem.winner(metric, &self.cells);
        let cells = &self.problem.data.cells;
        let (name, solver) = (self.name(leader), cells[leader].solver.as_str());
        let has_other_solvers = self.cells.iter().any(|&cell| cells[cell].solver != solver);
        match decision {
            Decision::Cell if has_other_solvers => Some(Victor { side: solver, name, p_adjusted }),
            Decision::Cell => Some(Victor { side: name, name, p_adjusted }),
            Decision::Solver => Some(Victor { side: solver, name: solver, p_adjusted }),
            _ => None,
        }
    }
}
