//! One problem under a stopping rule: which cells go on, and what is decided.

use std::ops::Range;

use super::verdict::Verdict;
use crate::experiment::Rule;
use crate::model::metric::Direction;
use crate::stats::sequence::Sequence;

const FIRST_LOOK: usize = 10;

/// What is known of the values before any comes.
#[derive(Clone, Copy, PartialEq)]
pub enum Bounds {
    ZeroToOne,
    Unknown,
}

#[derive(Clone)]
pub struct Pair {
    pub a: usize,
    pub b: usize,
    /// Of a minus b. It takes no more values once the rule has a verdict.
    pub differences: Sequence,
    pub verdict: Verdict,
}

#[derive(Clone)]
pub struct Monitor {
    rule: Rule,
    alpha: f64,
    /// That of the metric. It must be set before the first look.
    pub direction: Direction,
    ceiling: usize,
    seen: usize,
    lost: Vec<bool>,
    pub active: Vec<bool>,
    pub cells: Vec<Sequence>,
    pub pairs: Vec<Pair>,
}

impl Monitor {
    /// `ceiling` counts units.
    pub fn new(
        rule: Rule,
        alpha: f64,
        bounds: Bounds,
        cells: usize,
        baseline: Option<usize>,
        ceiling: usize,
    ) -> Self {
        let rates = bounds == Bounds::ZeroToOne;
        let pairs = (0..cells).flat_map(|a| (0..cells).map(move |b| (a, b)));
        let pairs =
            pairs.filter(|&(a, b)| baseline.map_or(a < b, |baseline| b == baseline && a != b));
        let pair = |(a, b)| Pair {
            a,
            b,
            differences: Sequence::new(rates.then_some((-1.0, 1.0))),
            verdict: Verdict::Undecided,
        };
        Self {
            rule,
            alpha,
            direction: Direction::Higher,
            ceiling,
            seen: 0,
            lost: vec![false; cells],
            active: vec![true; cells],
            cells: vec![Sequence::new(rates.then_some((0.0, 1.0))); cells],
            pairs: pairs.map(pair).collect(),
        }
    }

    /// Whether some unit of `cell` has had no value.
    pub fn has_lost(&self, cell: usize) -> bool {
        self.lost[cell]
    }

    pub fn has_looked(&self) -> bool {
        self.seen > 0
    }

    /// The units that the active cells run before the next look. Rounds grow by a tenth.
    pub fn next_round(&self) -> Option<Range<usize>> {
        let end = (self.seen + (self.seen / 10).max(4)).max(FIRST_LOOK).min(self.ceiling);
        (end > self.seen && self.active.contains(&true)).then_some(self.seen..end)
    }

    /// Takes the round's values, `values[cell][unit]`, of which those of stopped cells are empty.
    pub fn look(&mut self, values: &[Vec<f64>]) {
        self.seen = self.next_round().map_or(self.seen, |round| round.end);
        for ((cell, lost), values) in self.cells.iter_mut().zip(&mut self.lost).zip(values) {
            *lost |= values.iter().any(|value| value.is_nan());
            values.iter().for_each(|&value| cell.add(value));
        }
        let level = self.alpha / self.pairs.len() as f64;
        let margin = if let Rule::Decided { margin } = self.rule { margin } else { 0.0 };
        for pair in self.pairs.iter_mut().filter(|pair| pair.verdict == Verdict::Undecided) {
            let differences = &mut pair.differences;
            values[pair.a].iter().zip(&values[pair.b]).for_each(|(a, b)| differences.add(a - b));
            let refutes = |mean: f64| differences.p(mean) <= level;
            // The mean leaves out trials without a value, which must not favour who has more.
            let [a, b] = [pair.a, pair.b].map(|cell| self.cells[cell].size());
            let a_leads = (differences.mean() > 0.0) == (self.direction == Direction::Higher);
            if differences.mean().abs() < margin && a == b && refutes(margin) && refutes(-margin) {
                pair.verdict = Verdict::Equivalent;
            } else if refutes(0.0) && if a_leads { a >= b } else { b >= a } {
                pair.verdict = if a_leads { Verdict::A } else { Verdict::B };
            }
        }
        for (cell, active) in self.active.iter_mut().enumerate().filter(|entry| *entry.1) {
            *active = match self.rule {
                Rule::Decided { .. } => self.pairs.iter().any(|pair| {
                    pair.verdict == Verdict::Undecided && [pair.a, pair.b].contains(&cell)
                }),
                Rule::Precise { width } => {
                    let interval = self.cells[cell].interval(self.alpha);
                    interval.low.is_nan() || interval.high - interval.low > width
                }
            };
        }
    }
}
