//! The file that a program gets for an instance of a built-in problem.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::model::{Exposed, InputFile, InstanceSource};
use crate::text::unpacked_name;

/// Beyond this many bytes, a thread's copies are removed and written again as they are needed.
const MOST_BYTES: usize = 1 << 30;

/// The copies that one thread has written. They go when it is dropped.
#[derive(Default)]
pub struct Handouts {
    folder: Option<Scratch>,
    paths: HashMap<u64, String>,
    bytes: usize,
}

impl Handouts {
    /// The original as the experiment names it, if a program can read that. Otherwise a copy in
    /// the plain format. `None` if the problem has no files.
    pub fn path<P: Exposed>(
        &mut self,
        problem: &P,
        instance: InstanceSource<'_>,
    ) -> Result<Option<String>> {
        let Some(extension) = P::FILE_EXTENSION else { return Ok(None) };
        if let Some(path) = self.paths.get(&instance.key) {
            return Ok(Some(path.clone()));
        } else if !problem.needs_rewriting() && instance.origin.is_some_and(is_usable) {
            return Ok(Some(instance.name.to_owned()));
        }
        let file_name = unpacked_name(instance.name).rsplit('/').next().unwrap_or_default();
        let file_name = match instance.origin {
            // A binary file is written as text, and must not keep the ending that says otherwise.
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
        let folder = parent.join(self.paths.len().to_string());
        let path = folder.join(file_name);
        fs::create_dir_all(&folder)?;
        fs::write(&path, text)?;
        // Later trials get the same copy.
        fs::set_permissions(&path, Permissions::from_mode(0o444))?;
        self.bytes += text.len();
        let path = path.to_string_lossy().into_owned();
        self.paths.insert(key, path.clone());
        Ok(path)
    }
}

/// Whether the file is plain, and still is what the experiment was planned with.
fn is_usable(file: &InputFile) -> bool {
    // gzip, xz, UTF-16 and a byte-order mark all show in the first two bytes.
    let is_plain = file.bytes.iter().take(2).all(|&byte| byte.is_ascii() && byte != 0);
    is_plain && file.confirm().is_some()
}
