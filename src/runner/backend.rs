//! The one way to run trials.
//!
//! A caller gives a [`Backend`] the index of a results directory, the slots (trial numbers in that
//! index) to start with, and a [`Controller`]. The back end runs the trials wherever it likes, and
//! returns when they are in the journal and in the index. A plain sweep makes one such call. A
//! stopping rule or a race makes one for each round. A search makes one call that starts with no
//! slots, and its controller adds trials as results come in.

use std::fmt;

use crate::error::Result;
use crate::experiment::Plan;
use crate::store::{Index, Record, Store};
use crate::text::plural;

/// A place where trials run. `cli/cluster.rs` chooses one from the flags.
pub trait Backend {
    fn capacity(&self) -> Capacity;

    /// Deals with a cluster job that an earlier command has left running in `store`. A back end
    /// waits for its own kind of job, and fails on any other.
    fn wait_for_earlier_job(&self, store: &Store) -> Result<EarlierJob>;

    /// Shows the back end the trials that are stored already, before it adds any to them.
    fn continue_from(&self, _stored: &Index<'_>) {}

    /// Runs `slots`, and any further slots that `controller` asks for. It returns early on an
    /// interrupt. If it fails, the trials that have finished by then are still stored.
    fn run<'a>(
        &self,
        store: &Store,
        index: &mut Index<'a>,
        slots: Slots<'_>,
        controller: &mut dyn Controller<'a>,
    ) -> Result<RunEnd>;

    /// Whether the last [`Backend::run`] has failed because stored trials turned out to be wrong.
    /// The store no longer counts those trials, so the caller starts again from the store. Each
    /// request is reported once.
    fn take_restart_request(&self) -> bool {
        false
    }
}

/// How many trials a back end runs at once.
#[derive(Clone, Copy)]
pub enum Capacity {
    Threads(usize),
    /// The tasks of a cluster job. Each runs at least one trial at a time.
    Tasks(usize),
    /// The threads of a Dask cluster's workers.
    DaskThreads(usize),
}

impl Capacity {
    pub fn trials_at_once(self) -> usize {
        let (Self::Threads(count) | Self::Tasks(count) | Self::DaskThreads(count)) = self;
        count
    }
}

impl fmt::Display for Capacity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Threads(count) => out.write_str(&plural(count, "thread")),
            Self::DaskThreads(count) => {
                write!(out, "{} of Dask's workers", plural(count, "thread"))
            }
            Self::Tasks(_) => out.write_str("the cluster"),
        }
    }
}

/// What has become of a cluster job that an earlier command submitted.
#[derive(PartialEq)]
pub enum EarlierJob {
    /// No job was running.
    Absent,
    /// A job was running, and has now ended.
    Ended,
    /// The job goes on, because the user has detached or interrupted the wait.
    StillRunning,
}

/// The slots with which a call of [`Backend::run`] starts.
#[derive(Clone, Copy)]
pub enum Slots<'a> {
    /// A whole sweep, with a flag for each slot of the plan that says whether it is to run. Early
    /// repetitions run first, so that an interrupted sweep has about as many for each solver.
    Sweep(&'a [bool]),
    /// One round of several: a few distinct slots of a plan that may be large, in the order in
    /// which they are to start.
    Round(&'a [usize]),
}

impl Slots<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::Sweep(flags) => flags.iter().filter(|&&is_wanted| is_wanted).count(),
            Self::Round(slots) => slots.len(),
        }
    }

    pub fn to_vec(self) -> Vec<usize> {
        match self {
            Self::Sweep(flags) => (0..flags.len()).filter(|&slot| flags[slot]).collect(),
            Self::Round(slots) => slots.to_vec(),
        }
    }
}

/// How a call of [`Backend::run`] has ended.
pub enum RunEnd {
    /// This many trials have run, and nothing is running any more.
    Ran(u64),
    /// The trials are left to a cluster job, which has not ended yet.
    LeftToJob,
}

impl RunEnd {
    /// How many trials are known to have run.
    pub fn trials(&self) -> u64 {
        if let Self::Ran(count) = self { *count } else { 0 }
    }
}

/// Watches a run, and may add trials to it.
pub trait Controller<'a> {
    /// Is called before the first trial, and then whenever further trials have been stored. It
    /// returns the slots to add now, which may be none, or `None` if it will never add any more.
    /// An error ends the run as an interrupt would.
    fn poll(&mut self, index: &mut Index<'a>) -> Result<Option<Vec<usize>>>;

    /// Gets the result of each slot that [`Controller::poll`] has added, as soon as it is known.
    /// That can be a moment before the index has it.
    fn receive(&mut self, _slot: usize, _record: Record) {}

    /// About how many more trials it needs, for the progress bar.
    fn remaining(&self) -> u64 {
        0
    }

    /// Brings the directory's stored experiment up to date with the trials that it has added. A
    /// back end calls this before other processes load that experiment.
    fn save_experiment(&mut self) -> Result<()> {
        Ok(())
    }

    /// Returns the plan with the trials that it has added, if those have brought further input
    /// files since the last call.
    fn plan_with_new_inputs(&mut self) -> Option<Plan> {
        None
    }
}

/// The controller of a run that needs none.
pub struct NoControl;

impl Controller<'_> for NoControl {
    fn poll(&mut self, _: &mut Index<'_>) -> Result<Option<Vec<usize>>> {
        Ok(None)
    }
}
