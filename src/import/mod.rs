//! Reads results from any tool into a [`Dataset`], for `trialgrid compare` and `trialgrid diff`.
//!
//! The input is files, folders and results directories, with the user's flags. The output is the
//! same kind of data set that the store gives for trialgrid's own runs: problems, each with a
//! *cell* for each solver that holds the solver's trials. Where a table can be read in several
//! ways, the import fails with a question and does not guess.
//!
//! Start with [`Importer`] in this file. A table passes through these parts, in this order:
//!
//! - `sources` turns the paths on the command line into files and folders to read.
//! - `file_formats` turns the bytes of a file (CSV, JSON, a workbook and so on) into a table.
//! - `survey` finds out what kind of values each column holds.
//! - `table_shapes` works out which columns hold solvers, instances and results, or asks.
//! - `layout` describes the outcome, and `rows` reads the trials by it.
//! - `pool` collects the trials of all sources, and counts shared ones once.
//! - `declarations` and `directions` settle which metrics are compared, and which way is better.
//!
//! These parts support those steps:
//!
//! - `benchmarks`, `hyperfine` and `ioh` read tools whose files hold more than a plain table.
//! - `options` holds the flags, and `titles` the column titles that are known.
//! - `status`, `timing` and `resamples` interpret statuses, running times and folds.
//! - `summary_rows`, `duplicate_rows` and `lookalike` spot rows and names that need a warning.

mod benchmarks;
mod declarations;
mod directions;
mod duplicate_rows;
mod file_formats;
mod hyperfine;
mod ioh;
mod layout;
mod lookalike;
mod options;
mod pool;
mod resamples;
mod rows;
mod sources;
mod status;
mod summary_rows;
mod survey;
mod table_shapes;
mod timing;
mod titles;

use std::path::{Path, PathBuf};

pub use ioh::Supplement;
pub use options::{ColumnRole, ImportOptions, ImportPurpose, TableShape};
pub use pool::split_label;
pub use sources::{FileNameParts, ResultSource, ResultSources};

use self::benchmarks::Suite;
use self::declarations::Declarations;
use self::file_formats::{FileContent, FileTable, benchexec};
use self::layout::RowForm;
use self::pool::{SourceDirectory, TrialPool};
use crate::analysis::conditions::{self, Machines};
use crate::analysis::dataset::{Dataset, DiffSide, Interpretation, SourceRole};
use crate::analysis::{MetricLimit, gather_with};
use crate::error::{Error, Result, suggest};
use crate::experiment::{AnalysisSettings, read_limited};
use crate::model::Clock;
use crate::store::{Index, Manifest};
use crate::text::{plural, unpack};

/// The name of the problem where the results name none.
pub const ONLY_PROBLEM: &str = "all";
const MAX_BYTES: u64 = 4 << 30;

/// Reads a file of results, unless it is larger than 4 GiB.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    read_limited(path, MAX_BYTES).map_err(|error| Error::reading(path, &error))
}

/// Collects the trials of several sources. A trial that two of them share counts once.
pub struct Importer<'a> {
    options: &'a ImportOptions,
    pool: TrialPool,
    declarations: Declarations,
    /// How each source was read, for the output. Sources that were read alike share an entry.
    interpretations: Vec<Interpretation>,
    /// Warnings for the user.
    pub notes: Vec<String>,
    /// The digest and the name of each file so far, to recognise a file that is given twice.
    files: Vec<(blake3::Hash, String)>,
    /// The machines on which the trials of results directories ran.
    machines: Machines,
}

impl<'a> Importer<'a> {
    pub fn new(options: &'a ImportOptions) -> Self {
        Self {
            options,
            pool: TrialPool::default(),
            declarations: Declarations::default(),
            interpretations: Vec::new(),
            notes: Vec::new(),
            files: Vec::new(),
            machines: Machines::default(),
        }
    }

    /// Starts the old or the new side of a diff. The trials that follow are kept apart from the
    /// earlier ones. Both sides share one pool, so that they number instances and seeds alike.
    pub fn begin_side(&mut self, side: DiffSide) {
        self.pool.begin_side(side);
        self.files.clear();
    }

