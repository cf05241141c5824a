//! Applies a stopping rule to one problem: after each round of trials it decides which comparisons
//! are settled and which cells go on. `adaptive::Follower` passes in the values. The tests are
//! confidence sequences, which hold however often one looks at them.
//!
//! A *cell* is one configuration of a solver on one problem. A *unit* is what a round adds to each
//! cell: one repetition on all instances, or one instance with all its repetitions. A *look* is one
//! check of the rule. A *bad run* is a rare, very poor result, which a small sample may not have
//! met yet.

use std::ops::Range;

use super::lists::finite;
use super::times::drift_between;
use super::unit::SamplingUnit;
use super::verdict::Verdict;
use crate::experiment::StopRule;
use crate::math::ln;
use crate::model::metric::Direction;
use crate::stats::mean::average;
use crate::stats::rare;
use crate::stats::sequence::{Prior, Sequence};

/// The units that each cell runs before the first look, by default.
const FIRST_LOOK: usize = 10;
/// The rule `faster` runs this many units before it gives up for lack of time, so that one
/// disturbed turn does not hide a clear difference between slow commands.
const LEAST_TURNS: usize = 20;
/// The share of `alpha` that covers the risk of having met no bad run at all. The rest covers the
/// risk of having met too few.
const SHARE_FOR_UNSEEN: f64 = 0.7;

/// What is known about a stopping rule before any trial has run.
pub struct MonitorSetup {
    pub rule: StopRule,
    pub alpha: f64,
    /// Whether the values are successes, or shares of them.
    pub is_of_rates: bool,
    pub cells: usize,
    pub pairs: Vec<(usize, usize)>,
    /// Whether each pair must be decided, as with a baseline, and not only the question of the
    /// best.
    pub wants_all_pairs: bool,
    /// What a round adds to each cell.
    pub unit: SamplingUnit,
    /// The number of trials of one cell in one unit.
    pub trials_in_unit: usize,
    /// The number of units before the first look, if the experiment sets it.
    pub first_look: Option<usize>,
    /// The most units that a cell may run.
    pub ceiling: usize,
}

/// The running comparison of the cells `a` and `b`.
#[derive(Clone)]
pub struct MonitoredPair {
    pub a: usize,
    pub b: usize,
    /// The differences of a minus b, which under the rule `faster` are those of the logarithms. No
    /// more are added once the pair has a verdict.
    pub differences: Sequence,
    /// The means of the two cells, up to the same look as the differences.
    pub means: [f64; 2],
    /// The difference under the null hypothesis: zero, or the drift of times from different runs.
    pub tested: f64,
    pub verdict: Verdict,
}

/// The state of a stopping rule on one problem.
pub struct Monitor {
    pub setup: MonitorSetup,
    /// The direction of the metric. It must be set before the first look.
    pub direction: Direction,
    /// The number of units up to the latest look.
    units_run: usize,
    /// The value of each unit of each cell so far; NaN where a unit has none.
    values: Vec<Vec<f64>>,
    /// For each cell, whether it runs in the next round.
    pub active: Vec<bool>,
    /// The confidence sequence of each cell's own mean.
    pub cells: Vec<Sequence>,
    pub pairs: Vec<MonitoredPair>,
}

impl Monitor {
    pub fn new(setup: MonitorSetup) -> Self {
        // Any of a cell's rivals may be the one with the bad runs, so they share the risk.
        let risk = SHARE_FOR_UNSEEN * setup.alpha / (setup.cells.max(2) - 1) as f64;
        let unbounded = Prior::Unbounded {
            least_values: rare::least_trials(risk).div_ceil(setup.trials_in_unit),
            // If all values are equal, the other rules go on to their ceiling. A rule is replayed
            // on stored trials, so changing that would change stored results.
            needs_spread: !matches!(setup.rule, StopRule::Winner { .. }),
        };
        // A rate lies between 0 and 1, and a difference of rates between -1 and 1.
        let sequence = |low| {
            Sequence::new(if setup.is_of_rates { Prior::Bounded(low, 1.0) } else { unbounded })
        };
        let pair = |&(a, b): &(usize, usize)| MonitoredPair {
            a,
            b,
            differences: if setup.rule.is_faster() {
                Sequence::new(Prior::Median)
            } else {
                sequence(-1.0)
            },
            means: [f64::NAN; 2],
            tested: 0.0,
            verdict: Verdict::Undecided,
        };
        Self {
            direction: Direction::Higher,
            units_run: 0,
            values: vec![Vec::new(); setup.cells],
            active: vec![true; setup.cells],
            cells: vec![sequence(0.0); setup.cells],
            pairs: setup.pairs.iter().map(pair).collect(),
            setup,
        }
    }

