//! Adds the trials of a results directory, as `trialgrid run` writes it, to the pool of imported
//! trials.
//!
//! Two directories may use one name for different things, or different names for one thing. So
//! instances are matched by their content, and solvers by their configuration. A *label* (a full
//! name) that stands for two different things gets the directory's name added. A *cell* is the
//! trials of one solver on one problem.

use super::{ImportedTrial, PooledProblem, TrialPlace, TrialPool};
use crate::analysis::dataset::{Cell, DiffSide, PlotTrace, ProblemData};
use crate::experiment::{AnalysisSettings, ProblemCell, Targets};
use crate::import::timing::Seconds;
use crate::model::Meter;

/// The settings on which an anytime score, the measure of how fast a run progresses, depends.
#[derive(PartialEq)]
pub struct Scoring {
    targets: Targets,
    /// For each instance, the evaluation count at which the scoring ends.
    horizons: Vec<Option<f64>>,
}

/// A results directory.
#[derive(Clone, Copy)]
pub struct SourceDirectory<'a> {
    pub name: &'a str,
    pub settings: &'a AnalysisSettings,
    /// The names of the parameters that the directory's cells have.
    pub parameters: &'a [String],
    /// If this is set, only the cells of that git revision are added, and their labels leave it
    /// out.
    pub revision: Option<&'a str>,
}

impl TrialPool {
    pub fn begin_directory(&mut self, name: &str) {
        self.begin_source(name);
        self.sources.last_mut().expect("it has just begun").is_directory = true;
    }

    /// Adds the trials of one problem. `data` has its results, and `planned` is the problem as the
    /// experiment configures it, with all its solvers.
    pub fn add_problem(
        &mut self,
        origin: SourceDirectory<'_>,
        mut data: ProblemData,
        planned: &ProblemCell,
    ) {
        // The first identity stands for an instance's content. The second only derives its seeds.
        let contents: Vec<String> =
            planned.instances.iter().map(|i| i.problem.identities()[0].clone()).collect();
        let index = self.problem_with(&contents, &data, origin.name);
        let seeds: Vec<Vec<u32>> = data
            .cells
            .iter()
            .map(|cell| cell.seeds.iter().map(|seed| self.seed(&seed.to_string())).collect())
            .collect();
        let parameters: Vec<usize> =
            origin.parameters.iter().map(|name| self.parameter(name)).collect();
        let problem = &mut self.problems[index];
        problem.data.samples = data.samples;
        let instances: Vec<u32> = contents
            .into_iter()
            .zip(&planned.instances)
            .map(|(content, planned)| problem.instance(content, &planned.name))
            .collect();
        problem.data.known_instances.resize(problem.instances.0.len(), Default::default());
        for (&number, known) in instances.iter().zip(std::mem::take(&mut data.known_instances)) {
            problem.data.known_instances[number as usize] = known;
        }
        let horizon =
            |instance| origin.settings.anytime.horizon(planned, instance, Meter::Evaluations);
        let horizons = planned.instances.iter().map(horizon).collect();
        problem.scorings.push(Scoring { targets: data.targets, horizons });
        // Metrics that are derived from times are left out. Those that come from a trial's total
        // time are worked out again once all cells and their time limits are known. The anytime
        // score by seconds is not.
        let measures: Vec<_> =
            data.measures.into_iter().enumerate().filter(|entry| !entry.1.is_timed()).collect();
        for ((cell, solver), seeds) in data.cells.into_iter().zip(planned.solvers.iter()).zip(seeds)
        {
            let (problem, configuration) = (&mut self.problems[index], planned.key_of(solver));
            let label = match origin.revision {
                None => problem.label_of(origin.name, &cell.label, configuration),
                Some(revision) if solver.revision() == Some(revision) => {
                    solver.label_without_revision()
                }
                Some(_) => continue,
            };
            // A batch holds one solver's trials from one source.
            let batch = problem.batch(&label, self.sources.len() - 1);
            // Two entries of an experiment may be the same solver, with the same trials.
            if problem.batches[batch].cell.trials() > 0 {
                continue;
            }
            let values = parameters.iter().copied().zip(cell.parameters.iter().map(AsRef::as_ref));
            problem.batches[batch].agree_on(values);
            for (trial, seed) in seeds.into_iter().enumerate() {
                let values: Vec<_> = measures
                    .iter()
                    .map(|(index, measure)| (measure.name.as_str(), cell.values[*index][trial]))
                    .collect();
                let instance = instances[cell.instances[trial] as usize];
                let entry = ImportedTrial {
                    status: cell.statuses[trial],
                    evaluations: cell.evaluations[trial],
                    seconds: Seconds { cpu: cell.times.cpu[trial], wall: cell.times.wall[trial] },
                    ..ImportedTrial::default()
                };
                self.push(TrialPlace { problem: index, batch, instance, seed }, &entry, &values);
            }
            let target = &mut self.problems[index].batches[batch].cell;
            copy_details(target, cell, &instances);
            // The order in which trials ended is known only within one directory.
            target.times.source = self.sources.len();
            target.configuration = Some(configuration);
        }
        // A metric keeps the definition whose direction (whether lower or higher is better) has the
        // strongest source: a declaration outranks a guess from the name. `trialgrid diff` reads an
        // old and a new side, and there the new side wins a tie.
        let is_new_side = self.side == DiffSide::New;
        for (_, metric) in measures {
            let mut pooled = self.problems[index].data.measures.iter_mut();
            if let Some(pooled) = pooled.find(|pooled| pooled.name == metric.name)
                && (metric.direction_source > pooled.direction_source
                    || is_new_side && metric.direction_source == pooled.direction_source)
            {
                *pooled = metric;
            }
        }
    }

