//! Puts into words who wins on one metric, among the cells of a problem that compete with each
//! other. The analysis has already decided that; `conclusion` and `win_counts` call this file for
//! the wording.
//!
//! A cell is a solver with one value for each of its parameters, on one problem. Cells are passed
//! as indices into the problem's cells. The leader is the cell that ranks first, and it is a winner
//! only if tests show it to beat every rival.
//!
//! A *lost* result is a trial without a value. The *badness* of a value or a difference is that
//! number with its sign set so that lower is better. `Verdict::A` and `SplitA` favour the cell that
//! is named first.

use super::difference::{DifferenceText, without_result};
use super::phrases::{self, NAMES_LISTED};
use crate::analysis::dataset::MetricId;
use crate::analysis::{BudgetGroup, ProblemAnalysis, Verdict, WinnerDecision, WinnerResult};
use crate::model::metric::Direction;
use crate::report::statistic::SummaryStatistic;
use crate::text::{grouped, plural};

/// The cells that compete with each other: all of a problem's, or those with one budget.
pub struct RivalCells<'a> {
    problem: &'a ProblemAnalysis,
    cells: Vec<usize>,
    /// Whether all the cells have one budget, which their names then leave out.
    shares_budget: bool,
}

/// The outcome on one metric, as parts of a sentence.
pub struct MetricOutcome {
    /// The name of the cell that beats all others, if there is one.
    pub winner: Option<String>,
    /// A sentence about the winner, or without a winner a clause that can follow "On cost and
    /// time,".
    pub claim: String,
    /// The numbers that follow the claim if the sentence is about a single metric.
    pub detail: String,
    /// Whether the tests have shown anything: a difference, a split verdict or equivalence.
    pub is_decided: bool,
}

impl MetricOutcome {
    fn undecided(claim: String, detail: String) -> Self {
        Self { winner: None, claim, detail, is_decided: false }
    }

    fn decided(claim: String, detail: String) -> Self {
        Self { winner: None, claim, detail, is_decided: true }
    }
}

/// A winner, as it is counted among the wins on several problems.
#[derive(Clone, Copy)]
pub struct CreditedWinner<'a> {
    /// Who gets the credit: the solver, or the cell if all its rivals are cells of the same solver.
    pub credited_to: &'a str,
    /// The winning cell's name, or the solver's if no single cell of it wins.
    pub name: &'a str,
    pub p_adjusted: f64,
}

impl<'a> RivalCells<'a> {
    pub fn at(problem: &'a ProblemAnalysis, budget: &BudgetGroup) -> Self {
        Self { problem, cells: budget.members(), shares_budget: true }
    }

    pub fn whole(problem: &'a ProblemAnalysis) -> Self {
        Self { problem, cells: problem.order.clone(), shares_budget: false }
    }

