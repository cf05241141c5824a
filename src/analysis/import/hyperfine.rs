//! What `hyperfine --export-json` writes.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::pool::{Entry, Pool};
use super::timing::{Seconds, clock_of};
use crate::analysis::dataset::Part;
use crate::model::{Clock, Status};

#[derive(Deserialize)]
struct Export {
    results: Vec<Benchmark>,
}

#[derive(Deserialize)]
struct Benchmark {
    command: String,
    times: Vec<f64>,
    /// `None` where a signal has ended the command. Old versions write none at all.
    #[serde(default)]
    exit_codes: Vec<Option<f64>>,
    #[serde(default)]
    parameters: BTreeMap<String, String>,
}

/// `title` is the name that the times get. Returns what is what.
pub fn read(name: &str, text: &str, title: &str, pool: &mut Pool) -> Result<Vec<Part>, String> {
    let export: Export = serde_json::from_str(text).map_err(|error| {
        format!("{name} is not as hyperfine writes it ({error}); export it again")
    })?;
    let mut uses = HashMap::new();
    for Benchmark { command, times, exit_codes, parameters } in &export.results {
        if times.is_empty() || times.iter().any(|&time| time < 0.0) {
            return Err(format!(
                "{name} has no times of `{command}`, or one below 0; export it again"
            ));
        }
        // Two benchmarks may differ only in how they were prepared.
        let count = uses.entry(command).and_modify(|count| *count += 1).or_insert(1);
        let label = if *count > 1 { format!("{command} ({count})") } else { command.clone() };
        let place = |(key, value): (&String, _)| (pool.parameter(&format!("solver.{key}")), value);
        let parameters: Vec<(usize, &String)> = parameters.iter().map(place).collect();
        for (run, &time) in times.iter().enumerate() {
            let has_failed = exit_codes.get(run).is_some_and(|code| *code != Some(0.0));
            let entry = Entry {
                solver: &label,
                status: if has_failed { Status::Failed } else { Status::Finished },
                seconds: match clock_of(title) {
                    Clock::Cpu => Seconds { cpu: time, ..Seconds::UNKNOWN },
                    Clock::Wall => Seconds { wall: time, ..Seconds::UNKNOWN },
                },
                ..Entry::default()
            };
            pool.add(&entry, &[], parameters.iter().map(|own| (own.0, own.1.as_str())));
        }
    }
    Ok(Part::list(&[
        ("solver", "command"),
        ("seconds", "times, each of them a trial"),
        ("status", "exit_codes; any but 0 is a crash"),
        ("not used", "mean, stddev, median, user, system, min, max"),
    ]))
}
