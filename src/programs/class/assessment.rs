//! The last word of a Python class on a trial's answer: whether it is allowed, and its text, its
//! metrics and its drawing. Built-in solvers and programs are treated alike.
//!
//! A class has three ways to refuse a solution: `check`, an infinite cost, and `feasible`. But
//! `feasible` may also mean "can still reach the target", as for N-queens. So an answer that it
//! refuses keeps its cost if that misses the target, and the class has no `bound`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::PythonProblem;
use super::session::SessionEnded;
use super::wire::ClassRequest;
use crate::model::metric::PROOF;
use crate::model::{
    DRAWING, FinishedTrial, Goal, Outcome, Problem, Status, TrialAssignment, shown_cost,
};
use crate::programs::reply::{NumberLists, QuotedNumbers, ReplyContext};
use crate::sorting::StableSort;

/// Only so many of the first repetitions are drawn, since a drawing takes time and space.
const REPETITIONS_DRAWN: u32 = 3;

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Assessment {
    /// Why the solution is not allowed, worded to follow "its solution".
    pub refusal: Option<String>,
    is_infeasible: bool,
    /// The text for the column `solution`, unless a program's own text stays.
    description: Option<String>,
    metrics: Map<String, Value>,
    drawing: Option<String>,
    drawing_error: Option<String>,
}

impl PythonProblem {
    /// Completes and sends a `request` that holds a solution. `cost` is that solution's, as the
    /// results show it.
    pub(super) fn assess(
        &self,
        request: ClassRequest,
        cost: f64,
        assignment: &TrialAssignment<'_>,
    ) -> Result<Assessment, SessionEnded> {
        let is_drawn = assignment.repetition <= REPETITIONS_DRAWN;
        let request = request.floats([shown_cost(self, cost)]).wholes([is_drawn.into()]);
        let answer = self.try_call(request)?;
        let unreadable = |error| Assessment {
            refusal: Some(format!("cannot be stored ({error})")),
            ..Assessment::default()
        };
        let mut assessment: Assessment =
            serde_json::from_slice(answer.lists().next().unwrap_or_default())
                .unwrap_or_else(unreadable);
        // The target that `feasible` may speak of is the class's own, if it has one.
        let goal = if self.target().is_some() { Goal::ProblemTarget } else { assignment.goal };
        let has_fixed_target = goal.exists(self) && !matches!(goal, Goal::BestKnown(_));
        let only_misses_target =
            has_fixed_target && !goal.is_met_by(self, cost) && !self.has_method("bound");
        if assessment.is_infeasible && !only_misses_target {
            assessment.refusal = Some("is refused by `feasible`".to_owned());
        }
        Ok(assessment)
    }
}

impl Assessment {
    /// Adds what the class says of an answer that it allows. An error says why the trial has failed.
    pub fn add_to(self, finished: &mut FinishedTrial) -> Result<(), String> {
        let context = ReplyContext {
            statuses: &[],
            given: &|_| None,
            number_lists: NumberLists::Words,
            quoted_numbers: QuotedNumbers::Text,
        };
        let mut reply =
            context.reply(self.metrics).map_err(|why| format!("the class's `metrics`: {why}"))?;
        let Outcome { solution, extras, details, .. } = &mut finished.outcome;
        // The class's values replace those that a program has reported under the same names.
        let is_replaced = |name: &String| {
            reply.extras.iter().any(|extra| extra.0 == *name)
                || reply.details.texts.iter().any(|text| text.0 == *name)
        };
        extras.retain(|(name, _)| !is_replaced(name));
        details.texts.retain(|(name, _)| !is_replaced(name));
        extras.append(&mut reply.extras);
        extras.stable_sort_by(|a, b| a.0.cmp(&b.0));
        details.texts.append(&mut reply.details.texts);
        details.texts.extend(self.drawing.map(|drawing| (DRAWING.to_owned(), drawing)));
        details.texts.stable_sort();
        details.curves.append(&mut reply.details.curves);
        details.curves.stable_sort_by(|a, b| (&a.name, &a.axis).cmp(&(&b.name, &b.axis)));
        if let Some(description) = self.description {
            *solution = description;
        }
        let remark =
            |error| format!("has an answer without a drawing, because `draw` fails: {error}");
        finished.remarks.extend(self.drawing_error.map(remark));
        Ok(())
    }
}

/// Takes away an answer that the class refuses, so that the trial counts as having found none.
pub fn remove_answer(finished: &mut FinishedTrial) {
    let outcome = &mut finished.outcome;
    if outcome.status == Status::Solved {
        outcome.status = Status::Exhausted;
    }
    (outcome.cost, outcome.solution) = (None, String::new());
    outcome.extras.retain(|(name, _)| name != PROOF);
    outcome.trace.clear();
    finished.trace_seconds.clear();
}
