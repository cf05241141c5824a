//! Reads the `[slurm]` table of an experiment, which says how `--slurm` submits a run to a cluster.
//! Most of its keys become options of `sbatch`.

use toml::de::DeTable;

use super::source::{ExperimentSource, elements};
use crate::error::Result;
use crate::model::Kind;

#[derive(Clone, Default)]
pub struct Slurm {
    /// The number of tasks in the job array.
    pub tasks: Option<u32>,
    /// Options for `sbatch`, each as one word such as `--mem=4G`. Of two with one name, the later
    /// counts.
    pub options: Vec<String>,
}

impl Slurm {
    /// Each key of the table that stands for an option of `sbatch`, with that option.
    pub const KEYS: [(&str, &str); 5] = [
        ("partition", "--partition"),
        ("time", "--time"),
        ("cpus", "--cpus-per-task"),
        ("memory", "--mem"),
        ("account", "--account"),
    ];

    pub(super) fn parse(source: &ExperimentSource, table: &DeTable<'_>) -> Result<Self> {
        let keys: Vec<&str> =
            Self::KEYS.iter().map(|key| key.0).chain(["tasks", "options"]).collect();
        source.check_keys(table, "in [slurm]", &keys)?;
        let tasks = source
            .setting(table, "tasks", &Kind::Int(1, 1_000_000))?
            .and_then(|tasks| tasks.number());
        let from_keys = Self::KEYS
            .iter()
            .filter_map(|(key, option)| Some((format!("{option}="), table.get(*key)?)));
        let from_options =
            table.get("options").map_or(&[][..], elements).iter().map(|item| (String::new(), item));
        let mut options = Vec::new();
        for (prefix, item) in from_keys.chain(from_options) {
            let option = Self::check(&format!("{prefix}{}", source.scalar(item)?));
            options.push(option.map_err(|advice| {
                source.error(&item.span(), "this is not a valid option for sbatch", advice)
            })?);
        }
        Ok(Self { tasks: tasks.map(|tasks| tasks as u32), options })
    }

    /// Returns `option` if it can be written as one line of the batch script, or else advice.
    pub fn check(option: &str) -> Result<String, &'static str> {
        let is_valid = option.starts_with("--")
            && !option.contains(|c: char| c.is_control() || "\"\\".contains(c));
        is_valid
            .then(|| option.to_owned())
            .ok_or("write it as --name=value, on one line, without \" or \\")
    }
}
