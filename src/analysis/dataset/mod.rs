//! The input of the analysis: trials in columns, whether trialgrid ran them or they were imported.
//! `gather` makes a [`Dataset`] from a results directory, and `import` from other tools' files.
//!
//! A data set has a [`ProblemData`] for each problem, and that has a [`Cell`] for each
//! configuration of a solver. A *label* is a name with the values of its axes, such as
//! `ga[population=16]`. An *axis* is a parameter to which the experiment gives several values. A
//! *measure* is a metric that trials report as a number, unlike success or crashes. A *fixed
//! strategy* is a given solution that is only scored on random samples, such as hands of blackjack.

mod cell;
mod metrics;
mod seeds;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use cell::{Cell, DiffSide, Example, PlotTrace};
pub use metrics::{MetricId, precedence};
pub use seeds::NO_SEED;

use super::machines::Machines;
use super::monitor::Monitor;
use super::names::Abbreviation;
use super::unit::SamplingUnit;
use crate::experiment::{AnalysisSettings, Targets};
use crate::model::metric::Direction;
use crate::model::{Metric, Samples, Status, SuiteEntry};
use crate::registry::SharedProblem;
use crate::store::TuningSummary;

/// All results to analyse, with the settings of the analysis.
#[derive(Default)]
pub struct Dataset {
    pub title: String,
    pub settings: AnalysisSettings,
    pub problems: Vec<ProblemData>,
    /// The names of the columns that [`Cell::parameters`] fill.
    pub parameters: Vec<String>,
    pub machines: Machines,
    /// How the source files were read, for imported results.
    pub interpretations: Vec<Interpretation>,
    /// What a reader must know about the data as a whole.
    pub notes: Vec<String>,
    /// Likely mistakes in the experiment.
    pub warnings: Vec<String>,
    /// The tuning whose search or confirmation the results are.
    pub tuning: Option<TuningSummary>,
}

/// How the importer read some files, so that the report can show it.
pub struct Interpretation {
    /// The name of each file, with its size.
    pub sources: Vec<String>,
    /// The form of the files, as words that follow "read as".
    pub form: &'static str,
    pub parts: Vec<SourceRole>,
}

/// A role, such as the solver or the seed, and the part of a file that was taken to play it.
#[derive(Clone, PartialEq)]
pub struct SourceRole {
    pub role: &'static str,
    pub text: String,
}

impl SourceRole {
    pub fn list(parts: &[(&'static str, &str)]) -> Vec<Self> {
        parts.iter().map(|&(role, text)| Self { role, text: text.to_owned() }).collect()
    }
}

/// The trials of all cells on one problem.
#[derive(Default)]
pub struct ProblemData {
    pub label: String,
    /// The label without axis values. Problems that share it differ only on their axes.
    pub name: String,
    /// The name and the value of each axis of the problem.
    pub axes: Vec<(String, String)>,
    /// The size of the instances, if all have the same.
    pub size: Option<f64>,
    /// Where the first instance belongs in a benchmark suite.
    pub suite: Option<SuiteEntry>,
    /// The instances, indexed by the numbers in [`Cell::instances`].
    pub known_instances: Vec<KnownInstance>,
    /// The costs and gaps whose hitting times the anytime analysis measures.
    pub targets: Targets,
    /// The title of the column of times, in an imported file.
    pub time_column: Option<String>,
    /// Whether a trial can succeed here, for example by reaching a target.
    pub has_success: bool,
    /// Whether `compare` has read the results, so that there is no experiment to continue.
    pub is_imported: bool,
    /// Whether the cells are the winners of a tuning, whose budget decides their trials.
    pub is_tuned: bool,
    /// What kind of random samples score a solution, if any do.
    pub samples: Option<Samples>,
    /// Whether an earlier problem has the very same trials.
    pub repeats: bool,
    /// The metrics that trials report as numbers. The first is always `cost`.
    pub measures: Vec<Metric>,
    pub cells: Vec<Cell>,
    /// The abbreviations in the names of the cells. All problems share one list.
    pub abbreviations: Arc<[Abbreviation]>,
    /// What tables and figures call some metrics in place of their names. Only a paper sets these,
    /// and all problems share one list.
    pub titles: Arc<HashMap<String, String>>,
    /// The final state of the stopping rule, if one ran.
    pub monitor: Option<Monitor>,
}

/// An instance's name, with its size and its best known cost if it has them.
#[derive(Clone, Default)]
pub struct KnownInstance {
    pub name: String,
    pub size: Option<f64>,
    pub best_known: Option<(f64, GapRule)>,
}

/// How to work out the gap: the relative distance of a cost from the best known one.
#[derive(Clone)]
pub enum GapRule {
    /// The instance works it out.
    Instance(SharedProblem),
    /// The formula that most problems use applies, as the instance itself is not at hand.
    Usual(Direction),
}

impl ProblemData {
    /// Returns the gap of `cost` to the best known cost of `instance`, or NaN if there is none.
    pub fn gap(&self, instance: u32, cost: f64) -> f64 {
        let known = self.known_instances.get(instance as usize);
        let best_known = known.and_then(|instance| instance.best_known.as_ref());
        let gap = best_known.and_then(|(value, rule)| match rule {
            GapRule::Instance(problem) => problem.gap_of(cost, *value),
            GapRule::Usual(direction) => Some(direction.gap(cost, *value)),
        });
        gap.filter(|gap| gap.is_finite()).unwrap_or(f64::NAN)
    }

    pub fn instance_name(&self, instance: u32) -> &str {
        self.known_instances.get(instance as usize).map_or("", |instance| &instance.name)
    }

    /// Adds a metric that the analysis has worked out, with its values in each cell.
    pub fn add_measure(&mut self, measure: Metric, mut values: impl FnMut(&mut Cell) -> Vec<f64>) {
        self.measures.push(measure);
        for cell in &mut self.cells {
            let values = values(cell);
            cell.values.push(values);
            cell.blocks.push(Vec::new());
        }
    }

    pub fn has_several_instances(&self) -> bool {
        self.cells.iter().any(Cell::has_several_instances)
    }

    /// Returns what counts as one independent observation on this problem.
    pub fn unit(&self) -> SamplingUnit {
        if self.has_several_instances() { SamplingUnit::Instance } else { SamplingUnit::Trial }
    }

    pub fn has_crashes(&self) -> bool {
        self.cells.iter().any(|cell| cell.statuses.contains(&Status::Failed))
    }

    /// Counts the instances on which any cell has trials.
    pub fn instance_count(&self) -> usize {
        let instances = self.cells.iter().flat_map(|cell| cell.by_instance().map(|run| run.0));
        instances.collect::<HashSet<u32>>().len()
    }
}
