//! Survival analysis of the *effort*, such as evaluations or seconds, that a solver needs to
//! succeed. Runs that were stopped before they succeeded are treated as censored.
//!
//! A stopped run says only that success would have taken longer. Kaplan and Meier's (1958) curve
//! uses each run for as long as it lasted. The area under it up to a cap is the restricted mean
//! (Irwin, 1949). The log-rank test (Mantel, 1966) compares one solver's successes at each effort
//! with its share of the runs that are still going.

use super::distribution::normal_tail;
use super::mean::Mean;
use super::permutation::PooledScores;
use super::rank::RankTest;

/// A run's effort, and whether it ended in success. One that can never succeed has infinite effort.
#[derive(Clone, Copy, Debug)]
pub struct CensoredRun {
    pub effort: f64,
    pub solved: bool,
}

/// One effort at which runs end, with the number of runs that last at least that long (`at_risk`)
/// and the number that succeed there.
#[derive(Clone, Copy)]
struct Step {
    effort: f64,
    at_risk: f64,
    solved: f64,
}

/// The Kaplan-Meier estimate of the share of runs still unsolved.
pub struct SurvivalCurve {
    /// The steps in order of rising effort.
    steps: Vec<Step>,
}

impl SurvivalCurve {
    pub fn new(mut runs: Vec<CensoredRun>) -> Self {
        runs.sort_unstable_by(|a, b| a.effort.total_cmp(&b.effort));
        let mut at_risk = runs.len() as f64;
        let step = |ties: &[CensoredRun]| {
            let solved = ties.iter().filter(|run| run.solved).count() as f64;
            let step = Step { effort: ties[0].effort, at_risk, solved };
            at_risk -= ties.len() as f64;
            step
        };
        Self { steps: runs.chunk_by(|a, b| a.effort == b.effort).map(step).collect() }
    }

    /// Yields each effort at which runs succeed, with the share that is unsolved from there on.
    pub fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.steps.iter().filter(|step| step.solved > 0.0).scan(1.0, |unsolved, step| {
            *unsolved *= 1.0 - step.solved / step.at_risk;
            Some((step.effort, *unsolved))
        })
    }

    /// Returns the effort up to which the curve is known. It is infinite if the longest runs of
    /// finite effort all succeed.
    pub fn horizon(&self) -> f64 {
        // A run that can never succeed says nothing about those that were stopped.
        let (finite, endless) =
            self.steps.split_at(self.steps.partition_point(|step| step.effort.is_finite()));
        let hopeless = endless.first().map_or(0.0, |step| step.at_risk);
        let last_if_censored = finite.last().filter(|last| last.solved + hopeless < last.at_risk);
        last_if_censored.map_or(f64::INFINITY, |last| last.effort)
    }

    /// Returns the largest finite effort of any run.
    pub fn longest(&self) -> f64 {
        self.steps
            .iter()
            .rev()
            .map(|step| step.effort)
            .find(|effort| effort.is_finite())
            .unwrap_or(0.0)
    }

    /// Returns the mean of the effort capped at `cap`, with Greenwood's variance.
    pub fn restricted_mean(&self, cap: f64) -> Mean {
        let events = self.steps.iter().filter(|step| step.solved > 0.0 && step.effort < cap);
        let events: Vec<(&Step, (f64, f64))> = events.zip(self.points()).collect();
        // The steps are taken backwards, because each one's term of the variance needs the area to
        // its right. In the end, `end` is the effort up to which the curve is still at 1.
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

    /// Applies the log-rank test to efforts up to `cap`. The result's `lean` is positive if `self`
    /// tends to need more effort than `other`.
    pub fn log_rank(&self, other: &Self, cap: f64) -> RankTest {
        let (mut a, mut b) = (&self.steps[..], &other.steps[..]);
        let (mut lean, mut variance) = (0.0, 0.0);
        while let ([first, ..], [second, ..]) = (a, b) {
            let effort = first.effort.min(second.effort);
            if effort > cap {
                break;
            }
            let ends_here = |step: &Step| step.effort == effort;
            let [of_self, of_other] =
                [first, second].map(|step| if ends_here(step) { step.solved } else { 0.0 });
            let (solved, at_risk) = (of_self + of_other, first.at_risk + second.at_risk);
            let share = first.at_risk / at_risk;
            // This is the expected number of successes of `self`, minus the observed number.
            lean += solved * share - of_self;
            variance += solved * share * (1.0 - share) * (at_risk - solved) / (at_risk - 1.0);
            (a, b) = (&a[usize::from(ends_here(first))..], &b[usize::from(ends_here(second))..]);
        }
        let p = if variance > 0.0 { 2.0 * normal_tail(lean.abs() / variance.sqrt()) } else { 1.0 };
        RankTest::new(p, lean).guarded_by(self.pooled_scores(other, cap), lean)
    }

    /// Returns each run's term in the log-rank sum, for the permutation safeguard. The term is the
    /// cumulative hazard of both groups when the run ended, minus one if it succeeded.
    fn pooled_scores(&self, other: &Self, cap: f64) -> PooledScores {
        let (mut a, mut b) = (&self.steps[..], &other.steps[..]);
        let (mut scores, mut hazard) = (PooledScores::default(), 0.0);
        let still_at_risk = |steps: &[Step]| steps.first().map_or(0.0, |step| step.at_risk);
        let next = |steps: &[Step]| steps.first().map_or(f64::INFINITY, |step| step.effort);
        while !(a.is_empty() && b.is_empty()) {
            let (effort, at_risk) = (next(a).min(next(b)), still_at_risk(a) + still_at_risk(b));
            // For each group, count the runs that succeed at this effort and those that are
            // censored.
            let [of_self, of_other] = [&mut a, &mut b].map(|steps| match steps.split_first() {
                Some((step, later)) if step.effort == effort => {
                    *steps = later;
                    let solved = if effort <= cap { step.solved } else { 0.0 };
                    (solved, step.at_risk - still_at_risk(later) - solved)
                }
                _ => (0.0, 0.0),
            });
            hazard += (of_self.0 + of_other.0) / at_risk;
            scores.add(hazard - 1.0, of_self.0, of_other.0);
            scores.add(hazard, of_self.1, of_other.1);
        }
        scores
    }
}
