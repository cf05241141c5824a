//! The cells of one problem on one metric: their comparisons, and the standing that follows.

use std::collections::HashSet;

use rayon::prelude::*;

use super::budgets::{Budget, ByBudget, in_order};
use super::contrast::seeds::pooled_p;
use super::contrast::{Contrast, Question, Test};
use super::dataset::{MetricId, ProblemData};
use super::sample::Unit;
use super::scale::{Scale, ScaleChoice};
use super::standing::{Basis, Evidence, Lead, Seeding, Standing, sort_by_estimates};
use super::values::Values;
use super::verdict::Verdict;
use crate::experiment::{ScaleSetting, Settings};
use crate::stats::{Estimate, Interval};

/// Up to this many cells, every pair is compared.
pub const ALL_PAIRS_CELLS: usize = 30;
/// In a larger grid, a first cell that is beaten gives way to another at most this often.
pub const CHALLENGES: usize = 8;

/// Which pairs are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    AllPairs,
    Baseline(usize),
    /// The best was picked from the data, so the correction is still that for all pairs.
    BestAgainstRest,
}

impl Scheme {
    pub fn new(cells: usize, baseline: Option<usize>) -> Self {
        match baseline {
            Some(baseline) => Self::Baseline(baseline),
            None if cells <= ALL_PAIRS_CELLS => Self::AllPairs,
            None => Self::BestAgainstRest,
        }
    }

    pub fn baseline(self) -> Option<usize> {
        if let Self::Baseline(baseline) = self { Some(baseline) } else { None }
    }

    /// The number of pairs that a correction must allow for.
    pub fn size(self, cells: usize) -> f64 {
        let others = cells as f64 - 1.0;
        if matches!(self, Self::Baseline(_)) { others } else { cells as f64 * others / 2.0 }
    }

    /// The pairs to compare while `best` stands first.
    pub fn pairs(self, cells: usize, best: usize) -> Vec<(usize, usize)> {
        let others = |own: usize| (0..cells).filter(move |&other| other != own);
        match self {
            Self::AllPairs => all_pairs(&(0..cells).collect::<Vec<_>>()),
            Self::Baseline(baseline) => others(baseline).map(|a| (a, baseline)).collect(),
            Self::BestAgainstRest => others(best).map(|b| (best, b)).collect(),
        }
    }
}

/// Which cells of a problem are rivals.
#[derive(Clone)]
pub struct Rivals {
    pub scheme: Scheme,
    /// The groups of cells among which a winner is sought: those of each budget, and then all
    /// cells, unless each of them has a budget.
    pub fields: Vec<Vec<usize>>,
    cells: usize,
}

impl Rivals {
    pub fn new(
        problem: &ProblemData,
        baseline: Option<usize>,
        by_budget: Option<&ByBudget>,
    ) -> Self {
        let cells = problem.cells.len();
        let budgets = by_budget.into_iter().flat_map(|grid| &grid.budgets);
        let mut fields: Vec<Vec<usize>> = budgets.map(Budget::field).collect();
        if by_budget.is_none_or(|grid| grid.has_outsiders(problem)) {
            fields.push((0..cells).collect());
        }
        let largest = fields.iter().map(Vec::len).max().unwrap_or(0);
        Self { scheme: Scheme::new(largest, baseline), fields, cells }
    }

    /// The number of pairs that a correction must allow for.
    pub fn pair_count(&self) -> f64 {
        match self.fields.last() {
            Some(last) if last.len() < self.cells && self.scheme.baseline().is_none() => {
                self.fields.iter().map(|field| self.scheme.size(field.len())).sum()
            }
            _ => self.scheme.size(self.cells),
        }
    }

    /// The number of fields with more than one cell.
    pub fn contested(&self) -> usize {
        self.fields.iter().filter(|field| field.len() > 1).count()
    }

    /// The pairs to compare while the cells stand in this `order`.
    pub fn pairs(&self, order: &[usize]) -> Vec<(usize, usize)> {
        let of_field = |field: &Vec<usize>| {
            if self.scheme == Scheme::AllPairs {
                return all_pairs(field);
            }
            let first = in_order(field, order)[0];
            field.iter().filter(|&&cell| cell != first).map(|&cell| (first, cell)).collect()
        };
        match self.scheme {
            Scheme::Baseline(baseline) => self.scheme.pairs(self.cells, baseline),
            _ => self.fields.iter().flat_map(of_field).collect(),
        }
    }
}

pub fn all_pairs(members: &[usize]) -> Vec<(usize, usize)> {
    let later = |(place, &a): (usize, &usize)| members[place + 1..].iter().map(move |&b| (a, b));
    members.iter().enumerate().flat_map(later).collect()
}

pub struct Comparison {
    pub metric: MetricId,
    pub a: usize,
    pub b: usize,
    pub contrast: Contrast,
    pub p_adjusted: f64,
    pub verdict: Verdict,
    /// The chance that a trial of a is better than one of b on the same instance.
    pub improvement: Estimate,
}

impl Comparison {
    /// It has no verdict until the whole family is known.
    pub fn open(metric: MetricId, a: usize, b: usize, contrast: Contrast) -> Self {
        let (verdict, improvement) = (Verdict::Undecided, Estimate::NONE);
        Self { metric, a, b, contrast, p_adjusted: 1.0, verdict, improvement }
    }

    /// The cell that the test leans to.
    pub fn favoured(&self, problem: &ProblemData) -> Option<usize> {
        let badness = problem.direction(self.metric).badness(self.contrast.lean);
        (badness != 0.0).then_some(if badness < 0.0 { self.a } else { self.b })
    }

