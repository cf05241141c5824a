//! Detects a worker that has read its trial, and then neither computes nor answers.
//!
//! A worker is a user's program that stays alive and answers one JSON line for each trial. The
//! usual cause of a hang is a reply that is stuck in the worker's output buffer. The supervisor
//! (the helper process that runs the worker) calls [`HangDetector::check`] while it waits for a
//! reply.

use std::time::Duration;

use super::pipes::StdinPipe;
use super::process::Process;
use super::process_list::only_wait_for_input;

/// How often a worker is checked during a trial.
const CHECK_PERIOD: Duration = Duration::from_secs(1);
/// After this many idle checks in a row, the user gets a warning. It is not an error, since the
/// worker may be waiting for something else.
const CHECKS_BEFORE_WARNING: u32 = 10;
/// Less CPU time than this between two checks counts as idle. A runtime's background threads stay
/// below it.
const IDLE_CPU: Duration = Duration::from_millis(10);

pub const UNFLUSHED: &str = "it waits for its next line of input, but its last line has not \
                             arrived; flush standard output after each line, as `$| = 1` does in \
                             Perl and `print(line, flush=True)` in Python";
pub const IDLE: &str = "a worker has neither worked nor answered for 10 s. Unless it is waiting \
                        for something, check that it flushes its output after each line";

pub enum Hang {
    /// The worker waits for input, while the supervisor waits for its output.
    Deadlocked,
    /// The worker has been idle for long, for an unknown reason.
    Suspected,
}

#[derive(Default)]
pub struct HangDetector {
    /// The trial's running time at the last check.
    last_check: Duration,
    /// The CPU time, and the number of reads of output, at the last check.
    last_activity: (Duration, u64),
    idle_checks: u32,
}

impl HangDetector {
    /// Checks the worker, if a check is due. `running` is the trial's time so far, and
    /// `output_reads` is the number of reads of its output in that time.
    pub fn check(
        &mut self,
        process: &mut Process,
        running: Duration,
        output_reads: u64,
    ) -> Option<Hang> {
        if running < self.last_check + CHECK_PERIOD {
            return None;
        }
        let snapshot = process.tree.snapshot();
        let (cpu_before, reads_before) =
            std::mem::replace(&mut self.last_activity, (snapshot.cpu, output_reads));
        let is_idle = snapshot.cpu < cpu_before + IDLE_CPU && output_reads == reads_before;
        self.last_check = running;
        self.idle_checks = if is_idle { self.idle_checks + 1 } else { 0 };
        // A deadlock is possible only if the worker is idle and has read all that was sent to it.
        let input = process.pipes.input.as_ref().filter(|input| is_idle && input.is_all_read());
        match input.and_then(StdinPipe::inode) {
            Some(pipe) if only_wait_for_input(&snapshot.members, pipe) => Some(Hang::Deadlocked),
            _ => (self.idle_checks == CHECKS_BEFORE_WARNING).then_some(Hang::Suspected),
        }
    }
}
