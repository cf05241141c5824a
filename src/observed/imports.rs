//! The modules that the user's Python code imports.
//!
//! Python finds a module by listing folders, so observation does not show which names it has looked
//! for in vain. A new file with such a name would change what the code does.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::searches::{Names, Searches};
use crate::model::Stamp;

/// The top-level names in the `import` statements of a file. Each version is searched once.
pub fn in_file(path: &Path, stamp: Stamp) -> Names {
    static SEARCHES: Searches = Searches::new();
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?m-u)(?:^|[:;])[ \t]*(?:from (\w+)[\w.]* import|import (\w[\w., ]*))";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let search = || {
        let source = std::fs::read(path).unwrap_or_default();
        let lists = STATEMENT.captures_iter(&source).filter_map(|all| all.get(1).or(all.get(2)));
        let names = lists.flat_map(|list| list.as_bytes().split(|&byte| byte == b','));
        let first_words =
            names.filter_map(|name| name.trim_ascii().split(|byte| b". ".contains(byte)).next());
        let words = first_words.filter(|word| !word.is_empty());
        words.map(|word| String::from_utf8_lossy(word).into_owned()).collect()
    };
    SEARCHES.names_in(path, stamp, search)
}