    /// Returns the index of the problem whose instances have these `contents`, or that has the same
    /// label and some of them. Adds the problem if there is none.
    fn problem_with(&mut self, contents: &[String], data: &ProblemData, origin: &str) -> usize {
        let is_same_problem = |pooled: &PooledProblem| {
            let shared =
                contents.iter().filter(|content| pooled.contents.contains_key(*content)).count();
            // A problem without contents comes from a file, so only its label can match.
            shared == contents.len().max(pooled.contents.len())
                || pooled.data.label == data.label && (shared > 0 || pooled.contents.is_empty())
        };
        // A diff matches a problem by its label, even if its instances have changed.
        let earlier =
            self.problem_indices.0.get(&data.label).filter(|_| self.side == DiffSide::New);
        earlier
            .map(|&index| index as usize)
            .or(self.problems.iter().position(is_same_problem))
            .unwrap_or_else(|| {
                let taken = self.problem_indices.0.contains_key(&data.label);
                self.problem(
                    &if taken { format!("{} ({origin})", data.label) } else { data.label.clone() },
                    data.size,
                )
            })
    }
}

/// Gives `target` the budgets, traces for plots, and other details of `cell`. Recorded curves and
/// the sums of the anytime analysis are not copied. `instances` maps the cell's instance numbers to
/// those of the pool.
fn copy_details(target: &mut Cell, cell: Cell, instances: &[u32]) {
    let renumbered = |instance: u32| instances[instance as usize];
    let budgets = cell.instance_budgets.into_iter();
    target
        .instance_budgets
        .extend(budgets.map(|(instance, budget)| (renumbered(instance), budget)));
    let trace = |trace: PlotTrace| PlotTrace { instance: renumbered(trace.instance), ..trace };
    target.traces = cell.traces.into_iter().map(trace).collect();
    (target.blocks, target.claims) = (cell.blocks, cell.claims);
    (target.deterministic, target.budget) = (cell.deterministic, cell.budget);
    (target.display, target.example) = (cell.display, cell.example);
    (target.times.limits, target.times.positions) = (cell.times.limits, cell.times.positions);
    target.times.peak_memory = target.times.peak_memory.max(cell.times.peak_memory);
}

impl PooledProblem {
    /// Returns the label for a configuration: the one that it first had, made unique with the name
    /// of the directory `origin` if need be.
    fn label_of(&mut self, origin: &str, label: &str, configuration: u64) -> String {
        if let Some(known) = self.configurations.get(&configuration) {
            return known.clone();
        }
        let is_taken = !self.configured.insert(label.to_owned());
        let label = if is_taken { format!("{label} ({origin})") } else { label.to_owned() };
        self.configurations.entry(configuration).or_insert(label).clone()
    }

    /// Returns the number of the instance with this content. If another instance has its name, it
    /// is named by its content.
    fn instance(&mut self, content: String, name: &str) -> u32 {
        if let Some(&known) = self.contents.get(&content) {
            return known;
        }
        let holder = self.instances.0.get(name);
        let taken =
            holder.is_some_and(|holder| self.contents.values().any(|known| known == holder));
        let number =
            self.instances.number(if taken { &content } else { name }, self.instances.0.len());
        *self.contents.entry(content).or_insert(number as u32)
    }

    /// Removes the anytime scores if the directories worked them out differently. Returns a
    /// warning.
    pub(super) fn drop_unlike_scores(&mut self) -> Option<String> {
        let index = self.data.measures.iter().position(|measure| measure.is_anytime())?;
        if self.scorings.iter().all(|scoring| *scoring == self.scorings[0]) {
            return None;
        }
        self.data.measures.remove(index);
        let cells = self.batches.iter_mut().map(|batch| &mut batch.cell);
        for cell in cells.filter(|cell| cell.values.len() > index) {
            cell.values.remove(index);
        }
        Some(format!(
            "The anytime scores on {} are left out, as the directories differ in their instances, \
             targets or budgets. Give them the same `targets` and `budgets` in [analysis].",
            self.data.label
        ))
    }
}
