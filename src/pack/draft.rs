//! Reads the experiment of a packed study, for `run`, `tune` and `plan`.

use std::path::Path;

use crate::error::Result;
use crate::experiment::{ExperimentDraft, ExperimentSource, StoredInputs, standalone};
use crate::registry::Registry;
use crate::store::Store;
use crate::sweep::earlier_listings;

/// Returns the experiment of the unpacked directory `results`, with `settings` applied.
///
/// With the permission to run code, it is planned from the files of its project, which may have
/// been rebuilt or completed. Otherwise it is planned from what is stored, and so is one that needs
/// no project, or needs a git repository, which no archive has.
pub fn draft(
    results: &Path,
    settings: &[String],
    may_run_code: bool,
    registry: &Registry,
) -> Result<ExperimentDraft> {
    let store = Store::at(results);
    let (manifest, plan) = store.load(registry)?;
    let (stored, name) = (manifest.experiment, plan.file_name());
    let source =
        ExperimentSource { name, text: standalone(&stored.text, &stored.listing, Path::new(".")) };
    let draft = ExperimentDraft::new(
        source,
        stored.listing.folder.clone(),
        settings,
        earlier_listings(results),
    )?;
    if may_run_code && plan.has_commands() && stored.listing.checkouts.is_empty() {
        return Ok(draft);
    }
    Ok(draft.planned_from(StoredInputs {
        copies: store.input_copies(),
        listing: stored.listing,
        may_run_code,
    }))
}
