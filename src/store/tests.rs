//! Tests that a journal survives damage, and that records of a later release are left alone.

use proptest::prelude::*;

use super::*;
use crate::model::Outcome;

const TRIALS: usize = 40;

fn plan() -> Plan {
    let text = format!("trials = {TRIALS}\nproblem.kind = 'lizard'\nsolver.kind = 'ga'");
    let source = ExperimentSource { name: "test.toml".into(), text };
    experiment::plan(source, Inputs::relative_to(Path::new("")), &Registry::builtin()).unwrap()
}

fn record(index: &Index<'_>, slot: usize) -> Record {
    let (series, repetition) = index.trial(slot);
    // Some records span several pages of the reader.
    let mut outcome = Outcome::failed("x\0".repeat(slot * slot * slot / 8));
    // Every third needs format 2.
    let trace_seconds = vec![0.5; usize::from(slot % 3 == 1)];
    outcome.details.texts.extend(trace_seconds.iter().map(|_| ("note".into(), "text".into())));
    // Every other one names its machine, as records do since format 2.
    let machine = slot.is_multiple_of(2).then(|| Machine::here(3));
    Record {
        series: series.key(),
        repetition,
        outcome,
        cpu_nanos: 1,
        wall_nanos: 2,
        trace_seconds,
        peak_memory: machine.map(|_| crate::model::PeakMemory::Measured(4096)),
        machine,
        inputs: None,
        attempts: 1,
    }
}

/// Stores the missing trials, and returns where each ends in the file.
fn fill(store: &Store, index: &mut Index<'_>) -> Vec<usize> {
    let mut appender = index.appender().unwrap();
    let missing: Vec<usize> = (0..TRIALS).filter(|&slot| !index.has(slot)).collect();
    let append = |slot| {
        let mut batch = RecordBatch::default();
        batch.push(slot, record(index, slot));
        index.append(&batch, &mut appender).unwrap();
        fs::metadata(store.folder.join(JOURNAL)).unwrap().len() as usize
    };
    missing.into_iter().map(append).collect()
}

/// Whole frames that this release does not know: a header, a kind of entry, a status, a field.
fn newer_frames(index: &Index<'_>) -> [Vec<u8>; 4] {
    fn framed(entry: &impl serde::Serialize) -> Vec<u8> {
        let mut bytes = Vec::new();
        frame::encode(entry, &mut Vec::new(), &mut bytes);
        bytes
    }
    let known = format_2::JournalEntry::from(record(index, 0));
    [
        framed(&format_2::JournalEntry::Header { format_version: FORMAT_VERSION + 1 }),
        framed(&(6u8, "a new kind of entry")),
        framed(&(1u8, 7u64, 1u32, 6u8, 0u8)),
        framed(&(known, "a new field")),
    ]
}

#[test]
fn what_is_newer_is_refused_and_left_alone() {
    let (folder, plan) = (tempfile::tempdir().unwrap(), plan());
    let store = Store::create(folder.path()).unwrap();
    let mut index = store.index(&plan).unwrap();
    fill(&store, &mut index);
    let (main, task) = (folder.path().join(JOURNAL), folder.path().join("store/shards/1.journal"));
    let known = fs::read(&main).unwrap();
    fs::create_dir(task.parent().unwrap()).unwrap();
    for newer in newer_frames(&index) {
        let refused = |result: Result<()>| {
            assert!(result.unwrap_err().to_string().contains("upgrade trialgrid"));
        };
        let bytes = [&known[..], &newer].concat();
        fs::write(&main, &bytes).unwrap();
        refused(store.index(&plan).and_then(|index| index.reader().get(0).map(drop)));
        refused(store.prune(&index).map(drop));
        refused(store.remove_all().map(drop));
        assert_eq!(fs::read(&main).unwrap(), bytes);

        fs::write(&main, &known).unwrap();
        fs::write(&task, &newer).unwrap();
        store.task_journals()[0].end();
        refused(store.collect_tasks());
        assert_eq!((fs::read(&main).unwrap(), fs::read(&task).unwrap()), (known.clone(), newer));
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn damage_anywhere_costs_only_the_records_that_it_touches(
        place in 0.0..1.0f64,
        garbage in prop::collection::vec(any::<u8>(), 1..40),
        truncate: bool,
    ) {
        let (folder, plan) = (tempfile::tempdir().unwrap(), plan());
        let store = Store::create(folder.path()).unwrap();
        let ends = fill(&store, &mut store.index(&plan).unwrap());
        let path = folder.path().join(JOURNAL);
        let mut bytes = fs::read(&path).unwrap();
        // The fourth power sends as many cases to the short records as to the long ones.
        let start = (place * place * place * place * bytes.len() as f64) as usize;
        let end = if truncate { bytes.len() } else { bytes.len().min(start + garbage.len()) };
        bytes.splice(start..end, garbage.into_iter().take(if truncate { 0 } else { end - start }));
        fs::write(&path, bytes).unwrap();

        let mut index = store.index(&plan).unwrap();
        for slot in 0..TRIALS {
            // The zero before a record is part of what it needs.
            let first = if slot == 0 { journal::header().len() } else { ends[slot - 1] } - 1;
            prop_assert!(index.has(slot) || (first < end && start < ends[slot]));
        }
        fill(&store, &mut index);
        let index = store.index(&plan).unwrap();
        let mut reader = index.reader();
        for slot in 0..TRIALS {
            prop_assert_eq!(reader.get(slot).unwrap(), Some(record(&index, slot)));
        }
    }
}
