//! The `[slurm]` table.

use toml::de::DeTable;

use super::source::{Source, elements};
use crate::error::Result;
use crate::model::Kind;

#[derive(Clone, Default)]
pub struct Slurm {
    /// The tasks of the job array.
    pub tasks: Option<u32>,
    /// Options for `sbatch`. Of two with one name, the later counts.
    pub options: Vec<String>,
}

impl Slurm {
    /// Each key, and its option of `sbatch`.
    pub const KEYS: [(&str, &str); 5] = [
        ("partition", "--partition"),
        ("time", "--time"),
        ("cpus", "--cpus-per-task"),
        ("memory", "--mem"),
        ("account", "--account"),
    ];

    pub(super) fn parse(source: &Source, table: &DeTable<'_>) -> Result<Self> {
        let keys: Vec<&str> =
            Self::KEYS.iter().map(|key| key.0).chain(["tasks", "options"]).collect();
        source.check_keys(table, "in [slurm]", &keys)?;
        let tasks = source
            .setting(table, "tasks", &Kind::Int(1, 1_000_000))?
            .and_then(|tasks| tasks.number());
        let named = Self::KEYS
            .iter()
            .filter_map(|(key, option)| Some((format!("{option}="), table.get(*key)?)));
        let free =
            table.get("options").map_or(&[][..], elements).iter().map(|item| (String::new(), item));
        let mut options = Vec::new();
        for (prefix, item) in named.chain(free) {
            let option = Self::check(&format!("{prefix}{}", source.scalar(item)?));
            options.push(option.map_err(|advice| {
                source.error(&item.span(), "this is no option of sbatch", advice)
            })?);
        }
        Ok(Self { tasks: tasks.map(|tasks| tasks as u32), options })
    }

    /// An option must stay one line of the script.
    pub fn check(option: &str) -> Result<String, &'static str> {
        let fits = option.starts_with("--")
            && !option.contains(|c: char| c.is_control() || "\"\\".contains(c));
        fits.then(|| option.to_owned())
            .ok_or("write it as --name=value, on one line, without \" or \\")
    }
}
