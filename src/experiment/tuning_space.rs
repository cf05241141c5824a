//! An experiment whose solver configurations, or *cells*, are made one by one as the search of
//! `trialgrid tune` asks for them.
//!
//! The search sees each `[[solver]]` table as a unit cube, and refers to the table by its index. A
//! *position* has a coordinate for each dimension, or `None` where that parameter is unused. This
//! file turns a position into a *candidate*, the form that is stored, and a candidate into a cell
//! that can run. [`TuningSpace::plan_of`] makes an ordinary plan of the candidates that were tried.

use std::collections::HashMap;
use std::sync::Arc;

use toml::de::DeTable;

use super::axis::Pick;
use super::candidate::{Searched, SearchedCandidate};
use super::cells::{ProblemCell, SolverCell};
use super::exclusions::Exclusions;
use super::expand::Expansion;
use super::grid::{GridPoint, short_key};
use super::section::ResolvedParams;
use super::solver_table::{CellError, SolverTable};
use super::unit_cube::UnitCube;
use super::{ExperimentSource, Inputs, Plan, root_table, split};
use crate::error::Result;
use crate::model::{ParamKey, Value};
use crate::registry::Registry;
use crate::search::{Dimension, SpacePosition};

/// The search spaces of all solver tables of an experiment.
pub struct TuningSpace<'a> {
    expansion: Expansion<'a>,
    tables: Vec<TunedTable<'a>>,
    /// A plan with the training instances. Each problem has one arbitrary cell of each table as its
    /// solvers, in the order of the tables.
    pub plan: Arc<Plan>,
}

/// The search space of one solver table.
struct TunedTable<'a> {
    solver: SolverTable<'a>,
    cube: UnitCube,
    exclusions: Exclusions,
    /// The axes (keys of the table) whose values decide whether other axes are used.
    deciding_axes: Vec<usize>,
    /// Caches which axes are used, for each combination of the values of the `deciding_axes` axes.
    used_axes_cache: HashMap<Vec<u64>, Vec<bool>>,
}

/// The configuration that a solver has untuned.
pub struct DefaultCell {
    pub candidate: SearchedCandidate,
    pub cell: SolverCell,
    /// Where the cell lies in the cube. It is `None` if the cell lies outside, or if only the
    /// solver knows the values of its defaults.
    pub position: Option<SpacePosition>,
}

impl<'a> TuningSpace<'a> {
    /// Plans the experiment for a search. `root` must be the result of `source.parse()`.
    pub fn open(
        source: &'a ExperimentSource,
        root: &'a DeTable<'a>,
        mut inputs: Inputs,
        registry: &'a Registry,
    ) -> Result<Self> {
        inputs.listing.searched = Some(Searched::default());
        let (plan, expansion) = root_table::expand(source, root, inputs, registry)?;
        // The solvers' parameters are taken as they are declared for the first problem.
        let kind = registry.problem(plan.problems[0].kind).expect("it has just been planned");
        let mut tables = Vec::new();
        for section in &expansion.solvers {
            let solver =
                SolverTable::new(section, kind, &expansion.budget_params, &expansion.param_mistake);
            let (grid, declared) = (&section.grid, &solver.declared);
            let is_deciding = |&axis: &usize| {
                let key = &grid.axes[axis].key;
                section.conditions.test_axis(axis)
                    || declared.iter().any(|param| param.looks_at(key))
            };
            tables.push(TunedTable {
                cube: UnitCube::of(source, grid, grid.groups(), declared)?,
                exclusions: grid.exclusions(source, declared)?,
                deciding_axes: (0..grid.axes.len()).filter(is_deciding).collect(),
                used_axes_cache: HashMap::new(),
                solver,
            });
        }
        Ok(Self { expansion, tables, plan: Arc::new(plan) })
    }

    pub fn table_count(&self) -> usize {
        self.tables.len()
    }

    /// Counts what the cells so far have needed from the file system and from Python.
    pub fn input_count(&self) -> usize {
        let listing = &self.expansion.inputs.listing;
        listing.inputs.len()
            + listing.globs.len()
            + listing.functions.len()
            + listing.checkouts.len()
    }

    pub fn name(&self, table: usize) -> &str {
        &self.expansion.solvers[table].name
    }

    pub fn dimensions(&self, table: usize) -> Vec<Dimension> {
        self.tables[table].cube.dimensions()
    }

