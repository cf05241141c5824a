//! Reads the curve that `[tune]` names from the trials of a search: its direction, its levels for
//! the pruning of later trials, and the steps that a trial has used.

use std::collections::BTreeSet;

use crate::error::{Error, Result, suggest};
use crate::experiment::Plan;
use crate::model::metric::Direction;
use crate::model::{CurveLevels, Metric, Outcome, PruningRule, Status};
use crate::programs::reply::metric_name;

pub struct TunedCurve {
    pub name: String,
    direction: Direction,
    /// Whether some trial has reported the curve.
    is_reported: bool,
}

impl TunedCurve {
    /// Returns `None` if the plan names no curve. Fails if nothing says which of its values are
    /// better.
    pub fn of(plan: &Plan) -> Result<Option<Self>> {
        let Some(name) = plan.tuning.curve.clone() else { return Ok(None) };
        let refuse = |why: String| Err(Error::Input(format!("{}: {why}", plan.source.name)));
        if !plan.analysis.front.is_empty() {
            let why = "`curve` cannot go with `front`, as a trial that is hopeless on one goal may \
                       be the best on another; remove one of them";
            return refuse(why.to_owned());
        } else if !plan.problems[0].solvers.iter().any(|cell| cell.traits.is_program()) {
            return refuse("only a function or a command can be pruned; remove `curve`".to_owned());
        }
        let of_problem = (name == "cost").then_some(plan.problems[0].direction);
        let listed = [&name, &metric_name(&name)].map(|name| plan.analysis.direction(name));
        let by_name = Some(Metric::undeclared(&name)).filter(Metric::has_direction);
        match of_problem.or(listed[0]).or(listed[1]).or(by_name.map(|metric| metric.direction)) {
            Some(direction) => Ok(Some(Self { name, direction, is_reported: false })),
            None => refuse(format!(
                "nothing says whether the curve `{name}` should fall or rise; check its name, \
                 or list it under `minimize` or `maximize` in [analysis]"
            )),
        }
    }

    fn points<'o>(&self, outcome: &'o Outcome) -> &'o [(f64, f64)] {
        let curve = outcome.details.curves.iter().find(|curve| curve.name == self.name);
        curve.map_or(&[], |curve| &curve.points)
    }

    pub fn levels(&self, outcome: &Outcome) -> CurveLevels {
        CurveLevels::of(self.points(outcome), self.direction)
    }

    /// Returns the steps of a trial, which are at least 1. A curve that starts again, as for each
    /// fold, has those of all its parts. A part that starts at 0 counts that as a step too.
    pub fn steps(&self, outcome: &Outcome) -> f64 {
        let parts = self.points(outcome).chunk_by(|earlier, later| earlier.0 <= later.0);
        let length = |part: &[(f64, f64)]| part[part.len() - 1].0 + f64::from(part[0].0 == 0.0);
        parts.map(length).sum::<f64>().max(1.0)
    }

    pub fn rule(&self, rival: &CurveLevels) -> PruningRule {
        PruningRule { curve: self.name.clone(), direction: self.direction, rival: rival.clone() }
    }

    /// Fails if the first trials that have run to their end all lack the curve.
    pub fn check<'o>(
        &mut self,
        outcomes: impl Iterator<Item = &'o Outcome> + Clone,
        plan: &Plan,
    ) -> Result<()> {
        self.is_reported |= outcomes.clone().any(|outcome| !self.points(outcome).is_empty());
        let has_ended = |outcome: &Outcome| {
            !matches!(outcome.status, Status::Failed | Status::Timeout | Status::Pruned)
        };
        if self.is_reported || !outcomes.clone().any(has_ended) {
            return Ok(());
        }
        let name = &self.name;
        let others = outcomes.flat_map(|outcome| &outcome.details.curves).map(|curve| &curve.name);
        let advice = match Vec::from_iter(others.collect::<BTreeSet<_>>())[..] {
            [] => format!(
                "have a function call `trial.report(epoch=n, {name}=x)`, or a command print \
                 {{\"epoch\": 1, \"{name}\": 0.5}}"
            ),
            ref others => suggest(name, others),
        };
        Err(Error::Input(format!(
            "{}: `curve` in [tune] names `{name}`, which the first trials have not reported; \
             {advice}",
            plan.source.name
        )))
    }
}
