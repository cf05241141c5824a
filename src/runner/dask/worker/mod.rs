//! trialgrid on a Dask worker: the hidden command `dask-worker`, which `trialgrid_session.py`
//! calls.
//!
//! [`install`] unpacks a part of the user's files, and checks that this machine can run its
//! experiment. [`serve`] then stays alive, with one thread for each of the worker's. Each thread
//! has a socket, on which it gets a task's trials and returns their records. The threads share the
//! GPUs and the log of changed files, as those of a local run do.
//!
//! - `experiments` plans what the client has sent.
//! - `seen` describes the inputs of trials for the client, and `tools` says which programs may
//!   differ from the client's.

mod experiments;
mod seen;
mod tools;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use serde::Deserialize;

use self::experiments::{Experiment, Experiments};
use self::seen::InputDescriber;
pub use super::messages::build;
use super::messages::{EXPERIMENTS, Reply, Request, read_message, write_message};
use crate::archive::{self, ArchiveWriter, Origin};
use crate::error::{Error, Result};
use crate::locking::lock;
use crate::model::remove_folder;
use crate::observed::entries_of_project;
use crate::registry::Registry;
use crate::runner::backend::Slots;
use crate::runner::queue::{QueuedTrial, TrialQueue};
use crate::runner::threads::{Outbox, ThreadEvent, TrialLoop};
use crate::runner::trial::{MachineShare, SharedState, visible_gpus};
use crate::signals::{self, interrupt_flag};
use crate::store::{Machine, Shard};

/// A task starts no further trial after this long, since finished ones wait for its end.
const LONGEST_TASK: Duration = Duration::from_secs(3);
/// Spot checks are due at the end of every task, and so use up whatever share of the time they get.
const SHARE_OF_CHECKS: f64 = 0.004;
/// Signals and the end of the input are looked for this often.
const POLL_PERIOD: Duration = Duration::from_millis(20);

/// Unpacks the archive `part` into the worker's `directory`. Fails if this machine cannot give the
/// client's results for an experiment in it.
pub fn install(directory: &Path, part: &Path, registry: &Registry) -> Result<()> {
    let names = || -> HashSet<String> {
        let entries = fs::read_dir(directory.join(EXPERIMENTS)).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    };
    let earlier = names();
    let unpacked = File::open(part)
        .and_then(|file| archive::unpack(BufReader::new(file), directory, Origin::ThisRun));
    unpacked.map_err(|error| Error::writing(directory, &error))?;
    names()
        .difference(&earlier)
        .try_for_each(|name| Experiment::load(directory, name, registry)?.check_packages())
}

/// What one worker has of its machine. Other workers there have other numbers.
pub struct WorkerShare {
    /// The socket of each thread.
    pub sockets: Vec<RawFd>,
    pub first_slot_number: u32,
    /// How many GPUs it has, and how many of the visible ones come before them.
    pub gpus: usize,
    pub first_gpu: usize,
}

/// What the session says with each task.
#[derive(Deserialize)]
struct TaskHeader {
    /// How many parts of the user's files are installed.
    parts: usize,
    /// The number of this worker, from 1, and that of all workers.
    turn: (u32, u32),
}

/// Runs tasks until standard input ends or a signal comes. A line there is the number of a thread
/// whose task is cancelled.
pub fn serve(directory: &Path, share: WorkerShare, registry: &Registry) -> Result<()> {
    let gpus = if share.gpus > 0 { visible_gpus() } else { Vec::new() };
    let own_gpus = gpus
        .iter()
        .cycle()
        .skip(share.first_gpu)
        .take(share.gpus.min(gpus.len()))
        .cloned()
        .collect();
    let (threads, first_slot_number) = (share.sockets.len(), share.first_slot_number);
    let shared =
        SharedState::new(MachineShare { threads, first_slot_number, gpus: Some(own_gpus) });
    let server = Server {
        experiments: Mutex::new(Experiments::new(directory, registry)),
        describer: Mutex::new(InputDescriber::new(directory)),
        shared,
    };
    // SAFETY: the session has opened these sockets for this process, and nothing else here owns
    // them.
    let sockets = Vec::from_iter(
        share.sockets.iter().map(|&socket| unsafe { UnixStream::from_raw_fd(socket) }),
    );
    for socket in &sockets {
        let _ = rustix::io::fcntl_setfd(socket, rustix::io::FdFlags::CLOEXEC);
    }
    let (signal, interrupts) =
        (interrupt_flag()?, Vec::from_iter(sockets.iter().map(|_| AtomicBool::new(false))));
    let (sender, cancelled) = mpsc::channel::<usize>();
    std::thread::spawn(move || {
        io::stdin()
            .lines()
            .map_while(|line| line.ok()?.parse().ok())
            .try_for_each(|number| sender.send(number))
    });
    std::thread::scope(|scope| {
        for (number, (socket, interrupt)) in sockets.iter().zip(&interrupts).enumerate() {
            let server = &server;
            scope.spawn(move || server.serve_thread(number, socket, interrupt));
        }
        while !signal.load(Ordering::SeqCst) && !signals::job_is_ending() {
            match cancelled.recv_timeout(POLL_PERIOD) {
                Ok(number) => interrupts[number].store(true, Ordering::SeqCst),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
        }
        signals::note_end_of_job();
        for (socket, interrupt) in sockets.iter().zip(&interrupts) {
            let _ = socket.shutdown(std::net::Shutdown::Both);
            interrupt.store(true, Ordering::SeqCst);
        }
    });
    Ok(())
}

struct Server<'a> {
    experiments: Mutex<Experiments<'a>>,
    describer: Mutex<InputDescriber>,
    shared: SharedState,
}

