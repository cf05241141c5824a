//! Decides which trials of a worker get a new process.
//!
//! A *worker* is a user's program that stays alive and does one trial after another. If trials
//! share a process, state that one leaves behind can change the next one's result. So each trial of
//! a Python function gets a new process, unless that would cost much time, as it does for many
//! short trials. Those share a process, as the trials of a worker that the user has written always
//! do. [Spot checks](super::spot_checks) then test whether sharing changes a result.
//!
//! A program is identified by a key, which is the same for all configurations of one solver.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::experiment::Series;
use crate::locking::lock;
use crate::store::InputSets;

/// New processes count as cheap if they add at most this much to a thread's total time.
const CHEAP_IN_ALL: Duration = Duration::from_millis(500);
/// They also count as cheap if each adds at most this share to the time of a trial.
const CHEAP_SHARE: f64 = 0.1;
/// If a program `varies` or `reads_files_again`, sharing must save each trial at least this.
const WORTH_A_DRAWBACK: Duration = Duration::from_millis(50);

/// What all threads know of the programs that run on workers, by their keys.
#[derive(Default)]
pub struct KnownPrograms {
    known: Mutex<HashMap<u64, ProgramFacts>>,
    /// It is set when stored trials have turned out to be wrong, so that the run must start again.
    must_restart: AtomicBool,
}

#[derive(Default)]
pub struct ProgramFacts {
    /// One trial can change the result of the next.
    pub keeps_state: bool,
    /// It has given two results in two new processes, so that spot checks can tell nothing.
    pub varies: bool,
    /// It reads files in each trial. In a shared process, all later trials would depend on them.
    pub reads_files_again: bool,
    /// How much longer a process's first trial takes, as for imports, compiling or filling caches.
    pub warm_up: Duration,
    /// The keys of the configurations of which a spot check has repeated a trial in its process.
    pub repeated_cells: HashSet<u64>,
    has_shared_a_process: bool,
}

impl KnownPrograms {
    /// Takes over what earlier runs have found out.
    pub fn learn_from(&self, stored: &InputSets) {
        for &program in &stored.keeping_state {
            self.with(program, |known| known.keeps_state = true);
        }
        for program in stored.sharing_programs() {
            self.with(program, |known| known.has_shared_a_process = true);
        }
    }

    /// Calls `work` with the facts about `program`, under a lock.
    pub fn with<T>(&self, program: u64, work: impl FnOnce(&mut ProgramFacts) -> T) -> T {
        work(lock(&self.known).entry(program).or_default())
    }

    /// Notes that one trial of `program` can change the next. Returns whether any of its trials
    /// have shared a process. Their results may then be wrong, and the run must start again.
    pub fn note_that_it_keeps_state(&self, program: u64) -> bool {
        let has_shared = self.with(program, |known| {
            known.keeps_state = true;
            known.has_shared_a_process
        });
        self.must_restart.fetch_or(has_shared, Ordering::SeqCst);
        has_shared
    }

    pub fn must_restart(&self) -> bool {
        self.must_restart.load(Ordering::Relaxed)
    }

    pub fn take_restart_request(&self) -> bool {
        self.must_restart.swap(false, Ordering::SeqCst)
    }
}

/// What one thread has measured of each program.
#[derive(Default)]
pub struct IsolationPolicy {
    by_program: HashMap<u64, ProgramCosts>,
}

#[derive(Default)]
pub struct ProgramCosts {
    pub trials: u32,
    /// The wall time of those trials.
    pub work: Duration,
    /// The wall time of the spot checks.
    pub checks: Duration,
    /// How long it took to start the last new process.
    pub renewal: Option<Duration>,
    /// Whether its trials share a process. Deciding that anew for each trial would take a lock.
    pub is_shared: bool,
}

impl IsolationPolicy {
    pub fn costs_of(&mut self, program: u64) -> &mut ProgramCosts {
        self.by_program.entry(program).or_default()
    }

    /// Stops sharing for the programs that other threads have found to keep state.
    pub fn reconsider(&mut self, programs: &KnownPrograms) {
        for (&program, costs) in &mut self.by_program {
            costs.is_shared &= !programs.with(program, |known| known.keeps_state);
        }
    }

    /// Whether the next trial of `series` gets a new process. This thread will run about
    /// `expected` trials.
    pub fn isolates(
        &mut self,
        series: Series<'_>,
        program: u64,
        expected: u64,
        programs: &KnownPrograms,
    ) -> bool {
        let costs = self.costs_of(program);
        // This trait says that the solver allows trials to share a process. `known.keeps_state`
        // says that sharing was seen to change a result.
        if !series.solver.traits.keeps_state() || is_never_shared(series) {
            return true;
        } else if !costs.is_shared {
            costs.is_shared = programs.with(program, |known| {
                let can_fork = series.solver.has_python_worker();
                let shares = !known.keeps_state && (!can_fork || costs.is_costly(known, expected));
                known.has_shared_a_process |= shares;
                shares
            });
        }
        !costs.is_shared
    }
}

/// Whether every trial of `series` gets a new process, because spot checks would call a service
/// more often than the user has asked for, and a fork is cheap beside such a call.
pub fn is_never_shared(series: Series<'_>) -> bool {
    series.solver.needs.calls_service() && series.solver.has_python_worker()
}

impl ProgramCosts {
    /// Whether new processes would cost too much. The answer is no until one has been timed.
    fn is_costly(&self, program: &ProgramFacts, expected: u64) -> bool {
        let Some(renewal) = self.renewal else { return false };
        let cost_per_trial = renewal + program.warm_up;
        let has_drawback = program.varies || program.reads_files_again;
        cost_per_trial.mul_f64(expected.max(self.trials.into()) as f64) > CHEAP_IN_ALL
            && cost_per_trial > (self.work / self.trials.max(1)).mul_f64(CHEAP_SHARE)
            && (!has_drawback || cost_per_trial > WORTH_A_DRAWBACK)
    }
}