    /// Whether some unit of `cell` has had no value.
    pub fn has_lost(&self, cell: usize) -> bool {
        self.cells[cell].size() < self.values[cell].len()
    }

    /// Whether a unit without a value counts as a defeat. Under the other rules it is left out, and
    /// the cell with more such units cannot win. A rule is replayed on stored trials, so changing
    /// that would change stored results.
    pub fn charges_losses(&self) -> bool {
        self.setup.rule.seeks_winner()
    }

    /// The level of each pair's test: an equal share of `alpha` (Bonferroni's correction).
    pub fn level(&self) -> f64 {
        self.setup.alpha / self.pairs.len() as f64
    }

    pub fn has_looked(&self) -> bool {
        self.units_run > 0
    }

    /// Returns the trials that each cell needs before the rule can decide, if the ceiling is lower.
    pub fn needs_more_than_ceiling(&self) -> Option<usize> {
        let least = self.cells.iter().find_map(Sequence::waits_for);
        let least = least.filter(|_| !self.setup.rule.is_faster())?;
        (least > self.setup.ceiling).then_some(least * self.setup.trials_in_unit)
    }

    /// Returns the units that the active cells run before the next look, or `None` if the rule has
    /// ended. Each round adds a tenth to the units so far, and at least four. Under the rule
    /// `faster` it adds a quarter, as the pause between two rounds can be as long as a trial.
    pub fn next_round(&self) -> Option<Range<usize>> {
        let growth = self.units_run / if self.setup.rule.is_faster() { 4 } else { 10 };
        let default_end = (self.units_run + growth.max(4)).max(FIRST_LOOK);
        let end = match self.setup.first_look {
            Some(first_look) if self.units_run == 0 => first_look,
            _ => default_end.min(self.units_within_time()),
        };
        let end = end.min(self.setup.ceiling);
        (end > self.units_run && self.active.contains(&true)).then_some(self.units_run..end)
    }

    /// Returns how many units fit into the `seconds` of the rule `faster`, by the times so far.
    fn units_within_time(&self) -> usize {
        let StopRule::Faster { seconds } = self.setup.rule else { return usize::MAX };
        let running = self.cells.iter().zip(&self.active).filter(|(_, is_active)| **is_active);
        let means = finite(&Vec::from_iter(running.map(|(cell, _)| cell.mean())));
        let units = (seconds / (average(&means) * self.setup.trials_in_unit as f64)) as usize;
        units.max(if self.pairs.is_empty() { 0 } else { LEAST_TURNS })
    }

