//! What one thread keeps from trial to trial: its supervisors, and with them its workers.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::handout::Handouts;
use super::supervisor::{
    Finished, Judge, Launch, Observation, Observing, Order, Request, Setup, Supervisor, Unfinished,
};
use crate::model::TrialId;
use crate::observed::WriteLog;

/// Each holds memory, so a thread has at most this many, for as many different programs.
const MOST_WORKERS: usize = 8;

pub struct WorkerPool {
    /// The log of the paths that the trials of all pools change, and this pool's number in it.
    log: Arc<WriteLog>,
    pub number: u32,
    pub next: NextTrial,
    /// One for each time that a program has ended a trial, until they are taken.
    pub observations: Vec<Observation>,
    /// The programs that cannot work while they are observed, by their keys, and why.
    unobservable: HashMap<u64, String>,
    /// The supervisor of the commands that are observed, and that of the others.
    commands: [Option<Supervisor>; 2],
    /// The one that was used last comes last, and is the one that gets a batch.
    workers: Vec<(Launch, Supervisor)>,
    /// The next batch.
    queued: Vec<(TrialId, Request)>,
    /// Whether any trial had a folder when that batch was begun.
    has_seen_folders: bool,
    /// The trials that a batch has started, and that nobody has asked for yet. The last may still be
    /// running.
    ahead: VecDeque<(TrialId, Option<Finished>)>,
    pub(super) handouts: Handouts,
}

/// What the caller says of the trial that it is about to run.
#[derive(Clone, Copy, Default)]
pub struct NextTrial {
    /// The key of its program.
    pub program: u64,
    /// On a worker, it needs a process that has done no other trial.
    pub is_isolated: bool,
}

/// How far a batch has come.
#[derive(Default)]
pub struct Lead {
    pub finished: usize,
    /// The same number, or one more.
    pub started: usize,
}

impl WorkerPool {
    pub fn new(log: Arc<WriteLog>, number: u32) -> Self {
        let (next, observations, unobservable, commands, workers) = Default::default();
        let (queued, has_seen_folders, ahead, handouts) = Default::default();
        Self {
            log,
            number,
            next,
            observations,
            unobservable,
            commands,
            workers,
            queued,
            has_seen_folders,
            ahead,
            handouts,
        }
    }

    fn start_supervisor(&self, worker: Option<&Launch>) -> Result<Supervisor, Unfinished> {
        let obstacle = self.unobservable.get(&self.next.program).cloned();
        let observing = obstacle.map_or(Observing::As(self.number), Observing::NotSince);
        let setup = Setup { worker: worker.cloned(), observing };
        self.log.file().and_then(|log| Supervisor::start(&setup, log)).map_err(unborn)
    }

    /// Makes the next attempt at a trial run without being observed, for the reason `why`.
    pub(super) fn stop_observing(&mut self, why: String) {
        self.unobservable.insert(self.next.program, why);
    }

    pub(super) fn run_command(
        &mut self,
        order: &Order,
        interrupt: &AtomicBool,
    ) -> Result<Finished, Unfinished> {
        let place = usize::from(self.unobservable.contains_key(&self.next.program));
        let mut supervisor =
            self.commands[place].take().map_or_else(|| self.start_supervisor(None), Ok)?;
        let judge = &mut |_| unreachable!("a command asks nothing");
        let finished = supervisor.follow(Some(order), judge, interrupt)?.single();
        self.commands[place] = Some(supervisor);
        Ok(finished)
    }

    pub(super) fn ask_worker(
        &mut self,
        launch: &Launch,
        request: Request,
        judge: Judge<'_>,
        interrupt: &AtomicBool,
    ) -> Result<Finished, Unfinished> {
        let (launch, mut supervisor) = match self.workers.iter().rposition(|own| own.0 == *launch) {
            Some(place) => self.workers.remove(place),
            None => {
                // Solvers take turns, so the one that was used last is needed last.
                self.workers.truncate(MOST_WORKERS - 1);
                (launch.clone(), self.start_supervisor(Some(launch))?)
            }
        };
        let finished =
            supervisor.follow(Some(&Order::Ask(vec![request])), judge, interrupt)?.single();
        self.workers.push((launch, supervisor));
        Ok(finished)
    }

    pub(super) fn has_just_used(&self, launch: &Launch) -> bool {
        self.workers.last().is_some_and(|(own, _)| own == launch)
    }

    /// Whether an earlier attempt at a trial of the next batch can have left something in `folders`.
    pub(super) fn may_meet_folders(&mut self, folders: &Path) -> bool {
        if self.queued.is_empty() {
            self.has_seen_folders = folders.exists();
        }
        self.has_seen_folders
    }

    /// Adds a trial to the batch of the worker that was used last.
    pub(super) fn queue(&mut self, trial: TrialId, request: Request) {
        self.queued.push((trial, request));
    }

    /// Runs the first of the queued trials, as many as are quick, and forgets the others. The
    /// started ones must be run next, in their order; they then take their results from here.
    pub fn run_ahead(&mut self, interrupt: &AtomicBool) -> Lead {
        let (trials, requests): (Vec<_>, Vec<_>) = self.queued.drain(..).unzip();
        let Some((_, supervisor)) = self.workers.last_mut().filter(|_| !trials.is_empty()) else {
            return Lead::default();
        };
        // Only a problem that answers no questions has batches.
        let judge = &mut |_| super::worker::refusal_to_evaluate();
        let Ok(report) = supervisor.follow(Some(&Order::Ask(requests)), judge, interrupt) else {
            // The next trial meets the same trouble, and reports it.
            self.workers.pop();
            return Lead::default();
        };
        let finished = report.trials.len();
        let results =
            report.trials.into_iter().map(Some).chain(report.is_one_running.then_some(None));
        self.ahead = trials.into_iter().zip(results).collect();
        Lead { finished, started: self.ahead.len() }
    }

    /// Whether a batch has started `trial`, and it is the next to be asked for.
    pub fn is_ahead_with(&self, trial: TrialId) -> bool {
        self.ahead.front().is_some_and(|(next, _)| *next == trial)
    }

    /// The end of `trial`, if a batch has started it.
    pub(super) fn catch_up(
        &mut self,
        trial: TrialId,
        judge: Judge<'_>,
        interrupt: &AtomicBool,
    ) -> Option<Result<Finished, Unfinished>> {
        if let (_, Some(finished)) = self.ahead.pop_front_if(|(next, _)| *next == trial)? {
            return Some(Ok(finished));
        }
        let (launch, mut supervisor) = self.workers.pop()?;
        let report = supervisor.follow(None, judge, interrupt);
        self.workers.extend(report.is_ok().then_some((launch, supervisor)));
        Some(report.map(|report| report.single()))
    }

    /// Tells all its processes to end, without waiting for them. They are waited for on `drop`.
    pub fn give_notice(&self) {
        let workers = self.workers.iter().map(|(_, supervisor)| supervisor);
        workers.chain(self.commands.iter().flatten()).for_each(Supervisor::give_notice);
    }

    /// Ends all its processes. Later trials start new ones.
    pub fn dismiss(&mut self) {
        self.give_notice();
        let unobservable = std::mem::take(&mut self.unobservable);
        *self = Self { unobservable, ..Self::new(self.log.clone(), self.number) };
    }
}

fn unborn(error: io::Error) -> Unfinished {
    Unfinished::NotStarted(error.to_string())
}
