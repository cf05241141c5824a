//! [`Trial`], the state of one run of a solver in Rust on one instance.
//!
//! The solver draws its random numbers from the trial, asks it before each evaluation, and offers
//! it solutions. The trial does the counting and watches the limits, so a solver cannot miscount or
//! overrun. When the solver returns, the trial checks its answer and makes the [`Outcome`].

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::limits::Deadlines;
use super::metric::PROOF;
use super::trace::TraceBuilder;
use super::{
    Alarm, Budget, Control, Cost, Details, FinishedTrial, Goal, Outcome, Problem, Recorder, Spent,
    Status, TrialAssignment, shown_cost,
};
use crate::clock::{self, Readings};
use crate::rng::Rng;

/// How often, roughly, a trial looks at the clock and the interrupt flag.
const CHECK_PERIOD: Duration = Duration::from_millis(1);

/// Why a trial has ended.
#[derive(Clone, Copy, PartialEq)]
enum EndReason {
    Solved,
    /// The budget of evaluations or of samples is used up.
    Spent,
    Timeout,
    Unsolvable,
    Optimal,
    Interrupted,
}

/// One run of a solver on an instance: its random stream, its budget and its best solution.
pub struct Trial<'a, P: Problem> {
    /// The only source of randomness that a solver may use.
    pub rng: Rng,
    /// The curves about the search. There are none unless the solver sets them up.
    pub(crate) recorder: Recorder,
    problem: &'a P,
    seed: u64,
    goal: Goal,
    budget: Budget,
    control: Control<'a>,
    evaluations: u64,
    samples: u64,
    /// While `evaluations` is below this number, `spend` need not check the limits.
    checkpoint: u64,
    /// The evaluations from one check of the limits to the next. It adapts to `CHECK_PERIOD`.
    stride: u64,
    /// The value of `clock::beats`, a cheap and coarse timer, at the last check. A change forces a
    /// check, since a stride that suited quick evaluations would run on for minutes once they turn
    /// slow.
    beat: u64,
    /// The limits on time. A replay of a stored trial has none.
    deadlines: Deadlines,
    started: Duration,
    last_check: Duration,
    /// Why the trial has ended; `None` while it goes on.
    end_reason: Option<EndReason>,
    best: Option<(P::Cost, P::Solution)>,
    trace: TraceBuilder,
}

impl<'a, P: Problem> Trial<'a, P> {
    pub(crate) fn new(problem: &'a P, assignment: &TrialAssignment<'a>) -> Self {
        let TrialAssignment { seed, goal, budget, control, .. } = *assignment;
        let started = clock::now();
        let mut trial = Self {
            rng: Rng::new(seed),
            recorder: Recorder::default(),
            problem,
            seed,
            goal,
            budget,
            control,
            evaluations: 0,
            samples: 0,
            checkpoint: 0,
            stride: 1,
            beat: clock::beats(),
            deadlines: match control.replay {
                Some(_) => Deadlines::default(),
                None => Deadlines::from_now(budget),
            },
            started,
            last_check: started,
            end_reason: None,
            best: None,
            trace: TraceBuilder::default(),
        };
        trial.set_checkpoint();
        trial
    }

    /// The trial's limits.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The evaluations spent so far.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// The evaluations that the budget still allows; `u64::MAX` if it has no such limit.
    pub(crate) fn evaluations_left(&self) -> u64 {
        self.budget.evaluations.map_or(u64::MAX, |limit| limit.saturating_sub(self.evaluations))
    }

    pub(crate) fn is_over(&self) -> bool {
        self.end_reason.is_some()
    }

    pub(crate) fn best(&self) -> Option<(P::Cost, &P::Solution)> {
        self.best.as_ref().map(|(cost, solution)| (*cost, solution))
    }

    pub(crate) fn trace(&self) -> &[(u64, f64)] {
        &self.trace.points
    }

    /// Pays for one evaluation. False means that the trial is over and the solver must return.
    #[inline]
    #[must_use]
    pub fn spend(&mut self) -> bool {
        self.collect_answer();
        let is_before_checkpoint =
            self.evaluations < self.checkpoint && self.beat == clock::beats();
        let allowed = is_before_checkpoint || self.check_limits();
        self.evaluations += u64::from(allowed);
        allowed
    }

    /// Pays for `count` evaluations at once: for all of them, or for none, which ends the trial.
    #[inline]
    #[must_use]
    pub fn spend_many(&mut self, count: u64) -> bool {
        self.collect_answer();
        let total = self.evaluations.saturating_add(count);
        if total > self.checkpoint || self.beat != clock::beats() {
            // Without samples, this is the same payment with all limits checked.
            return self.spend_samples(count, 0);
        }
        self.evaluations = total;
        true
    }