/// What one thread keeps from task to task.
struct ServingThread<'t> {
    number: usize,
    interrupt: &'t AtomicBool,
    longest_trial: Duration,
    tasks: u64,
}

impl<'a> Server<'a> {
    fn serve_thread(
        &self,
        number: usize,
        mut socket: &UnixStream,
        interrupt: &AtomicBool,
    ) -> io::Result<()> {
        let mut thread =
            ServingThread { number, interrupt, longest_trial: Duration::ZERO, tasks: 0 };
        let (mut input, mut known_parts) = (BufReader::new(socket), 0);
        loop {
            let (TaskHeader { parts, turn }, request) = read_message(&mut input)?;
            let request: Request = postcard::from_bytes(&request).map_err(io::Error::other)?;
            interrupt.store(false, Ordering::SeqCst);
            interrupt.fetch_or(signals::job_is_ending(), Ordering::SeqCst);
            // A program that stays alive may have missed a file which is there now.
            if std::mem::replace(&mut known_parts, parts) != parts {
                self.shared.thread(number).pool.shut_down();
            }
            self.shared.rates.set_turn(Shard { number: turn.0, count: turn.1 });
            let failed =
                |error: Error| Reply { error: Some(error.to_string()), ..Reply::default() };
            let reply = self.run_task(&request, &mut thread).unwrap_or_else(failed);
            // A program that the signal has reached may have ended early with a poor result.
            if signals::job_is_ending() {
                return Ok(());
            }
            let reply = postcard::to_stdvec(&reply).map_err(io::Error::other)?;
            write_message(&mut socket, serde_json::Map::new(), &reply)?;
        }
    }

    fn run_task(&self, request: &Request, thread: &mut ServingThread<'_>) -> Result<Reply> {
        let (shared, interrupt) = (&self.shared, thread.interrupt);
        let (experiment, trials) = lock(&self.experiments).trials_of(request, shared)?;
        for &program in &request.keeping_state {
            shared.programs.with(program, |facts| facts.keeps_state = true);
        }
        let started = Instant::now();
        let trial_loop = TrialLoop {
            queue: &TrialQueue::until(started + LONGEST_TASK, trials.clone()),
            expected_per_thread: request.expected_per_thread,
            sends_results: false,
            share_of_checks: SHARE_OF_CHECKS,
            shared,
            folders: &experiment.trial_folders,
            machine: Machine::here(shared.thread_count()),
            interrupt,
        };
        let (outbox, (sender, events)) =
            (Mutex::new(Outbox::new(Slots::Round(&[]))), mpsc::channel());
        trial_loop.run(thread.number, &outbox, &sender);
        // The client learns of this from the mark, and starts again.
        shared.programs.take_restart_request();
        let mut reply = Reply { seconds: started.elapsed().as_secs_f64(), ..Reply::default() };
        for event in events.try_iter() {
            match event {
                ThreadEvent::Warning(text) => reply.warnings.push(text),
                ThreadEvent::Error(error) => reply.error = Some(error.to_string()),
                ThreadEvent::FailedTrial(_) | ThreadEvent::Finished(..) => {}
            }
        }
        let mut outbox = lock(&outbox);
        outbox.release_all(&mut thread.longest_trial, interrupt);
        let (sets, records) = std::mem::take(&mut outbox.ready).into_parts();
        reply.records = records;
        lock(&self.describer).describe(&sets, experiment, &shared.write_log, &mut reply);
        let folders = &experiment.trial_folders;
        reply.folders =
            take_folders(folders, &trials).map_err(|error| Error::reading(folders, &error))?;
        thread.tasks += 1;
        if thread.number == 0 && thread.tasks.is_power_of_two() && !sets.is_empty() {
            reply.warnings.extend(self.warning_of_stray_output(experiment));
        }
        Ok(reply)
    }

    fn warning_of_stray_output(&self, experiment: &Experiment<'_>) -> Option<String> {
        let project = &experiment.places.folder;
        let is_output = |path: &std::path::PathBuf| {
            !path.starts_with(&experiment.trial_folders)
                && self.shared.write_log.has_change_of(path)
                && path.is_file()
        };
        let output = entries_of_project(project).into_iter().find(is_output)?;
        self.shared.is_new_warning("stray output").then(|| {
            format!(
                "the trials write {}, which does not come back from the workers. A trial's own folder \
                 does: write into {{dir}} or `trial.dir`, or set `in_dir = true`",
                output.strip_prefix(project).unwrap_or(&output).display()
            )
        })
    }
}

/// Moves the own folders of `trials` out of `folders` into an archive. It is empty if they have
/// none.
fn take_folders(folders: &Path, trials: &[QueuedTrial<'_>]) -> io::Result<Vec<u8>> {
    let of_programs = trials.iter().filter(|trial| trial.series.solver.traits.is_external());
    let names = of_programs.map(|trial| trial.series.id(trial.repetition).to_string());
    let names = if folders.exists() {
        Vec::from_iter(names.filter(|name| folders.join(name).is_dir()))
    } else {
        Vec::new()
    };
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let mut archive = ArchiveWriter::storing(Cursor::new(Vec::new()));
    for name in names {
        archive.add_tree(Path::new(&name), &folders.join(&name))?;
        remove_folder(&folders.join(name))?;
    }
    Ok(archive.finish()?.into_inner())
}
