//! A sweep as a Slurm job array. Each task writes a journal of its own in the results directory,
//! and those journals are the only record: Slurm is asked just whether the job still lives.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::{Names, Published, Redo, checked, prepare, publish};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Slurm};
use crate::registry::Registry;
use crate::runner::{self, Progress};
use crate::store::{Shard, Store, atomic};
use crate::text::{plural, print, say, shell_word, tell};

/// Holds the id and the trial count of the job that may still be running.
const JOB: &str = "store/slurm-job";
const DEFAULT_TASKS: u32 = 20;
/// Slurm's own default for `MaxArraySize`.
const USUAL_ARRAY_SIZE: u32 = 1001;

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
    options: &Slurm,
    mut redo: Redo,
    mode: Mode,
    interrupt: &AtomicBool,
) -> Result<Option<Published>> {
    let mut names = Names::of(plan)?;
    let store = Store::create(folder)?;
    if let Some(job) = living_job(&store)? {
        say(&format!("Slurm job {} is still at work in {}", job.0, folder.display()));
        if mode != Mode::Wait || !wait(&store, &job, interrupt) {
            return Ok(None);
        }
        // That job was the fresh start.
        redo = if redo == Redo::Everything { Redo::Nothing } else { redo };
    }
    let (index, wanted, manifest) = prepare(&store, plan, redo, None)?;
    let count = wanted.iter().filter(|&&wanted| wanted).count();
    if count == 0 && mode != Mode::PrintScript {
        return checked(publish(&store, index, manifest)?, plan, &mut names).map(Some);
    }
    let asked = options.tasks.unwrap_or(DEFAULT_TASKS).min(count.max(1) as u32);
    let tasks = asked.min(largest_array());
    if tasks < asked {
        say(&format!("this Slurm allows {tasks} tasks in an array, so each takes more trials"));
    }
    let (logs, script) = script(&store, tasks, &options.options, redo)?;
    atomic::create_folder(&logs)?;
    if mode == Mode::PrintScript {
        return print(&script).map(|()| None);
    }
    let path = logs.join("job.sh");
    atomic::write(&path, script)?;
    let answer = ask(Command::new("sbatch").arg("--parsable").arg(&path)).map_err(|why| {
        Error::Input(format!("sbatch: {why}; correct the options, or see them with --print-script"))
    })?;
    let job = (
        answer
            .trim()
            .rsplit('\n')
            .next()
            .and_then(|line| line.split(';').next())
            .unwrap_or_default()
            .to_owned(),
        count as u64,
    );
    atomic::write_durably(&folder.join(JOB), format!("{} {count}", job.0).as_bytes())?;
    say(&format!(
        "submitted Slurm job {} with {}; its logs go to {}",
        job.0,
        plural(tasks, "task"),
        logs.display()
    ));
    if mode == Mode::Detach || !wait(&store, &job, interrupt) {
        return Ok(None);
    }
    store.collect_tasks(plan)?;
    let published = publish(&store, store.index(plan)?, manifest)?;
    if published.missing > 0 {
        tell(&format!(
            "job {} ended without {}; the same command submits those",
            job.0,
            plural(published.missing, "trial")
        ));
    }
    checked(published, plan, &mut names).map(Some)
}

/// One task of a job: its share of what the main journal lacks.
pub fn work(
    folder: &Path,
    name: &str,
    shard: Shard,
    redo: Redo,
    registry: &Registry,
    interrupt: &AtomicBool,
) -> Result<()> {
    let store = Store::at(folder);
    let (_, plan) = store.load(registry)?;
    plan.check_outside_files().map_err(Error::Input)?;
    let main = store.index(&plan)?;
    let (mut own, _lock) = store.task_index(name, &plan)?;
    // Dealing out the missing trials, not all of them, keeps the tasks of a rerun even.
    let mut turns = (1..=shard.count).cycle();
    let mine =
        |slot| redo.wants(&main, slot) && turns.next() == Some(shard.number) && !own.has(slot);
    let wanted: Vec<bool> = (0..main.slots()).map(mine).collect();
    runner::run(&mut own, runner::Wanted::Marked(&wanted), &mut |_| Ok(()), interrupt).map(drop)
}

