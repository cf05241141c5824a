//! Reads a command's result from a JSON file in its trial's folder, which the solver's key `result`
//! names.

use std::path::{Component, Path};

use glob::Pattern;

use super::error::ReplyError;
use super::fields::{QuotedNumbers, ReplyContext};
use super::live_output::lenient_object;
use crate::model::{Invalid, Reply};
use crate::text::{decode, plural};

pub const KEY: &str = "result";
/// The limit on the file's size, in MiB.
const LARGEST: u64 = 64;

/// The file's path within the folder. It may have wildcards, as for a subfolder with a date.
pub struct ResultFile(String);

impl ResultFile {
    pub fn new(name: &str) -> Result<Self, Invalid> {
        let name = name.strip_prefix("{dir}/").unwrap_or(name);
        let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(name).components().all(is_inside) || Pattern::new(name).is_err() {
            let advice = "write a name such as \"metrics.json\" or \"*/metrics.json\"";
            let message = format!("`{name}` is no path within the trial's folder; {advice}");
            return Err(Invalid::new(KEY, message));
        }
        Ok(Self(name.to_owned()))
    }

    pub fn read(&self, folder: &str, context: ReplyContext<'_>) -> Result<Reply, ReplyError> {
        let name = &self.0;
        let found = glob::glob(&format!("{}/{name}", Pattern::escape(folder)));
        let found =
            Vec::from_iter(found.into_iter().flatten().flatten().filter(|path| path.is_file()));
        let path = match &found[..] {
            [path] => path,
            [] => return Err(ReplyError::Missing(format!("it wrote no {name} in its folder"))),
            several => {
                let files = plural(several.len(), "file");
                return Err(ReplyError::Invalid(format!("`{name}` matches {files}, and not one")));
            }
        };
        let invalid = |why: &str| ReplyError::Invalid(format!("its {name} {why}"));
        if path.metadata().is_ok_and(|file| file.len() > LARGEST << 20) {
            return Err(invalid(&format!("is over the limit of {LARGEST} MiB")));
        }
        let bytes =
            std::fs::read(path).map_err(|error| invalid(&format!("is unreadable: {error}")))?;
        let text = decode(name, &bytes).map_err(ReplyError::Invalid)?.into_owned();
        let fields = lenient_object(text.as_bytes())
            .ok_or_else(|| invalid("is not one JSON object, such as {\"accuracy\": 0.9}"))?;
        let context = ReplyContext { quoted_numbers: QuotedNumbers::Text, ..context };
        context.reply(fields).map_err(ReplyError::Invalid)
    }
}
