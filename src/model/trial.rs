//! The account of one running trial. Solvers ask it before each evaluation, so they cannot
//! miscount or overrun.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::metric::PROOF;
use super::trace::Trace;
use super::{Assignment, Cost, Details, Done, Goal, Outcome, Problem, Recorder, Spent, Status};
use crate::clock::{self, Readings};
use crate::rng::Rng;

/// How often, roughly, a trial looks at the clock and the interrupt flag.
const CHECK_PERIOD: Duration = Duration::from_millis(1);

/// The limits of one trial. The first one reached ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// The most evaluations.
    pub evaluations: Option<u64>,
    /// The most samples that a search under noisy fitness draws.
    pub(crate) samples: Option<u64>,
    /// The longest wall time, without the time for which the process is suspended.
    pub seconds: Option<f64>,
    /// The most processor time. Of a solver in Rust, only that of the trial's own thread counts.
    pub cpu_seconds: Option<f64>,
}

/// What ends a trial from outside.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub interrupt: &'a AtomicBool,
    /// Replaces the clock when a stored trial runs again.
    pub replay: Option<Replay>,
}

/// How a stored trial met the clock.
#[derive(Clone, Copy)]
pub struct Replay {
    pub timeout_at: Option<u64>,
}

/// The readings of the two clocks at which a trial is out of time.
#[derive(Clone, Copy, Default)]
struct Deadlines {
    wall: Option<Duration>,
    cpu: Option<Duration>,
}

impl Deadlines {
    fn from_now(budget: Budget) -> Self {
        Self {
            wall: budget.seconds.map(|limit| clock::now() + Duration::from_secs_f64(limit)),
            cpu: budget.cpu_seconds.map(|limit| clock::cpu_time() + Duration::from_secs_f64(limit)),
        }
    }

    fn have_passed(self) -> bool {
        self.wall.is_some_and(|deadline| clock::now() >= deadline)
            || self.cpu.is_some_and(|deadline| clock::cpu_time() >= deadline)
    }
}

/// Tells a long step of a solver that it should give up.
#[derive(Clone, Copy)]
pub struct Alarm<'a> {
    deadlines: Deadlines,
    interrupt: &'a AtomicBool,
}

