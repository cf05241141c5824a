//! The keepers and workers of all threads. They outlast one call of the runner, so that rounds and
//! races do not start them again.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard};

use super::lock;
use crate::solvers::outside::Host;

/// Later remarks would most likely repeat these for other cells.
const MOST_REMARKS: usize = 20;

pub struct Crew {
    hosts: Vec<Mutex<Host>>,
    remarks: Mutex<HashSet<String>>,
}

impl Default for Crew {
    /// For as many threads as rayon has. No process starts before a trial needs it.
    fn default() -> Self {
        let hosts = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { hosts, remarks: Mutex::default() }
    }
}

impl Crew {
    pub(super) fn size(&self) -> usize {
        self.hosts.len()
    }

    pub(super) fn host(&self, thread: usize) -> MutexGuard<'_, Host> {
        lock(&self.hosts[thread % self.size()])
    }

    /// Whether the user has yet to hear `remark`.
    pub(super) fn is_news(&self, remark: &str) -> bool {
        let mut known = lock(&self.remarks);
        known.len() < MOST_REMARKS && known.insert(remark.to_owned())
    }
}

impl Drop for Crew {
    /// The workers end side by side.
    fn drop(&mut self) {
        (0..self.size()).for_each(|thread| self.host(thread).give_notice());
    }
}
