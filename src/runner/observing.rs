//! From what a supervisor has seen of a trial to the set of its inputs.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Crew, lock};
use crate::experiment::{Plan, Series};
use crate::model::InputFile;
use crate::observed::{
    Access, Change, Digest, Found, Input, InputSet, Kind, Present, Selection, Unsteady,
};
use crate::programs::{Observation, Seen, is_scratch};
use crate::store::Index;

/// The version of each input that the trials of a run have met first. All must meet the same, or the
/// results would be a mixture of two experiments.
#[derive(Default)]
pub struct FirstVersions {
    present: Present,
    digests: Mutex<HashMap<(Kind, OsString), Option<Digest>>>,
}

impl FirstVersions {
    pub fn new(plan: &Plan) -> Self {
        Self { present: plan.present(), digests: Mutex::default() }
    }

    pub fn of(index: &Index<'_>) -> Self {
        // What lies outside the project may be another on each node of a cluster.
        let stored = index.observed_inputs().filter(|input| input.is_of_project());
        let digests = stored.map(|input| ((input.kind, input.name.clone()), input.digest));
        Self { digests: Mutex::new(digests.collect()), ..Self::new(index.plan) }
    }

    /// One of `inputs` that is not as it was, although no trial has changed it.
    fn first_changed(&self, inputs: &[Input], by_trials: impl Fn(&Path) -> bool) -> Option<Input> {
        let mut digests = lock(&self.digests);
        let has_changed = |input: &&Input| {
            let first = digests.entry((input.kind, input.name.clone())).or_insert(input.digest);
            *first != input.digest
                && !self.present.place_of(input).is_some_and(|own| by_trials(&own))
        };
        inputs.iter().find(has_changed).cloned()
    }
}

/// What has been learnt about one attempt at a trial.
#[derive(Default)]
pub struct Findings {
    /// `None` if its program could not even be started.
    pub inputs: Option<Arc<InputSet>>,
    /// The files that it has read while another trial overwrote them.
    pub disturbed: Vec<PathBuf>,
    pub overwritten: Vec<PathBuf>,
    pub unsteady: Vec<Unsteady>,
    /// An input of which earlier trials have had another version.
    pub changed: Option<Input>,
    /// Whether the trial itself has read a file of the project, apart from those in its id.
    pub has_read_files: bool,
    pub remarks: Vec<String>,
    /// See [`Observation`].
    pub was_used: bool,
    pub renewal: Option<Duration>,
}

/// What a thread's workers have read so far.
#[derive(Default)]
pub struct Tracker {
    /// By the id of the supervisor.
    workers: HashMap<u32, WorkerInputs>,
    /// The key of each cell's program, by the cell's key.
    programs: HashMap<u64, u64>,
}

struct WorkerInputs {
    of_start: Arc<InputSet>,
    /// Also those of the trials that its present process has done, as it may have kept any of them
    /// in memory.
    of_process: Arc<InputSet>,
    is_marked_as_shared: bool,
}

/// The trial whose observations are at hand.
pub struct Attempt<'a> {
    pub series: Series<'a>,
    pub crew: &'a Crew,
    /// The number of its pool.
    pub writer: u32,
    pub started: Instant,
    /// The directory that holds each trial's own folder.
    pub folders: &'a Path,
}

impl Tracker {
    pub fn program_of(&mut self, series: Series<'_>) -> u64 {
        *self.programs.entry(series.solver.key).or_insert_with(|| series.solver.program_key())
    }

    /// There are several `observations` if the trial has had to start again, and the last counts.
    pub fn conclude(
        &mut self,
        attempt: &Attempt<'_>,
        observations: impl Iterator<Item = Observation>,
    ) -> Findings {
        let mut findings = Findings::default();
        for Observation { worker, of_start, of_trial, was_used, renewal } in observations {
            (findings.was_used, findings.renewal) = (was_used, renewal);
            let Some(supervisor) = worker else {
                let start = attempt.known_beforehand(&of_trial);
                let own = attempt.inputs_among(&of_trial, Part::Trial, &mut findings);
                findings.inputs = Some(start.extended(own));
                continue;
            };
            if let Some(seen) = of_start {
                let own = attempt.inputs_among(&seen, Part::StartOfWorker, &mut findings);
                let of_start = attempt.known_beforehand(&seen).extended(own);
                let of_process = of_start.clone();
                let inputs = WorkerInputs { of_start, of_process, is_marked_as_shared: false };
                self.workers.insert(supervisor, inputs);
            }
            let program = self.program_of(attempt.series);
            let worker =
                self.workers.get_mut(&supervisor).expect("a worker's first trial has its start");
            if !was_used {
                (worker.of_process, worker.is_marked_as_shared) = (worker.of_start.clone(), false);
            } else if !std::mem::replace(&mut worker.is_marked_as_shared, true) {
                let mark = vec![Input::mark(Kind::SharedProcess, program)];
                worker.of_process = worker.of_process.clone().extended(mark);
            }
            if !of_trial.accesses.is_empty() {
                let mut own = attempt.inputs_among(&of_trial, Part::Trial, &mut findings);
                // What each trial reads again must not make the line of sets longer each time.
                let recent = || worker.of_process.lineage().take(RECENT_SETS);
                own.retain(|input| recent().all(|set| set.inputs.binary_search(input).is_err()));
                worker.of_process = worker.of_process.clone().extended(own);
            }
            findings.inputs = Some(worker.of_process.clone());
        }
        findings
    }
}

