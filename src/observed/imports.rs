//! The modules that the user's Python code imports.
//!
//! Python finds a module by listing folders, so observation does not show which names it has looked
//! for in vain. A new file with such a name would change what the code does.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::bytes::Regex;

use crate::model::Stamp;

/// The top-level names in the `import` statements of a file. Each version is searched once.
pub fn in_file(path: &Path, stamp: Stamp) -> Arc<BTreeSet<String>> {
    type Searched = HashMap<(PathBuf, u64), Arc<BTreeSet<String>>>;
    static SEARCHED: LazyLock<Mutex<Searched>> = LazyLock::new(Mutex::default);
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
        Arc::new(words.map(|word| String::from_utf8_lossy(word).into_owned()).collect())
    };
    let mut searched = SEARCHED.lock().unwrap_or_else(PoisonError::into_inner);
    searched.entry((path.to_owned(), stamp.key())).or_insert_with(search).clone()
}
