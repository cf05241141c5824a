//! A program's three streams, none of which may ever block the supervisor.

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
    /// In the order of [`Stream`]; `None` once closed.
    streams: [Option<PipeReader>; 2],
    pub input: Option<Input>,
    chunk: Vec<u8>,
}

/// What a [`Pipes::pump`] has found.
pub struct Pumped {
    pub had_output: bool,
    /// Whether each of the other descriptors is readable.
    pub others: [bool; 2],
}

impl Pipes {
    pub fn new(streams: [PipeReader; 2], input: Option<Input>) -> Self {
        Self { streams: streams.map(Some), input, chunk: Vec::with_capacity(READ_SIZE) }
    }

    pub fn are_open(&self) -> bool {
        self.streams.iter().any(Option::is_some)
    }

    /// Waits for output, for one of `others` or for `timeout`. Hands what came to `take`, and
    /// writes what input it can.
    pub fn pump(
        &mut self,
        others: [Option<BorrowedFd<'_>>; 2],
        timeout: Duration,
        take: &mut dyn FnMut(Stream, &[u8]),
    ) -> Pumped {
        let [output, error] = self.streams.each_ref().map(|pipe| pipe.as_ref().map(AsFd::as_fd));
        let unsent = self.input.as_ref().filter(|input| !input.unsent.is_empty());
        let readable = [output, error, others[0], others[1]];
        let ready = poll(readable, unsent.map(|input| input.writer.as_fd()), timeout);
        for (place, stream) in [Stream::Output, Stream::Error].into_iter().enumerate() {
            let Some(pipe) = self.streams[place].as_mut().filter(|_| ready[place]) else {
                continue;
            };
            self.chunk.clear();
            match rustix::io::read(pipe, spare_capacity(&mut self.chunk)) {
                Ok(1..) => take(stream, &self.chunk),
                Err(rustix::io::Errno::INTR) => {}
                _ => self.streams[place] = None,
            }
        }
        self.input.iter_mut().for_each(Input::flush);
        Pumped { had_output: ready[0] || ready[1], others: [ready[2], ready[3]] }
    }
}

/// Which of `readable` have something to read, or have closed. Room in `writable` ends the wait too.
fn poll(
    readable: [Option<BorrowedFd<'_>>; 4],
    writable: Option<BorrowedFd<'_>>,
    timeout: Duration,
) -> [bool; 4] {
    let reads = readable.iter().flatten().map(|&own| PollFd::from_borrowed_fd(own, PollFlags::IN));
    let write = writable.map(|own| PollFd::from_borrowed_fd(own, PollFlags::OUT));
    let mut polled = Vec::with_capacity(readable.len() + 1);
    polled.extend(reads.chain(write));
    // After a signal nothing is marked as ready, and the caller's loop goes round again.
    let _ = rustix::event::poll(&mut polled, Timespec::try_from(timeout).ok().as_ref());
    let mut marks = polled.iter().map(|entry| !entry.revents().is_empty());
    readable.map(|own| own.is_some() && marks.next() == Some(true))
}

/// A worker's standard input.
pub struct Input {
    writer: PipeWriter,
    /// A copy of the worker's end, which shows what it has not read yet.
    reader: PipeReader,
    unsent: Vec<u8>,
}

impl Input {
    /// Also returns the worker's end.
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
