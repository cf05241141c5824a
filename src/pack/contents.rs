//! Describes what an archive has taken and left out: briefly for the terminal, and in full for the
//! archive's README.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{PROJECT, RESULTS, ResultsPart};
use crate::observed::{InputKind, PYTHON};
use crate::store::Versions;
use crate::sweep::RACE;
use crate::text::{byte_size, listed_up_to, plural, shell_word, wrapped};

/// The terminal shows this many names of each kind.
const NAMES_SHOWN: usize = 12;

/// What a file in the archive is. The project's files are added in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Experiment,
    Program,
    Data,
    Code,
    Results,
    TrialFiles,
    Description,
}

/// Why a file is left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    OverLimit,
    Changed,
    Outside,
    Secret,
    Installed,
    Link,
}

pub struct PackedFile {
    pub name: PathBuf,
    pub role: Role,
    pub size: u64,
}

#[derive(Default)]
pub struct Contents {
    archive: PathBuf,
    most_data: u64,
    pub(super) archive_size: u64,
    pub(super) taken: Vec<PackedFile>,
    pub(super) left_out: Vec<(Omission, PathBuf)>,
    /// The files that were taken with placeholders for their secrets.
    pub(super) without_secrets: Vec<PathBuf>,
    /// The files that were taken, but that the experiment will look for in their old place.
    pub(super) named_by_whole_path: Vec<PathBuf>,
    trials: usize,
    runs_code: bool,
    is_tuning: bool,
    packages: Versions,
    /// The environment variables that were set, and that the trials may have read.
    variables: BTreeSet<String>,
}

fn names<'a>(paths: impl IntoIterator<Item = &'a Path>, most: usize) -> String {
    listed_up_to(BTreeSet::from_iter(paths).into_iter().map(Path::to_string_lossy), most)
}

impl Contents {
    pub(super) fn new(archive: &Path, most_data: u64) -> Self {
        Self { archive: archive.to_owned(), most_data, ..Self::default() }
    }

    pub(super) fn describe(&mut self, parts: &[ResultsPart<'_>]) {
        for ResultsPart { name, manifest, index, .. } in parts {
            self.trials += index.done();
            self.runs_code |= index.plan.has_commands();
            self.is_tuning |= *name == RACE;
            let variables = index
                .observed_inputs()
                .filter(|input| input.kind == InputKind::Variable && input.digest.is_some());
            let names = variables.map(|input| input.name.to_string_lossy().into_owned());
            self.variables
                .extend(names.filter(|name| name != "PYTHONPATH" && !name.ends_with('_')));
            self.packages.extend(manifest.origin.packages.clone());
        }
    }

    /// The versions of the packages, in the form that pip reads.
    pub(super) fn requirements(&self) -> Option<String> {
        let line = |(name, version): (&String, &String)| match name.split_once(' ') {
            Some((name, place)) => format!("# {name}=={version} {place}\n"),
            None if name == PYTHON => format!("# Python {version}\n"),
            None => format!("{name}=={version}\n"),
        };
        (!self.packages.is_empty()).then(|| self.packages.iter().map(line).collect())
    }

    fn reason(&self, why: Omission) -> String {
        match why {
            Omission::OverLimit => {
                format!("over the limit of {} (--max-data)", byte_size(self.most_data))
            }
            Omission::Changed => "changed or gone since the trials ran".to_owned(),
            Omission::Outside => "outside the project".to_owned(),
            Omission::Secret => "may hold secrets".to_owned(),
            Omission::Installed => "installed programs".to_owned(),
            Omission::Link => "links".to_owned(),
        }
    }

    /// Lists what was taken and left out, with at `most` so many names of each kind.
    fn lists(&self, most: usize) -> String {
        let item = |text: String| wrapped(&text, "- ");
        let mut text = "Taken:\n".to_owned();
        for (role, title) in [
            (Role::Experiment, "the experiment"),
            (Role::Code, "code and settings"),
            (Role::Program, "programs"),
            (Role::Data, "data"),
            (Role::Results, &format!("the results of {}", plural(self.trials, "trial"))),
            (Role::TrialFiles, "logs and other files of trials"),
        ] {
            let files = Vec::from_iter(self.taken.iter().filter(|file| file.role == role));
            let size = byte_size(files.iter().map(|file| file.size).sum());
            let in_project = files.iter().filter_map(|file| file.name.strip_prefix(PROJECT).ok());
            let which = Some(names(in_project, most)).filter(|names| !names.is_empty());
            let which = which.unwrap_or_else(|| plural(files.len(), "file"));
            text.extend((!files.is_empty()).then(|| item(format!("{title} ({size}): {which}"))));
        }
        let packages = self.packages.iter().map(|(name, version)| format!("{name} {version}"));
        text.extend(
            (!self.packages.is_empty()).then(|| {
                item(format!("the versions of packages: {}", listed_up_to(packages, most)))
            }),
        );

        let mut by_reason = BTreeMap::<Omission, Vec<&Path>>::new();
        self.left_out.iter().for_each(|(why, name)| by_reason.entry(*why).or_default().push(name));
        text +=
            if by_reason.is_empty() && self.without_secrets.is_empty() && self.variables.is_empty()
            {
                "Nothing is left out.\n"
            } else {
                "Left out:\n"
            };
        text.extend(
            by_reason
                .into_iter()
                .map(|(why, paths)| item(format!("{}: {}", self.reason(why), names(paths, most)))),
        );
        if !self.without_secrets.is_empty() {
            let files = names(self.without_secrets.iter().map(PathBuf::as_path), most);
            text += &item(format!(
                "the secrets that were recognised in {files}, which have placeholders instead"
            ));
        }
        if !self.variables.is_empty() {
            let names = listed_up_to(&self.variables, most);
            text += &item(format!(
                "the values of these environment variables, which your code names: {names}"
            ));
        }
        if !self.named_by_whole_path.is_empty() {
            let files = names(self.named_by_whole_path.iter().map(PathBuf::as_path), most);
            let problem =
                "so its trials will not find the packed copies; relative paths would work anywhere";
            text += &wrapped(
                &format!("The experiment names {files} by the whole path, {problem}."),
                "",
            );
        }
        text
    }

    pub fn summary(&self) -> String {
        format!(
            "{}Wrote {} ({}).\n",
            self.lists(NAMES_SHOWN),
            self.archive.display(),
            byte_size(self.archive_size)
        )
    }

    pub(super) fn readme(&self) -> String {
        let file = shell_word(&self.archive.file_name().unwrap_or_default().to_string_lossy());
        let permission = if self.runs_code { " --run-commands" } else { "" };
        let repeat = if self.is_tuning { "tune" } else { "run" };
        let mut text = format!(
            "This is a study that trialgrid {} has packed. Open {RESULTS}/report.html to read it.\n\n\
             To run its trials again and compare them with the stored ones:\n\n    \
             trialgrid verify {file}{permission}\n\n\
             To repeat the whole study:\n\n    \
             trialgrid {repeat} {file}{permission} --out repeated\n\n",
            env!("CARGO_PKG_VERSION")
        );
        if self.runs_code {
            let advice = format!(
                "These commands run the code in {PROJECT}/. To rebuild a program or to add a file \
                 that was left out, unpack the archive, do that in {PROJECT}/, and name the \
                 unpacked folder in place of {file}.\n"
            );
            text += &wrapped(&advice, "");
        }
        text + &self.lists(usize::MAX)
    }
}