impl Alarm<'_> {
    /// A loop whose turns take nanoseconds asks once in this many.
    pub(crate) const STRIDE: u64 = 1 << 14;

    #[cfg(test)]
    pub(crate) fn never() -> Self {
        static UNSET: AtomicBool = AtomicBool::new(false);
        Self { deadlines: Deadlines::default(), interrupt: &UNSET }
    }

    /// Once true, it stays true.
    pub(crate) fn rings(self) -> bool {
        self.interrupt.load(Ordering::Relaxed) || self.deadlines.have_passed()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Closure {
    Solved,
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
    /// It has no curves unless the solver gives it some.
    pub(crate) recorder: Recorder,
    problem: &'a P,
    seed: u64,
    goal: Goal,
    budget: Budget,
    control: Control<'a>,
    evaluations: u64,
    samples: u64,
    /// Evaluations below this number need no further check.
    checkpoint: u64,
    stride: u64,
    /// The clock's beat at the last check. A stride that suited quick evaluations would
    /// otherwise run on for minutes once they turn slow.
    beat: u64,
    /// A replay has none.
    deadlines: Deadlines,
    started: Duration,
    last_check: Duration,
    stop: Option<Closure>,
    best: Option<(P::Cost, P::Solution)>,
    trace: Trace,
}

impl<'a, P: Problem> Trial<'a, P> {
    pub(crate) fn new(problem: &'a P, assignment: &Assignment<'a>) -> Self {
        let Assignment { seed, goal, budget, control, .. } = *assignment;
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
            stop: None,
            best: None,
            trace: Trace::default(),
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

    pub(crate) fn is_over(&self) -> bool {
        self.stop.is_some()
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
        let is_early = self.evaluations < self.checkpoint && self.beat == clock::beats();
        let allowed = is_early || self.check_limits();
        self.evaluations += u64::from(allowed);
        allowed
    }

    /// Pays for `count` evaluations at once: for all of them, or for none, which ends the trial.
    #[inline]
    #[must_use]
    pub fn spend_many(&mut self, count: u64) -> bool {
        let total = self.evaluations.saturating_add(count);
        if total > self.checkpoint || self.beat != clock::beats() {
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
            self.end(Closure::Spent);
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

    /// Ends the trial after the alarm broke off a step, and takes back what
    /// [`Trial::spend_samples`] paid for it. A replay then stops before that step, with the same
    /// answer.
    pub(crate) fn abandon_samples(&mut self, count: u64, samples: u64) {
        self.evaluations -= count;
        self.samples -= count.saturating_mul(samples);
        let is_interrupted = self.control.interrupt.load(Ordering::Relaxed);
        self.end(if is_interrupted { Closure::Interrupted } else { Closure::Timeout });
    }

    /// Keeps the solution if `cost` is the lowest so far; only then is `solution` called.
    #[inline]
    pub fn offer(&mut self, cost: P::Cost, solution: impl FnOnce() -> P::Solution) {
        if self.best.as_ref().is_none_or(|(best, _)| cost < *best) {
            self.keep(cost, solution());
        }
    }

    /// Makes `solution` the trial's answer, better or not. The solver does not learn its cost.
    pub fn recommend(&mut self, solution: P::Solution) {
        self.keep(self.problem.cost(&solution), solution);
    }

    /// Ends the trial with the claim that the instance has no solution.
    pub fn prove_unsolvable(&mut self) {
        self.end(Closure::Unsolvable);
    }

    /// Ends the trial with the claim that no solution is better than its answer. The claim is
    /// recorded if the problem declares [`Metric::proved_optimal`](super::Metric::proved_optimal).
    pub fn prove_optimal(&mut self) {
        self.end(Closure::Optimal);
    }

    /// Gives the answer its true cost, if it was offered with one that is off by at most `drift`.
    pub(crate) fn forgive(&mut self, drift: f64) {
        let Some((claimed, solution)) = self.best.take() else { return };
        let actual = self.problem.cost(&solution);
        let has_drifted =
            !agree(claimed.to_f64(), actual.to_f64()) && (claimed - actual).to_f64().abs() <= drift;
        if has_drifted && self.stop == Some(Closure::Solved) {
            self.stop = Some(Closure::Spent);
        }
        match has_drifted {
            true => self.keep(actual, solution),
            false => self.best = Some((claimed, solution)),
        }
    }

    #[cold]
    fn keep(&mut self, cost: P::Cost, solution: P::Solution) {
        let seconds = clock::now().saturating_sub(self.started).as_secs_f64();
        self.trace.add(self.evaluations, cost.to_f64(), seconds);
        self.best = Some((cost, solution));
        // What an interrupted search hands in depends on when that was, even if it is a solution.
        if self.goal.is_reached(self.problem, cost) && self.stop != Some(Closure::Interrupted) {
            self.stop = Some(Closure::Solved);
            self.checkpoint = 0;
        }
    }

    fn end(&mut self, stop: Closure) {
        self.stop.get_or_insert(stop);
        self.checkpoint = 0;
    }

    #[cold]
    fn check_limits(&mut self) -> bool {
        let reached = |limit: Option<u64>| limit.is_some_and(|limit| self.evaluations >= limit);
        self.beat = clock::beats();
        let now = clock::now();
        let late = match self.control.replay {
            Some(replay) => reached(replay.timeout_at),
            // One evaluation is always allowed, so that every trial has an answer.
            None => self.evaluations > 0 && self.deadlines.have_passed(),
        };
        if reached(self.budget.evaluations) {
            self.end(Closure::Spent);
        } else if late {
            self.end(Closure::Timeout);
        } else if self.control.interrupt.load(Ordering::Relaxed) {
            self.end(Closure::Interrupted);
        }
        if self.stop.is_some() {
            return false;
        }
        let quick = now.saturating_sub(self.last_check) < CHECK_PERIOD;
        self.stride = if quick { (self.stride * 4).min(1 << 16) } else { self.stride.div_ceil(2) };
        self.last_check = now;
        self.set_checkpoint();
        true
    }

    fn set_checkpoint(&mut self) {
        let timeout_at = self.control.replay.and_then(|replay| replay.timeout_at);
        let limits = [self.budget.evaluations, timeout_at].into_iter().flatten();
        self.checkpoint = limits.fold(self.evaluations + self.stride, u64::min);
    }

    /// Ends the search, and with it the trial's time. An interrupted trial has no outcome.
    pub(crate) fn close(mut self) -> Option<Done> {
        let spent = Spent::ByThread { until: Readings::now() };
        let mut trace_seconds = std::mem::take(&mut self.trace.seconds);
        let outcome = self.finish()?;
        // A failed trial has no trace.
        trace_seconds.truncate(outcome.trace.len());
        Some(Done { outcome, spent, trace_seconds, remarks: Vec::new() })
    }

    /// Checks and scores the answer.
    pub(crate) fn finish(self) -> Option<Outcome> {
        let status = match self.stop {
            Some(Closure::Interrupted) => return None,
            Some(Closure::Solved) => Status::Solved,
            Some(Closure::Timeout) => Status::Timeout,
            Some(Closure::Unsolvable) => self.goal.after_refutation(self.problem),
            Some(Closure::Optimal) if self.goal.exists(self.problem) => Status::Unsolvable,
            _ if self.goal.exists(self.problem) => Status::Exhausted,
            _ => Status::Finished,
        };
        let Some((claimed, solution)) = &self.best else {
            let evaluations = Some(self.evaluations);
            return Some(match status {
                Status::Unsolvable => {
                    Outcome { status, evaluations, ..Outcome::failed(String::new()) }
                }
                _ => Outcome::failed("the solver returned without a solution".to_owned()),
            });
        };
        let (claimed, actual) = (claimed.to_f64(), self.problem.cost(solution).to_f64());
        if !agree(claimed, actual) {
            let error = format!("the solver claims a cost of {claimed}, but it is {actual}");
            return Some(Outcome::failed(error));
        }
        let score = self.problem.score(solution, self.seed, self.control.interrupt)?;
        let proof = (self.stop == Some(Closure::Optimal)).then(|| (PROOF.to_owned(), 1.0));
        Some(Outcome {
            status,
            extras: Vec::from_iter(proof),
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
pub(super) fn agree(claimed: f64, actual: f64) -> bool {
    // The tolerance of an infinite cost would be infinite too.
    claimed == actual
        || actual.is_finite() && (claimed - actual).abs() <= 1e-9 * actual.abs().max(1.0)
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