    /// The same, if the averages agree with the test and the two are not equivalent.
    pub fn ahead(&self, problem: &ProblemData, settings: &Settings) -> Option<usize> {
        let margin = settings.margin(problem.metric_name(self.metric));
        let is_plain = !self.contrast.is_split && !self.contrast.is_inside(margin);
        self.favoured(problem).filter(|_| is_plain)
    }

    /// The one of its two cells that is not `cell`, if `cell` is one of them.
    pub fn rival_of(&self, cell: usize) -> Option<usize> {
        (self.a == cell).then_some(self.b).or((self.b == cell).then_some(self.a))
    }
}

/// One metric's values in every cell, and how they are to be read.
pub struct Reading {
    pub metric: MetricId,
    pub cells: Vec<Values>,
    pub scale: ScaleChoice,
    pub basis: Basis,
}

impl Reading {
    pub fn of(problem: &ProblemData, metric: MetricId, settings: &Settings) -> Self {
        let cells: Vec<Values> =
            problem.cells.par_iter().map(|cell| Values::of(problem, cell, metric)).collect();
        let scale = ScaleChoice::of(problem, metric, &cells, settings);
        let basis = match scale.scale {
            Scale::Absolute if problem.is_timed(metric) => Basis::Times,
            Scale::Absolute => Basis::Means,
            Scale::Relative => Basis::Ranks,
        };
        Self { metric, cells, scale, basis }
    }
}

/// Sorts `order` by the estimates of the first of `metrics`, then of the second, and so on.
pub fn break_ties(
    problem: &ProblemData,
    metrics: &[MetricId],
    settings: &Settings,
    order: &mut [usize],
) {
    for &metric in metrics.iter().rev() {
        let reading = Reading::of(problem, metric, settings);
        sort_by_estimates(order, &reading.cells, reading.basis);
    }
}

pub struct Contest<'a> {
    question: Question<'a>,
    settings: &'a Settings,
    rivals: &'a Rivals,
    values: Vec<Values>,
    seeding: Seeding,
    /// Their verdicts are open until the whole family is known.
    pub comparisons: Vec<Comparison>,
}

impl<'a> Contest<'a> {
    /// `tie_order` orders equal estimates.
    pub fn new(
        question: Question<'a>,
        reading: Reading,
        settings: &'a Settings,
        rivals: &'a Rivals,
        tie_order: impl FnOnce() -> Vec<usize>,
    ) -> Self {
        Self {
            question: Question {
                scale: reading.scale.scale,
                is_unitless: settings.scale == ScaleSetting::Relative && !reading.metric.is_rate(),
                ..question
            },
            settings,
            rivals,
            seeding: Seeding::new(&reading.cells, reading.basis, tie_order),
            values: reading.cells,
            comparisons: Vec::new(),
        }
    }

    /// Compares the rivals. Whoever then stands first in a large grid has met all the others.
    pub fn hold(&mut self) -> Standing {
        let mut standing = self.standing();
        for _ in 0..CHALLENGES {
            let before = self.comparisons.len();
            self.meet(self.rivals.pairs(&standing.order));
            if self.comparisons.len() == before {
                break;
            }
            standing = self.standing();
        }
        standing
    }

    /// Compares those of `pairs` that have not met yet.
    pub fn meet(&mut self, mut pairs: Vec<(usize, usize)>) {
        let unordered = |a: usize, b: usize| (a.min(b), a.max(b));
        let mut met: HashSet<_> = self.comparisons.iter().map(|c| unordered(c.a, c.b)).collect();
        pairs.retain(|&(a, b)| met.insert(unordered(a, b)));
        let mut takes_part = vec![false; self.question.problem.cells.len()];
        pairs.iter().for_each(|&(a, b)| (takes_part[a], takes_part[b]) = (true, true));
        let (question, values) = (self.question, &self.values);
        let cells = question.problem.cells.par_iter().zip(takes_part);
        let sides: Vec<_> =
            cells.map(|(cell, needed)| needed.then(|| question.side(cell))).collect();
        let side = |cell: usize| sides[cell].as_ref().expect("each cell of a pair is prepared");
        let first_new = self.comparisons.len();
        self.comparisons.par_extend(pairs.into_par_iter().map(|(a, b)| {
            let contrast = question.contrast(side(a), side(b));
            let mut improvement = Estimate::NONE;
            if question.problem.has_direction(question.metric) && contrast.test != Test::None {
                improvement = values[a].improvement_over(&values[b], question.levels.alpha);
            }
            // Its interval takes all trials to be independent.
            let is_resampled = question.test_share > 0.0 && contrast.unit == Unit::Trial;
            if is_resampled || side(a).is_constant() || side(b).is_constant() {
                improvement.interval = Interval::UNKNOWN;
            }
            Comparison { improvement, ..Comparison::open(question.metric, a, b, contrast) }
        }));
        pool_seed_effects(&mut self.comparisons[first_new..]);
    }

    pub fn standing(&self) -> Standing {
        let lead = |comparison: &Comparison| {
            let (p, problem) = (comparison.contrast.p, self.question.problem);
            let ahead = comparison.ahead(problem, self.settings)?;
            let (behind, evidence) = (comparison.rival_of(ahead)?, Evidence::Test { p });
            (p <= self.settings.alpha).then_some(Lead { ahead, behind, evidence })
        };
        self.seeding.standing(self.comparisons.iter().filter_map(lead))
    }
}

fn pool_seed_effects(comparisons: &mut [Comparison]) {
    let test = |pair: &Comparison| Some(([pair.a, pair.b], pair.contrast.seed_test?));
    let pooled = pooled_p(&comparisons.iter().filter_map(test).collect::<Vec<_>>());
    let tested = comparisons.iter_mut().filter(|pair| pair.contrast.seed_test.is_some());
    tested.zip(pooled).for_each(|(pair, p)| pair.contrast.p = pair.contrast.p.min(p));
}
