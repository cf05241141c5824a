//! The solver configurations, or *candidates*, that `trialgrid tune` has tried in a search. The
//! search is the first part of a tuning, before its winners are measured again.
//!
//! A search makes its candidates one by one, so the experiment file does not list them. The
//! manifest of its results directory stores them instead. The directory's trials can then be listed
//! again like any other's, which `verify`, `run --keep` and Slurm's tasks all need.

use serde::{Deserialize, Serialize};

use super::grid::GridPoint;
use crate::model::{Clock, PruningRule};

/// What a search has run. In planning, it replaces the solvers' grids and the experiment's number
/// of repetitions.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Searched {
    pub candidates: Vec<SearchedCandidate>,
    /// How many of the training instances the candidates have run on. They are the first in the
    /// order in which a tuning takes them up.
    pub instances: usize,
    /// The most repetitions of any candidate on one instance.
    pub repetitions: u32,
}

/// One configuration that a search has tried.
#[derive(Clone, Serialize, Deserialize)]
pub struct SearchedCandidate {
    /// The index of the candidate's `[[solver]]` table, from 0.
    pub table: usize,
    /// Which value the candidate has for each key of that table. A value from a list is stored as
    /// its index there, one from an open range as the number itself, and the solver's default as
    /// such.
    pub point: GridPoint,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<Cutoff>,
    /// Like a cutoff, this counts as part of the configuration, so a trial can be repeated exactly.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pruning: Option<PruningRule>,
}

impl SearchedCandidate {
    /// Makes a candidate whose trials run to their end.
    pub fn plain(table: usize, point: GridPoint) -> Self {
        Self { table, point, cutoff: None, pruning: None }
    }
}

/// A time limit below the experiment's, with which a search cuts hopeless trials short. It counts
/// as part of the configuration, so that no stored trial claims to have had more time than it did.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cutoff {
    pub clock: Clock,
    pub seconds: f64,
}
