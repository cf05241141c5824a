//! A trial as format 1 of the journal stores it, and its conversions to and from a `Record`.
//!
//! Later formats wrap this type and add to it. It is frozen: postcard stores no names, so the order
//! of the fields and variants here is what users' directories hold. The crate's other types can
//! change freely, and whatever a later format stores differently gets types of its own.

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::model::{self, Outcome};

#[derive(Serialize, Deserialize)]
pub struct StoredTrial {
    series: u64,
    repetition: u32,
    status: StoredStatus,
    extras: Vec<(String, f64)>,
    evaluations: Option<u64>,
    samples: Option<u64>,
    cost: Option<f64>,
    solution: String,
    metrics: Vec<f64>,
    blocks: Vec<f64>,
    trace: Vec<(u64, f64)>,
    error: String,
    cpu_nanos: u64,
    wall_nanos: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum StoredStatus {
    Solved,
    Exhausted,
    Timeout,
    Unsolvable,
    Finished,
    Failed,
    /// Only format 3 has this status.
    Pruned,
}

impl From<model::Status> for StoredStatus {
    fn from(status: model::Status) -> Self {
        match status {
            model::Status::Solved => Self::Solved,
            model::Status::Exhausted => Self::Exhausted,
            model::Status::Timeout => Self::Timeout,
            model::Status::Unsolvable => Self::Unsolvable,
            model::Status::Finished => Self::Finished,
            model::Status::Failed => Self::Failed,
            model::Status::Pruned => Self::Pruned,
        }
    }
}

impl From<StoredStatus> for model::Status {
    fn from(status: StoredStatus) -> Self {
        match status {
            StoredStatus::Solved => Self::Solved,
            StoredStatus::Exhausted => Self::Exhausted,
            StoredStatus::Timeout => Self::Timeout,
            StoredStatus::Unsolvable => Self::Unsolvable,
            StoredStatus::Finished => Self::Finished,
            StoredStatus::Failed => Self::Failed,
            StoredStatus::Pruned => Self::Pruned,
        }
    }
}

impl From<Record> for StoredTrial {
    #[inline(always)]
    fn from(record: Record) -> Self {
        // Naming every field makes a new one in the model a compile error here.
        let Record {
            series,
            repetition,
            outcome,
            cpu_nanos,
            wall_nanos,
            trace_seconds: _,
            peak_memory: _,
            machine: _,
            inputs: _,
            attempts: _,
        } = record;
        let Outcome {
            status,
            extras,
            evaluations,
            samples,
            cost,
            gap: _,
            solution,
            metrics,
            blocks,
            trace,
            error,
            details: _,
        } = outcome;
        Self {
            series,
            repetition,
            status: status.into(),
            extras,
            evaluations,
            samples,
            cost,
            solution,
            metrics,
            blocks,
            trace,
            error,
            cpu_nanos,
            wall_nanos,
        }
    }
}

impl StoredTrial {
    /// Makes a record with the `details` that a later format has stored beside this trial.
    #[inline(always)]
    pub fn into_record(self, details: model::Details) -> Record {
        Record {
            series: self.series,
            repetition: self.repetition,
            outcome: Outcome {
                status: self.status.into(),
                extras: self.extras,
                evaluations: self.evaluations,
                samples: self.samples,
                cost: self.cost,
                gap: None,
                solution: self.solution,
                metrics: self.metrics,
                blocks: self.blocks,
                trace: self.trace,
                error: self.error,
                details,
            },
            cpu_nanos: self.cpu_nanos,
            wall_nanos: self.wall_nanos,
            trace_seconds: Vec::new(),
            peak_memory: None,
            machine: None,
            inputs: None,
            attempts: 1,
        }
    }
}
