//! Turns the candidates that searches propose into cells and trials that can run.
//!
//! A search proposes points in the cube [0, 1]^n. A `SearchedCandidate` has the parameter values at
//! such a point, and its *cell* is the solver configured with them. A *unit* is one instance with
//! one seed: units go through all instances of all problems, and then start over with the next
//! repetition.
//!
//! Every candidate that gets a trial is also listed in the plan of the directory `race/`. That
//! makes it an ordinary results directory for `verify`, `--keep` and the tasks of a cluster job.

use std::collections::{HashMap, HashSet};

use typed_arena::Arena;

use crate::error::Result;
use crate::experiment::{
    Cutoff, InstanceIndex, Plan, ProblemCell, Searched, SearchedCandidate, Series, SolverCell,
    TuningSpace, tuning_order,
};
use crate::model::PruningRule;
use crate::search::{self, Dimension, SpacePosition};

/// A trial: its series (a cell on an instance), and its repetition.
pub type TrialOfSearch<'a> = (Series<'a>, u32);

/// Owns the cells that running trials refer to, while the search goes on adding more.
#[derive(Default)]
pub struct Arenas {
    cells: Arena<SolverCell>,
    problems: Arena<ProblemCell>,
}

/// The candidates of all searches of one tuning.
pub struct CandidateCells<'a, 's> {
    /// The parameter space of each solver.
    pub spaces: TuningSpace<'s>,
    /// The experiment with one arbitrary cell for each solver, which has the problems and the
    /// settings.
    pub plan: &'a Plan,
    /// The instances, in the order in which the units use them.
    pub instances: Vec<InstanceIndex>,
    arenas: &'a Arenas,
    /// The candidates that have been given trials, and how many instances and repetitions they use.
    searched: Searched,
    /// The cells of the candidates in `searched`, and their keys.
    searched_cells: Vec<&'a SolverCell>,
    searched_keys: HashSet<u64>,
    /// The problem as each cell sees it, by the key of the cell and the number of the problem.
    problems: HashMap<(u64, usize), &'a ProblemCell>,
}

#[derive(Clone)]
pub struct CandidateCell<'a> {
    pub candidate: SearchedCandidate,
    pub cell: &'a SolverCell,
}

impl<'a, 's> CandidateCells<'a, 's> {
    pub fn new(spaces: TuningSpace<'s>, plan: &'a Plan, arenas: &'a Arenas) -> Self {
        let (searched, searched_cells, searched_keys, problems) = Default::default();
        Self {
            spaces,
            plan,
            instances: tuning_order(&plan.problems),
            arenas,
            searched,
            searched_cells,
            searched_keys,
            problems,
        }
    }

    /// Moves `cell` into the arena, so that trials can refer to it.
    pub fn keep(&self, candidate: SearchedCandidate, cell: SolverCell) -> CandidateCell<'a> {
        CandidateCell { candidate, cell: self.arenas.cells.alloc(cell) }
    }

    /// The same configuration with a shorter time limit or a rule of pruning, if either is given.
    pub fn with_limits(
        &mut self,
        plain: &CandidateCell<'a>,
        cutoff: Option<Cutoff>,
        pruning: Option<PruningRule>,
    ) -> Result<CandidateCell<'a>> {
        if cutoff.is_none() && pruning.is_none() {
            return Ok(plain.clone());
        }
        let candidate = SearchedCandidate { cutoff, pruning, ..plain.candidate.clone() };
        let cell = self.spaces.cell(&candidate)?.expect("only its limits are new");
        Ok(self.keep(candidate, cell))
    }

    pub fn instance_of(&self, unit: usize) -> InstanceIndex {
        self.instances[unit % self.instances.len()]
    }

    /// The trial of `candidate_cell` on `unit`, which becomes part of the [`Self::race_plan`].
    pub fn trial_on(
        &mut self,
        candidate_cell: &CandidateCell<'a>,
        unit: usize,
    ) -> TrialOfSearch<'a> {
        let (InstanceIndex { problem, instance }, solver) =
            (self.instance_of(unit), candidate_cell.cell);
        let repetition = (unit / self.instances.len()) as u32 + 1;
        if self.searched_keys.insert(solver.key) {
            self.searched.candidates.push(candidate_cell.candidate.clone());
            self.searched_cells.push(solver);
        }
        self.searched.instances = self.searched.instances.max(unit % self.instances.len() + 1);
        self.searched.repetitions = self.searched.repetitions.max(repetition);
        let instance = &self.plan.problems[problem].instances[instance];
        let make_problem =
            || &*self.arenas.problems.alloc(self.spaces.problem_for(problem, solver));
        let problem = *self.problems.entry((solver.key, problem)).or_insert_with(make_problem);
        (Series { problem, solver, instance }, repetition)
    }

    /// The plan of `race/`. It has every candidate on every unit that any has used, so most of its
    /// trials will never run.
    pub fn race_plan(&mut self) -> Plan {
        let cells = self.searched_cells.iter().map(|&cell| cell.clone()).collect();
        self.spaces.plan_with(self.searched.clone(), cells)
    }
}

/// The candidates of one `[[solver]]` table.
pub struct SolverCandidates<'a> {
    pub table: usize,
    pub dimensions: Vec<Dimension>,
    /// A candidate's position here is its number in the search.
    pub all: Vec<CandidateCell<'a>>,
    keys: HashSet<u64>,
}

impl<'a> SolverCandidates<'a> {
    pub fn new(table: usize, all_cells: &CandidateCells<'_, '_>) -> Self {
        let dimensions = all_cells.spaces.dimensions(table);
        Self { table, dimensions, all: Vec::new(), keys: HashSet::new() }
    }

    /// Adds a candidate. Returns false if an earlier one has the same cell.
    pub fn add(
        &mut self,
        candidate: SearchedCandidate,
        cell: SolverCell,
        all_cells: &CandidateCells<'a, '_>,
    ) -> bool {
        let is_new = self.keys.insert(cell.key);
        if is_new {
            self.all.push(all_cells.keep(candidate, cell));
        }
        is_new
    }
}

/// The space of one solver, in the form that its search needs.
pub struct SolverSpace<'f, 'a, 's> {
    pub all_cells: &'f mut CandidateCells<'a, 's>,
    pub candidates: &'f mut SolverCandidates<'a>,
}

impl search::CandidateSpace for SolverSpace<'_, '_, '_> {
    type Error = crate::Error;

    fn dimensions(&self) -> &[Dimension] {
        &self.candidates.dimensions
    }

    fn snap(&mut self, coordinates: &[f64]) -> SpacePosition {
        self.all_cells.spaces.snap(self.candidates.table, coordinates)
    }

    /// Adds the candidate at `position`. Returns false if there is no valid one, or if it is not
    /// new.
    fn admit(&mut self, position: &SpacePosition) -> Result<bool> {
        let spaces = &mut self.all_cells.spaces;
        let Some(candidate) = spaces.candidate_at(self.candidates.table, position)? else {
            return Ok(false);
        };
        let cell = spaces.cell(&candidate)?;
        Ok(cell.is_some_and(|cell| self.candidates.add(candidate, cell, self.all_cells)))
    }
}
