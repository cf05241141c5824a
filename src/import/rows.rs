//! Reads the rows of a table as trials, once its layout is known.
//!
//! [`read`] adds the trials to the pool, which collects those of all sources. It also counts what
//! was odd, such as missing values and summary rows, and [`RowCounts::notes`] words the warnings. A
//! *long* table has a row for each trial or value, and a *grid* has several trials in each row.

use std::collections::HashMap;

use super::ONLY_PROBLEM;
use super::layout::{Across, GridCells, GridLayout, LongLayout, RowForm, TableLayout};
use super::pool::{ImportedTrial, Seed, TrialPool};
use super::status::ending_in_place_of_time;
use super::summary_rows::{Summaries, is_total};
use super::timing::time_in;
use crate::model::metric::WRITTEN_NAN;
use crate::model::{Status, TrialId};
use crate::text::{CellNumber, Sheet, SheetRow, is_nan, parse_bool, plural};

const MAX_SUMMARIES_NAMED: usize = 10;

/// Counts of what was found while reading a table.
#[derive(Default)]
pub struct RowCounts {
    pub rows: u64,
    /// Results that are missing from the table.
    gaps: u64,
    /// Trials with a value of the first metric.
    measured_first: u64,
    /// Rows with a value of any metric.
    measured: u64,
    infinite: u64,
    /// Cells such as `68.4 ± 7.1`.
    means: u64,
    /// Trials that came to an end, and whose time is left out.
    untimed: u64,
    /// Failed trials whose row holds values all the same.
    valued_crashes: u64,
    /// Trials that are still running or waiting.
    unfinished: u64,
    /// A sentence for each summary row that was left out.
    summaries: Vec<String>,
}

/// Adds all trials of `sheet` to the pool.
pub fn read(
    sheet: &Sheet<'_>,
    layout: &TableLayout,
    pool: &mut TrialPool,
) -> Result<RowCounts, String> {
    let parameters =
        layout.parameters.iter().map(|titled| (pool.parameter(&titled.title), titled.column));
    let parameters = parameters.collect();
    let mut reader =
        RowReader { layout, pool, parameters, values: Vec::new(), counts: RowCounts::default() };
    // These are buffers for names that are put together from several cells.
    let [mut solver, mut problem, mut instance, mut seed] = Default::default();
    let (keys, mut summaries) = (&layout.keys, Summaries::new(&layout.keys));
    let mut draw_counts = HashMap::new();
    sheet.for_each_row(|row| {
        // Each row of scikit-learn's scores is a solver, as in a long table, and a solver may have
        // a name such as `mean`.
        let caption = match &layout.form {
            RowForm::Grid(grid) if grid.cells != GridCells::Scores => summaries.caption(row),
            _ => is_total(row).then(|| row.first()),
        };
        if let Some(caption) = caption {
            reader.counts.note_summary(row, caption);
            return Ok(());
        }
        if let Some((column, wanted)) = keys.only
            && row.number(Some(column))? != Some(wanted)
        {
            return Ok(());
        }
        reader.counts.rows += 1;
        reader.pool.check_size()?;
        let problem = keys.problem.read(row, &mut problem)?;
        let entry = ImportedTrial {
            solver: keys.solver.read(row, &mut solver)?,
            problem: if problem.is_empty() { ONLY_PROBLEM } else { problem },
            instance: keys.instance.read(row, &mut instance)?,
            seed: keys.seed.read_if_there(row, &mut seed).map_or(Seed::None, Seed::Given),
            ..ImportedTrial::default()
        };
        match &layout.form {
            RowForm::Long(long) => reader.read_trial(row, long, entry),
            RowForm::Grid(grid) if grid.cells == GridCells::Scores => {
                // A random search may draw one configuration twice, and gives it the same folds.
                let draws = draw_counts.entry(entry.solver.to_owned()).or_insert(0);
                *draws += 1;
                let again = (*draws > 1).then(|| format!("{} ({draws})", entry.solver));
                let solver = again.as_deref().unwrap_or(entry.solver);
                reader.read_trials(row, grid, ImportedTrial { solver, ..entry })
            }
            RowForm::Grid(grid) => reader.read_trials(row, grid, entry),
        }
    })?;
    Ok(reader.counts)
}

struct RowReader<'a> {
    layout: &'a TableLayout,
    pool: &'a mut TrialPool,
    /// For each parameter, its index in the pool and its column in the table.
    parameters: Vec<(usize, usize)>,
    /// The name and the value of each metric of the current trial. NaN stands for no value.
    values: Vec<(&'a str, f64)>,
    counts: RowCounts,
}

