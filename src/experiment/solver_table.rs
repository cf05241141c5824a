//! From one `[[solver]]` table to its cells, on one kind of problem.

use std::collections::HashSet;

use super::candidate::Cutoff;
use super::cells::SolverCell;
use super::grid::Point;
use super::identity::SolverKeys;
use super::inputs::Inputs;
use super::section::{Resolved, Section};
use super::space::Space;
use super::{budget, display};
use crate::error::{Error, Result};
use crate::model::{Param, ParamKey, Samples};
use crate::registry::{ProblemKind, SolverKind};
use crate::search::Halton;
use crate::text::{grouped, plural};

/// So many draws in a row without a new cell mean that there are no more.
const PATIENCE: u64 = 2_000;

/// A cell, and where in its table it lies.
pub struct Placed {
    pub cell: SolverCell,
    pub point: Point,
}

/// Why a point gives no cell.
pub enum Refusal {
    /// These values of a built-in solver do not go together, though others may.
    Combination(Error),
    Mistake(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Mistake(error)
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let (Refusal::Combination(error) | Refusal::Mistake(error)) = refusal;
        error
    }
}

pub struct SolverTable<'r> {
    pub kind: &'r SolverKind,
    samples: Option<Samples>,
    /// Its parameters, and the same with the keys of a budget.
    pub own: Vec<Param>,
    pub declared: Vec<Param>,
    keys: SolverKeys,
}

impl<'r> SolverTable<'r> {
    pub fn new(section: &Section<'_>, problem: &'r ProblemKind, budget_params: &[Param]) -> Self {
        let kind = problem.solver(&section.kind).expect("that was checked on parsing");
        let own = section.declared(&kind.params);
        let declared = [&own[..], budget_params].concat();
        Self { kind, samples: problem.samples, own, declared, keys: SolverKeys::default() }
    }

    pub fn cell(
        &mut self,
        section: &mut Section<'_>,
        point: &Point,
        cutoff: Option<Cutoff>,
        inputs: &mut Inputs,
    ) -> Result<SolverCell, Refusal> {
        let (kind, mut resolved) = (self.kind, Resolved::default());
        section.resolve(point, &self.own, inputs, &mut resolved)?;
        for key in &resolved.absent {
            if let ParamKey::Program(name) = ParamKey::of(key) {
                (kind.leave_out)(&mut resolved.params, name);
            }
        }
        let solver = kind.configure(&resolved.params, inputs).map_err(|invalid| {
            let error = section.refuse(point, &resolved.label(&section.name), &invalid);
            if kind.is_program { Refusal::Mistake(error) } else { Refusal::Combination(error) }
        })?;
        let traits = solver.traits();
        section.resolve(point, &budget::applying(traits, self.samples), inputs, &mut resolved)?;
        let mut budget = budget::settle(&mut resolved.params, traits, self.samples);
        if let Some(cutoff) = cutoff {
            cutoff.apply(&mut budget, &mut resolved);
        }
        let label = resolved.label(&section.name);
        let Resolved { mut params, axes, .. } = resolved;
        for param in self.own.iter().filter(|param| param.is_outside_results) {
            params.remove(param.name);
        }
        Ok(SolverCell {
            label,
            display: section.display.as_ref().map(|own| display::of_cell(own, &axes)),
            name: section.name.clone(),
            kind: kind.name,
            key: self.keys.key(kind.name, &kind.params, &params, solver.files(), traits),
            params,
            axes,
            budget,
            traits,
            solver,
        })
    }

    /// Every cell of the grid, once.
    pub fn whole_grid(
        &mut self,
        section: &mut Section<'_>,
        inputs: &mut Inputs,
    ) -> Result<Vec<Placed>> {
        let (mut labels, mut cells) = (HashSet::new(), Vec::new());
        for point in section.grid.points(section.source, &self.declared)? {
            let cell = self.cell(section, &point, None, inputs)?;
            if labels.insert(cell.label.clone()) {
                cells.push(Placed { cell, point });
            }
        }
        Ok(cells)
    }

    /// The first `count` different draws, each with every listed budget. `notices` gets what the
    /// user should know of them.
    pub fn sample(
        &mut self,
        section: &mut Section<'_>,
        count: u64,
        seed: u64,
        inputs: &mut Inputs,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Placed>> {
        let (source, grid) = (section.source, &section.grid);
        let space = Space::of(source, grid, grid.drawn_groups(), &self.declared)?;
        let exclusions = grid.exclusions(source, &self.declared)?;
        let halton = Halton::new(space.dimensions().len(), seed);
        let (mut labels, mut cells) = (HashSet::new(), Vec::new());
        let (mut found, mut in_vain, mut refused, mut first_refusal) = (0, 0, 0, None);
        for number in 0.. {
            if found == count || in_vain == PATIENCE + found {
                break;
            }
            let before = cells.len();
            for point in section.grid.with_each_budget(&space.point(halton.point(number))) {
                if exclusions.drops(&point) {
                    continue;
                }
                match self.cell(section, &point, None, inputs) {
                    Ok(cell) if labels.insert(cell.label.clone()) => {
                        cells.push(Placed { cell, point });
                    }
                    Ok(_) => {}
                    Err(Refusal::Mistake(error)) => return Err(error),
                    Err(Refusal::Combination(error)) => {
                        refused += 1;
                        first_refusal.get_or_insert(error);
                    }
                }
            }
            (found, in_vain) =
                if cells.len() > before { (found + 1, 0) } else { (found, in_vain + 1) };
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
