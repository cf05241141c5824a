//! Reads the error of a trial that has failed on a Dask worker, to see whether the worker lacks
//! something that this machine has. Such a failure is the worker's, and is not stored.
//!
//! The observed inputs show most missing files. They do not show a missing module or program, nor
//! anything of a program that has failed to start or cannot be observed.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::inputs::{InputCheck, Rejection, lacks};
use super::messages::FILES;
use crate::model::{find_on_path, is_executable};
use crate::observed::{is_of_system, without_steps_up};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static MISSING_MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"No module named '?([\w.]+)"));
/// A shell says `sh: 1: solver: not found`.
static MISSING_PROGRAM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)([\w.+-]+): (?:command )?not found$"));
static MISSING_LIBRARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"error while loading shared libraries: [^:]+|version `GLIBC[^']*' not found|Exec format error",
    )
});
static MISSING_FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^.*(?:no such file|not found|not exist|cannot open).*$"));
/// A word or a quoted text, either of which may be a path.
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'([^']+)'|"([^"]+)"|([^\s'"`:,()]+)"#));

impl InputCheck<'_> {
    pub fn check_error(&mut self, error: &str) -> Result<(), Rejection> {
        for line in MISSING_FILE.find_iter(error) {
            let words = PATH
                .captures_iter(line.as_str())
                .filter_map(|groups| groups.iter().skip(1).flatten().next());
            for word in words {
                self.check_missing_file(word.as_str())?;
            }
        }
        let named = |pattern: &Regex| Some(pattern.captures(error)?[1].to_owned());
        let why = if let Some(module) =
            named(&MISSING_MODULE).filter(|name| self.shipment.python.has_module(name, self.plan))
        {
            format!("it lacks the Python module {module}")
        } else if let Some(program) =
            named(&MISSING_PROGRAM).filter(|name| find_on_path(Path::new(name)).is_some())
        {
            format!("it lacks the program {program}")
        } else if let Some(found) = MISSING_LIBRARY.find(error) {
            format!("a program cannot start there ({})", found.as_str())
        } else {
            return Ok(());
        };
        Err(Rejection::WorkerDiffers(why))
    }

    /// Sends the file that `word` names, if it is one that the worker should have had.
    fn check_missing_file(&mut self, word: &str) -> Result<(), Rejection> {
        // A path into the worker's directory has the whole path of the original in it.
        let in_copies = word
            .split_once(&format!("/{FILES}/"))
            .filter(|(start, _)| start.contains("/trialgrid-"));
        let path =
            in_copies.map_or(self.places.folder.join(word), |(_, rest)| Path::new("/").join(rest));
        let path = without_steps_up(&path);
        if !path.is_file() {
            Ok(())
        } else if in_copies.is_some() || !word.starts_with('/') {
            self.send(&path)
        } else if is_of_system(&path) || is_executable(&path) {
            // This is the program that reports the error.
            Ok(())
        } else {
            Err(Rejection::WorkerDiffers(lacks(&word)))
        }
    }
}
