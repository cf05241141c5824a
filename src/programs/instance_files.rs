//! Provides the file that a program gets for an instance of a built-in problem, such as a TSPLIB
//! file for the TSP.
//!
//! The original file is used where a program can read it. A generated, compressed or otherwise
//! unsuitable instance is written to a temporary folder, once for each thread.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::problem::ProgramProblem;
use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::model::{InputFile, InstanceSource};
use crate::text::unpacked_name;

/// Beyond this many bytes, a thread's copies are removed and written again as they are needed.
const MOST_BYTES: usize = 1 << 30;

/// The copies that one thread has written. They are deleted when this is dropped.
#[derive(Default)]
pub struct InstanceFiles {
    folder: Option<Scratch>,
    /// The path of each copy, by the instance's key (a hash).
    paths: HashMap<u64, String>,
    /// The total size of the copies.
    bytes: usize,
}

impl InstanceFiles {
    /// Returns the path to give to the program: the original as the experiment names it, if a
    /// program can read that, and otherwise a copy as plain text. Returns `None` if the problem has
    /// no file format.
    pub fn path(
        &mut self,
        problem: &dyn ProgramProblem,
        instance: InstanceSource<'_>,
    ) -> Result<Option<String>> {
        let Some(extension) = problem.file_extension() else { return Ok(None) };
        if let Some(path) = self.paths.get(&instance.key) {
            return Ok(Some(path.clone()));
        } else if !problem.needs_rewriting() && instance.origin.is_some_and(is_usable) {
            // The name of an instance that was read from a file is the path of that file.
            return Ok(Some(instance.name.to_owned()));
        }
        let file_name = unpacked_name(instance.name).rsplit('/').next().unwrap_or_default();
        let file_name = match instance.origin {
            // A graph in the binary DIMACS format is copied as text, so it must lose the extension
            // `.b`.
            Some(_) => file_name.strip_suffix(".b").unwrap_or(file_name).to_owned(),
            None => format!("{file_name}.{extension}"),
        };
        let written = self.write(instance.key, &file_name, &problem.file_text());
        written.map(Some).map_err(|error| Error::writing(&std::env::temp_dir(), &error))
    }

    fn write(&mut self, key: u64, file_name: &str, text: &str) -> io::Result<String> {
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        let parent: &Path = match &mut self.folder {
            Some(folder) => folder.path(),
            none => none.insert(Scratch::new()?).path(),
        };
        // Each copy has its own numbered folder, since two instances may have the same file name.
        let folder = parent.join(self.paths.len().to_string());
        let path = folder.join(file_name);
        fs::create_dir_all(&folder)?;
        fs::write(&path, text)?;
        // Later trials get the same copy, so it is read-only.
        fs::set_permissions(&path, Permissions::from_mode(0o444))?;
        self.bytes += text.len();
        let path = path.to_string_lossy().into_owned();
        self.paths.insert(key, path.clone());
        Ok(path)
    }
}

/// Whether the file is plain text, and has not changed since the experiment was planned.
fn is_usable(file: &InputFile) -> bool {
    // gzip, xz, UTF-16 and a byte-order mark all show in the first two bytes.
    let is_plain = file.bytes.iter().take(2).all(|&byte| byte.is_ascii() && byte != 0);
    is_plain && file.confirm().is_some()
}
