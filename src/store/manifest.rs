//! manifest.json: what made a directory's results, and all that is needed to make them again.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::{FORMAT_VERSION, newer_format};
use crate::error::{Error, Result};
use crate::experiment::{Listing, Plan, Series};
use crate::model::{Params, Value};

pub const FILE: &str = "manifest.json";
const FORMAT: &str = "trialgrid";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    format_version: u32,
    /// The program and machine of the latest run that added trials.
    #[serde(flatten)]
    pub origin: Origin,
    /// The same for earlier runs, where it differs.
    pub earlier: Vec<Origin>,
    /// Some planned trials are missing.
    pub partial: bool,
    pub shard: Option<Shard>,
    /// The CSV files and the report are those of this experiment.
    pub reported: bool,
    /// Which revision of the analysis wrote them. The first release left it out.
    #[serde(default = "first_revision")]
    pub analysis_revision: u32,
    /// See [`Plan::fingerprint`].
    pub fingerprint: String,
    pub experiment_file: String,
    pub experiment_text: String,
    #[serde(flatten)]
    pub listing: Listing,
    /// For readers; the program resolves the text again.
    experiment: serde_json::Value,
}

fn first_revision() -> u32 {
    1
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub program_version: String,
    pub commit: String,
    pub hardware: Hardware,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    pub processor: String,
    pub cores: usize,
    pub architecture: String,
    pub system: String,
}

/// Share `number`, from 1, of `count`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl Shard {
    /// Repetitions go round the shards, from a start that depends on the series' content alone.
    pub fn of((series, repetition): (Series<'_>, u32), count: u32) -> Self {
        let number = ((series.key() >> 1) + u64::from(repetition)) % u64::from(count);
        Self { number: number as u32 + 1, count }
    }
}

impl Origin {
    fn here() -> Self {
        let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpuinfo.lines().find(|line| line.starts_with("model name"));
        let processor =
            model.and_then(|line| line.split_once(':')).map_or("unknown", |l| l.1.trim());
        Self {
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: env!("TRIALGRID_COMMIT").to_owned(),
            hardware: Hardware {
                processor: processor.to_owned(),
                cores: std::thread::available_parallelism().map_or(1, usize::from),
                architecture: std::env::consts::ARCH.to_owned(),
                system: std::env::consts::OS.to_owned(),
            },
        }
    }
}

impl Manifest {
    /// The manifest of a run that is about to start. `previous` is that of the stored trials.
    pub fn starting(
        plan: &Plan,
        shard: Option<Shard>,
        previous: Option<Self>,
        adds_trials: bool,
    ) -> Self {
        let mut origins =
            previous.map_or(Vec::new(), |old| [old.earlier, vec![old.origin]].concat());
        let origin = origins.pop_if(|_| !adds_trials).unwrap_or_else(Origin::here);
        origins.retain(|earlier| *earlier != origin);
        Self {
            format: FORMAT.to_owned(),
            format_version: FORMAT_VERSION,
            origin,
            earlier: origins,
            partial: adds_trials,
            shard,
            reported: false,
            analysis_revision: first_revision(),
            fingerprint: plan.fingerprint(),
            experiment_file: plan.file_name(),
            experiment_text: plan.source.text.clone(),
            listing: plan.listing.clone(),
            experiment: resolved(plan),
        }
    }

    /// Names the makers of merged trials in place of this machine.
    pub fn credit(&mut self, main: Origin, others: Vec<Origin>) {
        self.origin = main;
        for other in others {
            if other != self.origin && !self.earlier.contains(&other) {
                self.earlier.push(other);
            }
        }
    }

    /// `None` if the file is missing, or is no manifest of this program.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        let bytes = match std::fs::read(&path) {
            Ok(bytes) => bytes,
            Err(_) if !path.exists() => return Ok(None),
            Err(error) => return Err(Error::reading(&path, &error)),
        };
        let json: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        match json["format_version"].as_u64() {
            _ if json["format"] != FORMAT => Ok(None),
            Some(version) if version > FORMAT_VERSION.into() => Err(newer_format(&path, version)),
            _ => Ok(serde_json::from_value(json).ok()),
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self).map_err(|e| Error::Failed(e.to_string()))?;
        super::atomic::write_durably(&folder.join(FILE), (text + "\n").as_bytes())
    }
}

fn resolved(plan: &Plan) -> serde_json::Value {
    let params = |params: &Params| -> Map<String, serde_json::Value> {
        let value = |value: &Value| match value {
            Value::Bool(value) => json!(value),
            Value::Int(value) => json!(value),
            Value::Float(value) => json!(value),
            Value::Text(_) | Value::File(_) | Value::Files(_) => json!(value.to_string()),
        };
        params.iter().map(|(key, item)| (key.to_owned(), value(item))).collect()
    };
    let mut problems = Vec::new();
    let mut solvers = Map::new();
    for problem in &plan.problems {
        let instances: Vec<&str> = problem.instances.iter().map(|i| i.name.as_str()).collect();
        let (label, kind, own) = (&problem.label, problem.kind, params(&problem.params));
        problems
            .push(json!({ "label": label, "kind": kind, "params": own, "instances": instances }));
        solvers.entry(kind).or_insert_with(|| {
            let cells = problem.solvers.iter();
            cells
                .map(|s| json!({ "label": s.label, "kind": s.kind, "params": params(&s.params) }))
                .collect()
        });
    }
    json!({
        "seed": plan.seed,
        "trials": plan.repetitions,
        "problems": problems,
        "solvers": solvers,
        "analysis": plan.analysis,
    })
}
