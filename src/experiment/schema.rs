//! Builds a JSON Schema of experiment files, with which editors can complete and check them.
//!
//! The keys of problems and solvers come from their declarations in the registry. The keys of the
//! other tables are listed here, and must be kept in step with their parsers.

use serde_json::{Map, Value as Json, json};

use super::budget::PER_SIZE;
use super::grid::short_key;
use super::paper_settings::TABLES;
use super::stop::Stop;
use super::{ScaleSetting, Slurm, TuningMethod, budget_params};
use crate::model::{Kind, Param, Successes};
use crate::registry::Registry;

pub fn schema(registry: &Registry) -> Json {
    let problems = registry.problems.iter().flat_map(|kind| {
        [&kind.name].into_iter().chain(kind.aliases).map(|name| (*name, kind.about, &kind.params))
    });
    let solvers = registry.problems.iter().flat_map(|problem| &problem.solvers);
    let solvers = solvers.map(|kind| (kind.name, kind.about, &kind.params));
    let budget = json!({ "$ref": "#/definitions/budget" });
    let (text, number, flag) =
        (json!({ "type": "string" }), json!({ "type": "number" }), json!({ "type": "boolean" }));
    let (count, names) = (json!({ "type": "integer", "minimum": 1 }), one_or_many(&text));
    let mut slurm: Map<String, Json> = Slurm::KEYS
        .iter()
        .map(|key| (key.0.to_owned(), json!({ "type": ["string", "integer"] })))
        .collect();
    slurm.extend([("tasks".to_owned(), count.clone()), ("options".to_owned(), names.clone())]);
    let columns: Map<String, Json> =
        TABLES.iter().map(|(table, _)| ((*table).to_owned(), names.clone())).collect();
    let paper = closed_table(json!({
        "prefix": { "type": "string", "description": "sets this study's LaTeX labels apart" },
        "names": { "type": "object", "additionalProperties": text },
        "columns": closed_table(columns.into()),
    }));
    let mut schema = closed_table(json!({
        "seed": { "type": "integer", "minimum": 0, "description": "the master seed" },
        "trials": {
            "type": "integer", "minimum": 1, "description": "repetitions on each instance"
        },
        "budget": budget,
        "problem": tables(problems, None),
        "solver": tables(solvers, Some(&budget)),
        "analysis": closed_table(json!({
            "alpha": number,
            "metrics": names,
            "baseline": text,
            "margin": { "type": "object", "additionalProperties": number },
            "maximize": names,
            "minimize": names,
            "by_mean": names,
            "front": names,
            "test_share": number,
            "scale": { "enum": ScaleSetting::NAMES },
            "success": one_or_many(&json!({ "enum": Successes::NAMES })),
            "targets": one_or_many(&number),
            "gap_targets": one_or_many(&number),
            "budgets": one_or_many(&count),
            "time_budgets": one_or_many(&number),
        })),
        "paper": paper,
        "stop": closed_table(json!({
            "when": { "enum": Stop::RULES },
            "most": count,
            "metric": text,
            "margin": number,
            "width": number,
        })),
        "slurm": closed_table(slurm.into()),
        "confirm": flag,
        "tune": closed_table(json!({
            "budget": { "type": ["integer", "string"], "description": "trials, or a CPU time" },
            "steps": count,
            "curve": text,
            "keep_folders": { "type": "integer", "minimum": 0 },
            "method": { "enum": TuningMethod::NAMES },
            "round": count,
            "train": names,
            "test": names,
        })),
        "instance_limit": count,
        "half": { "enum": ["first", "second"] },
        "folder": text,
        "python_path": names,
    }));
    let range = json!({
        "from": number, "to": number, "step": number, "count": count, "log": flag, "integer": flag
    });
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "A trialgrid experiment".into();
    schema["required"] = json!(["solver"]);
    let mut budget_keys = closed_table(properties(&budget_params(registry)).into());
    // `evaluations` may also be `{ per_size = ... }` around any of its other forms.
    let counts = &mut budget_keys["properties"]["evaluations"]["anyOf"];
    let per_size = one_or_many(&closed_table(json!({ PER_SIZE: { "anyOf": counts } })));
    counts.as_array_mut().into_iter().for_each(|forms| forms.push(per_size.clone()));
    schema["definitions"] = json!({ "range": closed_table(range), "budget": budget_keys });
    schema
}

