//! The command line.

mod blackjack;
mod cluster;
mod compare;
mod describe;
mod details;
mod diff;
mod directions;
mod export;
mod flags;
mod init;
mod lizard;
mod output;
mod paper;
mod plan;
mod power;
mod reading;
mod removal;
mod results;
mod run;
mod show;
mod tune;

use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};
use crate::model::Misreading;
use crate::registry::Registry;
use crate::runner::show_only_the_first_panic;
use crate::signals::{INTERRUPTED, interrupt_flag};
use crate::text::{print, set_quiet, tell};

const EXAMPLES: &str = "Examples:
  trialgrid init                      write experiment.toml
  trialgrid init --python             the same, with a Python function to sweep
  trialgrid run experiment.toml       run it; results go to results/experiment/
  trialgrid compare mine.csv --out r  analyse results made elsewhere
  trialgrid lizard solve              solve the puzzle of the game Timelapse

Exit status: 0 done, 1 something failed, 2 bad input, 130 interrupted.";

/// Seeded sweeps from a TOML file, results as CSV, and statistics that claim no more than the
/// data shows.
#[derive(Parser)]
#[command(name = "trialgrid", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Show no progress, only results, warnings and errors
    #[arg(short, long, global = true)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the trials that the results directory still lacks
    Run(Box<run::Run>),
    /// List an experiment's cells and what is already done; run nothing
    Plan(plan::Preview),
    /// List the problems, the solvers, and their parameters
    List(describe::List),
    /// Write a commented experiment file to start from
    Init(init::Init),
    /// Rebuild the statistics and the report from stored trials
    Report(results::Report),
    /// Analyse results made by other tools, or several results directories
    Compare(Box<compare::Compare>),
    /// Hold each cell against its earlier self, and fail on a regression
    Diff(Box<diff::Diff>),
    /// Run stored trials again and check them
    Verify(results::Verify),
    /// Run one stored trial again and show it in detail
    Replay(results::Replay),
    /// Write traces, curves, IOHprofiler files, or tables in Markdown or LaTeX
    Export(export::Export),
    /// Remove the stored trials that the experiment no longer has
    Prune(removal::Prune),
    /// Bring back what the last --fresh or prune removed
    Restore(removal::Restore),
    /// Search for the best parameters of each solver, then measure the winners afresh
    Tune(tune::Tune),
    /// Estimate the trials needed to find a difference
    Power(power::Power),
    /// Join the directories of shards
    Merge(cluster::Merge),
    /// One task of a Slurm job
    #[command(hide = true)]
    Task(cluster::Task),
    /// Solve, count or play the lizard puzzle
    #[command(subcommand)]
    Lizard(lizard::Lizard),
    /// Print or value a blackjack strategy
    #[command(subcommand)]
    Blackjack(blackjack::Blackjack),
    /// Print a JSON Schema of experiment files, for editors
    Schema,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// How a command ended, where there is no error to show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    Failed = 1,
    Interrupted = INTERRUPTED as isize,
}

/// Runs the command line with the problems and solvers of `registry`.
///
/// It is meant to be all that a program does: it reads the arguments, handles signals, and sets the
/// panic hook and the size of rayon's global pool. [`run`](crate::run) does none of that.
pub fn main(registry: &Registry) -> ExitCode {
    let cli = Cli::parse();
    set_quiet(cli.quiet);
    if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        console::set_colors_enabled(false);
        console::set_colors_enabled_stderr(false);
    }
    show_only_the_first_panic();
    match Misreading::caught(|| dispatch(cli, registry)) {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            tell(&format!("error: {error}"));
            ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
        }
    }
}

fn dispatch(cli: Cli, registry: &Registry) -> Result<Exit> {
    if let Some(threads) = cli.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
        pool.map_err(|error| Error::Failed(format!("cannot start {threads} threads: {error}")))?;
    }
    // Handled, a file-size limit becomes a failed write with a message.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    match cli.command {
        Command::Run(command) => command.run(registry),
        Command::Plan(command) => command.run(registry),
        Command::List(command) => command.run(registry),
        Command::Init(command) => command.run(),
        Command::Report(command) => command.run(registry),
        Command::Compare(command) => command.run(registry),
        Command::Diff(command) => command.run(registry),
        Command::Verify(command) => command.run(registry),
        Command::Replay(command) => command.run(registry),
        Command::Export(command) => command.run(registry),
        Command::Prune(command) => command.run(registry),
        Command::Restore(command) => command.run(registry),
        Command::Tune(command) => command.run(registry),
        Command::Power(command) => command.run(registry),
        Command::Merge(command) => command.run(registry),
        Command::Task(command) => command.run(registry),
        Command::Schema => {
            print(&format!("{:#}\n", crate::experiment::schema(registry))).map(|()| Exit::Done)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "trialgrid", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
        }
        Command::Lizard(command) => command.run(),
        Command::Blackjack(command) => command.run(registry),
    }
}
