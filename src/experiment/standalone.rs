//! Turns a stored experiment back into a file that gives the same trials without any flag.
//!
//! The stored text has the values of `--set` already. What else the command line or the Python
//! package has supplied becomes a key of the file.

use std::path::Path;

use toml_edit::{Array, DocumentMut, table, value};

use super::InputListing;
use super::invocation::TuningFlags;
use super::plan::FIRST_HALF;
use super::root_table::PYTHON_PATH;

/// Returns the file for the stored `text` and its `listing`. `folder` is the path from the file's
/// place to the experiment's folder.
pub fn standalone(text: &str, listing: &InputListing, folder: &Path) -> String {
    let tuning = listing.invocation.tuning.as_ref();
    // A tuning by halving has added this line itself.
    let text = tuning.and_then(|_| text.strip_prefix(FIRST_HALF)).unwrap_or(text);
    let Ok(mut file) = text.parse::<DocumentMut>() else { return text.to_owned() };
    if folder == Path::new(".") || listing.inputs.is_empty() {
        file.remove("folder");
    } else {
        file["folder"] = value(folder.display().to_string());
    }
    let python_path = listing.folders_of_modules();
    if !python_path.is_empty() {
        file[PYTHON_PATH] = value(Array::from_iter(python_path));
    }
    if let Some(TuningFlags { budget, method }) = tuning {
        let budget =
            budget.as_ref().map(|text| text.parse::<i64>().map_or_else(|_| value(text), value));
        for (key, item) in [("budget", budget), ("method", method.as_ref().map(value))] {
            item.into_iter().for_each(|item| file["tune"].or_insert(table())[key] = item);
        }
    }
    file.to_string()
}
