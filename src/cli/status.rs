//! The `status` command. It shows how far a sweep has come, follows the log of one of its trials,
//! or lists the sweeps in a folder. It changes nothing, and needs no lock.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::Exit;
use crate::analysis::{analyse, gather};
use crate::error::{Error, Result};
use crate::model::{TrialId, running_log};
use crate::registry::Registry;
use crate::report;
use crate::runner::count_in_words;
use crate::runner::slurm::has_recorded_job;
use crate::sorting::StableSort;
use crate::store::{LiveState, Manifest, RunStatus, Store, TuningStage};
use crate::sweep::live::state_of_stored;
use crate::sweep::{PARTS, RACE, used_trials};
use crate::text::{
    TERMINAL_WIDTH, lines_within, local_time, plural, print, printable, say, shell_word,
};

/// How often a log that is followed is read.
const FOLLOW_PERIOD: Duration = Duration::from_millis(100);
/// The folders of sweeps are sought this many levels deep.
const MOST_DEPTH: usize = 3;

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid status                        list the sweeps in results/
  trialgrid status results/train          the leaders, failures and running trials of one
  trialgrid status results/train --follow")]
pub struct StatusArgs {
    /// A results directory, or a folder that holds several
    #[arg(default_value = "results")]
    dir: PathBuf,
    /// Print what a running trial prints, until it ends [default: the one that began last]
    #[arg(long, value_name = "TRIAL")]
    follow: Option<Option<String>>,
}

impl StatusArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let is_sweep = Store::at(&self.dir).is_ours()?;
        match self.follow {
            Some(trial) if is_sweep => follow(&current_part(&self.dir), trial.as_deref())?,
            Some(trial) => follow(&only_running_sweep(&self.dir)?, trial.as_deref())?,
            None if is_sweep => print(&printable(&Sweep::at(&self.dir, registry)?.in_full()))?,
            None => list(&self.dir, registry)?,
        }
        Ok(Exit::Done)
    }
}

/// Returns the directory at `folder`, or its search or confirmation if the work has got only there.
fn current_part(folder: &Path) -> Store {
    let mut parts = PARTS.into_iter().map(|part| Store::at(&folder.join(part)));
    let has_only_search = !folder.join("manifest.json").exists() && folder.join(RACE).is_dir();
    let unfinished = has_only_search.then(|| Store::at(&folder.join(RACE)));
    parts.find(Store::is_in_use).or(unfinished).unwrap_or_else(|| Store::at(folder))
}

struct Sweep {
    folder: PathBuf,
    status: RunStatus,
    /// Such as `running: 12/60 trials, about 8 s left`.
    progress: String,
    /// It is there unless the sweep has finished.
    state: Option<LiveState>,
}

impl Sweep {
    fn at(folder: &Path, registry: &Registry) -> Result<Self> {
        let store = current_part(folder);
        let (mut status, is_running) = (store.status(), store.is_in_use());
        let manifest = Manifest::read(&store.folder)?;
        let is_finished =
            |manifest: &&Manifest| manifest.reported && !manifest.partial && store.folder == folder;
        let (progress, state) = match manifest.as_ref().filter(is_finished) {
            Some(manifest) => {
                // An earlier release has saved no conclusion.
                if status.conclusion.is_empty() {
                    let (_, plan) = store.load(registry)?;
                    let dataset = gather(&used_trials(&store, manifest, &plan)?, manifest)?;
                    status.conclusion = report::conclusion(&analyse(dataset));
                }
                (format!("finished{}", finished_trials(manifest, status.failed)), None)
            }
            None => {
                let state = match store.live_state().filter(|_| is_running) {
                    Some(state) => state,
                    None if manifest.is_none() && is_running => LiveState::default(),
                    None => state_of_stored(&store.index(&store.load(registry)?.1)?),
                };
                let phase = match is_running {
                    true => "running",
                    false if has_recorded_job(&store) => "submitted to Slurm",
                    false => "stopped",
                };
                (format!("{phase}: {}", count_in_words(state.count)), Some(state))
            }
        };
        Ok(Self { folder: folder.to_owned(), status, progress, state })
    }

    fn date(&self) -> String {
        // The seconds are left out.
        local_time(self.status.started).rsplit_once(':').unwrap_or_default().0.to_owned()
    }

    fn in_full(&self) -> String {
        let revision = Some(&self.status.revision).filter(|revision| !revision.is_empty());
        let revision =
            revision.map(|revision| format!(", revision {revision}")).unwrap_or_default();
        let heading = format!("{}, started {}{revision}", self.folder.display(), self.date());
        let mut lines = vec![heading, self.progress.clone()];
        match &self.state {
            Some(state) => {
                lines.extend(report::live::lines(state, width(), usize::MAX));
                let folder = shell_word(&self.folder.to_string_lossy());
                if let Some(trial) = state.running.iter().find(|trial| !trial.last_line.is_empty())
                {
                    lines.push(format!(
                        "To follow a log: trialgrid status {folder} --follow {}",
                        trial.id
                    ));
                }
            }
            None => {
                let paragraphs = self.status.conclusion.iter();
                lines.extend(
                    paragraphs.flat_map(|text| lines_within(text, width())).map(str::to_owned),
                );
            }
        }
        lines.join("\n") + "\n"
    }

    /// The first paragraph of the conclusion, or else the leader so far.
    fn finding(&self) -> Option<String> {
        match &self.state {
            Some(state) => report::live::leader(state),
            None => self.status.conclusion.first().cloned(),
        }
    }
}

