//! The messages between a thread of trialgrid and the worker that serves a Python class.
//!
//! A message starts with two numbers of 8 bytes: the length of the rest, and in an answer the
//! worker's CPU time in nanoseconds. Lists follow, each after its type and its length in bytes. In
//! a request the type is the letter `t` for a text, `q` for whole numbers or `d` for floats, and
//! the first list is the request's name. In an answer every list holds floats, or the only list
//! holds JSON. An answer without any list says that the class has raised an exception.
//! `trialgrid_class_server.py` is the other end.

use std::time::Duration;

const WORD: usize = 8;
pub const HEADER_BYTES: usize = 2 * WORD;

/// A request that is being written.
pub struct ClassRequest(Vec<u8>);

impl ClassRequest {
    /// `name` is that of the Python method which answers it.
    pub fn new(name: &str) -> Self {
        let mut bytes = Vec::with_capacity(1024);
        bytes.resize(HEADER_BYTES, 0);
        Self(bytes).text(name)
    }

    pub fn text(self, text: &str) -> Self {
        self.list(b't', |bytes| bytes.extend(text.as_bytes()))
    }

    pub fn wholes(self, numbers: impl IntoIterator<Item = i64>) -> Self {
        self.list(b'q', |bytes| {
            numbers.into_iter().for_each(|number| bytes.extend(number.to_ne_bytes()))
        })
    }

    pub fn floats(self, numbers: impl IntoIterator<Item = f64>) -> Self {
        self.list(b'd', |bytes| {
            numbers.into_iter().for_each(|number| bytes.extend(number.to_ne_bytes()))
        })
    }

    fn list(mut self, letter: u8, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        self.0.extend(u64::from(letter).to_ne_bytes());
        // This leaves room for the length, which is known only after writing.
        self.0.extend([0; WORD]);
        let start = self.0.len();
        write(&mut self.0);
        let length = (self.0.len() - start) as u64;
        self.0[start - WORD..start].copy_from_slice(&length.to_ne_bytes());
        self
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        let length = (self.0.len() - HEADER_BYTES) as u64;
        self.0[..WORD].copy_from_slice(&length.to_ne_bytes());
        self.0
    }
}

/// An answer, as far as it has been read.
#[derive(Default)]
pub struct ClassAnswer(pub Vec<u8>);

impl ClassAnswer {
    /// Returns the number of 8 bytes at `offset`, if it has arrived.
    fn word(&self, offset: usize) -> Option<u64> {
        self.0.get(offset..)?.first_chunk().copied().map(u64::from_ne_bytes)
    }

    pub fn is_complete(&self) -> bool {
        let arrived = self.0.len().checked_sub(HEADER_BYTES);
        arrived.zip(self.word(0)).is_some_and(|(arrived, length)| arrived as u64 >= length)
    }

    pub fn cpu_time(&self) -> Duration {
        Duration::from_nanos(self.word(WORD).unwrap_or(0))
    }

    /// The bytes of each list.
    pub fn lists(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = HEADER_BYTES;
        std::iter::from_fn(move || {
            let length = self.word(start + WORD)? as usize;
            let list = self.0.get(start + 2 * WORD..)?.get(..length)?;
            start += 2 * WORD + length;
            Some(list)
        })
    }

    /// Returns the first `N` lists as floats.
    pub fn floats<const N: usize>(&self) -> [Vec<f64>; N] {
        let mut lists = self.lists();
        std::array::from_fn(|_| floats_in(lists.next()))
    }

    pub fn last_floats(&self) -> Vec<f64> {
        floats_in(self.lists().last())
    }
}

fn floats_in(list: Option<&[u8]>) -> Vec<f64> {
    let (words, _) = list.unwrap_or_default().as_chunks();
    words.iter().copied().map(f64::from_ne_bytes).collect()
}
