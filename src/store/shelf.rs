//! The main journal's trials by their keys, for a search that has no plan of them beforehand.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::format_2::EntryStart;
use super::format_3::Observed;
use super::frame;
use super::input_sets::InputSets;
use super::journal::{self, Appender, Extent};
use super::pages::{Location, Pages};
use super::{JOURNAL, Record, Store};
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::Status;

pub struct Shelf {
    journal: [PathBuf; 1],
    extent: Extent,
    written_sets: HashSet<u64>,
    /// By the key of the series and the repetition.
    places: HashMap<(u64, u32), (Location, Status, Option<u64>)>,
}

impl Store {
    /// Indexing the store has dealt with damage, and with what is newer.
    pub fn shelf(&self) -> Result<Shelf> {
        let (journal, mut places) = (self.folder.join(JOURNAL), HashMap::new());
        let mut sets = InputSets::new(self.standard_of_last_run()?);
        let extent = journal::for_each_frame(&journal, |offset, bytes| {
            let (trial, inputs) = match frame::decode_start(bytes) {
                Ok(EntryStart::Trial(trial)) => (trial, None),
                Ok(EntryStart::DetailedTrial(start) | EntryStart::TimedTrial(start)) => {
                    (start.trial, None)
                }
                Ok(EntryStart::ObservedTrial(Observed { inputs, trial })) => {
                    (trial.trial, Some(inputs))
                }
                Ok(EntryStart::InputSet(set)) => {
                    if sets.read(set, true) {
                        places.retain(|_, place: &mut (_, _, _)| sets.admit(place.2));
                    }
                    return Ok(());
                }
                Ok(EntryStart::Header { .. }) | Err(_) => return Ok(()),
            };
            if !sets.admit(inputs) {
                return Ok(());
            }
            let new = (Location::new(0, offset), Status::from(trial.status), inputs);
            // As in an index, the later record counts unless it alone has failed.
            let own = places.entry((trial.series, trial.repetition)).or_insert(new);
            if new.1 != Status::Failed || own.1 == Status::Failed {
                *own = new;
            }
            Ok(())
        })?;
        Ok(Shelf { journal: [journal], extent, written_sets: sets.written, places })
    }
}

impl Shelf {
    pub fn appender(&self) -> Result<Appender> {
        let mut appender = Appender::open(&self.journal[0], self.extent)?;
        appender.written_sets.clone_from(&self.written_sets);
        Ok(appender)
    }

    pub fn reader(&self) -> ShelfReader<'_> {
        ShelfReader { shelf: self, pages: Pages::new(&self.journal) }
    }
}

pub struct ShelfReader<'a> {
    shelf: &'a Shelf,
    pages: Pages<'a>,
}

impl ShelfReader<'_> {
    pub fn get(&mut self, series: Series<'_>, repetition: u32) -> Result<Option<Record>> {
        let Some(&(location, ..)) = self.shelf.places.get(&(series.key(), repetition)) else {
            return Ok(None);
        };
        let (path, mut bytes) = (&self.shelf.journal[0], Vec::new());
        self.pages
            .read_frame(location, &mut bytes)
            .map_err(|error| Error::reading(path, &error))?;
        match journal::read_whole(path, &mut bytes)? {
            journal::Content::Trial(record) => Ok(Some(*record)),
            _ => Err(journal::other_writer(path)),
        }
    }
}
