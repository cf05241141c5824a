//! Turns a `[[problem]]` table of kind `python` into instances.
//!
//! The class is probed like a Python function, for its arguments and its source files. Then
//! `trialgrid_class_checks.py` builds each instance, tries the class's methods, and returns the
//! [`InstanceFacts`]. The planner keeps both findings with the results.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::PythonProblem;
use super::encoding::Encoding;
use super::recipe::{InstanceRecipe, recipes};
use crate::error::suggest;
use crate::model::{
    FileLocator, FunctionInfo, Impact, InputFile, Instance, Invalid, Kind, Param, Params, Value,
};
use crate::programs::Tracked;
use crate::programs::python::interpreter::{self, PythonScript};
use crate::programs::settings::ProgramSettings;
use crate::programs::supervisor::Launch;

const CLASS: &str = "class";

pub fn params() -> Vec<Param> {
    let keys = [
        Param::new(CLASS, Kind::Text, "as in \"queens.py:Queens\" or \"package.module:Queens\"")
            .impact(Impact::Unknown),
        Param::new("files", Kind::Files, "one file for each instance; the class gets `instance`"),
        Param::new("instances", Kind::Int(1, 100_000), "how many the constructor draws at random")
            .without("files"),
        Param::new("params", Kind::Table, "keywords of the constructor; arrays are axes"),
        Param::new(
            "maximize",
            Kind::Bool,
            "a higher cost is better (as the class says, unless set)",
        ),
        Param::new("python", Kind::Text, "the interpreter (the active environment's, unless set)")
            .impact(Impact::Unknown),
        Param::new("isolate", Kind::Bool, "each trial gets a new process, however short it is")
            .off_unless_set(),
    ];
    let applies = |param: &Param| ["env", "memory", "logs"].contains(&param.name);
    keys.into_iter().chain(ProgramSettings::params().into_iter().filter(applies)).collect()
}

/// What the instances of one problem cell share.
pub struct PythonClass {
    /// The class's name, without its file or module.
    pub name: String,
    /// The keywords of the constructor that the experiment gives.
    pub params: Vec<(String, Value)>,
    /// The class's source files, and the files that `params` name.
    pub files: Vec<Arc<InputFile>>,
    pub settings: ProgramSettings,
    /// How to start a worker that serves the class.
    pub launch: Launch,
    /// Each trial gets a new process.
    pub isolates: bool,
}

pub struct ClassInstance {
    pub class: Arc<PythonClass>,
    /// What programs get as `instance`: the path of its file, or else the constructor's seed.
    pub for_programs: Value,
    /// The constructor's `arguments`, the `seed` for its random numbers, and the key `maximize`.
    pub recipe: serde_json::Value,
    pub facts: InstanceFacts,
    pub identity: String,
    pub seed_identity: String,
}

/// What building an instance has shown.
#[derive(Deserialize)]
pub struct InstanceFacts {
    pub encoding: Option<Encoding>,
    /// The names of the class's methods that trialgrid knows.
    pub methods: Vec<String>,
    /// The names of the moves whose change in cost the method `delta` gives.
    pub moves_of_delta: Vec<String>,
    /// The worst cost among a few solutions that `feasible` accepts, as solvers minimise it.
    pub worst_feasible_cost: Option<f64>,
    pub maximize: bool,
    /// As the class states it, and so not negated.
    pub target: Option<f64>,
    pub best_known: Option<f64>,
    pub size: Option<f64>,
    warnings: Vec<String>,
}

impl PythonProblem {
    /// Returns the instances of one cell. `seed` is the experiment's.
    pub fn examine(
        params: &Params,
        seed: u64,
        locator: &mut dyn FileLocator,
    ) -> Result<Vec<Instance<Self>>, Invalid> {
        // The code that classes share with functions also asks for keys that only solvers have, and
        // reports its errors at the key `function`.
        let params = &params.unchecked();
        instances(params, seed, locator).map_err(|invalid| match invalid.key {
            "function" => Invalid::new(CLASS, invalid.message),
            _ => invalid,
        })
    }
}

