//! A validated experiment.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::{ProblemCell, Series};
use super::split::{self, Half};
use super::{Inputs, Listing, Settings, Slurm, Source, Stop, Tuning};
use crate::error::{Error, Result};
use crate::model::InputFile;
use crate::model::metric_name::names_time;
use crate::observed::Present;
use crate::rng::derive;
use crate::secrets::Secrets;

#[derive(Clone)]
pub struct Plan {
    pub source: Source,
    pub inputs: Vec<Arc<InputFile>>,
    pub listing: Listing,
    pub secrets: Arc<Secrets>,
    pub slurm: Slurm,
    pub stop: Option<Stop>,
    /// Measure the best cells again after the sweep.
    pub confirm: bool,
    pub tuning: Tuning,
    /// The instances that are kept, if only some are.
    pub half: Option<Half>,
    /// For the plan of a search.
    pub held_out: Option<HeldOut>,
    pub seed: u64,
    pub repetitions: u32,
    pub problems: Vec<ProblemCell>,
    pub analysis: Settings,
    pub warnings: Vec<String>,
}

/// What a race leaves for measuring its winners.
#[derive(Clone, Copy)]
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

    /// Whether a clock has a part in the verdicts, so that the solvers must take turns.
    pub fn takes_turns(&self) -> bool {
        let followed = self.stop.iter().map(|stop| &stop.metric);
        let mut named = self.analysis.metrics.iter().chain(followed);
        let mut solvers = self.problems.iter().flat_map(|problem| problem.solvers.iter());
        named.any(|name| names_time(name))
            || solvers.any(|solver| solver.budget.seconds.or(solver.budget.cpu_seconds).is_some())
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
        if let Some(why) = self.secrets.lacking() {
            return Err(why);
        }
        match self.inputs.iter().find(|file| !file.kept && file.confirm().is_none()) {
            Some(file) => Err(format!(
                "{} is missing, or is not the file that was planned with",
                file.path.display()
            )),
            None => Ok(()),
        }
    }

    /// What the inputs of its trials are now.
    pub fn present(&self) -> Present {
        let mut present = Present::new(&self.listing.folder, self.secrets.listed.clone());
        for function in self.listing.functions.values() {
            let python = function.python.as_deref().unwrap_or_default();
            present.add_interpreter(python, &function.executable);
        }
        let instances = self.problems.iter().flat_map(|problem| &problem.instances);
        for instance in instances.filter(|own| own.file.is_some() || own.origin.is_some()) {
            present.add_instance(instance.seed_key, &instance.name);
        }
        present
    }

    pub(super) fn take_inputs(&mut self, inputs: &Inputs) {
        self.listing = inputs.listing.clone();
        self.inputs = inputs.files.values().cloned().collect();
    }

    pub(super) fn keep_half(&mut self, half: Half) -> Result<()> {
        self.half = Some(half);
        split::keep_half(&mut self.problems, half, &self.tuning, &self.source)
    }

    /// Sets the second half of the instances aside.
    pub(super) fn hold_out(&mut self) -> Result<HeldOut> {
        if self.half.is_some() {
            return Err(Error::Input("`tune` splits the instances itself; remove `half`".into()));
        }
        let count = |problems: &[ProblemCell]| -> usize {
            problems.iter().map(|problem| problem.instances.len()).sum()
        };
        let (all, mut second) = (count(&self.problems), self.problems.clone());
        split::keep_half(&mut second, Half::Second, &self.tuning, &self.source)?;
        self.keep_half(Half::First)?;
        let halved = count(&self.problems) < all;
        let fresh = match (halved, self.problems.iter().any(|problem| problem.generated)) {
            (true, _) => "fresh seeds and held-out instances",
            (_, true) => "fresh seeds and fresh instances",
            _ => "fresh seeds",
        };
        Ok(HeldOut { instances: count(&second), halved, fresh })
    }

    /// The same for a plan of a grid, whose stored text must say so.
    pub fn hold_out_in_text(&mut self) -> Result<HeldOut> {
        let held_out = self.hold_out()?;
        if held_out.halved {
            self.source.text.insert_str(0, "half = \"first\"\n");
        }
        Ok(held_out)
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
