//! A submitted Slurm job: recording it in the results directory, and waiting for its end.
//!
//! The record lets a later command find the job, so that it neither submits the trials twice nor
//! changes the experiment under the job. Each task of the job appends its trials to a journal of
//! its own, and marks that journal when it ends. Progress is read from those journals.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{output_of, pending, variables_with_prefix};
use crate::error::{Error, Result};
use crate::runner::progress::Progress;
use crate::store::{Store, TaskJournal, atomic};
use crate::text::{shell_word, tell, warn};

/// This file holds `ID TRIALS` or `ID;CLUSTER TRIALS` of the job that may still be running.
pub const JOB_FILE: &str = "store/slurm-job";
/// Every `squeue` burdens a controller that all users share. The journals show a job's regular
/// end, so Slurm is asked only to learn of an irregular one, after ever longer pauses.
const FIRST_PAUSE: Duration = Duration::from_secs(4);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// The pause between two readings of the journals grows to this.
const LONGEST_READ_PAUSE: Duration = Duration::from_secs(5);
/// The interrupt flag is checked this often.
const INTERRUPT_PERIOD: Duration = Duration::from_millis(100);

pub struct SlurmJob {
    id: String,
    /// Where a site has several clusters, a job's id is unique only within its cluster.
    cluster: Option<String>,
    /// How many trials the job is to run.
    trials: u64,
}

#[derive(PartialEq)]
enum JobState {
    /// None of its tasks is running, and the first waits for this reason.
    Pending(String),
    Running,
    Ended,
}

#[derive(PartialEq)]
pub enum WaitEnd {
    Ended,
    /// The job goes on.
    Interrupted,
}

impl fmt::Display for SlurmJob {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cluster {
            Some(cluster) => write!(out, "{} on {cluster}", self.id),
            None => self.id.fmt(out),
        }
    }
}

impl SlurmJob {
    /// `name` is `ID` or `ID;CLUSTER`, as `sbatch --parsable` prints it.
    fn parse(name: &str, trials: u64) -> Option<Self> {
        let (id, cluster) = name.trim().split_once(';').unwrap_or((name.trim(), ""));
        let cluster = (!cluster.is_empty()).then(|| cluster.to_owned());
        id.parse::<u64>().is_ok().then(|| Self { id: id.to_owned(), cluster, trials })
    }

    /// Stores the job that `sbatch` has named in `answer`, among whatever else a site prints.
    pub fn record(store: &Store, answer: &str, trials: u64) -> Result<Self> {
        let Some(job) = answer.lines().rev().find_map(|line| Self::parse(line, trials)) else {
            return Err(Error::Failed(format!(
                "sbatch printed no job id, but `{answer}`; see with squeue whether a job runs \
                 before you submit again"
            )));
        };
        let cluster = job.cluster.as_ref().map(|name| format!(";{name}")).unwrap_or_default();
        let text = format!("{}{cluster} {trials}", job.id);
        atomic::write_durably(&store.folder.join(JOB_FILE), text.as_bytes()).map(|()| job)
    }

    /// The store's job, if it is queued or running.
    pub fn running_in(store: &Store) -> Result<Option<Self>> {
        let path = store.folder.join(JOB_FILE);
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let job = text.rsplit_once(' ');
        let job = job.and_then(|(name, trials)| Self::parse(name, trials.parse().unwrap_or(0)));
        let Some(job) = job else { return Ok(None) };
        let state = job.state().map_err(|why| {
            let advice = format!("if that job has ended, delete {}", path.display());
            Error::Failed(format!("cannot ask Slurm about job {job}: {why}; {advice}"))
        })?;
        if state == JobState::Ended { job.close(store).map(|()| None) } else { Ok(Some(job)) }
    }

    fn cluster_option(&self) -> Option<String> {
        self.cluster.as_ref().map(|cluster| format!("--clusters={cluster}"))
    }

    pub fn cancel_command(&self) -> String {
        let cluster = self.cluster_option().map(|option| shell_word(&option) + " ");
        format!("scancel {}{}", cluster.unwrap_or_default(), self.id)
    }

