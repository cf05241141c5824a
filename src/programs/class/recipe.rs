//! Lists the instances of a Python class, each with what its constructor gets.
//!
//! There is one instance for each of the problem's `files`, or as many as `instances` asks for, or
//! else just one. A constructor may draw random data, so each instance has a seed. Only with
//! `instances` does that follow the experiment's seed. Otherwise a confirmation on fresh seeds, or
//! a second run, would silently work on another instance.

use std::collections::HashSet;

use serde_json::json;

use crate::model::{FunctionInfo, Params, Value};
use crate::programs::json_of;

/// How one instance is built.
pub struct InstanceRecipe {
    pub name: String,
    /// What programs get as `instance`: the path of its file, or else the constructor's seed.
    pub for_programs: Value,
    /// The constructor's `arguments`, the `seed` for its random numbers, and the key `maximize`.
    pub recipe: serde_json::Value,
    /// What the seeds of its trials derive from.
    pub seed_identity: String,
}

/// `keywords` are those that the experiment gives the constructor, and `params` all of the table.
pub fn recipes(
    (class_name, keywords): (&str, &[(String, Value)]),
    constructor: &FunctionInfo,
    params: &Params,
    experiment_seed: u64,
) -> Vec<InstanceRecipe> {
    // `content` tells the instance from the others of its problem.
    let recipe = |file: Option<&str>, content: serde_json::Value| {
        let mut arguments = json_of(keywords);
        let seed_identity = json!([class_name, content, arguments]).to_string();
        // The class's name is left out, so that two classes that draw their data alike get the
        // same instance. The seed has 31 bits, which any generator accepts.
        let hash = blake3::hash(json!([content, arguments]).to_string().as_bytes());
        let seed = u32::from_le_bytes(std::array::from_fn(|byte| hash.as_bytes()[byte])) >> 1;
        arguments.extend(file.map(|path| ("instance".to_owned(), path.into())));
        if constructor.required.iter().any(|name| name == "seed") {
            arguments.entry("seed").or_insert(seed.into());
        }
        let maximize = params.get("maximize").map(Value::to_json);
        InstanceRecipe {
            name: file.unwrap_or("default").to_owned(),
            for_programs: file.map_or(Value::Int(seed.into()), Value::from),
            recipe: json!({ "arguments": arguments, "seed": seed, "maximize": maximize }),
            seed_identity,
        }
    };
    let mut digests = HashSet::new();
    match (params.files("files"), params.count("instances")) {
        ([], None) => vec![recipe(None, json!(null))],
        ([], Some(count)) => Vec::from_iter((1..=count).map(|number| InstanceRecipe {
            name: format!("seed-{experiment_seed}-{number}"),
            ..recipe(None, json!([experiment_seed, number]))
        })),
        (files, _) => Vec::from_iter(files.iter().map(|file| {
            // If an earlier file has the same content, the name tells the two apart.
            let name = (!digests.insert(&file.digest)).then_some(&file.name);
            recipe(Some(&file.name), json!([file.digest, name]))
        })),
    }
}
