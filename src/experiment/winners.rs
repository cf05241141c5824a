//! Writes an experiment file that measures the winners of a run or a tuning again.
//!
//! The best of many configurations looks better than it is, because luck helped to choose it. The
//! new file is the original with only the winning solver configurations, and with another seed, so
//! its trials had no part in the choice.

use std::path::Path;

use toml::{Table, Value as Toml};
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{DocumentMut, TomlError};

use super::budget::PER_SIZE;
use super::root_table::INSTANCE_LIMIT;
use super::{Plan, SolverCell};
use crate::error::{Error, Result};
use crate::model::checkout::COMMIT;
use crate::model::{ParamKey, Value};
use crate::secrets;

/// What the winners are measured on.
#[derive(Clone, Copy)]
pub struct Confirmation {
    /// The number of repetitions on each instance.
    pub trials: u32,
    /// Whether to use the half of the instances that a tuning did not train on.
    pub is_held_out: bool,
    /// The most instances to use.
    pub instance_limit: Option<usize>,
}

/// Returns the text of the file, which is to be saved in the folder `destination`.
pub fn winners_file(
    plan: &Plan,
    winners: &[&SolverCell],
    confirmation: Confirmation,
    destination: &Path,
) -> Result<String> {
    let mut file: Table =
        plan.source.text.parse().map_err(|error| Error::Failed(format!("{error}")))?;
    // Each winner's table gets its own budget, so the shared one goes too.
    for key in ["budget", "confirm", "slurm"] {
        file.remove(key);
    }
    if let Some(Toml::Table(analysis)) = file.get_mut("analysis") {
        // The baseline need not be among the winners.
        analysis.remove("baseline");
    }
    match file.get_mut("tune") {
        // `train` and `test` still define the halves that the key `half` chooses from.
        Some(Toml::Table(tune)) if plan.tuning.names_instances() => {
            tune.retain(|key, _| ["train", "test"].contains(&key));
        }
        _ => drop(file.remove("tune")),
    }
    // The new seed follows from the old one but always differs from it, and fits a TOML integer.
    let seed = (plan.seed + 1 + crate::rng::mix(plan.seed) % 1_000_000) % (1 << 62);
    file.insert("seed".into(), Toml::Integer(seed as i64));
    file.insert("trials".into(), Toml::Integer(confirmation.trials.into()));
    if let Some(limit) = confirmation.instance_limit {
        file.insert(INSTANCE_LIMIT.into(), Toml::Integer(limit as i64));
    }
    if confirmation.is_held_out {
        file.insert("half".into(), "second".into());
    }
    if !plan.inputs.is_empty() {
        let folder = plan.listing.for_storing_in(destination).folder;
        file.insert("folder".into(), folder.display().to_string().into());
    }
    file.insert(
        "solver".into(),
        Toml::Array(winners.iter().map(|cell| solver_table(cell, plan).into()).collect()),
    );
    let file = with_problems_as_written(&file, &plan.source.text)
        .map_err(|error| Error::Failed(error.to_string()))?;
    Ok(format!(
        "# The winners of {}, with a seed of their own.\n\n{file}",
        plan.file_name().escape_debug()
    ))
}

/// Formats `file`, but copies the problem tables from the `original` text. If they were written
/// anew, a `1e6` among a problem's `params` would gain a decimal point, and reach commands with it.
fn with_problems_as_written(file: &Table, original: &str) -> Result<DocumentMut, TomlError> {
    let mut document: DocumentMut = file.to_string().parse()?;
    if let Some(problems) = original.parse::<DocumentMut>()?.remove("problem") {
        document["problem"] = problems;
    }
    PositionEraser.visit_document_mut(&mut document);
    Ok(document)
}

/// Clears the position that each table had in its file, so that the tables of two files are not
/// interleaved.
struct PositionEraser;

impl VisitMut for PositionEraser {
    fn visit_table_mut(&mut self, table: &mut toml_edit::Table) {
        table.set_position(None);
        visit_table_mut(self, table);
    }
}

/// Writes a `[[solver]]` table that gives exactly the configuration `cell`.
fn solver_table(cell: &SolverCell, plan: &Plan) -> Table {
    let mut table = Table::from_iter([
        ("kind".into(), cell.kind.into()),
        ("name".into(), cell.name.as_str().into()),
    ]);
    table.extend(super::needs::as_keys(cell.needs));
    if cell.traits.is_program() && !plan.secrets.listed.is_empty() {
        table.insert(secrets::KEY.into(), plan.secrets.listed.clone().into());
    }
    // A command gets these values as text. A worker gets its `params` with their types.
    let is_for_command = |key: &str| match ParamKey::of(key) {
        ParamKey::Plain(_) | ParamKey::Budget(_) => false,
        ParamKey::Program(_) => !cell.traits.has_worker(),
        ParamKey::OtherEntry(_) => true,
    };
    // Planning adds a program's commit, which is no key of the file.
    let is_written = |(key, _): &(&str, &Value)| *key != COMMIT || !cell.traits.is_program();
    for (key, value) in cell.params.iter().filter(is_written) {
        let lines = |text: &str| Toml::Array(text.lines().map(Toml::from).collect());
        let mut value = match value {
            Value::Bool(value) => Toml::Boolean(*value),
            Value::Int(value) => Toml::Integer(*value),
            // TOML would give it a decimal point, and a command would then get other text.
            Value::Float(value) if is_for_command(key) && value.fract() == 0.0 => {
                format!("{value}").parse().map_or(Toml::Float(*value), Toml::Integer)
            }
            Value::Float(value) | Value::WholeFloat(value, _) => Toml::Float(*value),
            Value::Compound(json) => serde_json::from_str(json).expect("it was read from TOML"),
            Value::PerSize(factor) => {
                Table::from_iter([(PER_SIZE.into(), (*factor).into())]).into()
            }
            Value::Files(list) => lines(&list.patterns),
            Value::Text(names) if ["ignore", "argument_order"].contains(&key) => lines(names),
            Value::Text(_) | Value::File(_) => value.to_string().into(),
        };
        // Only a key that is written as an array appears in the label, which is to stay the same.
        if cell.axes.iter().any(|axis| axis.0 == super::grid::short_key(key)) {
            value = Toml::Array(vec![value]);
        }
        let (inner, key) = match key.split_once('.') {
            Some((outer, key)) => {
                (table.entry(outer).or_insert(Table::new().into()).as_table_mut(), key)
            }
            None => (Some(&mut table), key),
        };
        inner.map(|inner| inner.insert(key.to_owned(), value));
    }
    table
}
