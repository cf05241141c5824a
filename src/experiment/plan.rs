//! A validated experiment.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::{InstanceCell, ProblemCell, Series};
use super::{Listing, Settings, Slurm, Source, Stop, identity};
use crate::model::InputFile;
use crate::rng::derive;

pub struct Plan {
    pub source: Source,
    pub inputs: Vec<Arc<InputFile>>,
    pub listing: Listing,
    pub slurm: Slurm,
    pub stop: Option<Stop>,
    /// Measure the best cells again after the sweep.
    pub confirm: bool,
    /// Whether the second or the first half of each list of instances is kept, if only one is.
    pub half: Option<bool>,
    pub seed: u64,
    pub repetitions: u32,
    pub problems: Vec<ProblemCell>,
    pub analysis: Settings,
    pub warnings: Vec<String>,
}

/// What a race leaves for measuring its winners.
pub struct HeldOut {
    pub instances: usize,
    pub halved: bool,
    /// What is fresh about it, in words.
    pub fresh: &'static str,
}

impl Plan {
    pub fn has_commands(&self) -> bool {
        self.problems.iter().any(ProblemCell::has_commands)
    }

    /// In plan order: by problem, then solver, then instance.
    pub fn series(&self) -> impl Iterator<Item = Series<'_>> {
        self.problems.iter().flat_map(|p| p.solvers.iter().flat_map(|solver| p.series(solver)))
    }

    /// Problems may share instances. This lists each series once, and gives its place by key.
    pub fn distinct_series(&self) -> (Vec<Series<'_>>, HashMap<u64, u32>) {
        let (mut distinct, mut places) = (Vec::new(), HashMap::new());
        for series in self.series() {
            places.entry(series.key()).or_insert_with(|| {
                distinct.push(series);
                distinct.len() as u32 - 1
            });
        }
        (distinct, places)
    }

    /// Checks that the programs and files of commands are here, and are those of the plan.
    pub fn check_outside_files(&self) -> Result<(), String> {
        match self.inputs.iter().find(|file| !file.kept && file.confirm().is_none()) {
            Some(file) => Err(format!(
                "{} is missing, or is not the file that was planned with",
                file.path.display()
            )),
            None => Ok(()),
        }
    }

    /// Keeps every other instance of each list, in an order that their content alone decides.
    pub(super) fn keep_half(&mut self, second: bool) {
        self.half = Some(second);
        for problem in self.problems.iter_mut().filter(|p| !p.generated && p.instances.len() > 1) {
            let content =
                |instance: &InstanceCell| identity::key(&instance.problem.identities()[..1]);
            let mut keys: Vec<u64> = problem.instances.iter().map(content).collect();
            keys.sort_unstable();
            problem.instances.retain(|instance| {
                keys.binary_search(&content(instance))
                    .is_ok_and(|place| place % 2 == usize::from(second))
            });
        }
    }

    /// Sets the second half of each list of instances aside.
    pub fn hold_out(&mut self) -> crate::error::Result<HeldOut> {
        if self.half.is_some() {
            return Err(crate::Error::Input(
                "`tune` splits the instances itself; remove `half`".into(),
            ));
        }
        let counts = |plan: &Self| {
            plan.problems.iter().map(|problem| problem.instances.len()).collect::<Vec<_>>()
        };
        let before = counts(self);
        self.keep_half(false);
        let halved = counts(self) != before;
        if halved {
            self.source.text.insert_str(0, "half = \"first\"\n");
        }
        let instances = before
            .into_iter()
            .zip(counts(self))
            .map(|(all, raced)| if raced < all { all - raced } else { all })
            .sum();
        let fresh = match (halved, self.problems.iter().any(|problem| problem.generated)) {
            (true, _) => "fresh seeds and held-out instances",
            (_, true) => "fresh seeds and fresh instances",
            _ => "fresh seeds",
        };
        Ok(HeldOut { instances, halved, fresh })
    }

    /// Stands for all trials of the plan, in any order.
    pub fn fingerprint(&self) -> String {
        let keys = self.series().fold(0u64, |sum, series| sum.wrapping_add(series.key()));
        format!("{:016x}", derive(keys, self.repetitions.into()))
    }

    pub fn file_name(&self) -> String {
        std::path::Path::new(&self.source.name)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    pub fn cell_count(&self) -> usize {
        self.problems.iter().map(|problem| problem.solvers.len()).sum()
    }
}
