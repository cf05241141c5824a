//! The trials of a results directory. Content decides what is the same; a label that stands for
//! two different things gets the directory's name.

use super::{Place, Pool, Pooled};
use crate::analysis::dataset::{Cell, ProblemData, Trace};
use crate::analysis::import::timing::Seconds;
use crate::experiment::{ProblemCell, Settings, Targets};
use crate::model::Meter;

/// What an anytime score depends on beyond a trial.
#[derive(PartialEq)]
pub struct Scoring {
    targets: Targets,
    horizons: Vec<Option<f64>>,
}

/// A results directory.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub name: &'a str,
    pub settings: &'a Settings,
    /// The names of its cells' parameters.
    pub parameters: &'a [String],
}

impl Pool {
    pub fn absorb(&mut self, origin: Origin<'_>, mut data: ProblemData, planned: &ProblemCell) {
        let contents: Vec<String> =
            planned.instances.iter().map(|i| i.problem.identities()[0].clone()).collect();
        let index = self.problem_with(&contents, &data, origin.name);
        let seeds: Vec<Vec<u32>> = data
            .cells
            .iter()
            .map(|cell| cell.seeds.iter().map(|seed| self.seed(&seed.to_string())).collect())
            .collect();
        let parameters: Vec<usize> =
            origin.parameters.iter().map(|own| self.parameter(own)).collect();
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
        let horizon = |own| origin.settings.milestones.horizon(planned, own, Meter::Evaluations);
        let horizons = planned.instances.iter().map(horizon).collect();
        problem.scorings.push(Scoring { targets: data.targets, horizons });
        // Times are censored anew, once all cells and their limits are known.
        let measures: Vec<_> =
            data.measures.into_iter().enumerate().filter(|own| !own.1.is_timed()).collect();
        for ((cell, solver), seeds) in data.cells.into_iter().zip(planned.solvers.iter()).zip(seeds)
        {
            let target = problem.configured_cell(origin.name, &cell.label, planned.key_of(solver));
            let own = parameters.iter().copied().zip(cell.parameters.iter().map(AsRef::as_ref));
            problem.agree_on(target, own);
            for (trial, seed) in seeds.into_iter().enumerate() {
                let values: Vec<_> = measures
                    .iter()
                    .map(|(index, measure)| (measure.name.as_str(), cell.values[*index][trial]))
                    .collect();
                let instance = instances[cell.instances[trial] as usize];
                let place = Place { instance, seed, source: self.source };
                problem.push(target, place, cell.statuses[trial], cell.evaluations[trial], &values);
                let seconds = Seconds { cpu: cell.times.cpu[trial], wall: cell.times.wall[trial] };
                problem.time_last(target, seconds);
            }
            take_over(&mut problem.data.cells[target], cell, &instances);
        }
        for (_, own) in measures {
            let pooled = problem.data.measures.iter_mut().find(|pooled| pooled.name == own.name);
            if let Some(pooled) = pooled.filter(|pooled| own.authority > pooled.authority) {
                *pooled = own;
            }
        }
    }

    /// The place of the problem whose instances have these `contents`.
    fn problem_with(&mut self, contents: &[String], data: &ProblemData, origin: &str) -> usize {
        let same = |pooled: &Pooled| {
            let shared =
                contents.iter().filter(|content| pooled.contents.contains_key(*content)).count();
            shared == contents.len().max(pooled.contents.len())
                || pooled.data.label == data.label && (shared > 0 || pooled.contents.is_empty())
        };
        self.problems.iter().position(same).unwrap_or_else(|| {
            let taken = self.labels.0.contains_key(&data.label);
            self.problem(
                &if taken { format!("{} ({origin})", data.label) } else { data.label.clone() },
                data.size,
            )
        })
    }
}

/// Gives `target` what `cell` has beyond its trials. `instances` are the new numbers of its own.
fn take_over(target: &mut Cell, cell: Cell, instances: &[u32]) {
    let renumbered = |instance: u32| instances[instance as usize];
    let budgets = cell.instance_budgets.into_iter();
    target.instance_budgets.extend(budgets.map(|(own, budget)| (renumbered(own), budget)));
    let trace = |own: Trace| Trace { instance: renumbered(own.instance), ..own };
    target.traces = cell.traces.into_iter().map(trace).collect();
    target.blocks = cell.blocks;
    (target.deterministic, target.budget) = (cell.deterministic, cell.budget);
    (target.display, target.example) = (cell.display, cell.example);
    target.times.limits = cell.times.limits;
    target.times.peak_memory = target.times.peak_memory.max(cell.times.peak_memory);
}

impl Pooled {
    fn configured_cell(&mut self, origin: &str, label: &str, configuration: u64) -> usize {
        if let Some(&cell) = self.configurations.get(&configuration) {
            return cell;
        }
        let holder = self.labels.0.get(label).map(|&cell| cell as usize);
        let taken =
            holder.is_some_and(|holder| self.configurations.values().any(|&cell| cell == holder));
        let cell = self.cell(&if taken { format!("{label} ({origin})") } else { label.to_owned() });
        self.configurations.insert(configuration, cell);
        cell
    }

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

    /// Removes the anytime scores if directories have worked them out differently, and says so.
    pub(super) fn drop_unlike_scores(&mut self) -> Option<String> {
        let index = self.data.measures.iter().position(|measure| measure.is_anytime())?;
        if self.scorings.iter().all(|scoring| *scoring == self.scorings[0]) {
            return None;
        }
        self.data.measures.remove(index);
        for cell in self.data.cells.iter_mut().filter(|cell| cell.values.len() > index) {
            cell.values.remove(index);
        }
        Some(format!(
            "The anytime scores on {} are left out, as the directories differ in their instances, \
             targets or budgets. Give them the same `targets` and `budgets` in [analysis].",
            self.data.label
        ))
    }
}
