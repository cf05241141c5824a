//! A sweep as a Slurm job array. Each task writes a journal of its own in the results directory,
//! and those journals are the only record: Slurm is asked just whether the job still lives.

mod job;
mod submit;

use std::path::Path;
use std::process::Command;
use std::sync::Once;

use self::job::{Job, Waited};
use self::submit::Submission;
use super::{Names, Options, Prepared, Published, Redo, checked, prepare, publish, until_settled};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Slurm};
use crate::runner::{self, Wanted};
use crate::store::{Index, Shard, Store};
use crate::text::{plural, print, say, tell, warn};

pub const DEFAULT_TASKS: u32 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Wait,
    Detach,
    PrintScript,
}

/// Submits what `folder` lacks, or picks up the job that is at it. `None` if it did not wait.
pub fn run(
    plan: &Plan,
    folder: &Path,
    slurm: &Slurm,
    mode: Mode,
    mut options: Options<'_>,
) -> Result<Option<Published>> {
    let mut names = Names::of(plan)?;
    let store = Store::create(folder)?;
    if mode == Mode::PrintScript {
        refuse_living_job(&store)?;
    } else if let Some(job) = Job::living(&store)? {
        say(&format!("Slurm job {job} is still at work in {}", folder.display()));
        if mode == Mode::Detach || job.wait(&store, options.interrupt)? == Waited::Interrupted {
            return Ok(None);
        }
        // That job was the fresh start.
        if options.redo == Redo::Everything {
            options.redo = Redo::Nothing;
        }
    }
    let Prepared { index, wanted, manifest } = prepare(&store, plan, None, options)?;
    let slots: Vec<usize> = (0..wanted.len()).filter(|&slot| wanted[slot]).collect();
    if slots.is_empty() && mode != Mode::PrintScript {
        return checked(publish(&store, index, manifest)?, plan, &mut names).map(Some);
    }
    let submission = prepare_job(&store, &index, &slots, slurm, options.redo)?;
    if mode == Mode::PrintScript {
        return print(&submission.script_to_print()).map(|()| None);
    }
    let job = Job::record(&store, &submission.submit(&plan.secrets)?, slots.len() as u64)?;
    say(&format!(
        "submitted Slurm job {job} with {}; its logs go to {}",
        plural(submission.tasks, "task"),
        submission.logs.display()
    ));
    if mode == Mode::Detach || job.wait(&store, options.interrupt)? == Waited::Interrupted {
        return Ok(None);
    }
    store.collect_tasks()?;
    let published = publish(&store, store.current_index(plan)?, manifest)?;
    if published.missing > 0 {
        tell(&format!(
            "job {job} ended without {}; its logs say why, and the same command submits those",
            plural(published.missing, "trial")
        ));
    }
    checked(published, plan, &mut names).map(Some)
}

fn prepare_job(
    store: &Store,
    index: &Index<'_>,
    slots: &[usize],
    slurm: &Slurm,
    redo: Redo,
) -> Result<Submission> {
    static LIMIT_TOLD: Once = Once::new();
    let asked = slurm.tasks.unwrap_or(DEFAULT_TASKS).min(slots.len().max(1) as u32);
    let tasks = asked.min(submit::largest_array(&slurm.options));
    if tasks < asked {
        LIMIT_TOLD.call_once(|| {
            say(&format!("this Slurm allows {tasks} tasks in an array, so each takes more trials"));
        });
    }
    Submission::new(store, &store.write_work(index, slots)?, tasks, &slurm.options, redo)
}

/// Runs `slots` as one job of many, and brings `index` up to date. An interrupt leaves the job
/// running.
pub fn run_round(
    store: &Store,
    index: &mut Index<'_>,
    slots: &[usize],
    slurm: &Slurm,
    options: Options<'_>,
) -> Result<()> {
    if slots.is_empty() {
        return Ok(());
    }
    let submission = prepare_job(store, index, slots, slurm, options.redo)?;
    let job = Job::record(store, &submission.submit(&index.plan.secrets)?, slots.len() as u64)?;
    say(&format!("submitted Slurm job {job} for the next {}", plural(slots.len(), "trial")));
    if job.wait(store, options.interrupt)? == Waited::Interrupted {
        return Ok(());
    }
    store.collect_tasks()?;
    *index = store.current_index(index.plan)?;
    match slots.iter().filter(|&&slot| !index.has(slot)).count() {
        0 => Ok(()),
        missing => Err(Error::Failed(format!(
            "job {job} ended without {}; its logs in {} say why, and the same command goes on \
             from here",
            plural(missing, "trial"),
            submission.logs.display()
        ))),
    }
}

/// A run on Slurm waits for the job of an earlier one. Any other is refused while that lives.
pub fn settle_job(store: &Store, options: Options<'_>) -> Result<()> {
    if options.cluster.is_none() || options.redo == Redo::Everything {
        return refuse_living_job(store);
    }
    let Some(job) = Job::living(store)? else { return Ok(()) };
    say(&format!("Slurm job {job} is still at work in {}", store.folder.display()));
    match job.wait(store, options.interrupt)? {
        Waited::Ended => Ok(()),
        Waited::Interrupted => Err(Error::Failed("interrupted before the job had ended".into())),
    }
}

/// Fails while a job is queued or running in the store, whose experiment must then stay as it is.
pub fn refuse_living_job(store: &Store) -> Result<()> {
    let Some(job) = Job::living(store)? else { return Ok(()) };
    Err(Error::Input(format!(
        "Slurm job {job} is at work in {}; the same command with --slurm waits for it, and `{}` stops it",
        store.folder.display(),
        job.cancel_command()
    )))
}

/// One task of a job.
pub struct Task {
    pub job: u64,
    pub shard: Shard,
    /// The name of the job's list of trials. A script of the first release names none.
    pub work: Option<String>,
}

/// Runs a task's share of its job's trials.
pub fn work(folder: &Path, task: &Task, options: Options<'_>) -> Result<()> {
    let store = Store::at(folder);
    let (_, plan) = store.load(options.registry)?;
    plan.check_outside_files().map_err(|why| {
        Error::Input(format!("{why}; undo the edit, or let the job end, and submit again"))
    })?;
    until_settled(options, || run_share(&store, &plan, task, options))
}

fn run_share(store: &Store, plan: &Plan, task: &Task, options: Options<'_>) -> Result<()> {
    let (mut index, journal) = store.task_index(task.job, task.shard.number, plan)?;
    options.crew.continue_from(&index);
    let mut run = || {
        let listed: Box<dyn Iterator<Item = Option<usize>>> = match &task.work {
            Some(name) => Box::new(store.read_work(name, &index)?),
            None => Box::new((0..index.slots()).map(Some)),
        };
        let (mut wanted, mut unknown) = (vec![false; index.slots()], 0);
        for slot in listed.skip(task.shard.number as usize - 1).step_by(task.shard.count as usize) {
            match slot {
                Some(slot) => wanted[slot] = options.redo.wants(&index, slot),
                None => unknown += 1,
            }
        }
        if unknown > 0 {
            let unknown = plural(unknown, "trial");
            warn(&format!("left out {unknown} that the directory's experiment no longer has"));
        }
        let Options { crew, interrupt, .. } = options;
        runner::run(&mut index, Wanted::Marked(&wanted), &mut |_| Ok(()), crew, interrupt)
    };
    let ran = run();
    journal.end();
    ran.map(drop)
}

/// What a Slurm program printed, or why it failed.
fn ask(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{error} (is Slurm installed here?)"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// The names of the environment variables that start with `prefix`.
fn variables(prefix: &str) -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(|name| name.starts_with(prefix)).collect()
}
