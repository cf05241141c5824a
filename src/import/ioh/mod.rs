//! Reads the data of IOHprofiler and COCO, which log how optimisers progress on test functions.
//!
//! A folder has a *description* file for each algorithm and function, which lists the runs, and
//! files of *traces*, which log values against evaluations. The importer calls [`read`], which adds
//! each run as a trial to the pool, which collects those of all sources. Each function in each
//! dimension becomes a problem.
//!
//! - `description` and `info` parse the descriptions, in JSON and in the older `.info` format.
//! - `data` parses the traces.
//! - `bbob` recognises the functions of the BBOB suite.
//! - `supplement` holds what trialgrid adds to the descriptions that it exports.
//! - `anytime` works out when the runs reach each target, once all sources are read.

mod anytime;
mod bbob;
mod data;
mod description;
mod info;
mod supplement;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

pub use anytime::TraceSettings;
pub use info::is_info;
pub use supplement::Supplement;

use self::description::{Description, IohScenario};
use super::file_formats::with_finite_numbers;
use super::pool::{Descent, ImportedTrial, TrialPool};
use super::read_file;
use crate::analysis::dataset::SourceRole;
use crate::error::{Error, Result};
use crate::experiment::AnalysisSettings;
use crate::model::metric::{Direction, DirectionSource};
use crate::sorting::StableSort;
use crate::text::{decode, plural};

/// What the importer needs to know about a folder that has been read.
#[derive(Default)]
pub struct IohSummary {
    pub runs: usize,
    /// How the files were read, for the output.
    pub parts: Vec<SourceRole>,
    pub notes: Vec<String>,
    /// The experiment's analysis settings, if trialgrid exported the files.
    pub settings: Option<AnalysisSettings>,
}

/// One run, from either format.
pub struct IohRun {
    pub instance: String,
    pub evaluations: f64,
    /// The evaluation count and the cost at each improvement.
    pub descent: Descent,
}

/// Adds all runs to the pool. `source` is the folder that holds the descriptions at `paths`.
pub fn read(source: &str, paths: &[PathBuf], pool: &mut TrialPool) -> Result<IohSummary> {
    let mut descriptions = Vec::new();
    for path in paths {
        descriptions.extend(read_descriptions(path)?);
    }
    // Files that trialgrid exported are read in the experiment's order, and others by the number of
    // their function.
    descriptions.stable_sort_by_key(|file| {
        (file.trialgrid.as_ref().map(Supplement::order), file.function_id.number())
    });
    let (mut summary, mut seen) = (IohSummary::default(), HashSet::new());
    summary.notes.extend(correct_directions(&mut descriptions)?);
    summary.notes.extend(name_by_folder(&mut descriptions, source));
    let labels = labels(&descriptions);
    for (description, label) in descriptions.iter().zip(&labels) {
        let (mut scenarios, mut digest) = (Vec::new(), blake3::Hasher::new());
        for scenario in &description.scenarios {
            scenarios.push(data::read(description, scenario, &mut digest, &mut summary.notes)?);
        }
        let name = description.path.display();
        if !seen.insert((label, &description.function_id, digest.finalize())) {
            summary
                .notes
                .push(format!("{name} has the same runs as another file; they count once."));
            continue;
        }
        summary.runs += scenarios.iter().map(Vec::len).sum::<usize>();
        if let Some(supplement) = &description.trialgrid {
            supplement.add(label, &scenarios, description.bbob_entry(), pool).ok_or_else(|| {
                Error::Input(format!(
                    "{name}: its part `trialgrid` does not fit its runs; export it again"
                ))
            })?;
            summary.settings = Some(supplement.settings());
            continue;
        }
        for (scenario, runs) in description.scenarios.iter().zip(scenarios) {
            add_runs(description, scenario, label, runs, pool)?;
        }
    }
    if summary.runs == 0 {
        let name = paths[0].display();
        return Err(Error::Input(format!(
            "{name} describes no run; close the logger after the runs"
        )));
    }
    let problem = match summary.settings {
        Some(_) => "as in the experiment, with its instances, seeds and targets",
        None => "each function in each dimension",
    };
    summary.parts = SourceRole::list(&[
        ("solver", "the algorithm's name"),
        ("problem", problem),
        ("cost", "the best value of each run, and its trace"),
        ("files", &plural(paths.len(), "description")),
        ("not used", "the solutions, and any further attributes"),
    ]);
    Ok(summary)
}

/// Reads a description file. A JSON file holds one description, and an `.info` file several.
fn read_descriptions(path: &Path) -> Result<Vec<Description>> {
    let (name, bytes) = (path.display().to_string(), read_file(path)?);
    let text = decode(&name, &bytes).map_err(Error::Input)?;
    let mut descriptions = if info::is_info(&text) {
        info::parse(&text).map_err(|why| Error::Input(format!("{name}, {why}")))?
    } else {
        vec![serde_json::from_str(&with_finite_numbers(text)).map_err(|error| {
            Error::Input(format!(
                "{name} is not as IOHprofiler writes it ({error}); write it again"
            ))
        })?]
    };
    descriptions.iter_mut().for_each(|description| description.path = path.to_owned());
    Ok(descriptions)
}

