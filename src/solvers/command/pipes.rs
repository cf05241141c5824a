//! Reading a program's two output streams without ever blocking on one.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::process::Child;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};

/// The bytes kept from the end of each stream.
const OUTPUT_KEPT: usize = 8 << 20;
const ERRORS_KEPT: usize = 4 << 10;

pub struct Pipes {
    pub stdout: Stream,
    pub stderr: Stream,
}

pub struct Stream {
    pipe: Option<File>,
    tail: Vec<u8>,
    kept: usize,
}

impl Pipes {
    pub fn of(child: &mut Child) -> Self {
        let stream =
            |pipe: Option<OwnedFd>, kept| Stream { pipe: pipe.map(File::from), tail: vec![], kept };
        Self {
            stdout: stream(child.stdout.take().map(OwnedFd::from), OUTPUT_KEPT),
            stderr: stream(child.stderr.take().map(OwnedFd::from), ERRORS_KEPT),
        }
    }

    pub fn are_open(&self) -> bool {
        self.stdout.pipe.is_some() || self.stderr.pipe.is_some()
    }

    /// Waits for output, for one of `others` or for `timeout`, and reads the output that came.
    pub fn pump(&mut self, others: &[BorrowedFd<'_>], timeout: Duration) {
        let mut open: Vec<&mut Stream> = vec![&mut self.stdout, &mut self.stderr];
        open.retain(|stream| stream.pipe.is_some());
        let pipes = open.iter().filter_map(|stream| stream.pipe.as_ref()).map(File::as_fd);
        let ready = readable(pipes.chain(others.iter().copied()), timeout);
        for (stream, _) in open.into_iter().zip(ready).filter(|(_, is_ready)| *is_ready) {
            stream.read_once();
        }
    }
}

impl Stream {
    fn read_once(&mut self) {
        let mut buffer = [0; 16 << 10];
        match self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
            Some(Ok(length @ 1..)) => self.tail.extend(&buffer[..length]),
            Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => self.pipe = None,
        }
        if self.tail.len() > 2 * self.kept {
            self.tail.drain(..self.tail.len() - self.kept);
        }
    }

    pub fn text(&self) -> String {
        let start = self.tail.len().saturating_sub(self.kept);
        String::from_utf8_lossy(&self.tail[start..]).into_owned()
    }
}

/// Waits up to `timeout` for something to read, or for the other end to close.
pub fn is_readable(descriptor: BorrowedFd<'_>, timeout: Duration) -> bool {
    readable([descriptor].into_iter(), timeout)[0]
}

fn readable<'a>(descriptors: impl Iterator<Item = BorrowedFd<'a>>, timeout: Duration) -> Vec<bool> {
    let mut polled: Vec<PollFd<'_>> =
        descriptors.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
    // After a signal nothing is marked as ready, and the caller's loop goes round again.
    let _ = rustix::event::poll(&mut polled, Timespec::try_from(timeout).ok().as_ref());
    polled.iter().map(|entry| !entry.revents().is_empty()).collect()
}
