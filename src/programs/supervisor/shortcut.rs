//! A socket from a Python worker straight to its thread, for questions that are lists of numbers.
//!
//! The way through the supervisor wakes four sleeping processes, which takes longer than many a solver
//! does for an evaluation. Here both ends stay awake while questions follow each other closely.
//! The supervisor still holds the clock: each question that passes it opens the shortcut for a moment.
//!
//! A question is a tag of 8 bytes, `d` or `q` for doubles or whole numbers, and their bytes. The
//! answer is the tag, a byte that says whether the thread stays awake, and then `d` or `q` with the
//! cost, `j` with any other line, or `k` for "ask the supervisor".

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::FdFlags;

use super::Judge;
use super::messages::{Launch, Question, Verdict};
use crate::clock::BEAT;

/// Tells the worker the number and the inode of its end.
const VARIABLE: &str = "TRIALGRID_SHORTCUT";
const TAG: usize = 8;
/// The worker sends longer questions to the supervisor.
const LONGEST: usize = 1 << 16;
/// The worker has room for no longer one.
const LONGEST_LINE: usize = 384;
/// How long the thread stays awake for the next question.
const VIGIL: Duration = Duration::from_millis(2);
/// If giving way takes longer, another process has wanted the core.
const CONTENDED: Duration = Duration::from_micros(50);
/// For how long the thread then sleeps between questions. It doubles while that goes on.
const SHORTEST_TRUCE: Duration = Duration::from_millis(1);
const LONGEST_TRUCE: Duration = Duration::from_millis(500);

/// The thread's end.
pub struct Shortcut {
    socket: UnixDatagram,
    buffer: Vec<u8>,
    truce: Duration,
    truce_until: Instant,
}

/// The time for which questions may take the shortcut.
#[derive(Clone, Copy)]
pub struct Lease {
    granted: Instant,
    /// The trial's time at that moment.
    after: Duration,
    length: Duration,
}

impl Lease {
    pub fn after(question: &Question) -> Self {
        Self { granted: Instant::now(), after: question.asked_after, length: question.lease }
    }
}

/// In the supervisor: makes every worker that `launch` starts inherit its `end` of the socket.
pub fn hand_down(end: &OwnedFd, launch: &mut Launch) -> io::Result<()> {
    rustix::io::fcntl_setfd(end, FdFlags::empty())?;
    let inode = rustix::fs::fstat(end)?.st_ino;
    launch.env.push((VARIABLE.to_owned(), format!("{} {inode}", end.as_raw_fd()).into()));
    Ok(())
}

impl Shortcut {
    /// Also returns the worker's end.
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        let (socket, other) = UnixDatagram::pair()?;
        socket.set_nonblocking(true)?;
        let (truce, truce_until) = (SHORTEST_TRUCE, Instant::now());
        Ok((Self { socket, buffer: vec![0; LONGEST], truce, truce_until }, other.into()))
    }

    /// Drops what a worker that was killed has left.
    pub fn clear(&mut self) {
        while self.socket.recv(&mut self.buffer).is_ok() {}
    }

    /// Answers questions for about a [`BEAT`], or until `supervisor` has news, which it then returns
    /// true for.
    pub fn serve(&mut self, supervisor: BorrowedFd<'_>, lease: Lease, judge: Judge<'_>) -> bool {
        let started = Instant::now();
        let mut awake_until = lease.granted + VIGIL;
        while started.elapsed() < BEAT {
            let is_awake = (self.truce_until..awake_until).contains(&Instant::now());
            let timeout = Timespec::try_from(if is_awake { Duration::ZERO } else { BEAT }).ok();
            let mut polled = [self.socket.as_fd(), supervisor]
                .map(|own| PollFd::from_borrowed_fd(own, PollFlags::IN));
            // After a signal nothing is marked as ready, and the loop goes round again.
            let _ = rustix::event::poll(&mut polled, timeout.as_ref());
            match polled.map(|entry| !entry.revents().is_empty()) {
                [_, true] => return true,
                [true, _] => {
                    self.answer(lease, judge);
                    awake_until = Instant::now() + VIGIL;
                }
                _ if is_awake => self.give_way(),
                _ => {}
            }
        }
        false
    }

    /// To stay awake is worth it only on a core that would be idle. A busy one wakes quickly, and
    /// has better things to do.
    fn give_way(&mut self) {
        let before = Instant::now();
        std::thread::yield_now();
        if before.elapsed() > CONTENDED {
            let goes_on = before < self.truce_until + 5 * VIGIL;
            self.truce = if goes_on { LONGEST_TRUCE.min(2 * self.truce) } else { SHORTEST_TRUCE };
            self.truce_until = Instant::now() + self.truce;
        }
    }

    fn answer(&mut self, lease: Lease, judge: Judge<'_>) {
        let Ok(length @ TAG..) = self.socket.recv(&mut self.buffer) else { return };
        let (tag, numbers) = self.buffer[..length].split_at(TAG);
        let since = lease.granted.elapsed();
        let solution = words(numbers).filter(|_| since < lease.length);
        let verdict = solution.map(|solution| {
            let asked_after = lease.after + since;
            judge(Question { solution, asked_after, is_out_of_time: false, lease: Duration::ZERO })
        });
        let mut answer = Vec::with_capacity(64);
        answer.extend(tag);
        answer.push((self.truce_until < lease.granted + since).into());
        match verdict {
            Some(Verdict::RealCost(cost)) if cost.is_finite() => {
                answer.extend(b"d".iter().chain(&cost.to_ne_bytes()))
            }
            Some(Verdict::RealCost(_)) => answer.extend(br#"j{"cost":null}"#),
            Some(Verdict::WholeCost(cost)) => answer.extend(b"q".iter().chain(&cost.to_ne_bytes())),
            Some(Verdict::Answer(line)) if line.len() <= LONGEST_LINE => {
                answer.extend(b"j".iter().chain(line.as_bytes()))
            }
            // A fault or a long complaint comes again when the worker asks the supervisor.
            Some(Verdict::Fault(_) | Verdict::Answer(_)) | None => answer.push(b'k'),
        }
        // This fails only if the worker has gone, which its supervisor reports.
        let _ = self.socket.send(&answer);
    }
}

/// The text that the same numbers would have had by way of JSON.
fn words(message: &[u8]) -> Option<String> {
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
