//! Effort with unfinished runs as censored.
//!
//! A run that was stopped says only that success would have taken longer. Kaplan and Meier's (1958)
//! curve uses each run for as long as it lasted. The area under it up to a cap is the restricted mean
//! (Irwin, 1949). The log-rank test (Mantel, 1966) holds one solver's successes at each effort
//! against its share of the runs that are still going.

use super::distribution::normal_tail;
use super::mean::Mean;
use super::permutation::Scores;
use super::rank::RankTest;

/// A run's effort, and whether it ended in success. One that can never succeed has infinite effort.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub effort: f64,
    pub solved: bool,
}

/// What happens at one effort.
#[derive(Clone, Copy)]
struct Step {
    effort: f64,
    at_risk: f64,
    solved: f64,
}

/// The Kaplan-Meier estimate of the share of runs still unsolved.
pub struct Curve {
    /// One for each effort at which runs end.
    steps: Vec<Step>,
}

impl Curve {
    pub fn new(mut runs: Vec<Run>) -> Self {
        runs.sort_unstable_by(|a, b| a.effort.total_cmp(&b.effort));
        let mut at_risk = runs.len() as f64;
        let step = |ties: &[Run]| {
            let solved = ties.iter().filter(|run| run.solved).count() as f64;
            let step = Step { effort: ties[0].effort, at_risk, solved };
            at_risk -= ties.len() as f64;
            step
        };
        Self { steps: runs.chunk_by(|a, b| a.effort == b.effort).map(step).collect() }
    }

    /// Each effort at which runs succeed, and the share unsolved from there on.
    pub fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.steps.iter().filter(|step| step.solved > 0.0).scan(1.0, |unsolved, step| {
            *unsolved *= 1.0 - step.solved / step.at_risk;
            Some((step.effort, *unsolved))
        })
    }

    /// The effort up to which the curve is known: without end, if the last runs all succeed.
    pub fn horizon(&self) -> f64 {
        // A run that can never succeed says nothing about those that were stopped.
        let (finite, endless) =
            self.steps.split_at(self.steps.partition_point(|step| step.effort.is_finite()));
        let hopeless = endless.first().map_or(0.0, |step| step.at_risk);
        let open = finite.last().filter(|last| last.solved + hopeless < last.at_risk);
        open.map_or(f64::INFINITY, |last| last.effort)
    }

    /// The largest finite effort of any run.
    pub fn longest(&self) -> f64 {
        self.steps
            .iter()
            .rev()
            .map(|step| step.effort)
            .find(|effort| effort.is_finite())
            .unwrap_or(0.0)
    }

    /// The mean of the effort capped at `cap`, with Greenwood's variance.
    pub fn restricted_mean(&self, cap: f64) -> Mean {
        let events = self.steps.iter().filter(|step| step.solved > 0.0 && step.effort < cap);
        let events: Vec<(&Step, (f64, f64))> = events.zip(self.points()).collect();
        let (mut area, mut end, mut variance) = (0.0, cap, 0.0);
        for (step, (_, unsolved)) in events.into_iter().rev() {
            area += unsolved * (end - step.effort);
            end = step.effort;
            if step.solved < step.at_risk {
                variance +=
                    area * area * step.solved / (step.at_risk * (step.at_risk - step.solved));
            }
        }
        // The factor makes it the usual variance of a mean when nothing is censored.
        let runs = self.steps.first().map_or(0.0, |step| step.at_risk);
        Mean { value: area + end, error: (variance * runs / (runs - 1.0)).sqrt(), df: runs - 1.0 }
    }

    /// The log-rank test, on efforts up to `cap`.
    pub fn log_rank(&self, other: &Self, cap: f64) -> RankTest {
        let (mut a, mut b) = (&self.steps[..], &other.steps[..]);
        let (mut lean, mut variance) = (0.0, 0.0);
        while let ([first, ..], [second, ..]) = (a, b) {
            let effort = first.effort.min(second.effort);
            if effort > cap {
                break;
            }
            let now = |step: &Step| step.effort == effort;
            let [own, others] =
                [first, second].map(|step| if now(step) { step.solved } else { 0.0 });
            let (solved, at_risk) = (own + others, first.at_risk + second.at_risk);
            let share = first.at_risk / at_risk;
            lean += solved * share - own;
            variance += solved * share * (1.0 - share) * (at_risk - solved) / (at_risk - 1.0);
            (a, b) = (&a[usize::from(now(first))..], &b[usize::from(now(second))..]);
        }
        let p = if variance > 0.0 { 2.0 * normal_tail(lean.abs() / variance.sqrt()) } else { 1.0 };
        RankTest::new(p, lean).guarded_by(self.pooled_scores(other, cap), lean)
    }

    /// Each run's part in the log-rank sum: the pooled hazard it met, less one if it succeeded.
    fn pooled_scores(&self, other: &Self, cap: f64) -> Scores {
        let (mut a, mut b) = (&self.steps[..], &other.steps[..]);
        let (mut scores, mut hazard) = (Scores::default(), 0.0);
        let left = |steps: &[Step]| steps.first().map_or(0.0, |step| step.at_risk);
        let next = |steps: &[Step]| steps.first().map_or(f64::INFINITY, |step| step.effort);
        while !(a.is_empty() && b.is_empty()) {
            let (effort, at_risk) = (next(a).min(next(b)), left(a) + left(b));
            // Of each group, the runs that succeed here and those that end otherwise.
            let [own, others] = [&mut a, &mut b].map(|steps| match steps.split_first() {
                Some((step, later)) if step.effort == effort => {
                    *steps = later;
                    let solved = if effort <= cap { step.solved } else { 0.0 };
                    (solved, step.at_risk - left(later) - solved)
                }
                _ => (0.0, 0.0),
            });
            hazard += (own.0 + others.0) / at_risk;
            scores.add(hazard - 1.0, own.0, others.0);
            scores.add(hazard, own.1, others.1);
        }
        scores
    }
}
