//! Works out the inputs of a trial of a user's program, from what it was seen to open and run.
//!
//! The process that supervises the program reports a `ProcessObservation` with the paths that the
//! program has used. This file turns those into an `InputSet`: the files, programs and variables
//! that the result may depend on, each with a digest. The set is stored with the trial, so that a
//! later edit of one of them runs the trial again. Files whose digests the trial's id has
//! already need not be in the set.
//!
//! A *worker* is a program that stays alive for many trials. The Python worker can run them in a
//! forked process, and replace that fork without starting again. So a trial depends on what the
//! worker read when it started, and on what earlier trials in the same process have read. A
//! `Series` is one solver configuration on one instance.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::experiment::{Plan, Series};
use crate::locking::lock;
use crate::model::{InputFile, Params};
use crate::observed::{
    CurrentInputs, Found, InputDigest, InputKind, InputSelection, InputSet, ObservedInput,
    PathAccess, PathChange, UnstableInput, WriteLog,
};
use crate::programs::{ProcessObservation, SeenPaths, is_scratch};
use crate::store::Index;

/// The digest that each input had when a stored or a new trial first read it. All trials must read
/// the same version, or the results would be a mixture of two experiments.
#[derive(Default)]
pub struct FirstVersions {
    /// It looks up the current state of files and variables.
    inputs_now: CurrentInputs,
    digests: Mutex<HashMap<(InputKind, OsString), Option<InputDigest>>>,
}

impl FirstVersions {
    pub fn new(plan: &Plan) -> Self {
        Self { inputs_now: plan.current_inputs(), digests: Mutex::default() }
    }

    /// Is for a worker of a cluster, which has the user's files in the folder `copy`. Files may be
    /// added there, and the client sees to it that all trials have the same.
    pub fn on_worker(plan: &Plan, copy: &Path) -> Self {
        let mut versions = Self::new(plan);
        versions.inputs_now.partial_copy = Some(copy.to_owned());
        versions
    }

    /// Starts from the versions that the stored trials have read.
    pub fn of(index: &Index<'_>) -> Self {
        // A file outside the project may differ from node to node of a cluster.
        let stored = index.observed_inputs().filter(|input| input.is_of_project());
        let digests = stored.map(|input| ((input.kind, input.name.clone()), input.digest));
        Self { digests: Mutex::new(digests.collect()), ..Self::new(index.plan) }
    }

    /// Finds one of `inputs` that differs from its first version, although no trial has changed it.
    fn first_changed(
        &self,
        inputs: &[ObservedInput],
        is_changed_by_trials: impl Fn(&Path) -> bool,
    ) -> Option<ObservedInput> {
        let mut digests = lock(&self.digests);
        let has_changed = |input: &&ObservedInput| {
            let first = digests.entry((input.kind, input.name.clone())).or_insert(input.digest);
            *first != input.digest
                && !self.inputs_now.place_of(input).is_some_and(|path| is_changed_by_trials(&path))
        };
        inputs.iter().filter(|_| self.inputs_now.partial_copy.is_none()).find(has_changed).cloned()
    }
}

/// What has been learnt about one attempt at a trial.
#[derive(Default)]
pub struct InputFindings {
    /// How many attempts the trial has had, under its solver's `retries`.
    pub attempts: u32,
    /// `None` if the program could not even be started.
    pub inputs: Option<Arc<InputSet>>,
    /// The files that the trial has read while another trial overwrote them.
    pub disturbed: Vec<PathBuf>,
    /// The files that the trial itself has overwritten.
    pub overwritten: Vec<PathBuf>,
    /// The input files that were written or touched while the trial ran.
    pub unsteady: Vec<UnstableInput>,
    /// An input of which earlier trials have had another version.
    pub changed: Option<ObservedInput>,
    /// Whether the trial itself has read a file of the project, apart from those in its id.
    pub has_read_files: bool,
    /// Warnings for the user. Each continues a sentence that starts with the solver's name.
    pub remarks: Vec<String>,
    /// Whether the trial ran in a process that had done another trial before.
    pub was_used: bool,
    /// How long it took to start a new process for the trial, if that was measured.
    pub renewal: Option<Duration>,
}

/// What a thread's workers have read so far.
#[derive(Default)]
pub struct InputTracker {
    /// The inputs of each worker, by the id of its supervisor.
    workers: HashMap<u32, WorkerInputs>,
    /// The key of the program of each solver configuration, by its key on the problem.
    programs: HashMap<u64, u64>,
}

struct WorkerInputs {
    /// What the worker read before its first trial.
    of_start: Arc<InputSet>,
    /// The same, plus what the trials in its current process have read, since the process may have
    /// kept any of that in memory.
    of_process: Arc<InputSet>,
    /// Whether `of_process` has the mark which says that several trials share the process. With
    /// it, those trials stop counting if the program turns out to keep state between trials.
    is_marked_as_shared: bool,
}

