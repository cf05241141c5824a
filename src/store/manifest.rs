//! manifest.json: the experiment of a results directory, and what has produced its trials.
//!
//! It has the text of the experiment file and the digests of its inputs, so that the experiment can
//! be planned again from the directory alone. It also names the versions and machines that ran
//! trials.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::machine::Hardware;
use super::shard::{Shard, ShardAssignment};
use super::tuning_summary::{TuningStage, TuningSummary};
use super::{FIRST_FORMAT, FORMAT_VERSION, Index, LOCK, RunNote, TIMED_FORMAT, newer_format};
use crate::error::{Error, Result};
use crate::experiment::{InputListing, Plan, SolverCell};
use crate::model::Params;
use crate::observed::{Package, PackageFinder, is_installed};

pub const FILE: &str = "manifest.json";
const FORMAT: &str = "trialgrid";

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    format_version: u32,
    /// The program and machine of the latest run that added trials.
    #[serde(flatten)]
    pub origin: RunOrigin,
    /// The programs and machines of earlier runs, where they differ from `origin`.
    pub earlier: Vec<RunOrigin>,
    /// The runs that have added trials, in order.
    #[serde(default)]
    pub runs: Vec<RunNote>,
    /// Whether some planned trials are missing.
    pub partial: bool,
    /// The share of the trials that this directory is for, after `run --shard`.
    pub shard: Option<Shard>,
    /// How the trials are assigned to shards.
    #[serde(rename = "dealing", default, skip_serializing_if = "ShardAssignment::is_empty")]
    pub shard_assignment: ShardAssignment,
    /// Whether the directory's CSV files and report were written for this experiment.
    pub reported: bool,
    /// Which revision of the analysis wrote those files. Format 1 lacks this field.
    #[serde(default = "first_revision")]
    pub analysis_revision: u32,
    /// How many of the planned trials were stored when this was written, so that a loss shows.
    #[serde(default)]
    pub stored: Option<u64>,
    #[serde(default)]
    pub adopted: Vec<Adoption>,
    /// The ids of the sets of observed inputs whose files had changed by the last run. Their
    /// trials stay stored, and do not count.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub outdated_inputs: BTreeSet<u64>,
    /// The finished tuning whose search or confirmation this directory is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuning: Option<TuningSummary>,
    /// It is there in an archive, and stays until the next run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub packed: Option<Packed>,
    #[serde(flatten)]
    pub experiment: StoredExperiment,
    /// The expanded experiment, for people and other tools. trialgrid itself plans the text again.
    #[serde(rename = "experiment")]
    resolved: serde_json::Value,
}

/// What `trialgrid pack` has changed in its copy of a study.
#[derive(Clone, Serialize, Deserialize)]
pub struct Packed {
    /// The files, from the experiment's folder, that have placeholders for their secrets.
    pub without_secrets: Vec<PathBuf>,
}

/// All that is needed to plan an experiment again, without its files.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredExperiment {
    /// See [`Plan::fingerprint`].
    pub fingerprint: String,
    #[serde(rename = "experiment_file")]
    pub file: String,
    #[serde(rename = "experiment_text")]
    pub text: String,
    #[serde(flatten)]
    pub listing: InputListing,
}

/// Trials that ran before an edit, and count for the experiment after it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Adoption {
    pub trials: u64,
    pub reason: AdoptionReason,
    /// What the edit has changed, in words.
    pub changes: Vec<String>,
    /// The fingerprints of the experiment that they ran in, and of the one that adopted them.
    pub from: String,
    pub into: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AdoptionReason {
    /// The edit cannot alter a trial.
    Harmless,
    /// The user said so, with `--keep`.
    Keep,
}

fn first_revision() -> u32 {
    1
}

/// The program and the machine that have run some trials.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RunOrigin {
    pub program_version: String,
    pub commit: String,
    pub hardware: Hardware,
    #[serde(default, skip_serializing_if = "Versions::is_empty")]
    pub packages: Versions,
}

/// The versions of Python and of its packages, by name.
pub type Versions = BTreeMap<String, String>;

/// What a command is about to do to the stored trials.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Reuse,
    AddTrials,
}

impl RunOrigin {
    fn here(packages: Versions) -> Self {
        Self {
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: env!("TRIALGRID_COMMIT").to_owned(),
            hardware: Hardware::here(),
            packages,
        }
    }
}

impl Manifest {
    /// The manifest of a run that is about to start. `previous` describes the stored trials.
    pub fn starting(
        index: &Index<'_>,
        shard: Option<Shard>,
        previous: Option<Self>,
        intent: Intent,
    ) -> Self {
        let plan = index.plan;
        // The manifest names the oldest format that holds the records. An older release then
        // refuses the directory, where it would take newer records for damage and prune them.
        let needed_format = match intent {
            _ if plan.has_commands() => FORMAT_VERSION,
            Intent::AddTrials => TIMED_FORMAT,
            Intent::Reuse => FIRST_FORMAT,
        };
        let format_version =
            previous.iter().fold(needed_format, |version, old| version.max(old.format_version));
        // A confirmation stays one only while nothing but its number of trials changes.
        let has_same_series = |old: &&Self| {
            let repetitions = old.resolved["trials"].as_u64().unwrap_or(0);
            plan.fingerprint_with(repetitions) == old.experiment.fingerprint
        };
        let tuning = previous.as_ref().filter(has_same_series).and_then(|old| old.tuning.clone());
        let (mut origins, runs, adopted, shard_assignment) = match previous {
            Some(old) => (
                [old.earlier, vec![old.origin]].concat(),
                old.runs,
                old.adopted,
                old.shard_assignment,
            ),
            None => Default::default(),
        };
        let here = || RunOrigin::here(plan.listing.packages());
        // A run that adds no trials leaves the credit with the last one that did.
        let origin = origins.pop_if(|_| intent == Intent::Reuse).unwrap_or_else(here);
        origins.retain(|earlier| *earlier != origin);
        Self {
            format: FORMAT.to_owned(),
            format_version,
            origin,
            earlier: origins,
            runs,
            partial: intent == Intent::AddTrials,
            shard,
            shard_assignment,
            reported: false,
            analysis_revision: first_revision(),
            stored: Some(index.done() as u64),
            adopted,
            outdated_inputs: index.input_sets.outdated(),
            tuning: tuning.filter(|tuning| tuning.stage == TuningStage::Confirmation),
            packed: None,
            experiment: StoredExperiment {
                fingerprint: plan.fingerprint(),
                file: plan.file_name(),
                text: plan.source.text.clone(),
                listing: plan.listing.clone(),
            },
            resolved: resolved(plan),
        }
    }

