//! Whether the times of the trials can be held against each other.

use std::collections::BTreeSet;

use super::dataset::{Cell, Dataset};
use crate::model::Status;
use crate::store::{Machine, Manifest};
use crate::text::{listed, plural};

/// Wall time of this many times the processor time shows that trials waited.
const BUSY: f64 = 1.25;
/// Starting and ending a process may take so many seconds, and so may any hiccup of the system.
const SLACK_PER_TRIAL: f64 = 0.003;
const SLACK: f64 = 0.1;

/// Where the trials ran.
#[derive(Default)]
pub struct Machines {
    pub of_trials: BTreeSet<Machine>,
    /// Those that manifests name.
    processors: BTreeSet<String>,
}

impl Machines {
    pub fn add_manifest(&mut self, manifest: &Manifest) {
        self.processors.extend(manifest.processors().into_iter().map(str::to_owned));
    }

    fn mixture(&self) -> Option<String> {
        let recorded: BTreeSet<u32> = self.of_trials.iter().map(|own| own.processor).collect();
        let count = recorded.len().max(self.processors.len());
        let names = match self.processors.len() == count {
            true => format!(" ({})", listed(&Vec::from_iter(&self.processors), "and")),
            false => String::new(),
        };
        (count > 1).then(|| {
            format!(
                "The times come from {count} different processors{names}, so they may not be \
                 comparable. Run all trials on one kind, with --fresh."
            )
        })
    }

    fn crowding(&self) -> Option<String> {
        let Machine { threads, cores, .. } =
            self.of_trials.iter().find(|machine| machine.threads > machine.cores)?;
        Some(format!(
            "Trials ran on {threads} threads but only {}, so they slowed each other. Run them \
             again with --fresh and --threads {cores} or fewer.",
            plural(*cores, "core")
        ))
    }
}

/// Warnings for where a time is compared, or a limit on it has ended trials.
pub fn warnings(dataset: &Dataset) -> Vec<String> {
    let cells = || dataset.problems.iter().flat_map(|problem| &problem.cells);
    let measures = || dataset.problems.iter().flat_map(|problem| &problem.measures);
    let is_compared = measures().any(|measure| measure.is_timed());
    if !is_compared && !cells().any(|cell| cell.statuses.contains(&Status::Timeout)) {
        return Vec::new();
    }
    let waiting = is_compared.then(|| waiting(cells())).flatten();
    [dataset.machines.mixture(), dataset.machines.crowding(), waiting]
        .into_iter()
        .flatten()
        .collect()
}

/// Names the solver whose wall time is furthest above its processor time, if that is far.
fn waiting<'a>(cells: impl Iterator<Item = &'a Cell>) -> Option<String> {
    let timed = |(solver, cells): (&'a String, Vec<&Cell>)| {
        let both = cells.iter().flat_map(|cell| cell.times.cpu.iter().zip(&cell.times.wall));
        let both = both.filter(|(cpu, wall)| cpu.is_finite() && wall.is_finite());
        let (mut all_cpu, mut all_wall, mut slack) = (0.0, 0.0, SLACK);
        for (cpu, wall) in both {
            (all_cpu, all_wall, slack) = (all_cpu + cpu, all_wall + wall, slack + SLACK_PER_TRIAL);
        }
        (all_wall > BUSY * all_cpu + slack).then_some((solver, all_cpu / all_wall))
    };
    let solvers = super::group_by(cells.map(|cell| (&cell.solver, cell)));
    let (solver, share) =
        solvers.into_iter().filter_map(timed).min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(format!(
        "{solver} had a processor for only {:.0}% of its wall time. Unless it waits by design, the \
         machine was busy, which inflates wall times and, less so, processor times.",
        100.0 * share
    ))
}