    /// Adds the trials of a file in any format, and returns the digest of its `bytes`.
    pub fn add_file(
        &mut self,
        path: &Path,
        bytes: &[u8],
        name_parts: &FileNameParts,
    ) -> Result<blake3::Hash> {
        let name = path.display().to_string();
        // A file that is given twice is recognised as a whole, since rows without ids or seeds
        // cannot be recognised one by one.
        let digest = blake3::hash(bytes);
        let twin = self.files.iter().find(|file| file.0 == digest).map(|file| file.1.clone());
        self.files.push((digest, name.clone()));
        let bytes = unpack(bytes).map_err(|why| Error::Input(format!("{name}: {why}")))?;
        let (content, remark) =
            file_formats::open(&name, &bytes, self.options).map_err(Error::Input)?;
        self.notes.extend(remark.map(|remark| format!("{name} {remark}")));
        match (content, twin) {
            (FileContent::Table(table), twin) => {
                self.add_table(&table, name_parts, twin).map_err(Error::Input)?
            }
            (_, Some(twin)) => self.note_twin(&name, &twin),
            (FileContent::Hyperfine(text), None) => {
                self.add_hyperfine(&name, &text).map_err(Error::Input)?
            }
            (FileContent::Benchmarks(suite), None) => {
                self.add_suite(&name, &suite, name_parts).map_err(Error::Input)?
            }
            (FileContent::Ioh, None) => self.add_ioh(&name, &[path.to_owned()])?,
        }
        Ok(digest)
    }

    fn note_twin(&mut self, name: &str, twin: &str) {
        self.notes.push(format!("{name} is the same as {twin}; it counts once."));
    }

    /// Adds the trials of a table. `twin` is the name of an earlier file with the same bytes.
    fn add_table(
        &mut self,
        table: &FileTable<'_>,
        name_parts: &FileNameParts,
        twin: Option<String>,
    ) -> Result<(), String> {
        let (sheet, name) = (&table.sheet, table.sheet.name());
        let mut options = self.options.clone();
        let names_results =
            !options.measures.is_empty() || options.flag(ColumnRole::Seconds).is_some();
        // BenchExec's tables are compared by their CPU time, unless flags name other results.
        if table.format.as_deref() == Some(benchexec::FORMAT) && !names_results {
            options.columns.push((ColumnRole::Seconds, benchexec::TIME.to_owned()));
        }
        let recognised = table_shapes::recognise(sheet, &options, name_parts)?;
        if let RowForm::Grid(grid) = &recognised.layout.form
            && sheet.lines() * grid.groups.len() > file_formats::MAX_LINES
        {
            return Err(file_formats::too_large(name));
        }
        // Two solvers, each in a file of its own, may well have the same results. So a twin is
        // dropped only if it is the very same path, or if the solver is not named after the file.
        if let Some(twin) = twin
            .filter(|twin| twin == name || recognised.layout.keys.solver.fixed != name_parts.solver)
        {
            self.note_twin(name, &twin);
            return Ok(());
        }
        self.pool.begin_source(name);
        self.declarations.add_layout(&recognised.layout, sheet, self.options);
        self.pool.add_meanings(recognised.layout.metrics.iter().cloned());
        let counts = rows::read(sheet, &recognised.layout, &mut self.pool)?;
        if counts.rows == 0 {
            return Err(format!("{name} has no results; add rows below its header"));
        }
        let remarks = table.remark.iter().chain(&recognised.remarks);
        self.notes.extend(remarks.map(|remark| format!("{name}: {remark}")));
        self.notes.extend(counts.notes(name));
        if self.pool.repeats_seeds() {
            self.notes.extend(duplicate_rows::note(sheet, &recognised.layout)?);
        }
        let format = table.format.iter().map(|format| format!("{format}, ")).collect::<String>();
        self.record_reading(
            name,
            format + &plural(counts.rows, "row"),
            recognised.form,
            recognised.parts,
        );
        Ok(())
    }

    fn add_suite(&mut self, name: &str, suite: &Suite, file: &FileNameParts) -> Result<(), String> {
        self.pool.begin_source(name);
        let added = suite.add_to(name, &mut self.pool, self.options, file)?;
        self.notes.extend(added.remarks.iter().map(|remark| format!("{name}: {remark}")));
        self.declarations.add_suite(added.by_mean);
        self.record_reading(name, added.extent, suite.form, added.parts);
        Ok(())
    }

    fn add_hyperfine(&mut self, name: &str, text: &str) -> Result<(), String> {
        let title = self.options.sole_metric().unwrap_or(Clock::Wall.name().to_owned());
        self.pool.begin_source(name);
        let accepted = &self.options.exit_codes;
        let (parts, note) = hyperfine::read(name, text, &title, accepted, &mut self.pool)?;
        self.notes.extend(note);
        self.declarations.time.get_or_insert(title);
        self.record_reading(name, "JSON".to_owned(), "results of hyperfine", parts);
        Ok(())
    }