/// Marks a function as minimised if its file says otherwise but its best values fall. For CEC2013,
/// ioh says that the function is maximised, but logs the distance from its optimum. Returns a
/// warning.
fn correct_directions(descriptions: &mut [Description]) -> Result<Option<String>> {
    let mut minimised = BTreeSet::new();
    for description in descriptions.iter().filter(|file| file.trialgrid.is_none()) {
        if description.maximization && data::best_values_fall(description)? {
            minimised.insert(description.function());
        }
    }
    for description in descriptions {
        description.maximization &= !minimised.contains(&description.function());
    }
    Ok(minimised.first().map(|first| {
        let others = match minimised.len() - 1 {
            0 => String::new(),
            count => format!(" and {}", plural(count, "other function")),
        };
        format!(
            "The files of {first}{others} say `maximization`, but their best values fall, as a \
             distance from the optimum does. So lower counts as better."
        )
    }))
}

/// Names the algorithms that have the logger's default name after their folders. If the folders
/// share no function, they are parts of one experiment, and all are named after `source`. Returns a
/// warning if they do share one.
fn name_by_folder(descriptions: &mut [Description], source: &str) -> Option<String> {
    let is_unnamed = |file: &Description| file.has_default_name() && file.trialgrid.is_none();
    let folder = |file: &Description| file.path.parent().unwrap_or(Path::new("")).to_owned();
    let (mut folders, mut overlap) = (HashMap::new(), false);
    for file in descriptions.iter().filter(|file| is_unnamed(file)) {
        for scenario in &file.scenarios {
            let key = (file.function(), scenario.dimension, file.variant());
            overlap |= *folders.entry(key).or_insert_with(|| folder(file)) != folder(file);
        }
    }
    for file in descriptions.iter_mut().filter(|file| is_unnamed(file)) {
        let is_given_alone = Path::new(source) == file.path;
        let named_after = if overlap || is_given_alone { folder(file) } else { source.into() };
        file.algorithm.name = named_after.components().collect::<PathBuf>().display().to_string();
        if file.algorithm.name.is_empty() {
            file.algorithm.name = ".".to_owned();
        }
    }
    overlap.then(|| {
        "Several folders have an algorithm with the logger's default name, so each is called by \
         its folder. If they hold one algorithm, give it a name in its files."
            .to_owned()
    })
}

/// Returns the solver's name for each description: the algorithm's name, with its settings if
/// algorithms of that name differ in them.
fn labels(descriptions: &[Description]) -> Vec<String> {
    let mut variants: HashMap<&str, HashSet<String>> = HashMap::new();
    for description in descriptions {
        variants.entry(&description.algorithm.name).or_default().insert(description.variant());
    }
    let label = |file: &Description| match variants[file.algorithm.name.as_str()].len() {
        1 => file.algorithm.name.clone(),
        _ => format!("{}{}", file.algorithm.name, file.variant()),
    };
    descriptions.iter().map(label).collect()
}

/// Adds the runs of a scenario, which is one function in one dimension, as the trials of `solver`.
fn add_runs(
    description: &Description,
    scenario: &IohScenario,
    solver: &str,
    runs: Vec<IohRun>,
    pool: &mut TrialPool,
) -> Result<()> {
    let label = format!("{}[dimension={}]", description.function(), scenario.dimension);
    let direction = description.direction();
    for IohRun { instance, evaluations, descent } in runs {
        let entry = ImportedTrial {
            problem: &label,
            solver,
            instance: &instance,
            evaluations,
            size: Some(scenario.dimension as f64),
            ..ImportedTrial::default()
        };
        let cost = descent.last().map_or(f64::NAN, |best| best.1);
        let added = pool.add_run(&entry, &[("cost", cost)], descent);
        // The first measure of a problem is always its cost.
        let measure = &mut added.problem.measures[0];
        // `anytime` is set by a problem's first run, so it shows whether the direction is known
        // yet.
        if added.anytime.is_some() && measure.direction != direction {
            return Err(disagreement(&description.path, &label));
        }
        (measure.direction, measure.direction_source) = (direction, DirectionSource::Declared);
        if added.anytime.is_none() {
            added.problem.suite =
                description.bbob_entry().filter(|_| direction == Direction::Lower);
            *added.anytime = Some(TraceSettings::default());
        }
    }
    Ok(())
}

fn disagreement(path: &Path, problem: &str) -> Error {
    Error::Input(format!(
        "{} and an earlier file disagree on whether {problem} is maximised; compare them apart",
        path.display()
    ))
}