    fn state(&self) -> Result<JobState, String> {
        let mut squeue = Command::new("squeue");
        squeue.args(["--noheader", "--all", "--format=%i|%T|%r", &format!("--jobs={}", self.id)]);
        squeue.args(self.cluster_option());
        // A user's own filters, such as SQUEUE_STATES, would hide the job.
        for name in variables_with_prefix("SQUEUE_") {
            squeue.env_remove(name);
        }
        let listing = match output_of(&mut squeue) {
            Err(why) if why.contains("Invalid job id") => return Ok(JobState::Ended),
            answer => answer?,
        };
        let is_task = |line: &&str| !line.trim().is_empty() && !line.starts_with("CLUSTER:");
        let reasons = listing.lines().filter(is_task).map(|line| line.split_once("|PENDING|"));
        Ok(match reasons.collect::<Option<Vec<_>>>().as_deref() {
            None => JobState::Running,
            Some([]) => JobState::Ended,
            Some([(_, reason), ..]) => JobState::Pending(reason.trim().to_owned()),
        })
    }

    fn journals(&self, store: &Store) -> Vec<TaskJournal> {
        store.task_journals().into_iter().filter(|journal| journal.is_of_job(&self.id)).collect()
    }

    /// Removes the record of a job that has ended, and marks its journals as complete, which the
    /// tasks that were killed could not do themselves.
    fn close(&self, store: &Store) -> Result<()> {
        self.journals(store).iter().for_each(TaskJournal::end);
        let path = store.folder.join(JOB_FILE);
        std::fs::remove_file(&path).map_err(|error| Error::writing(&path, &error))
    }

    /// Shows progress until the job ends.
    pub fn wait(&self, store: &Store, interrupt: &AtomicBool) -> Result<WaitEnd> {
        let (mut progress, mut bytes_read) = (Progress::new(self.trials), HashMap::new());
        let (started, mut last_question) = (Instant::now(), Instant::now());
        let mut pause = FIRST_PAUSE;
        let (mut has_warned, mut reasons_told) = (false, HashSet::new());
        let mut was_idle = true;
        loop {
            if !store.folder.join(JOB_FILE).exists() {
                return Err(Error::Failed(format!(
                    "{} was deleted or moved while job {self} was at work there; `{}` stops it",
                    store.folder.display(),
                    self.cancel_command()
                )));
            }
            let journals = self.journals(store);
            let is_idle = journals.iter().all(TaskJournal::has_ended);
            for journal in &journals {
                let offset = bytes_read.entry(journal.path.clone()).or_default();
                progress.advance(journal.count_trials_from(offset));
            }
            // A task that has started twice may have stored a trial twice, which is then counted
            // twice.
            let is_count_exact = !journals.iter().any(TaskJournal::is_of_restart);
            if is_idle && is_count_exact && progress.done() >= self.trials {
                break;
            } else if is_idle && !was_idle {
                // The tasks may have been cancelled, or the next ones may be waiting their turn.
                pause = pause.min(4 * FIRST_PAUSE);
            }
            was_idle = is_idle;
            if last_question.elapsed() >= pause {
                match self.state() {
                    Ok(JobState::Ended) => break,
                    Ok(JobState::Pending(reason)) if reasons_told.insert(reason.clone()) => {
                        let message =
                            pending::explain(&self.to_string(), &reason, &self.cancel_command());
                        message.iter().for_each(|message| progress.say(message));
                    }
                    // A controller that does not answer may only be restarting.
                    Err(why) if !has_warned => {
                        warn(&format!("cannot ask Slurm about job {self}: {why}; still waiting"));
                        has_warned = true;
                    }
                    Ok(_) | Err(_) => {}
                }
                (last_question, pause) = (Instant::now(), LONGEST_PAUSE.min(2 * pause));
            }
            // A short job is watched closely: the pause is a twentieth of the time waited so far.
            let next_reading = Instant::now() + (started.elapsed() / 20).min(LONGEST_READ_PAUSE);
            loop {
                if interrupt.load(Ordering::Relaxed) {
                    let cancel = self.cancel_command();
                    tell(&format!(
                        "job {self} goes on; the same command picks it up, and `{cancel}` stops it"
                    ));
                    return Ok(WaitEnd::Interrupted);
                }
                std::thread::sleep(INTERRUPT_PERIOD);
                if Instant::now() >= next_reading {
                    break;
                }
            }
        }
        self.close(store).map(|()| WaitEnd::Ended)
    }
}
