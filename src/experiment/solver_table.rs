//! Builds the cells of one `[[solver]]` table for one kind of problem.
//!
//! A *cell* is one configuration of the solver with its budget, and its *point* says which value it
//! has for each key of the table. `expand` asks for the whole grid or for a quasi-random sample of
//! it, and a tuning asks for one point at a time.

use std::collections::HashSet;
use std::sync::Arc;

use super::candidate::{Cutoff, SearchedCandidate};
use super::cells::SolverCell;
use super::grid::{GridPoint, short_key};
use super::identity::{self, SolverKeys};
use super::inputs::Inputs;
use super::revisions::InCheckout;
use super::section::{GridSection, ResolvedParams};
use super::unit_cube::UnitCube;
use super::{budget, display};
use crate::error::{Error, Result};
use crate::model::checkout::COMMIT;
use crate::model::needs::TrialNeeds;
use crate::model::{
    Budget, Clock, FirstParamMistake, Invalid, Param, ParamKey, Params, PruningRule, Samples, Value,
};
use crate::registry::{ProblemKind, SharedSolver, SolverKind};
use crate::search::Halton;
use crate::text::{grouped, plural};

/// Sampling gives up when this many draws in a row have brought no new cell. Each earlier draw that
/// did bring one allows one more.
const PATIENCE: u64 = 2_000;

/// A cell, and where in its table it lies.
pub struct PlacedCell {
    pub cell: SolverCell,
    pub point: GridPoint,
}

/// Why a point gives no cell.
pub enum CellError {
    /// A solver in Rust refuses this combination of values. Sampling and tuning skip such a point.
    Combination(Error),
    /// The experiment is wrong, so planning must fail.
    Mistake(Error),
}

impl From<Error> for CellError {
    fn from(error: Error) -> Self {
        Self::Mistake(error)
    }
}

impl From<CellError> for Error {
    fn from(refusal: CellError) -> Self {
        let (CellError::Combination(error) | CellError::Mistake(error)) = refusal;
        error
    }
}

pub struct SolverTable<'r> {
    pub kind: &'r SolverKind,
    /// The random draws of the problem, if it is noisy, which a budget can limit.
    problem_samples: Option<Samples>,
    /// The declarations of the solver's parameters.
    pub solver_params: Vec<Param>,
    /// The declarations in `solver_params`, and those of a budget's keys.
    pub declared: Vec<Param>,
    keys: SolverKeys,
    param_mistake: FirstParamMistake,
}

impl<'r> SolverTable<'r> {
    pub fn new(
        section: &GridSection<'_>,
        problem: &'r ProblemKind,
        budget_params: &[Param],
        param_mistake: &FirstParamMistake,
    ) -> Self {
        let kind = problem.solver(&section.kind).expect("that was checked on parsing");
        let solver_params = section.declared(&kind.params);
        let declared = [&solver_params[..], budget_params].concat();
        Self {
            kind,
            problem_samples: problem.samples,
            solver_params,
            declared,
            keys: SolverKeys::default(),
            param_mistake: param_mistake.clone(),
        }
    }

    /// Builds the cell at `point`. If it is the `candidate` of a tuning, that may cut its trials
    /// short.
    pub fn cell(
        &mut self,
        section: &mut GridSection<'_>,
        point: &GridPoint,
        candidate: Option<&SearchedCandidate>,
        inputs: &mut Inputs,
    ) -> Result<SolverCell, CellError> {
        let (kind, mut resolved) = (self.kind, ResolvedParams::default());
        section.resolve(point, &self.solver_params, inputs, &mut resolved)?;
        // A program's other keys may refer to a parameter that has no value in this cell.
        for key in &resolved.absent {
            if let ParamKey::Program(name) = ParamKey::of(key) {
                (kind.leave_out)(&mut resolved.params, name);
            }
        }
        let solver = self.configure(&mut resolved.params, inputs).map_err(|invalid| {
            let error = section.refuse(point, &resolved.label(&section.name), &invalid);
            if kind.is_program { CellError::Mistake(error) } else { CellError::Combination(error) }
        })?;
        // Which keys of the budget apply is known only now that the solver is configured.
        let traits = solver.traits();
        if !traits.is_external() && section.needs != TrialNeeds::default() {
            let title = "`resources`, `retries` and `rate` are only for trials that run your code";
            return Err(section.source.error(&section.kind_span, title, "remove them here").into());
        }
        section.resolve(
            point,
            &budget::applicable_params(traits, self.problem_samples),
            inputs,
            &mut resolved,
        )?;
        let mut budget =
            budget::limits_or_default(&mut resolved.params, traits, self.problem_samples);
        if let Some(cutoff) = candidate.and_then(|candidate| candidate.cutoff) {
            apply_cutoff(cutoff, &mut budget, &mut resolved);
        }
        let pruning = candidate.and_then(|candidate| candidate.pruning.clone());
        if let Some(rule) = &pruning {
            name_rule(rule, &mut resolved);
        }
        let label = resolved.label(&section.name);
        let ResolvedParams { mut params, axes, .. } = resolved;
        // Such a parameter has reached the solver, but gets no column in the results.
        for param in self.solver_params.iter().filter(|param| param.is_outside_results) {
            params.remove(param.name);
        }
        Ok(SolverCell {
            label,
            display: section.display.as_ref().map(|template| display::of_cell(template, &axes)),
            name: section.name.clone(),
            kind: kind.name,
            key: self.keys.key(kind.name, &kind.params, &params, solver.files(), traits),
            params,
            axes,
            budget,
            needs: section.needs,
            pruning: pruning.map(Arc::new),
            candidate: candidate.cloned().map(Arc::new),
            traits,
            solver,
            param_mistake: self.param_mistake.clone(),
        })
    }

