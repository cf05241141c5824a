//! The connection of one command to a Dask cluster, and what the command has learnt through it. It
//! lasts through all rounds of a tuning or a stopping rule, so that no file is sent twice.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::batches::TrialTimes;
use super::bridge::{Bridge, Cluster, Event};
use super::inputs::CheckedInputs;
use super::shipment::Shipment;
use crate::error::Result;
use crate::runner::progress::Progress;

/// While waiting for the bridge, the interrupt flag is checked this often.
pub const PATIENCE: Duration = Duration::from_millis(100);
const MOST_MESSAGES: usize = 50;

pub struct Connection {
    pub bridge: Bridge,
    pub cluster: Cluster,
    /// The most threads that the cluster has had.
    pub most_threads: usize,
    /// Whether stored trials have turned out to be wrong, since their program keeps state.
    pub must_restart: bool,
    pub shipment: Shipment,
    pub checked: CheckedInputs,
    pub times: TrialTimes,
    pub progress: Progress,
    /// The messages that the user has seen.
    told: HashSet<String>,
    pub tasks_submitted: u64,
}

impl Connection {
    pub fn open(address: &str, interrupt: &AtomicBool) -> Result<Self> {
        let (bridge, mut cluster) = (Bridge::start(address)?, Cluster::default());
        while !interrupt.load(Ordering::Relaxed) {
            if let Some((Event::Cluster(first), _)) = bridge.receive(PATIENCE)? {
                cluster = first;
                break;
            }
        }
        let (checked, times, told) = Default::default();
        let (shipment, progress, most_threads) =
            (Shipment::new()?, Progress::new(0), cluster.threads);
        Ok(Self {
            bridge,
            cluster,
            most_threads,
            must_restart: false,
            shipment,
            checked,
            times,
            progress,
            told,
            tasks_submitted: 0,
        })
    }

    pub fn tell_once(&mut self, message: String) {
        if self.told.len() < MOST_MESSAGES && self.told.insert(message.clone()) {
            self.progress.say(&message);
        }
    }
}
