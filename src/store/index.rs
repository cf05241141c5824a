//! Which trials of a plan are stored, and where in the journals their records lie.
//!
//! An index is made by reading the start of every record once. It gives each distinct trial a
//! number, its *slot*, and keeps eight bytes for each. The runner, the analysis and the tuner all
//! name trials by their slots. A *series* is one solver configuration on one instance, and a trial
//! is one repetition of a series. A record names its series only by a key, which is a hash of its
//! content.
//!
//! The record of a user's program also refers to the set of input files that the program has read.
//! It does not count once one of those has changed.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::folders::Folders;
use super::format_2::{EntryStart, TrialStart};
use super::format_3::{Observed, Retried};
use super::frame::{self, Unreadable};
use super::input_sets::{InputCheck, InputSets};
use super::journal::{self, Appender, Extent, RecordBatch, WRITE_SIZE};
use super::newer_record;
use super::pages::Location;
use super::record::Record;
use super::slots::SlotTable;
use crate::error::Result;
use crate::experiment::{Plan, Series};
use crate::model::metric::PROOF;
use crate::model::{Status, add_nested_numbers};
use crate::observed::{InputSet, ObservedInput};
use crate::text::{plural, warn};

/// The location of a trial that is not stored.
const ABSENT: u64 = u64::MAX;
/// This bit is set in the location of a failed trial.
const FAILED: u64 = 1 << 62;
/// The position, among an index's journals, of the one to which it appends.
const WRITABLE: usize = 0;

pub struct Index<'a> {
    pub plan: &'a Plan,
    pub(super) slot_table: SlotTable<'a>,
    /// The bits of each slot's [`Location`].
    locations: Vec<u64>,
    /// The id of each slot's set of inputs. It is empty for a plan without programs.
    inputs: Vec<Option<u64>>,
    pub input_sets: InputSets,
    /// The number of records whose inputs have changed, or that another trial may have altered.
    pub outdated_records: u64,
    pub(super) journals: Vec<PathBuf>,
    pub folders: Folders,
    /// How far the writable journal has been read.
    pub(super) extent: Extent,
    /// The further metrics that the plan's commands have reported.
    pub extras: BTreeSet<String>,
    /// The names under which the commands have reported text.
    pub texts: BTreeSet<String>,
    /// Under a stopping rule (`[stop]`), how many trials of the current rounds are not done yet.
    waiting: Option<usize>,
    pub damaged_frames: u64,
    /// The number of records that the plan has no trial for, or that later records replace.
    pub spare_records: u64,
    /// The keys of the stored series that the plan does not have.
    pub spare_series: HashSet<u64>,
}

impl<'a> Index<'a> {
    /// Reads `journals`, none of which need exist. New trials will go to the first.
    pub(super) fn scan(
        journals: Vec<PathBuf>,
        folders: Folders,
        plan: &'a Plan,
        slot_table: SlotTable<'a>,
        input_check: InputCheck,
    ) -> Result<Self> {
        let mut index = Self {
            plan,
            locations: Vec::new(),
            inputs: Vec::new(),
            input_sets: InputSets::new(input_check),
            outdated_records: 0,
            slot_table,
            journals: journals.clone(),
            folders,
            extent: Extent::default(),
            waiting: None,
            extras: BTreeSet::new(),
            texts: BTreeSet::new(),
            damaged_frames: 0,
            spare_records: 0,
            spare_series: HashSet::new(),
        };
        index.make_room();
        let mut scratch = Vec::new();
        // The writable journal is read last. Trials that another process moves there meanwhile are
        // then met either before or after the move.
        for number in (1..journals.len()).chain([WRITABLE]) {
            index.extent = journal::for_each_frame(&journals[number], |offset, frame| {
                index.add_frame(Location::new(number, offset), frame, &mut scratch)
            })?;
        }
        Ok(index)
    }

    /// Gives each slot of the table its entries.
    fn make_room(&mut self) {
        self.locations.resize(self.slot_table.len(), ABSENT);
        if self.plan.has_commands() {
            self.inputs.resize(self.slot_table.len(), None);
        }
    }

