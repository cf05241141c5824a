//! Expands the `[[problem]]` and `[[solver]]` tables of an experiment into cells.
//!
//! A *cell* is one combination of a table's parameter values, and its *point* says which value it
//! has for each key. `root_table` calls [`Expansion::problems`], which builds each problem cell
//! with its instances and solver cells, and refuses experiments that are too large or have
//! duplicates. For the search of `trialgrid tune`, the solver cells are not the whole grid but the
//! stored *candidates*, the configurations that it has tried.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::candidate::SearchedCandidate;
use super::cells::{InstanceCell, ProblemCell, SolverCell};
use super::grid::GridPoint;
use super::identity::key;
use super::inputs::Inputs;
use super::limits::{MAX_CELLS, MAX_TRIALS};
use super::problem_instances::ProblemInstances;
use super::section::{GridSection, ResolvedParams};
use super::solver_table::{PlacedCell, SolverTable};
use super::source::{ExperimentSource, SourceSpan};
use super::stop::StopGrowth;
use crate::error::{Error, Result};
use crate::model::metric::Direction;
use crate::model::{FirstParamMistake, Param, Value};
use crate::registry::ProblemKind;
use crate::text::grouped;

/// The state of planning an experiment. A tuning keeps it, to make further solver cells later.
pub struct Expansion<'a> {
    pub source: &'a ExperimentSource,
    pub inputs: Inputs,
    pub seed: u64,
    /// The `[[solver]]` tables.
    pub solvers: Vec<GridSection<'a>>,
    pub budget_params: Vec<Param>,
    /// Warnings for the user that have come up so far.
    pub notices: Vec<String>,
    /// Where problems and solvers in Rust note that they have misread a parameter.
    pub param_mistake: FirstParamMistake,
}

/// The cells of all solver tables for one kind of problem; and for each cell, the index of its
/// table and its point there.
type SolverCells = (Arc<[SolverCell]>, Vec<(usize, GridPoint)>);

