//! The back end that runs trials as a Slurm job array.
//!
//! It writes the list of the trials into the results directory, which all nodes must see, and
//! submits a job (`submit`, `options`). Each task of the job runs `trialgrid task`, which does its
//! share of the list and writes a journal of its own there. Those journals are the only record of
//! progress: Slurm is asked only whether the job still exists (`job`) and why it waits (`pending`).
//! When the job has ended, they are added to the main journal.

mod job;
mod options;
mod pending;
mod submit;

use std::process::Command;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use self::job::{SlurmJob, WaitEnd};
use self::options::ArrayWish;
use self::submit::Submission;
use super::backend::{Backend, Capacity, Controller, EarlierJob, RunEnd, Slots};
use crate::error::{Error, Result};
use crate::experiment::Slurm;
use crate::store::{Index, Store};
use crate::text::{plural, print, say, tell};

const DEFAULT_TASKS: u32 = 20;

/// What to do with a job. Only a whole sweep can do without waiting, as it needs no second job.
#[derive(Clone, Copy, PartialEq)]
pub enum SubmitMode {
    Wait,
    Detach,
    PrintScript,
}

pub struct SlurmBackend<'a> {
    pub settings: Slurm,
    pub mode: SubmitMode,
    /// Whether the tasks run trials again that are stored as failed.
    pub retries_failed: bool,
    /// Setting it ends the wait for a job, and leaves the job running.
    pub interrupt: &'a AtomicBool,
}

impl Backend for SlurmBackend<'_> {
    fn capacity(&self) -> Capacity {
        Capacity::Tasks(self.wanted_tasks() as usize)
    }

    fn wait_for_earlier_job(&self, store: &Store) -> Result<EarlierJob> {
        if self.mode == SubmitMode::PrintScript {
            return refuse_running_job(store).map(|()| EarlierJob::Absent);
        }
        let Some(job) = SlurmJob::running_in(store)? else { return Ok(EarlierJob::Absent) };
        say(&format!("Slurm job {job} is still at work in {}", store.folder.display()));
        Ok(if self.wait(&job, store)? { EarlierJob::Ended } else { EarlierJob::StillRunning })
    }

    /// Submits one job for `slots`, and then one for each list that the controller adds.
    fn run<'a>(
        &self,
        store: &Store,
        index: &mut Index<'a>,
        slots: Slots<'_>,
        controller: &mut dyn Controller<'a>,
    ) -> Result<RunEnd> {
        if self.mode == SubmitMode::PrintScript {
            let submission = self.prepare_job(store, index, &slots.to_vec())?;
            return print(&submission.script_to_print()).map(|()| RunEnd::LeftToJob);
        }
        let is_whole_sweep = matches!(slots, Slots::Sweep(_));
        let (mut initial_slots, mut ran) = (slots.to_vec(), 0);
        while !self.interrupt.load(Ordering::Relaxed) {
            // Nothing is running at this point, so a controller that adds no slots is finished.
            let added = controller.poll(index)?.unwrap_or_default();
            let round = [std::mem::take(&mut initial_slots), added.clone()].concat();
            if round.is_empty() {
                break;
            }
            controller.save_experiment()?;
            let RunEnd::Ran(count) = self.run_job(store, index, &round, is_whole_sweep)? else {
                return Ok(RunEnd::LeftToJob);
            };
            ran += count;
            let mut reader = index.reader();
            for slot in added {
                controller.receive(slot, reader.get(slot)?.expect("the round is complete"));
            }
        }
        Ok(RunEnd::Ran(ran))
    }
}

impl SlurmBackend<'_> {
    fn wanted_tasks(&self) -> u32 {
        let of_array = || ArrayWish::among(&self.settings.options).tasks;
        self.settings.tasks.or_else(of_array).unwrap_or(DEFAULT_TASKS)
    }

    /// Returns whether `job` has ended.
    fn wait(&self, job: &SlurmJob, store: &Store) -> Result<bool> {
        Ok(self.mode == SubmitMode::Wait && job.wait(store, self.interrupt)? == WaitEnd::Ended)
    }

    fn prepare_job(&self, store: &Store, index: &Index<'_>, slots: &[usize]) -> Result<Submission> {
        static LIMIT_TOLD: Once = Once::new();
        let wanted = self.wanted_tasks().min(slots.len().max(1) as u32);
        let tasks = wanted.min(submit::largest_array(&self.settings.options));
        if tasks < wanted {
            let limit = format!("this Slurm allows {tasks} tasks in an array");
            LIMIT_TOLD.call_once(|| say(&format!("{limit}, so each takes more trials")));
        }
        let list = store.write_trial_list(index, slots)?;
        let resources = slots.iter().map(|&slot| index.trial(slot).0.solver.needs.resources);
        let options = options::for_job(&self.settings.options, tasks, resources);
        Submission::new(store, &list, tasks, &options, self.retries_failed)
    }

    /// Runs `slots` as one job, and brings `index` up to date. A whole sweep may end with trials
    /// missing, and then gives partial results. A round may not, since the next depends on it.
    fn run_job(
        &self,
        store: &Store,
        index: &mut Index<'_>,
        slots: &[usize],
        is_whole_sweep: bool,
    ) -> Result<RunEnd> {
        let submission = self.prepare_job(store, index, slots)?;
        let answer = submission.submit(&index.plan.secrets)?;
        let job = SlurmJob::record(store, &answer, slots.len() as u64)?;
        let (tasks, logs) = (plural(submission.tasks, "task"), submission.logs.display());
        say(&if is_whole_sweep {
            format!("submitted Slurm job {job} with {tasks}; its logs go to {logs}")
        } else {
            format!("submitted Slurm job {job} for the next {}", plural(slots.len(), "trial"))
        });
        if !self.wait(&job, store)? {
            return Ok(RunEnd::LeftToJob);
        }
        store.collect_tasks()?;
        store.reload(index)?;
        let missing = slots.iter().filter(|&&slot| !index.has(slot)).count();
        if missing > 0 {
            let message = format!(
                "job {job} ended without {}; its logs in {logs} say why, and the same command \
                 submits those",
                plural(missing, "trial")
            );
            if !is_whole_sweep {
                return Err(Error::Failed(message));
            }
            tell(&message);
        }
        Ok(RunEnd::Ran((slots.len() - missing) as u64))
    }
}

/// Fails while a job is queued or running in `store`, whose experiment must then stay as it is.
pub fn refuse_running_job(store: &Store) -> Result<()> {
    let Some(job) = SlurmJob::running_in(store)? else { return Ok(()) };
    Err(Error::Input(format!(
        "Slurm job {job} is at work in {}; the same command with --slurm waits for it, and `{}` \
         stops it",
        store.folder.display(),
        job.cancel_command()
    )))
}

/// Whether a job was submitted for `store` and has not been seen to end. Slurm is not asked.
pub fn has_recorded_job(store: &Store) -> bool {
    store.folder.join(job::JOB_FILE).exists()
}

/// Runs one of Slurm's programs. Returns what it has printed, or why it has failed.
fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{error} (is Slurm installed here?)"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// The names of the environment variables that start with `prefix`.
fn variables_with_prefix(prefix: &str) -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(|name| name.starts_with(prefix)).collect()
}