    /// Returns the slot of a trial that a search asks for. The index must be one that
    /// [`Store::growing_index`](super::Store::growing_index) has made.
    pub fn request(&mut self, series: Series<'a>, repetition: u32) -> usize {
        let slot = self.slot_table.request(series, repetition);
        self.make_room();
        slot
    }

    fn add_frame(&mut self, location: Location, frame: &[u8], scratch: &mut Vec<u8>) -> Result<()> {
        let (path, is_empty) = (&self.journals[location.journal()], frame.is_empty());
        match frame::decode_start(frame, scratch) {
            Ok(EntryStart::Header { format_version }) => {
                journal::check_version(path, format_version)?;
            }
            Ok(EntryStart::Trial(trial)) => self.add_trial(location, &trial, &[], None),
            Ok(EntryStart::DetailedTrial(start) | EntryStart::TimedTrial(start)) => {
                self.add_trial(location, &start.trial, &start.texts, None);
            }
            Ok(EntryStart::ObservedTrial(Observed { inputs, trial: start })) => {
                self.add_trial(location, &start.trial, &start.texts, Some(inputs));
            }
            Ok(EntryStart::RetriedTrial(Retried { inputs, trial: start, .. })) => {
                self.add_trial(location, &start.trial, &start.texts, inputs);
            }
            Ok(EntryStart::InputSet(set)) => {
                if self.input_sets.read(set, location.journal() == WRITABLE) {
                    self.forget_altered_trials();
                }
            }
            Err(Unreadable::Damaged) => self.damaged_frames += u64::from(!is_empty),
            Err(Unreadable::Newer) => return Err(newer_record(path)),
        }
        Ok(())
    }

    fn add_trial(
        &mut self,
        location: Location,
        trial: &TrialStart<'_>,
        texts: &[(&str, &str)],
        inputs: Option<u64>,
    ) {
        let learn = |known: &mut BTreeSet<String>, name: &str| {
            if !known.contains(name) {
                known.insert(name.to_owned());
            }
        };
        let slot = self.slot_table.find_or_add(trial.series, trial.repetition);
        // A growing table has just given this trial a new slot.
        if slot == Some(self.slots()) {
            self.make_room();
        }
        if let Some(slot) = slot.filter(|_| !self.input_sets.admit(inputs)) {
            self.outdated_records += 1;
            // An older record without observed inputs must not take this one's place.
            if self.inputs_id(slot).is_none() {
                self.locations[slot] = ABSENT;
            }
            return;
        }
        // If the slot is filled already, one of the two records is spare.
        self.spare_records += u64::from(slot.is_none_or(|slot| self.has(slot)));
        if let Some(slot) = slot {
            // `PROOF` marks an answer as proved optimal, and is no metric.
            let extras = trial.extras.iter().filter(|(name, _)| *name != PROOF);
            extras.for_each(|(name, _)| learn(&mut self.extras, name));
            texts.iter().for_each(|(name, _)| learn(&mut self.texts, name));
            // Before format 3, which records inputs, a nested result was stored only as text.
            if inputs.is_none() && texts.iter().any(|(_, text)| text.starts_with('{')) {
                let texts = texts.iter().map(|&(name, text)| (name.into(), text.into()));
                let extras = trial.extras.iter().map(|&(name, value)| (name.into(), value));
                let mut extras = extras.collect();
                add_nested_numbers(&Vec::from_iter(texts), &mut extras);
                self.extras.extend(extras.into_iter().map(|(name, _)| name));
            }
            self.set(slot, location, trial.status.into(), inputs);
        } else if self.slot(trial.series, 1).is_none() {
            // The plan lacks the whole series, and not just this repetition.
            self.spare_series.insert(trial.series);
        }
    }

    /// Notes a record. It replaces an earlier one, but a failure never replaces a success.
    fn set(&mut self, slot: usize, location: Location, status: Status, inputs: Option<u64>) {
        if status != Status::Failed {
            self.locations[slot] = location.bits;
        } else if !self.has(slot) || self.has_failed(slot) {
            self.locations[slot] = location.bits | FAILED;
        } else {
            return;
        }
        self.inputs.get_mut(slot).into_iter().for_each(|id| *id = inputs);
    }

