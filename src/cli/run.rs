//! `run`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;

use super::cluster::Cluster;
use super::flags::positive;
use super::output::refuse_replacing;
use super::paper::Paper;
use super::removal::preview_fresh;
use super::show::show;
use super::{Exit, interrupt_flag};
use crate::error::{Error, Result};
use crate::experiment::{self, Draft, Plan};
use crate::registry::Registry;
use crate::runner::Crew;
use crate::sweep::slurm::Mode;
use crate::sweep::{self, Edits, Options, Published, Redo, tune, until_decided};
use crate::text::{print, say, tell, warn};

#[derive(Args)]
pub struct Experiment {
    /// The experiment file, or - for standard input
    pub file: PathBuf,
    /// The results directory [default: results/<file stem>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Override a key of the file, as in trials=5 or solver.NAME.params.rate=0.1
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

#[derive(Args)]
pub struct Again {
    /// Run failed trials again
    #[arg(long)]
    retry_failed: bool,
    /// Adopt the trials from before an edit of a command or its files that cannot alter them
    #[arg(long, conflicts_with = "fresh")]
    keep: bool,
    /// Remove all stored trials first; `restore` undoes that
    #[arg(long, conflicts_with = "retry_failed")]
    fresh: bool,
    /// Say what --fresh would remove, and change nothing
    #[arg(long, requires = "fresh")]
    pub dry_run: bool,
}

impl Again {
    pub fn options<'a>(
        &self,
        registry: &'a Registry,
        crew: &'a Crew,
        interrupt: &'a AtomicBool,
    ) -> Options<'a> {
        let redo = match (self.fresh, self.retry_failed) {
            (true, _) => Redo::Everything,
            (_, true) => Redo::Failed,
            _ => Redo::Nothing,
        };
        let edits = if self.keep { Edits::Keep } else { Edits::RunAgain };
        Options { registry, redo, edits, crew, interrupt, cluster: None }
    }
}

impl Experiment {
    /// `folder` is the results directory.
    pub fn draft(&self, folder: &Path) -> Result<Draft> {
        Draft::read(&self.file, &self.set, sweep::earlier_listings(folder))
    }

    pub fn plan(&self, registry: &Registry) -> Result<Plan> {
        let plan = self.draft(&self.folder())?.plan(registry)?;
        plan.warnings.iter().for_each(|warning| warn(warning));
        Ok(plan)
    }

    /// Fails if the results in `folder`, or the `further` files there, would replace an input.
    pub fn refuse_replacing(&self, plan: &Plan, folder: &Path, further: &[&str]) -> Result<()> {
        let inputs = plan.inputs.iter().map(|file| file.path.as_path()).chain([&*self.file]);
        refuse_replacing(inputs, folder, sweep::written_files().chain(further.iter().copied()))
    }

