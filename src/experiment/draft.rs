//! An experiment file on its way to a plan or to a search.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::de::DeTable;

use super::expand::{MAX_CELLS, MAX_TRIALS};
use super::section::Section;
use super::{
    Inputs, KEYS, Listing, Plan, Source, Spaces, Tuning, overrides, plan, problem_sections,
    read_limited, repetitions, solver_sections, source,
};
use crate::error::{Error, Result};
use crate::registry::{ProblemKind, Registry};
use crate::secrets::Secrets;

/// The file name that stands for standard input, and the name that such an experiment gets.
pub const STANDARD_INPUT: &str = "-";
pub const UNNAMED: &str = "experiment.toml";

/// An experiment file as it was read, before it is planned.
pub struct Draft {
    pub source: Source,
    folder: PathBuf,
    /// The values of `--set`, which `source` has already.
    settings: Vec<String>,
    secrets: Arc<Secrets>,
    /// Those of the experiments that its results directory has had.
    earlier: Vec<Listing>,
}

/// What can be said of an experiment without making its cells.
pub struct Outline {
    pub tuning: Tuning,
    /// It has nothing but grids, and those are within the limit.
    pub is_plain_grid: bool,
}

impl Draft {
    pub fn read(path: &Path, settings: &[String], earlier: Vec<Listing>) -> Result<Self> {
        let (name, readable) = match path == Path::new(STANDARD_INPUT) {
            true => (UNNAMED.to_owned(), Path::new("/dev/stdin")),
            false => (path.display().to_string(), path),
        };
        let bytes =
            read_limited(readable, source::MAX_BYTES).map_err(|e| Error::reading(path, &e))?;
        let text = crate::text::decode(&name, &bytes).map_err(Error::Input)?.into_owned();
        let mut source = Source { name, text };
        overrides::apply(&mut source, settings)?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let secrets = Arc::new(Secrets::take_from(&mut source.text));
        let known = secrets.with_environment(&source.text);
        let hidden = |setting: &String| {
            String::from_utf8_lossy(&known.remove_all(setting.as_bytes())).into_owned()
        };
        let settings = settings.iter().map(hidden).collect();
        Ok(Self { source, folder, settings, secrets, earlier })
    }

    /// The same file under the rule that goes on until there is a winner on `metric`, for at most
    /// `most` trials of each cell.
    pub fn until_decided(mut self, metric: &str, most: Option<u32>) -> Result<Self> {
        let most = most.map(|most| format!(", most = {most}")).unwrap_or_default();
        let metric = toml::Value::from(metric);
        let setting = format!("stop={{ when = \"winner\", metric = {metric}{most} }}");
        overrides::apply(&mut self.source, std::slice::from_ref(&setting))?;
        self.settings.push(setting);
        Ok(self)
    }

    fn inputs(&self) -> Inputs {
        let inputs = Inputs::relative_to(&self.folder).continuing(&self.earlier);
        let mut inputs = inputs.with_secrets(self.secrets.clone());
        inputs.listing.settings.clone_from(&self.settings);
        inputs
    }

    fn explain(&self, error: Error) -> Error {
        match error {
            Error::Input(message) if !self.settings.is_empty() => {
                Error::Input(format!("{message}\nThat is the file as --set has changed it."))
            }
            other => other,
        }
    }

    pub fn plan(&self, registry: &Registry) -> Result<Plan> {
        plan(self.source.clone(), self.inputs(), registry).map_err(|error| self.explain(error))
    }

    /// `root` is what its source parses to.
    pub fn spaces<'a>(
        &'a self,
        root: &'a DeTable<'a>,
        registry: &'a Registry,
    ) -> Result<Spaces<'a>> {
        Spaces::open(&self.source, root, self.inputs(), registry).map_err(|own| self.explain(own))
    }

    pub fn outline(&self, registry: &Registry) -> Result<Outline> {
        let (source, root) = (&self.source, self.source.parse()?);
        let outline = || {
            source.check_keys(&root, "at the top of the file", &KEYS)?;
            let problems = problem_sections(source, &root, registry)?;
            let kinds: Vec<&ProblemKind> = problems.iter().map(|(_, kind)| *kind).collect();
            let solvers = solver_sections(source, &root, registry, &kinds)?;
            let size = |sum: u64, section: &Section<'_>| sum.saturating_add(section.size());
            let problem_count = problems.iter().map(|own| &own.0).fold(0, size);
            let cells = solvers.iter().fold(0, size).saturating_mul(problem_count);
            let instances = problems.iter().map(|(section, kind)| section.least_of(kind.generates));
            let each = instances.fold(f64::MAX, f64::min) * f64::from(repetitions(source, &root)?);
            let trials = cells as f64 * each;
            let is_plain_grid = cells <= MAX_CELLS
                && trials <= MAX_TRIALS as f64
                && !solvers.iter().any(Section::is_space);
            Ok(Outline { tuning: Tuning::parse(source, &root)?, is_plain_grid })
        };
        outline().map_err(|error| self.explain(error))
    }
}
