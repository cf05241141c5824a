//! The commands `sweep` and `time`, which run an experiment without a file. `experiment::one_line`
//! writes the file that they stand for, and from there they go the way of `run`.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Table, Value, value};

use super::flags::{number, positive};
use super::run::{ExperimentOrigin, RunFlags};
use super::show::show;
use super::{Exit, interrupt_flag};
use crate::error::Result;
use crate::experiment::{ExperimentDraft, OneLine};
use crate::model::Kind;
use crate::registry::Registry;
use crate::sweep::live::viewed_threads;
use crate::sweep::{self, FatalFailures, Redo, RunOptions};
use crate::text::{print, say, shell_word, tell, warn};

/// The flags that both commands have.
#[derive(Args)]
struct LineFlags {
    /// Run this command before each trial, without timing it
    #[arg(long, value_name = "COMMAND")]
    prepare: Option<String>,
    /// Compare these git revisions, each in a checkout of its own; . is the working tree
    #[arg(long, value_name = "A,B", value_delimiter = ',', alias = "revisions")]
    revision: Vec<String>,
    /// Compile with this command first, in each revision
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// Stop a trial after this long
    #[arg(long, value_name = "SECONDS", value_parser = number(Kind::Float(1e-3, 1e9)))]
    timeout: Option<f64>,
    /// Set any other key of the experiment, as in solver.memory=500
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print the experiment file that this line stands for, and run nothing
    #[arg(long)]
    print: bool,
}

impl LineFlags {
    fn line(&self, words: &[String]) -> Result<OneLine> {
        OneLine::parse(words, self.prepare.clone(), self.revision.clone(), self.build.clone())
    }

