//! The command `run`, and the flags that it shares with `tune` and `plan`.
//!
//! It plans the experiment file, refuses flags that do not go together, and calls `sweep::run`.
//! With `--confirm` it then measures the best configurations again, and at the end it prints the
//! findings.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use clap::Args;

use super::cluster::{BackendFlags, ClusterFlags};
use super::flags::positive;
use super::output::refuse_replacing;
use super::paper::PaperFlag;
use super::removal::preview_fresh;
use super::show::{explain_failures, show};
use super::{Exit, interrupt_flag};
use crate::error::{Error, Result};
use crate::experiment::{self, ExperimentDraft, Plan};
use crate::pack::{self, OpenedResults};
use crate::registry::Registry;
use crate::runner::slurm::SubmitMode;
use crate::sweep::{self, Edits, FatalFailures, Published, Redo, RunOptions, tune, until_decided};
use crate::text::{print, say, tell, warn};

#[derive(Args)]
pub struct ExperimentArgs {
    /// The experiment file, - for standard input, or a packed study
    pub file: PathBuf,
    /// The results directory [default: results/<file stem>, with -tuned after it for `tune`]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Override a key of the file, as in trials=5 or solver.NAME.params.rate=0.1
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Allow the commands and the Python code of a packed study to run
    #[arg(long)]
    run_commands: bool,
}

/// What is to be done with an experiment.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Sweep,
    Tuning,
}

#[derive(Args)]
pub struct RerunFlags {
    /// Run failed trials again
    #[arg(long)]
    retry_failed: bool,
    /// Keep the stored trials after you have edited a command or its files in a way that cannot
    /// change their results
    #[arg(long, conflicts_with = "fresh")]
    keep: bool,
    /// Remove all stored trials first; `restore` undoes that
    #[arg(long, conflicts_with = "retry_failed")]
    fresh: bool,
    /// Say what --fresh would remove, and change nothing
    #[arg(long, requires = "fresh")]
    pub dry_run: bool,
}

impl RerunFlags {
    /// The options of a command that runs `plan` on the back end that `flags` choose.
    pub fn options<'a>(
        &self,
        plan: &Plan,
        flags: &BackendFlags,
        mode: SubmitMode,
        registry: &'a Registry,
        interrupt: &'a AtomicBool,
    ) -> Result<RunOptions<'a>> {
        let redo = match (self.fresh, self.retry_failed) {
            (true, _) => Redo::Everything,
            (_, true) => Redo::Failed,
            _ => Redo::Nothing,
        };
        let backend = flags.choose(plan, mode, redo, interrupt)?;
        let mut options = RunOptions::new(registry, backend, interrupt);
        options.redo = redo;
        options.edits = if self.keep { Edits::Keep } else { Edits::RunAgain };
        Ok(options)
    }
}

/// Where the text of an experiment comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum ExperimentOrigin<'a> {
    File(&'a Path),
    /// The command line of `sweep`.
    Line,
}

impl ExperimentOrigin<'_> {
    /// Fails if the results in `folder`, or the `further` files there, would replace an input.
    pub fn refuse_replacing(self, plan: &Plan, folder: &Path, further: &[&str]) -> Result<()> {
        let file = if let Self::File(path) = self { Some(path) } else { None };
        let inputs = plan.inputs.iter().map(|file| file.path.as_path()).chain(file);
        refuse_replacing(inputs, folder, sweep::written_files().chain(further.iter().copied()))
    }
}

impl ExperimentArgs {
    pub fn origin(&self) -> ExperimentOrigin<'_> {
        ExperimentOrigin::File(&self.file)
    }

    /// Returns the experiment and its results directory.
    pub fn open(
        &self,
        purpose: Purpose,
        registry: &Registry,
    ) -> Result<(ExperimentDraft, PathBuf)> {
        if pack::is_archive(&self.file) {
            let results = OpenedResults::lastingly(&self.file)?.folder;
            let search = Some(results.join(sweep::RACE))
                .filter(|race| purpose == Purpose::Tuning && race.exists());
            let draft = pack::draft(
                search.as_ref().unwrap_or(&results),
                &self.set,
                self.run_commands,
                registry,
            )?;
            return Ok((draft, self.out.clone().unwrap_or(results)));
        }
        let is_piped = self.file == Path::new(experiment::STANDARD_INPUT);
        let file = if is_piped { Path::new(experiment::UNNAMED) } else { &self.file };
        let mut name = file.file_stem().unwrap_or_default().to_owned();
        name.push(if purpose == Purpose::Tuning { "-tuned" } else { "" });
        let folder = self.out.clone().unwrap_or_else(|| Path::new("results").join(name));
        let draft = ExperimentDraft::read(&self.file, &self.set, sweep::earlier_listings(&folder))?;
        Ok((draft, folder))
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid run sweep.toml
  trialgrid run sweep.toml --set trials=5 --set budget.seconds=2
  trialgrid run sweep.toml --until-decided
  trialgrid run sweep.toml --shard 2/8 --out shard-2
  trialgrid run sweep.toml --slurm --partition short --time 1:00:00
  trialgrid run sweep.toml --dask tcp://scheduler:8786")]
pub struct RunArgs {
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    flags: RunFlags,
}

/// The flags that `run` shares with `sweep`.
#[derive(Args)]
pub struct RunFlags {
    #[command(flatten)]
    rerun: RerunFlags,
    /// Afterwards, run each solver's best configuration again on fresh seeds
    #[arg(long)]
    confirm: bool,
    /// Add trials until there is a winner, up to TRIALS for each configuration
    /// [default: 1000, or ten times those of the file]
    #[arg(long, value_name = "TRIALS", require_equals = true, value_parser = positive())]
    #[arg(conflicts_with_all = ["confirm", "fresh", "shard"])]
    until_decided: Option<Option<u32>>,
    #[command(flatten)]
    paper: PaperFlag,
    #[command(flatten, next_help_heading = "Clusters")]
    cluster: ClusterFlags,
}

impl RunArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let (draft, folder) = self.experiment.open(Purpose::Sweep, registry)?;
        self.flags.run(draft, self.experiment.origin(), &folder, registry)
    }
}

