//! Lets a problem read its instances from files.
//!
//! The problem calls [`Instance::from_files`] with a parser. That gets each file that the
//! experiment names, already loaded and unpacked, as an [`InstanceFile`].

use std::borrow::Cow;
use std::cell::RefCell;

use super::{InputFile, Instance, Invalid, Params};
use crate::text::{Decoded, unpack};

/// One file of a [`Kind::Instances`](super::Kind) parameter.
pub struct InstanceFile<'a> {
    file: &'a InputFile,
    content: Cow<'a, [u8]>,
    warnings: RefCell<Vec<String>>,
}

impl InstanceFile<'_> {
    /// The file's path as seen from the experiment file, which is also the instance's name.
    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// The file's content, unpacked if it is a gzip or xz file.
    pub fn bytes(&self) -> &[u8] {
        &self.content
    }

    /// The file's content as text, whichever common encoding and line ends it has.
    pub fn text(&self) -> Result<Cow<'_, str>, String> {
        // A file from older stored results is decoded as it was then, so that its instance stays
        // the same.
        let migrated = self.file.migrated_text().map(str::as_bytes);
        let Decoded { text, remark } = Decoded::of("it", migrated.unwrap_or(&self.content))?;
        remark.iter().for_each(|remark| self.warn(remark.trim_end_matches('.')));
        Ok(text)
    }

    /// Warns the user of something odd in the file. `what` is shown after the file's name.
    pub fn warn(&self, what: &str) {
        self.warnings.borrow_mut().push(format!("{} {what}", self.name()));
    }
}

impl<P> Instance<P> {
    /// Makes an instance from each file of the parameter `key`. An error of `read` is shown after
    /// the file's name, and should look like `line 3: what is wrong; how to fix it`.
    #[track_caller]
    pub fn from_files(
        params: &Params,
        key: &'static str,
        mut read: impl FnMut(&InstanceFile<'_>) -> Result<P, String>,
    ) -> Result<Vec<Self>, Invalid> {
        let mut instances = Vec::new();
        for file in params.files(key) {
            let name = &file.name;
            let refuse = |why: String| {
                let separator = if why.starts_with("line ") { "," } else { ":" };
                Invalid::new(key, format!("{name}{separator} {why}"))
            };
            let content = unpack(&file.bytes).map_err(refuse)?;
            let opened = InstanceFile { file, content, warnings: RefCell::default() };
            let problem = read(&opened).map_err(refuse)?;
            let (origin, warnings) = (Some(file.clone()), opened.warnings.into_inner());
            instances.push(Self { name: name.clone(), problem, origin, warnings });
        }
        Ok(instances)
    }
}
