//! Deals with the leftover columns of an imported table that may be part of the experiment's
//! design, such as a size, a week or a parameter.
//!
//! Rows that differ in such a *factor* are no repetitions of each other. To pool them would average
//! unlike things and overstate the evidence. So [`settle`] gives a factor the role that its title
//! or the table's structure implies, and otherwise asks the user.
//!
//! The *keys* are the columns already known to name the solver, problem, instance and seed. A
//! *group* is the rows of one solver, problem and instance. A *level* is one value of a factor. A
//! factor is *planned* if its levels are spread as evenly as a designed experiment spreads them.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use super::columns::TableColumns;
use super::key_columns::likely_solvers;
use super::outcome_columns::has_statuses;
use super::question::{Flag, FlagKind, NotRead, ask, named};
use crate::import::layout::{KeyColumns, NameColumns};
use crate::import::options::{ColumnRole, TableShape};
use crate::import::summary_rows::is_total;
use crate::import::titles::{
    CIRCUMSTANCES, DESCRIPTORS, INSTANCES, PARAMETERS, PERHAPS_SOLVERS, SOLVERS, STEPS, setting,
};
use crate::sorting::StableSort;
use crate::text::{OptionalColumn, SheetRow};

/// At most this many columns are examined, those with the fewest distinct values.
const MAX_CANDIDATES: usize = 24;
/// A column of numbers with more distinct values than this holds measurements.
const MAX_NUMERIC_LEVELS: usize = 2_000;
/// A factor with more levels makes instances and not problems, where it can.
const MAX_PROBLEMS: usize = 12;
/// A column needs this many names to be taken for instances. Fewer may as well name metrics, or
/// training and test data.
const MIN_INSTANCES: usize = 5;

/// What the form of the table says about its rows.
#[derive(Default)]
pub struct RowStructure {
    /// Each row has the results of several solvers.
    pub is_wide: bool,
    /// The column that names the metric of a row's value.
    pub measure: OptionalColumn,
    /// A column that is no factor, since it is needed for the results.
    pub reserved: OptionalColumn,
}

/// For each row, a hash of some of its cells.
#[derive(Clone, Default)]
struct RowHashes(Vec<u64>);

impl RowHashes {
    /// Appends the hash of the cells of `row` in `columns`.
    fn add(&mut self, row: &SheetRow<'_>, columns: &[usize]) {
        // A zero byte ends each cell, so that `ab`, `c` differs from `a`, `bc`.
        let cells = columns.iter().flat_map(|&column| row.text(Some(column)).bytes().chain([0]));
        // This is the hash function FNV-1a.
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.0.push(cells.fold(0xcbf2_9ce4_8422_2325, step));
    }

