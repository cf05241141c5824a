//! The file that describes the runs of one algorithm on one function.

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
    /// Each is an object of one member.
    #[serde(default)]
    pub experiment_attributes: Vec<serde_json::Map<String, Value>>,
    pub scenarios: Vec<IohScenario>,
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
    pub path: String,
    pub runs: Vec<RunOutline>,
}

/// A run without its trace.
#[derive(Deserialize)]
pub struct RunOutline {
    pub instance: Id,
    pub evals: u64,
    /// It has more digits than the trace.
    pub best: Option<Best>,
}

#[derive(Deserialize)]
pub struct Best {
    pub evals: u64,
    /// Text or nothing, where it is not finite.
    pub y: Value,
}

/// A number, or any text.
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

    /// Such as `f1_Sphere`, or `bbob-boxed_f1`. Suites share their numbers, and some share BBOB's
    /// names as well.
    pub fn function(&self) -> String {
        let function = match self.function_name.as_str() {
            "" => format!("f{}", self.function_id.0),
            name => format!("f{}_{name}", self.function_id.0),
        };
        let is_telling = !self.function_name.is_empty() && !bbob::has_name(&self.function_name);
        match self.suite.to_lowercase().as_str() {
            "" | "bbob" | "unknown_suite" => function,
            _ if is_telling => function,
            _ => format!("{}_{function}", self.suite),
        }
    }

    /// Whether the algorithm has the name that ioh or COCO gives one whose user has chosen none.
    pub fn has_default_name(&self) -> bool {
        ["algorithm_name", "algorithm", "ALG", ""].contains(&self.algorithm.name.as_str())
    }

    /// What may tell two algorithms of one name apart, to follow that name.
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