    /// Forgets the trials that shared a process of a program which has turned out to keep state.
    fn forget_altered_trials(&mut self) {
        for (location, inputs) in self.locations.iter_mut().zip(&mut self.inputs) {
            if !self.input_sets.admit(*inputs) {
                (*location, *inputs) = (ABSENT, None);
                self.outdated_records += 1;
            }
        }
    }

    /// The id of the set of a stored trial's inputs, if it has one.
    pub fn inputs_id(&self, slot: usize) -> Option<u64> {
        self.inputs.get(slot).copied().flatten().filter(|_| self.has(slot))
    }

    /// Whether the files of a stored trial were observed.
    pub fn is_observed(&self, slot: usize) -> bool {
        self.inputs_id(slot).is_some_and(|id| self.input_sets.is_observed(id))
    }

    pub fn input_set(&self, slot: usize) -> Option<&Arc<InputSet>> {
        self.input_sets.get(self.inputs_id(slot)?)
    }

    pub(super) fn inputs_ids(&self) -> HashSet<u64> {
        (0..self.inputs.len()).filter_map(|slot| self.inputs_id(slot)).collect()
    }

    /// The inputs of all stored trials, in no order. An input may come several times.
    pub fn observed_inputs(&self) -> impl Iterator<Item = &ObservedInput> {
        self.input_sets.inputs_of(self.inputs_ids())
    }

    pub(super) fn location(&self, slot: usize) -> Option<Location> {
        self.has(slot).then(|| Location { bits: self.locations[slot] & !FAILED })
    }

    /// A number that grows with the order in which the trials of one journal were stored.
    pub fn position(&self, slot: usize) -> Option<u64> {
        self.location(slot).map(|location| location.bits)
    }

    /// Whether `record`, which lies at `offset` in the writable journal, is one of the plan's
    /// results.
    pub(super) fn uses(&self, record: &Record, offset: u64) -> bool {
        let slot = self.slot(record.series, record.repetition);
        slot.and_then(|slot| self.location(slot)) == Some(Location::new(WRITABLE, offset))
    }

    pub fn warn_of_damage(&self) {
        if self.damaged_frames > 0 {
            warn(&format!(
                "{} has {}. The rest is intact, and `run` does the trials that are missing; \
                 `trialgrid prune` removes the damage",
                self.journals[WRITABLE].display(),
                plural(self.damaged_frames, "damaged record")
            ));
        }
    }

    /// The slots of all repetitions of `series`. The range is empty if the plan lacks the series.
    pub fn slots_of(&self, series: Series<'_>) -> std::ops::Range<usize> {
        let first = self.slot(series.key(), 1);
        first.map_or(0..0, |first| first..first + self.plan.repetitions as usize)
    }

    pub fn slot(&self, series_key: u64, repetition: u32) -> Option<usize> {
        self.slot_table.find(series_key, repetition)
    }

    /// The series and the repetition of a slot.
    pub fn trial(&self, slot: usize) -> (Series<'a>, u32) {
        self.slot_table.trial(slot)
    }

    /// Whether the plan has the trial in `slot`. A search has only those that it has asked for.
    pub fn is_planned(&self, slot: usize) -> bool {
        self.slot_table.is_known(slot)
    }

    /// The series in the order of their slots. It is empty for a growing index.
    pub fn planned_series(&self) -> Arc<[Series<'a>]> {
        self.slot_table.planned_series()
    }

    /// How many bytes of the writable journal it has read or written.
    pub fn journal_length(&self) -> u64 {
        self.extent.file
    }

    /// How many slots there are.
    pub fn slots(&self) -> usize {
        self.locations.len()
    }

    pub fn has(&self, slot: usize) -> bool {
        self.locations[slot] != ABSENT
    }

    pub fn has_failed(&self, slot: usize) -> bool {
        self.has(slot) && self.locations[slot] & FAILED != 0
    }

