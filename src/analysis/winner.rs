//! Who wins among some cells on one metric. It takes a verdict against every rival.

use std::collections::{HashMap, HashSet};

use super::contest::Comparison;
use super::contrast::Test;
use super::dataset::MetricId;
use super::problem::ProblemAnalysis;
use super::values::Values;
use super::verdict::Verdict;
use crate::stats::rounding::tied;

pub struct Winner {
    /// The cell that stands first.
    pub leader: usize,
    /// The others that it is not shown to beat, in their order.
    pub unbeaten: Vec<usize>,
    pub decision: Decision,
    /// The largest adjusted p-value of its comparisons with those that it beats.
    pub p_adjusted: f64,
}

/// What a cell's prospects are among its rivals.
#[derive(Clone, Copy)]
pub struct Prospect {
    /// It beats every one of them.
    pub wins: bool,
    /// None of them beats it.
    pub could_be_best: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    /// There is no rival.
    Alone,
    /// Nothing says which values of the metric are better.
    NoDirection,
    /// Nobody has succeeded, or has a value at all.
    Hopeless,
    /// The leader beats every rival.
    Cell,
    /// It beats every cell of the other solvers, but not all of its own.
    Solver,
    /// The unbeaten have the leader's very result in every trial.
    Same,
    /// They are shown to lie within the margin of it.
    Equivalent,
    /// With one of them, ranks favour one side and means the other.
    Split,
    /// It was not compared with any of them, as with a baseline, or where they lack the metric.
    Untested,
    Undecided,
}

impl ProblemAnalysis {
    /// `field` has at least one cell, and `metric` is compared.
    pub fn winner(&self, metric: MetricId, field: &[usize]) -> Winner {
        let field = self.in_order(metric, field);
        let (leader, rivals) = (field[0], &field[1..]);
        let verdicts = self.verdicts_of(metric, leader);
        let is_unbeaten = |rival: &usize| verdicts.get(rival) != Some(&Verdict::A);
        let unbeaten: Vec<usize> = rivals.iter().copied().filter(is_unbeaten).collect();
        let cells = &self.data.cells;
        let is_kin = |&rival: &usize| cells[rival].solver == cells[leader].solver;
        let is_equivalent = |rival: &usize| verdicts.get(rival) == Some(&Verdict::Equivalent);
        let decision = if rivals.is_empty() {
            Decision::Alone
        } else if !self.data.has_direction(metric) {
            Decision::NoDirection
        } else if self.is_hopeless(metric, &field) {
            Decision::Hopeless
        } else if unbeaten.is_empty() {
            Decision::Cell
        } else if unbeaten.iter().all(is_kin) && !rivals.iter().all(is_kin) {
            Decision::Solver
        } else if self.have_same_results(metric, leader, &unbeaten) {
            Decision::Same
        } else if unbeaten.iter().all(is_equivalent) {
            Decision::Equivalent
        } else if unbeaten.iter().any(|rival| verdicts.get(rival).is_some_and(|v| v.is_split())) {
            Decision::Split
        } else if unbeaten.iter().all(|rival| !verdicts.contains_key(rival)) {
            Decision::Untested
        } else {
            Decision::Undecided
        };
        let in_field: HashSet<&usize> = rivals.iter().collect();
        let is_victory = |comparison: &&Comparison| {
            let rival = comparison.rival_of(leader).filter(|rival| in_field.contains(rival));
            rival.is_some_and(|rival| verdicts.get(&rival) == Some(&Verdict::A))
        };
        let victories = self.comparisons(metric).filter(is_victory);
        let p_adjusted = victories.map(|comparison| comparison.p_adjusted).fold(0.0, f64::max);
        Winner { leader, unbeaten, decision, p_adjusted }
    }

    /// The cells of `field` that none of the others there beats, in their order.
    pub fn could_be_best(&self, metric: MetricId, field: &[usize]) -> Vec<usize> {
        let in_field: HashSet<&usize> = field.iter().collect();
        let is_inside =
            |pair: &&Comparison| in_field.contains(&pair.a) && in_field.contains(&pair.b);
        let loser = |pair: &Comparison| match pair.verdict {
            Verdict::A => Some(pair.b),
            Verdict::B => Some(pair.a),
            _ => None,
        };
        let beaten: HashSet<usize> =
            self.comparisons(metric).filter(is_inside).filter_map(loser).collect();
        // Where verdicts form a circle, even the first cell is beaten by one.
        let is_open = |&(place, cell): &(usize, usize)| place == 0 || !beaten.contains(&cell);
        self.in_order(metric, field)
            .into_iter()
            .enumerate()
            .filter(is_open)
            .map(|(_, cell)| cell)
            .collect()
    }

    /// One for each cell, among those with its budget, or among all if it has none.
    pub fn prospects(&self, metric: MetricId) -> Vec<Prospect> {
        let open = Prospect { wins: false, could_be_best: false };
        let mut prospects = vec![open; self.data.cells.len()];
        for field in self.family.rivals.fields.iter().rev() {
            let Winner { leader, decision, .. } = self.winner(metric, field);
            field.iter().for_each(|&cell| prospects[cell] = open);
            for cell in self.could_be_best(metric, field) {
                let wins = cell == leader && decision == Decision::Cell;
                prospects[cell] = Prospect { wins, could_be_best: true };
            }
        }
        prospects
    }

    /// The verdict on `subject` against each cell that it was compared with.
    pub fn verdicts_of(&self, metric: MetricId, subject: usize) -> HashMap<usize, Verdict> {
        let mut verdicts = HashMap::new();
        for comparison in self.comparisons(metric).filter(|pair| pair.contrast.test != Test::None) {
            if comparison.a == subject {
                verdicts.insert(comparison.b, comparison.verdict);
            } else if comparison.b == subject {
                verdicts.insert(comparison.a, comparison.verdict.reversed());
            }
        }
        verdicts
    }

    fn is_hopeless(&self, metric: MetricId, field: &[usize]) -> bool {
        let is_anytime = self.data.measure(metric).is_some_and(|measure| measure.is_anytime());
        field.iter().all(|&place| {
            let (cell, value) =
                (&self.data.cells[place], self.summaries[place].estimate(metric).value);
            match (metric, self.time(metric)) {
                (MetricId::Success | MetricId::Effort, _) => cell.successes(0..cell.trials()) == 0,
                (_, Some(time)) => time.cells[place].solved == 0,
                _ => value.is_nan() || is_anytime && value == 0.0,
            }
        })
    }

    fn have_same_results(&self, metric: MetricId, leader: usize, others: &[usize]) -> bool {
        let cells = &self.data.cells;
        let own = Values::of(&self.data, &cells[leader], metric);
        let is_constant = |values: &[f64]| values.iter().all(|&value| tied(value, values[0]));
        // Equal counts of successes, say, are a matter of luck, and no tie.
        if !own.by_instance().all(|(_, values)| is_constant(values)) {
            return false;
        }
        others.iter().all(|&other| {
            let theirs = Values::of(&self.data, &cells[other], metric);
            cells[other].instances == cells[leader].instances
                && own.all().len() == theirs.all().len()
                && own.all().iter().zip(theirs.all()).all(|(&a, &b)| a == b || tied(a, b))
        })
    }
}