    /// Whether the directory holds the search of a tuning, which has come to its end. Most trials
    /// of its plan are then not meant to run.
    pub fn is_finished_search(&self) -> bool {
        self.tuning.as_ref().is_some_and(|tuning| tuning.stage == TuningStage::Search)
    }

    /// Adds the versions of the Python packages that the commands of `index` were seen to import.
    pub fn add_observed_packages(&mut self, index: &Index<'_>) {
        if !index.plan.solvers().any(SolverCell::is_command) {
            return;
        }
        let (places, mut finder) = (index.plan.current_inputs(), PackageFinder::default());
        for input in index.observed_inputs().filter(|input| is_installed(Path::new(&input.name))) {
            let package =
                input.digest.and_then(|_| finder.package_of(&places.path_of(&input.name)));
            let is_new = |package: &&Package| !self.origin.packages.contains_key(&package.0);
            if let Some(package) =
                package.as_ref().filter(is_new).filter(|_| places.agrees_with(input))
            {
                self.origin.packages.insert(package.0.clone(), package.1.clone());
            }
        }
        self.earlier.retain(|earlier| *earlier != self.origin);
    }

    /// Adds the runs, the origins and the adoptions of `other`, whose trials now count here too.
    pub fn credit(&mut self, other: Self) {
        self.runs.extend(other.runs);
        self.runs.sort_unstable();
        self.runs.dedup();
        for origin in other.earlier.into_iter().chain([other.origin]) {
            if origin != self.origin && !self.earlier.contains(&origin) {
                self.earlier.push(origin);
            }
        }
        other.adopted.into_iter().for_each(|adoption| self.adopt(adoption));
    }

    pub fn adopt(&mut self, adoption: Adoption) {
        if !self.adopted.contains(&adoption) {
            self.adopted.push(adoption);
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
        let json: serde_json::Value = match serde_json::from_slice(&bytes) {
            Err(error) if !bytes.is_empty() && folder.join(LOCK).exists() => {
                return Err(damaged(&path, &error));
            }
            parsed => parsed.unwrap_or_default(),
        };
        match json["format_version"].as_u64() {
            _ if json["format"] != FORMAT => Ok(None),
            Some(version) if version > FORMAT_VERSION.into() => Err(newer_format(&path, version)),
            _ => {
                let mut manifest: Self =
                    serde_json::from_value(json).map_err(|error| damaged(&path, &error))?;
                manifest.experiment.listing = manifest.experiment.listing.as_stored_in(folder);
                Ok(Some(manifest))
            }
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut stored = self.clone();
        stored.experiment.listing = self.experiment.listing.for_storing_in(folder);
        super::atomic::write_durably(&folder.join(FILE), stored.text()?.as_bytes())
    }

    /// Returns the manifest of a packed study, whose experiment's folder is at the relative path
    /// `project`. The archive has the files `without_secrets` in a cleaned form.
    pub fn text_for_archive(&self, project: &Path, without_secrets: &[PathBuf]) -> Result<String> {
        let mut packed = self.clone();
        packed.experiment.listing = self.experiment.listing.for_other_machine(project);
        packed.packed = Some(Packed { without_secrets: without_secrets.to_vec() });
        packed.text()
    }

    fn text(&self) -> Result<String> {
        let text = serde_json::to_string_pretty(self).map_err(|e| Error::Failed(e.to_string()))?;
        Ok(text + "\n")
    }
}

/// A damaged manifest is an error, since replacing it would lose the record of adoptions and of
/// earlier machines.
fn damaged(path: &Path, cause: &serde_json::Error) -> Error {
    Error::Input(format!(
        "{} cannot be read ({cause}); fix it, or delete it and run the experiment again, which \
         reuses its trials",
        path.display()
    ))
}

fn resolved(plan: &Plan) -> serde_json::Value {
    let params = |params: &Params| -> Map<String, serde_json::Value> {
        params.iter().map(|(key, item)| (key.to_owned(), item.to_json())).collect()
    };
    let mut problems = Vec::new();
    let mut solvers = Map::new();
    for problem in &plan.problems {
        let instances: Vec<&str> = problem.instances.iter().map(|i| i.name.as_str()).collect();
        let (label, kind, values) = (&problem.label, problem.kind, params(&problem.params));
        problems.push(
            json!({ "label": label, "kind": kind, "params": values, "instances": instances }),
        );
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
