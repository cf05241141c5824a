//! [`Plan`], a validated experiment with all its problems, instances and solvers built.
//!
//! The runner, the store and the analysis all work from it. A *cell* is one configuration of a
//! problem or a solver. A *series* is one solver cell on one instance, and has a trial for each
//! repetition.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::cells::{ProblemCell, Series, SolverCell};
use super::split::{self, Half};
use super::{AnalysisSettings, ExperimentSource, InputListing, Inputs, Slurm, Stop, Tuning};
use crate::error::{Error, Result};
use crate::model::InputFile;
use crate::model::metric_name::names_time;
use crate::observed::CurrentInputs;
use crate::rng::derive;
use crate::secrets::Secrets;

/// The line that keeps the half of the instances on which a tuning trains.
pub(super) const FIRST_HALF: &str = "half = \"first\"\n";

#[derive(Clone)]
pub struct Plan {
    /// The text of the experiment file.
    pub source: ExperimentSource,
    /// The files that the experiment names.
    pub inputs: Vec<Arc<InputFile>>,
    /// The digests of those files, and whatever else is needed to plan the experiment again.
    pub listing: InputListing,
    pub secrets: Arc<Secrets>,
    pub slurm: Slurm,
    /// The rule that decides during the run how many trials are needed, if there is one.
    pub stop: Option<Stop>,
    /// Whether the best cells are measured again, on fresh seeds, after the run.
    pub confirm: bool,
    pub tuning: Tuning,
    /// Which half of the instances is kept, if they are split for training and testing.
    pub half: Option<Half>,
    /// What is left for testing the winners, if this is the plan of a tuning's search.
    pub held_out: Option<HeldOut>,
    pub seed: u64,
    /// The number of trials in each series.
    pub repetitions: u32,
    pub problems: Vec<ProblemCell>,
    pub analysis: AnalysisSettings,
    pub warnings: Vec<String>,
}

/// What a tuning sets aside, to measure its winners on trials that had no part in choosing them.
#[derive(Clone, Copy)]
pub struct HeldOut {
    /// The number of instances on which the winners are measured.
    pub instances: usize,
    /// Whether the tuning trains on only a part of the instances.
    pub halved: bool,
    /// Says in words what is new in that measurement, such as "fresh seeds".
    pub fresh: &'static str,
}

impl Plan {
    /// Whether any trial runs the user's code: a command, a Python function or a Python class.
    pub fn has_commands(&self) -> bool {
        self.problems.iter().any(ProblemCell::has_commands)
    }

    /// Whether results depend on a clock, as a metric or as a limit. The solvers must then take
    /// turns, so that a change in the machine's speed affects them all alike.
    pub fn takes_turns(&self) -> bool {
        let stop_metric = self.stop.iter().map(|stop| &stop.metric);
        let mut metric_names = self.analysis.metrics.iter().chain(stop_metric);
        let mut solvers = self.solvers();
        metric_names.any(|name| names_time(name))
            || solvers.any(|solver| solver.budget.seconds.or(solver.budget.cpu_seconds).is_some())
    }

