//! What the targets in `fuzz/` call: a function for each, which hands any bytes to some readers.
//!
//! This is compiled only for `cargo fuzz`, and for the tests that keep it working. A function
//! returns the reader's refusal, which is no finding; a panic, a hang or a lack of memory is one.
//! None starts a program, or opens a file outside a temporary folder of its own.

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

/// For an input that several readers have met: it is refused only if none has taken it.
fn taken_by_any(outcomes: impl IntoIterator<Item = Result<(), String>>) -> Result<(), Error> {
    let outcomes: Vec<Result<(), String>> = outcomes.into_iter().collect();
    if outcomes.iter().any(Result::is_ok) {
        return Ok(());
    }
    let refusals: Vec<String> = outcomes.into_iter().filter_map(Result::err).collect();
    Err(Error::Input(refusals.join("\n")))
}

#[cfg(test)]
mod tests;
