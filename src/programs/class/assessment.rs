//! Decides what a Python class's `feasible` means, and completes a trial's answer with the class's
//! text, metrics and drawing. Built-in solvers and programs are treated alike.
//!
//! A class has three ways to refuse a solution: `check`, an infinite cost, and `feasible`. The
//! worker applies them (see `Problem.refusal` in `trialgrid_problem.py`), and a search keeps the
//! best solution that none of them refuses.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::PythonProblem;
use super::session::SessionEnded;
use super::wire::ClassRequest;
use crate::model::{
    DRAWING, FinishedTrial, Goal, Outcome, Problem, TrialAssignment, minimised_cost,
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
    /// The text for the column `solution`, unless a program's own text stays.
    description: Option<String>,
    metrics: Map<String, Value>,
    drawing: Option<String>,
    drawing_error: Option<String>,
}

impl PythonProblem {
    /// Returns the target, as solvers minimise it, if `feasible` only says whether a prefix can
    /// still reach that. Otherwise `feasible` states a constraint.
    ///
    /// For N-queens it is the former: a board with two queens in line is a poor answer, and not a
    /// forbidden one. For a knapsack it is the latter, which shows in either of two ways. A
    /// feasible solution is known that misses the target, or the class has a `bound` with which to
    /// find the best of many feasible ones.
    pub(super) fn target_of_feasible(&self, goal: Goal) -> Option<f64> {
        let target = match goal {
            Goal::Cost(cost) => self.target().unwrap_or(minimised_cost(self, cost)),
            _ => self.target()?,
        };
        let is_constraint = self.has_method("bound")
            || self.instance.facts.worst_feasible_cost.is_some_and(|cost| cost > target);
        (self.has_method("feasible") && !is_constraint).then_some(target)
    }

    /// Completes and sends a `request` that holds a solution. `cost` is that solution's, as the
    /// results show it.
    pub(super) fn assess(
        &self,
        request: ClassRequest,
        cost: f64,
        assignment: &TrialAssignment<'_>,
    ) -> Result<Assessment, SessionEnded> {
        let is_drawn = assignment.repetition <= REPETITIONS_DRAWN;
        let request = request.floats([minimised_cost(self, cost)]).wholes([is_drawn.into()]);
        let answer = self.try_call(request)?;
        let unreadable = |error| Assessment {
            refusal: Some(format!("cannot be stored ({error})")),
            ..Assessment::default()
        };
        let mut assessment: Assessment =
            serde_json::from_slice(answer.lists().next().unwrap_or_default())
                .unwrap_or_else(unreadable);
        let settings = &self.instance.class.settings;
        for text in
            [&mut assessment.description, &mut assessment.drawing_error].into_iter().flatten()
        {
            *text = settings.publishable_text(text);
        }
        Ok(assessment)
    }
}

impl Assessment {
    /// Adds what the class says of an answer that it allows. An error says why the trial has
    /// failed.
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
