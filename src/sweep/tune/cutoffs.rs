//! Time limits that cut hopeless trials short, in a search whose metric is the running time.
//!
//! The idea is known as adaptive capping. The search reports each trial's time here, and asks for
//! the limit of the next trial on that instance.

use std::collections::HashMap;

/// A new candidate's trial is hopeless after this many times the lower quartile of the times on its
/// instance. Leading candidates get more, as a limit that they often met would hide how they
/// differ.
const NEWCOMER_FACTOR: f64 = 4.0;
const LEADER_FACTOR: f64 = 16.0;
/// The shortest limit, in seconds. Starting and ending a program blurs shorter times.
const SHORTEST: f64 = 1.0 / 32.0;

#[derive(Clone, Copy, PartialEq)]
pub enum CandidateRole {
    Newcomer,
    Leader,
}

/// The times so far, by the number of the instance.
#[derive(Default)]
pub struct Cutoffs(HashMap<usize, InstanceTimes>);

#[derive(Default)]
struct InstanceTimes {
    runs: usize,
    /// The seconds of the runs that ended in time, in ascending order.
    finished: Vec<f64>,
}

impl Cutoffs {
    /// `seconds` is `None` for a run that did not end in time.
    pub fn add(&mut self, instance: usize, seconds: Option<f64>) {
        let times = self.0.entry(instance).or_default();
        times.runs += 1;
        if let Some(seconds) = seconds {
            times
                .finished
                .insert(times.finished.partition_point(|&other| other < seconds), seconds);
        }
    }

    /// The limit in seconds. It is a power of two, since each different limit makes a separate
    /// configuration in the stored experiment.
    pub fn limit(&self, instance: usize, role: CandidateRole) -> Option<f64> {
        let InstanceTimes { runs, finished } = self.0.get(&instance)?;
        // The runs that did not end in time count as the slowest. If the quartile lies among them,
        // the slowest finished run stands in for it.
        let quartile = finished.get(runs / 4).or(finished.last())?;
        let wanted =
            quartile * if role == CandidateRole::Leader { LEADER_FACTOR } else { NEWCOMER_FACTOR };
        std::iter::successors(Some(SHORTEST), |limit| Some(2.0 * limit))
            .find(|&limit| limit >= wanted)
    }
}
