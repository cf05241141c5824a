//! The pipes to a program's standard input, output and error, as the supervisor (the helper process
//! that runs the program) holds them.
//!
//! The supervisor has to enforce time limits, so no read or write here may block it: it polls with
//! a timeout, and buffers the input that the program has not taken yet.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec};

const READ_SIZE: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Output,
    Error,
}

pub struct Pipes {
    /// The read ends, in the order of [`Stream`]. Each is `None` once it has closed.
    streams: [Option<PipeReader>; 2],
    /// Only a worker, which reads its trials from standard input, has this pipe.
    pub input: Option<StdinPipe>,
    chunk: Vec<u8>,
}

/// What one call of [`Pipes::pump`] found.
pub struct Pumped {
    pub had_output: bool,
    /// Whether each of the other descriptors is readable.
    pub others: [bool; 2],
}

impl Pipes {
    pub fn new(streams: [PipeReader; 2], input: Option<StdinPipe>) -> Self {
        Self { streams: streams.map(Some), input, chunk: Vec::with_capacity(READ_SIZE) }
    }

    pub fn are_open(&self) -> bool {
        self.streams.iter().any(Option::is_some)
    }

    /// Waits up to `timeout` for output, or for one of `others` to become readable. Passes any
    /// output to `on_output`, and writes as much pending input as fits.
    pub fn pump(
        &mut self,
        others: [Option<BorrowedFd<'_>>; 2],
        timeout: Duration,
        on_output: &mut dyn FnMut(Stream, &[u8]),
    ) -> Pumped {
        let [output, error] = self.streams.each_ref().map(|pipe| pipe.as_ref().map(AsFd::as_fd));
        let unsent = self.input.as_ref().filter(|input| !input.unsent.is_empty());
        let readable = [output, error, others[0], others[1]];
        let ready = poll(readable, unsent.map(|input| input.writer.as_fd()), timeout);
        for (index, stream) in [Stream::Output, Stream::Error].into_iter().enumerate() {
            let Some(pipe) = self.streams[index].as_mut().filter(|_| ready[index]) else {
                continue;
            };
            self.chunk.clear();
            match rustix::io::read(pipe, spare_capacity(&mut self.chunk)) {
                Ok(1..) => on_output(stream, &self.chunk),
                Err(rustix::io::Errno::INTR) => {}
                // The pipe has reached its end, or has failed.
                _ => self.streams[index] = None,
            }
        }
        self.input.iter_mut().for_each(StdinPipe::flush);
        Pumped { had_output: ready[0] || ready[1], others: [ready[2], ready[3]] }
    }
}

/// Waits, and returns which of `readable` have something to read or have closed. Room in `writable`
/// also ends the wait.
fn poll(
    readable: [Option<BorrowedFd<'_>>; 4],
    writable: Option<BorrowedFd<'_>>,
    timeout: Duration,
) -> [bool; 4] {
    let reads = readable.iter().flatten().map(|&fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
    let write = writable.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::OUT));
    let mut polled = Vec::with_capacity(readable.len() + 1);
    polled.extend(reads.chain(write));
    // After a signal nothing is marked as ready, and the caller's loop goes round again.
    let _ = rustix::event::poll(&mut polled, Timespec::try_from(timeout).ok().as_ref());
    // `polled` has no entries for absent descriptors, so only those that are present take a mark.
    let mut marks = polled.iter().map(|entry| !entry.revents().is_empty());
    readable.map(|fd| fd.is_some() && marks.next() == Some(true))
}

/// A worker's standard input.
pub struct StdinPipe {
    writer: PipeWriter,
    /// A copy of the worker's end, which shows how much the worker has not read yet.
    reader: PipeReader,
    /// The bytes that did not fit into the pipe yet.
    unsent: Vec<u8>,
}

impl StdinPipe {
    /// Creates the pipe, and also returns the worker's end.
    pub fn new() -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&writer, true)?;
        Ok((Self { writer, reader: reader.try_clone()?, unsent: Vec::new() }, reader))
    }

    pub fn send(&mut self, text: &str) {
        self.unsent.extend(text.as_bytes());
        self.flush();
    }

    fn flush(&mut self) {
        if !self.unsent.is_empty() {
            let written = self.writer.write(&self.unsent).unwrap_or(0);
            self.unsent.drain(..written);
        }
    }

    pub fn inode(&self) -> Option<u64> {
        rustix::fs::fstat(&self.reader).ok().map(|pipe| pipe.st_ino)
    }

    pub fn is_all_read(&self) -> bool {
        self.unsent.is_empty() && rustix::io::ioctl_fionread(&self.reader).unwrap_or(0) == 0
    }
}