    /// Returns the name of each dimension. Zipped parameters are joined by `+`.
    pub fn dimension_names(&self, table: usize) -> Vec<String> {
        let key = |&axis: &usize| short_key(&self.expansion.solvers[table].grid.axes[axis].key);
        let name = |axes: &[usize]| Vec::from_iter(axes.iter().map(key)).join("+");
        self.tables[table].cube.axes().map(name).collect()
    }

    /// Returns the position of the cell that is nearest to `coordinates`.
    pub fn snap(&mut self, table: usize, coordinates: &[f64]) -> SpacePosition {
        let (tuned, section) = (&mut self.tables[table], &mut self.expansion.solvers[table]);
        let key = tuned.cube.picks_of(&tuned.deciding_axes, coordinates).map(Pick::bits).collect();
        let used = tuned.used_axes_cache.entry(key).or_insert_with(|| {
            let point = tuned.cube.point(coordinates.iter().copied());
            let (inputs, mut resolved) = (&mut self.expansion.inputs, ResolvedParams::default());
            // An error can be ignored here, as it comes up again when the cell is built.
            let _ = section.resolve(&point, &tuned.solver.declared, inputs, &mut resolved);
            resolved.used_axes(&section.grid)
        });
        tuned.cube.position(coordinates, used)
    }

    /// Returns the candidate at `position`, or `None` if the table's `exclude` drops it.
    pub fn candidate_at(
        &self,
        table: usize,
        position: &SpacePosition,
    ) -> Result<Option<SearchedCandidate>> {
        let (tuned, section) = (&self.tables[table], &self.expansion.solvers[table]);
        // An unused dimension needs some coordinate, and its middle serves.
        let point = tuned.cube.point(position.iter().map(|coordinate| coordinate.unwrap_or(0.5)));
        // An unused axis has no value, so no entry of `exclude` may match on it.
        let mut masked_point = point.clone();
        for (axes, _) in
            tuned.cube.axes().zip(position).filter(|(_, coordinate)| coordinate.is_none())
        {
            axes.iter().for_each(|&axis| masked_point[axis] = Pick::Default);
        }
        let is_excluded = tuned.exclusions.drops(&masked_point)
            || section.is_forbidden(&point, &tuned.exclusions, &tuned.solver.declared)?;
        Ok((!is_excluded).then(|| SearchedCandidate::plain(table, point)))
    }

    /// Builds the cell of `candidate`. Returns `None` if the solver refuses that combination of
    /// values.
    pub fn cell(&mut self, candidate: &SearchedCandidate) -> Result<Option<SolverCell>> {
        match self.checked_cell(candidate) {
            Ok(cell) => Ok(Some(cell)),
            Err(CellError::Combination(_)) => Ok(None),
            Err(CellError::Mistake(error)) => Err(error),
        }
    }

    /// Builds the cell of `candidate`, and checks it on the first instance of each problem.
    fn checked_cell(&mut self, candidate: &SearchedCandidate) -> Result<SolverCell, CellError> {
        let SearchedCandidate { table, point, .. } = candidate;
        let Expansion { solvers, inputs, param_mistake, .. } = &mut self.expansion;
        let (solver, section) = (&mut self.tables[*table].solver, &mut solvers[*table]);
        param_mistake.check_after(|| {
            let cell = solver.cell(section, point, Some(candidate), inputs)?;
            for problem in &self.plan.problems {
                section.check(&cell, point, &problem.instances[..1])?;
            }
            Ok(cell)
        })?
    }

