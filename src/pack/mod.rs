//! A study in one zip file: `trialgrid pack` writes it, and `verify`, `report` and `run` open it.
//!
//! What comes in is a results directory. What goes out is an archive with one folder:
//!
//! | entry | holds |
//! |---|---|
//! | `results/` | the results directory, whose manifests now point to `project/` |
//! | `project/` | the experiment file, and the code and data that its trials have used |
//! | `requirements.txt` | the versions of the Python packages |
//! | `README.txt` | how to use it, and what was taken and left out |
//!
//! Read [`pack`] first. `project` and `results` choose the files of those two folders, `packer`
//! applies the limit on size and keeps secrets out, `contents` describes the outcome, `open`
//! unpacks an archive, and `draft` reads its experiment.

mod contents;
mod draft;
mod open;
mod packer;
mod project;
mod results;

use std::fs::Permissions;
use std::io::BufWriter;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use self::contents::Contents;
pub use self::draft::draft;
pub use self::open::{OpenedResults, is_archive, results_in};
use self::packer::Packer;
use self::project::Project;
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::registry::Registry;
use crate::store::{Index, Manifest, Store};
use crate::sweep::PARTS;

const RESULTS: &str = "results";
const PROJECT: &str = "project";

/// The results directory, or one that lies inside it, such as that of a tuning's search.
struct ResultsPart<'a> {
    /// Its path from the outer directory, for which it is empty.
    name: &'a Path,
    store: &'a Store,
    manifest: &'a Manifest,
    index: Index<'a>,
}

/// Writes the study in the results directory `folder` to the file `archive`. It takes at most
/// `most_data` bytes of data, programs and trials' own files.
pub fn pack(
    folder: &Path,
    archive: &Path,
    most_data: u64,
    registry: &Registry,
) -> Result<Contents> {
    let inner = PARTS.into_iter().filter(|name| folder.join(name).join("manifest.json").exists());
    let names = [""].into_iter().chain(inner);
    let loaded: Vec<_> = names.map(|name| load(folder, name, registry)).collect::<Result<_>>()?;
    let mut parts = Vec::new();
    for (name, store, manifest, plan) in &loaded {
        let index = store.index(plan)?;
        store.refuse_loss(manifest, &index)?;
        parts.push(ResultsPart { name, store, manifest, index });
    }

    let failed = |error: std::io::Error| Error::writing(archive, &error);
    let beside = archive.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
    let draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(beside);
    let (file, draft) = draft.map_err(failed)?.into_parts();
    let secrets = parts.iter().map(|part| (*part.index.plan.secrets).clone()).collect();
    let mut packer = Packer::new(BufWriter::new(file), archive, most_data, secrets);
    let project = Project::of(&parts);
    project.pack(&parts, &mut packer)?;
    parts.iter().try_for_each(|part| results::pack(part, &project, &mut packer))?;
    let contents = packer.finish(&parts)?;
    draft.persist(archive).map_err(|error| failed(error.error))?;
    Ok(contents)
}

fn load(
    folder: &Path,
    name: &str,
    registry: &Registry,
) -> Result<(PathBuf, Store, Manifest, Plan)> {
    let store = Store::at(&if name.is_empty() { folder.to_owned() } else { folder.join(name) });
    let (manifest, plan) = store.load(registry)?;
    if !manifest.reported || store.is_in_use() {
        return Err(Error::Input(format!(
            "the last run in {} has not ended; let it end, or if it was killed, run `trialgrid \
             report` there first",
            store.folder.display()
        )));
    }
    Ok((name.into(), store, manifest, plan))
}
