//! The command line. [`main`] parses the arguments with clap, runs the chosen command with a
//! registry of problems and solvers, and turns its result into the exit status. Read this file
//! first, and then `run`.
//!
//! Each command is a struct of arguments with a `run` method, which calls the other modules and
//! prints their results. The doc comments on fields and variants are the text of `--help`. In it,
//! a *trial* is one seeded run of a solver on an instance, and a *cell* is a solver with one value
//! for each of its parameters, on one problem.
//!
//! | files | hold |
//! |---|---|
//! | `init`, `list`, `plan` | the commands that help to write an experiment file |
//! | `run`, `tune`, `cluster` | the commands that run trials, here or on a cluster, and `merge` |
//! | `dask_worker` | what runs on the workers of a Dask cluster |
//! | `one_line` | `sweep` and `time`, which run an experiment without a file |
//! | `status` | how far a sweep has come |
//! | `results`, `verify`, `pack` | `report`, `verify`, `replay` and `pack`, for stored results |
//! | `removal` | `prune` and `restore` |
//! | `compare`, `diff`, `power`, `export` | the commands that analyse or convert results |
//! | `lizard`, `blackjack` | tools for those two built-in problems |
//! | `flags`, `directions`, `import_flags`, `output` | flags that commands share |
//! | `paper`, `paper_choices` | `--paper`, and the flags that choose labels, names and columns |
//! | `show`, `trial_details` | the printing of a sweep's findings, and of one trial |

mod blackjack;
mod cluster;
mod compare;
mod dask_worker;
mod diff;
mod directions;
mod export;
mod file_check;
mod flags;
mod import_flags;
mod init;
mod list;
mod lizard;
mod one_line;
mod output;
mod pack;
mod paper;
mod paper_choices;
mod plan;
mod power;
mod removal;
mod results;
mod run;
mod show;
mod status;
mod trial_details;
mod tune;
mod verify;

use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};
use crate::registry::Registry;
use crate::runner::show_only_the_first_panic;
use crate::signals::{INTERRUPTED, interrupt_flag};
use crate::text::{print, set_detailed, set_quiet, tell};

const EXAMPLES: &str = "Examples:
  trialgrid time 'a' 'b'              find the faster of two commands
  trialgrid sweep 'a {x}' x=1,2,3     find the value with which a command prints the least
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
    command: CliCommand,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Show no progress, only results, warnings and errors
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Print all tables and findings, and the tests that were used, as report.html has them
    #[arg(long, global = true)]
    details: bool,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Run an experiment; trials that are already stored are not run again
    Run(Box<run::RunArgs>),
    /// Run a command with each combination of some values, without an experiment file
    Sweep(Box<one_line::SweepArgs>),
    /// Find out which of some commands is the fastest
    Time(Box<one_line::TimeArgs>),
    /// Show a sweep's progress and leaders, or list the sweeps in results/
    Status(status::StatusArgs),
    /// Show what an experiment would run, and how much of it is done; run nothing
    Plan(plan::PlanArgs),
    /// List the problems, the solvers, and their parameters
    List(list::ListArgs),
    /// Write a commented experiment file to start from
    Init(init::InitArgs),
    /// Rebuild the statistics and the report from stored trials
    Report(results::ReportArgs),
    /// Analyse results made by other tools, or several results directories
    Compare(Box<compare::CompareArgs>),
    /// Compare new results with old ones, and fail on a regression
    Diff(Box<diff::DiffArgs>),
    /// Run stored trials again and check that they give the same results
    Verify(verify::VerifyArgs),
    /// Run one stored trial again and show it in detail
    Replay(verify::ReplayArgs),
    /// Put a study's results, experiment, code and data into one file
    Pack(pack::PackArgs),
    /// Write traces, curves, IOHprofiler files, or tables in Markdown or LaTeX
    Export(export::Export),
    /// Remove the stored trials that the experiment no longer has
    Prune(removal::PruneArgs),
    /// Bring back what the last --fresh or prune removed
    Restore(removal::RestoreArgs),
    /// Search for the best parameters of each solver, then confirm them on new seeds
    Tune(tune::TuneArgs),
    /// Estimate the trials needed to find a difference
    Power(power::PowerArgs),
    /// Join the results directories that `run --shard` wrote
    Merge(cluster::MergeArgs),
    /// Run one task of a Slurm job array
    #[command(hide = true)]
    Task(cluster::TaskArgs),
    /// Run trials for one of Dask's workers
    #[command(subcommand, hide = true)]
    DaskWorker(dask_worker::DaskWorkerCommand),
    /// Solve, count or play the lizard puzzle
    #[command(subcommand)]
    Lizard(lizard::LizardCommand),
    /// Print or evaluate a blackjack strategy
    #[command(subcommand)]
    Blackjack(blackjack::BlackjackCommand),
    /// Print a JSON Schema of experiment files, for editors
    Schema,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// The exit status of a command that has no error message left to print.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    Failed = 1,
    Interrupted = INTERRUPTED as isize,
}

/// Runs the command line with the problems and solvers of `registry`.
///
/// Call it as the whole body of a program's `main`: it reads the arguments, handles signals, and
/// sets the panic hook and the size of rayon's global pool. [`run`](crate::run) does none of that.
pub fn main(registry: &Registry) -> ExitCode {
    let cli = Cli::parse();
    set_quiet(cli.quiet);
    set_detailed(cli.details);
    if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        console::set_colors_enabled(false);
        console::set_colors_enabled_stderr(false);
    }
    show_only_the_first_panic();
    match dispatch(cli, registry) {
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
    // SIGXFSZ would kill the process at the file-size limit. With a handler, the write fails
    // instead, and the user gets a message.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    match cli.command {
        CliCommand::Run(command) => command.run(registry),
        CliCommand::Sweep(command) => command.run(registry),
        CliCommand::Time(command) => command.run(registry),
        CliCommand::Status(command) => command.run(registry),
        CliCommand::Plan(command) => command.run(registry),
        CliCommand::List(command) => command.run(registry),
        CliCommand::Init(command) => command.run(),
        CliCommand::Report(command) => command.run(registry),
        CliCommand::Compare(command) => command.run(registry),
        CliCommand::Diff(command) => command.run(registry),
        CliCommand::Verify(command) => command.run(registry),
        CliCommand::Replay(command) => command.run(registry),
        CliCommand::Pack(command) => command.run(registry),
        CliCommand::Export(command) => command.run(registry),
        CliCommand::Prune(command) => command.run(registry),
        CliCommand::Restore(command) => command.run(registry),
        CliCommand::Tune(command) => command.run(registry),
        CliCommand::Power(command) => command.run(registry),
        CliCommand::Merge(command) => command.run(registry),
        CliCommand::Task(command) => command.run(registry),
        CliCommand::DaskWorker(command) => command.run(registry),
        CliCommand::Schema => {
            print(&format!("{:#}\n", crate::experiment::schema(registry))).map(|()| Exit::Done)
        }
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "trialgrid", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
        }
        CliCommand::Lizard(command) => command.run(),
        CliCommand::Blackjack(command) => command.run(registry),
    }
}
