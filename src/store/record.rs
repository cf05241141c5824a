//! A stored trial as the program sees it, whatever format it came from.

use crate::model::Outcome;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub series: u64,
    pub repetition: u32,
    pub outcome: Outcome,
    pub cpu_nanos: u64,
    pub wall_nanos: u64,
    /// When each point of the trace was reached, NaN where that is not known; or empty.
    pub trace_seconds: Vec<f64>,
}
