//! A cache of pages of the journals, through which records are read.
//!
//! Trials are stored in the order in which they ran, a few repetitions of every solver at a time.
//! They are read solver by solver, so reading jumps around in the file and returns to the same
//! pages.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

/// The size of a page, in bytes.
const PAGE: u64 = 8192;
/// Each page has one place in the cache. The count is prime, so that regular jumps spread out.
const PAGES: usize = 1021;
const NO_PAGE: u64 = u64::MAX;

/// A journal's number and an offset in it. It is packed into 62 bits, since an index has one for
/// each trial and needs the other two bits for itself.
#[derive(Clone, Copy, PartialEq)]
pub struct Location {
    pub bits: u64,
}

impl Location {
    const OFFSET_BITS: u32 = 42;

    pub fn new(journal: usize, offset: u64) -> Self {
        Self { bits: (journal as u64) << Self::OFFSET_BITS | offset }
    }

    pub fn journal(self) -> usize {
        (self.bits >> Self::OFFSET_BITS) as usize
    }

    fn offset(self) -> u64 {
        self.bits % (1 << Self::OFFSET_BITS)
    }
}

pub struct Pages<'a> {
    journals: &'a [PathBuf],
    /// The journal that was read last, and its number. There may be too many to open them all.
    open: Option<(usize, File)>,
    /// Each page's number among those of all journals, and its bytes.
    pages: Vec<(u64, Vec<u8>)>,
}

impl<'a> Pages<'a> {
    pub fn new(journals: &'a [PathBuf]) -> Self {
        Self { journals, open: None, pages: vec![(NO_PAGE, Vec::new()); PAGES] }
    }

    /// Fills `frame` from `location` up to the next zero.
    pub fn read_frame(&mut self, mut location: Location, frame: &mut Vec<u8>) -> io::Result<()> {
        frame.clear();
        loop {
            let (number, page) = &mut self.pages[(location.bits / PAGE % PAGES as u64) as usize];
            // The bits include the journal, so each page of each journal has its own number.
            if *number != location.bits / PAGE {
                let journal = location.journal();
                let (_, file) = match &mut self.open {
                    Some(open) if open.0 == journal => open,
                    other => other.insert((journal, File::open(&self.journals[journal])?)),
                };
                file.seek(SeekFrom::Start(location.offset() / PAGE * PAGE))?;
                page.clear();
                page.reserve_exact(PAGE as usize);
                file.take(PAGE).read_to_end(page)?;
                *number = location.bits / PAGE;
            }
            let rest = page.get((location.bits % PAGE) as usize..).unwrap_or_default();
            let end = memchr::memchr(0, rest);
            frame.extend_from_slice(&rest[..end.unwrap_or(rest.len())]);
            if end.is_some() || rest.is_empty() {
                return Ok(());
            }
            location.bits += rest.len() as u64;
        }
    }
}
