//! Plans the experiments that the client has sent, and finds the trials of a task in them.
//!
//! A task names a trial by the key of its series, which is a hash of all that decides its result.
//! So a worker that planned anything differently would not find the trial. What is planned here
//! lasts as long as the process, and is leaked so that all threads can borrow it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::tools::may_differ;
use crate::error::{Error, Result};
use crate::experiment::{self, ExperimentSource, Inputs, Plan, ProblemCell, Series, TuningSpace};
use crate::locking::lock;
use crate::model::InputFile;
use crate::observed::{CurrentInputs, PYTHON};
use crate::registry::Registry;
use crate::runner::dask::messages::{COPIES, EXPERIMENTS, FILES, Request, SentExperiment};
use crate::runner::packages::package_differences;
use crate::runner::queue::QueuedTrial;
use crate::runner::trial::{FirstVersions, SharedState};
use crate::store::Versions;
use crate::text::listed_up_to;

fn leaked<'a, T>(value: T) -> &'a T {
    Box::leak(Box::new(value))
}

pub struct Experiment<'a> {
    pub plan: Arc<Plan>,
    /// It builds the candidates, if the experiment is a search.
    space: Option<Mutex<TuningSpace<'a>>>,
    pub places: CurrentInputs,
    pub trial_folders: PathBuf,
    packages: Versions,
}

impl<'a> Experiment<'a> {
    /// Fails if a program or a file that was not sent differs from the client's.
    pub fn load(directory: &Path, name: &str, registry: &'a Registry) -> Result<Self> {
        let path = directory.join(EXPERIMENTS).join(name);
        let read = || Ok(serde_json::from_slice(&std::fs::read(&path)?)?);
        let SentExperiment { file, text, listing, trial_folders, packages } =
            read().map_err(|error| Error::reading(&path, &error))?;
        let (source, is_search) =
            (ExperimentSource { name: file, text }, listing.searched.is_some());
        let inputs = Inputs::stored(directory.join(COPIES), listing.as_stored_in(directory));
        let (plan, space) = if is_search {
            let source = leaked(source);
            let space = TuningSpace::open(source, leaked(source.parse()?), inputs, registry)?;
            (space.plan.clone(), Some(Mutex::new(space)))
        } else {
            (Arc::new(experiment::plan(source, inputs, registry)?), None)
        };
        plan.inputs.iter().try_for_each(|file| check_file(file, &plan))?;
        Ok(Self {
            places: plan.current_inputs(),
            plan,
            space,
            trial_folders: directory.join(trial_folders),
            packages,
        })
    }

    pub fn check_packages(&self) -> Result<()> {
        let minor = |version: &str| Vec::from_iter(version.split('.').take(2)).join(".");
        let mut differences = package_differences(&self.plan, &self.packages);
        differences.retain(|one| {
            one.name != PYTHON || one.found.as_deref().map(minor) != Some(minor(&one.expected))
        });
        match differences.is_empty() {
            true => Ok(()),
            false => Err(Error::Input(format!(
                "it has {}",
                listed_up_to(differences.iter().map(ToString::to_string), 5)
            ))),
        }
    }

    /// Builds the candidate that is written in `json`, on each problem.
    fn problems_of(&self, json: &str) -> Result<Vec<&'a ProblemCell>> {
        let (Some(space), Ok(candidate)) = (&self.space, serde_json::from_str(json)) else {
            return Ok(Vec::new());
        };
        let mut space = lock(space);
        let Some(cell) = space.cell(&candidate)? else { return Ok(Vec::new()) };
        let problems = Vec::from_iter(
            (0..self.plan.problems.len()).map(|number| leaked(space.problem_for(number, &cell))),
        );
        let mut files = problems.iter().flat_map(|problem| problem.command_files(&cell));
        files.try_for_each(|file| check_file(file, &self.plan)).map(|()| problems.clone())
    }
}

/// Fails unless this machine has the file that the client has planned with, or one that will do.
fn check_file(file: &InputFile, plan: &Plan) -> Result<()> {
    let program = file.name.strip_prefix(InputFile::PROGRAM);
    if file.kept
        || file.confirm().is_some()
        || program.is_some() && may_differ(&file.path, plan) && file.accept_as_it_is()
    {
        return Ok(());
    }
    Err(Error::Input(match (program, file.path.exists()) {
        (Some(name), true) => format!(
            "it has another build of {name}; install the same, put the program into the project, or allow \
             any build with `ignore = {:?}`",
            file.path.file_name().unwrap_or_default().to_string_lossy()
        ),
        (Some(name), false) => {
            format!("it lacks the program {name}; install it, or put it into the project")
        }
        (None, true) => format!("it has another {}", file.name),
        (None, false) => {
            format!("it lacks {}; a file is sent only if it is named by a relative path", file.name)
        }
    }))
}

pub struct Experiments<'a> {
    directory: PathBuf,
    registry: &'a Registry,
    by_name: HashMap<String, &'a Experiment<'a>>,
    /// The series by their keys. Those of a search are added as tasks ask for them.
    series: HashMap<u64, Series<'a>>,
    /// The problems of each candidate, by the name of its experiment and its JSON.
    candidates: HashMap<(String, String), Vec<&'a ProblemCell>>,
}

impl<'a> Experiments<'a> {
    pub fn new(directory: &Path, registry: &'a Registry) -> Self {
        let (by_name, series, candidates) = Default::default();
        Self { directory: directory.to_owned(), registry, by_name, series, candidates }
    }

    /// Returns the experiment and the trials of `request`. For a new experiment, this prepares
    /// `shared`.
    pub fn trials_of(
        &mut self,
        request: &Request,
        shared: &SharedState,
    ) -> Result<(&'a Experiment<'a>, Vec<QueuedTrial<'a>>)> {
        if !self.by_name.contains_key(&request.experiment) {
            let experiment =
                leaked(Experiment::load(&self.directory, &request.experiment, self.registry)?);
            let plan = &*experiment.plan;
            *lock(&shared.first_versions) =
                Arc::new(FirstVersions::on_worker(plan, &self.directory.join(FILES)));
            shared.resources.prepare_for(plan);
            self.series.extend(
                plan.series()
                    .filter(|_| experiment.space.is_none())
                    .map(|series| (series.key(), series)),
            );
            self.by_name.insert(request.experiment.clone(), experiment);
        }
        let experiment = self.by_name[&request.experiment];
        let wanted: HashSet<u64> = request.trials.iter().map(|&(key, _)| key).collect();
        for json in &request.candidates {
            let key = (request.experiment.clone(), json.clone());
            if !self.candidates.contains_key(&key) {
                self.candidates.insert(key.clone(), experiment.problems_of(json)?);
            }
            for (&problem, planned) in self.candidates[&key].iter().zip(&experiment.plan.problems) {
                let all = planned.instances.iter().map(|instance| Series {
                    problem,
                    solver: &problem.solvers[0],
                    instance,
                });
                self.series.extend(
                    all.map(|series| (series.key(), series))
                        .filter(|(key, _)| wanted.contains(key)),
                );
            }
        }
        let trial = |(slot, &(key, repetition)): (usize, &(u64, u32))| {
            Some(QueuedTrial { slot, series: *self.series.get(&key)?, repetition })
        };
        let trials = request.trials.iter().enumerate().map(trial).collect::<Option<_>>();
        let differs = || {
            Error::Input("it gets other trials from the experiment than this machine does".into())
        };
        Ok((experiment, trials.ok_or_else(differs)?))
    }
}
