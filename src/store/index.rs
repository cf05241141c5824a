//! Where each trial of a plan lies in the journals.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::folders::Folders;
use super::format_2::{EntryStart, TrialStart};
use super::format_3::Observed;
use super::frame::{self, Unreadable};
use super::input_sets::{InputSets, Standard};
use super::journal::{self, Appender, Batch, Extent, WRITE_SIZE};
use super::newer_record;
use super::pages::Location;
use super::reader::Reader;
use super::record::Record;
use crate::error::Result;
use crate::experiment::{Plan, Series};
use crate::model::Status;
use crate::model::metric::PROOF;
use crate::observed::{Input, InputSet};
use crate::text::{plural, warn};

const ABSENT: u64 = u64::MAX;
/// Set in the location of a failed trial.
const FAILED: u64 = 1 << 62;
/// The number of the journal that gets new trials.
const OWN: usize = 0;

/// What some journals hold of one plan. Each distinct trial has a numbered *slot*.
pub struct Index<'a> {
    pub plan: &'a Plan,
    pub series: Arc<[Series<'a>]>,
    places: HashMap<u64, u32>,
    /// The bits of each slot's [`Location`].
    locations: Vec<u64>,
    /// The id of each slot's set of inputs. It is empty for a plan without programs.
    inputs: Vec<Option<u64>>,
    pub input_sets: InputSets,
    /// Records of planned trials whose inputs have changed, or that another trial may have altered.
    pub outdated_records: u64,
    pub(super) journals: Vec<PathBuf>,
    pub folders: Folders,
    /// That of the own journal.
    pub(super) extent: Extent,
    /// The further metrics that the plan's commands have reported.
    pub extras: BTreeSet<String>,
    /// The names under which they have reported text.
    pub texts: BTreeSet<String>,
    /// Under a stopping rule: the trials of the rounds that are under way.
    waiting: Option<usize>,
    pub damaged_frames: u64,
    /// Records of trials that the plan does not have, and records that others replace.
    pub spare_records: u64,
    /// The keys of the stored series that the plan does not have.
    pub spare_series: HashSet<u64>,
}

