//! Finds a Python interpreter, and builds the command that runs trialgrid's own scripts on it.
//!
//! The probe examines the user's function while the experiment is planned, and the worker calls the
//! function for each trial. A problem's class has two further scripts of those kinds. Their source
//! is compiled into trialgrid and passed in an environment variable, so nothing has to be
//! installed.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::model::needs::{OPENMP_THREADS, THREAD_COUNT_VARIABLES};
use crate::model::{FileLocator, FunctionInfo, Invalid, find_on_path};
use crate::programs::settings::ProgramSettings;
use crate::programs::supervisor::{Launch, UNBUFFERED};
use crate::text::end_of;

/// The code for `python -c`. It takes the working directory off `sys.path`, where a user's
/// `json.py` would hide Python's own. Then it makes a module of each source in `TRIALGRID_MODULES`,
/// and calls `main` of the last one with the configuration.
const BOOTSTRAP: &str = "import sys
sys.path[:] = filter(None, sys.path)
import json, os
for name, source in json.loads(os.environ.pop('TRIALGRID_MODULES')):
    module = sys.modules[name] = type(sys)(name)
    module.SOURCE = source
    exec(compile(source, '<trialgrid>', 'exec'), vars(module))
module.main(json.loads(sys.argv.pop()))";

/// How many characters are kept from the end of a failing interpreter's standard error.
const ERRORS_KEPT: usize = 3_000;

/// A module of the scripts: its name and its source.
macro_rules! module {
    ($folder:literal, $name:literal) => {
        ($name, include_str!(concat!($folder, $name, ".py")))
    };
}

type Modules = &'static [(&'static str, &'static str)];

const OF_ALL: Modules = &[module!("", "trialgrid_loader"), module!("", "trialgrid_checkout")];
const SEEDS: Modules = &[module!("", "trialgrid_seeds")];
const WORKER: Modules = &[
    module!("", "trialgrid_direct_socket"),
    module!("", "trialgrid_forks"),
    module!("", "trialgrid_worker"),
];
const PROBLEM: Modules =
    &[module!("../class/", "trialgrid_encodings"), module!("../class/", "trialgrid_problem")];
const PROBE: Modules = &[module!("", "trialgrid_probe")];
const CLASS_CHECKS: Modules = &[
    module!("../class/", "trialgrid_delta_checks"),
    module!("../class/", "trialgrid_class_checks"),
];
const CLASS_SERVER: Modules = &[
    module!("../class/", "trialgrid_class_search"),
    module!("../class/", "trialgrid_class_server"),
];

#[derive(Clone, Copy)]
pub enum PythonScript {
    Probe,
    Worker,
    ClassChecks,
    ClassWorker,
}

impl PythonScript {
    /// Returns the names and sources of the script's modules as JSON, in the order of loading.
    fn modules(self) -> Arc<str> {
        static AS_JSON: [OnceLock<Arc<str>>; 4] = [const { OnceLock::new() }; 4];
        let groups: &[Modules] = match self {
            Self::Probe => &[OF_ALL, PROBE],
            Self::Worker => &[OF_ALL, SEEDS, WORKER],
            Self::ClassChecks => &[OF_ALL, SEEDS, PROBLEM, CLASS_CHECKS],
            Self::ClassWorker => &[OF_ALL, SEEDS, WORKER, PROBLEM, CLASS_SERVER],
        };
        AS_JSON[self as usize].get_or_init(|| json!(groups.concat()).to_string().into()).clone()
    }

    /// Says how to start this script on the interpreter `program`.
    pub fn launch(
        self,
        program: PathBuf,
        configuration: &serde_json::Value,
        settings: &ProgramSettings,
    ) -> Launch {
        // Trials run in parallel, so numerical libraries get one thread unless the solver's `env`
        // asks for more.
        let threads = settings.variable(OPENMP_THREADS).unwrap_or("1");
        let mut defaults = vec![
            UNBUFFERED,
            // Otherwise the order of a set of strings differs from process to process.
            ("PYTHONHASHSEED", "0"),
            // Tells the package `trialgrid` not to start a sweep from within one.
            ("TRIALGRID_WORKER", "1"),
        ];
        defaults.extend(THREAD_COUNT_VARIABLES.map(|name| (name, threads)));
        let mut env = settings.env_over(&defaults);
        env.push(("TRIALGRID_MODULES".to_owned(), self.modules()));
        Launch {
            program: program.into(),
            arguments: vec!["-c".to_owned(), BOOTSTRAP.to_owned(), configuration.to_string()],
            folder: settings.working_directory(),
            env,
            is_function_worker: matches!(self, Self::Worker | Self::ClassWorker),
            serves_class: matches!(self, Self::ClassWorker),
        }
    }
}