    fn name(&self, cell: usize) -> &'a str {
        let name = &self.problem.data.cells[cell].name;
        if self.shares_budget { name.without_budget() } else { name }
    }

    /// Names the `rivals` that share a `verdict`, or counts them if they are many.
    fn names(&self, rivals: &[usize], verdict: Verdict) -> String {
        // One name beyond the limit tells `phrases::rivals` that they are too many to list.
        let first = rivals.iter().take(NAMES_LISTED + 1);
        let names: Vec<String> = first.map(|&cell| self.name(cell).to_owned()).collect();
        phrases::rivals(&names, rivals.len(), self.cells.len() - 1, verdict)
    }

    /// The cells in their order on `metric`, the best first.
    fn in_order(&self, metric: MetricId) -> Vec<usize> {
        self.problem.in_order(metric, &self.cells)
    }

    /// How much `subject` differs from `rival`. Returns `None` if the two were not compared.
    fn lead(&self, metric: MetricId, subject: usize, rival: usize) -> Option<DifferenceText> {
        let (_, comparison) = self.problem.verdict(metric, subject, rival)?;
        Some(DifferenceText::of(self.problem, comparison, subject, self.name(rival)))
    }

    /// The difference between the two cells, after a colon. It is empty if they were not compared.
    fn detail(&self, metric: MetricId, subject: usize, rival: usize) -> String {
        self.lead(metric, subject, rival)
            .map(|lead| format!(": {}", lead.text()))
            .unwrap_or_default()
    }

    /// Says who wins on `metric`, or why nobody does.
    pub fn outcome(&self, metric: MetricId) -> MetricOutcome {
        let WinnerResult { leader, unbeaten, decision, .. } =
            self.problem.winner(metric, &self.cells);
        let (name, cells) = (self.name(leader), &self.problem.data.cells);
        // Both list the rivals that the leader does not beat: as "a and b", and as "a or b".
        let all = self.names(&unbeaten, Verdict::Equivalent);
        let any = self.names(&unbeaten, Verdict::Undecided);
        let beats_nobody = unbeaten.len() + 1 == self.cells.len();
        let and_the_rest = if beats_nobody { "" } else { ", and beats the rest" };
        let without_detail = |claim: String| MetricOutcome::undecided(claim, String::new());
        match decision {
            WinnerDecision::Cell => self.describe_win(metric, leader),
            WinnerDecision::NoDirection => self.compare_extremes(metric),
            WinnerDecision::Split => self.split(metric, leader, &unbeaten),
            WinnerDecision::Alone => without_detail(format!("{name} has no rival")),
            WinnerDecision::Hopeless => {
                without_detail("no solver has a result to win with".to_owned())
            }
            // The leader beats all cells of other solvers, but not all of its own.
            WinnerDecision::Solver => {
                let solver = &cells[leader].solver;
                let claim = format!("{name} beats every solver but {solver} itself");
                let rival =
                    self.in_order(metric).into_iter().find(|&cell| cells[cell].solver != *solver);
                let lead =
                    rival.map(|rival| self.detail(metric, leader, rival)).unwrap_or_default();
                MetricOutcome::decided(claim, format!("{lead}. It is not shown to beat {any}"))
            }
            WinnerDecision::Same if beats_nobody => {
                without_detail("all have the same results".to_owned())
            }
            WinnerDecision::Same => {
                without_detail(format!("{name} has the same results as {all}{and_the_rest}"))
            }
            WinnerDecision::Equivalent => {
                let lead = self.lead(metric, leader, unbeaten[0]).map(|lead| lead.in_brackets());
                let detail =
                    lead.filter(|_| beats_nobody && unbeaten.len() == 1).unwrap_or_default();
                MetricOutcome::decided(
                    format!("{name} is equivalent to {all}{and_the_rest}"),
                    detail,
                )
            }
            WinnerDecision::Untested
                if unbeaten.iter().all(|&cell| !self.problem.reports(cell, metric)) =>
            {
                without_detail(format!("there is no winner, as there is no value for {any}"))
            }
            WinnerDecision::Untested => {
                let comparison = self.problem.verdict(metric, leader, unbeaten[0]);
                let design = comparison.map(|(_, pair)| format!(" ({})", pair.contrast.design));
                let claim = format!("{name} stands first, but was not tested against {any}");
                MetricOutcome::decided(claim, design.unwrap_or_default())
            }
            WinnerDecision::Undecided => MetricOutcome::undecided(
                format!("no winner is shown: {name} stands first, but is not shown to beat {any}"),
                self.undecided_detail(metric, leader, &unbeaten),
            ),
        }
    }

    /// The detail for an undecided outcome: the two values if one rival is unbeaten, and otherwise
    /// how many cells could be best.
    fn undecided_detail(&self, metric: MetricId, leader: usize, unbeaten: &[usize]) -> String {
        let candidates = self.problem.could_be_best(metric, &self.cells).len();
        match *unbeaten {
            [only] if self.shows_ahead(metric, leader, only) => {
                self.lead(metric, leader, only).map(|lead| lead.in_brackets()).unwrap_or_default()
            }
            [_] => String::new(),
            _ if candidates == self.cells.len() => String::new(),
            _ => format!(
                ". Of the {}, {} could be best",
                plural(self.cells.len(), "cell"),
                grouped(candidates as u64)
            ),
        }
    }

    /// Whether the table shows a value for `cell` that is at least as good as that for `rival`.
    /// With lost or missing results, a cell can rank higher and yet show a worse value.
    fn shows_ahead(&self, metric: MetricId, cell: usize, rival: usize) -> bool {
        let statistic = SummaryStatistic::new(self.problem, metric);
        statistic.badness(cell) <= statistic.badness(rival)
    }

    /// Describes the win of `winner`, and its lead over the second cell.
    fn describe_win(&self, metric: MetricId, winner: usize) -> MetricOutcome {
        let (data, name) = (&self.problem.data, self.name(winner));
        let (rival, direction) = (self.in_order(metric)[1], data.direction(metric));
        let lead = self.lead(metric, winner, rival).expect("a winner has met each rival");
        let metric_name = data.metric_name(metric);
        let achievement = match (metric, direction) {
            (MetricId::Success, _) => "has the highest success rate".to_owned(),
            (MetricId::Failed, _) => "has the lowest share of failed trials".to_owned(),
            (MetricId::Effort | MetricId::Spent, _) => "needs the fewest evaluations".to_owned(),
            (_, Direction::Lower) => format!("has the lowest {metric_name}"),
            (_, Direction::Higher) => format!("has the highest {metric_name}"),
        };
        let rival_has_lost =
            self.problem.summaries[rival].coverage(metric).trials < data.cells[rival].trials();
        let has_better_value =
            direction.badness(lead.difference) < 0.0 && self.shows_ahead(metric, winner, rival);
        let (claim, detail) = if has_better_value || !rival_has_lost {
            // A test of ranks may show a winner although the interval of the means' difference
            // includes zero.
            let usually = if lead.is_uncertain { " usually" } else { "" };
            (format!("{name}{usually} {achievement}"), format!(": {}", lead.text()))
        } else {
            // The rival's mean is no worse, so its lost results are what beat it.
            let lost = without_result(self.problem, rival, metric);
            (
                format!("{name} wins on {metric_name}"),
                format!(", as {} has no result in {lost}", self.name(rival)),
            )
        };
        MetricOutcome { winner: Some(name.to_owned()), ..MetricOutcome::decided(claim, detail) }
    }

    /// Describes a split verdict, in which one cell is usually better but not on average.
    fn split(&self, metric: MetricId, leader: usize, unbeaten: &[usize]) -> MetricOutcome {
        let verdicts = self.problem.verdicts_of(metric, leader);
        let is_split =
            |rival: &usize| verdicts.get(rival).is_some_and(|verdict| verdict.is_split());
        let rival = unbeaten.iter().copied().find(is_split).expect("that makes it a split");
        let [usually_better, other] =
            if verdicts[&rival] == Verdict::SplitA { [leader, rival] } else { [rival, leader] };
        let lead = self.lead(metric, usually_better, other).expect("the two have a verdict");
        let lost_count = |cell: usize| {
            self.problem.data.cells[cell].trials()
                - self.problem.summaries[cell].coverage(metric).trials
        };
        let drawback = match self.problem.data.direction(metric).badness(lead.difference) > 0.0 {
            true => "worse on average".to_owned(),
            false if lost_count(usually_better) > lost_count(other) => {
                format!("has no result in {}", without_result(self.problem, usually_better, metric))
            }
            false => "the same on average, apart from rounding".to_owned(),
        };
        let [usually_better, other] = [usually_better, other].map(|cell| self.name(cell));
        let claim = format!(
            "the verdict is split: {usually_better} is usually better than {other}, but {drawback}"
        );
        MetricOutcome::decided(claim, format!(" ({})", lead.text()))
    }

    /// Compares the cells with the highest and the lowest values, for a metric on which neither is
    /// better.
    fn compare_extremes(&self, metric: MetricId) -> MetricOutcome {
        // On such a metric, the order runs from the lowest values to the highest.
        let mut order = self.in_order(metric);
        order.retain(|&cell| !self.problem.summaries[cell].estimate(metric).value.is_nan());
        let [lowest, .., highest] = order[..] else {
            return MetricOutcome::undecided(
                "there is nothing to compare".to_owned(),
                String::new(),
            );
        };
        let [high, low] = [highest, lowest].map(|cell| self.name(cell));
        let ends = if order.len() > 2 { ", at the two ends of the table" } else { "" };
        match self.problem.verdict(metric, highest, lowest).map(|(verdict, _)| verdict) {
            Some(Verdict::Higher) => MetricOutcome::decided(
                format!("{high} is higher than {low}{ends}"),
                self.detail(metric, highest, lowest),
            ),
            Some(Verdict::Equivalent) => MetricOutcome::decided(
                format!("{high} is equivalent to {low}{ends}"),
                String::new(),
            ),
            Some(verdict) if verdict.is_split() => MetricOutcome::decided(
                format!("the verdict is split: ranks and means disagree on {high} and {low}{ends}"),
                self.detail(metric, highest, lowest),
            ),
            _ => MetricOutcome::undecided(
                format!("{high} is not shown to be higher than {low}{ends}"),
                String::new(),
            ),
        }
    }

    /// Says which cells are better or worse than the `baseline` cell.
    pub fn against_baseline(&self, baseline: usize, metric: MetricId) -> MetricOutcome {
        let verdicts = self.problem.verdicts_of(metric, baseline);
        let order = self.in_order(metric);
        let of_rivals: Vec<(Verdict, usize)> =
            order.iter().filter_map(|&cell| Some((*verdicts.get(&cell)?, cell))).collect();
        let (name, has_direction) = (self.name(baseline), self.problem.data.has_direction(metric));
        let clauses = phrases::clauses(&of_rivals, has_direction, |rivals, verdict| {
            self.names(rivals, verdict)
        });
        if clauses.is_empty() {
            return MetricOutcome::undecided(
                format!("nothing can be compared with the baseline {name}"),
                String::new(),
            );
        }
        let claim = format!("the baseline {name} is {clauses}");
        match of_rivals.iter().find(|(verdict, _)| verdict.is_difference()) {
            Some(&(_, rival)) => {
                let lead = self.lead(metric, rival, baseline).expect("the two have a verdict");
                MetricOutcome::decided(
                    claim,
                    format!(". For {}: {}", self.name(rival), lead.text()),
                )
            }
            None => MetricOutcome::undecided(claim, String::new()),
        }
    }

    /// The cell or the solver that wins, if one does.
    pub fn credited_winner(&self, metric: MetricId) -> Option<CreditedWinner<'a>> {
        let WinnerResult { leader, decision, p_adjusted, .. } =
            self.problem.winner(metric, &self.cells);
        let cells = &self.problem.data.cells;
        let (name, solver) = (self.name(leader), cells[leader].solver.as_str());
        let has_other_solvers = self.cells.iter().any(|&cell| cells[cell].solver != solver);
        match decision {
            WinnerDecision::Cell if has_other_solvers => {
                Some(CreditedWinner { credited_to: solver, name, p_adjusted })
            }
            WinnerDecision::Cell => Some(CreditedWinner { credited_to: name, name, p_adjusted }),
            WinnerDecision::Solver => {
                Some(CreditedWinner { credited_to: solver, name: solver, p_adjusted })
            }
            _ => None,
        }
    }
}
