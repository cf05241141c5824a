//! Anybody's results, from CSV files, as a [`Dataset`].

mod declare;
mod layout;
mod lookalike;
mod options;
mod pool;
mod timing;
mod wide;

pub use layout::ONLY_PROBLEM;
pub use options::Options;

use self::layout::Layout;
use self::pool::{Origin, Pool};
use super::breadth::Breadth;
use super::conditions::{self, Machines};
use super::dataset::Dataset;
use super::times;
use crate::error::{Error, Result, suggest};
use crate::experiment::Settings;
use crate::model::{Clock, Successes};
use crate::store::{Index, Manifest};

/// Collects the rows of several files. A trial that two of them share counts once.
pub struct Importer<'a> {
    options: &'a Options,
    pool: Pool,
    notes: Vec<String>,
    files: Vec<(blake3::Hash, String)>,
    /// The columns of all files, read or not.
    titles: Vec<String>,
    machines: Machines,
    /// What each directory counts as a success.
    successes: Vec<Successes>,
    /// Every source so far is a file with columns of times.
    has_only_times: bool,
}

impl<'a> Importer<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            pool: Pool::default(),
            notes: Vec::new(),
            files: Vec::new(),
            titles: Vec::new(),
            machines: Machines::default(),
            successes: Vec::new(),
            has_only_times: true,
        }
    }

    pub fn add_csv(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        // Rows without ids or seeds would not be recognised one by one.
        let digest = blake3::hash(bytes);
        if let Some((_, twin)) = self.files.iter().find(|file| file.0 == digest) {
            self.notes.push(format!("{name} is the same as {twin}; it counts once."));
            return Ok(());
        }
        self.files.push((digest, name.to_owned()));
        let sheet = self.options.open(name, bytes).map_err(Error::Input)?;
        let mut layout =
            Layout::find(&sheet, self.options, &mut self.pool).map_err(Error::Input)?;
        self.has_only_times &= layout.has_times();
        self.titles.extend(sheet.titles.iter().cloned());
        self.pool.next_source();
        sheet.for_each_row(|row| layout.read(row, &mut self.pool)).map_err(Error::Input)?;
        if layout.rows == 0 {
            return Err(Error::Input(format!("{name} has no results; add rows below its header")));
        }
        self.notes.extend(layout.notes(name));
        Ok(())
    }

    /// Adds the trials of a results directory.
    pub fn add_directory(
        &mut self,
        name: &str,
        index: &Index<'_>,
        manifest: &Manifest,
    ) -> Result<()> {
        if index.plan.stop.is_some() {
            let advice = "fixed-sample tests do not hold for it, so use `trialgrid report`";
            return Err(Error::Input(format!("{name} stopped by a rule; {advice}")));
        }
        let dataset = super::gather_with(Breadth::Limited, index, |_, _| Ok(()))?;
        self.machines.of_trials.extend(dataset.machines.of_trials);
        self.machines.add_manifest(manifest);
        self.successes.push(dataset.settings.success);
        self.has_only_times = false;
        let origin = Origin { name, settings: &dataset.settings, parameters: &dataset.parameters };
        self.notes.extend(dataset.notes.iter().map(|note| format!("{name}: {note}")));
        self.pool.next_source();
        for (problem, planned) in
            dataset.problems.into_iter().zip(&index.plan.problems).filter(|entry| !entry.1.repeats)
        {
            self.pool.absorb(origin, problem, planned);
        }
        Ok(())
    }

    pub fn finish(mut self, title: String, mut settings: Settings) -> Result<Dataset> {
        settings.success = self.success()?;
        let parameters = std::mem::take(&mut self.pool.parameters);
        let pooled = self.pool.into_problems(self.options, settings.success);
        let (mut problems, notes) = pooled.map_err(Error::Input)?;
        self.notes.extend(notes);
        self.notes.extend(timing::censor(&mut problems, self.options));
        let directed = self.options.directions.iter().map(|(name, _)| name.clone());
        let by_default =
            (self.has_only_times && self.options.measures.is_empty()).then_some(Clock::Cpu.name());
        if let Some(time) = self.options.time_title().or(by_default).map(str::to_owned) {
            if settings.metrics.is_empty() {
                settings.metrics.extend(directed.filter(|name| *name != time));
                settings.metrics.insert(0, time);
            } else if !settings.metrics.contains(&time) {
                settings.metrics.push(time);
            }
        }
        problems.iter_mut().for_each(|problem| times::add_measures(problem, &settings));
        let notes = declare::apply(&mut problems, &self.titles, self.options, &mut settings);
        self.notes.extend(notes.map_err(Error::Input)?);
        let labels: Vec<&String> =
            problems.iter().flat_map(|p| &p.cells).map(|cell| &cell.label).collect();
        if let Some(name) = settings.baseline.as_ref().filter(|name| !labels.contains(name)) {
            return Err(Error::Input(format!(
                "--baseline: no solver is called `{name}`; {}",
                suggest(name, &labels)
            )));
        }
        let Self { notes, machines, .. } = self;
        let warnings = Vec::new();
        let mut dataset =
            Dataset { title, settings, problems, parameters, machines, notes, warnings };
        dataset.warnings = conditions::warnings(&dataset);
        Ok(dataset)
    }

    /// What the flag says, or else the directories.
    fn success(&self) -> Result<Successes> {
        let first = self.successes.first().copied().unwrap_or_default();
        match self.options.success {
            Some(success) => Ok(success),
            None if self.successes.iter().all(|&own| own == first) => Ok(first),
            None => Err(Error::Input(
                "the directories count different statuses as a success; choose with --successful"
                    .into(),
            )),
        }
    }
}