impl<'a> Index<'a> {
    /// Reads the journal `own`, to which trials can be added, and `others`. None need exist.
    pub fn scan(
        own: PathBuf,
        others: Vec<PathBuf>,
        folders: Folders,
        plan: &'a Plan,
        standard: Standard,
    ) -> Result<Self> {
        let (series, places) = plan.distinct_series();
        let journals = [vec![own], others].concat();
        let slots = series.len() * plan.repetitions as usize;
        let mut index = Self {
            plan,
            locations: vec![ABSENT; slots],
            inputs: vec![None; if plan.has_commands() { slots } else { 0 }],
            input_sets: InputSets::new(standard),
            outdated_records: 0,
            series: series.into(),
            places,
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
        // The own journal comes last, so trials that move there meanwhile are met in one of them.
        for number in (1..journals.len()).chain([OWN]) {
            index.extent = journal::for_each_frame(&journals[number], |offset, frame| {
                index.add_frame(Location::new(number, offset), frame)
            })?;
        }
        Ok(index)
    }

    fn add_frame(&mut self, location: Location, frame: &mut [u8]) -> Result<()> {
        let (path, is_empty) = (&self.journals[location.journal()], frame.is_empty());
        match frame::decode_start(frame) {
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
            Ok(EntryStart::InputSet(set)) => {
                if self.input_sets.read(set, location.journal() == OWN) {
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
        let slot = self.slot(trial.series, trial.repetition);
        if let Some(slot) = slot.filter(|_| !self.input_sets.admit(inputs)) {
            self.outdated_records += 1;
            // A still older record, of which nothing was observed, would be no more up to date.
            if self.inputs_id(slot).is_none() {
                self.locations[slot] = ABSENT;
            }
            return;
        }
        self.spare_records += u64::from(slot.is_none_or(|slot| self.has(slot)));
        if let Some(slot) = slot {
            let extras = trial.extras.iter().filter(|(name, _)| *name != PROOF);
            extras.for_each(|(name, _)| learn(&mut self.extras, name));
            texts.iter().for_each(|(name, _)| learn(&mut self.texts, name));
            self.set(slot, location, trial.status.into(), inputs);
        } else if !self.places.contains_key(&trial.series) {
            self.spare_series.insert(trial.series);
        }
    }

    /// Of two records for one trial the later counts, unless it alone has failed.
    fn set(&mut self, slot: usize, location: Location, status: Status, inputs: Option<u64>) {
        if status != Status::Failed {
            self.locations[slot] = location.bits;
        } else if !self.has(slot) || self.has_failed(slot) {
            self.locations[slot] = location.bits | FAILED;
        } else {
            return;
        }
        self.inputs.get_mut(slot).into_iter().for_each(|own| *own = inputs);
    }

    /// For when a program has turned out to keep state between the trials of one process.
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

    /// Those of all stored trials, in no order. One may come several times.
    pub fn observed_inputs(&self) -> impl Iterator<Item = &Input> {
        self.input_sets.inputs_of(self.inputs_ids())
    }

    pub(super) fn location(&self, slot: usize) -> Option<Location> {
        self.has(slot).then(|| Location { bits: self.locations[slot] & !FAILED })
    }

    /// A number that grows with the order in which the trials of one journal were stored.
    pub fn position(&self, slot: usize) -> Option<u64> {
        self.location(slot).map(|location| location.bits)
    }

    /// Whether `record`, which lies at `offset` in the own journal, is one of the plan's results.
    pub(super) fn uses(&self, record: &Record, offset: u64) -> bool {
        let slot = self.slot(record.series, record.repetition);
        slot.and_then(|slot| self.location(slot)) == Some(Location::new(OWN, offset))
    }

    pub fn warn_of_damage(&self) {
        if self.damaged_frames > 0 {
            warn(&format!(
                "{} has {}. The rest is intact, and `run` does the trials that are missing; \
                 `trialgrid prune` removes the damage",
                self.journals[OWN].display(),
                plural(self.damaged_frames, "damaged record")
            ));
        }
    }

    pub fn slots_of(&self, series: Series<'_>) -> std::ops::Range<usize> {
        let first = self.slot(series.key(), 1);
        first.map_or(0..0, |first| first..first + self.plan.repetitions as usize)
    }

    pub fn slot(&self, series_key: u64, repetition: u32) -> Option<usize> {
        let place = *self.places.get(&series_key)? as usize;
        let planned = (1..=self.plan.repetitions).contains(&repetition);
        planned.then(|| place * self.plan.repetitions as usize + repetition as usize - 1)
    }

    /// The series and the repetition of a slot.
    pub fn trial(&self, slot: usize) -> (Series<'a>, u32) {
        let repetitions = self.plan.repetitions as usize;
        (self.series[slot / repetitions], (slot % repetitions) as u32 + 1)
    }

    pub fn slots(&self) -> usize {
        self.locations.len()
    }

    pub fn has(&self, slot: usize) -> bool {
        self.locations[slot] != ABSENT
    }

    pub fn has_failed(&self, slot: usize) -> bool {
        self.has(slot) && self.locations[slot] & FAILED != 0
    }

    /// Whether a stored trial ran before its solver was asked to record. Running it again gives
    /// the same result with the curves, which is not so for one that a clock has stopped.
    pub fn lacks_curves(&self, slot: usize) -> bool {
        let lacks = |Record { outcome, .. }: Record| {
            let is_repeatable = !matches!(outcome.status, Status::Failed | Status::Timeout);
            is_repeatable && outcome.details.curves.is_empty()
        };
        self.trial(slot).0.solver.traits.records
            && self.reader().get(slot).is_ok_and(|record| record.is_some_and(lacks))
    }

    pub fn done(&self) -> usize {
        (0..self.slots()).filter(|&slot| self.has(slot)).count()
    }

    /// Forgets the trials that a stopping rule does not use.
    pub fn keep_only(&mut self, used: &[bool], waiting: usize) {
        self.locations
            .iter_mut()
            .zip(used)
            .filter(|entry| !entry.1)
            .for_each(|entry| *entry.0 = ABSENT);
        self.waiting = Some(waiting);
    }

    /// The trials that are known to be needed and are not done.
    pub fn missing(&self) -> usize {
        self.waiting.unwrap_or_else(|| self.slots() - self.done())
    }

    pub fn failed(&self) -> usize {
        (0..self.slots()).filter(|&slot| self.has_failed(slot)).count()
    }

    /// How many first repetitions every series has. A stopping rule keeps only complete rounds.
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

    pub fn reader(&self) -> Reader<'_> {
        Reader::of(self)
    }

    /// Opens the own journal for more trials.
    pub fn appender(&mut self) -> Result<Appender> {
        let mut appender = Appender::open(&self.journals[OWN], self.extent)?;
        appender.written_sets.clone_from(&self.input_sets.written);
        self.extent = appender.extent();
        Ok(appender)
    }

    /// Stores `batch`, and returns how many trials it had.
    pub fn append(&mut self, batch: &Batch, appender: &mut Appender) -> Result<usize> {
        let start = appender.write_batch(batch)?;
        batch.input_sets.iter().for_each(|set| self.input_sets.add_new(set));
        for trial in &batch.trials {
            self.set(
                trial.slot,
                Location::new(OWN, start + trial.start),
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

    /// Stores the trial that `find` gives for each of `items`, and what `source` knows of programs.
    pub fn append_each<T>(
        &mut self,
        source: &Index<'_>,
        items: impl IntoIterator<Item = T>,
        mut find: impl FnMut(&Self, T) -> Result<Option<Copied>>,
    ) -> Result<()> {
        let (mut appender, mut batch) = (self.appender()?, Batch::default());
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
