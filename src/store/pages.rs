//! A cache of a journal's pages. Trials are stored round by round and read series by series.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::path::Path;

const PAGE: u64 = 8192;
const PAGES: usize = 1021;
const NO_PAGE: u64 = u64::MAX;

pub struct Pages<'a> {
    path: &'a Path,
    file: Option<File>,
    /// Each page's number in the file, and its bytes.
    pages: Vec<(u64, Vec<u8>)>,
}

impl<'a> Pages<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, file: None, pages: vec![(NO_PAGE, Vec::new()); PAGES] }
    }

    /// Fills `frame` from `offset` up to the next zero.
    pub fn read_frame(&mut self, mut offset: u64, frame: &mut Vec<u8>) -> io::Result<()> {
        frame.clear();
        loop {
            let (number, page) = &mut self.pages[(offset / PAGE % PAGES as u64) as usize];
            if *number != offset / PAGE {
                let file = match &mut self.file {
                    Some(file) => file,
                    none => none.insert(File::open(self.path)?),
                };
                file.seek(SeekFrom::Start(offset / PAGE * PAGE))?;
                page.clear();
                page.reserve_exact(PAGE as usize);
                file.take(PAGE).read_to_end(page)?;
                *number = offset / PAGE;
            }
            let mut rest = page.get((offset % PAGE) as usize..).unwrap_or_default();
            let length = rest.read_until(0, frame)?;
            if length == 0 || frame.pop_if(|last| *last == 0).is_some() {
                return Ok(());
            }
            offset += length as u64;
        }
    }
}
