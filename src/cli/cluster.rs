//! The flags that choose where trials run, and the commands `merge` and `task`.
//!
//! `--shard` runs a share of a sweep on this machine, and `merge` joins the shares. `--slurm`
//! submits the trials as a job, whose nodes run the hidden command `task`. `--dask` sends them to a
//! Dask cluster.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use clap::Args;

use super::flags::positive;
use super::show::show;
use super::{Exit, interrupt_flag};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Slurm};
use crate::registry::Registry;
use crate::runner::dask::DaskBackend;
use crate::runner::slurm::{SlurmBackend, SubmitMode};
use crate::runner::{Backend, Threads};
use crate::store::Shard;
use crate::sweep::live::{LiveViewer, viewed_threads};
use crate::sweep::{self, ClusterTask, Redo, RunOptions};

pub fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(number, count)| Some((number.parse().ok()?, count.parse().ok()?)));
    let valid = numbers.filter(|&(number, count)| (1..=count).contains(&number));
    valid
        .map(|(number, count)| Shard { number, count })
        .ok_or("write I/N with I from 1 to N, as in 2/8")
}

#[derive(Args)]
pub struct ClusterFlags {
    /// Run only part I of N of the trials; `merge` joins the parts
    #[arg(long, value_name = "I/N")]
    #[arg(value_parser = parse_shard, requires = "out", conflicts_with = "slurm")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub backend: BackendFlags,
    /// Submit the job and return without waiting for it
    #[arg(long, requires = "slurm")]
    detach: bool,
    /// Print the batch script and submit nothing
    #[arg(long, requires = "slurm", conflicts_with_all = ["detach", "fresh"])]
    print_script: bool,
}

impl ClusterFlags {
    pub fn submit_mode(&self) -> SubmitMode {
        match (self.print_script, self.detach) {
            (true, _) => SubmitMode::PrintScript,
            (_, true) => SubmitMode::Detach,
            _ => SubmitMode::Wait,
        }
    }
}

#[derive(Args)]
pub struct BackendFlags {
    /// Run the trials on the workers of the Dask scheduler at this address, or in this scheduler
    /// file
    #[arg(long, value_name = "ADDRESS", conflicts_with = "slurm")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    dask: Option<String>,
    /// Run the trials on Slurm, or wait for the job that is already running
    #[arg(long)]
    slurm: bool,
    /// The number of tasks in the Slurm job array [default: 20]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = positive())]
    tasks: Option<u32>,
    /// The Slurm partition
    #[arg(long, requires = "slurm")]
    partition: Option<String>,
    /// The time limit of each task, such as 1:30:00
    #[arg(long, requires = "slurm")]
    time: Option<String>,
    /// CPUs for each task
    #[arg(long, value_name = "N", requires = "slurm")]
    cpus: Option<u32>,
    /// Any other option for sbatch, as in --sbatch=--qos=long
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

impl BackendFlags {
    /// Chooses the back end of `run` and `tune`.
    pub fn choose<'a>(
        &self,
        plan: &Plan,
        mode: SubmitMode,
        redo: Redo,
        interrupt: &'a AtomicBool,
    ) -> Result<Box<dyn Backend + 'a>> {
        if let Some(address) = &self.dask {
            return Ok(Box::new(DaskBackend::new(
                address.clone(),
                interrupt,
                LiveViewer::default(),
            )));
        } else if !self.slurm {
            return Ok(viewed_threads(interrupt));
        }
        let (settings, retries_failed) = (self.on_top_of(&plan.slurm)?, redo == Redo::Failed);
        Ok(Box::new(SlurmBackend { settings, mode, retries_failed, interrupt }))
    }

    /// The settings of the experiment `file`, with the flags taking precedence.
    fn on_top_of(&self, file: &Slurm) -> Result<Slurm> {
        // These are in the order of `Slurm::KEYS`, which has the option of sbatch for each.
        let values =
            [self.partition.clone(), self.time.clone(), self.cpus.map(|cpus| cpus.to_string())];
        let named = Slurm::KEYS
            .iter()
            .zip(values)
            .filter_map(|((_, option), value)| Some(format!("{}={}", option, value?)));
        let mut options = file.options.clone();
        for option in named.chain(self.sbatch.iter().cloned()) {
            options.push(Slurm::check(&option).map_err(|advice| {
                Error::Input(format!("`{option}` is no option of sbatch; {advice}"))
            })?);
        }
        Ok(Slurm { tasks: self.tasks.or(file.tasks), options })
    }
}

#[derive(Args)]
pub struct MergeArgs {
    /// The directories of the shards
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The results directory to fill
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl MergeArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let published = sweep::merge(&self.shards, &self.out, registry)?;
        let exit = show(&published, &self.out)?;
        Ok(if published.missing > 0 { Exit::Failed } else { exit })
    }
}

#[derive(Args)]
pub struct TaskArgs {
    dir: PathBuf,
    #[arg(long)]
    job: u64,
    #[arg(long, value_parser = parse_shard)]
    shard: Shard,
    #[arg(long)]
    work: String,
    #[arg(long)]
    retry_failed: bool,
}

impl TaskArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let interrupt = &*interrupt_flag()?;
        let mut options =
            RunOptions::new(registry, Box::new(Threads::of_task(self.shard, interrupt)), interrupt);
        options.redo = if self.retry_failed { Redo::Failed } else { Redo::Nothing };
        let task = ClusterTask { job: self.job, share: self.shard, trial_list: self.work };
        sweep::run_task(&self.dir, &task, &options).map(|()| Exit::Done)
    }
}