    /// Adds a round, updates the verdicts, and stops the cells that are no longer needed. The
    /// round's values are `values[cell][unit]`, with an empty list for a stopped cell. `may_drift`
    /// says whether two cells have times from trials that were not interleaved.
    pub fn look(&mut self, values: &[Vec<f64>], may_drift: impl Fn(usize, usize) -> bool) {
        self.units_run = self.next_round().map_or(self.units_run, |round| round.end);
        for ((cell, so_far), values) in self.cells.iter_mut().zip(&mut self.values).zip(values) {
            so_far.extend(values);
            values.iter().for_each(|&value| cell.add(value));
        }
        let (level, is_of_ratios) = (self.level(), self.setup.rule.is_faster());
        let margin = match self.setup.rule {
            StopRule::Decided { margin } | StopRule::Winner { margin } => margin,
            StopRule::Precise { .. } | StopRule::Faster { .. } => 0.0,
        };
        let charges_losses = self.charges_losses();
        let is_open = |pair: &&mut MonitoredPair| {
            let are_running = !values[pair.a].is_empty() && !values[pair.b].is_empty();
            pair.verdict == Verdict::Undecided && are_running
        };
        for pair in self.pairs.iter_mut().filter(is_open) {
            let differences = &mut pair.differences;
            for (a, b) in values[pair.a].iter().zip(&values[pair.b]) {
                differences.add(if is_of_ratios { ln(a / b) } else { a - b });
            }
            if charges_losses {
                charge_losses(differences, [&values[pair.a], &values[pair.b]], self.direction);
            }
            let (mean, cells) =
                (differences.centre(), [pair.a, pair.b].map(|cell| &self.cells[cell]));
            pair.means = cells.map(Sequence::mean);
            pair.tested = 0.0;
            if may_drift(pair.a, pair.b) {
                let times = self.values[pair.a].iter().zip(&self.values[pair.b]);
                // The instances of the units are not known here, so all count as one.
                let times = times.map(|(&a, &b)| (0, [a, b]));
                let drift = match drift_between(times) {
                    share if is_of_ratios => ln(1.0 + share),
                    share => share * pair.means[0].min(pair.means[1]),
                };
                // The null hypothesis is the difference within the drift that lies closest to the
                // one seen.
                pair.tested = drift.min(mean.abs()).copysign(mean);
            }
            let refutes = |mean: f64| differences.p(mean) <= level;
            // The mean leaves out units without a value, which must not favour the cell that has
            // more of them.
            let [known_a, known_b] = cells.map(Sequence::size);
            let a_leads = (mean > 0.0) == (self.direction == Direction::Higher);
            let loses_no_more = if a_leads { known_a >= known_b } else { known_b >= known_a };
            // A cell that is faster in most turns, but slower on average, does not win.
            let is_split = is_of_ratios
                && known_a == known_b
                && (mean > 0.0) != (pair.means[0] > pair.means[1]);
            if mean.abs() < margin && known_a == known_b && refutes(margin) && refutes(-margin) {
                pair.verdict = Verdict::Equivalent;
            } else if refutes(pair.tested) && !is_split && (charges_losses || loses_no_more) {
                pair.verdict = if a_leads { Verdict::A } else { Verdict::B };
            }
        }
        let is_needed = self.needed_cells();
        self.active.iter_mut().zip(is_needed).for_each(|(active, is_needed)| *active &= is_needed);
    }

    /// For each cell, whether the rule still has a question about it.
    fn needed_cells(&self) -> Vec<bool> {
        if let StopRule::Precise { width } = self.setup.rule {
            let is_wide = |cell: &Sequence| {
                let interval = cell.interval(self.setup.alpha);
                interval.low.is_nan() || interval.high - interval.low > width
            };
            return self.cells.iter().map(is_wide).collect();
        }
        // A lone cell is timed for as long as the rule allows.
        if self.setup.rule.is_faster() && self.cells.len() == 1 {
            return vec![true];
        }
        // In the search for a winner, an undecided pair of two beaten cells no longer matters.
        let mut is_beaten = vec![false; self.cells.len()];
        for pair in &self.pairs {
            is_beaten[pair.a] |= pair.verdict == Verdict::B;
            is_beaten[pair.b] |= pair.verdict == Verdict::A;
        }
        let mut is_needed = vec![false; self.cells.len()];
        for pair in self.pairs.iter().filter(|pair| pair.verdict == Verdict::Undecided) {
            if self.setup.wants_all_pairs || !is_beaten[pair.a] || !is_beaten[pair.b] {
                (is_needed[pair.a], is_needed[pair.b]) = (true, true);
            }
        }
        is_needed
    }
}

/// Adds a difference for each unit in which only one of two cells has a value. The cell without a
/// value loses by the largest difference seen so far.
fn charge_losses(differences: &mut Sequence, [a, b]: [&[f64]; 2], direction: Direction) {
    let [lowest, highest] = differences.range();
    let largest = highest.max(-lowest);
    // If all other units tie or are lost, any size gives the same test.
    let defeat = direction.badness(if largest > 0.0 { largest } else { 1.0 });
    for (a, _) in a.iter().zip(b).filter(|(a, b)| a.is_nan() != b.is_nan()) {
        differences.add(if a.is_nan() { defeat } else { -defeat });
    }
}