    pub fn folder(&self) -> PathBuf {
        let is_piped = self.file == Path::new(experiment::STANDARD_INPUT);
        let file = if is_piped { Path::new(experiment::UNNAMED) } else { &self.file };
        let usual = || Path::new("results").join(file.file_stem().unwrap_or_default());
        self.out.clone().unwrap_or_else(usual)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid run sweep.toml
  trialgrid run sweep.toml --set trials=5 --set budget.seconds=2
  trialgrid run sweep.toml --until-decided
  trialgrid run sweep.toml --shard 2/8 --out shard-2
  trialgrid run sweep.toml --slurm --partition short --time 1:00:00")]
pub struct Run {
    #[command(flatten)]
    experiment: Experiment,
    #[command(flatten)]
    again: Again,
    /// Then measure the best cell of each solver again, on fresh seeds
    #[arg(long)]
    confirm: bool,
    /// Go on from the stored trials until there is a winner, for at most so many trials of each
    /// cell [default: 1000, or ten times those of the file]
    #[arg(long, value_name = "TRIALS", require_equals = true, value_parser = positive())]
    #[arg(conflicts_with_all = ["confirm", "fresh", "shard"])]
    until_decided: Option<Option<u32>>,
    #[command(flatten)]
    paper: Paper,
    #[command(flatten, next_help_heading = "Clusters")]
    cluster: Cluster,
}

impl Run {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let folder = self.experiment.folder();
        let draft = self.experiment.draft(&folder)?;
        let mut plan = draft.plan(registry)?;
        plan.warnings.iter().for_each(|warning| warn(warning));
        let (interrupt, crew) = (interrupt_flag()?, Crew::default());
        let shard = self.cluster.shard;
        let (slurm, confirm) = (self.cluster.slurm(&plan.slurm)?, self.confirm || plan.confirm);
        let is_adaptive = plan.stop.is_some() || confirm || self.until_decided.is_some();
        if is_adaptive && shard.is_some() {
            return Err(Error::Input(
                "[stop] and `confirm` cannot be sharded, as what runs next depends on all results \
                 so far; run on one machine, or with --slurm"
                    .into(),
            ));
        } else if is_adaptive && slurm.as_ref().is_some_and(|own| own.1 != Mode::Wait) {
            return Err(Error::Input(
                "[stop] and `confirm` submit one job after another, so they have to wait for each; \
                 remove --detach or --print-script"
                    .into(),
            ));
        }
        let cluster = slurm.as_ref().filter(|_| is_adaptive).map(|own| &own.0);
        let options = Options { cluster, ..self.again.options(registry, &crew, &interrupt) };
        if shard.is_some() && self.paper.is_wanted() {
            return Err(Error::Input(
                "a shard has too little for --paper; merge the shards, and use `export --paper`"
                    .into(),
            ));
        }
        self.paper.check()?;
        self.experiment.refuse_replacing(&plan, &folder, &[])?;
        let confirmation = folder.join(tune::CONFIRMATION);
        if confirm {
            tune::check(&plan)?;
            self.experiment.refuse_replacing(&plan, &confirmation, &[tune::CONFIRMED])?;
        }
        if self.again.dry_run {
            let folders = [Some(folder), confirm.then_some(confirmation)];
            return preview_fresh(&plan, &Vec::from_iter(folders.into_iter().flatten()));
        } else if !confirm && confirmation.exists() {
            warn("confirmation/ is from an earlier run; --confirm brings it up to date");
        }
        if let Some(most) = self.until_decided {
            let Some(metric) = until_decided::metric_to_follow(&plan, &folder, options)? else {
                tell("interrupted; the same command goes on from here");
                return Ok(Exit::Interrupted);
            };
            plan = draft.until_decided(&metric, most)?.plan(registry)?;
        }
        let published = match slurm.as_ref().filter(|_| !is_adaptive) {
            Some((slurm, mode)) => sweep::slurm::run(&plan, &folder, slurm, *mode, options)?,
            None => Some(sweep::run(&plan, &folder, shard, options)?),
        };
        let exit = match published {
            None if self.paper.is_wanted() => {
                warn("there are no results for --paper yet; use `export --paper` once there are");
                Exit::Done
            }
            None => Exit::Done,
            Some(published) if shard.is_some() => {
                say(&format!(
                    "this shard is in {}; `trialgrid merge` joins the shards",
                    folder.display()
                ));
                if published.failed > 0 { Exit::Failed } else { Exit::Done }
            }
            Some(published) if published.missing > 0 => {
                show(&published, &folder).map(|_| Exit::Failed)?
            }
            Some(published) if confirm => {
                let exit = show(&published, &folder)?;
                let confirmed = tune::confirm(&plan, &published, &folder, options)?;
                print(
                    "\nThe best cells again, on fresh seeds and any generated instances afresh. \
                     These are the figures to quote.\n\n",
                )?;
                self.conclude(confirmed, &confirmation)?.max(exit)
            }
            Some(published) => self.conclude(published, &folder)?,
        };
        if interrupt.load(Ordering::Relaxed) {
            tell("interrupted; the same command, without --fresh, goes on from here");
            return Ok(Exit::Interrupted);
        }
        Ok(exit)
    }

    /// Shows the figures to quote, and makes the paper of them if they are complete.
    fn conclude(&self, published: Published, folder: &Path) -> Result<Exit> {
        let exit = show(&published, folder)?;
        if published.missing == 0 {
            self.paper.write(published.analysis, &published.provenance)?;
        }
        Ok(exit)
    }
}
