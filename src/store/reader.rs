//! Reads the records of an index, in any order.

use super::format_2::Entry;
use super::frame::{self, Unreadable};
use super::pages::Pages;
use super::{Index, Record, newer_record};
use crate::error::{Error, Result};

pub struct Reader<'a> {
    index: &'a Index<'a>,
    pages: Pages<'a>,
    frame: Vec<u8>,
}

impl<'a> Reader<'a> {
    pub(super) fn of(index: &'a Index<'a>) -> Self {
        Self { index, pages: Pages::new(&index.journals), frame: Vec::new() }
    }

    pub fn get(&mut self, slot: usize) -> Result<Option<Record>> {
        let Some(location) = self.index.location(slot) else { return Ok(None) };
        let path = &self.index.journals[location.journal()];
        let changed =
            || Error::Failed(format!("{} changed while it was read; try again", path.display()));
        self.pages.read_frame(location, &mut self.frame).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => changed(),
            _ => Error::reading(path, &error),
        })?;
        match frame::decode(&mut self.frame).map(Entry::into_record) {
            Ok(Some(mut record)) => {
                // Another process may have rewritten the journal, and put another record here.
                let (series, repetition) = self.index.trial(slot);
                let is_wanted = record.repetition == repetition && record.series == series.key();
                record.outcome.gap = series.instance.gap(record.outcome.cost);
                is_wanted.then_some(Some(record)).ok_or_else(changed)
            }
            Err(Unreadable::Newer) => Err(newer_record(path)),
            Ok(None) | Err(Unreadable::Damaged) => Err(changed()),
        }
    }
}
