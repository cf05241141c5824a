//! The messages about removed trials, for `--fresh` and `prune`.
//!
//! Both only set trials aside in the results directory, so the user is told how to undo that.

use std::path::Path;

use indicatif::HumanBytes;

use crate::error::Result;
use crate::experiment::Plan;
use crate::report::duration;
use crate::store::{Amount, Manifest, Store};
use crate::text::{plural, shell_word, tell};

/// Describes some records, as in `98 trials (12 s of CPU time)`.
pub fn describe(amount: Amount) -> String {
    let cpu = duration(amount.cpu.as_secs_f64());
    let trials = format!("{} ({cpu} of CPU time)", plural(amount.trials, "trial"));
    match amount.damaged {
        0 => trials,
        damaged => format!("{trials} and {}", plural(damaged, "damaged record")),
    }
}

/// Says how to undo a removal from `store`, and how to make it final. `home` is the directory that
/// the user knows, of which `store` may be a part.
pub fn how_to_undo(store: &Store, home: &Path, amount: Amount) -> String {
    let word = |path: &Path| shell_word(&path.to_string_lossy());
    format!(
        "`trialgrid restore {}` undoes that; `rm -r {}` makes it and any earlier removal final, \
         and frees at least {}",
        word(home),
        word(&store.removed_folder()),
        HumanBytes(amount.bytes)
    )
}

/// Sets all stored trials aside, before `plan` runs.
pub fn start_afresh(store: &Store, plan: &Plan) -> Result<()> {
    // `trialgrid time` always measures afresh, so replacing its last measurement is no news.
    let is_same_command = |Manifest { experiment, .. }| {
        experiment.listing.is_of_line && experiment.file == plan.file_name()
    };
    let is_expected =
        plan.runs_one_at_a_time() && Manifest::read(&store.folder)?.is_some_and(is_same_command);
    let amount = store.remove_all()?;
    if amount.records() > 0 && !is_expected {
        tell(&format!(
            "--fresh removed {} from {}\n  {}",
            describe(amount),
            store.folder.display(),
            how_to_undo(store, super::home_of(&store.folder), amount)
        ));
    }
    Ok(())
}