    /// Combines two hashes for each row, as if the cells of both had been hashed together.
    fn with(&self, other: &Self) -> Self {
        let join = |(a, b): (&u64, &u64)| (a ^ a >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ b;
        Self(self.0.iter().zip(&other.0).map(join).collect())
    }

    fn distinct(&self) -> usize {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        sorted.dedup();
        sorted.len()
    }

    /// Whether, within each of the `blocks`, four in five values are about as frequent as the most
    /// frequent one. A plan spreads its values so, and a measurement seldom does.
    fn is_even_within(&self, blocks: &Self) -> bool {
        let mut pairs: Vec<_> = blocks.0.iter().zip(&self.0).collect();
        pairs.sort_unstable();
        let (mut even, mut all) = (0, 0);
        for block in pairs.chunk_by(|a, b| a.0 == b.0) {
            let counts = || block.chunk_by(|a, b| a == b).map(<[_]>::len);
            let most = counts().max().unwrap_or(0);
            even += counts().filter(|count| 10 * count >= 9 * most).count();
            all += counts().count();
        }
        5 * even >= 4 * all
    }
}

/// For each row, hashes of its keys, by which rows can be grouped.
#[derive(Default)]
struct RowGroups {
    /// The solver.
    solvers: RowHashes,
    /// The solver, the problem and the instance.
    groups: RowHashes,
    /// The seed, the repetition and the metric.
    repetitions: RowHashes,
}

/// A column that differs between rows of one solver, problem and instance.
struct DesignFactor {
    column: usize,
    levels: usize,
    /// Its values are spread as evenly as a planned experiment spreads them.
    is_planned: bool,
    /// Its values mostly occur with several solvers.
    is_shared: bool,
    /// On average, each of its values has at least two rows in a group.
    has_repetitions: bool,
    /// It tells apart rows with the same group and seed or repetition, so it cannot be ignored.
    separates_duplicates: bool,
}

/// Gives each factor its role and adds it to `keys`, or returns a question about it.
pub fn settle(
    columns: &mut TableColumns<'_>,
    keys: &mut KeyColumns,
    rows: &RowStructure,
) -> Result<(), NotRead> {
    let (mut design, mut candidates) = hash_rows(columns, keys, rows)?;
    // Columns with known titles come first, and then those with few levels. Each factor refines the
    // groups against which the next column is judged.
    candidates.stable_sort_by_key(|(column, hashes)| {
        (role_by_title(columns, *column, rows).is_none(), hashes.distinct())
    });
    let mut doubtful = Vec::new();
    for (column, hashes) in candidates {
        let Some(factor) = design.factor(columns, keys, column, &hashes) else { continue };
        let role = role_by_title(columns, column, rows)
            .or_else(|| factor.role_by_structure(columns, keys, &design, &doubtful));
        let has_few_names = columns.profiles[column].has_words()
            && factor.levels <= MAX_PROBLEMS
            && 2 * factor.levels <= hashes.0.len();
        if columns.has_title_in(column, STEPS) && (factor.is_planned || rows.is_wide) {
            let doubt = format!(
                "it has a row for each {} of a run, and those are no trials of their own; keep \
                 only the last row of each run",
                columns.sheet.quoted(column)
            );
            let at_each =
                vec![Flag::role(ColumnRole::Problem, keys.problem.columns().chain([column]))];
            return ask(&doubt, Vec::from_iter((!rows.is_wide).then_some(at_each)));
        } else if let Some(role) = role {
            let naming = match role {
                ColumnRole::Solver => &mut keys.solver,
                ColumnRole::Problem => &mut keys.problem,
                _ => &mut keys.instance,
            };
            columns.join(naming, column, role);
        } else if factor.is_planned || has_few_names {
            doubtful.push(factor);
        } else {
            continue;
        }
        design.groups = design.groups.with(&hashes);
        if role == Some(ColumnRole::Solver) {
            design.solvers = design.solvers.with(&hashes);
        }
    }
    if doubtful.is_empty() { Ok(()) } else { ask_for_roles(columns, keys, &doubtful, rows) }
}

impl RowGroups {
    /// Describes `column`, whose cells have these `hashes`, as a factor. Returns `None` if it has
    /// no bearing on which rows are repetitions of each other.
    fn factor(
        &self,
        columns: &TableColumns<'_>,
        keys: &KeyColumns,
        column: usize,
        hashes: &RowHashes,
    ) -> Option<DesignFactor> {
        let (rows, refined) = (hashes.0.len(), self.groups.with(hashes));
        let groups = refined.distinct();
        // A column that is constant within each group splits none.
        if groups == self.groups.distinct() {
            return None;
        }
        let (levels, numbers_repetitions) = (hashes.distinct(), keys.numbers_repetitions());
        // These count the different combinations of group and repetition, without and with the
        // column.
        let [before, after] =
            [&self.groups, &refined].map(|by| by.with(&self.repetitions).distinct());
        // A few runs that were made twice are no reason to split a whole file. The column must tell
        // apart a quarter of all rows, or double the combinations.
        let separates_duplicates =
            numbers_repetitions && (4 * (after - before) >= rows || after >= 2 * before);
        // Titles such as `host` say where or when a trial ran.
        if columns.has_title_in(column, CIRCUMSTANCES) && !separates_duplicates {
            return None;
        }
        let has_repetitions = 2 * groups <= rows;
        // On average, a level occurs with more than 1.5 solvers.
        let is_shared = 2 * self.solvers.with(hashes).distinct() > 3 * levels;
        // The seed may determine the level, as when each size has seeds of its own.
        let follows_from_seed =
            self.repetitions.with(hashes).distinct() == self.repetitions.distinct();
        // If groups have numbered repetitions already, a column that varies in them is a
        // measurement, unless it separates duplicates or follows from the seed. Otherwise a level
        // must have repetitions, or occur in more than 1.5 groups on average.
        let could_be_planned = match numbers_repetitions && before > self.groups.distinct() {
            true => separates_duplicates || has_repetitions && follows_from_seed,
            false => has_repetitions || 2 * groups > 3 * levels,
        };
        let is_even = || hashes.is_even_within(&self.solvers) || self.is_crossed_with(hashes);
        let is_planned = could_be_planned && 2 * levels <= rows && is_even();
        Some(DesignFactor {
            column,
            levels,
            is_planned,
            is_shared,
            has_repetitions,
            separates_duplicates,
        })
    }