impl Expansion<'_> {
    /// Makes the cells of the problem tables `sections`. `growth` says how many further instances a
    /// stopping rule needs.
    pub fn problems(
        &mut self,
        mut sections: Vec<(GridSection<'_>, &ProblemKind)>,
        repetitions: u32,
        growth: StopGrowth,
    ) -> Result<Vec<ProblemCell>> {
        // A search lists no grid, so each of its tables counts as one cell.
        let solver_count = match self.inputs.listing.searched {
            Some(_) => self.solvers.len() as u64,
            None => self.solvers.iter().fold(0u64, |n, s| n.saturating_add(s.size())),
        };
        let problem_count = sections.iter().fold(0u64, |n, s| n.saturating_add(s.0.grid.size()));
        let cells = problem_count.saturating_mul(solver_count);
        let trials_per_instance = solver_count.saturating_mul(repetitions.into());
        // An error about the size points at the longest axis.
        let all_sections = || sections.iter().map(|section| &section.0).chain(&self.solvers);
        let longest =
            all_sections().flat_map(|section| &section.grid.axes).max_by_key(|axis| axis.len);
        let blamed_span = longest.map_or(sections[0].0.kind_span.clone(), |axis| axis.span.clone());
        let source = self.source;
        let refuse_over_limit = |count: u64, limit: u64, what: &str| {
            let title = format!(
                "the grid has at least {} {what}, and the limit is {}",
                grouped(count),
                grouped(limit)
            );
            let advice = "use fewer values, instances or trials, draw `samples`, or use `tune`";
            if count > limit { Err(source.error(&blamed_span, &title, advice)) } else { Ok(()) }
        };
        refuse_over_limit(cells, MAX_CELLS, "cells")?;
        refuse_over_limit(problem_count.saturating_mul(trials_per_instance), MAX_TRIALS, "trials")?;

        // First resolve the parameters alone, to refuse too many instances before making any.
        let mut resolved_cells = Vec::new();
        let mut instance_total = 0u64;
        for (index, (section, kind)) in sections.iter_mut().enumerate() {
            let mut labels = HashSet::new();
            let declared = section.declared(&kind.params);
            for point in section.points(&declared)? {
                let mut resolved = ResolvedParams::default();
                section.resolve(&point, &declared, &mut self.inputs, &mut resolved)?;
                // Points that differ only in unused parameters have one label, and give one cell.
                if labels.insert(resolved.label(&section.name)) {
                    instance_total += kind.instance_count(&resolved.params);
                    resolved_cells.push((index, point, resolved));
                }
            }
            refuse_unused(source, section, kind)?;
        }
        refuse_over_limit(
            instance_total.saturating_mul(trials_per_instance),
            MAX_TRIALS,
            "trials",
        )?;

        let mut solvers_by_kind: BTreeMap<&str, SolverCells> = BTreeMap::new();
        let mut duplicates = DuplicateCheck::new(source, "problem");
        let mut problems = Vec::new();
        for (index, point, mut resolved) in resolved_cells {
            let (count_key, planned) = (
                sections[index].1.instance_count_key,
                sections[index].1.instance_count(&resolved.params),
            );
            // The key that counts the instances has a value only if they are generated.
            let given_count_key = count_key.filter(|key| resolved.params.get(key).is_some());
            let count = if given_count_key.is_some() {
                growth.instances(planned, repetitions)
            } else {
                planned
            };
            if let Some(key) = given_count_key {
                resolved.params.replace(key, Value::Int(count as i64));
            }
            let (section, kind) = &sections[index];
            if !solvers_by_kind.contains_key(kind.name) {
                solvers_by_kind.insert(kind.name, self.solver_cells(kind)?);
            }
            let label = resolved.label(&section.name);
            let made = ProblemInstances::make(
                kind,
                &resolved.params,
                self.seed,
                &mut self.inputs,
                &self.param_mistake,
            )
            .map_err(|invalid| section.refuse(&point, &label, &invalid))?;
            self.notices.extend(made.notices.iter().map(|notice| format!("{label}: {notice}")));
            // Only now is it known how many instances there are, such as in a folder of files.
            // The total has the `planned` ones already. With `Within`, the further instances
            // replace the repetitions, and so add no trials.
            let counted = if matches!(growth, StopGrowth::Within) { count } else { planned };
            instance_total += (made.cells.len() as u64).saturating_sub(counted);
            refuse_over_limit(
                instance_total.saturating_mul(trials_per_instance),
                MAX_TRIALS,
                "trials",
            )?;
            let instances = made.cells;
            let content = key(instances.iter().map(|instance| instance.key.to_string()));
            let same_as = duplicates.admit(&label, content, &section.kind_span)?;
            if let Some(first) = &same_as {
                self.notices.push(format!(
                    "`{label}` is the same problem as `{first}`; their trials run once"
                ));
            }
            let solver_cells @ (solvers, _) = &solvers_by_kind[kind.name];
            self.check_solvers(solver_cells, &instances)?;
            let mut problem = ProblemCell {
                label,
                name: section.name.clone(),
                axes: resolved.axes,
                kind: kind.name,
                generated: given_count_key.is_some(),
                instances_as_written: planned as usize,
                is_duplicate: same_as.is_some(),
                direction: instances
                    .first()
                    .map_or(Direction::Lower, |first| first.problem.direction()),
                params: resolved.params,
                metrics: made.metrics,
                samples: kind.samples,
                class_files: instances
                    .first()
                    .map_or(&[][..], |first| first.problem.class_files())
                    .into(),
                instances,
                solvers: solvers.clone(),
                files: BTreeMap::new(),
            };
            problem.set_solvers(solvers.clone(), &mut self.inputs);
            problems.push(problem);
        }
        Ok(problems)
    }

    /// Refuses a solver cell that cannot work on `instances`, and collects the solvers' notices.
    fn check_solvers(
        &mut self,
        (solvers, origins): &SolverCells,
        instances: &[InstanceCell],
    ) -> Result<()> {
        for (solver, (table, point)) in solvers.iter().zip(origins) {
            self.solvers[*table].check(solver, point, instances)?;
            let first = instances.iter().take(1);
            for notice in first.flat_map(|instance| solver.solver.notices(&*instance.problem)) {
                if !self.notices.contains(&notice) {
                    self.notices.push(notice);
                }
            }
        }
        Ok(())
    }

    fn has_candidates(&self) -> bool {
        self.inputs
            .listing
            .searched
            .as_ref()
            .is_some_and(|searched| !searched.candidates.is_empty())
    }

    /// Makes the cells of all solver tables for one kind of problem, and refuses duplicates.
    fn solver_cells(&mut self, problem: &ProblemKind) -> Result<SolverCells> {
        if self.has_candidates() {
            return self.candidate_cells(problem);
        }
        let (mut cells, mut origins) = (Vec::new(), Vec::new());
        let mut duplicates = DuplicateCheck::new(self.source, "solver");
        let mut shown_names = HashMap::new();
        for table in 0..self.solvers.len() {
            for PlacedCell { cell, point } in self.cells_of(table, problem)? {
                let (label, span) = (&cell.label, &self.solvers[table].kind_span);
                if let Some(first) = duplicates.admit(label, cell.key, span)? {
                    let title =
                        format!("duplicate cell: `{label}` is the same solver as `{first}`");
                    return Err(self.source.error(
                        span,
                        &title,
                        "remove one, or change a parameter",
                    ));
                }
                let shown = cell.display.as_ref().unwrap_or(label);
                if let Some(other) = shown_names.insert(shown.clone(), label.clone()) {
                    let title = format!("`{other}` and `{label}` are both displayed as `{shown}`");
                    return Err(self.source.error(span, &title, "change a `display`"));
                }
                cells.push(cell);
                origins.push((table, point));
            }
        }
        Ok((cells.into(), origins))
    }

    /// Makes the cells of solver table number `table`: the whole grid, or a sample of it.
    fn cells_of(&mut self, table: usize, problem: &ProblemKind) -> Result<Vec<PlacedCell>> {
        let Self { solvers, inputs, seed, notices, .. } = self;
        let section = &mut solvers[table];
        let mut solver =
            SolverTable::new(section, problem, &self.budget_params, &self.param_mistake);
        match (section.samples, section.grid.first_open_axis()) {
            // Before a search has candidates, one cell that works stands in for the table.
            _ if inputs.listing.searched.is_some() => {
                let drawn = solver.sample(section, 1, *seed, inputs, &mut Vec::new())?;
                Ok(drawn.into_iter().take(1).collect())
            }
            (Some(count), _) => solver.sample(section, count, *seed, inputs, notices),
            (None, Some(axis)) => Err(self.source.error(
                &axis.span,
                "this range has neither `step` nor `count`, so its values are drawn",
                "say how many with `samples = 64` in this solver, or search it with \
                 `tune`",
            )),
            (None, None) => solver.whole_grid(section, inputs),
        }
    }

    /// Makes the cells of the candidates that a search has stored. The search has checked them, so
    /// no points are returned, and `check_solvers` then skips them.
    fn candidate_cells(&mut self, problem: &ProblemKind) -> Result<SolverCells> {
        let table =
            |section| SolverTable::new(section, problem, &self.budget_params, &self.param_mistake);
        let mut tables: Vec<SolverTable<'_>> = self.solvers.iter().map(table).collect();
        let mut cells = Vec::new();
        let searched = self.inputs.listing.searched.clone().unwrap_or_default();
        for candidate @ SearchedCandidate { table, point, .. } in &searched.candidates {
            let Some(section) = self.solvers.get_mut(*table).filter(|section| section.fits(point))
            else {
                let message = "the manifest has a candidate that its experiment lacks; tune again";
                return Err(Error::Input(message.into()));
            };
            cells.push(tables[*table].cell(section, point, Some(candidate), &mut self.inputs)?);
        }
        Ok((cells.into(), Vec::new()))
    }

    /// Returns the warnings about unused keys, and the first ten notices.
    pub fn warnings(&self) -> Vec<String> {
        // A search has not made its cells yet, so it is too early to call a key unused.
        let unused = self.inputs.listing.searched.is_none().then(|| self.unused_keys());
        let notices = self.notices.iter().take(10).cloned();
        let uncommitted = self.inputs.warning_of_uncommitted_changes();
        unused.into_iter().flatten().chain(uncommitted).chain(notices).collect()
    }

    /// Returns a warning for each key of a solver that no cell uses. A key of the shared budget
    /// counts as used if any solver uses it.
    pub fn unused_keys(&self) -> Vec<String> {
        // A key is identified by its offset in the text, which all tables that inherit it share.
        // The map has its name, and the number of tables that leave it unused.
        let mut unused_by_offset: BTreeMap<usize, (&str, usize)> = BTreeMap::new();
        for (key, span) in self.solvers.iter().flat_map(GridSection::unused) {
            unused_by_offset.entry(span.start).or_insert((key, 0)).1 += 1;
        }
        let axes = || self.solvers.iter().flat_map(|section| &section.grid.axes);
        let warn = |(start, (key, unused)): (usize, (&str, usize))| {
            let tables_with_key = axes().filter(|axis| axis.key_span.start == start).count();
            let line = self.source.line(&(start..start));
            (unused == tables_with_key).then(|| {
                format!(
                    "{}, line {line}: no cell uses `{key}`; `trialgrid list` says when it applies",
                    self.source.name
                )
            })
        };
        unused_by_offset.into_iter().filter_map(warn).collect()
    }
}