impl RowReader<'_> {
    /// Reads the metrics of one trial from `columns` into `self.values`.
    fn read_values(&mut self, row: &SheetRow<'_>, columns: &[usize]) -> Result<(), String> {
        self.values.clear();
        for (metric, &column) in self.layout.metrics.iter().zip(columns) {
            let advised = |error: String| match ending_in_place_of_time(row.text(Some(column))) {
                Some(_) if matches!(self.layout.form, RowForm::Grid(_)) => {
                    format!("{error}; if the table has running times, give their --limit")
                }
                _ => error,
            };
            let value = match row.figure(Some(column)).map_err(advised)? {
                Some(CellNumber::Plain(value)) => value,
                Some(CellNumber::Mean(mean)) => {
                    self.counts.means += 1;
                    mean
                }
                // This NaN has bits of its own, which mark a lost result and not a missing one.
                None if is_nan(row.text(Some(column))) => WRITTEN_NAN,
                None => f64::NAN,
            };
            self.counts.infinite += u64::from(value.is_infinite());
            self.values.push((&metric.name, value));
        }
        Ok(())
    }

    fn has_values(&self) -> bool {
        self.values.iter().any(|entry| !entry.1.is_nan())
    }

    fn add(&mut self, row: &SheetRow<'_>, entry: &ImportedTrial<'_>) {
        let parameters =
            self.parameters.iter().map(|&(index, column)| (index, row.text(Some(column))));
        self.pool.add(entry, &self.values, parameters);
    }

    /// Reads a row that holds one trial, or one value of a trial. `entry` has its names already.
    fn read_trial(
        &mut self,
        row: &SheetRow<'_>,
        long: &LongLayout,
        mut entry: ImportedTrial<'_>,
    ) -> Result<(), String> {
        let Some(status) = long.outcome.read(row)? else {
            self.counts.unfinished += 1;
            return Ok(());
        };
        entry.id = TrialId::parse(row.text(long.trial));
        entry.status = status;
        self.read_values(row, &long.values)?;
        // The first metric mixes scores and losses here. A loss is negated, so that higher is
        // always better.
        if long.losses.iter().any(|&column| row.number(Some(column)) == Ok(Some(self.values[0].1)))
        {
            self.values[0].1 = -self.values[0].1;
        }
        let says_nan = |column| is_nan(row.text(column));
        let has_nan = long.values.iter().any(|&column| says_nan(Some(column)));
        // A row without values is a crash if it says NaN or has a sign of one, such as an error
        // message. A NaN in a row with one value does not count, since the trial may have values in
        // other rows.
        let has_written_nan = has_nan && long.measure.is_none()
            || [long.times.cpu, long.times.wall].into_iter().any(says_nan);
        let has_crashed = (has_written_nan || row.value(long.outcome.sign_of_crash).is_some())
            && !self.has_values();
        if has_crashed && status == Status::Finished {
            entry.status = Status::Failed;
        }
        // A crashed trial has no result, even if the row holds a zero or the time until the crash.
        // Nor has a pruned trial, whose value comes from an intermediate step.
        if matches!(entry.status, Status::Failed | Status::Pruned) && self.has_values() {
            self.values.iter_mut().for_each(|entry| entry.1 = f64::NAN);
            self.counts.valued_crashes += u64::from(entry.status == Status::Failed);
        }
        entry.evaluations = row.number(long.evaluations)?.unwrap_or(f64::NAN);
        if entry.evaluations < 0.0 || entry.evaluations.is_infinite() {
            return Err(row.error(long.evaluations, "write a count, or leave the cell empty"));
        }
        // The budget and the size only describe the trial, so a cell that is no number is ignored.
        entry.budget = row.number(long.budget).unwrap_or(None);
        entry.maximize = parse_bool(row.text(long.maximize)) == Some(true);
        entry.size = row.number(long.size).unwrap_or(None);
        let has_ended = matches!(entry.status, Status::Finished | Status::Solved);
        let is_unmeasured = self.values.first().is_some_and(|first| first.1.is_nan());
        self.counts.measured_first += u64::from(!is_unmeasured);
        self.counts.measured += u64::from(self.has_values());
        self.counts.gaps += u64::from(is_unmeasured && has_ended && !has_nan);
        if long.times.exist() {
            (entry.seconds, entry.limits) = long.times.read(row)?;
            let is_untimed = entry.seconds.cpu.is_nan() && entry.seconds.wall.is_nan();
            self.counts.untimed += u64::from(is_untimed && has_ended);
        }
        match row.text(long.measure) {
            _ if long.measure.is_none() => self.add(row, &entry),
            "" => return Err(row.error(long.measure, "name the metric, or remove the line")),
            metric => {
                let repetition = row.value(self.layout.keys.repetition);
                self.pool.add_value(&entry, repetition, metric, self.values[0].1)?;
            }
        }
        Ok(())
    }

    /// Reads a row that holds several trials. `of_row` has the names that they share.
    fn read_trials(
        &mut self,
        row: &SheetRow<'_>,
        grid: &GridLayout,
        of_row: ImportedTrial<'_>,
    ) -> Result<(), String> {
        let row_number = self.counts.rows.to_string();
        for group in &grid.groups {
            let mut entry = ImportedTrial { ..of_row };
            match grid.across {
                Across::Solvers => entry.solver = &group.name,
                Across::Instances => entry.instance = &group.name,
                Across::Seeds => entry.seed = Seed::Given(&group.name),
                Across::Repetitions => {}
            }
            // Without a seed, the row itself pairs the solvers' trials.
            if grid.across == Across::Solvers && entry.seed == Seed::None {
                entry.seed = Seed::Row(&row_number);
            }
            let main_column = group.time.or(group.values.first().copied());
            let says_nan = |column| is_nan(row.text(column));
            let has_result = |column| row.value(column).is_some() || says_nan(column);
            let is_filled = || group.values.iter().any(|&column| has_result(Some(column)));
            let cells = group.values.iter().chain(&group.time);
            let status_in_words =
                || cells.map(|&column| row.text(Some(column))).find_map(ending_in_place_of_time);
            self.values.clear();
            match (grid.cells, row.value(main_column)) {
                // A word such as `TO` stands in the place of the time.
                (GridCells::Seconds, _) if let Some(status) = status_in_words() => {
                    entry.status = status
                }
                // A trial without any value has crashed: its cells say NaN, or its scores are
                // empty.
                (GridCells::Scores | GridCells::Values, _)
                    if grid.cells == GridCells::Scores || is_filled() =>
                {
                    self.read_values(row, &group.values)?;
                    if !self.has_values() {
                        entry.status = Status::Failed;
                    }
                }
                (GridCells::Seconds, None) if says_nan(main_column) => {
                    entry.status = Status::Failed
                }
                // Empty cells mean that there was no trial.
                (GridCells::Scores | GridCells::Values, _) | (_, None) => {
                    self.counts.gaps += 1;
                    continue;
                }
                (GridCells::Seconds, Some(_)) => {
                    entry.seconds.cpu = time_in(row, main_column)?;
                    self.read_values(row, &group.values)?;
                }
                (GridCells::Successes, Some(cell)) => {
                    let is_solved = parse_bool(cell) == Some(true);
                    entry.status = if is_solved { Status::Solved } else { Status::Exhausted };
                }
            }
            self.counts.measured_first += 1;
            self.add(row, &entry);
        }
        Ok(())
    }
}

