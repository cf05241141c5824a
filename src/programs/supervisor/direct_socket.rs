//! A socket from a Python worker straight to its thread in trialgrid, for evaluating solutions that
//! are lists of numbers. `trialgrid_direct_socket.py` is the worker's end.
//!
//! A request to evaluate normally goes through the supervisor, the helper process between the two.
//! That takes four wake-ups of sleeping processes, which is longer than a solver such as pycma
//! takes for an evaluation. Here both ends busy-wait while requests follow each other closely. The
//! supervisor still enforces the time limit: each request that goes through it grants a short
//! [`Lease`], and the socket serves requests only during that.
//!
//! A request is a tag of 8 bytes, `d` or `q` for doubles or whole numbers, and their bytes. The
//! answer is the tag, a byte that says whether the thread is busy-waiting, and then `d` or `q` with
//! the cost, `j` with any other line, or `k` for "ask the supervisor".

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::FdFlags;

use super::EvaluationHandler;
use super::messages::{EvaluationAnswer, EvaluationRequest, Launch};
use crate::clock::BEAT;

/// The environment variable that tells the worker the descriptor and the inode of its end.
const VARIABLE: &str = "TRIALGRID_DIRECT_SOCKET";
/// The length of a tag, in bytes.
const TAG_BYTES: usize = 8;
/// The size of the receive buffer. The worker sends longer requests to the supervisor.
const LONGEST_REQUEST: usize = 1 << 16;
/// The longest line that fits into the worker's buffer for an answer.
const LONGEST_LINE: usize = 384;
/// How long the thread busy-waits for the next request.
const SPIN_TIME: Duration = Duration::from_millis(2);
/// If `yield_now` takes longer than this, another process wanted the core.
const CONTENDED: Duration = Duration::from_micros(50);
/// After contention, the thread stops busy-waiting for this long. The back-off doubles while the
/// contention goes on.
const SHORTEST_BACKOFF: Duration = Duration::from_millis(1);
const LONGEST_BACKOFF: Duration = Duration::from_millis(500);

/// The thread's end of the socket.
pub struct DirectSocket {
    socket: UnixDatagram,
    buffer: Vec<u8>,
    /// The current length of the back-off.
    backoff: Duration,
    backoff_until: Instant,
}

/// The period in which requests may use the direct socket.
#[derive(Clone, Copy)]
pub struct Lease {
    granted: Instant,
    /// How long the trial had run when the lease was granted.
    trial_time: Duration,
    length: Duration,
}

impl Lease {
    /// Returns the lease that came with a request through the supervisor.
    pub fn granted_with(request: &EvaluationRequest) -> Self {
        Self { granted: Instant::now(), trial_time: request.asked_after, length: request.lease }
    }
}

/// Makes every worker that `launch` starts inherit its `end` of the socket. The supervisor calls
/// this.
pub fn pass_to_workers(end: &OwnedFd, launch: &mut Launch) -> io::Result<()> {
    rustix::io::fcntl_setfd(end, FdFlags::empty())?;
    let inode = rustix::fs::fstat(end)?.st_ino;
    launch.env.push((VARIABLE.to_owned(), format!("{} {inode}", end.as_raw_fd()).into()));
    Ok(())
}

