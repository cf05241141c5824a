//! Decides which trials on a worker get a process that has done no other.
//!
//! A function's trials do, unless that would cost much, as it does for many short ones. Those share
//! a process, as the trials of a user's own worker always do, and [spot checks](super::spot_checks)
//! then make sure that this changes no result.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::lock;
use crate::experiment::Series;
use crate::store::InputSets;

/// New processes are cheap if they add at most this much to a thread's time, or this share.
const CHEAP_IN_ALL: Duration = Duration::from_millis(500);
const CHEAP_SHARE: f64 = 0.1;
/// Where sharing has a further drawback, it must save each trial at least this.
const WORTH_A_DRAWBACK: Duration = Duration::from_millis(50);

/// What all threads know of the programs that run on workers, by their keys.
#[derive(Default)]
pub struct Programs {
    known: Mutex<HashMap<u64, Program>>,
    must_start_again: AtomicBool,
}

#[derive(Default)]
pub struct Program {
    /// One trial can change the result of the next.
    pub keeps_state: bool,
    /// It has given two results in two new processes, so that spot checks can tell nothing.
    pub varies: bool,
    /// It reads files in each trial. In a shared process, all later trials would depend on them.
    pub reads_files_again: bool,
    /// How much longer a process's first trial takes, as for imports, compiling or filling caches.
    pub warm_up: Duration,
    /// The keys of the cells of which a trial has run twice in one process.
    pub repeated_cells: HashSet<u64>,
    has_shared_a_process: bool,
}

impl Programs {
    pub fn learn_from(&self, stored: &InputSets) {
        for &program in &stored.keeping_state {
            self.with(program, |known| known.keeps_state = true);
        }
        for program in stored.sharing_programs() {
            self.with(program, |known| known.has_shared_a_process = true);
        }
    }

    pub fn with<T>(&self, program: u64, work: impl FnOnce(&mut Program) -> T) -> T {
        work(lock(&self.known).entry(program).or_default())
    }

    /// Returns whether any of its results may be wrong for that reason.
    pub fn note_that_it_keeps_state(&self, program: u64) -> bool {
        let has_shared = self.with(program, |known| {
            known.keeps_state = true;
            known.has_shared_a_process
        });
        self.must_start_again.fetch_or(has_shared, Ordering::SeqCst);
        has_shared
    }

    pub fn must_start_again(&self) -> bool {
        self.must_start_again.load(Ordering::Relaxed)
    }

    pub fn take_need_to_start_again(&self) -> bool {
        self.must_start_again.swap(false, Ordering::SeqCst)
    }
}

/// What one thread has measured of each program.
#[derive(Default)]
pub struct Sharing {
    by_program: HashMap<u64, Measured>,
}

#[derive(Default)]
pub struct Measured {
    pub trials: u32,
    /// The wall time of those, and that of spot checks.
    pub work: Duration,
    pub checks: Duration,
    /// How long a new process took the last time.
    pub renewal: Option<Duration>,
    /// Its trials share a process. That is not decided again for each, which would take a lock.
    pub is_shared: bool,
}

impl Sharing {
    pub fn of(&mut self, program: u64) -> &mut Measured {
        self.by_program.entry(program).or_default()
    }

    /// For when other threads may have learnt something.
    pub fn decide_again(&mut self, programs: &Programs) {
        for (&program, measured) in &mut self.by_program {
            measured.is_shared &= !programs.with(program, |known| known.keeps_state);
        }
    }

    /// Whether the next trial of `series` gets a new process. About `expected` are to come on this
    /// thread.
    pub fn isolates(
        &mut self,
        series: Series<'_>,
        program: u64,
        expected: u64,
        programs: &Programs,
    ) -> bool {
        let measured = self.of(program);
        if !series.solver.traits.keeps_state() {
            return true;
        } else if !measured.is_shared {
            measured.is_shared = programs.with(program, |known| {
                let is_function = series.solver.is_function();
                let shares =
                    !known.keeps_state && (!is_function || measured.is_costly(known, expected));
                known.has_shared_a_process |= shares;
                shares
            });
        }
        !measured.is_shared
    }
}

impl Measured {
    /// Whether new processes would cost too much. Until one has been timed, they do not.
    fn is_costly(&self, program: &Program, expected: u64) -> bool {
        let Some(renewal) = self.renewal else { return false };
        let cost = renewal + program.warm_up;
        let has_drawback = program.varies || program.reads_files_again;
        cost.mul_f64(expected.max(self.trials.into()) as f64) > CHEAP_IN_ALL
            && cost > (self.work / self.trials.max(1)).mul_f64(CHEAP_SHARE)
            && (!has_drawback || cost > WORTH_A_DRAWBACK)
    }
}