impl RowCounts {
    fn note_summary(&mut self, row: &SheetRow<'_>, caption: &str) {
        if self.summaries.len() < MAX_SUMMARIES_NAMED {
            let place = row.place();
            self.summaries.push(format!("{place} (`{caption}`) is a summary and is left out."));
        }
    }

    /// Returns the warnings about the file `name`.
    pub fn notes(&self, name: &str) -> Vec<String> {
        let mut notes: Vec<String> =
            self.summaries.iter().map(|summary| format!("{name}: {summary}")).collect();
        let mut note = |count: u64, noun: &str, sentence: &str| {
            if count > 0 {
                notes.push(format!("{name} {}", sentence.replace("{}", &plural(count, noun))));
            }
        };
        note(self.infinite, "infinite value", "has {}, which means leave out.");
        note(
            self.means,
            "cell",
            "has a mean and a spread in {}. Each mean counts as one result, and the spreads are \
             not used.",
        );
        note(self.unfinished, "trial", "has {} without an end yet, which the analysis leaves out.");
        // A column that is empty throughout is no sign of crashes.
        if self.measured_first > 0 {
            note(
                self.gaps,
                "value",
                "lacks {}, which the analysis leaves out. If such a trial crashed, give it a row \
                 with the `status` failed, so that it counts against its solver.",
            );
        } else if self.measured == 0 {
            note(
                self.gaps,
                "value",
                "has no value in its column of costs. Name another column with --cost, --higher \
                 or --lower.",
            );
        }
        note(
            self.untimed,
            "time",
            "lacks {}, which the analysis leaves out. If such a trial ran out of time, write the \
             limit there.",
        );
        note(
            self.valued_crashes,
            "failed trial",
            "has values for {}, which count as lost all the same. A trial that ran to its end \
             without success has the `status` exhausted.",
        );
        notes
    }
}
