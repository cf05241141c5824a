//! The fuzz targets for experiment files, and for the irace scenarios that `init --irace` converts
//! into them. Each input is a bundle: some flags and several files, packed into one string.

use std::path::Path;

use serde_json::json;

use super::REGISTRY;
use super::bundle::Bundle;
use crate::error::{Error, Result};
use crate::experiment::{self, ExperimentDraft, Inputs, TuningSpace};
use crate::text::decode;

/// Plans the bundle's first file as an experiment, with the bundle's flags as values of `--set`,
/// the option that overrides keys of the file.
pub fn experiment(input: &[u8]) -> Result<()> {
    let bundle = Bundle::parse(input)?;
    let folder = bundle.unpack()?;
    let draft = ExperimentDraft::read(
        &folder.path().join(bundle.files[0].name),
        &bundle.flags,
        Vec::new(),
    )?;
    draft.outline(&REGISTRY)?;

    // The file is read as `tune` reads it and as `run` does. It is enough that one accepts it.
    let (source, root) = (&draft.source, draft.source.parse()?);
    let as_tuning =
        TuningSpace::open(source, &root, made_up_inputs(folder.path()), &REGISTRY).map(drop);
    let as_sweep = experiment::plan(source.clone(), made_up_inputs(folder.path()), &REGISTRY);
    as_tuning.or(as_sweep.map(drop))
}

/// Makes up the list of input files and Python functions that a results directory stores with its
/// experiment. Planning from such a list opens no file and starts no Python.
fn made_up_inputs(folder: &Path) -> Inputs {
    let listing = json!({
        "folder": folder,
        "inputs": { "program:./solve": "01", "program:sh": "02", "fit.py": "03", "a.txt": "04" },
        "globs": { "*.txt": ["a.txt"] },
        "tracking": "thorough",
        "calling": "exact",
        "functions": {
            "fit.py:fit": {
                "arguments": ["rate", "layers", "seed"],
                "required": ["rate"],
                "takes_any": false,
                "files": ["fit.py"],
                "roots": [],
                "executable": folder.join("python"),
                "packages": {},
            },
        },
    });
    Inputs::stored(folder.to_owned(), serde_json::from_value(listing).expect("it is a listing"))
}

/// Converts the bundle's first file as an irace scenario, and checks that the result is valid TOML.
pub fn irace(input: &[u8]) -> Result<()> {
    let bundle = Bundle::parse(input)?;
    // A scenario names further files, which the conversion opens. No input may make it open one
    // outside the temporary folder.
    for file in &bundle.files {
        if may_name_outside(&decode(file.name, file.content).map_err(Error::Input)?) {
            return Err(Error::Input(format!("{} may name a file elsewhere", file.name)));
        }
    }
    let folder = bundle.unpack()?;
    let converted = experiment::irace::convert(&folder.path().join(bundle.files[0].name), None)?;
    converted.text.parse::<toml::Table>().expect("a scenario becomes valid TOML");
    Ok(())
}

/// Whether anything in `text` could be a path that is absolute, or that contains `..`.
fn may_name_outside(text: &str) -> bool {
    let continues_a_path =
        |before: &str| before.ends_with(|c: char| c.is_alphanumeric() || c == '.');
    text.contains("..") || text.match_indices('/').any(|(at, _)| !continues_a_path(&text[..at]))
}