/// Returns the interpreter that the solver's `python` key names, or else the default one. A bare
/// name is left for the system to find on PATH.
fn look_up(python_key: Option<&str>, folder: &Path) -> PathBuf {
    match python_key {
        Some(path) if path.contains('/') => folder.join(path),
        Some(name) => name.into(),
        None => default_interpreter(),
    }
}

/// Returns the interpreter in TRIALGRID_PYTHON, the one of the active environment, or `python3`.
pub fn default_interpreter() -> PathBuf {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_environment =
        |name| Some(variable(name)?.join("bin/python")).filter(|path| path.exists());
    variable("TRIALGRID_PYTHON")
        .or_else(|| in_environment("VIRTUAL_ENV"))
        .or_else(|| in_environment("CONDA_PREFIX"))
        .unwrap_or("python3".into())
}

/// Returns the interpreter for the worker. This is the one that examined `function`, even in a
/// later `verify` or on a cluster node where no environment is active. It is looked up afresh only
/// if it is gone, or if the experiment gives its path. Another machine that lacks the interpreter
/// which the experiment names uses its own.
pub fn interpreter_of(function: &FunctionInfo, python_key: Option<&str>, folder: &Path) -> PathBuf {
    let has_path = python_key.is_some_and(|name| name.contains('/'));
    let is_on_other_machine = function.executable == Path::new("");
    match look_up(python_key, folder) {
        _ if function.executable.is_file() && !has_path => function.executable.clone(),
        named if is_on_other_machine && !named.is_file() && find_on_path(&named).is_none() => {
            look_up(None, folder)
        }
        named => named,
    }
}

/// Returns the signature, files and packages of the function `spec`, such as `train.py:fit`. The
/// `locator` caches them, so the probe runs once however many configurations use the function.
pub fn function(
    spec: &str,
    python_key: Option<&str>,
    settings: &ProgramSettings,
    locator: &mut dyn FileLocator,
) -> Result<Arc<FunctionInfo>, Invalid> {
    let mut cache_key = spec.to_owned();
    cache_key.extend(python_key.map(|python| format!(" on {python}")));
    cache_key.extend(
        settings.variable("PYTHONPATH").map(|path| format!("{}{path}", FunctionInfo::OWN_PATH)),
    );
    locator.function(&cache_key, &mut || probe(spec, python_key, settings))
}

/// The JSON that a script which examines the user's code prints on its last line.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ScriptFinding<T> {
    Found(T),
    /// A message that says what is wrong, then `; `, then the fix.
    Fault(String),
}

fn probe(
    spec: &str,
    python_key: Option<&str>,
    settings: &ProgramSettings,
) -> Result<FunctionInfo, Invalid> {
    let program = look_up(python_key, &settings.folder);
    let configuration = json!({ "function": spec, "names_python": python_key.is_some() });
    let launch = PythonScript::Probe.launch(program.clone(), &configuration, settings);
    let function: FunctionInfo = examine(&launch, "")?;
    // `python` may name a wrapper script, which `sys.executable` would bypass.
    let found = python_key.map(|_| find_on_path(&program).unwrap_or(program.clone()));
    let executable = found.map_or(function.executable, |path| path.components().collect());
    Ok(FunctionInfo { python: python_key.map(str::to_owned), executable, ..function })
}

/// Runs a script that examines the user's code, with `input` on its standard input, and returns
/// what it has found.
pub fn examine<T: DeserializeOwned>(launch: &Launch, input: &str) -> Result<T, Invalid> {
    let unusable = |why: String| {
        let advice = "name Python 3.9 or later with `python = \"...\"`";
        Invalid::new("python", format!("{} {why}; {advice}", launch.program.display()))
    };
    let run = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        launch.command().stdin(file).output()
    };
    let output = run().map_err(|error| unusable(format!("cannot start ({error})")))?;
    let last_line = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
    match serde_json::from_slice(last_line.unwrap_or_default()) {
        Ok(ScriptFinding::Found(found)) => Ok(found),
        Ok(ScriptFinding::Fault(message)) => Err(Invalid::new("function", message)),
        Err(_) => {
            let errors = String::from_utf8_lossy(&output.stderr);
            let (status, errors) = (output.status, end_of(&errors, ERRORS_KEPT).trim());
            Err(unusable(format!("ended with {status} when asked about your code\n{errors}\n")))
        }
    }
}
