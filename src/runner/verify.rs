//! Runs stored trials again, and holds the journal and trials.csv against the result.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use csv::{ByteRecord, StringRecord};
use rayon::prelude::*;
use tempfile::TempDir;

use super::crew::Crew;
use super::execute::execute;
use super::progress::Progress;
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::{Control, Details, Halt, Outcome, Replay, Status};
use crate::rng::Rng;
use crate::solvers::outside::Host;
use crate::store::{Columns, Index, Record, result_bytes};
use crate::text::{CsvLine, match_columns};

/// So many records are read at a time.
const GROUP: usize = 1024;

/// Runs stored trials again. Their folders are made elsewhere, so that the stored ones stay.
pub struct Rerunner<'a> {
    columns: Columns,
    crew: Crew,
    scratch: TempDir,
    interrupt: &'a AtomicBool,
}

impl<'a> Rerunner<'a> {
    pub fn new(index: &Index<'_>, interrupt: &'a AtomicBool) -> Result<Self> {
        let scratch = tempfile::tempdir().map_err(|e| Error::writing(&std::env::temp_dir(), &e))?;
        Ok(Self { columns: Columns::of(index), crew: Crew::default(), scratch, interrupt })
    }

    /// One that met its time limit stops at the same evaluation.
    fn run(&self, series: Series<'_>, stored: &Record, host: &mut Host) -> Result<Outcome, Halt> {
        let timeout_at =
            stored.outcome.evaluations.filter(|_| stored.outcome.status == Status::Timeout);
        // A crash does not record how far it got, so the clock has to bound its rerun.
        let replay = (stored.outcome.status != Status::Failed).then_some(Replay { timeout_at });
        let control = Control { interrupt: self.interrupt, replay };
        let assignment = series.assignment(stored.repetition, control, self.scratch.path());
        let done = execute(series, &assignment, host);
        if series.solver.traits.external {
            let _ = std::fs::remove_dir_all(self.scratch.path().join(assignment.id.to_string()));
        }
        Ok(done?.outcome)
    }

    /// Fails if the trial's result is another now.
    pub fn check(&self, series: Series<'_>, stored: &Record) -> Result<(), Halt> {
        let thread = rayon::current_thread_index().unwrap_or(0);
        let fresh = self.run(series, stored, &mut self.crew.host(thread))?;
        let is_stopped = [&fresh, &stored.outcome].iter().any(|own| own.status == Status::Timeout);
        let Some(mut how) = difference(&self.columns, series, stored, fresh) else { return Ok(()) };
        if series.solver.traits.keeps_state && !is_stopped {
            how = format!("{how}\n{}", self.likely_cause(series, stored)?);
        }
        Err(differs(series, stored.repetition, &how).into())
    }

    /// Two workers that have done nothing else tell a leak from plain chance.
    fn likely_cause(&self, series: Series<'_>, stored: &Record) -> Result<String, Halt> {
        let alone = || self.run(series, stored, &mut Host::default());
        let first = Record { outcome: alone()?, trace_seconds: Vec::new(), ..*stored };
        let cure = match series.solver.kind {
            "python" => "set `isolate = true`",
            _ => "reset the worker's state for each trial",
        };
        Ok(match difference(&self.columns, series, &first, alone()?) {
            None => format!(
                "Two new workers agree on it. So either state leaks from one trial to the next \
                 ({cure}), or something that is not tracked has changed, such as a package."
            ),
            Some(_) => format!(
                "Two new workers disagree on it too, so it depends on more than its seed: on the \
                 clock, say, or on a generator that is not seeded. It would not help to {cure}."
            ),
        })
    }
}

/// Names the first column in which a fresh outcome differs from the stored one.
fn difference(
    columns: &Columns,
    series: Series<'_>,
    stored: &Record,
    fresh: Outcome,
) -> Option<String> {
    // How far a program gets in its time, and what a crash prints, is not promised.
    let unsettled = matches!(fresh.status, Status::Timeout | Status::Failed);
    if series.solver.traits.external && unsettled && fresh.status == stored.outcome.status {
        return None;
    }
    // The first release dropped a command's trace and details.
    let is_plain = stored.outcome.trace.is_empty() && stored.outcome.details == Details::default();
    let mut fresh =
        if series.solver.traits.external && is_plain { fresh.without_details() } else { fresh };
    // Curves are in no CSV file, and often hold times.
    fresh.details.curves.clone_from(&stored.outcome.details.curves);
    if result_bytes(&fresh) == result_bytes(&stored.outcome) {
        return None;
    }
    let fresh = Record { outcome: fresh, trace_seconds: Vec::new(), ..*stored };
    let [stored, fresh] = [stored, &fresh].map(|record| {
        let mut line = CsvLine::default();
        columns.rows(series).trial(record, &mut line);
        cells(line.end().bytes())
    });
    let column = first_difference(&columns.names(), &stored, &fresh);
    Some(match column {
        Some((name, stored, fresh)) => {
            format!(
                "column `{name}` is `{stored}` in the store, but running it again gives `{fresh}`"
            )
        }
        None => "its trace or its blocks of samples differ from those in the store".to_owned(),
    })
}