/// The id and the trial count of a job that is queued or running.
pub fn living_job(store: &Store) -> Result<Option<(String, u64)>> {
    let path = store.folder.join(JOB);
    let text = std::fs::read_to_string(&path).unwrap_or_default();
    let Some((id, count)) = text.split_once(' ') else { return Ok(None) };
    let advice = format!("if that job has ended, delete {}", path.display());
    if lives(id)
        .map_err(|why| Error::Failed(format!("cannot ask Slurm about job {id}: {why}; {advice}")))?
    {
        return Ok(Some((id.to_owned(), count.parse().unwrap_or(0))));
    }
    std::fs::remove_file(&path).map(|()| None).map_err(|error| Error::writing(&path, &error))
}

fn lives(id: &str) -> Result<bool, String> {
    match ask(Command::new("squeue").args(["--noheader", "--format=%i", &format!("--jobs={id}")])) {
        Err(why) if why.contains("Invalid job id") => Ok(false),
        answer => answer.map(|tasks| !tasks.trim().is_empty()),
    }
}

/// Shows progress until the job ends. False if interrupted, which leaves the job running.
fn wait(store: &Store, (id, count): &(String, u64), interrupt: &AtomicBool) -> bool {
    let mut progress = Progress::new(*count);
    let mut read: HashMap<PathBuf, u64> = HashMap::new();
    // A controller that does not answer may only be restarting.
    for ticks in (5..50).chain(std::iter::repeat(50)).take_while(|_| lives(id) != Ok(false)) {
        for path in store.task_journals() {
            let (mut fresh, offset) = (Vec::new(), read.entry(path.clone()).or_default());
            let _ = std::fs::File::open(path).and_then(|mut file| {
                file.seek(SeekFrom::Start(*offset)).and_then(|_| file.read_to_end(&mut fresh))
            });
            // Every frame ends in a zero, and the first is the header.
            let frames = fresh.iter().filter(|&&byte| byte == 0).count() as u64;
            progress.advance(frames.saturating_sub(u64::from(*offset == 0)));
            *offset += fresh.len() as u64;
        }
        for _ in 0..ticks {
            if interrupt.load(Ordering::Relaxed) {
                tell(&format!(
                    "job {id} goes on; `run --slurm` picks it up, and `scancel {id}` stops it"
                ));
                return false;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
    let _ = std::fs::remove_file(store.folder.join(JOB));
    true
}

/// The most tasks in an array whose indices start at 1.
fn largest_array() -> u32 {
    let config = ask(Command::new("scontrol").args(["show", "config"])).unwrap_or_default();
    let size = config
        .lines()
        .find_map(|line| line.strip_prefix("MaxArraySize")?.trim_matches([' ', '=']).parse().ok());
    size.unwrap_or(USUAL_ARRAY_SIZE).max(2) - 1
}

/// The folder for the logs, and the batch script.
fn script(store: &Store, tasks: u32, options: &[String], redo: Redo) -> Result<(PathBuf, String)> {
    let folder = std::path::absolute(&store.folder)
        .map_err(|error| Error::reading(&store.folder, &error))?;
    let program = std::env::current_exe()
        .map_err(|error| Error::Failed(format!("cannot find this program's path: {error}")))?;
    let logs = folder.join("slurm");
    let output = Slurm::check(&format!(
        "--output={}/%A_%a.log",
        logs.display().to_string().replace('%', "%%")
    ));
    let output = output.map_err(|_| {
        Error::Input("Slurm cannot name this directory; choose a plainer --out".into())
    })?;
    let fixed = ["--job-name=trialgrid".to_owned(), output];
    let directive = |option: &String| match option.split_once('=') {
        Some((name, value)) if shell_word(value) != value => {
            format!("#SBATCH {name}=\"{value}\"\n")
        }
        _ => format!("#SBATCH {option}\n"),
    };
    let directives: String = fixed.iter().chain(options).map(directive).collect();
    let [program, folder] = [program, folder].map(|path| shell_word(&path.to_string_lossy()));
    let retry = if redo == Redo::Failed { " --retry-failed" } else { "" };
    let script = format!(
        "#!/bin/sh\n{directives}#SBATCH --array=1-{tasks}\nexec {program} task {folder}{retry} \
         --job \"$SLURM_ARRAY_JOB_ID\" \\\n    --shard \"$SLURM_ARRAY_TASK_ID/{tasks}\" --threads \
         \"${{SLURM_CPUS_PER_TASK:-1}}\"\n"
    );
    Ok((logs, script))
}

/// What a Slurm program printed, or why it failed.
fn ask(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{error} (is Slurm installed here?)"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
