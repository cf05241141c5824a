//! Handles `--markdown` and `--latex`, which `export` and `compare` share, and keeps output files
//! from replacing a user's data.
//!
//! A slip such as `compare --markdown *.csv` makes a data file the flag's value. So before any work
//! is done, a command checks what is at each output path. An earlier table is replaced, other text
//! with the format's extension is backed up first, and anything else is refused.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf, absolute};

use clap::Args;

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::report::{self, TableMarkup};
use crate::store::atomic;
use crate::text::{print, read_start, warn};

/// The number of bytes that are read to decide whether a file may be replaced.
const START_READ: u64 = 64 << 10;

#[derive(Args)]
pub struct TableFlags {
    /// Write the tables in Markdown to this file, or - for standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    markdown: Option<PathBuf>,
    /// Write the tables in LaTeX (with booktabs) to this file, or - for standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    latex: Option<PathBuf>,
}

impl TableFlags {
    /// The path and the markup of each flag that was given.
    pub fn wanted(&self) -> impl Iterator<Item = (&Path, TableMarkup)> {
        let targets = [(&self.markdown, TableMarkup::Markdown), (&self.latex, TableMarkup::Latex)];
        targets.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    /// Fails if a table would replace one of `inputs`, or anything else but a table.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let files: Vec<_> = self.wanted().filter(|(path, _)| !is_standard_output(path)).collect();
        if let [(markdown, _), (latex, _)] = files[..] {
            refuse_one_file("--markdown and --latex", markdown, latex)?;
        }
        files.into_iter().try_for_each(|(path, format)| check_table(path, format, inputs))
    }

    pub fn wants_latex(&self) -> bool {
        self.latex.is_some()
    }

    /// Writes the tables. It leaves `analysis` as it was.
    pub fn write(&self, analysis: &mut Analysis) -> Result<()> {
        if let Some(path) = &self.markdown {
            write_table(path, TableMarkup::Markdown, &report::markdown(analysis))?;
        }
        if let Some(path) = &self.latex {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            write_table(path, TableMarkup::Latex, &report::paper::tables(analysis, &stem)?)?;
        }
        Ok(())
    }
}

/// Fails if a table at `path` would replace one of `inputs`, or anything else but a table.
pub fn check_table(path: &Path, format: TableMarkup, inputs: &[PathBuf]) -> Result<()> {
    let flag = if matches!(format, TableMarkup::Latex) { "--latex" } else { "--markdown" };
    let what = match inputs.iter().any(|input| is_same_file(input, path)) {
        _ if is_standard_output(path) => return Ok(()),
        true => "an input",
        false if ExistingFile::of(path, format) != ExistingFile::Other => return Ok(()),
        false => "not a table that trialgrid wrote",
    };
    Err(Error::Input(format!(
        "{flag} would replace {}, which is {what}; name another file, or write `{flag} -` for \
         standard output",
        path.display()
    )))
}

/// Writes `text` to `path`, or to standard output for `-`. Anything at `path` but an earlier table
/// is backed up first.
pub fn write_table(path: &Path, format: TableMarkup, text: &str) -> Result<()> {
    if is_standard_output(path) {
        return print(text);
    } else if ExistingFile::of(path, format) != ExistingFile::Replaceable {
        back_up(path)?;
    }
    atomic::write(path, text)
}

pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-")
}

/// Fails if the two `flags` would write one file.
pub fn refuse_one_file(flags: &str, a: &Path, b: &Path) -> Result<()> {
    match absolute(a).ok() == absolute(b).ok() {
        true => Err(Error::Input(format!("{flags} name one file; name two"))),
        false => Ok(()),
    }
}

/// What already exists at the path where a table is to be written.
#[derive(PartialEq)]
enum ExistingFile {
    /// Nothing, or an earlier table under any name.
    Replaceable,
    /// Text with the format's extension: a table that was edited, or the user's notes.
    Text,
    /// Data, a whole LaTeX document, or something that is not a readable regular file.
    Other,
}

impl ExistingFile {
    fn of(path: &Path, format: TableMarkup) -> Self {
        let Ok(metadata) = path.metadata() else { return Self::Replaceable };
        // Opening a pipe would wait for its writer.
        let start = metadata.is_file().then(|| read_start(path, START_READ));
        let Some(Ok(start)) = start else { return Self::Other };
        // An exported table in Markdown starts with its title in bold.
        let is_table = start.starts_with(report::LATEX_OPENING)
            || start.starts_with(report::diff::MARKDOWN_OPENING)
            || start.starts_with("**") && start.contains("**\n\n| ");
        match (format, path.extension().and_then(|ending| ending.to_str())) {
            _ if is_table || start.is_empty() => Self::Replaceable,
            (TableMarkup::Latex, Some("tex")) if !start.contains("\\documentclass") => Self::Text,
            (TableMarkup::Markdown, Some("md" | "markdown")) => Self::Text,
            _ => Self::Other,
        }
    }
}

/// Copies `path` to the first free name such as `NAME.1.bak`, and tells the user.
pub fn back_up(path: &Path) -> Result<()> {
    let copy = atomic::copy_aside(path, |n| path.with_added_extension(format!("{n}.bak")))?;
    warn(&format!("{} held other text, which is saved in {}", path.display(), copy.display()));
    Ok(())
}

/// Identifies a file, whatever link or spelling of a path leads to it.
#[derive(PartialEq, Eq, Hash)]
struct FileIdentity {
    device: u64,
    inode: u64,
}

fn identity(path: &Path) -> Option<FileIdentity> {
    path.metadata().ok().map(|file| FileIdentity { device: file.dev(), inode: file.ino() })
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    identity(a).is_some_and(|file| Some(file) == identity(b))
}

/// Fails if one of `inputs` is among the files called `names` that are written to `folder`.
pub fn refuse_replacing<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    folder: &Path,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let outputs: Vec<_> =
        names.into_iter().filter_map(|name| identity(&folder.join(name))).collect();
    let is_output = |input: &&Path| identity(input).is_some_and(|file| outputs.contains(&file));
    match inputs.into_iter().take_while(|_| !outputs.is_empty()).find(is_output) {
        Some(input) => Err(Error::Input(format!(
            "the results would replace {}, which is an input; choose another --out",
            input.display()
        ))),
        None => Ok(()),
    }
}