impl RunFlags {
    pub(super) fn run(
        self,
        draft: ExperimentDraft,
        origin: ExperimentOrigin<'_>,
        folder: &Path,
        registry: &Registry,
    ) -> Result<Exit> {
        let mut plan = draft.plan(registry)?;
        plan.warnings.iter().for_each(|warning| warn(warning));
        let (interrupt, mode) = (interrupt_flag()?, self.cluster.submit_mode());
        let mut options =
            self.rerun.options(&plan, &self.cluster.backend, mode, registry, &interrupt)?;
        let (shard, confirm) = (self.cluster.shard, self.confirm || plan.confirm);
        options.has_rounds = plan.stop.is_some() || confirm || self.until_decided.is_some();
        if origin == ExperimentOrigin::Line {
            options.fatal_failures = FatalFailures::First;
        }
        let options = &options;
        self.refuse_conflicts(options.has_rounds)?;
        self.paper.check()?;
        origin.refuse_replacing(&plan, folder, &[])?;
        let confirmation = folder.join(sweep::CONFIRMATION);
        if confirm {
            tune::check_tunable(&plan)?;
            origin.refuse_replacing(&plan, &confirmation, &[tune::CONFIRMED_FILE])?;
        }
        if self.rerun.dry_run {
            let folders = [Some(folder.to_owned()), confirm.then_some(confirmation)];
            return preview_fresh(&plan, &Vec::from_iter(folders.into_iter().flatten()));
        } else if !confirm && confirmation.exists() {
            warn("confirmation/ is from an earlier run; --confirm brings it up to date");
        }
        if let Some(most_trials) = self.until_decided {
            let Some(metric) = until_decided::metric_to_follow(&plan, folder, options)? else {
                tell("interrupted; the same command goes on from here");
                return Ok(Exit::Interrupted);
            };
            plan = draft.until_decided(&metric, most_trials)?.plan(registry)?;
        }
        let exit = match sweep::run(&plan, folder, shard, options)? {
            None if self.paper.is_wanted() => {
                warn("there are no results for --paper yet; use `export --paper` once there are");
                Exit::Done
            }
            None => Exit::Done,
            Some(published) if options.has_given_up.get() => {
                if published.missing > 0 {
                    tell("no trial has a result, so the sweep stops; repeating it runs the others");
                }
                explain_failures(&published);
                return Ok(Exit::Failed);
            }
            Some(published) if shard.is_some() => {
                say(&format!(
                    "this shard is in {}; `trialgrid merge` joins the shards",
                    folder.display()
                ));
                if published.failed > 0 { Exit::Failed } else { Exit::Done }
            }
            Some(published) if published.missing > 0 => {
                show(&published, folder).map(|_| Exit::Failed)?
            }
            Some(published) if confirm => {
                let exit = show(&published, folder)?;
                let Some(confirmed) = tune::confirm(&plan, &published, folder, options)? else {
                    return Ok(interrupted());
                };
                print(
                    "\nThe best cells again, on fresh seeds and any generated instances afresh. \
                     These are the figures to quote.\n\n",
                )?;
                // The worse of the two exit statuses counts.
                self.show_and_write_paper(confirmed, &confirmation)?.max(exit)
            }
            Some(published) => self.show_and_write_paper(published, folder)?,
        };
        Ok(if options.is_interrupted() { interrupted() } else { exit })
    }

    /// In a run that `is_adaptive`, the results so far decide what runs next.
    fn refuse_conflicts(&self, is_adaptive: bool) -> Result<()> {
        let is_shard = self.cluster.shard.is_some();
        let conflict = if is_adaptive && is_shard {
            "[stop] and `confirm` cannot be sharded, as what runs next depends on all results so \
             far; run on one machine, or with --slurm or --dask"
        } else if is_adaptive && self.cluster.submit_mode() != SubmitMode::Wait {
            "[stop] and `confirm` submit one job after another, so they have to wait for each; \
             remove --detach or --print-script"
        } else if is_shard && self.paper.is_wanted() {
            "a shard has too little for --paper; merge the shards, and use `export --paper`"
        } else {
            return Ok(());
        };
        Err(Error::Input(conflict.into()))
    }

    /// Prints the final findings, and writes the files of `--paper` if no trial is missing.
    fn show_and_write_paper(&self, published: Published, folder: &Path) -> Result<Exit> {
        let exit = show(&published, folder)?;
        if published.missing > 0 {
            return Ok(Exit::Failed);
        }
        self.paper.write(published.analysis, &published.provenance)?;
        Ok(exit)
    }
}

/// Tells the user how to go on after an interrupt.
pub(super) fn interrupted() -> Exit {
    tell("interrupted; the same command goes on from here (leave out any --fresh)");
    Exit::Interrupted
}
