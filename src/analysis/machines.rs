//! Collects and describes the machines on which the trials of a data set ran, and warns if they
//! make times hard to compare. The modules `gather` and `import` fill it in, and the module
//! `conditions` decides whether the warnings matter.

use crate::store::{Machine, Manifest};
use crate::text::{listed, plural, plural_range};
use std::collections::{BTreeMap, BTreeSet};

/// The machines on which the trials of a data set ran.
#[derive(Default)]
pub struct Machines {
    /// The machines that the trials' records name.
    pub of_trials: BTreeSet<Machine>,
    /// The processors that the manifests of the results directories name, with their cores.
    processors: BTreeMap<String, usize>,
}

impl Machines {
    pub fn add_manifest(&mut self, manifest: &Manifest) {
        let hardware = manifest.earlier.iter().chain([&manifest.origin]).map(|run| &run.hardware);
        self.processors.extend(hardware.map(|one| (one.processor.clone(), one.cores)));
    }

    /// Describes the machines, such as `AMD EPYC (2 cores)`. It follows the trials' records, since
    /// a manifest describes the machine that started a run, which on a cluster runs no trial.
    pub(super) fn description(&self) -> String {
        let mut kinds = Vec::new();
        let machines = Vec::from_iter(&self.of_trials);
        for alike in machines.chunk_by(|first, second| first.processor == second.processor) {
            let name = self.processors.keys().find(|name| alike[0].has_processor(name));
            let name = name.map_or("a processor whose name is not recorded", String::as_str);
            let cores = plural_range(alike.iter().map(|machine| machine.cores.into()), "core");
            kinds.push(format!("{name} ({cores})"));
        }
        // The records of format 1 do not name a machine.
        if kinds.is_empty() {
            let describe = |(name, &cores)| format!("{name} ({})", plural(cores, "core"));
            kinds.extend(self.processors.iter().map(describe));
        }
        listed(&kinds, "and")
    }

    /// Returns a warning if the trials ran on several kinds of processor.
    pub(super) fn mixture(&self) -> Option<String> {
        let recorded: BTreeSet<u32> =
            self.of_trials.iter().map(|machine| machine.processor).collect();
        let count = recorded.len().max(self.processors.len());
        // The records tell processors apart only by a number, and the manifests may not name them
        // all.
        let names = match self.processors.len() == count {
            true => format!(" ({})", listed(&Vec::from_iter(self.processors.keys()), "and")),
            false => String::new(),
        };
        (count > 1).then(|| {
            format!(
                "The times come from {count} different processors{names}, so they may not be \
                 comparable. Run all trials on one kind, with --fresh."
            )
        })
    }

    /// Returns a warning if more trials ran at once than their machine had cores available.
    pub(super) fn crowding(&self) -> Option<String> {
        let Machine { threads, cores, .. } =
            self.of_trials.iter().find(|machine| machine.threads > machine.cores)?;
        Some(format!(
            "Trials ran on {threads} threads but only {}, so they slowed each other. Run them \
             again with --fresh and --threads {cores} or fewer.",
            plural(*cores, "core")
        ))
    }
}
