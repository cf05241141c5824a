//! Reads the keys `resources`, `retries` and `rate` of a `[[solver]]` table, and writes them again
//! for the file of a tuning's winners. They hold for all cells of the table, and are no axes.

use std::time::Duration;

use toml::de::DeTable;
use toml::{Table, Value as Toml};

use super::source::{ExperimentSource, TomlItem};
use crate::error::Result;
use crate::model::needs::{GPU_VARIABLE, Rate, Resources, TrialNeeds};
use crate::model::{Kind, Param};

const RESOURCES: &str = "resources";
const RETRIES: &str = "retries";
const RATE: &str = "rate";
pub const KEYS: [&str; 3] = [RESOURCES, RETRIES, RATE];

const MOST_DEVICES: i64 = 1024;
const MOST_RETRIES: i64 = 100;
/// The spellings of each unit of a rate, and its length in seconds.
const UNITS: [(&[&str], u64); 4] = [
    (&["s", "sec", "second"], 1),
    (&["min", "m", "minute"], 60),
    (&["h", "hr", "hour"], 3_600),
    (&["day", "d"], 86_400),
];

/// Describes the keys, for `trialgrid list`.
pub fn needs_params() -> Vec<Param> {
    vec![
        Param::new(
            RESOURCES,
            Kind::Table,
            "what each trial has to itself, such as { gpus = 1, cores = 2 }",
        ),
        Param::new(RETRIES, Kind::Int(0, MOST_RETRIES), "how often a failed trial is tried again"),
        Param::new(RATE, Kind::Text, "how often trials may start, such as \"60/min\""),
    ]
}

/// Reads those of [`KEYS`] from a solver's `table` that are `reserved`. The others are parameters
/// of the solver itself.
pub fn parse(
    source: &ExperimentSource,
    table: &DeTable<'_>,
    reserved: &[&str],
) -> Result<TrialNeeds> {
    let item = |key: &str| table.get(key).filter(|_| reserved.contains(&key));
    let mut needs = TrialNeeds::default();
    if let Some(item) = item(RESOURCES) {
        needs.resources = resources(source, item)?;
        let env = table.get("env").and_then(|env| env.get_ref().get(GPU_VARIABLE));
        if let Some(env) = env.filter(|_| needs.resources.gpus.is_some()) {
            let advice = "remove it; to choose the GPUs, set it in the environment of trialgrid";
            return Err(source.error(&env.span(), "`resources` sets this variable", advice));
        }
    }
    if item(RETRIES).is_some() {
        needs.retries =
            number(source, table, RETRIES, &Kind::Int(0, MOST_RETRIES))?.unwrap_or(0.0) as u32;
    }
    if let Some(item) = item(RATE) {
        let advice = "write a number and a unit (s, min, h or day), as in \"60/min\"; a value for \
                      your program belongs in `params`";
        let rate = item.get_ref().as_str().and_then(parse_rate);
        needs.rate =
            Some(rate.ok_or_else(|| source.error(&item.span(), "this is no rate", advice))?);
    }
    Ok(needs)
}

fn number(
    source: &ExperimentSource,
    table: &DeTable<'_>,
    key: &str,
    kind: &Kind,
) -> Result<Option<f64>> {
    if let Some(item) = table.get(key).filter(|item| item.get_ref().is_array()) {
        let title = format!("`{key}` is no part of a trial's identity, so it cannot be swept");
        let advice = "give one value; to compare numbers of threads, sweep `env.OMP_NUM_THREADS`";
        return Err(source.error(&item.span(), &title, advice));
    }
    Ok(source.setting(table, key, kind)?.and_then(|value| value.number()))
}

fn resources(source: &ExperimentSource, item: &TomlItem<'_>) -> Result<Resources> {
    let table = source.table(item, "resources = { gpus = 1, cores = 2 }")?;
    source.check_keys(table, "in `resources`", &["gpus", "cores"])?;
    let gpus = number(source, table, "gpus", &Kind::Float(0.0, MOST_DEVICES as f64))?;
    let is_possible = |gpus: f64| gpus.fract() == 0.0 || (0.001..1.0).contains(&gpus);
    if let Some(item) = table.get("gpus").filter(|_| !gpus.is_some_and(is_possible)) {
        let advice = "give a whole number, or a share of one GPU from 0.001 to 1";
        return Err(source.error(&item.span(), "a trial cannot have this many GPUs", advice));
    }
    let cores = number(source, table, "cores", &Kind::Int(1, MOST_DEVICES))?;
    Ok(Resources { gpus, cores: cores.map(|count| count as u32) })
}

fn parse_rate(text: &str) -> Option<Rate> {
    let (starts, unit) = text.split_once('/')?;
    let starts = starts.trim().parse().ok().filter(|starts| (1e-3..=1e9).contains(starts))?;
    let unit = unit.trim().to_lowercase();
    let (_, seconds) = UNITS.iter().find(|(spellings, _)| spellings.contains(&unit.as_str()))?;
    Some(Rate { starts, period: Duration::from_secs(*seconds) })
}

/// Returns the keys that give `needs`.
pub fn as_keys(needs: TrialNeeds) -> Table {
    let Resources { gpus, cores } = needs.resources;
    let gpus = gpus.map(|count| ("gpus".to_owned(), Toml::from(count)));
    let cores = cores.map(|count| ("cores".to_owned(), Toml::from(count)));
    let resources = Table::from_iter(gpus.into_iter().chain(cores));
    let rate = needs.rate.and_then(|Rate { starts, period }| {
        let (spellings, _) = UNITS.iter().find(|(_, seconds)| *seconds == period.as_secs())?;
        Some(format!("{starts}/{}", spellings[0]).into())
    });
    let values = [
        (!resources.is_empty()).then(|| resources.into()),
        (needs.retries > 0).then(|| needs.retries.into()),
        rate,
    ];
    KEYS.into_iter().zip(values).filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}