    /// Returns the experiment of the subcommand `command`, or `None` if it was only to be printed.
    fn draft(
        &self,
        command: &str,
        mut file: DocumentMut,
        folder: &Path,
    ) -> Result<Option<ExperimentDraft>> {
        if let Some(seconds) = self.timeout {
            file["budget"] = Table::from_iter([("seconds", seconds)]).into();
        }
        let earlier = sweep::earlier_listings(folder);
        let draft = ExperimentDraft::of_line(command, file.to_string(), &self.set, earlier)?;
        if self.print { print(&draft.source.text).map(|()| None) } else { Ok(Some(draft)) }
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid sweep 'python train.py --lr {lr} --seed {seed}' lr=0.1,0.01
  trialgrid sweep 'python train.py {--amp} opt.lr={opt.lr}' amp=true,false opt.lr=0.1,0.01
  trialgrid sweep './solve -k {k}' k=1..8 --pattern 'cost=best: (\\S+)' --print > solve.toml

The answer is the number or the JSON object on the command's last line, unless --pattern or
--result says otherwise.")]
pub struct SweepArgs {
    /// The command in quotes, with {NAME} for each parameter, and then the values as NAME=A,B
    #[arg(required = true, value_name = "'COMMAND' NAME=A,B")]
    words: Vec<String>,
    /// The trials of each combination [default: 30]
    #[arg(long, value_name = "N", value_parser = positive())]
    trials: Option<u32>,
    /// The results directory [default: results/<script>-sweep]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Take a result from the last match of a regular expression in the output
    #[arg(long, value_name = "NAME=REGEX", value_parser = parse_pattern)]
    pattern: Vec<(String, String)>,
    /// Take the results from this JSON file, which the command writes in {dir}
    #[arg(long, value_name = "FILE")]
    result: Option<String>,
    /// Run each trial in a folder of its own
    #[arg(long)]
    in_dir: bool,
    /// Give each trial this many GPUs of its own, or a share of one such as 0.5
    #[arg(long, value_name = "N", value_parser = number(Kind::Float(0.0, 1024.0)))]
    gpus: Option<f64>,
    /// Give each trial this many cores, and as many threads for numerical libraries
    #[arg(long, value_name = "N", value_parser = positive())]
    cores: Option<u32>,
    /// Try a failed trial again up to this often, after growing pauses
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Start trials at most this often, as in 60/min
    #[arg(long)]
    rate: Option<String>,
    /// Compare only these results, and rank by the first
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Higher is better for these results [default: for the number on the last line]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[arg(num_args = 0..=1, default_missing_value = "cost")]
    maximize: Vec<String>,
    /// Lower is better for these results
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    minimize: Vec<String>,
    #[command(flatten)]
    line: LineFlags,
    #[command(flatten)]
    run: RunFlags,
}

fn parse_pattern(text: &str) -> Result<(String, String), String> {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    match text.split_once('=') {
        Some((name, pattern)) if is_name(name) => Ok((name.to_owned(), pattern.to_owned())),
        _ => Err("write the result's name first, as in 'accuracy=acc: (\\S+)'".into()),
    }
}

impl SweepArgs {
    /// The keys of the solver that the flags stand for.
    fn solver_keys(&self) -> Vec<(&str, Value)> {
        let gpus = self.gpus.map(|count| ("gpus", Value::from(count)));
        let cores = self.cores.map(|count| ("cores", i64::from(count).into()));
        let resources = InlineTable::from_iter(gpus.into_iter().chain(cores));
        let keys = [
            ("result", self.result.as_ref().map(Value::from)),
            ("in_dir", self.in_dir.then(|| true.into())),
            ("resources", (!resources.is_empty()).then(|| resources.into())),
            ("retries", self.retries.map(|count| i64::from(count).into())),
            ("rate", self.rate.as_ref().map(Value::from)),
        ];
        keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let line = self.line.line(&self.words)?;
        let mut file = line.sweep(self.solver_keys(), &self.pattern)?;
        file.extend(self.trials.map(|trials| ("trials", i64::from(trials))));
        // The direction of the cost is the problem's.
        let (cost, higher): (Vec<&String>, Vec<&String>) =
            self.maximize.iter().partition(|&name| name == "cost");
        if !cost.is_empty() {
            let problem =
                Table::from_iter([("kind", value("external")), ("maximize", value(true))]);
            file["problem"] = ArrayOfTables::from_iter([problem]).into();
        }
        let lists = [
            ("metrics", Array::from_iter(&self.metrics)),
            ("maximize", Array::from_iter(higher)),
            ("minimize", Array::from_iter(self.minimize.iter().filter(|&name| name != "cost"))),
        ];
        let analysis = Table::from_iter(lists.into_iter().filter(|(_, names)| !names.is_empty()));
        file.extend((!analysis.is_empty()).then_some(("analysis", analysis)));

        let name = format!("{}-sweep", line.program_name());
        let folder = self.out.unwrap_or_else(|| Path::new("results").join(name));
        match self.line.draft("sweep", file, &folder)? {
            Some(draft) => return self.run.run(draft, ExperimentOrigin::Line, &folder, registry),
            None if folder.exists() => say(&format!(
                "to reuse the stored trials, run this file with --out {}",
                shell_word(&folder.to_string_lossy())
            )),
            None => {}
        }
        Ok(Exit::Done)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid time 'gzip -c big.txt' 'zstd -c big.txt'
  trialgrid time 'make -j{jobs}' jobs=1,2,4 --prepare 'make clean'
  trialgrid time './solve big.cnf' --build make --revision main,HEAD")]
pub struct TimeArgs {
    /// The commands, each in quotes, and then the values of any {NAME} in them as NAME=A,B
    #[arg(required = true, value_name = "'COMMAND'... NAME=A,B")]
    words: Vec<String>,
    /// Run each command exactly this often [default: until it is clear which is the fastest]
    #[arg(long, value_name = "N", value_parser = positive(), alias = "runs")]
    trials: Option<u32>,
    /// The runs of each command that come first, and do not count
    #[arg(long, value_name = "N", default_value_t = 1)]
    warmup: u32,
    /// The exit codes other than 0 that do not mean a failure
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    exit_codes: Vec<u8>,
    /// The results directory
    #[arg(long, value_name = "DIR", default_value = "results/time")]
    out: PathBuf,
    #[command(flatten)]
    line: LineFlags,
}

impl TimeArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let mut file = self.line.line(&self.words)?.time(
            self.trials,
            self.warmup,
            &self.exit_codes,
            self.line.print,
        );
        // The seed draws the order within each turn. With a fixed one, a lopsided order would
        // favour the same command in every measurement.
        if !self.line.print {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            file["seed"] = value(i64::from(now.subsec_nanos()));
        }
        let Some(draft) = self.line.draft("time", file, &self.out)? else { return Ok(Exit::Done) };
        let plan = draft.plan(registry)?;
        plan.warnings.iter().for_each(|warning| warn(warning));

        let interrupt = &*interrupt_flag()?;
        let mut options = RunOptions::new(registry, viewed_threads(interrupt), interrupt);
        options.fatal_failures = FatalFailures::All;
        options.redo = Redo::Everything;
        let published =
            sweep::run(&plan, &self.out, None, &options)?.expect("threads leave no job running");
        if options.has_given_up.get() {
            let advice =
                "If the exit code of a timed command is no failure, list it under --exit-codes.";
            tell(&format!("error: a trial has failed, so nothing is compared.\n{advice}"));
            return Ok(Exit::Failed);
        }
        let exit = show(&published, &self.out)?;
        Ok(if options.is_interrupted() { Exit::Interrupted } else { exit })
    }
}
