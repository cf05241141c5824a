//! Reads the `[tune]` table of an experiment: how much `trialgrid tune` may spend, which method it
//! uses, how it prunes, and which instances it trains and tests on.

use std::str::FromStr;

use toml::de::DeTable;

use super::budget;
use super::source::{ExperimentSource, SourceSpan, TomlItem, elements};
use crate::error::Result;
use crate::model::Kind;

/// The most trials that a tuning with [`TuningMethod::Model`] may run.
pub const MOST_SEARCHED: u64 = 1_000_000;

/// The contents of `[tune]`.
#[derive(Clone, Default)]
pub struct Tuning {
    pub budget: Option<TuningBudget>,
    /// The name of the reported curve by which hopeless trials are pruned.
    pub curve: Option<String>,
    /// A budget in the epochs or steps of that curve.
    pub steps: Option<f64>,
    /// How many of a search's trials keep their folders, if not all do.
    pub keep_folders: Option<usize>,
    pub method: Option<TuningMethod>,
    /// The fewest trials in a round of the search.
    pub round: Option<usize>,
    /// The instances on which configurations are tried.
    pub train: Vec<InstancePattern>,
    /// The instances that are held out to measure the winners.
    pub test: Vec<InstancePattern>,
}

/// What `tune` may spend in all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TuningBudget {
    Trials(usize),
    CpuSeconds(f64),
}

/// How `tune` chooses the configurations to try.
#[derive(Clone, Copy, PartialEq)]
pub enum TuningMethod {
    /// Fits a statistical model that predicts results from parameter values, and tries the
    /// configurations that look promising.
    Model,
    /// Runs all configurations of the grid, and drops the worse half after each round.
    Halving,
}

/// An entry of `train` or `test`: the name of an instance, a folder or a problem, or a pattern.
#[derive(Clone)]
pub struct InstancePattern {
    pub text: String,
    pub span: SourceSpan,
}

impl std::fmt::Display for TuningBudget {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Trials(count) => write!(out, "{count}"),
            Self::CpuSeconds(seconds) => write!(out, "{seconds}s"),
        }
    }
}

impl FromStr for TuningBudget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let advice = "write a number of trials, or a CPU time such as 90s, 10m, 2h or 1d";
        // Each suffix comes with its length in seconds.
        let units = [("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0)];
        let time = |(unit, seconds): (&str, f64)| {
            Some(text.strip_suffix(unit)?.trim_end().parse::<f64>().ok()? * seconds)
        };
        match (text.replace('_', "").parse::<u32>(), units.into_iter().find_map(time)) {
            (Ok(trials @ 1..), _) => Ok(Self::Trials(trials as usize)),
            (_, Some(seconds)) if seconds > 0.0 && seconds.is_finite() => {
                Ok(Self::CpuSeconds(seconds))
            }
            _ => Err(advice),
        }
    }
}

impl TuningMethod {
    pub const NAMES: &[&str] = &["model", "halving"];

    pub fn named(name: &str) -> Self {
        if name == "halving" { Self::Halving } else { Self::Model }
    }
}

impl Tuning {
    pub(super) fn parse(source: &ExperimentSource, root: &DeTable<'_>) -> Result<Self> {
        let Some(item) = root.get("tune") else { return Ok(Self::default()) };
        let table = source.table(item, "[tune]")?;
        let keys = ["budget", "steps", "curve", "keep_folders", "method", "round", "train", "test"];
        source.check_keys(table, "in [tune]", &keys)?;
        let budget = |item: &TomlItem<'_>| {
            let parsed = source.scalar(item)?.to_string().parse();
            parsed
                .map_err(|advice| source.error(&item.span(), "this is not a valid budget", advice))
        };
        let names = |key: &str| -> Result<Vec<InstancePattern>> {
            let name = |item: &TomlItem<'_>| {
                Ok(InstancePattern { text: source.scalar(item)?.to_string(), span: item.span() })
            };
            table.get(key).map_or(&[][..], elements).iter().map(name).collect()
        };
        let method = source.setting(table, "method", &Kind::Choice(TuningMethod::NAMES))?;
        let count = |key: &str, least: i64, most: i64| -> Result<Option<f64>> {
            Ok(source
                .setting(table, key, &Kind::Int(least, most))?
                .and_then(|count| count.number()))
        };
        let curve = source.setting(table, "curve", &Kind::Text)?.map(|name| name.to_string());
        if let Some(item) = table.get("steps").filter(|_| curve.is_none()) {
            let advice = "name the reported curve that has them, as in `curve = \"loss\"`";
            return Err(source.error(&item.span(), "nothing says what `steps` counts", advice));
        }
        Ok(Self {
            budget: table.get("budget").map(budget).transpose()?,
            method: method.map(|name| TuningMethod::named(&name.to_string())),
            curve,
            steps: count("steps", 1, budget::MOST)?,
            keep_folders: count("keep_folders", 0, budget::MOST)?.map(|count| count as usize),
            round: count("round", 1, 10_000)?.map(|trials| trials as usize),
            train: names("train")?,
            test: names("test")?,
        })
    }

    /// Whether the table says which instances are for training or for testing.
    pub fn names_instances(&self) -> bool {
        !self.train.is_empty() || !self.test.is_empty()
    }
}