/// Returns a text such as `: 10 trials, 2 failed, after a search of 94 trials`.
fn finished_trials(manifest: &Manifest, failed: usize) -> String {
    let mut text = String::new();
    if let Some(count) = manifest.stored {
        text += &format!(": {}", plural(count, "trial"));
    }
    if failed > 0 {
        text += &format!(", {failed} failed");
    }
    let tuning = manifest.tuning.as_ref();
    if let Some(tuning) = tuning.filter(|tuning| tuning.stage == TuningStage::Confirmation) {
        let searched: usize = tuning.searches.iter().map(|search| search.counts.trials).sum();
        text += &format!(", after a search of {}", plural(searched, "trial"));
    }
    text
}

fn width() -> usize {
    console::Term::stdout()
        .size_checked()
        .map_or(TERMINAL_WIDTH, |(_, columns)| usize::from(columns).max(20))
}

/// Lists the sweeps in `folder`, the latest last.
fn list(folder: &Path, registry: &Registry) -> Result<()> {
    let (mut sweeps, mut text) = (Vec::new(), String::new());
    for found in results_directories(folder, MOST_DEPTH) {
        match Sweep::at(&found, registry) {
            Ok(sweep) => sweeps.push(sweep),
            Err(error) => text += &format!("{} cannot be read: {error}\n", found.display()),
        }
    }
    if sweeps.is_empty() && text.is_empty() {
        return Err(Error::Input(format!(
            "{} holds no results of trialgrid; name the directory that a sweep writes to",
            folder.display()
        )));
    }
    sweeps.stable_sort_by_key(|sweep| (sweep.status.started, sweep.folder.clone()));
    let names = Vec::from_iter(sweeps.iter().map(|sweep| sweep.folder.display().to_string()));
    let name_width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let revision_width =
        sweeps.iter().map(|sweep| sweep.status.revision.chars().count()).max().unwrap_or(0);
    for (sweep, name) in sweeps.iter().zip(names) {
        let (revision, progress) = (&sweep.status.revision, &sweep.progress);
        let revision = if revision_width > 0 {
            format!("{revision:revision_width$}  ")
        } else {
            String::new()
        };
        text += &format!("{name:name_width$}  {}  {revision}{progress}\n", sweep.date());
        for finding in sweep.finding().iter() {
            text.extend(
                lines_within(finding, width() - 2).iter().map(|line| format!("  {line}\n")),
            );
        }
    }
    print(&printable(&text))
}

fn only_running_sweep(folder: &Path) -> Result<Store> {
    let found = results_directories(folder, MOST_DEPTH);
    let stores = found.iter().map(|folder| current_part(folder));
    let mut running = Vec::from_iter(stores.filter(Store::is_in_use));
    let count = match running.len() {
        1 => return Ok(running.remove(0)),
        0 => "no sweep is",
        _ => "several sweeps are",
    };
    let advice = "`trialgrid status` lists them, and `trialgrid status DIR --follow` follows one";
    Err(Error::Input(format!("{count} running in {}; {advice}", folder.display())))
}

fn results_directories(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let within = |path: PathBuf| match Store::at(&path).is_ours() {
        Ok(false) if depth > 1 => results_directories(&path, depth - 1),
        Ok(false) => Vec::new(),
        _ => vec![path],
    };
    entries.filter(|path| path.is_dir()).flat_map(within).collect()
}

/// Prints the log of the running `trial`, or of the one that began last, until it ends.
fn follow(store: &Store, trial: Option<&str>) -> Result<()> {
    let running = || store.live_state().filter(|_| store.is_in_use()).unwrap_or_default().running;
    let candidates =
        running().into_iter().filter(|running| trial.is_none_or(|id| running.id == id));
    let Some(chosen) = candidates.min_by(|a, b| a.seconds.total_cmp(&b.seconds)) else {
        let folder = shell_word(&store.folder.to_string_lossy());
        return Err(Error::Input(format!(
            "{} is running in {folder}; `trialgrid replay {folder} TRIAL` shows a trial that has ended",
            trial.map_or("no trial".to_owned(), |id| format!("no trial `{id}`"))
        )));
    };
    say(&format!("following {}, a trial of {}", chosen.id, chosen.label));
    let path = TrialId::parse(&chosen.id)
        .map(|id| running_log(&store.folders().path, id))
        .unwrap_or_default();
    let mut log = None;
    loop {
        let is_running = running().iter().any(|running| running.id == chosen.id);
        // The file appears with the first lines. It can still be read once it has been removed.
        log = log.or_else(|| File::open(&path).ok());
        if let Some(file) = &mut log {
            let new = new_bytes(file).map_err(|error| Error::reading(&path, &error))?;
            let new = String::from_utf8_lossy(&new).replace("\r\n", "\n");
            // A progress bar may go on redrawing its line, but other control codes stay out.
            let parts = Vec::from_iter(console::strip_ansi_codes(&new).split('\r').map(printable));
            print(&parts.join("\r"))?;
        }
        if !is_running {
            say("the trial has ended");
            return Ok(());
        }
        std::thread::sleep(FOLLOW_PERIOD);
    }
}

/// Reads on in a log, which starts again when it has reached its limit.
fn new_bytes(log: &mut File) -> std::io::Result<Vec<u8>> {
    if log.metadata()?.len() < log.stream_position()? {
        log.rewind()?;
    }
    let mut bytes = Vec::new();
    log.read_to_end(&mut bytes).map(|_| bytes)
}
