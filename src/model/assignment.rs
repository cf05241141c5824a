//! The input and the output of one trial, which is one seeded run of a solver on an instance.
//!
//! The runner hands a solver a [`TrialAssignment`]. It gets back a [`FinishedTrial`], or a
//! [`TrialAbort`] if there is nothing to store. This holds for solvers in Rust and for programs,
//! that is, commands and Python functions.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use super::{Budget, Control, Goal, InputFile, Outcome, PruningRule};
use crate::clock::Readings;
use crate::error::Error;
use crate::rng::derive;

/// The name of the file, in a trial's folder, that holds what the trial's program printed.
pub const LOG_FILE: &str = "trialgrid.log";

/// The file that holds what `trial` has printed so far, for as long as it runs. `folders` is the
/// directory that holds each trial's folder.
pub fn running_log(folders: &Path, trial: TrialId) -> PathBuf {
    folders.join(format!("{trial}.log"))
}

/// Removes a trial's folder, if it has one.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

/// All that a solver needs, apart from the problem itself, to run one trial.
#[derive(Clone, Copy)]
pub struct TrialAssignment<'a> {
    pub id: TrialId,
    /// Which of the solver's trials on this instance it is, counted from 1.
    pub repetition: u32,
    pub seed: u64,
    pub instance: InstanceSource<'a>,
    /// The cost that counts as solved.
    pub goal: Goal,
    pub budget: Budget,
    /// The rule by which a program is stopped once its curve is hopeless.
    pub pruning: Option<&'a PruningRule>,
    /// The flag for interruptions, and the clock of a trial that is run again.
    pub control: Control<'a>,
    /// The absolute path of the directory that holds each trial's folder, which is named by its id.
    pub folders: &'a Path,
    /// The value of `{slot}`, which no other running trial of the run has on this machine. It is
    /// filled in once a thread has taken the trial of a program.
    pub slot_number: u32,
}

/// Where a trial's instance comes from.
#[derive(Clone, Copy)]
pub struct InstanceSource<'a> {
    pub name: &'a str,
    /// A hash of the instance's content, its goal and the experiment's seed.
    pub key: u64,
    /// The file that the instance was read from, if trialgrid read it.
    pub origin: Option<&'a InputFile>,
    /// The path of the instance file that a program is given, once that file has been chosen.
    pub handed_out: Option<&'a str>,
}

impl TrialAssignment<'_> {
    /// Returns this trial's value in the result column `name`, if that column is `trial`,
    /// `repetition` or `seed`.
    pub fn column_value(&self, name: &str) -> Option<String> {
        match name {
            "trial" => Some(self.id.to_string()),
            "repetition" => Some(self.repetition.to_string()),
            "seed" => Some(self.seed.to_string()),
            _ => None,
        }
    }
}

/// A trial that has ended and can be stored: its reproducible outcome, and its measurements.
pub struct FinishedTrial {
    pub outcome: Outcome,
    pub spent: Spent,
    /// The time at which each point of the outcome's trace, the history of its cost, was reached,
    /// or NaN where that is not known. It may also be empty.
    pub trace_seconds: Vec<f64>,
    /// Warnings about the solver, each to be shown once. They are worded to follow its name.
    pub remarks: Vec<String>,
}

impl From<Outcome> for FinishedTrial {
    fn from(outcome: Outcome) -> Self {
        let spent = Spent::ByThread { until: Readings::now() };
        Self { outcome, spent, trace_seconds: Vec::new(), remarks: Vec::new() }
    }
}

/// The resources that a trial's search used. Checking and scoring its answer do not count.
#[derive(Clone, Copy)]
pub enum Spent {
    /// The search ran on the calling thread, and ended at these readings of the thread's clocks.
    ByThread { until: Readings },
    /// The search ran in other processes.
    ByProgram(Usage),
}

/// The time and memory that all processes of a trial used.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub cpu: Duration,
    pub wall: Duration,
    pub peak_memory: Option<PeakMemory>,
}

/// A trial's peak memory in bytes. Any `Measured` value is ordered above any `AtMost` value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PeakMemory {
    /// An upper bound. The program used too little to stand out from the process that started it.
    AtMost(u64),
    Measured(u64),
}

impl PeakMemory {
    pub fn bytes(self) -> u64 {
        let (Self::AtMost(bytes) | Self::Measured(bytes)) = self;
        bytes
    }
}

/// Why a trial has no outcome. A trial that merely fails does have one, with the status `failed`.
pub enum TrialAbort {
    /// The run was asked to stop, as by Ctrl-C.
    Interrupted,
    /// An error that later trials would meet too, so the whole run must end.
    Fatal(Error),
}

impl From<Error> for TrialAbort {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// A trial's id. It is written as `t` and 16 hexadecimal digits. The `t` keeps spreadsheets from
/// reading it as a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrialId(u64);

impl TrialId {
    /// `series_key` is the hash of the solver's configuration and the instance.
    pub fn new(series_key: u64, repetition: u32) -> Self {
        Self(derive(series_key, repetition.into()))
    }

    /// Returns the id as ASCII text, without allocating.
    pub fn bytes(self) -> [u8; 17] {
        // Places 1 to 16 hold four bits each, the highest first.
        let digit = |place: usize| b"0123456789abcdef"[(self.0 >> (64 - 4 * place) & 15) as usize];
        std::array::from_fn(|place| if place == 0 { b't' } else { digit(place) })
    }

    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('t').filter(|digits| digits.len() == 16)?;
        u64::from_str_radix(digits, 16).ok().map(Self)
    }
}

impl fmt::Display for TrialId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.bytes()))
    }
}
