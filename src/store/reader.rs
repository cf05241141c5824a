//! Reads the stored records of an index, in any order.
//!
//! The index knows where the record of each *slot* (trial number) lies. A reader fetches that frame
//! through a cache of pages, and decodes it.

use super::frame::{self, Unreadable};
use super::pages::Pages;
use super::{Index, Record, newer_record};
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::{RecordedCurve, Status, add_nested_numbers};

pub struct RecordReader<'a> {
    index: &'a Index<'a>,
    pages: Pages<'a>,
    frame: Vec<u8>,
    scratch: Vec<u8>,
    /// The record that was read last. It is lent out, because a record is large to move.
    latest: Option<Record>,
}

impl Index<'_> {
    pub fn reader(&self) -> RecordReader<'_> {
        let pages = Pages::new(&self.journals);
        RecordReader { index: self, pages, frame: Vec::new(), scratch: Vec::new(), latest: None }
    }

    /// Whether a stored trial ran before its solver was asked to record curves, and should run
    /// again to get them. A trial that has failed or timed out might not give the same result.
    pub fn lacks_curves(&self, slot: usize) -> bool {
        let lacks = |Record { outcome, .. }: Record| {
            let is_repeatable = !matches!(outcome.status, Status::Failed | Status::Timeout);
            // Before 0.2.0, a simulated fitness was recorded as a total, and without its exact value.
            let has = |name| outcome.details.curves.iter().any(|curve| curve.name == name);
            let has_totals = outcome.samples.is_some()
                && has("best_fitness")
                && !has(RecordedCurve::EXACT_FITNESS);
            is_repeatable && (outcome.details.curves.is_empty() || has_totals)
        };
        self.trial(slot).0.solver.traits.records
            && self.reader().get(slot).is_ok_and(|record| record.is_some_and(lacks))
    }

    /// Whether the trial in `slot` is stored as failed after fewer attempts than its solver's
    /// `retries` now allow.
    pub fn has_retries_left(&self, slot: usize) -> bool {
        let retries = || self.trial(slot).0.solver.needs.retries;
        let has_some_left =
            |record: Record| record.attempts <= retries() && record.outcome.may_pass_on_retry();
        self.has_failed(slot)
            && retries() > 0
            && self.reader().get(slot).is_ok_and(|record| record.is_some_and(has_some_left))
    }
}

impl RecordReader<'_> {
    /// The record in `slot`, or `None` if that trial is not stored.
    pub fn get(&mut self, slot: usize) -> Result<Option<Record>> {
        self.get_for(self.index.trial(slot).0, slot)?;
        Ok(self.latest.take())
    }

    /// Like [`RecordReader::get`], with the gap to the best known value of `series`. Two problems
    /// can share a slot and still have different best known values.
    pub fn get_for(&mut self, series: Series<'_>, slot: usize) -> Result<Option<&Record>> {
        self.latest = None;
        let Some(location) = self.index.location(slot) else { return Ok(None) };
        let path = &self.index.journals[location.journal()];
        let changed =
            || Error::Failed(format!("{} changed while it was read; try again", path.display()));
        self.pages.read_frame(location, &mut self.frame).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => changed(),
            _ => Error::reading(path, &error),
        })?;
        self.latest = match frame::decode(&self.frame, &mut self.scratch) {
            Ok(entry) => entry.into_record(),
            Err(Unreadable::Newer) => return Err(newer_record(path)),
            Err(Unreadable::Damaged) => None,
        };
        // Another process may have rewritten the journal, and put another record here.
        let (indexed, repetition) = self.index.trial(slot);
        let is_wanted = |record: &&mut Record| {
            record.repetition == repetition && record.series == indexed.key()
        };
        let record = self.latest.as_mut().filter(is_wanted).ok_or_else(changed)?;
        record.fill_in_gap(series);
        // Before format 3, which records inputs, a nested result was stored only as text.
        if record.inputs.is_none() {
            add_nested_numbers(&record.outcome.details.texts, &mut record.outcome.extras);
        }
        Ok(Some(record))
    }
}