    /// How many trials are stored.
    pub fn done(&self) -> usize {
        (0..self.slots()).filter(|&slot| self.has(slot)).count()
    }

    /// Forgets the trials that a stopping rule has not `used`. It is still `waiting` for some more.
    pub fn keep_only(&mut self, used: &[bool], waiting: usize) {
        self.locations
            .iter_mut()
            .zip(used)
            .filter(|(_, is_used)| !**is_used)
            .for_each(|(location, _)| *location = ABSENT);
        self.waiting = Some(waiting);
    }

    /// How many trials are known to be needed and are not done.
    pub fn missing(&self) -> usize {
        self.waiting.unwrap_or_else(|| self.slots() - self.done())
    }

    pub fn failed(&self) -> usize {
        (0..self.slots()).filter(|&slot| self.has_failed(slot)).count()
    }

    /// How many first repetitions every series has. A stopping rule keeps only complete rounds, so
    /// after [`Index::keep_only`] no repetition is ruled out. It is not meant for a growing index.
    pub fn complete_rounds(&self) -> u32 {
        if self.waiting.is_some() {
            return self.plan.repetitions;
        }
        let mut rounds = self.plan.repetitions as usize;
        for series in self.locations.chunks(rounds) {
            rounds = series[..rounds].iter().take_while(|&&bits| bits != ABSENT).count();
            if rounds == 0 {
                break;
            }
        }
        rounds as u32
    }

    /// Opens the writable journal for more trials.
    pub fn appender(&mut self) -> Result<Appender> {
        let mut appender = Appender::open(&self.journals[WRITABLE], self.extent)?;
        appender.written_sets.clone_from(&self.input_sets.written);
        self.extent = appender.extent();
        Ok(appender)
    }

    /// Stores `batch`, and returns how many trials it had.
    pub fn append(&mut self, batch: &RecordBatch, appender: &mut Appender) -> Result<usize> {
        let start = appender.write_batch(batch)?;
        batch.input_sets.iter().for_each(|set| self.input_sets.add_new(set));
        for trial in &batch.trials {
            self.set(
                trial.slot,
                Location::new(WRITABLE, start + trial.start),
                trial.status,
                trial.inputs,
            );
        }
        self.extras.extend(batch.extras.iter().cloned());
        self.texts.extend(batch.texts.iter().cloned());
        self.extent = appender.extent();
        Ok(batch.trials.len())
    }

    /// Gives the trial in `slot` the folder of the one that `source` has in `source_slot`.
    pub fn copy_folder(&self, slot: usize, source: &Index<'_>, source_slot: usize) -> Result<()> {
        let [(series, repetition), (old, _)] = [self.trial(slot), source.trial(source_slot)];
        match series.solver.traits.is_external() {
            true => source.folders.copy(old.id(repetition), &self.folders, series.id(repetition)),
            false => Ok(()),
        }
    }

    /// Copies trials from `source`: the one that `find` gives for each of `items`. The marks that
    /// spot checks have left about programs are copied too.
    pub fn append_each<T>(
        &mut self,
        source: &Index<'_>,
        items: impl IntoIterator<Item = T>,
        mut find: impl FnMut(&Self, T) -> Result<Option<Copied>>,
    ) -> Result<()> {
        let (mut appender, mut batch) = (self.appender()?, RecordBatch::default());
        source.input_sets.marks().iter().for_each(|mark| batch.add_inputs(mark));
        for item in items {
            if let Some(Copied { slot, record, inputs }) = find(self, item)? {
                inputs.iter().for_each(|set| batch.add_inputs(set));
                batch.push(slot, Record { inputs: inputs.map(|set| set.id), ..record });
            }
            if batch.bytes.len() >= WRITE_SIZE {
                self.append(&batch, &mut appender)?;
                batch.clear();
            }
        }
        self.append(&batch, &mut appender)?;
        appender.sync()
    }
}

/// A trial from another index, and the slot that it is to have.
pub struct Copied {
    pub slot: usize,
    pub record: Record,
    pub inputs: Option<Arc<InputSet>>,
}
