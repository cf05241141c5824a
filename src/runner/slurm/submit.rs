//! Writes the batch script of a Slurm job array, and hands it to `sbatch`.
//!
//! Each task of the array runs the hidden command `trialgrid task` on the results directory. It
//! gets the name of the stored list of trials, and its own number, from which it finds its share.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use super::options::{ARRAY_VARIABLE, value_of};
use super::{output_of, variables_with_prefix};
use crate::error::{Error, Result};
use crate::experiment::Slurm;
use crate::secrets::Secrets;
use crate::store::{Store, atomic};
use crate::text::{listed, shell_word, warn};

/// Slurm's own default for `MaxArraySize`.
const DEFAULT_MAX_ARRAY_SIZE: u32 = 1001;
/// The number of threads of a task. Slurm sets the first variable only if `--cpus-per-task`
/// was given, and not for `--exclusive` alone.
const THREADS: &str = "${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}";
/// These variables are hidden from `sbatch`. They would change the array, keep `sbatch` from
/// returning, or pass on the processors of the allocation from which the job is submitted.
const MISLEADING: [&str; 3] = [ARRAY_VARIABLE, "SBATCH_WAIT", "SLURM_CPUS_PER_TASK"];

pub struct Submission {
    pub logs: PathBuf,
    pub tasks: u32,
    /// The options for `sbatch`. Of two with the same name, the later one counts.
    options: Vec<String>,
    /// What each task runs.
    command: String,
}

impl Submission {
    /// `work` names the job's list of trials.
    pub fn new(
        store: &Store,
        work: &str,
        tasks: u32,
        job_options: &[String],
        retries_failed: bool,
    ) -> Result<Self> {
        let folder = std::path::absolute(&store.folder)
            .map_err(|error| Error::reading(&store.folder, &error))?;
        let program = std::env::current_exe()
            .map_err(|error| Error::Failed(format!("cannot find this program's path: {error}")))?;
        let logs = folder.join("slurm");
        // Slurm replaces `%A` and `%a` by the job and the task, so a `%` in the path is doubled.
        let output = format!("--output={}/%A_%a.log", logs.to_string_lossy().replace('%', "%%"));
        let output = Slurm::check(&output).map_err(|_| {
            Error::Input("Slurm cannot name this directory; choose a plainer --out".into())
        })?;
        atomic::create_folder(&logs)?;
        let defaults = ["--job-name=trialgrid".to_owned(), output];
        let options = [&defaults, job_options].concat();
        let [program, folder] = [program, folder].map(|path| shell_word(&path.to_string_lossy()));
        let retry = if retries_failed { " --retry-failed" } else { "" };
        let command = format!(
            "exec {program} task {folder}{retry} --work {work} \\\n    --job \
             \"$SLURM_ARRAY_JOB_ID\" --shard \"$SLURM_ARRAY_TASK_ID/{tasks}\" \\\n    --threads \
             \"{THREADS}\""
        );
        Ok(Self { logs, tasks, options, command })
    }

    fn script(&self) -> String {
        let directive = |option: &String| match option.split_once('=') {
            Some((name, value)) if shell_word(value) != value => {
                format!("#SBATCH {name}=\"{value}\"\n")
            }
            _ => format!("#SBATCH {option}\n"),
        };
        let directives: String = self.options.iter().map(directive).collect();
        format!("#!/bin/sh\n{directives}{}\n", self.command)
    }

    pub fn script_to_print(&self) -> String {
        let overriding = variables_with_prefix("SBATCH_");
        if !overriding.is_empty() {
            let names = listed(&overriding, "and");
            warn(&format!("sbatch lets {names} in your environment override the script's lines"));
        }
        self.script()
    }

    /// Returns what `sbatch` printed.
    pub fn submit(&self, secrets: &Secrets) -> Result<String> {
        let path = self.logs.join("job.sh");
        atomic::write(&path, self.script())?;
        let mut sbatch = Command::new("sbatch");
        // An SBATCH_ variable overrides the script's line, but not the command line.
        sbatch.arg("--parsable").args(arguments(&self.options)).arg(&path);
        // The stored experiment has no secrets, so the tasks inherit them as variables.
        sbatch.envs(secrets.variables());
        for name in MISLEADING {
            sbatch.env_remove(name);
        }
        // Ctrl-C must not end it between queueing the job and naming it.
        output_of(sbatch.process_group(0)).map_err(|why| {
            match why.is_empty() || why.contains("timed out") {
                true => Error::Failed(format!(
                    "sbatch gave no answer ({why}), but may have queued the job; see with squeue \
                     before you submit again"
                )),
                false => Error::Input(format!(
                    "sbatch: {why}; correct the options, or see them with --print-script"
                )),
            }
        })
    }
}

/// Turns options into arguments. A script's line may have `--name value`, which is two arguments.
fn arguments(options: &[String]) -> Vec<String> {
    let words = |option: &String| match option.find([' ', '=']) {
        Some(place) if option[place..].starts_with(' ') => {
            shlex::split(option).unwrap_or(vec![option.clone()])
        }
        _ => vec![option.clone()],
    };
    options.iter().flat_map(words).collect()
}

/// The most tasks in an array whose indices start at 1, on the cluster that `options` choose.
pub fn largest_array(options: &[String]) -> u32 {
    let named = value_of(options, &["--clusters", "--cluster"]).map(str::to_owned);
    // `scontrol` asks one cluster at a time.
    let cluster = named.or(std::env::var("SBATCH_CLUSTERS").ok());
    let cluster = cluster.filter(|name| !name.contains(',') && name != "all");
    let mut scontrol = Command::new("scontrol");
    scontrol.args(cluster.map(|name| format!("--clusters={name}"))).args(["show", "config"]);
    let config = output_of(&mut scontrol).unwrap_or_default();
    let setting = |name: &str| {
        config.lines().find_map(|line| Some(line.strip_prefix(name)?.trim_matches([' ', '='])))
    };
    let size = setting("MaxArraySize").and_then(|size| size.parse().ok());
    let mut parameters = setting("SchedulerParameters").unwrap_or_default().split(',');
    let tasks =
        parameters.find_map(|parameter| parameter.strip_prefix("max_array_tasks=")?.parse().ok());
    let highest_index = size.unwrap_or(DEFAULT_MAX_ARRAY_SIZE).saturating_sub(1);
    highest_index.min(tasks.unwrap_or(u32::MAX)).max(1)
}
