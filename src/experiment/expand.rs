//! From the tables of an experiment to its cells.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::candidate::Candidate;
use super::cells::{ProblemCell, SolverCell};
use super::grid::Point;
use super::identity::key;
use super::inputs::Inputs;
use super::instances::Instances;
use super::section::{Resolved, Section};
use super::solver_table::{Placed, SolverTable};
use super::source::{Source, Span};
use super::stop::Growth;
use crate::error::{Error, Result};
use crate::model::metric::Direction;
use crate::model::{Param, Value};
use crate::registry::ProblemKind;
use crate::text::grouped;

/// Both limits count a grid as written, before `exclude` and unused parameters thin it.
pub const MAX_CELLS: u64 = 1_000_000;
pub const MAX_TRIALS: u64 = 100_000_000;

pub struct Expansion<'a> {
    pub source: &'a Source,
    pub inputs: Inputs,
    pub seed: u64,
    pub solvers: Vec<Section<'a>>,
    pub budget_params: Vec<Param>,
    pub notices: Vec<String>,
}

/// The cells of all solver tables for one kind of problem, and the table and point of each.
type SolverCells = (Arc<[SolverCell]>, Vec<(usize, Point)>);

impl Expansion<'_> {
    pub fn problems(
        &mut self,
        mut sections: Vec<(Section<'_>, &ProblemKind)>,
        repetitions: u32,
        growth: Growth,
    ) -> Result<Vec<ProblemCell>> {
        let solver_count = match self.inputs.listing.searched {
            Some(_) => self.solvers.len() as u64,
            None => self.solvers.iter().fold(0u64, |n, s| n.saturating_add(s.size())),
        };
        let problem_count = sections.iter().fold(0u64, |n, s| n.saturating_add(s.0.grid.size()));
        let cells = problem_count.saturating_mul(solver_count);
        let per_instance = solver_count.saturating_mul(repetitions.into());
        let everything = || sections.iter().map(|section| &section.0).chain(&self.solvers);
        let longest =
            everything().flat_map(|section| &section.grid.axes).max_by_key(|axis| axis.len);
        let blame = longest.map_or(sections[0].0.kind_span.clone(), |axis| axis.span.clone());
        let source = self.source;
        let within = |count: u64, limit: u64, what: &str| {
            let title = format!(
                "the grid has at least {} {what}, and the limit is {}",
                grouped(count),
                grouped(limit)
            );
            let advice = "use fewer values, instances or trials, draw `samples`, or use `tune`";
            if count > limit { Err(source.error(&blame, &title, advice)) } else { Ok(()) }
        };
        within(cells, MAX_CELLS, "cells")?;
        within(problem_count.saturating_mul(per_instance), MAX_TRIALS, "trials")?;

        let mut drafts = Vec::new();
        let mut instances = 0u64;
        for (index, (section, kind)) in sections.iter_mut().enumerate() {
            let mut labels = HashSet::new();
            let declared = section.declared(&kind.params);
            for point in section.grid.points(source, &declared)? {
                let mut resolved = Resolved::default();
                section.resolve(&point, &declared, &mut self.inputs, &mut resolved)?;
                if labels.insert(resolved.label(&section.name)) {
                    instances += kind.instance_count(&resolved.params);
                    drafts.push((index, point, resolved));
                }
            }
            refuse_unused(source, section, kind)?;
        }
        within(instances.saturating_mul(per_instance), MAX_TRIALS, "trials")?;

        let mut solvers_by_kind: BTreeMap<&str, SolverCells> = BTreeMap::new();
        let mut unique = Unique::new(source, "problem");
        let mut problems = Vec::new();
        for (index, point, mut resolved) in drafts {
            let (generates, planned) =
                (sections[index].1.generates, sections[index].1.instance_count(&resolved.params));
            let generated = generates.filter(|key| resolved.params.get(key).is_some());
            let count =
                if generated.is_some() { growth.instances(planned, repetitions) } else { planned };
            if let Some(key) = generated {
                resolved.params.replace(key, Value::Int(count as i64));
            }
            let (section, kind) = &sections[index];
            if !solvers_by_kind.contains_key(kind.name) {
                solvers_by_kind.insert(kind.name, self.solver_cells(kind)?);
            }
            let label = resolved.label(&section.name);
            let made = Instances::make(kind, &resolved.params, self.seed)
                .map_err(|invalid| section.refuse(&point, &label, &invalid))?;
            self.notices.extend(made.notices.iter().map(|notice| format!("{label}: {notice}")));
            instances += (made.cells.len() as u64)
                .saturating_sub(if matches!(growth, Growth::Within) { count } else { planned });
            within(instances.saturating_mul(per_instance), MAX_TRIALS, "trials")?;
            let instances = made.cells;
            let content = key(instances.iter().map(|instance| instance.key.to_string()));
            let twin = unique.admit(&label, content, &section.kind_span)?;
            if let Some(first) = &twin {
                self.notices.push(format!(
                    "`{label}` is the same problem as `{first}`; their trials run once"
                ));
            }
            let (solvers, origins) = &solvers_by_kind[kind.name];
            for (solver, (table, point)) in solvers.iter().zip(origins) {
                self.solvers[*table].check(solver, point, &instances)?;
                let first = instances.iter().take(1);
                for notice in first.flat_map(|own| solver.solver.notices(&*own.problem)) {
                    if !self.notices.contains(&notice) {
                        self.notices.push(notice);
                    }
                }
            }
            let mut problem = ProblemCell {
                label,
                name: section.name.clone(),
                axes: resolved.axes,
                kind: kind.name,
                generated: generated.is_some(),
                instances_as_written: planned as usize,
                repeats: twin.is_some(),
                direction: instances
                    .first()
                    .map_or(Direction::Lower, |first| first.problem.direction()),
                params: resolved.params,
                metrics: made.metrics,
                samples: kind.samples,
                instances,
                solvers: solvers.clone(),
                files: BTreeMap::new(),
            };
            problem.set_solvers(solvers.clone(), &mut self.inputs);
            problems.push(problem);
        }
        Ok(problems)
    }

    fn has_candidates(&self) -> bool {
        self.inputs.listing.searched.as_ref().is_some_and(|own| !own.candidates.is_empty())
    }

    fn solver_cells(&mut self, problem: &ProblemKind) -> Result<SolverCells> {
        if self.has_candidates() {
            return self.candidate_cells(problem);
        }
        let (mut cells, mut origins) = (Vec::new(), Vec::new());
        let mut unique = Unique::new(self.source, "solver");
        let mut shown_names = HashMap::new();
        for table in 0..self.solvers.len() {
            for Placed { cell, point } in self.cells_of(table, problem)? {
                let (label, span) = (&cell.label, &self.solvers[table].kind_span);
                if let Some(first) = unique.admit(label, cell.key, span)? {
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

    fn cells_of(&mut self, table: usize, problem: &ProblemKind) -> Result<Vec<Placed>> {
        let Self { solvers, inputs, seed, notices, .. } = self;
        let section = &mut solvers[table];
        let mut solver = SolverTable::new(section, problem, &self.budget_params);
        match (section.samples, section.grid.first_open_axis()) {
            // A search starts from any cell that works.
            _ if inputs.listing.searched.is_some() => {
                let drawn = solver.sample(section, 1, *seed, inputs, &mut Vec::new())?;
                Ok(drawn.into_iter().take(1).collect())
            }
            (Some(count), _) => solver.sample(section, count, *seed, inputs, notices),
            (None, Some(axis)) => Err(self.source.error(
                &axis.span,
                "this range has neither `step` nor `count`, so its values are drawn",
                "say how many with `samples = 64` in this solver, or search it with `tune --method model`",
            )),
            (None, None) => solver.whole_grid(section, inputs),
        }
    }

    /// Those that a search has stored. It has checked them, so they need no places in the file.
    fn candidate_cells(&mut self, problem: &ProblemKind) -> Result<SolverCells> {
        let table = |section| SolverTable::new(section, problem, &self.budget_params);
        let mut tables: Vec<SolverTable<'_>> = self.solvers.iter().map(table).collect();
        let mut cells = Vec::new();
        let searched = self.inputs.listing.searched.clone().unwrap_or_default();
        for Candidate { table, point, cutoff } in searched.candidates {
            let Some(section) = self.solvers.get_mut(table).filter(|own| own.fits(&point)) else {
                let message = "the manifest has a candidate that its experiment lacks; tune again";
                return Err(Error::Input(message.into()));
            };
            cells.push(tables[table].cell(section, &point, cutoff, &mut self.inputs)?);
        }
        Ok((cells.into(), Vec::new()))
    }

    pub fn warnings(&self) -> Vec<String> {
        // A search has not made its cells yet.
        let unused = self.inputs.listing.searched.is_none().then(|| self.unused_keys());
        unused.into_iter().flatten().chain(self.notices.iter().take(10).cloned()).collect()
    }

    /// A warning for each. The shared budget counts as used if any solver uses it.
    pub fn unused_keys(&self) -> Vec<String> {
        let mut idle: BTreeMap<usize, (&str, usize)> = BTreeMap::new();
        for (key, span) in self.solvers.iter().flat_map(Section::unused) {
            idle.entry(span.start).or_insert((key, 0)).1 += 1;
        }
        let axes = || self.solvers.iter().flat_map(|section| &section.grid.axes);
        let warn = |(start, (key, unused)): (usize, (&str, usize))| {
            let readers = axes().filter(|axis| axis.key_span.start == start).count();
            let line = self.source.line(&(start..start));
            (unused == readers).then(|| {
                format!(
                    "{}, line {line}: no cell uses `{key}`; `trialgrid list` says when it applies",
                    self.source.name
                )
            })
        };
        idle.into_iter().filter_map(warn).collect()
    }
}

/// A problem that ignored a key would not be the problem that was asked for.
fn refuse_unused(source: &Source, section: &Section<'_>, kind: &ProblemKind) -> Result<()> {
    let Some((key, span)) = section.unused().next() else { return Ok(()) };
    let scope = kind.params.iter().rfind(|param| param.name == key).map(|param| param.scope(None));
    let advice = format!("it applies only {}; remove it", scope.unwrap_or_default());
    Err(source.error(span, &format!("`{key}` has no effect here"), &advice))
}

/// Refuses two cells with one label, and finds two with one content.
struct Unique<'a> {
    source: &'a Source,
    role: &'static str,
    labels: HashMap<String, Span>,
    contents: HashMap<u64, String>,
}

impl<'a> Unique<'a> {
    fn new(source: &'a Source, role: &'static str) -> Self {
        Self { source, role, labels: HashMap::new(), contents: HashMap::new() }
    }

    fn admit(&mut self, label: &str, content: u64, span: &Span) -> Result<Option<String>> {
        if let Some(first) = self.labels.insert(label.to_owned(), span.clone()) {
            let title = format!("duplicate label: two {}s are called `{label}`", self.role);
            let advice =
                format!("give this one or that of line {} a `name`", self.source.line(&first));
            return Err(self.source.error(span, &title, &advice));
        }
        Ok(self.contents.insert(content, label.to_owned()))
    }
}