/// Makes the schema of a table that has only these `properties`.
fn closed_table(properties: Json) -> Json {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

/// Makes the schema of either one `item` or a non-empty array of them.
fn one_or_many(item: &Json) -> Json {
    json!({ "anyOf": [item, { "type": "array", "items": item, "minItems": 1 }] })
}

/// Makes the schema of the `[[problem]]` or `[[solver]]` tables. `kinds` has the name, description
/// and parameters of each kind; a solver that comes once for each problem gets all those keys.
/// `budget` is given for solvers only.
fn tables<'a>(
    kinds: impl Iterator<Item = (&'a str, &'a str, &'a Vec<Param>)> + Clone,
    budget: Option<&Json>,
) -> Json {
    let mut tables = Map::new();
    for (name, about, _) in kinds.clone() {
        let params: Vec<Param> =
            kinds.clone().filter(|kind| kind.0 == name).flat_map(|kind| kind.2.clone()).collect();
        let mut keys = properties(&params);
        keys.insert("kind".into(), json!({ "const": name, "description": about }));
        keys.insert(
            "name".into(),
            json!({ "type": "string", "description": "the start of its labels" }),
        );
        // Only a solver has these.
        if let Some(budget) = budget {
            let display = json!({ "type": "string", "description": "its name in a paper" });
            // A solver that has a parameter of such a name keeps it.
            let overridable = [
                ("samples", "integer", "how many cells are drawn"),
                ("only", "object", "the conditions under which parameters have a value"),
                ("default", "object", "the configuration that `tune` has to beat"),
                ("resources", "object", "the `gpus` and `cores` that each trial has to itself"),
                ("retries", "integer", "how often a failed trial is tried again"),
                ("rate", "string", "how often trials may start, such as 60/min"),
            ];
            for (key, kind, description) in overridable {
                keys.entry(key).or_insert(json!({ "type": kind, "description": description }));
            }
            keys.extend([("budget".to_owned(), budget.clone()), ("display".to_owned(), display)]);
        }
        let mut table = closed_table(keys.into());
        table["required"] = json!(["kind"]);
        tables.insert(name.to_owned(), table);
    }
    one_or_many(&json!({ "anyOf": tables.values().collect::<Vec<_>>() }))
}

/// Makes the schema of each key in `params`, and of `zip` and `exclude`.
fn properties(params: &[Param]) -> Map<String, Json> {
    let mut keys = Map::new();
    for param in params {
        // A key may be declared several times with different kinds, and may take the forms of each.
        let mut forms: Vec<Json> = Vec::new();
        for form in params
            .iter()
            .filter(|other| other.name == param.name)
            .flat_map(|other| forms_of(&other.kind))
        {
            forms.extend((!forms.contains(&form)).then_some(form));
        }
        keys.insert(
            short_key(param.name).to_owned(),
            json!({ "description": param.help, "anyOf": forms }),
        );
    }
    keys.insert("zip".into(), json!({ "type": "array", "description": "axes that move together" }));
    keys.insert(
        "exclude".into(),
        json!({ "type": ["array", "object", "string"], "description": "cells to drop" }),
    );
    keys
}

/// Lists the ways to write a parameter of `kind`: one value or an array, and for numbers a range.
fn forms_of(kind: &Kind) -> Vec<Json> {
    let whole = |low, high| json!({ "type": "integer", "minimum": low, "maximum": high });
    let value = match kind {
        Kind::Table => return vec![json!({ "type": "object" })],
        Kind::Bool => json!({ "type": "boolean" }),
        Kind::Int(low, high) => whole(low, high),
        Kind::IntOr(low, high, word) => json!({ "anyOf": [whole(low, high), { "const": word }] }),
        Kind::Float(low, high) => json!({ "type": "number", "minimum": low, "maximum": high }),
        Kind::FloatOr(low, high, word) => {
            let number = json!({ "type": "number", "minimum": low, "maximum": high });
            json!({ "anyOf": [number, { "const": word }] })
        }
        Kind::Choice(words) => json!({ "enum": words }),
        Kind::Text | Kind::File | Kind::Files | Kind::Instances(_) | Kind::Names => {
            json!({ "type": "string" })
        }
    };
    let numeric =
        matches!(kind, Kind::Int(..) | Kind::IntOr(..) | Kind::Float(..) | Kind::FloatOr(..));
    [one_or_many(&value)]
        .into_iter()
        .chain(numeric.then(|| json!({ "$ref": "#/definitions/range" })))
        .collect()
}