    /// Builds the untuned configuration of a table. The inner error says in words why there is
    /// none.
    pub fn default_cell(&mut self, table: usize) -> Result<Result<DefaultCell, &'static str>> {
        let section = &self.expansion.solvers[table];
        let is_given = section.has_default();
        // A command's own defaults are hidden in its code, so only `default` can give them.
        if !is_given && section.kind == "command" {
            return Ok(Err("a command has none of its own"));
        }
        let mut point: GridPoint = vec![Pick::Index(0); section.grid.axes.len()];
        for &axis in self.tables[table].cube.axes().flatten() {
            point[axis] = section.default_pick(axis);
        }
        let candidate = SearchedCandidate::plain(table, point);
        match self.checked_cell(&candidate) {
            Ok(cell) if !is_given && !self.has_defaults(table, &cell) => {
                Ok(Err("the function takes tuned parameters through `**`, without defaults"))
            }
            Ok(cell) => {
                Ok(Ok(DefaultCell { position: self.position_of(table, &cell), candidate, cell }))
            }
            Err(refusal) if is_given => Err(refusal.into()),
            Err(_) => Ok(Err("it cannot run with the tuned parameters left out")),
        }
    }

    /// Whether the solver of `cell` has a default for each tuned parameter of its program.
    fn has_defaults(&self, table: usize, cell: &SolverCell) -> bool {
        let axes = &self.expansion.solvers[table].grid.axes;
        self.tables[table].cube.axes().flatten().all(|&axis| match ParamKey::of(&axes[axis].key) {
            ParamKey::Program(name) => cell.solver.declares(name),
            _ => true,
        })
    }

    /// Finds the position at which the table gives the same parameter values as `cell` has.
    fn position_of(&mut self, table: usize, cell: &SolverCell) -> Option<SpacePosition> {
        let (tuned, section) = (&self.tables[table], &self.expansion.solvers[table]);
        let mut coordinates = Vec::new();
        for (dimension, axes) in tuned.cube.axes().enumerate() {
            let wanted = |axis: usize| cell.params.get(&section.grid.axes[axis].key);
            let has = |axis: usize, pick: Pick| {
                let kind = section.grid.kind_of(axis, &tuned.solver.declared)?;
                let value = section.grid.axes[axis].value(section.source, pick, kind).ok()?;
                wanted(axis).map(|wanted: &Value| wanted.is_like(&value))
            };
            let is_wanted = |pick| axes.iter().all(|&axis| has(axis, pick) == Some(true));
            coordinates.push(match wanted(axes[0]) {
                Some(value) => Some(tuned.cube.coordinate_of(dimension, value, is_wanted)?),
                None => None,
            });
        }
        let filled: Vec<f64> =
            coordinates.iter().map(|coordinate| coordinate.unwrap_or(0.5)).collect();
        let position = self.snap(table, &filled);
        // The table must use just the parameters there for which the cell has values.
        let agrees = position.iter().zip(&coordinates).all(|(a, b)| a.is_some() == b.is_some());
        agrees.then_some(position)
    }

    /// Returns a copy of problem number `problem` that has no instances, and `cell` as its only
    /// solver.
    pub fn problem_for(&mut self, problem: usize, cell: &SolverCell) -> ProblemCell {
        let mut copy = self.plan.problems[problem].without_instances();
        copy.set_solvers(Arc::new([cell.clone()]), &mut self.expansion.inputs);
        copy
    }

    /// Makes the plan of a results directory that has stored `searched`. Candidates that no longer
    /// give a cell, because the experiment was edited, are dropped.
    pub fn plan_of(&mut self, mut searched: Searched) -> Plan {
        let mut cells = Vec::new();
        for candidate in std::mem::take(&mut searched.candidates) {
            let section = self.expansion.solvers.get(candidate.table);
            if section.is_some_and(|section| section.fits(&candidate.point))
                && let Ok(cell) = self.checked_cell(&candidate)
            {
                cells.push(cell);
                searched.candidates.push(candidate);
            }
        }
        self.plan_with(searched, cells)
    }

    /// Like [`Self::plan_of`], where the `cells` of the candidates are at hand.
    pub fn plan_with(&mut self, searched: Searched, cells: Vec<SolverCell>) -> Plan {
        let mut plan = Plan::clone(&self.plan);
        if cells.is_empty() {
            return plan;
        }
        split::keep_first(&mut plan.problems, searched.instances);
        let cells: Arc<[SolverCell]> = cells.into();
        for problem in &mut plan.problems {
            problem.set_solvers(cells.clone(), &mut self.expansion.inputs);
        }
        plan.repetitions = searched.repetitions;
        plan.take_inputs(&self.expansion.inputs);
        plan.listing.searched = Some(searched);
        plan
    }

    /// A warning for each key that no cell so far has used.
    pub fn unused_keys(&self) -> Vec<String> {
        self.expansion.unused_keys()
    }

    /// How many instances are held out, and what is fresh about them.
    pub fn held_out(&self) -> &super::HeldOut {
        self.plan.held_out.as_ref().expect("a search holds instances out")
    }
}