impl DirectSocket {
    /// Creates the socket, and also returns the worker's end.
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        let (socket, other) = UnixDatagram::pair()?;
        socket.set_nonblocking(true)?;
        let (backoff, backoff_until) = (SHORTEST_BACKOFF, Instant::now());
        Ok((
            Self { socket, buffer: vec![0; LONGEST_REQUEST], backoff, backoff_until },
            other.into(),
        ))
    }

    /// Discards the requests that a killed worker left behind.
    pub fn clear(&mut self) {
        while self.socket.recv(&mut self.buffer).is_ok() {}
    }

    /// Answers requests for about one [`BEAT`] (25 ms), so that the caller can check for an
    /// interrupt. Returns true, at once, if the channel `supervisor` has a message to read.
    pub fn serve(
        &mut self,
        supervisor: BorrowedFd<'_>,
        lease: Lease,
        evaluate: EvaluationHandler<'_>,
    ) -> bool {
        let started = Instant::now();
        let mut spin_until = lease.granted + SPIN_TIME;
        while started.elapsed() < BEAT {
            // The thread busy-waits if the back-off is over and the last request was recent.
            let is_spinning = (self.backoff_until..spin_until).contains(&Instant::now());
            let timeout = Timespec::try_from(if is_spinning { Duration::ZERO } else { BEAT }).ok();
            let mut polled = [self.socket.as_fd(), supervisor]
                .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
            // After a signal nothing is marked as ready, and the loop goes round again.
            let _ = rustix::event::poll(&mut polled, timeout.as_ref());
            match polled.map(|entry| !entry.revents().is_empty()) {
                [_, true] => return true,
                [true, _] => {
                    self.answer(lease, evaluate);
                    spin_until = Instant::now() + SPIN_TIME;
                }
                _ if is_spinning => self.yield_core(),
                _ => {}
            }
        }
        false
    }

    /// Yields the core, and backs off if another process took it. Busy-waiting pays only on a core
    /// that would be idle: a busy core wakes a thread quickly, and has other work to do.
    fn yield_core(&mut self) {
        let before = Instant::now();
        std::thread::yield_now();
        if before.elapsed() > CONTENDED {
            // Contention soon after the last back-off ended counts as the same spell of contention.
            let is_still_contended = before < self.backoff_until + 5 * SPIN_TIME;
            self.backoff = if is_still_contended {
                LONGEST_BACKOFF.min(2 * self.backoff)
            } else {
                SHORTEST_BACKOFF
            };
            self.backoff_until = Instant::now() + self.backoff;
        }
    }

    fn answer(&mut self, lease: Lease, evaluate: EvaluationHandler<'_>) {
        let Ok(length @ TAG_BYTES..) = self.socket.recv(&mut self.buffer) else { return };
        let (tag, numbers) = self.buffer[..length].split_at(TAG_BYTES);
        let lease_age = lease.granted.elapsed();
        // Once the lease has run out, the request is not evaluated, and gets the answer `k`.
        let solution = solution_text(numbers).filter(|_| lease_age < lease.length);
        let result = solution.map(|solution| {
            let asked_after = lease.trial_time + lease_age;
            evaluate(EvaluationRequest {
                solution,
                asked_after,
                is_out_of_time: false,
                lease: Duration::ZERO,
            })
        });
        let mut answer = Vec::with_capacity(64);
        answer.extend(tag);
        // This byte says that the back-off is over, so the thread is busy-waiting and the worker
        // should do so too.
        answer.push((self.backoff_until < lease.granted + lease_age).into());
        match result {
            Some(EvaluationAnswer::RealCost(cost)) if cost.is_finite() => {
                answer.extend(b"d".iter().chain(&cost.to_ne_bytes()))
            }
            Some(EvaluationAnswer::RealCost(_)) => answer.extend(br#"j{"cost":null}"#),
            Some(EvaluationAnswer::WholeCost(cost)) => {
                answer.extend(b"q".iter().chain(&cost.to_ne_bytes()))
            }
            Some(EvaluationAnswer::Line(line)) if line.len() <= LONGEST_LINE => {
                answer.extend(b"j".iter().chain(line.as_bytes()))
            }
            // For a fault or a long error, the worker asks the supervisor, and gets the same answer
            // there.
            Some(EvaluationAnswer::Fault(_) | EvaluationAnswer::Line(_)) | None => {
                answer.push(b'k')
            }
        }
        // This fails only if the worker has gone, which its supervisor reports.
        let _ = self.socket.send(&answer);
    }
}

/// Decodes the numbers of a request to the text that they would have had by way of JSON.
fn solution_text(message: &[u8]) -> Option<String> {
    let (kind, numbers) = message.split_first()?;
    let mut text = String::with_capacity(3 * numbers.len());
    for &bytes in numbers.as_chunks().0 {
        match kind {
            b'd' => text.push_str(ryu::Buffer::new().format(f64::from_ne_bytes(bytes))),
            _ => text.push_str(itoa::Buffer::new().format(i64::from_ne_bytes(bytes))),
        }
        text.push(' ');
    }
    text.pop();
    Some(text)
}