    /// Whether no trial may run beside another, since that would disturb its time.
    pub fn runs_one_at_a_time(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop.rule.is_faster())
    }

    /// Whether cells are timed in turns whose number does not depend on the times.
    pub fn has_fixed_turns(&self) -> bool {
        let looks_once = |stop: &Stop| {
            let ceiling = Some(self.repetitions as usize);
            !stop.adds_instances
                && self.problems.iter().all(|problem| stop.first_look(problem) == ceiling)
        };
        self.runs_one_at_a_time() && self.stop.as_ref().is_some_and(looks_once)
    }

    /// The git revisions of the solvers, in the order of the file.
    pub fn revisions(&self) -> Vec<&str> {
        let solvers = self.problems.iter().take(1).flat_map(|problem| problem.solvers.iter());
        let mut seen = HashSet::new();
        solvers.filter_map(SolverCell::revision).filter(|&name| seen.insert(name)).collect()
    }

    /// Yields the solver cells of each problem. Problems of one kind have the same.
    pub fn solvers(&self) -> impl Iterator<Item = &SolverCell> + Clone {
        self.problems.iter().flat_map(|problem| problem.solvers.iter())
    }

    /// Yields all series, ordered by problem, then solver, then instance.
    pub fn series(&self) -> impl Iterator<Item = Series<'_>> {
        self.problems.iter().flat_map(|p| p.solvers.iter().flat_map(|solver| p.series(solver)))
    }

    /// Lists each series once, although problems may share instances. The map gives the index in
    /// that list for each series' key.
    pub fn distinct_series(&self) -> (Vec<Series<'_>>, HashMap<u64, u32>) {
        let (mut distinct, mut indices) = (Vec::new(), HashMap::new());
        for series in self.series() {
            indices.entry(series.key()).or_insert_with(|| {
                distinct.push(series);
                distinct.len() as u32 - 1
            });
        }
        (distinct, indices)
    }

    /// Checks that the secrets, programs and files that commands need are present, and that the
    /// files are unchanged since planning.
    pub fn check_outside_files(&self) -> Result<(), String> {
        if let Some(why) = self.secrets.missing_value_error() {
            return Err(why);
        }
        // A file that trialgrid reads itself is `kept` in memory, so it cannot go missing.
        match self.inputs.iter().find(|file| !file.kept && file.confirm().is_none()) {
            Some(file) => Err(format!(
                "{} is missing, or is not the file that was planned with",
                file.path.display()
            )),
            None => Ok(()),
        }
    }

    /// Returns a [`CurrentInputs`], which looks up the current state of the inputs that trials have
    /// read.
    pub fn current_inputs(&self) -> CurrentInputs {
        let mut current = CurrentInputs::new(&self.listing.folder, self.secrets.listed.clone());
        for function in self.listing.functions.values() {
            let python = function.python.as_deref().unwrap_or_default();
            current.add_interpreter(python, &function.executable);
        }
        let instances = self.problems.iter().flat_map(|problem| &problem.instances);
        for instance in
            instances.filter(|instance| instance.file.is_some() || instance.origin.is_some())
        {
            current.add_instance(instance.seed_key, &instance.name);
        }
        current
    }

    /// Copies into the plan the files that planning has found so far.
    pub(super) fn take_inputs(&mut self, inputs: &Inputs) {
        self.listing = inputs.listing.clone();
        self.inputs = inputs.files.values().cloned().collect();
    }

    pub(super) fn keep_half(&mut self, half: Half) -> Result<()> {
        self.half = Some(half);
        split::keep_half(&mut self.problems, half, &self.tuning, &self.source)
    }

    /// Keeps the first half of the instances, for training, and sets the second aside. Problems
    /// that cannot be split stay whole in both halves.
    pub(super) fn hold_out(&mut self) -> Result<HeldOut> {
        if self.half.is_some() {
            return Err(Error::Input("`tune` splits the instances itself; remove `half`".into()));
        }
        let count = |problems: &[ProblemCell]| -> usize {
            problems.iter().map(|problem| problem.instances.len()).sum()
        };
        let (all, mut second_half) = (count(&self.problems), self.problems.clone());
        split::keep_half(&mut second_half, Half::Second, &self.tuning, &self.source)?;
        self.keep_half(Half::First)?;
        let halved = count(&self.problems) < all;
        let fresh = match (halved, self.problems.iter().any(|problem| problem.generated)) {
            (true, _) => "fresh seeds and held-out instances",
            (_, true) => "fresh seeds and fresh instances",
            _ => "fresh seeds",
        };
        Ok(HeldOut { instances: count(&second_half), halved, fresh })
    }

    /// Like [`Plan::hold_out`], and also writes `half = "first"` into the experiment's text. A
    /// tuning over a whole grid needs that, so that its stored text gives the same plan again.
    pub fn hold_out_in_text(&mut self) -> Result<HeldOut> {
        let held_out = self.hold_out()?;
        if held_out.halved {
            self.source.text.insert_str(0, FIRST_HALF);
        }
        Ok(held_out)
    }

    /// Returns a hash of all trials of the plan, which does not depend on their order.
    pub fn fingerprint(&self) -> String {
        self.fingerprint_with(self.repetitions.into())
    }

    /// Returns the fingerprint that the plan would have with this many `repetitions`.
    pub fn fingerprint_with(&self, repetitions: u64) -> String {
        // A sum is the same in any order.
        let keys = self.series().fold(0u64, |sum, series| sum.wrapping_add(series.key()));
        format!("{:016x}", derive(keys, repetitions))
    }

    pub fn file_name(&self) -> String {
        std::path::Path::new(&self.source.name)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// The number of pairs of a problem cell and a solver cell.
    pub fn cell_count(&self) -> usize {
        self.problems.iter().map(|problem| problem.solvers.len()).sum()
    }
}
