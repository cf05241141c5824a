//! A trial as a solver is handed it, and as it hands it back.

use std::path::Path;
use std::time::Duration;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use super::{Budget, Control, Goal, InputFile, Outcome};
use crate::clock::Readings;
use crate::error::Error;
use crate::rng::derive;

/// The file in a trial's folder that has what its program printed.
pub const LOG_FILE: &str = "trialgrid.log";

/// Removes a trial's folder, if it has one.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub id: TrialId,
    pub repetition: u32,
    pub seed: u64,
    pub instance: InstanceSource<'a>,
    pub goal: Goal,
    pub budget: Budget,
    pub control: Control<'a>,
    /// Where the trial's own folder goes, under its id. The path is absolute.
    pub folders: &'a Path,
}

/// Where a trial's instance comes from.
#[derive(Clone, Copy)]
pub struct InstanceSource<'a> {
    pub name: &'a str,
    /// Stands for its content.
    pub key: u64,
    /// The file that it was read from.
    pub origin: Option<&'a InputFile>,
    /// The file that a program gets, once that is settled.
    pub handed_out: Option<&'a str>,
}

impl Assignment<'_> {
    /// What the trial has in the column `name`, if that is one of its own.
    pub fn echo(&self, name: &str) -> Option<String> {
        match name {
            "trial" => Some(self.id.to_string()),
            "repetition" => Some(self.repetition.to_string()),
            "seed" => Some(self.seed.to_string()),
            _ => None,
        }
    }
}

pub struct Done {
    pub outcome: Outcome,
    pub spent: Spent,
    /// When each point of the trace was reached, NaN where that is not known; or empty.
    pub trace_seconds: Vec<f64>,
    /// What the user should hear once about the solver, in words that follow its name.
    pub remarks: Vec<String>,
}

impl From<Outcome> for Done {
    fn from(outcome: Outcome) -> Self {
        let spent = Spent::ByThread { until: Readings::now() };
        Self { outcome, spent, trace_seconds: Vec::new(), remarks: Vec::new() }
    }
}

/// What a trial's search took. Checking and scoring its answer are no part of that.
#[derive(Clone, Copy)]
pub enum Spent {
    /// The calling thread has searched, up to these readings of its clocks.
    ByThread {
        until: Readings,
    },
    ByProgram(Usage),
}

/// What all processes of a trial took.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub cpu: Duration,
    pub wall: Duration,
    pub peak_memory: Option<PeakMemory>,
}

/// The most bytes that a trial has held. Any measure is ordered above any bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PeakMemory {
    /// It was too quick to be seen, and too small to stand out from the process that started it.
    AtMost(u64),
    Measured(u64),
}

impl PeakMemory {
    pub fn bytes(self) -> u64 {
        let (Self::AtMost(bytes) | Self::Measured(bytes)) = self;
        bytes
    }
}

/// Why a trial has no outcome.
pub enum Halt {
    Interrupted,
    /// Nor would the next ones have.
    Unable(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Unable(error)
    }
}

/// A trial's id. The `t` keeps spreadsheets from reading it as a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrialId(u64);

impl TrialId {
    pub fn new(series_key: u64, repetition: u32) -> Self {
        Self(derive(series_key, repetition.into()))
    }

    pub fn bytes(self) -> [u8; 17] {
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