const RECENT_SETS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// Later trials of other cells and instances depend on it too.
    StartOfWorker,
    Trial,
}

impl Attempt<'_> {
    /// Whether the variable `name` is covered by the trial's id. For a function, the id has the
    /// modules that PYTHONPATH leads to.
    fn has_variable_in_id(&self, name: &str) -> bool {
        self.series.solver.params.get(&format!("env.{name}")).is_some()
            || self.series.solver.is_function() && name == "PYTHONPATH"
    }

    /// The inputs that the experiment file and the code in the trial's id show, also where nothing can
    /// be observed.
    fn known_beforehand(&self, seen: &Seen) -> Arc<InputSet> {
        let (versions, solver) = (lock(&self.crew.first_versions).clone(), self.series.solver);
        let mut selection = Selection::new(&versions.present);
        selection.add_variables_in(solver.params.text("command").unwrap_or_default());
        if seen.gap.is_some() {
            for file in self.series.command_files() {
                if let Found::File(stamp) = Found::at(&file.path) {
                    selection.add_variables_of(&file.path, stamp, file.looks_like_code());
                }
            }
            selection.inputs.push(versions.present.input(Kind::Unobserved, ""));
        }
        if self.series.solver.is_function() {
            let python = solver.params.text("python").unwrap_or_default();
            selection.inputs.push(versions.present.input(Kind::Interpreter, python));
        }
        selection.settle_variables(|name| self.has_variable_in_id(name));
        InputSet::new(None, selection.inputs)
    }

    fn inputs_among(&self, seen: &Seen, part: Part, findings: &mut Findings) -> Vec<Input> {
        let (versions, series) = (lock(&self.crew.first_versions).clone(), self.series);
        let present = &versions.present;
        let is_elsewhere =
            |own: &&Access| own.path().starts_with(self.folders) || is_scratch(own.path());
        let accesses: Vec<&Access> =
            seen.accesses.iter().filter(|own| !is_elsewhere(own)).collect();

        // The lock is not held while files are digested, which may take minutes.
        let changes = self.crew.write_log.after_trial_of(self.writer);
        for access in accesses.iter().filter(|own| !present.is_cache(own.path())) {
            if access.is_read && changes.disturb(access.path(), self.writer, self.started) {
                findings.disturbed.push(access.path().to_owned());
            }
            let is_overwritten = access.change == Some(Change::Overwritten);
            findings.overwritten.extend(is_overwritten.then(|| access.path().to_owned()));
        }
        drop(changes);
        let by_trials = |path: &Path| self.crew.write_log.has_change_of(path);

        let instance = series.instance.file.as_ref().or(series.instance.origin.as_ref());
        let is_covered = |file: &&InputFile| part == Part::Trial || file.looks_like_code();
        let in_id = series.files().chain(series.instance.origin.as_deref()).filter(is_covered);
        let in_id: Vec<PathBuf> = in_id.map(|file| present.name_of_named(&file.path)).collect();
        let is_left_out = |name: &Path| {
            in_id.iter().any(|own| own == name)
                || series.solver.solver.ignores(&name.to_string_lossy())
        };
        let mut selection = Selection::new(present);
        selection.add_accesses(&accesses, is_left_out, by_trials);
        if let Some(file) = instance.filter(|_| part == Part::Trial) {
            selection
                .add_name_of_instance(series.instance.seed_key, &present.name_of_named(&file.path));
        }
        selection.settle_variables(|name| self.has_variable_in_id(name));
        let Selection { mut inputs, unsteady, rewritten, .. } = selection;
        if self.series.solver.is_function() && part == Part::StartOfWorker {
            // A function's interpreter is an input of its own, wherever PATH leads.
            inputs.retain(|input| input.kind != Kind::Program);
        }

        if unsteady.iter().all(|own| own.is_only_touched) && findings.changed.is_none() {
            findings.changed = versions.first_changed(&inputs, by_trials);
        }
        findings.unsteady.extend(unsteady);
        findings.has_read_files |= part == Part::Trial && inputs.iter().any(Input::is_of_project);
        findings.remarks.extend(rewritten.first().map(|name| {
            format!(
                "reads {} and then changes it, so that file counts as no input, and a result that \
                 depends on it depends on the trials before",
                name.display()
            )
        }));
        let of_other_checkout =
            |input: &Input| Some((input.shown(), present.own_version_of(input)?));
        findings.remarks.extend(inputs.iter().find_map(of_other_checkout).map(|(used, own)| {
            format!(
                "uses {used} from another checkout, and not this one's {}. If `pip install -e` has \
                 caused that, put this checkout's folder of modules in `env.PYTHONPATH`",
                own.display()
            )
        }));
        findings.remarks.extend(seen.gap.as_ref().map(|why| {
            format!(
                "may read files that trialgrid cannot see, because {why}. List those under \
                 `files`, so that an edit reruns its trials"
            )
        }));
        inputs
    }
}