    /// Whether nearly every value occurs with every solver, and about equally often with each.
    fn is_crossed_with(&self, hashes: &RowHashes) -> bool {
        let solvers = self.solvers.distinct();
        solvers > 1
            && 10 * self.solvers.with(hashes).distinct() >= 9 * solvers * hashes.distinct()
            && self.solvers.is_even_within(hashes)
    }
}

impl DesignFactor {
    fn holds_names(&self, columns: &TableColumns<'_>) -> bool {
        columns.profiles[self.column].is_words()
    }

    /// Whether the factor may number the runs: it counts up, and no other column numbers them.
    fn counts_runs(&self, columns: &TableColumns<'_>, keys: &KeyColumns) -> bool {
        columns.profiles[self.column].counts_up()
            && !self.has_repetitions
            && !keys.numbers_repetitions()
    }

    /// Returns the role that the factor's values make certain. `doubtful` are the earlier factors
    /// whose roles are not known.
    fn role_by_structure(
        &self,
        columns: &TableColumns<'_>,
        keys: &KeyColumns,
        design: &RowGroups,
        doubtful: &[Self],
    ) -> Option<ColumnRole> {
        let has_instance = keys.instance.has_columns();
        // Titles such as `size` describe an instance.
        if columns.has_title_in(self.column, DESCRIPTORS) && self.is_planned {
            let is_few = self.levels <= MAX_PROBLEMS && self.has_repetitions;
            return Some(if has_instance || is_few {
                ColumnRole::Problem
            } else {
                ColumnRole::Instance
            });
        }
        // Instances show as many names that each occur with every solver, or as a different name in
        // each row of a file that holds one solver.
        let is_crossed = self.is_shared && self.levels >= MIN_INSTANCES;
        let names_rows = self.levels == design.groups.0.len()
            && !keys.numbers_repetitions()
            && !keys.solver.has_columns()
            && columns.has_other_files;
        let is_names = columns.profiles[self.column].is_words();
        let is_instance = is_names && (is_crossed && self.is_planned || names_rows);
        (is_instance && !has_instance && doubtful.is_empty()).then_some(ColumnRole::Instance)
    }
}

/// Returns the role that a column's title makes certain. A parameter becomes part of the solver.
fn role_by_title(
    columns: &TableColumns<'_>,
    column: usize,
    rows: &RowStructure,
) -> Option<ColumnRole> {
    let profile = &columns.profiles[column];
    let is_parameter =
        columns.has_title_in(column, PARAMETERS) || setting(columns.title(column)).is_some();
    let names_solvers =
        columns.has_title_in(column, SOLVERS) || columns.has_title_in(column, PERHAPS_SOLVERS);
    if columns.has_title_in(column, INSTANCES) && !profile.has_fractions() && !profile.has_gaps
        || rows.is_wide && columns.has_title_in(column, DESCRIPTORS)
    {
        Some(ColumnRole::Instance)
    } else {
        let is_of_solver =
            names_solvers && profile.is_words() || is_parameter && profile.has_few_values();
        (is_of_solver && !rows.is_wide).then_some(ColumnRole::Solver)
    }
}

/// Asks what the first of the `doubtful` factors is. The others come up in later questions.
fn ask_for_roles(
    columns: &TableColumns<'_>,
    keys: &KeyColumns,
    doubtful: &[DesignFactor],
    rows: &RowStructure,
) -> Result<(), NotRead> {
    let asked = columns_to_ask_about(columns, keys, doubtful);
    let readings = likely_roles(columns, keys, doubtful, rows, &asked);
    let doubt =
        format!("its rows differ in {}, whose role is not known", named(columns.sheet, &asked));
    ask(&doubt, readings.into_iter().map(|flag| vec![flag]).collect())
}

/// Returns the columns of one question. Planned numbers are asked about together, and any other
/// column in a question of its own.
fn columns_to_ask_about(
    columns: &TableColumns<'_>,
    keys: &KeyColumns,
    doubtful: &[DesignFactor],
) -> Vec<usize> {
    let is_planned_number = |factor: &&DesignFactor| {
        factor.is_planned && !factor.holds_names(columns) && !factor.counts_runs(columns, keys)
    };
    if !is_planned_number(&&doubtful[0]) {
        return vec![doubtful[0].column];
    }
    let mut asked = Vec::from_iter(doubtful.iter().filter(is_planned_number).map(|f| f.column));
    asked.sort_unstable();
    asked
}

/// Returns a flag for each likely role of the `asked` columns, judging by the first factor.
fn likely_roles(
    columns: &TableColumns<'_>,
    keys: &KeyColumns,
    doubtful: &[DesignFactor],
    rows: &RowStructure,
    asked: &[usize],
) -> Vec<Flag> {
    let (first, has_solver) = (&doubtful[0], keys.solver.has_columns());
    let (holds_names, counts_runs) = (first.holds_names(columns), first.counts_runs(columns, keys));
    // A proposed flag repeats the columns that have the role already.
    let joined =
        |role, known: &NameColumns| Flag::role(role, known.columns().chain(asked.to_vec()));
    // The readings are, in this order: a solver where none is known, a seed, an instance or a
    // problem, a setting of the known solver, and nothing of importance.
    let mut flags = Vec::new();
    if !has_solver && columns.options.shape == TableShape::Unspecified && !counts_runs {
        flags = likely_solvers(columns);
        let is_setting = flags.is_empty() && (holds_names || !rows.is_wide);
        flags.extend(is_setting.then(|| joined(ColumnRole::Solver, &keys.solver)));
    }
    flags.extend(counts_runs.then(|| joined(ColumnRole::Seed, &keys.seed)));
    // A lone file of one solver would have nothing to compare.
    let has_rivals = rows.is_wide || has_solver || columns.has_other_files || flags.is_empty();
    if first.is_planned && has_rivals && (first.is_shared || !has_solver) {
        flags.push(joined(ColumnRole::Instance, &keys.instance));
        let is_few = first.levels <= MAX_PROBLEMS && !counts_runs;
        flags.extend(is_few.then(|| joined(ColumnRole::Problem, &keys.problem)));
    }
    if first.is_planned && has_solver && (first.has_repetitions || !first.is_shared) {
        flags.push(joined(ColumnRole::Solver, &keys.solver));
    }
    let is_surely_planned = first.separates_duplicates || first.is_planned && holds_names;
    let may_be_solver = !has_rivals && holds_names && doubtful.len() > 1;
    if !(is_surely_planned || counts_runs || may_be_solver) || flags.is_empty() {
        flags.push(Flag(FlagKind::Ignored, asked.to_vec()));
    }
    flags
}

/// Asks whether a column such as `iteration` counts repetitions or the steps of one run. It does so
/// if the values in `result` nearly always move one way from row to row, as those of steps do.
pub fn check_iterations(
    columns: &TableColumns<'_>,
    keys: &KeyColumns,
    result: OptionalColumn,
) -> Result<(), NotRead> {
    /// Fewer changes all have one sign too easily by chance.
    const MIN_CHANGES: usize = 12;
    const ROWS_SEEN: usize = 5_000;
    let Some(column) = keys.repetition.filter(|&column| columns.has_title_in(column, STEPS)) else {
        return Ok(());
    };
    let group = keys.group();
    let (mut groups, mut latest, mut rises) = (RowHashes::default(), HashMap::new(), Vec::new());
    columns.sheet.scan(|row| {
        groups.add(row, &group);
        if let Ok(Some(value)) = row.number(result) {
            let before = latest.insert(groups.0[groups.0.len() - 1], value);
            rises.extend(before.filter(|&before| before != value).map(|before| value > before));
        }
        Ok(if groups.0.len() < ROWS_SEEN {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    })?;
    let up = rises.iter().filter(|&&rises| rises).count();
    // The question is asked only if nine in ten changes have the same sign.
    if rises.len() < MIN_CHANGES || 10 * up.max(rises.len() - up) < 9 * rises.len() {
        return Ok(());
    }
    let doubt = format!(
        "its results move one way with {}, as the steps of a run do; if they are such steps, keep \
         only the last row of each run",
        columns.sheet.quoted(column)
    );
    ask(&doubt, vec![vec![Flag::role(ColumnRole::Seed, [column])]])
}

/// Whether no two rows agree in all of the columns `key`.
pub fn is_unique(columns: &TableColumns<'_>, key: &[usize]) -> Result<bool, String> {
    let (mut hashes, mut seen) = (RowHashes::default(), HashSet::new());
    columns.sheet.scan(|row| {
        hashes.add(row, key);
        let is_new = seen.insert(hashes.0[hashes.0.len() - 1]);
        Ok(if is_new { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok(seen.len() == hashes.0.len())
}

/// Hashes the keys of each row, and the cells of each column that may be a factor. Stops early once
/// all those columns have turned out to be measurements.
fn hash_rows(
    columns: &TableColumns<'_>,
    keys: &KeyColumns,
    rows: &RowStructure,
) -> Result<(RowGroups, Vec<(usize, RowHashes)>), String> {
    let mut free = columns.free(|profile| profile.varies());
    free.retain(|&column| {
        // A column with a metric's title is a result, whether or not it is compared.
        let is_result =
            columns.title_meanings[column].is_some() && columns.profiles[column].is_numbers();
        Some(column) != rows.reserved && !is_result && !has_statuses(columns, column)
    });
    free.stable_sort_by_key(|&column| columns.profiles[column].examples.len());
    let mut candidates: Vec<_> = free
        .into_iter()
        .take(MAX_CANDIDATES)
        .map(|column| (column, RowHashes::default()))
        .collect();
    let solver: Vec<usize> = keys.solver.columns().collect();
    let group = keys.group();
    let repetition: Vec<usize> =
        keys.seed.columns().chain(keys.repetition).chain(rows.measure).collect();
    let (mut design, mut levels) = (RowGroups::default(), HashMap::<usize, HashSet<u64>>::new());
    columns.sheet.scan(|row| {
        if !is_total(row) {
            design.solvers.add(row, &solver);
            design.groups.add(row, &group);
            design.repetitions.add(row, &repetition);
            candidates.retain_mut(|(column, hashes)| {
                hashes.add(row, &[*column]);
                !columns.profiles[*column].is_numbers() || {
                    let levels = levels.entry(*column).or_default();
                    levels.extend(hashes.0.last());
                    levels.len() <= MAX_NUMERIC_LEVELS
                }
            });
        }
        Ok(if candidates.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok((design, candidates))
}
