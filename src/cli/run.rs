//! `run` and `plan`.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use clap::Args;

use super::cluster::Cluster;
use super::show::show;
use super::{Exit, interrupt_flag};
use crate::error::{Error, Result};
use crate::experiment::{self, Plan};
use crate::registry::Registry;
use crate::report::{Format, Table};
use crate::store::Store;
use crate::sweep::{self, Redo, used_trials};
use crate::text::{grouped, plural, print, printable, say, tell, warn};

#[derive(Args)]
pub struct Experiment {
    /// The experiment file
    pub file: PathBuf,
    /// The results directory [default: results/<file stem>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Again {
    /// Run failed trials again
    #[arg(long)]
    retry_failed: bool,
    /// Delete all stored trials first
    #[arg(long, conflicts_with = "retry_failed")]
    fresh: bool,
}

impl Again {
    pub fn redo(&self) -> Redo {
        match (self.fresh, self.retry_failed) {
            (true, _) => Redo::Everything,
            (_, true) => Redo::Failed,
            _ => Redo::Nothing,
        }
    }
}

impl Experiment {
    pub fn plan(&self, registry: &Registry) -> Result<Plan> {
        let plan = experiment::load(&self.file, registry)?;
        plan.warnings.iter().for_each(|warning| warn(warning));
        Ok(plan)
    }

    pub fn folder(&self) -> PathBuf {
        self.out
            .clone()
            .unwrap_or_else(|| Path::new("results").join(self.file.file_stem().unwrap_or_default()))
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid run sweep.toml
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
    #[command(flatten, next_help_heading = "Clusters")]
    cluster: Cluster,
}

impl Run {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let (plan, folder) = (self.experiment.plan(registry)?, self.experiment.folder());
        let redo = self.again.redo();
        let interrupt = interrupt_flag()?;
        let shard = self.cluster.shard;
        let (slurm, confirm) = (self.cluster.slurm(&plan.slurm)?, self.confirm || plan.confirm);
        if (plan.stop.is_some() || confirm) && (shard.is_some() || slurm.is_some()) {
            return Err(Error::Input(
                "[stop] and `confirm` cannot be sharded, as what runs next depends on all results \
                 so far; run on one machine"
                    .into(),
            ));
        } else if confirm {
            sweep::tune::check(&plan)?;
        }
        if !confirm && folder.join("confirmation").exists() {
            warn("confirmation/ is from an earlier run; --confirm brings it up to date");
        }
        let published = match slurm {
            Some((options, mode)) => {
                sweep::slurm::run(&plan, &folder, &options, redo, mode, &interrupt)?
            }
            None => Some(sweep::run(&plan, &folder, redo, shard, &interrupt)?),
        };
        let exit = match published {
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
                let confirmed =
                    sweep::tune::confirm(&plan, &published, &folder, redo, registry, &interrupt)?;
                print(
                    "\nThe best cells again, on fresh seeds and any generated instances afresh. \
                     These are the figures to quote.\n\n",
                )?;
                show(&confirmed, &folder.join("confirmation"))?.max(exit)
            }
            Some(published) => show(&published, &folder)?,
        };
        if interrupt.load(Ordering::Relaxed) {
            tell("interrupted; the same command, without --fresh, goes on from here");
            return Ok(Exit::Interrupted);
        }
        Ok(exit)
    }
}

/// `plan` lists this many cells unless all are asked for.
const CELLS_LISTED: usize = 2_000;

#[derive(Args)]
pub struct Preview {
    #[command(flatten)]
    experiment: Experiment,
    /// List every cell, however many there are
    #[arg(long)]
    all: bool,
}

impl Preview {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let (plan, folder) = (self.experiment.plan(registry)?, self.experiment.folder());
        sweep::Names::of(&plan)?;
        let store = Store::at(&folder);
        store.is_ours()?;
        let index = used_trials(&store, &plan)?;
        let cells = plan
            .problems
            .iter()
            .flat_map(|problem| problem.solvers.iter().map(move |solver| (problem, solver)));
        let rows = cells.take(if self.all { usize::MAX } else { CELLS_LISTED }).map(
            |(problem, solver)| {
                let slots = || problem.series(solver).flat_map(|series| index.slots_of(series));
                let counts = [
                    problem.instances.len(),
                    slots().count(),
                    slots().filter(|&slot| index.has(slot)).count(),
                ];
                [problem.label.clone(), solver.label.clone()]
                    .into_iter()
                    .chain(counts.map(|count| count.to_string()))
                    .collect()
            },
        );
        let columns = [
            ("problem", false),
            ("solver", false),
            ("instances", true),
            ("trials", true),
            ("done", true),
        ];
        let mut table = Table::new(
            format!("{}, seed {}", plan.source.name, plan.seed),
            &columns,
            rows.collect(),
        );
        if let more @ 1.. = plan.cell_count() - table.rows.len() {
            table.footnote = format!("and {} more cells; --all lists them", grouped(more as u64));
        }
        let (cells, trials, done) =
            (plural(plan.cell_count(), "cell"), index.slots(), index.done());
        let total = format!(
            "{cells}, {trials} trials: {done} done in {}, {} to run\n",
            folder.display(),
            index.missing()
        );
        print(&printable(&(table.render(Format::Text) + &total)))?;
        Ok(Exit::Done)
    }
}