    /// Adds IOHprofiler data. `name` is the folder that holds the files `descriptions`, or the path
    /// of the only such file.
    pub fn add_ioh(&mut self, name: &str, descriptions: &[PathBuf]) -> Result<()> {
        self.pool.begin_source(name);
        let summary = ioh::read(name, descriptions, &mut self.pool)?;
        self.notes.extend(summary.notes);
        self.declarations.add_traces(summary.settings);
        self.record_reading(name, plural(summary.runs, "run"), "IOHprofiler data", summary.parts);
        Ok(())
    }

    /// Adds the trials of a results directory, or those of one git `revision` in it.
    pub fn add_directory(
        &mut self,
        name: &str,
        index: &Index<'_>,
        manifest: &Manifest,
        revision: Option<&str>,
    ) -> Result<()> {
        // A sweep that stops as soon as its results look decided would bias the ordinary tests.
        if index.plan.stop.is_some() && !index.plan.has_fixed_turns() {
            let advice = match index.plan.runs_one_at_a_time() {
                true => {
                    "fixed-sample tests do not hold for it, so give `trialgrid time` a number of --trials"
                }
                false => "fixed-sample tests do not hold for it, so use `trialgrid report`",
            };
            return Err(Error::Input(format!("{name} stopped by a rule; {advice}")));
        }
        let dataset = gather_with(MetricLimit::Limited, index)?;
        self.machines.of_trials.extend(dataset.machines.of_trials);
        self.machines.add_manifest(manifest);
        self.declarations.add_directory(&dataset.settings, self.options);
        let origin = SourceDirectory {
            name,
            settings: &dataset.settings,
            parameters: &dataset.parameters,
            revision,
        };
        self.notes.extend(dataset.notes.iter().map(|note| format!("{name}: {note}")));
        self.pool.begin_directory(name);
        // A problem that `repeats` an earlier one has the very same trials, and is skipped.
        for (problem, planned) in dataset
            .problems
            .into_iter()
            .zip(&index.plan.problems)
            .filter(|entry| !entry.1.is_duplicate)
        {
            self.pool.add_problem(origin, problem, planned);
        }
        let is_read = |&slot: &usize| {
            index.has(slot)
                && revision.is_none_or(|_| index.trial(slot).0.solver.revision() == revision)
        };
        self.record_reading(
            name,
            plural((0..index.slots()).filter(is_read).count(), "trial"),
            "results of trialgrid",
            Vec::new(),
        );
        Ok(())
    }

    /// Records how a source was read. `extent` is its size, such as "12 rows".
    fn record_reading(
        &mut self,
        name: &str,
        extent: String,
        form: &'static str,
        parts: Vec<SourceRole>,
    ) {
        let source = format!("{name} ({extent})");
        let mut known = self.interpretations.iter_mut();
        match known.find(|earlier| earlier.form == form && earlier.parts == parts) {
            Some(alike) => alike.sources.push(source),
            None => {
                self.interpretations.push(Interpretation { sources: vec![source], form, parts })
            }
        }
    }

    /// Builds the data set from all sources. `settings` are the analysis settings from the flags.
    pub fn finish(self, title: String, mut settings: AnalysisSettings) -> Result<Dataset> {
        let Self {
            options, mut pool, mut declarations, interpretations, mut notes, machines, ..
        } = self;
        declarations.complete(&mut settings, options).map_err(Error::Input)?;
        let parameters = std::mem::take(&mut pool.parameters);
        declarations.found = pool.meanings().to_vec();
        let (mut problems, pool_notes) =
            pool.into_problems(options, settings.success).map_err(Error::Input)?;
        notes.extend(pool_notes);
        notes.extend(
            declarations.apply(&mut problems, options, &mut settings).map_err(Error::Input)?,
        );
        let labels: Vec<&String> =
            problems.iter().flat_map(|p| &p.cells).map(|cell| &cell.label).collect();
        if let Some(name) = settings.baseline.as_ref().filter(|name| !labels.contains(name)) {
            return Err(Error::Input(format!(
                "--baseline: no solver is called `{name}`; {}",
                suggest(name, &labels)
            )));
        }
        let warnings = Vec::new();
        let mut dataset = Dataset {
            tuning: None,
            title,
            settings,
            problems,
            parameters,
            machines,
            interpretations,
            notes,
            warnings,
        };
        dataset.warnings = conditions::warnings(&dataset);
        Ok(dataset)
    }
}
