//! The processes that one thread keeps from trial to trial.
//!
//! Every program runs under a supervisor, a helper process that enforces its limits. A pool has
//! supervisors for commands, and one for each worker (a program that stays alive for many trials).
//! The runner owns one pool for each thread, and keeps them all from one round of trials to the
//! next.
//!
//! Quick trials on a worker can be batched: they are queued, [`WorkerPool::run_batch`] sends them
//! in one message, and each is then run as usual but finds its result waiting here.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::instance_files::InstanceFiles;
use super::supervisor::{
    Finished, Launch, Observing, ProcessObservation, Request, Supervisor, SupervisorSetup,
    SupervisorTask, TrialListener, Unfinished,
};
use crate::model::TrialId;
use crate::observed::{PathAccess, WriteLog};

/// The most workers that a thread keeps, each for a different program. Each one holds memory.
const MOST_WORKERS: usize = 8;
/// This variable tells a worker the value of `{slot}`.
const SLOT_VARIABLE: &str = "TRIALGRID_SLOT";

pub struct WorkerPool {
    /// The log of the paths that the trials of all pools change.
    log: Arc<WriteLog>,
    /// This pool's number in that log.
    pub number: u32,
    /// The value of `{slot}` for its trials.
    pub slot_number: u32,
    /// The variables that give the next trial its GPUs and its number of threads.
    pub resource_variables: Vec<(String, Arc<str>)>,
    pub next: NextTrial,
    /// The file accesses of each attempt at a trial, until the runner takes them.
    pub observations: Vec<ProcessObservation>,
    /// Those of a warm-up run that was observed although its trial is not.
    pub warmup_accesses: Vec<PathAccess>,
    /// The programs that cannot work while they are observed, by their keys, and why.
    unobservable: HashMap<u64, String>,
    /// The supervisor of the commands whose file accesses are observed, of those that cannot be
    /// observed, and of those that need not be.
    command_supervisors: [Option<Supervisor>; 3],
    /// The keys of the series whose command has had its warm-up runs.
    pub(super) warmed_up: HashSet<u64>,
    /// The workers, with the most recently used one last. That one gets the next batch.
    workers: Vec<(Launch, Supervisor)>,
    /// The trials of the next batch.
    queued: Vec<(TrialId, Request)>,
    /// Whether any trial had a folder when the first trial of that batch was queued.
    folders_existed: bool,
    /// The trials that a batch has started, and whose results have not been collected yet. The last
    /// one has `None` if it is still running.
    batched: VecDeque<(TrialId, Option<Finished>)>,
    pub(super) instance_files: InstanceFiles,
}

/// What the runner says about the trial that it is about to run.
#[derive(Clone, Copy, Default)]
pub struct NextTrial {
    /// The key (a hash) that identifies the trial's program.
    pub program: u64,
    /// On a worker, the trial needs a process that has run no other trial.
    pub is_isolated: bool,
    /// The key of the trial's series: its solver configuration and its instance.
    pub series: u64,
    /// No file is an input, so a command is not observed, which would slow it down.
    pub ignores_all_files: bool,
}

/// How many trials of a batch have finished and started.
#[derive(Default)]
pub struct BatchProgress {
    pub finished: usize,
    /// This equals `finished`, or is one more if a trial is still running.
    pub started: usize,
}

impl WorkerPool {
    pub fn new(log: Arc<WriteLog>, number: u32, slot_number: u32) -> Self {
        let (next, observations, unobservable, command_supervisors, workers) = Default::default();
        let (queued, folders_existed, batched, instance_files) = Default::default();
        Self {
            log,
            number,
            slot_number,
            resource_variables: Vec::new(),
            next,
            observations,
            unobservable,
            command_supervisors,
            warmup_accesses: Vec::new(),
            warmed_up: HashSet::new(),
            workers,
            queued,
            folders_existed,
            batched,
            instance_files,
        }
    }

    fn start_supervisor(&self, worker: Option<&Launch>) -> Result<Supervisor, Unfinished> {
        let obstacle = self.unobservable.get(&self.next.program).cloned();
        let observing = match obstacle {
            _ if worker.is_none() && self.next.ignores_all_files => Observing::Unwanted,
            Some(why) => Observing::Off(why),
            None => Observing::On(self.number),
        };
        let mut worker = worker.cloned();
        if let Some(launch) = &mut worker {
            launch.env.push((SLOT_VARIABLE.to_owned(), self.slot_number.to_string().into()));
        }
        let setup = SupervisorSetup { worker, observing };
        self.log.file().and_then(|log| Supervisor::start(&setup, log)).map_err(not_started)
    }

    /// Makes the current program run from now on without its file accesses being observed, for the
    /// reason `why`.
    pub(super) fn stop_observing(&mut self, why: String) {
        self.unobservable.insert(self.next.program, why);
    }

    /// Runs one command to its end. A supervisor that returns an error is dropped.
    pub(super) fn run_command(
        &mut self,
        task: &SupervisorTask,
        on_printed: &dyn Fn(&[u8]),
        interrupt: &AtomicBool,
    ) -> Result<Finished, Unfinished> {
        let index = match self.next.ignores_all_files {
            true => 2,
            false => usize::from(self.unobservable.contains_key(&self.next.program)),
        };
        let mut supervisor = self.command_supervisors[index]
            .take()
            .map_or_else(|| self.start_supervisor(None), Ok)?;
        let evaluate = &mut |_| unreachable!("a command asks nothing");
        let finished = supervisor
            .wait_for_report(Some(task), TrialListener { evaluate, on_printed }, interrupt)?
            .single();
        self.command_supervisors[index] = Some(supervisor);
        Ok(finished)
    }

