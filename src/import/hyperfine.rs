//! Reads the file that `hyperfine --export-json` writes. Each command becomes a solver, and each
//! timed run of it a trial. The importer calls [`read`], which adds the trials to its pool.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;

use super::pool::{ImportedTrial, TrialPool};
use super::timing::{Seconds, clock_of};
use crate::analysis::dataset::SourceRole;
use crate::model::{Clock, Status};

#[derive(Deserialize)]
struct HyperfineExport {
    results: Vec<TimedCommand>,
}

#[derive(Deserialize)]
struct TimedCommand {
    command: String,
    times: Vec<f64>,
    /// The exit code of each run, or `None` if a signal ended it. Old versions omit the list.
    #[serde(default)]
    exit_codes: Vec<Option<i64>>,
    #[serde(default)]
    parameters: BTreeMap<String, String>,
}

/// Adds the runs in `text`, the content of the file `name`, to the pool. The times become the
/// metric `title`. Exit codes other than 0 and the `accepted` ones count as crashes.
///
/// Returns a description of how the fields were read, and a warning if a command always crashed.
pub fn read(
    name: &str,
    text: &str,
    title: &str,
    accepted: &[i64],
    pool: &mut TrialPool,
) -> Result<(Vec<SourceRole>, Option<String>), String> {
    let export: HyperfineExport = serde_json::from_str(text).map_err(|error| {
        format!("{name} is not as hyperfine writes it ({error}); export it again")
    })?;
    let is_crash =
        |code: &Option<i64>| code.is_none_or(|code| code != 0 && !accepted.contains(&code));
    let always_crashes = |benchmark: &&TimedCommand| {
        !benchmark.exit_codes.is_empty() && benchmark.exit_codes.iter().all(is_crash)
    };
    let crashing: Vec<&TimedCommand> = export.results.iter().filter(always_crashes).collect();
    let codes = crashing.iter().flat_map(|benchmark| benchmark.exit_codes.iter().flatten());
    // The proposed flag must also repeat the codes that are accepted already.
    let codes: BTreeSet<&i64> = codes.chain(accepted).collect();
    let note = crashing.first().filter(|_| !codes.is_empty()).map(|first| {
        let codes: Vec<String> = codes.iter().map(|code| code.to_string()).collect();
        format!(
            "{name}: every run of `{}` has ended with an exit code other than 0, which counts as a \
             crash. If that is how it reports an answer, give --exit-codes {}",
            first.command,
            codes.join(",")
        )
    });
    // If all commands always crashed, nothing is left to compare, and the warning is an error.
    if let Some(note) = note.as_ref().filter(|_| crashing.len() == export.results.len()) {
        return Err(note.clone());
    }
    let mut uses = HashMap::new();
    for TimedCommand { command, times, exit_codes, parameters } in &export.results {
        if times.is_empty() || times.iter().any(|&time| time < 0.0) {
            return Err(format!(
                "{name} has no times of `{command}`, or one below 0; export it again"
            ));
        }
        // One command may occur twice, with different preparations. The later one gets a number.
        let count = uses.entry(command).and_modify(|count| *count += 1).or_insert(1);
        let label = if *count > 1 { format!("{command} ({count})") } else { command.clone() };
        let indexed =
            |(key, value): (&String, _)| (pool.parameter(&format!("solver.{key}")), value);
        let parameters: Vec<(usize, &String)> = parameters.iter().map(indexed).collect();
        for (run, &time) in times.iter().enumerate() {
            let has_failed = exit_codes.get(run).is_some_and(is_crash);
            let entry = ImportedTrial {
                solver: &label,
                status: if has_failed { Status::Failed } else { Status::Finished },
                seconds: match clock_of(title) {
                    Clock::Cpu => Seconds { cpu: time, ..Seconds::UNKNOWN },
                    Clock::Wall => Seconds { wall: time, ..Seconds::UNKNOWN },
                },
                ..ImportedTrial::default()
            };
            pool.add(&entry, &[], parameters.iter().map(|pair| (pair.0, pair.1.as_str())));
        }
    }
    let parts = SourceRole::list(&[
        ("solver", "command"),
        ("seconds", "times, each of them a trial"),
        ("status", "exit_codes; any but 0 and those of --exit-codes is a crash"),
        ("not used", "mean, stddev, median, user, system, min, max"),
    ]);
    Ok((parts, note.map(|note| note + ".")))
}
