//! Handles `--paper DIR`, which `run`, `export` and `compare` share. `report::paper` makes the
//! LaTeX, PDF and CSV files, and this file writes them without destroying any of the user's work.
//!
//! A hidden list in the directory records what the last export wrote. A listed file is replaced,
//! after a backup if it was edited, and an unlisted file with other content is never replaced.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;

use super::output::{TableFlags, back_up};
use super::paper_choices::PaperChoiceFlags;
use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::report::{Provenance, paper};
use crate::store::{Store, atomic};
use crate::text::{listed, listed_up_to, plural, say, warn};

/// The name of the list of exported files. Its first line names the study, and each other line has
/// a file's digest and its name.
const FILE_LIST: &str = ".trialgrid-paper";
const STUDY_LINE: &str = "#study ";

#[derive(Args)]
pub struct PaperFlag {
    /// Write LaTeX tables, PDF figures and the set-up of a paper into this directory
    #[arg(long, value_name = "DIR")]
    paper: Option<PathBuf>,
    #[command(flatten)]
    choices: PaperChoiceFlags,
}

impl PaperFlag {
    pub fn is_wanted(&self) -> bool {
        self.paper.is_some()
    }

    /// Puts the choices of the flags in place of those of the experiment file.
    pub fn choose(&self, analysis: &mut Analysis) {
        analysis.settings.paper.override_with(&self.choices.settings());
    }

    /// Like [`Self::check`], for a command that has `--latex`, which the choices apply to as well.
    pub fn check_beside(&self, tables: &TableFlags) -> Result<()> {
        if tables.wants_latex() && !self.is_wanted() { Ok(()) } else { self.check() }
    }

    /// Fails if the path is a file or a results directory, or if choices are made for a paper that
    /// is not written. Call it before any work is done.
    pub fn check(&self) -> Result<()> {
        let Some(folder) = &self.paper else {
            let refuse = |flag| Error::Input(format!("{flag} is for LaTeX files; add --paper DIR"));
            return self.choices.given().map(refuse).map_or(Ok(()), Err);
        };
        let why = match folder.exists() {
            true if !folder.is_dir() => "is a file",
            true if Store::at(folder).is_ours()? => "is a results directory",
            _ => return Ok(()),
        };
        Err(Error::Input(format!("--paper: {} {why}; name another directory", folder.display())))
    }

    /// Writes the paper's files if the flag was given, and removes the unedited files of an earlier
    /// export that are no longer needed.
    pub fn write(&self, mut analysis: Analysis, provenance: &Provenance) -> Result<()> {
        let Some(folder) = &self.paper else { return Ok(()) };
        if analysis.problems.is_empty() {
            return Err(Error::Input(
                "--paper: no results are complete yet; run the experiment to its end".into(),
            ));
        }
        self.choose(&mut analysis);
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
        let study = analysis.title.escape_debug().to_string();
        let section = paper::section(analysis, provenance, &folder_name)?;
        let earlier_list = std::fs::read_to_string(folder.join(FILE_LIST)).unwrap_or_default();
        let mut earlier = listed_files(&earlier_list);
        let is_foreign = |file: &&paper::PaperFile| {
            let on_disk = std::fs::read(folder.join(&file.name));
            !earlier.contains_key(&file.name) && on_disk.is_ok_and(|bytes| bytes != file.bytes)
        };
        if let Some(file) = section.files.iter().find(is_foreign) {
            return Err(Error::Input(format!(
                "--paper would replace {}, which it did not write; name another directory",
                folder.join(&file.name).display()
            )));
        }
        atomic::create_folder(folder)?;
        let mut file_list = format!("{STUDY_LINE}{study}\n");
        for paper::PaperFile { name, bytes } in &section.files {
            let (path, digest) = (folder.join(name), blake3::hash(bytes).to_string());
            let (on_disk, last_exported) = (digest_of(&path), earlier.remove(name));
            // The user has edited a file that is neither the last export nor this one.
            if on_disk.is_some() && on_disk != last_exported && on_disk.as_ref() != Some(&digest) {
                back_up(&path)?;
            }
            atomic::write(&path, bytes)?;
            file_list += &format!("{digest} {name}\n");
        }
        // A table that the results no longer have must not stay in a paper unnoticed.
        for (name, last_exported) in earlier {
            let path = folder.join(name);
            if digest_of(&path) == Some(last_exported) {
                std::fs::remove_file(&path).map_err(|error| Error::writing(&path, &error))?;
            }
        }
        atomic::write(&folder.join(FILE_LIST), file_list)?;
        let earlier_study = earlier_list.lines().find_map(|line| line.strip_prefix(STUDY_LINE));
        if let Some(earlier_study) = earlier_study.filter(|earlier| *earlier != study) {
            warn(&format!(
                "these files replace those of `{earlier_study}`; to use both studies in one \
                 document, give each its own directory"
            ));
        }
        if !section.unprintable.is_empty() {
            let some: Vec<String> =
                section.unprintable.iter().take(5).map(char::to_string).collect();
            warn(&format!(
                "pdflatex cannot print {}, so their code points are shown; give such a solver a \
                 `display` name",
                listed(&some, "and")
            ));
        }
        if !section.shrunk_figures.is_empty() {
            warn(&format!(
                "to fit a page, LaTeX will scale down {}; shorter names or fewer solvers keep the \
                 text readable",
                listed_up_to(&section.shrunk_figures, 3)
            ));
        }
        if section.problems_left_out > 0 {
            let problems = plural(section.problems_left_out, "problem");
            warn(&format!("the last {problems} get no tables and figures of their own"));
        }
        say(&format!(
            "wrote {} and {} to {}; `pdflatex {}` there shows them all",
            plural(section.tables, "table"),
            plural(section.figures, "figure"),
            folder.display(),
            paper::PREVIEW
        ));
        say(&format!(
            "{} has the set-up and {} of them, and {} the rest",
            paper::MAIN,
            section.main_floats,
            paper::APPENDIX
        ));
        if !section.prefix.is_empty() {
            say(&format!("their labels begin with tab:{0}: and fig:{0}:", section.prefix));
        }
        Ok(())
    }
}

fn digest_of(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|bytes| blake3::hash(&bytes).to_string())
}

/// Maps the name of each file of the last export to its digest. Paths and hidden names are ignored,
/// since anybody may have written the list, and the files in it may get deleted.
fn listed_files(list: &str) -> BTreeMap<String, String> {
    let entries = list
        .lines()
        .filter(|line| !line.starts_with(STUDY_LINE))
        .filter_map(|line| line.split_once(' '));
    let plain = entries.filter(|(_, name)| !name.contains('/') && !name.starts_with('.'));
    plain.map(|(digest, name)| (name.to_owned(), digest.to_owned())).collect()
}
