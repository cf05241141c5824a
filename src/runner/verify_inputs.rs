//! Compares what stored trials have run on with what is there now, before they run again.
//!
//! Somebody who verifies a study has another interpreter, other packages, or has compiled its
//! program again. The trials run all the same, and the differences are named. A script or a data
//! file that is missing or edited would make it another experiment, so then they do not run.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use super::packages::package_differences;
use super::trial::visible_gpus;
use crate::experiment::{Plan, SolverCell};
use crate::model::{InputFile, has_ending_of_code, has_ending_of_product, is_executable};
use crate::observed::{InputKind, ObservedInput, PYTHON};
use crate::secrets::FileSyntax;
use crate::store::{Index, Manifest, syntax_of};
use crate::text::listed_up_to;

const NAMES_SHOWN: usize = 10;

/// Lets the programs of `index` run as they are now, and returns sentences on what differs. The
/// error says why they cannot run.
pub fn differences(index: &Index<'_>, manifest: &Manifest) -> Result<Vec<String>, String> {
    let plan = index.plan;
    if let Some(why) = plan.secrets.missing_value_error() {
        return Err(why);
    }
    let (mut programs, mut changed) = (BTreeSet::new(), BTreeSet::new());
    let places = plan.current_inputs();
    let without_secrets = manifest.packed.iter().flat_map(|packed| &packed.without_secrets);
    let without_secrets = BTreeSet::from_iter(without_secrets.map(|name| places.path_of(name)));
    for file in plan.inputs.iter().filter(|file| !file.kept && file.confirm().is_none()) {
        let is_cleaned = file.path.canonicalize().is_ok_and(|path| without_secrets.contains(&path));
        if !((is_cleaned || is_built(file)) && file.accept_as_it_is()) {
            return Err(why_unusable(file, plan, manifest));
        }
        if is_cleaned {
            changed.insert(file.shown())
        } else {
            programs.insert(file.shown())
        };
    }
    // On another machine all else differs too, and the versions of packages say more.
    let is_worth_naming = |input: &&ObservedInput| {
        manifest.packed.is_none() || input.is_of_project() || input.kind == InputKind::Variable
    };
    let observed = index.observed_inputs().filter(is_worth_naming);
    changed.extend(observed.filter(|input| !places.agrees_with(input)).map(ObservedInput::shown));
    let packages = package_differences(plan, &manifest.origin.packages);
    let gpus = LazyCell::new(|| visible_gpus().len());
    let lacks_gpus = |solver: &&SolverCell| {
        solver.needs.resources.gpus.is_some_and(|count| count > *gpus as f64)
    };
    let without_gpus =
        BTreeSet::from_iter(plan.solvers().filter(lacks_gpus).map(|solver| solver.name.clone()));
    let lists = [
        ("fewer GPUs than these solvers ask for", Vec::from_iter(without_gpus)),
        ("another build than the one that gave the stored trials", Vec::from_iter(programs)),
        (
            "other versions than the stored trials had",
            packages.iter().map(ToString::to_string).collect(),
        ),
        ("changed since the trials ran", Vec::from_iter(changed)),
    ];
    let present = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let mut sentences = Vec::from_iter(
        present.map(|(what, names)| format!("{what}: {}", listed_up_to(names, NAMES_SHOWN))),
    );
    if manifest.packed.is_some() && packages.iter().any(|package| package.name != PYTHON) {
        sentences.push(
            "to get the same packages, unpack the archive with `trialgrid report` and give its \
             requirements.txt to `pip install -r`"
                .to_owned(),
        );
    }
    Ok(sentences)
}

/// Whether `file` is a program or a library that is compiled or installed, and not written.
fn is_built(file: &InputFile) -> bool {
    let is_binary = || {
        is_executable(&file.path)
            && file.path.extension().is_none()
            && syntax_of(&file.path) == FileSyntax::Data
    };
    file.name.starts_with(InputFile::PROGRAM) && !has_ending_of_code(&file.path)
        || has_ending_of_product(&file.path)
        || is_binary()
}

fn why_unusable(file: &InputFile, plan: &Plan, manifest: &Manifest) -> String {
    let name = file.name.trim_start_matches(InputFile::PROGRAM);
    let is_on_path = name != file.name && !name.contains('/');
    let advice = match &manifest.packed {
        _ if is_on_path && !file.path.exists() => "install it",
        Some(_) => "`trialgrid report` unpacks an archive, and the file belongs in its project/",
        None if !Path::exists(&plan.listing.folder) => {
            "--files says where the experiment's folder is now"
        }
        None => {
            "undo that, name a folder that has it with --files, or verify an archive from `trialgrid pack`, which has the code that ran"
        }
    };
    let state = if file.path.exists() { "has changed since the trials ran" } else { "is missing" };
    let shown = if manifest.packed.is_some() || is_on_path { Path::new(name) } else { &file.path };
    format!("{} {state}; {advice}", shown.display())
}
