//! Notices a worker that has read its trial, and then neither works nor answers.

use std::time::Duration;

use super::census::only_wait_for_input;
use super::pipes::Input;
use super::process::Process;

/// A worker is looked at this often while it is silent.
const LOOK_PERIOD: Duration = Duration::from_secs(1);
/// One that may be waiting for something else gets a warning after so many looks without work.
const LOOKS_BEFORE_WARNING: u32 = 10;
/// A runtime's own threads use less than this between two looks.
const IDLE_CPU: Duration = Duration::from_millis(10);

pub const UNFLUSHED: &str = "it waits for its next line of input, but its last line has not \
                             arrived; flush standard output after each line, as `$| = 1` does in \
                             Perl and `print(line, flush=True)` in Python";
pub const IDLE: &str = "a worker has neither worked nor answered for 10 s. Unless it is waiting \
                        for something, check that it flushes its output after each line";

pub enum Stall {
    /// It waits for its input, while the supervisor waits for its output.
    Certain,
    Possible,
}

#[derive(Default)]
pub struct StallWatch {
    last_look: Duration,
    /// The processor time and the pieces of output at that look.
    progress: (Duration, u64),
    idle_looks: u32,
}

impl StallWatch {
    /// `running` is the trial's time so far, in which `pieces` of standard output have come.
    pub fn look(&mut self, process: &mut Process, running: Duration, pieces: u64) -> Option<Stall> {
        if running < self.last_look + LOOK_PERIOD {
            return None;
        }
        let census = process.tree.census();
        let (cpu_before, pieces_before) =
            std::mem::replace(&mut self.progress, (census.cpu, pieces));
        let is_idle = census.cpu < cpu_before + IDLE_CPU && pieces == pieces_before;
        self.last_look = running;
        self.idle_looks = if is_idle { self.idle_looks + 1 } else { 0 };
        let input = process.pipes.input.as_ref().filter(|input| is_idle && input.is_all_read());
        match input.and_then(Input::inode) {
            Some(pipe) if only_wait_for_input(&census.members, pipe) => Some(Stall::Certain),
            _ => (self.idle_looks == LOOKS_BEFORE_WARNING).then_some(Stall::Possible),
        }
    }
}