fn cells(line: &[u8]) -> ByteRecord {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).buffer_capacity(line.len()).from_reader(line);
    reader.byte_records().next().and_then(|record| record.ok()).unwrap_or_default()
}

fn first_difference(
    names: &[String],
    a: &ByteRecord,
    b: &ByteRecord,
) -> Option<(String, String, String)> {
    let index = (0..a.len().max(b.len())).find(|&index| a.get(index) != b.get(index))?;
    let cell = |record: &ByteRecord| {
        String::from_utf8_lossy(record.get(index).unwrap_or_default()).chars().take(200).collect()
    };
    Some((names.get(index).cloned().unwrap_or(format!("{}", index + 1)), cell(a), cell(b)))
}

fn differs(series: Series<'_>, repetition: u32, how: &str) -> Error {
    Error::Failed(format!("trial {} differs: {how}", series.describe(repetition)))
}

/// Checks that every row of trials.csv is what the journal holds, and that none is missing.
/// Returns a remark if the file is from before some column was added.
pub fn check_table(index: &Index<'_>, path: &Path) -> Result<Option<String>> {
    let unreadable = |error: csv::Error| {
        Error::Failed(format!("{}: {error}; `trialgrid report` writes it again", path.display()))
    };
    let mut builder = csv::ReaderBuilder::new();
    let mut file = builder.has_headers(false).flexible(true).from_path(path).map_err(unreadable)?;
    let columns = Columns::of(index);
    let mut header = StringRecord::new();
    file.read_record(&mut header).map_err(unreadable)?;
    let wrong_header = |how: String| Error::Failed(format!("{} differs: {how}", path.display()));
    let matched = match_columns(&header, &columns.names().into()).map_err(wrong_header)?;
    if let Some(name) = matched.absent.iter().find(|name| Columns::is_fixed(name)) {
        return Err(wrong_header(format!("its header has no `{name}`")));
    }
    let names: Vec<String> = header.iter().map(str::to_owned).collect();
    let mut row = ByteRecord::new();
    let (mut reader, mut expected, mut found) =
        (index.reader(), CsvLine::default(), CsvLine::default());
    for series in index.plan.series() {
        let rows = columns.rows(series);
        for slot in index.slots_of(series) {
            let Some(record) = reader.get(slot)? else { continue };
            if !file.read_byte_record(&mut row).map_err(unreadable)? {
                return Err(differs(series, record.repetition, "trials.csv has no row for it"));
            }
            expected.clear();
            found.clear();
            rows.trial(&record, &mut expected);
            for cell in &row {
                found.quoted(cell);
            }
            if found.bytes() == expected.bytes() {
                continue;
            }
            let stored = cells(expected.end().bytes());
            let stored = matched.places.iter().map(|&place| &stored[place]).collect();
            if let Some((name, found, stored)) = first_difference(&names, &row, &stored) {
                let how = format!(
                    "column `{name}` is `{found}` in trials.csv, but `{stored}` in the store"
                );
                return Err(differs(series, record.repetition, &how));
            }
        }
    }
    if file.read_byte_record(&mut row).map_err(unreadable)? {
        let id = String::from_utf8_lossy(row.get(0).unwrap_or_default());
        return Err(Error::Failed(format!(
            "trials.csv differs: the store has no trial for its row `{id}`"
        )));
    }
    Ok(matched.remark("trials.csv"))
}

/// Runs the `eligible` stored trials again, or `sample` of them. Returns how many, or `None` if
/// interrupted.
pub fn check_trials(
    index: &Index<'_>,
    eligible: impl Fn(usize) -> bool,
    sample: Option<usize>,
    interrupt: &AtomicBool,
) -> Result<Option<usize>> {
    let mut slots: Vec<usize> =
        (0..index.slots()).filter(|&slot| index.has(slot) && eligible(slot)).collect();
    if let Some(sample) = sample {
        Rng::new(index.plan.seed).shuffle(&mut slots);
        slots.truncate(sample);
        slots.sort_unstable();
    }
    // Backwards, a worker's trials follow other trials than they did, so that a leak shows.
    let keeps_state = |slot: &usize| index.trial(*slot).0.solver.traits.keeps_state;
    let (on_workers, mut slots): (Vec<usize>, Vec<usize>) =
        slots.into_iter().partition(keeps_state);
    slots.extend(on_workers.into_iter().rev());
    match check_slots(index, &slots, &Rerunner::new(index, interrupt)?) {
        Ok(()) => Ok(Some(slots.len())),
        Err(Halt::Interrupted) => Ok(None),
        Err(Halt::Unable(error)) => Err(error),
    }
}

fn check_slots(index: &Index<'_>, slots: &[usize], rerunner: &Rerunner<'_>) -> Result<(), Halt> {
    let (mut reader, mut progress) = (index.reader(), Progress::new(slots.len() as u64));
    for group in slots.chunks(GROUP) {
        let mut stored = Vec::new();
        for &slot in group {
            stored.extend(reader.get(slot)?.map(|record| (index.trial(slot).0, record)));
        }
        let halt = |(series, record): &(Series<'_>, Record)| rerunner.check(*series, record).err();
        if let Some(halt) = stored.par_iter().with_max_len(1).find_map_first(halt) {
            return Err(halt);
        }
        progress.advance(group.len() as u64);
    }
    Ok(())
}
