//! Notices when an edit of a user's Rust code has changed the results of stored trials.
//!
//! A program that adds problems or solvers to the registry is rebuilt for many reasons, most of
//! which change no result. So after a rebuild, the first stored trial of each of its solver
//! configurations on each instance runs again. If any gives another result, all stored trials are
//! set aside, as with `--fresh`.

use std::fs::File;

use super::options::RunOptions;
use super::removal::{describe, how_to_undo};
use super::reuse::Edits;
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::runner::verify;
use crate::store::{Index, Store, atomic};
use crate::text::{say, tell};

/// The file that has the digest of the program which has last run in a results directory.
const PROGRAM: &str = "store/program";

/// Sets the stored trials aside if this program no longer gives their results. Returns whether it
/// has.
pub fn set_aside_if_changed(
    store: &Store,
    index: &Index<'_>,
    options: &RunOptions<'_>,
) -> Result<bool> {
    let has_users_code = |series: &&Series<'_>| {
        let problem = options.registry.problem(series.problem.kind);
        let solver = problem.and_then(|problem| problem.solver(series.solver.kind));
        solver.is_some_and(|solver| solver.has_users_code)
    };
    let planned = index.planned_series();
    let mut series = planned.iter().filter(has_users_code).peekable();
    let Some(digest) = series.peek().and_then(|_| digest_of_program()) else { return Ok(false) };
    let path = store.folder.join(PROGRAM);
    let earlier = std::fs::read_to_string(&path).ok();
    if earlier.as_ref() == Some(&digest) {
        return Ok(false);
    }
    let has_result = |slot: &usize| index.has(*slot) && !index.has_failed(*slot);
    let slots =
        Vec::from_iter(series.filter_map(|&series| index.slots_of(series).find(has_result)));
    let mut has_changed = false;
    if earlier.is_some() && !slots.is_empty() && options.edits != Edits::Keep {
        say("this program has been rebuilt, so some stored trials run again as a check");
        let is_checked = |slot| slots.binary_search(&slot).is_ok();
        match verify::check_trials(index, is_checked, None, options.interrupt) {
            Ok(Some(_)) => {}
            Ok(None) => return Ok(false),
            Err(Error::Failed(difference)) => {
                let amount = store.remove_all()?;
                tell(&format!(
                    "{difference}\nSo the code has changed, and {} are set aside.\n  {}",
                    describe(amount),
                    how_to_undo(store, super::home_of(&store.folder), amount)
                ));
                has_changed = true;
            }
            Err(error) => return Err(error),
        }
    }
    atomic::write(&path, digest).map(|()| has_changed)
}

fn digest_of_program() -> Option<String> {
    let program = File::open(std::env::current_exe().ok()?).ok()?;
    Some(blake3::Hasher::new().update_reader(program).ok()?.finalize().to_string())
}