/// The trial whose observations are at hand.
pub struct Attempt<'a> {
    pub series: Series<'a>,
    pub first_versions: &'a FirstVersions,
    pub write_log: &'a WriteLog,
    /// The number of the thread that has run it.
    pub thread: u32,
    pub started: Instant,
    /// The directory that holds each trial's own folder.
    pub folders: &'a Path,
    /// Whether the observation at hand is of the problem's Python class, and not of the solver.
    pub is_of_class: bool,
}

impl InputTracker {
    /// A key that is equal for all configurations of one program.
    pub fn program_of(&mut self, series: Series<'_>) -> u64 {
        let Series { problem, solver, .. } = series;
        *self.programs.entry(problem.key_of(solver)).or_insert_with(|| problem.program_key(solver))
    }

    /// Evaluates what was seen of `attempt`. There are several `observations` if the program had
    /// to be started again, and the inputs are then those of the last. What the processes of the
    /// problem's Python class have read counts in addition.
    pub fn findings(
        &mut self,
        attempt: &Attempt<'_>,
        observations: impl Iterator<Item = ProcessObservation>,
    ) -> InputFindings {
        let (mut findings, mut of_class) = (InputFindings::default(), Vec::new());
        for observation in observations {
            let is_of_class = observation.is_of_class;
            if !is_of_class || !attempt.series.solver.traits.is_program() {
                (findings.was_used, findings.renewal) = (observation.was_used, observation.renewal);
            }
            let attempt = Attempt { is_of_class, ..*attempt };
            let inputs = self.inputs_of_process(&attempt, observation, &mut findings);
            if is_of_class { of_class.push(inputs) } else { findings.inputs = Some(inputs) }
        }
        findings.inputs =
            findings.inputs.take().into_iter().chain(of_class).reduce(|all, further| {
                all.extended(further.lineage().flat_map(|set| set.inputs.clone()).collect())
            });
        findings
    }

    /// Returns all that the process of one observation has read so far.
    fn inputs_of_process(
        &mut self,
        attempt: &Attempt<'_>,
        ProcessObservation { worker, of_start, of_trial, was_used, .. }: ProcessObservation,
        findings: &mut InputFindings,
    ) -> Arc<InputSet> {
        // A program that is no worker has a process for this trial alone.
        let Some(supervisor) = worker else {
            let known = attempt.known_beforehand(&of_trial);
            return known.extended(attempt.inputs_among(&of_trial, Phase::Trial, findings));
        };
        if let Some(seen) = of_start {
            let read = attempt.inputs_among(&seen, Phase::StartOfWorker, findings);
            let of_start = attempt.known_beforehand(&seen).extended(read);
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
            let mark = vec![ObservedInput::mark(InputKind::SharedProcess, program)];
            worker.of_process = worker.of_process.clone().extended(mark);
        }
        if !of_trial.accesses.is_empty() {
            let mut read = attempt.inputs_among(&of_trial, Phase::Trial, findings);
            // Each set extends its parent. A file that every trial reads again must not add
            // a set to that chain each time.
            let recent = || worker.of_process.lineage().take(RECENT_SETS);
            // The inputs of a set are sorted.
            read.retain(|input| recent().all(|set| set.inputs.binary_search(input).is_err()));
            worker.of_process = worker.of_process.clone().extended(read);
        }
        worker.of_process.clone()
    }
}

/// Only this many of a process's latest sets are searched for an input that is read again.
const RECENT_SETS: usize = 64;

/// When a program has used a path.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Before a worker's first trial. Trials of other configurations and instances depend on it
    /// too.
    StartOfWorker,
    Trial,
}

