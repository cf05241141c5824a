//! Runs an experiment from another Rust program, without the command line.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::error::Error;
use crate::experiment::{self, ExperimentSource, Inputs};
use crate::registry::Registry;
use crate::secrets::Secrets;
use crate::sweep::live::viewed_threads;
use crate::sweep::{self, Published, RunOptions};
use crate::{report, text};

/// The caller's flag is checked this often.
const POLL_PERIOD: Duration = Duration::from_millis(10);

/// What [`run`] leaves in its results directory.
#[derive(Debug)]
#[non_exhaustive]
pub struct Results {
    /// The ranked tables and the findings, as `trialgrid run` prints them.
    pub text: String,
    /// The number of trials with the status `failed`.
    pub failed: usize,
    /// The number of trials that an interruption has left undone; 0 if the results are complete.
    pub missing: usize,
}

/// Runs what the directory `out` lacks of an experiment, given as TOML text, and writes all result
/// files there. Paths in the text are relative to the working directory.
///
/// It uses as many threads as the current rayon pool has, and reports progress on standard error.
/// It installs no panic hook and no signal handler: a solver's panic reaches the caller's hook and
/// is then a failed trial. [`run_interruptible`] can be stopped.
///
/// ```
/// let experiment = "trials = 5\n problem.kind = 'lizard'\n solver.kind = 'annealing'";
/// # let scratch = tempfile::tempdir().unwrap();
/// # let out = scratch.path();
/// let results = trialgrid::run(&trialgrid::Registry::builtin(), experiment, out)?;
/// assert!(results.failed == 0 && out.join("trials.csv").exists());
/// # Ok::<(), trialgrid::Error>(())
/// ```
pub fn run(registry: &Registry, experiment: &str, out: impl AsRef<Path>) -> Result<Results, Error> {
    run_interruptible(registry, experiment, out, &AtomicBool::new(false))
}

/// The same as [`run`], but it stops soon after another thread or a signal handler sets `stop`.
///
/// The trials that have finished by then are stored, and the result files are made from them.
/// Those that were running leave nothing. [`Results::missing`] counts what is left to do, and the
/// next call with the same `out` does just that. `stop` is only read, so several runs can share it.
pub fn run_interruptible(
    registry: &Registry,
    experiment: &str,
    out: impl AsRef<Path>,
    stop: &AtomicBool,
) -> Result<Results, Error> {
    with_own_flag(stop, |interrupt| plan_and_run(registry, experiment, out.as_ref(), interrupt))
}

/// Gives `work` a flag that is set soon after `stop` is. A sweep needs one of its own, because it
/// also sets it to end its threads after an error.
fn with_own_flag<T>(stop: &AtomicBool, work: impl FnOnce(&AtomicBool) -> T) -> T {
    let interrupt = &AtomicBool::new(stop.load(Ordering::SeqCst));
    std::thread::scope(|scope| {
        // Nothing is sent: the thread ends when the sender is dropped.
        let (_working, work_ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while work_ended.recv_timeout(POLL_PERIOD) == Err(RecvTimeoutError::Timeout) {
                if stop.load(Ordering::SeqCst) {
                    return interrupt.store(true, Ordering::SeqCst);
                }
            }
        });
        work(interrupt)
    })
}

fn plan_and_run(
    registry: &Registry,
    experiment: &str,
    out: &Path,
    interrupt: &AtomicBool,
) -> Result<Results, Error> {
    let mut source =
        ExperimentSource { name: experiment::UNNAMED.to_owned(), text: experiment.to_owned() };
    let secrets = Secrets::take_from(&mut source.text).into();
    let inputs = Inputs::relative_to(Path::new("")).continuing(&sweep::earlier_listings(out));
    let plan = experiment::plan(source, inputs.with_secrets(secrets), registry)?;
    plan.warnings.iter().for_each(|warning| text::warn(warning));
    if plan.confirm {
        text::warn("only `trialgrid run` follows `confirm`; this runs the sweep alone");
    }
    let options = RunOptions::new(registry, viewed_threads(interrupt), interrupt);
    let Published { analysis, failed, missing, .. } =
        sweep::run(&plan, out, None, &options)?.expect("threads leave no job running");
    Ok(Results { text: report::text(&analysis), failed, missing })
}
