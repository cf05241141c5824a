//! Finds the modules that the user's Python code imports.
//!
//! Python finds a module by listing folders, so its system calls do not show which file names it
//! looked for and did not find. A new file with such a name would change what the code does, so
//! `selection.rs` records the absence of those files as inputs of the trial.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::scan_cache::{FoundNames, ScanCache};
use crate::model::FileStamp;

/// Returns the top-level module names in the `import` statements of a file. Each version of the
/// file, as identified by `stamp`, is searched only once.
pub fn in_file(path: &Path, stamp: FileStamp) -> FoundNames {
    static CACHE: ScanCache = ScanCache::new();
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        // A statement starts a line, or follows `:` or `;`. Group 1 is the `a` of
        // `from a.b import c`, and group 2 is the list after a plain `import`.
        let pattern = r"(?m-u)(?:^|[:;])[ \t]*(?:from (\w+)[\w.]* import|import (\w[\w., ]*))";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let search = || {
        let source = std::fs::read(path).unwrap_or_default();
        let lists =
            STATEMENT.captures_iter(&source).filter_map(|groups| groups.get(1).or(groups.get(2)));
        let names = lists.flat_map(|list| list.as_bytes().split(|&byte| byte == b','));
        // Both `a.b` and `a as b` give `a`.
        let first_words =
            names.filter_map(|name| name.trim_ascii().split(|byte| b". ".contains(byte)).next());
        let words = first_words.filter(|word| !word.is_empty());
        words.map(|word| String::from_utf8_lossy(word).into_owned()).collect()
    };
    CACHE.names_in(path, stamp, search)
}
