//! Experiment files, and the scenarios of irace that become them.

use std::path::Path;

use serde_json::json;

use super::REGISTRY;
use super::bundle::Bundle;
use crate::error::{Error, Result};
use crate::experiment::{self, Draft, Inputs, Spaces};
use crate::text::decode;

/// A bundle whose first file is an experiment, and whose flags are values of `--set`.
pub fn experiment(input: &[u8]) -> Result<()> {
    let bundle = Bundle::parse(input)?;
    let folder = bundle.unpack()?;
    let draft = Draft::read(&folder.path().join(bundle.files[0].name), &bundle.flags, Vec::new())?;
    draft.outline(&REGISTRY)?;

    // As `tune` reads it, and then as `run` does.
    let (source, root) = (&draft.source, draft.source.parse()?);
    let spaces = Spaces::open(source, &root, made_up_inputs(folder.path()), &REGISTRY).map(drop);
    let plan = experiment::plan(source.clone(), made_up_inputs(folder.path()), &REGISTRY);
    spaces.or(plan.map(drop))
}

/// Those of a stored experiment, for which no file is opened and no Python is asked.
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

/// A bundle whose first file is a scenario.
pub fn irace(input: &[u8]) -> Result<()> {
    let bundle = Bundle::parse(input)?;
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

/// Whether anything in `text` could be a path that is absolute, or goes up.
fn may_name_outside(text: &str) -> bool {
    let continues_a_path =
        |before: &str| before.ends_with(|c: char| c.is_alphanumeric() || c == '.');
    text.contains("..") || text.match_indices('/').any(|(at, _)| !continues_a_path(&text[..at]))
}
