//! Collects the machines on which the trials of a data set ran, and warns if they make times hard
//! to compare. The modules `gather` and `import` fill it in, and the module `conditions` decides
//! whether the warnings matter.

use crate::store::{Machine, Manifest};
use crate::text::{listed, plural};
use std::collections::BTreeSet;

/// The machines on which the trials of a data set ran.
#[derive(Default)]
pub struct Machines {
    /// The machines that the trials' records name.
    pub of_trials: BTreeSet<Machine>,
    /// The names of the processors that the manifests of the results directories list.
    processors: BTreeSet<String>,
}

impl Machines {
    pub fn add_manifest(&mut self, manifest: &Manifest) {
        self.processors.extend(manifest.processors().into_iter().map(str::to_owned));
    }

    /// Returns a warning if the trials ran on several kinds of processor.
    pub(super) fn mixture(&self) -> Option<String> {
        let recorded: BTreeSet<u32> =
            self.of_trials.iter().map(|machine| machine.processor).collect();
        let count = recorded.len().max(self.processors.len());
        // The records tell processors apart only by a number, and the manifests may not name them
        // all.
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