    /// Pays for `count` evaluations of `samples` samples each: for all of them, or for none.
    #[must_use]
    pub(crate) fn spend_samples(&mut self, count: u64, samples: u64) -> bool {
        let total = self.samples.saturating_add(count.saturating_mul(samples));
        let exceeds = |limit: Option<u64>, amount: u64| limit.is_some_and(|limit| amount > limit);
        if exceeds(self.budget.samples, total)
            || exceeds(self.budget.evaluations, self.evaluations.saturating_add(count))
        {
            self.end(EndReason::Spent);
        }
        let allowed = self.check_limits();
        if allowed {
            self.evaluations += count;
            self.samples = total;
        }
        allowed
    }

    pub(crate) fn alarm(&self) -> Alarm<'a> {
        Alarm { deadlines: self.deadlines, interrupt: self.control.interrupt }
    }

    /// Ends the trial after its [`Alarm`] broke off a step, and takes back what
    /// [`Trial::spend_samples`] paid for that step. A replay then stops before the step, with the
    /// same answer.
    pub(crate) fn abandon_samples(&mut self, count: u64, samples: u64) {
        self.evaluations -= count;
        self.samples -= count.saturating_mul(samples);
        let is_interrupted = self.control.interrupt.load(Ordering::Relaxed);
        self.end(if is_interrupted { EndReason::Interrupted } else { EndReason::Timeout });
    }

    /// Ends the trial because a step had to be broken off at the time limit.
    pub(crate) fn time_out(&mut self) {
        self.end(EndReason::Timeout);
    }

    /// Keeps the solution if `cost` is the lowest so far; only then is `solution` called.
    #[inline]
    pub fn offer(&mut self, cost: P::Cost, solution: impl FnOnce() -> P::Solution) {
        if P::PICKS_ANSWER {
            self.collect_answer();
        } else if self.best.as_ref().is_none_or(|(best, _)| cost < *best) {
            self.keep(cost, solution());
        }
    }

    /// Keeps the answer that the latest evaluation has given, if the problem picks its answers.
    #[inline]
    pub(crate) fn collect_answer(&mut self) {
        if P::PICKS_ANSWER
            && let Some((cost, solution)) = self.problem.take_answer()
        {
            self.keep(cost, solution);
        }
    }

    /// Makes `solution` the trial's answer, better or not. The solver does not learn its cost.
    pub fn recommend(&mut self, solution: P::Solution) {
        self.keep(self.problem.cost(&solution), solution);
    }

    /// Ends the trial with the claim that the instance has no solution.
    pub fn prove_unsolvable(&mut self) {
        self.end(EndReason::Unsolvable);
    }

    /// Ends the trial with the claim that no solution is better than its answer. The claim is
    /// recorded if the problem declares [`Metric::proved_optimal`](super::Metric::proved_optimal).
    pub fn prove_optimal(&mut self) {
        self.end(EndReason::Optimal);
    }

    /// Replaces the answer's claimed cost with its true one, if they differ by at most `drift`.
    /// This corrects the rounding errors of a solver that sums up deltas.
    pub(crate) fn correct_drift(&mut self, drift: f64) {
        let Some((claimed, solution)) = self.best.take() else { return };
        let actual = self.problem.cost(&solution);
        let has_drifted =
            !agree(claimed.to_f64(), actual.to_f64()) && (claimed - actual).to_f64().abs() <= drift;
        // The success rested on the wrong cost. `keep` restores it if the true cost earns it too.
        if has_drifted && self.end_reason == Some(EndReason::Solved) {
            self.end_reason = Some(EndReason::Spent);
        }
        match has_drifted {
            true => self.keep(actual, solution),
            false => self.best = Some((claimed, solution)),
        }
    }

    /// Makes `solution` the answer, adds it to the trace, and ends the trial if it reaches the
    /// goal.
    #[cold]
    fn keep(&mut self, cost: P::Cost, solution: P::Solution) {
        let seconds = clock::now().saturating_sub(self.started).as_secs_f64();
        self.trace.add(self.evaluations, shown_cost(self.problem, cost), seconds);
        self.best = Some((cost, solution));
        // An interrupted search must not count as solved: its answer depends on when it stopped.
        if self.goal.is_reached(self.problem, cost)
            && self.end_reason != Some(EndReason::Interrupted)
        {
            self.end_reason = Some(EndReason::Solved);
            self.checkpoint = 0;
        }
    }

    /// Ends the trial, unless it has already ended for another reason.
    fn end(&mut self, end_reason: EndReason) {
        self.end_reason.get_or_insert(end_reason);
        self.checkpoint = 0;
    }

    /// Ends the trial if it has reached a limit or is interrupted. Returns whether it may go on.
    #[cold]
    fn check_limits(&mut self) -> bool {
        let reached = |limit: Option<u64>| limit.is_some_and(|limit| self.evaluations >= limit);
        self.beat = clock::beats();
        let now = clock::now();
        let is_out_of_time = match self.control.replay {
            Some(replay) => reached(replay.timeout_at),
            // One evaluation is always allowed, so that every trial has an answer.
            None => self.evaluations > 0 && self.deadlines.have_passed(),
        };
        if reached(self.budget.evaluations) {
            self.end(EndReason::Spent);
        } else if is_out_of_time {
            self.end(EndReason::Timeout);
        } else if self.control.interrupt.load(Ordering::Relaxed) {
            self.end(EndReason::Interrupted);
        }
        if self.end_reason.is_some() {
            return false;
        }
        // The stride grows while checks come more often than `CHECK_PERIOD`, and shrinks otherwise.
        let was_quick = now.saturating_sub(self.last_check) < CHECK_PERIOD;
        self.stride =
            if was_quick { (self.stride * 4).min(1 << 16) } else { self.stride.div_ceil(2) };
        self.last_check = now;
        self.set_checkpoint();
        true
    }

    /// Puts the next check a stride ahead, but not beyond a count at which the trial must end.
    fn set_checkpoint(&mut self) {
        let timeout_at = self.control.replay.and_then(|replay| replay.timeout_at);
        let limits = [self.budget.evaluations, timeout_at].into_iter().flatten();
        self.checkpoint = limits.fold(self.evaluations + self.stride, u64::min);
    }

    /// Stops the trial's clocks, and then checks and scores its answer. Returns `None` if the trial
    /// was interrupted.
    pub(crate) fn close(mut self) -> Option<FinishedTrial> {
        let spent = Spent::ByThread { until: Readings::now() };
        let mut trace_seconds = std::mem::take(&mut self.trace.seconds);
        let outcome = self.finish()?;
        // A failed trial has no trace.
        trace_seconds.truncate(outcome.trace.len());
        Some(FinishedTrial { outcome, spent, trace_seconds, remarks: Vec::new() })
    }

    /// Checks and scores the answer. Returns `None` if the trial was interrupted.
    pub(crate) fn finish(self) -> Option<Outcome> {
        let status = match self.end_reason {
            Some(EndReason::Interrupted) => return None,
            Some(EndReason::Solved) => Status::Solved,
            Some(EndReason::Timeout) => Status::Timeout,
            Some(EndReason::Unsolvable) => self.goal.after_refutation(self.problem),
            // The best possible answer has missed the goal, so nothing can reach it.
            Some(EndReason::Optimal) if self.goal.exists(self.problem) => Status::Unsolvable,
            _ if self.goal.exists(self.problem) => Status::Exhausted,
            _ => Status::Finished,
        };
        let Some((claimed, solution)) = &self.best else {
            let evaluations = Some(self.evaluations);
            return Some(match status {
                Status::Unsolvable => {
                    Outcome { status, evaluations, ..Outcome::failed(String::new()) }
                }
                // The search has met no solution that the problem allows.
                _ if P::PICKS_ANSWER => Outcome {
                    status,
                    evaluations,
                    details: Details { curves: self.recorder.into_curves(), ..Details::default() },
                    ..Outcome::failed(String::new())
                },
                _ => Outcome::failed("the solver returned without a solution".to_owned()),
            });
        };
        let (claimed, actual) = (claimed.to_f64(), self.problem.cost(solution).to_f64());
        if !agree(claimed, actual) {
            let error = format!("the solver claims a cost of {claimed}, but it is {actual}");
            return Some(Outcome::failed(error));
        }
        let score = self.problem.score(solution, self.seed, self.control.interrupt)?;
        let proof = (self.end_reason == Some(EndReason::Optimal)).then(|| (PROOF.to_owned(), 1.0));
        Some(Outcome {
            status,
            extras: Vec::from_iter(proof),
            // A solver that finishes without any evaluation does not search, and so has no count.
            evaluations: (self.evaluations > 0 || status != Status::Finished)
                .then_some(self.evaluations),
            samples: (self.samples > 0).then_some(self.samples),
            cost: Some(score.cost),
            gap: None,
            solution: self.problem.describe(solution),
            metrics: score.metrics,
            blocks: score.blocks,
            trace: self.trace.points,
            error: String::new(),
            details: Details { curves: self.recorder.into_curves(), ..Details::default() },
        })
    }
}

/// Whether a claimed cost is the actual one, but for rounding.
pub(crate) fn agree(claimed: f64, actual: f64) -> bool {
    // The tolerance is relative, but absolute for costs below 1, which may be exactly 0.
    let tolerance = 1e-9 * actual.abs().max(1.0);
    // The tolerance of an infinite cost would be infinite too.
    claimed == actual || (actual.is_finite() && (claimed - actual).abs() <= tolerance)
}

#[cfg(test)]
mod tests {
    use super::agree;

    #[test]
    fn an_infinite_cost_agrees_only_with_itself() {
        let infinite = f64::INFINITY;
        assert!(agree(0.3, 0.1 + 0.2) && agree(infinite, infinite));
        for (claimed, actual) in [(5.0, infinite), (infinite, 5.0), (-infinite, infinite)] {
            assert!(!agree(claimed, actual) && !agree(-claimed, -actual), "{claimed} {actual}");
        }
        assert!(!agree(5.0, f64::NAN));
    }
}