    /// Makes the solver for `params`. A program is built first, and gets the commit of its revision
    /// as a further parameter.
    fn configure(&self, params: &mut Params, inputs: &mut Inputs) -> Result<SharedSolver, Invalid> {
        let checkout = if self.kind.is_program { inputs.build(params)? } else { None };
        let Some(checkout) = checkout else {
            return self.kind.configure(params, inputs, &self.param_mistake);
        };
        params.set(COMMIT, checkout.commit.as_deref().unwrap_or("working tree").into());
        self.kind.configure(params, &mut InCheckout::new(inputs, checkout), &self.param_mistake)
    }

    /// Builds every cell of the grid. Points that differ only in unused parameters give one cell.
    pub fn whole_grid(
        &mut self,
        section: &mut GridSection<'_>,
        inputs: &mut Inputs,
    ) -> Result<Vec<PlacedCell>> {
        let (mut labels, mut cells) = (HashSet::new(), Vec::new());
        for point in section.points(&self.declared)? {
            let cell = self.cell(section, &point, None, inputs)?;
            if labels.insert(cell.label.clone()) {
                cells.push(PlacedCell { cell, point });
            }
        }
        Ok(cells)
    }

    /// Builds the cells of the first `count` different draws from a Halton sequence, which covers
    /// the ranges more evenly than chance would, each with every listed budget. Warnings for the
    /// user are added to `notices`.
    pub fn sample(
        &mut self,
        section: &mut GridSection<'_>,
        count: u64,
        seed: u64,
        inputs: &mut Inputs,
        notices: &mut Vec<String>,
    ) -> Result<Vec<PlacedCell>> {
        let (source, grid) = (section.source, &section.grid);
        let cube = UnitCube::of(source, grid, grid.drawn_groups(), &self.declared)?;
        let exclusions = grid.exclusions(source, &self.declared)?;
        let halton = Halton::new(cube.dimensions().len(), seed);
        let (mut labels, mut cells) = (HashSet::new(), Vec::new());
        let (mut found, mut fruitless_draws, mut refused, mut first_refusal) = (0, 0, 0, None);
        for number in 0.. {
            if found == count || fruitless_draws == PATIENCE + found {
                break;
            }
            let before = cells.len();
            for point in section.grid.with_each_budget(&cube.point(halton.point(number))) {
                if exclusions.drops(&point)
                    || section.is_forbidden(&point, &exclusions, &self.declared)?
                {
                    continue;
                }
                match self.cell(section, &point, None, inputs) {
                    Ok(cell) if labels.insert(cell.label.clone()) => {
                        cells.push(PlacedCell { cell, point });
                    }
                    Ok(_) => {}
                    Err(CellError::Mistake(error)) => return Err(error),
                    Err(CellError::Combination(error)) => {
                        refused += 1;
                        first_refusal.get_or_insert(error);
                    }
                }
            }
            (found, fruitless_draws) =
                if cells.len() > before { (found + 1, 0) } else { (found, fruitless_draws + 1) };
        }
        let name = &section.name;
        match first_refusal {
            Some(error) if cells.is_empty() => return Err(error),
            None if cells.is_empty() => return Err(section.grid.all_excluded(source)),
            Some(error) => notices.push(format!(
                "{name}: {} that cannot work went unused, such as {}",
                plural(refused, "draw"),
                error.to_string().lines().next().unwrap_or_default()
            )),
            None => {}
        }
        if found < count {
            let (found, count) = (plural(found, "different cell"), grouped(count));
            notices.push(format!("{name}: `samples` asks for {count}, but finds only {found}"));
        }
        Ok(cells)
    }
}

/// Makes a digest of the `rule` of pruning part of a cell's parameters, and so of its trials' ids.
/// The label shows the start of it.
fn name_rule(rule: &PruningRule, resolved: &mut ResolvedParams) {
    let text = serde_json::to_string(rule).expect("a rule is plain data");
    // The letter keeps spreadsheets from reading the digest as a number.
    let digest = format!("r{:016x}", identity::key([text]));
    resolved.axes.push((short_key(budget::PRUNING).to_owned(), digest[..7].to_owned()));
    resolved.params.set(budget::PRUNING, digest.as_str().into());
}

/// Sets the time limit of `cutoff` in a cell's budget and parameters, and shows it in the label.
fn apply_cutoff(cutoff: Cutoff, budget: &mut Budget, resolved: &mut ResolvedParams) {
    let (key, limit) = match cutoff.clock {
        Clock::Cpu => (budget::CPU_SECONDS, &mut budget.cpu_seconds),
        Clock::Wall => (budget::SECONDS, &mut budget.seconds),
    };
    let value = Value::Float(*limit.insert(cutoff.seconds));
    resolved.axes.retain(|axis| axis.0 != short_key(key));
    resolved.axes.push((short_key(key).to_owned(), value.to_string()));
    resolved.params.remove(key);
    resolved.params.set(key, value);
}