impl Attempt<'_> {
    /// The keys of the table that describes the observed process.
    fn settings(&self) -> &Params {
        if self.is_of_class { &self.series.problem.params } else { &self.series.solver.params }
    }

    /// Whether the observed process is trialgrid's Python worker.
    fn is_python(&self) -> bool {
        self.is_of_class || self.series.solver.is_function()
    }

    /// Whether the variable `name` is covered by the trial's id. For a function, the id has the
    /// modules that PYTHONPATH leads to.
    fn has_variable_in_id(&self, name: &str) -> bool {
        self.settings().get(&format!("env.{name}")).is_some()
            || self.is_python() && name == "PYTHONPATH"
    }

    /// The inputs that are known without observing: the variables that the command names, and a
    /// function's interpreter. If observing was incomplete, the variables in the command's files
    /// too.
    fn known_beforehand(&self, seen: &SeenPaths) -> Arc<InputSet> {
        let versions = self.first_versions;
        let mut selection = InputSelection::new(&versions.inputs_now);
        selection.add_variables_in(self.series.solver.params.text("command").unwrap_or_default());
        // A gap is a reason why the list of paths may be incomplete.
        if seen.gap.is_some() {
            for file in self.series.command_files() {
                if let Found::File(stamp) = Found::at(&file.path) {
                    selection.add_variables_of(&file.path, stamp, file.looks_like_code());
                }
            }
            selection.inputs.push(versions.inputs_now.input(InputKind::Unobserved, ""));
        }
        if self.is_python() {
            let python = self.settings().text("python").unwrap_or_default();
            selection.inputs.push(versions.inputs_now.input(InputKind::Interpreter, python));
        }
        selection.finish_variables(|name| self.has_variable_in_id(name));
        InputSet::new(None, selection.inputs)
    }

    /// Picks the inputs from the paths that were `seen`, and notes in `findings` what is amiss.
    fn inputs_among(
        &self,
        seen: &SeenPaths,
        phase: Phase,
        findings: &mut InputFindings,
    ) -> Vec<ObservedInput> {
        let (versions, series) = (self.first_versions, self.series);
        let inputs_now = &versions.inputs_now;
        let is_temporary = |access: &&PathAccess| {
            access.path().starts_with(self.folders) || is_scratch(access.path())
        };
        let accesses: Vec<&PathAccess> =
            seen.accesses.iter().filter(|access| !is_temporary(access)).collect();

        // `changes` holds a lock. It is dropped before files are digested, which may take minutes.
        let changes = self.write_log.note_end_of_trial(self.thread);
        for access in accesses.iter().filter(|access| !inputs_now.is_cache(access.path())) {
            if access.is_read
                && changes.was_overwritten_concurrently(access.path(), self.thread, self.started)
            {
                findings.disturbed.push(access.path().to_owned());
            }
            let is_overwritten = access.change == Some(PathChange::Overwritten);
            findings.overwritten.extend(is_overwritten.then(|| access.path().to_owned()));
        }
        drop(changes);
        let is_changed_by_trials = |path: &Path| self.write_log.has_change_of(path);

        // The instance's file is `origin` if trialgrid has read it, and `file` if only programs do.
        let instance = series.instance.file.as_ref().or(series.instance.origin.as_ref());
        // What a worker reads at its start also affects trials of other instances and
        // configurations, whose ids cover the same code but perhaps other data.
        let is_covered_by_id = |file: &&InputFile| phase == Phase::Trial || file.looks_like_code();
        let in_id =
            series.files().chain(series.instance.origin.as_deref()).filter(is_covered_by_id);
        let in_id: Vec<PathBuf> =
            in_id.map(|file| inputs_now.name_of_unresolved(&file.path)).collect();
        let is_in_id = |name: &Path| in_id.iter().any(|path| path == name);
        let is_ignored = |name: &Path| series.solver.solver.ignores(&name.to_string_lossy());
        let mut selection = InputSelection::new(inputs_now);
        selection.add_accesses(&accesses, is_in_id, is_ignored, is_changed_by_trials);
        if let Some(file) = instance.filter(|_| phase == Phase::Trial) {
            selection.add_name_of_instance(
                series.instance.seed_key,
                &inputs_now.name_of_unresolved(&file.path),
            );
        }
        selection.finish_variables(|name| self.has_variable_in_id(name));
        let InputSelection { mut inputs, unsteady, rewritten, .. } = selection;
        if self.is_python() && phase == Phase::StartOfWorker {
            // `known_beforehand` has added the interpreter, however it was found along PATH.
            inputs.retain(|input| input.kind != InputKind::Program);
        }

        // A file that was written during the trial leads to another attempt, so its digest proves
        // nothing yet.
        if unsteady.iter().all(|file| file.is_only_touched) && findings.changed.is_none() {
            findings.changed = versions.first_changed(&inputs, is_changed_by_trials);
        }
        findings.unsteady.extend(unsteady);
        findings.has_read_files |=
            phase == Phase::Trial && inputs.iter().any(ObservedInput::is_of_project);
        findings.remarks.extend(rewritten.first().map(|name| {
            format!(
                "reads {} and then changes it, so that file counts as no input, and a result that \
                 depends on it depends on the trials before",
                name.display()
            )
        }));
        let of_other_checkout =
            |input: &ObservedInput| Some((input.shown(), inputs_now.local_version_of(input)?));
        findings.remarks.extend(inputs.iter().find_map(of_other_checkout).map(|(used, local)| {
            format!(
                "uses {used} from another checkout, and not this one's {}. If `pip install -e` has \
                 caused that, put this checkout's folder of modules in `env.PYTHONPATH`",
                local.display()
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