fn instances(
    params: &Params,
    seed: u64,
    locator: &mut dyn FileLocator,
) -> Result<Vec<Instance<PythonProblem>>, Invalid> {
    let (spec, name) = class_named_in(params)?;
    let (settings, python_key) = (ProgramSettings::new(params, locator)?, params.text("python"));
    let constructor = interpreter::function(spec, python_key, &settings, locator)?;
    let (keywords, files) = (params.entries("params"), params.files("files"));
    check_arguments(&constructor, &keywords, !files.is_empty())?;
    let configuration = json!({
        "function": spec,
        "names_python": python_key.is_some(),
        "roots": constructor.roots,
        "offered": [],
        "required": [],
        "in_dir": false,
    });
    let program = interpreter::interpreter_of(&constructor, python_key, &settings.folder);
    let [checks, launch] = [PythonScript::ClassChecks, PythonScript::ClassWorker]
        .map(|script| script.launch(program.clone(), &configuration, &settings));
    // The table's own `files` are instances, and so must not be taken for a solver's listed files.
    let tracked = Tracked::of_python(&constructor, &keywords, &Params::default(), locator)
        .map_err(|message| Invalid::new(CLASS, message))?;
    let class = Arc::new(PythonClass {
        name: name.to_owned(),
        params: keywords,
        files: tracked.files,
        settings,
        launch,
        isolates: params.flag("isolate"),
    });

    let sources = recipes((name, &class.params), &constructor, params, seed);
    let input = json!(Vec::from_iter(sources.iter().map(|source| &source.recipe))).to_string();
    let surroundings =
        json!([spec, python_key, params.table("env"), params.count("memory"), class.isolates]);
    let key = blake3::hash(format!("{surroundings} {input}").as_bytes()).to_hex();
    let found = locator.class_facts(&key[..16], &mut || {
        let found = interpreter::examine(&checks, &class.settings.secrets.reveal_in_json(&input));
        found.map_err(|Invalid { key, message }| {
            let message = class.settings.secrets.remove_known(message.as_bytes());
            Invalid::new(key, String::from_utf8_lossy(&message))
        })
    })?;
    let damaged = || {
        Invalid::new(CLASS, "the manifest's facts about it are damaged; run the experiment again")
    };
    let all_facts = Vec::<InstanceFacts>::deserialize(&*found).map_err(|_| damaged())?;
    if all_facts.len() != sources.len() {
        return Err(damaged());
    } else if all_facts.iter().any(|facts| facts.maximize != all_facts[0].maximize) {
        let message = "only some of its instances are maximised; give those a table of their own";
        return Err(Invalid::new(CLASS, message));
    }

    let mut warned = HashSet::new();
    let mut instances = Vec::new();
    for (InstanceRecipe { name, for_programs, recipe, seed_identity }, mut facts) in
        sources.into_iter().zip(all_facts)
    {
        let mut warnings = std::mem::take(&mut facts.warnings);
        warnings.retain(|warning| warned.insert(warning.clone()));
        // The digests of the class's files enter the ids beside the solver's, so that an edit is
        // reported as one and keeps the seeds.
        let identity =
            json!([seed_identity, surroundings, facts.maximize, facts.target]).to_string();
        let instance = ClassInstance {
            class: class.clone(),
            for_programs,
            recipe,
            facts,
            identity,
            seed_identity,
        };
        let problem = PythonProblem::new(Arc::new(instance));
        instances.push(Instance { warnings, ..Instance::new(name, problem) });
    }
    Ok(instances)
}

/// Returns the value of the key `class`, and the name of the class in it.
fn class_named_in(params: &Params) -> Result<(&str, &str), Invalid> {
    let form = "write `class = \"queens.py:Queens\"` or \"package.module:Queens\"";
    let Some(spec) = params.text(CLASS) else {
        return Err(Invalid::new(CLASS, format!("it has no class; {form}")));
    };
    match spec.rsplit_once(':') {
        Some((place, name)) if !place.is_empty() && !name.is_empty() => Ok((spec, name)),
        _ => Err(Invalid::new(CLASS, format!("`{spec}` names no class; {form}"))),
    }
}

/// Checks that the experiment gives the constructor what it needs, and nothing that it cannot take.
fn check_arguments(
    constructor: &FunctionInfo,
    keywords: &[(String, Value)],
    has_files: bool,
) -> Result<(), Invalid> {
    let refuse = |message: String| Err(Invalid::new(CLASS, message));
    let is_given = |name: &str| keywords.iter().any(|(key, _)| key == name);
    if has_files && is_given("instance") {
        return refuse("both `files` and `params` give it an `instance`; remove one".into());
    } else if has_files && !constructor.takes("instance") {
        let fix = "write `def __init__(self, instance)`";
        return refuse(format!(
            "its constructor has no argument `instance` for a file's path; {fix}"
        ));
    }
    if let Some((name, _)) = keywords.iter().find(|(name, _)| !constructor.takes(name)) {
        let advice = match &constructor.arguments[..] {
            [] => "give it an `__init__` with that argument, or remove it from `params`".to_owned(),
            arguments => suggest(name, arguments),
        };
        return refuse(format!("its constructor has no argument `{name}`; {advice}"));
    }
    let is_filled =
        |name: &str| is_given(name) || name == "seed" || (has_files && name == "instance");
    match constructor.required.iter().find(|name| !is_filled(name)) {
        Some(name) if name == "instance" => {
            refuse("nothing fills the argument `instance`; add `files = \"data/*.txt\"`".into())
        }
        Some(name) => refuse(format!(
            "nothing fills the argument `{name}`; add it to `params`, or give it a default"
        )),
        None => Ok(()),
    }
}
