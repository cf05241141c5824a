//! The content of an IOHprofiler description file, which lists the runs of one algorithm on one
//! function. The fields are those of its JSON format. The progress of each run, its *trace*, is in
//! separate files.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{Supplement, bbob};
use crate::model::SuiteEntry;
use crate::model::metric::Direction;

#[derive(Deserialize, Default)]
pub struct Description {
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(default)]
    pub suite: String,
    pub function_id: Id,
    #[serde(default)]
    pub function_name: String,
    #[serde(default)]
    pub maximization: bool,
    pub algorithm: Algorithm,
    /// The settings of the algorithm, each as an object with one member.
    #[serde(default)]
    pub experiment_attributes: Vec<serde_json::Map<String, Value>>,
    pub scenarios: Vec<IohScenario>,
    /// Seeds, statuses and more, in a file that trialgrid exported.
    pub trialgrid: Option<Supplement>,
}

#[derive(Deserialize, Default)]
pub struct Algorithm {
    pub name: String,
    #[serde(default)]
    pub info: String,
}

/// The runs in one dimension.
#[derive(Deserialize)]
pub struct IohScenario {
    pub dimension: u64,
    /// The trace file, relative to the description.
    pub path: String,
    pub runs: Vec<RunOutline>,
}

/// A run without its trace.
#[derive(Deserialize)]
pub struct RunOutline {
    pub instance: Id,
    /// The number of evaluations in the whole run.
    pub evals: u64,
    /// The best point of the run. Its value has more digits than the trace has.
    pub best: Option<Best>,
}

#[derive(Deserialize)]
pub struct Best {
    /// The evaluation at which the point was found.
    pub evals: u64,
    /// The value. It is text or null if it is not finite.
    pub y: Value,
}

/// The id of a function or an instance, which the file may give as a number or as text.
#[derive(Deserialize, Default, PartialEq, Eq, Hash)]
#[serde(from = "Value")]
pub struct Id(pub String);

impl From<Value> for Id {
    fn from(value: Value) -> Self {
        Self(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }
}

impl Id {
    pub fn number(&self) -> Option<u32> {
        self.0.parse().ok()
    }
}

impl Description {
    pub fn bbob_entry(&self) -> Option<SuiteEntry> {
        bbob::entry(&self.suite, self.function_id.number()?, &self.function_name)
    }

    pub fn direction(&self) -> Direction {
        if self.maximization { Direction::Higher } else { Direction::Lower }
    }

    /// Returns a name for the function, such as `f1_Sphere` or `bbob-boxed_f1`. It includes the
    /// suite where needed, since suites share their numbers, and some share BBOB's names as well.
    pub fn function(&self) -> String {
        let function = match self.function_name.as_str() {
            "" => format!("f{}", self.function_id.0),
            name => format!("f{}_{name}", self.function_id.0),
        };
        let has_unique_name =
            !self.function_name.is_empty() && !bbob::has_name(&self.function_name);
        match self.suite.to_lowercase().as_str() {
            "" | "bbob" | "unknown_suite" => function,
            _ if has_unique_name => function,
            _ => format!("{}_{function}", self.suite),
        }
    }

    /// Whether the algorithm has the name that ioh or COCO gives one whose user has chosen none.
    pub fn has_default_name(&self) -> bool {
        ["algorithm_name", "algorithm", "ALG", ""].contains(&self.algorithm.name.as_str())
    }

    /// Returns a suffix for the algorithm's name that may tell it from others of that name: its
    /// attributes, or else its `info`.
    pub fn variant(&self) -> String {
        let attributes = self.experiment_attributes.iter().flatten();
        let pairs: Vec<String> =
            attributes.map(|(key, value)| format!("{key}={}", Id::from(value.clone()).0)).collect();
        match pairs.is_empty() {
            true => format!(" ({})", self.algorithm.info),
            false => format!("[{}]", pairs.join(",")),
        }
    }
}
