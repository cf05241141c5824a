//! The socket between a thread of trialgrid and its supervisor, the helper process that runs the
//! thread's programs. Both ends use this type.
//!
//! A message is its length as 8 little-endian bytes, followed by its postcard encoding.
//! `messages.rs` defines the messages.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;

const READ_SIZE: usize = 64 << 10;

pub struct Channel {
    socket: UnixStream,
    /// The buffer for one read.
    chunk: Vec<u8>,
    /// The bytes that have been read but not yet decoded.
    received: Vec<u8>,
}

impl Channel {
    pub fn new(socket: UnixStream) -> Self {
        Self { socket, chunk: vec![0; READ_SIZE], received: Vec::new() }
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(512);
        // This leaves room for the length, which is known only after encoding.
        bytes.resize(8, 0);
        let mut bytes = postcard::to_extend(message, bytes).map_err(io::Error::other)?;
        let length = bytes.len() as u64 - 8;
        bytes[..8].copy_from_slice(&length.to_le_bytes());
        self.socket.write_all(&bytes)
    }

    /// Returns the next message, or `None` if it has not fully arrived. Reads at most once, and so
    /// blocks for no longer than the socket's timeout.
    pub fn try_receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        if self.end_of_message().is_none() {
            match self.socket.read(&mut self.chunk) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(length) => self.received.extend(&self.chunk[..length]),
                Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => {}
                Err(error) => return Err(error),
            }
        }
        let Some(end) = self.end_of_message() else { return Ok(None) };
        let message = postcard::from_bytes(&self.received[8..end]).map_err(io::Error::other)?;
        self.received.drain(..end);
        Ok(Some(message))
    }

    /// Returns where the first message in `received` ends, if all of it has arrived.
    fn end_of_message(&self) -> Option<usize> {
        let end = 8 + u64::from_le_bytes(*self.received.first_chunk()?) as usize;
        (end <= self.received.len()).then_some(end)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        loop {
            if let Some(message) = self.try_receive()? {
                return Ok(message);
            }
        }
    }

    /// Returns the descriptor, for polling. While a trial runs, the thread sends only answers that
    /// the supervisor has asked for, so at other times in a trial "readable" means "closed".
    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    /// Whether a short message can be sent without waiting.
    pub fn has_room(&self) -> bool {
        let mut polled = [PollFd::new(&self.socket, PollFlags::OUT)];
        poll(&mut polled, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
    }

    pub fn close(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
