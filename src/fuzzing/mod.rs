//! The bodies of the cargo-fuzz targets in `fuzz/`. Each target has a function of its name here,
//! which hands arbitrary bytes to the parsers of one kind of input.
//!
//! An `Err` only means that the input was rejected, which is fine. A panic, a hang or running out
//! of memory is a bug. No function starts a program, or opens a file outside its temporary folder.
//! This module is compiled only for `cargo fuzz`, and for the tests that keep the targets working.
//!
//! | file | holds |
//! |---|---|
//! | `bundle` | the format that packs several files and flags into one input; read it first |
//! | `experiments` | the targets for experiment files and irace scenarios |
//! | `problems` | the targets for instance files, tables of values and blackjack charts |
//! | `replies` | the target for what users' programs print |
//! | `results` | the targets for other tools' result files |
//! | `stores` | the target for results directories |

mod bundle;
mod experiments;
mod problems;
mod replies;
mod results;
mod stores;

use std::sync::LazyLock;

pub use experiments::{experiment, irace};
pub use problems::{chart, instance, list};
pub use replies::reply;
pub use results::{folder, report, table, workbook};
pub use stores::store;

use crate::error::Error;
use crate::registry::Registry;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::builtin);

/// Combines the outcomes of several parsers on one input. It fails only if all of them rejected it.
fn accepted_by_any(outcomes: impl IntoIterator<Item = Result<(), String>>) -> Result<(), Error> {
    let outcomes: Vec<Result<(), String>> = outcomes.into_iter().collect();
    if outcomes.iter().any(Result::is_ok) {
        return Ok(());
    }
    let refusals: Vec<String> = outcomes.into_iter().filter_map(Result::err).collect();
    Err(Error::Input(refusals.join("\n")))
}

#[cfg(test)]
mod tests;
