//! Finding a Python, and running trialgrid's own scripts on it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::json;

use crate::model::{Function, Invalid, Locator, find_on_path};
use crate::programs::settings::Settings;
use crate::programs::supervisor::{Launch, UNBUFFERED};
use crate::text::end_of;

/// Takes the working directory off the path, where a user's `json.py` would hide Python's own. Then
/// it makes a module of each source in the variable, and runs the last.
const BOOTSTRAP: &str = "import sys
sys.path[:] = filter(None, sys.path)
import json, os
for name, source in json.loads(os.environ.pop('TRIALGRID_MODULES')):
    module = sys.modules[name] = type(sys)(name)
    module.SOURCE = source
    exec(compile(source, '<trialgrid>', 'exec'), vars(module))
module.main(json.loads(sys.argv.pop()))";

/// The variables by which numerical libraries are told how many threads to use, beside OpenMP's.
const THREAD_COUNTS: [&str; 9] = [
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
];
/// The characters kept from the end of what a failing interpreter prints.
const ERRORS_KEPT: usize = 3_000;

#[derive(Clone, Copy)]
pub enum Script {
    Probe,
    Worker,
}

impl Script {
    fn modules(self) -> Arc<str> {
        const LOADER: (&str, &str) = ("trialgrid_loader", include_str!("trialgrid_loader.py"));
        const CHECKOUT: (&str, &str) =
            ("trialgrid_checkout", include_str!("trialgrid_checkout.py"));
        static PROBE: LazyLock<Arc<str>> = LazyLock::new(|| {
            let probe = ("trialgrid_probe", include_str!("trialgrid_probe.py"));
            json!([LOADER, CHECKOUT, probe]).to_string().into()
        });
        static WORKER: LazyLock<Arc<str>> = LazyLock::new(|| {
            let shortcut = ("trialgrid_shortcut", include_str!("trialgrid_shortcut.py"));
            let worker = ("trialgrid_worker", include_str!("trialgrid_worker.py"));
            let seeds = ("trialgrid_seeds", include_str!("trialgrid_seeds.py"));
            let forks = ("trialgrid_forks", include_str!("trialgrid_forks.py"));
            json!([LOADER, CHECKOUT, shortcut, seeds, forks, worker]).to_string().into()
        });
        match self {
            Self::Probe => PROBE.clone(),
            Self::Worker => WORKER.clone(),
        }
    }

    pub fn launch(
        self,
        program: PathBuf,
        configuration: &serde_json::Value,
        settings: &Settings,
    ) -> Launch {
        let threads = settings.variable("OMP_NUM_THREADS").unwrap_or("1");
        let mut usual = vec![
            UNBUFFERED,
            // Otherwise the order of a set of strings differs from process to process.
            ("PYTHONHASHSEED", "0"),
            // Tells the package `trialgrid` not to start a sweep from within one.
            ("TRIALGRID_WORKER", "1"),
            ("OMP_NUM_THREADS", threads),
        ];
        usual.extend(THREAD_COUNTS.map(|name| (name, threads)));
        let mut env = settings.env_over(&usual);
        env.push(("TRIALGRID_MODULES".to_owned(), self.modules()));
        Launch {
            program: program.into(),
            arguments: vec!["-c".to_owned(), BOOTSTRAP.to_owned(), configuration.to_string()],
            folder: settings.working_directory(),
            env,
            is_python: matches!(self, Self::Worker),
        }
    }
}

/// The interpreter that `python` names, or else that of the active environment. A bare name is left
/// for the system to find on PATH.
fn named(chosen: Option<&str>, folder: &Path) -> PathBuf {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_environment = |name| Some(variable(name)?.join("bin/python")).filter(|own| own.exists());
    match chosen {
        Some(path) if path.contains('/') => folder.join(path),
        Some(name) => name.into(),
        None => variable("TRIALGRID_PYTHON")
            .or_else(|| in_environment("VIRTUAL_ENV"))
            .or_else(|| in_environment("CONDA_PREFIX"))
            .unwrap_or("python3".into()),
    }
}

/// The very interpreter that was asked about `function`, also in a later `verify` or on a node of a
/// cluster where no environment is active; unless it is gone, or the experiment gives its path.
pub fn to_run(function: &Function, chosen: Option<&str>, settings: &Settings) -> PathBuf {
    let has_path = chosen.is_some_and(|name| name.contains('/'));
    match function.executable.is_file() && !has_path {
        true => function.executable.clone(),
        false => named(chosen, &settings.folder),
    }
}

/// What is known of the function `spec`. Python is asked once, however many cells have it.
pub fn function(
    spec: &str,
    chosen: Option<&str>,
    settings: &Settings,
    locator: &mut dyn Locator,
) -> Result<Arc<Function>, Invalid> {
    let mut key = spec.to_owned();
    key.extend(chosen.map(|python| format!(" on {python}")));
    key.extend(settings.variable("PYTHONPATH").map(|path| format!(" with PYTHONPATH={path}")));
    locator.function(&key, &mut || probe(spec, chosen, settings))
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Finding {
    Function(Function),
    /// What is wrong, then `; `, then the fix.
    Fault(String),
}

fn probe(spec: &str, chosen: Option<&str>, settings: &Settings) -> Result<Function, Invalid> {
    let program = named(chosen, &settings.folder);
    let configuration = json!({ "function": spec, "names_python": chosen.is_some() });
    let launch = Script::Probe.launch(program.clone(), &configuration, settings);
    let unusable = |why: String| {
        let advice = "name Python 3.9 or later with `python = \"...\"`";
        Invalid::new("python", format!("{} {why}; {advice}", program.display()))
    };
    let output = launch
        .command()
        .stdin(Stdio::null())
        .output()
        .map_err(|error| unusable(format!("cannot start ({error})")))?;
    let last_line = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
    match serde_json::from_slice(last_line.unwrap_or_default()) {
        Ok(Finding::Function(function)) => {
            // A name may be that of a wrapper, which Python knows nothing of.
            let found = chosen.map(|_| find_on_path(&program).unwrap_or(program.clone()));
            let executable = found.map_or(function.executable, |path| path.components().collect());
            Ok(Function { python: chosen.map(str::to_owned), executable, ..function })
        }
        Ok(Finding::Fault(message)) => Err(Invalid::new("function", message)),
        Err(_) => {
            let errors = String::from_utf8_lossy(&output.stderr);
            let (status, errors) = (output.status, end_of(&errors, ERRORS_KEPT).trim());
            Err(unusable(format!("ended with {status} when asked about the function\n{errors}\n")))
        }
    }
}
