//! `run` when it is called from another program, which can stop it and keeps its own panic hook.

use std::panic;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use trialgrid::{Invalid, Lizard, Param, Params, Registry, Solver, Trial};

static STOP: AtomicBool = AtomicBool::new(false);
static STARTED: AtomicUsize = AtomicUsize::new(0);
/// The trial that starts after this many others sets `STOP`, and searches until it is stopped.
static STOPS_AFTER: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Stopping;

impl Solver<Lizard> for Stopping {
    const KIND: &'static str = "stopping";
    const ABOUT: &'static str = "presses random switches, and stops the run";

    fn params() -> Vec<Param> {
        Vec::new()
    }

    fn new(_: &Params) -> Result<Self, Invalid> {
        Ok(Self)
    }

    fn solve(&self, _: &Lizard, trial: &mut Trial<'_, Lizard>) {
        if STARTED.fetch_add(1, SeqCst) == STOPS_AFTER.load(SeqCst) {
            STOP.store(true, SeqCst);
            while trial.spend() {}
        }
        let switch = trial.rng.below(4) as u32;
        trial.recommend(vec![switch; 22]);
    }
}

#[test]
fn a_stopped_run_keeps_its_finished_trials_and_the_next_one_completes_it() {
    let (mut registry, folder) = (Registry::builtin(), tempfile::tempdir().unwrap());
    registry.add::<Lizard, Stopping>();
    let experiment = "trials = 10\nbudget.evaluations = 1_000_000_000_000_000
        problem.kind = 'lizard'\nsolver.kind = 'stopping'";
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let run = |name: &str| {
        let out = folder.path().join(name);
        let run = || trialgrid::run_interruptible(&registry, experiment, &out, &STOP);
        let results = one_thread.install(run).unwrap();
        (results.missing, std::fs::read_to_string(out.join("trials.csv")).unwrap())
    };

    STOPS_AFTER.store(3, SeqCst);
    let (missing, table) = run("broken");
    assert_eq!((missing, table.lines().count()), (7, 1 + 3));

    // While the flag stays set, nothing starts.
    assert_eq!(run("broken").0, 7);
    assert_eq!(STARTED.load(SeqCst), 4);

    STOP.store(false, SeqCst);
    let resumed = run("broken");
    assert_eq!(STARTED.load(SeqCst), 4 + 7);
    assert_eq!(resumed.0, 0);
    assert_eq!(resumed, run("unbroken"));
}

const MESSAGE: &str = "a panic for the caller's hook";

struct Panicking;

impl Solver<Lizard> for Panicking {
    const KIND: &'static str = "panicking";
    const ABOUT: &'static str = "panics";

    fn params() -> Vec<Param> {
        Vec::new()
    }

    fn new(_: &Params) -> Result<Self, Invalid> {
        Ok(Self)
    }

    fn solve(&self, _: &Lizard, _: &mut Trial<'_, Lizard>) {
        panic!("{MESSAGE}");
    }
}

#[test]
fn the_callers_panic_hook_sees_every_panic_and_is_not_needed_for_its_message() {
    static SEEN: AtomicUsize = AtomicUsize::new(0);
    // The other tests share the process, so their panics are passed on.
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if info.payload_as_str() == Some(MESSAGE) {
            SEEN.fetch_add(1, SeqCst);
        } else {
            usual(info);
        }
    }));
    let (mut registry, folder) = (Registry::builtin(), tempfile::tempdir().unwrap());
    registry.add::<Lizard, Panicking>();
    let experiment = "trials = 3\nproblem.kind = 'lizard'\nsolver.kind = 'panicking'";

    assert_eq!(trialgrid::run(&registry, experiment, folder.path()).unwrap().failed, 3);

    assert_eq!(SEEN.load(SeqCst), 3);
    let table = std::fs::read_to_string(folder.path().join("trials.csv")).unwrap();
    assert_eq!(table.matches(MESSAGE).count(), 3);
}

static SWITCH: AtomicUsize = AtomicUsize::new(0);

/// Presses the switch `SWITCH` every time. A change of that stands for an edit of the code.
struct Edited;

impl Solver<Lizard> for Edited {
    const KIND: &'static str = "edited";
    const ABOUT: &'static str = "presses one switch";

    fn params() -> Vec<Param> {
        Vec::new()
    }

    fn new(_: &Params) -> Result<Self, Invalid> {
        Ok(Self)
    }

    fn solve(&self, _: &Lizard, trial: &mut Trial<'_, Lizard>) {
        trial.recommend(vec![SWITCH.load(SeqCst) as u32; 22]);
    }
}

#[test]
fn a_rebuilt_program_keeps_the_stored_trials_only_if_it_gives_their_results() {
    let (mut registry, folder) = (Registry::builtin(), tempfile::tempdir().unwrap());
    registry.add::<Lizard, Edited>();
    let run_rebuilt = || {
        let _ = std::fs::write(folder.path().join("store/program"), "another build");
        let experiment = "trials = 3\nproblem.kind = 'lizard'\nsolver.kind = 'edited'";
        trialgrid::run(&registry, experiment, folder.path()).unwrap();
        std::fs::read_to_string(folder.path().join("trials.csv")).unwrap()
    };
    let first = run_rebuilt();
    assert_eq!(run_rebuilt(), first);
    assert!(!folder.path().join("store/removed").exists());
    SWITCH.store(1, SeqCst);
    assert_ne!(run_rebuilt(), first);
}
