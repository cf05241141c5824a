//! Anybody's results, from CSV files, as a [`Dataset`].

mod declare;
mod layout;
mod lookalike;
mod options;
mod pool;
mod wide;

pub use options::Options;

use self::layout::Layout;
use self::pool::Pool;
use super::dataset::Dataset;
use crate::error::{Error, Result, suggest};
use crate::experiment::Settings;
use crate::store::Index;

/// Collects the rows of several files. A trial that two of them share counts once.
pub struct Importer<'a> {
    options: &'a Options,
    pool: Pool,
    notes: Vec<String>,
    files: Vec<(blake3::Hash, String)>,
    /// The columns of all files, read or not.
    titles: Vec<String>,
}

impl<'a> Importer<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            pool: Pool::default(),
            notes: Vec::new(),
            files: Vec::new(),
            titles: Vec::new(),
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
        let mut layout = Layout::find(&sheet, self.options).map_err(Error::Input)?;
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
    pub fn add_directory(&mut self, name: &str, index: &Index<'_>) -> Result<()> {
        if index.plan.stop.is_some() {
            let advice = "fixed-sample tests do not hold for it, so use `trialgrid report`";
            return Err(Error::Input(format!("{name} stopped by a rule; {advice}")));
        }
        let dataset = super::gather(index, |_, _| Ok(()))?;
        self.notes.extend(dataset.notes.iter().map(|note| format!("{name}: {note}")));
        self.pool.next_source();
        for (problem, planned) in
            dataset.problems.into_iter().zip(&index.plan.problems).filter(|entry| !entry.1.repeats)
        {
            self.pool.absorb(name, problem, planned);
        }
        Ok(())
    }

    pub fn finish(mut self, title: String, mut settings: Settings) -> Result<Dataset> {
        let (mut problems, notes) = self.pool.into_problems(self.options).map_err(Error::Input)?;
        self.notes.extend(notes);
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
        Ok(Dataset { title, settings, problems, notes: self.notes, ..Dataset::default() })
    }
}
