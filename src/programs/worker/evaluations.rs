//! A worker's questions to a built-in problem. They go through the same [`Trial`] as those of a
//! built-in solver, which counts them, holds them to the budget and keeps the best solution.

use serde_json::json;

use crate::model::{Assignment, Budget, Control, Cost, Exposed, Reply, Status, TracePoint, Trial};
use crate::programs::supervisor::{Question, Verdict};
use crate::sorting::StableSort;
use crate::text::{grouped, plural};

/// A worker that goes on after this many refusals would never end.
const MOST_REFUSALS: u32 = 1_000;

/// The answer of a problem that cannot judge solutions.
pub fn refusal_to_evaluate() -> Verdict {
    let why = "only a built-in problem can evaluate; on an `external` one, report the cost";
    Verdict::Answer(format!("{}\n", json!({ "error": why })))
}

pub struct Evaluations<'a, P: Exposed> {
    problem: &'a P,
    assignment: &'a Assignment<'a>,
    /// From the first question on.
    trial: Option<Trial<'a, P>>,
    /// The evaluations and the seconds at each improvement.
    improvements: Vec<(u64, f64)>,
    refusals: u32,
}

impl<'a, P: Exposed> Evaluations<'a, P> {
    pub fn new(problem: &'a P, assignment: &'a Assignment<'a>) -> Self {
        Self { problem, assignment, trial: None, improvements: Vec::new(), refusals: 0 }
    }

    pub fn answer(&mut self, question: &Question) -> Verdict {
        if !P::CHECKS_SOLUTIONS {
            return refusal_to_evaluate();
        }
        let line = match self.problem.read_solution(&question.solution) {
            Err(why) => json!({ "error": why }),
            Ok(solution) => {
                let seconds = question.asked_after.as_secs_f64();
                let cost = (!question.is_out_of_time).then(|| self.spend_on(solution, seconds));
                match cost.flatten() {
                    Some(cost) => {
                        return cost
                            .whole()
                            .map_or(Verdict::RealCost(cost.to_f64()), Verdict::WholeCost);
                    }
                    None => {
                        self.refusals += 1;
                        json!({ "stop": true })
                    }
                }
            }
        };
        match self.refusals > MOST_REFUSALS && !question.is_out_of_time {
            true => Verdict::Fault("it goes on evaluating after it was told to stop".into()),
            false => Verdict::Answer(format!("{line}\n")),
        }
    }

    /// `None` if the trial is over.
    fn spend_on(&mut self, solution: P::Solution, seconds: f64) -> Option<P::Cost> {
        let trial = self.trial.get_or_insert_with(|| {
            // The supervisor sees to the limits on time.
            let Assignment { budget, control, .. } = *self.assignment;
            let budget = Budget { evaluations: budget.evaluations, ..Budget::default() };
            let control = Control { replay: None, ..control };
            Trial::new(self.problem, &Assignment { budget, control, ..*self.assignment })
        });
        if !trial.spend() {
            return None;
        }
        let cost = self.problem.cost(&solution);
        let evaluations = trial.evaluations();
        trial.offer(cost, || {
            self.improvements.push((evaluations, seconds));
            solution
        });
        Some(cost)
    }

    /// The judged reply of a trial that has ended by itself.
    pub fn settle(mut self, mut reply: Reply) -> Result<Reply, String> {
        if self.trial.is_none() {
            if reply.is_empty() {
                return Err("it reported no status, cost or metric".into());
            }
            return self.problem.judge(self.assignment.goal, &mut reply).map(|()| reply);
        }
        self.check_own_count(&reply)?;
        if reply.status == Some(Status::Unsolvable) {
            let mut claim = Reply { status: reply.status, ..Reply::default() };
            self.problem.judge(self.assignment.goal, &mut claim)?;
        } else if !reply.solution.is_empty() {
            // A better solution that it never asked about costs an evaluation like any other.
            self.problem.judge(self.assignment.goal, &mut reply)?;
            let solution = self.problem.read_solution(&reply.solution)?;
            let best = self.trial.as_ref().and_then(Trial::best).map(|(cost, _)| cost);
            if best.is_none_or(|best| self.problem.cost(&solution) < best) {
                self.spend_on(solution, f64::NAN);
            }
            reply.cost = None;
        }
        Ok(self.with_best(reply))
    }

    /// The final reply of a trial that was stopped. The problem has judged `reply` already.
    pub fn settle_stopped(self, reply: Reply) -> Reply {
        if self.trial.is_none() {
            return reply;
        }
        let mut reply = self.with_best(Reply { cost: None, ..reply });
        // It was solved in time, and only slow to return.
        if reply.status != Some(Status::Solved) {
            reply.status = Some(Status::Timeout);
        }
        reply
    }

    /// Refuses a worker that has spent its budget on evaluations which it never asked for. One that
    /// was told to stop may well count the questions that were refused.
    fn check_own_count(&self, reply: &Reply) -> Result<(), String> {
        let limits = self.trial.as_ref().zip(self.assignment.budget.evaluations);
        let (Some((trial, budget)), Some(claimed)) = (limits, reply.evaluations) else {
            return Ok(());
        };
        if claimed <= budget || trial.is_over() || trial.evaluations() == budget {
            return Ok(());
        }
        Err(format!(
            "it counts {}, over its budget of {}, though it asked trialgrid for only {}",
            plural(claimed, "evaluation"),
            grouped(budget),
            grouped(trial.evaluations())
        ))
    }

    /// Puts what was counted in the place of what `reply` claims. A claim that differs is kept.
    fn with_best(self, mut reply: Reply) -> Reply {
        let Some(trial) = &self.trial else { return reply };
        let Some((cost, solution)) = trial.best() else { return reply };
        let claims = [
            ("reported_cost", reply.cost, cost.to_f64()),
            (
                "reported_evaluations",
                reply.evaluations.map(|n| n as f64),
                trial.evaluations() as f64,
            ),
        ];
        for (name, claimed, counted) in claims {
            let differing = claimed.filter(|claimed| *claimed != counted);
            reply.details.texts.extend(differing.map(|own| (name.to_owned(), own.to_string())));
        }
        reply.details.texts.stable_sort();
        let point = |&(evaluations, cost): &(u64, f64)| {
            let place = self.improvements.partition_point(|own| own.0 < evaluations);
            TracePoint { evaluations, cost, seconds: self.improvements[place].1 }
        };
        let goal = self.assignment.goal;
        let status = match reply.status {
            _ if goal.is_reached(self.problem, cost) => Status::Solved,
            Some(Status::Unsolvable) => Status::Unsolvable,
            _ if goal.exists(self.problem) => Status::Exhausted,
            _ => Status::Finished,
        };
        Reply {
            status: Some(status),
            cost: Some(cost.to_f64()),
            evaluations: Some(trial.evaluations()),
            solution: self.problem.describe(solution),
            trace: trial.trace().iter().map(point).collect(),
            ..reply
        }
    }
}