/// Refuses a key of a problem that no cell uses. A problem that ignored a key would not be the
/// problem that was asked for.
fn refuse_unused(
    source: &ExperimentSource,
    section: &GridSection<'_>,
    kind: &ProblemKind,
) -> Result<()> {
    let Some((key, span)) = section.unused().next() else { return Ok(()) };
    let scope = kind.params.iter().rfind(|param| param.name == key).map(|param| param.scope(None));
    let advice = format!("it applies only {}; remove it", scope.unwrap_or_default());
    Err(source.error(span, &format!("`{key}` has no effect here"), &advice))
}

/// Refuses two cells with one label, and finds two with one content.
struct DuplicateCheck<'a> {
    source: &'a ExperimentSource,
    /// `problem` or `solver`, for messages.
    role: &'static str,
    labels: HashMap<String, SourceSpan>,
    contents: HashMap<u64, String>,
}

impl<'a> DuplicateCheck<'a> {
    fn new(source: &'a ExperimentSource, role: &'static str) -> Self {
        Self { source, role, labels: HashMap::new(), contents: HashMap::new() }
    }

    /// Registers a cell by its label and the hash of its `content`. Returns the label of an earlier
    /// cell with the same content, if there is one.
    fn admit(&mut self, label: &str, content: u64, span: &SourceSpan) -> Result<Option<String>> {
        if let Some(first) = self.labels.insert(label.to_owned(), span.clone()) {
            let title = format!("duplicate label: two {}s are called `{label}`", self.role);
            let advice = format!(
                "give a `name` to this one, or to the one on line {}",
                self.source.line(&first)
            );
            return Err(self.source.error(span, &title, &advice));
        }
        Ok(self.contents.insert(content, label.to_owned()))
    }
}