    /// Runs one trial on the worker for `launch`, which is started if the pool has none.
    pub(super) fn ask_worker(
        &mut self,
        launch: &Launch,
        request: Request,
        listener: TrialListener<'_>,
        interrupt: &AtomicBool,
    ) -> Result<Finished, Unfinished> {
        let (launch, mut supervisor) = self.take_worker(launch)?;
        let finished = supervisor
            .wait_for_report(
                Some(&SupervisorTask::RunOnWorker(vec![request])),
                listener,
                interrupt,
            )?
            .single();
        self.workers.push((launch, supervisor));
        Ok(finished)
    }

    /// Removes the worker for `launch` from the pool, or starts one if the pool has none.
    pub(super) fn take_worker(
        &mut self,
        launch: &Launch,
    ) -> Result<(Launch, Supervisor), Unfinished> {
        let launch = self.with_resources(Cow::Borrowed(launch));
        if let Some(index) = self.workers.iter().rposition(|(known, _)| *known == *launch) {
            return Ok(self.workers.remove(index));
        }
        // Solvers take turns, so the most recently used worker is needed last, and is the one to
        // evict.
        self.workers.truncate(MOST_WORKERS - 1);
        let supervisor = self.start_supervisor(Some(&launch))?;
        Ok((launch.into_owned(), supervisor))
    }

    /// Adds the variables that give the next trial its resources.
    pub(super) fn with_resources<'l>(&self, mut launch: Cow<'l, Launch>) -> Cow<'l, Launch> {
        if !self.resource_variables.is_empty() {
            launch.to_mut().env.extend(self.resource_variables.iter().cloned());
        }
        launch
    }

    /// Ends the workers, which frees the memory that they hold on a GPU.
    pub fn end_workers(&mut self) {
        self.workers.iter().for_each(|(_, supervisor)| supervisor.request_exit());
        self.workers.clear();
        self.batched.clear();
    }

    /// Puts a worker back, whose trial has ended.
    pub(super) fn return_worker(&mut self, worker: (Launch, Supervisor)) {
        self.workers.push(worker);
    }

    pub(super) fn has_just_used(&self, launch: &Launch) -> bool {
        self.workers.last().is_some_and(|(last, _)| last == launch)
    }

    /// Whether an earlier attempt at a trial of the next batch can have left files in `folders`,
    /// the directory that holds each trial's own folder.
    pub(super) fn may_find_old_folders(&mut self, folders: &Path) -> bool {
        if self.queued.is_empty() {
            self.folders_existed = folders.exists();
        }
        self.folders_existed
    }

    /// Adds a trial to the batch of the worker that was used last.
    pub(super) fn queue(&mut self, trial: TrialId, request: Request) {
        self.queued.push((trial, request));
    }

    /// Sends the queued trials to the worker, which runs them for as long as they are quick; the
    /// rest are forgotten. The caller must then run the started trials in order, which collects
    /// their results from this pool.
    pub fn run_batch(&mut self, interrupt: &AtomicBool) -> BatchProgress {
        let (trials, requests): (Vec<_>, Vec<_>) = self.queued.drain(..).unzip();
        let Some((_, supervisor)) = self.workers.last_mut().filter(|_| !trials.is_empty()) else {
            return BatchProgress::default();
        };
        // Batches are made only for problems that cannot evaluate solutions.
        let evaluate = &mut |_| super::worker::refusal_to_evaluate();
        let Ok(report) = supervisor.wait_for_report(
            Some(&SupervisorTask::RunOnWorker(requests)),
            TrialListener { evaluate, on_printed: &|_| {} },
            interrupt,
        ) else {
            // The next trial meets the same trouble, and reports it.
            self.workers.pop();
            return BatchProgress::default();
        };
        let finished = report.trials.len();
        let results =
            report.trials.into_iter().map(Some).chain(report.is_one_running.then_some(None));
        self.batched = trials.into_iter().zip(results).collect();
        BatchProgress { finished, started: self.batched.len() }
    }

    /// Whether a batch has started `trial`, and its result is the next to be collected.
    pub fn is_next_in_batch(&self, trial: TrialId) -> bool {
        self.batched.front().is_some_and(|(next, _)| *next == trial)
    }

    /// Returns the result of `trial` if a batch has started it, and waits for it if it is still
    /// running.
    pub(super) fn take_batched_result(
        &mut self,
        trial: TrialId,
        listener: TrialListener<'_>,
        interrupt: &AtomicBool,
    ) -> Option<Result<Finished, Unfinished>> {
        if let (_, Some(finished)) = self.batched.pop_front_if(|(next, _)| *next == trial)? {
            return Some(Ok(finished));
        }
        // The trial is still running, on the worker that was used last.
        let (launch, mut supervisor) = self.workers.pop()?;
        let report = supervisor.wait_for_report(None, listener, interrupt);
        self.workers.extend(report.is_ok().then_some((launch, supervisor)));
        Some(report.map(|report| report.single()))
    }

    /// Tells all processes of the pool to exit, without waiting. Dropping the pool waits for them.
    pub fn request_exit(&self) {
        let workers = self.workers.iter().map(|(_, supervisor)| supervisor);
        workers.chain(self.command_supervisors.iter().flatten()).for_each(Supervisor::request_exit);
    }

    /// Ends all processes of the pool, and waits for them. Later trials start new ones.
    pub fn shut_down(&mut self) {
        self.request_exit();
        let unobservable = std::mem::take(&mut self.unobservable);
        let resource_variables = std::mem::take(&mut self.resource_variables);
        *self = Self {
            unobservable,
            resource_variables,
            ..Self::new(self.log.clone(), self.number, self.slot_number)
        };
    }
}

fn not_started(error: io::Error) -> Unfinished {
    Unfinished::NotStarted(error.to_string())
}
