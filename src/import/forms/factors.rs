//! Columns without a role that may be part of the design: a size, a week, a parameter.
//!
//! Rows that differ in such a *factor* are no repetitions of each other. To pool them would
//! average unlike things and multiply the evidence. So a factor gets the role that its title or the
//! structure of the table gives it, and otherwise the user is asked.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use super::columns::Columns;
use super::ending::has_statuses;
use super::keys::likely_solvers;
use super::question::{Flag, Meaning, Refusal, ask, named};
use crate::import::layout::{Keys, Naming};
use crate::import::options::{Role, Shape};
use crate::import::summaries::is_total;
use crate::import::titles::{
    CIRCUMSTANCES, DESCRIPTORS, INSTANCES, PARAMETERS, PERHAPS_SOLVERS, SOLVERS, STEPS, setting,
};
use crate::sorting::StableSort;
use crate::text::{Column, Row};

const MOST_CANDIDATES: usize = 24;
/// Numbers with more different values than this are measurements.
const MOST_NUMERIC_LEVELS: usize = 2_000;
/// A factor with more levels makes instances and not problems, where it can.
const MOST_PROBLEMS: usize = 12;
/// Fewer names than these may as well be those of metrics, or of two sets of data.
const LEAST_INSTANCES: usize = 5;

/// What the form of the table says about its rows.
#[derive(Default)]
pub struct Rows {
    /// Each has the results of several solvers.
    pub is_wide: bool,
    /// The column that names the metric of a row's value.
    pub measure: Column,
    /// A column that must be left for the results.
    pub spared: Column,
}

/// For each row, a hash of some of its cells.
#[derive(Clone, Default)]
struct Marks(Vec<u64>);

impl Marks {
    fn add(&mut self, row: &Row<'_>, columns: &[usize]) {
        let cells = columns.iter().flat_map(|&column| row.text(Some(column)).bytes().chain([0]));
        // FNV-1a.
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.0.push(cells.fold(0xcbf2_9ce4_8422_2325, step));
    }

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

/// The rows as far as the keys tell them apart.
#[derive(Default)]
struct Design {
    solvers: Marks,
    /// The solver, the problem and the instance.
    groups: Marks,
    /// The seed, the repetition and the metric.
    turns: Marks,
}

/// A column that differs between rows of one solver, problem and instance.
struct Factor {
    column: usize,
    levels: usize,
    /// Its values are spread as by a plan.
    is_planned: bool,
    /// Its values mostly come with several solvers.
    is_shared: bool,
    /// Each of its values has several rows of a group.
    has_repetitions: bool,
    /// It tells apart rows with one seed or repetition, so it cannot be ignored.
    parts_repeats: bool,
}

/// Gives each factor its role, or asks for it.
pub fn settle(columns: &mut Columns<'_>, keys: &mut Keys, rows: &Rows) -> Result<(), Refusal> {
    let (mut design, mut candidates) = read(columns, keys, rows)?;
    candidates.stable_sort_by_key(|(column, marks)| {
        (role_by_title(columns, *column, rows).is_none(), marks.distinct())
    });
    let mut doubtful = Vec::new();
    for (column, marks) in candidates {
        let Some(factor) = design.factor(columns, keys, column, &marks) else { continue };
        let role = role_by_title(columns, column, rows)
            .or_else(|| factor.role_by_structure(columns, keys, &design, &doubtful));
        let is_few_names = columns.contents[column].has_words()
            && factor.levels <= MOST_PROBLEMS
            && 2 * factor.levels <= marks.0.len();
        if columns.is(column, STEPS) && (factor.is_planned || rows.is_wide) {
            let doubt = format!(
                "it has a row for each {} of a run, and those are no trials of their own; keep \
                 only the last row of each run",
                columns.sheet.quoted(column)
            );
            let at_each = vec![Flag::role(Role::Problem, keys.problem.columns().chain([column]))];
            return ask(&doubt, Vec::from_iter((!rows.is_wide).then_some(at_each)));
        } else if let Some(role) = role {
            let naming = match role {
                Role::Solver => &mut keys.solver,
                Role::Problem => &mut keys.problem,
                _ => &mut keys.instance,
            };
            columns.join(naming, column, role);
        } else if factor.is_planned || is_few_names {
            doubtful.push(factor);
        } else {
            continue;
        }
        design.groups = design.groups.with(&marks);
        if role == Some(Role::Solver) {
            design.solvers = design.solvers.with(&marks);
        }
    }
    if doubtful.is_empty() { Ok(()) } else { ask_for_roles(columns, keys, &doubtful, rows) }
}

impl Design {
    /// `None` if the column has no bearing on which rows are repetitions of each other.
    fn factor(
        &self,
        columns: &Columns<'_>,
        keys: &Keys,
        column: usize,
        marks: &Marks,
    ) -> Option<Factor> {
        let (rows, refined) = (marks.0.len(), self.groups.with(marks));
        let groups = refined.distinct();
        if groups == self.groups.distinct() {
            return None;
        }
        let (levels, has_turns) = (marks.distinct(), keys.has_turns());
        let [before, after] = [&self.groups, &refined].map(|by| by.with(&self.turns).distinct());
        // A few runs that were made twice are no reason to split a whole file.
        let parts_repeats = has_turns && (4 * (after - before) >= rows || after >= 2 * before);
        if columns.is(column, CIRCUMSTANCES) && !parts_repeats {
            return None;
        }
        let has_repetitions = 2 * groups <= rows;
        let is_shared = 2 * self.solvers.with(marks).distinct() > 3 * levels;
        // Each size may have seeds of its own.
        let goes_with_turns = self.turns.with(marks).distinct() == self.turns.distinct();
        let could_be_planned = match has_turns && before > self.groups.distinct() {
            true => parts_repeats || has_repetitions && goes_with_turns,
            false => has_repetitions || 2 * groups > 3 * levels,
        };
        let is_even = || marks.is_even_within(&self.solvers) || self.is_crossed_with(marks);
        let is_planned = could_be_planned && 2 * levels <= rows && is_even();
        Some(Factor { column, levels, is_planned, is_shared, has_repetitions, parts_repeats })
    }

    /// Whether every value has as many rows of each solver as of any other.
    fn is_crossed_with(&self, marks: &Marks) -> bool {
        let solvers = self.solvers.distinct();
        solvers > 1
            && 10 * self.solvers.with(marks).distinct() >= 9 * solvers * marks.distinct()
            && self.solvers.is_even_within(marks)
    }
}

impl Factor {
    fn role_by_structure(
        &self,
        columns: &Columns<'_>,
        keys: &Keys,
        design: &Design,
        doubtful: &[Self],
    ) -> Option<Role> {
        let has_instance = keys.instance.has_columns();
        if columns.is(self.column, DESCRIPTORS) && self.is_planned {
            let is_few = self.levels <= MOST_PROBLEMS && self.has_repetitions;
            return Some(if has_instance || is_few { Role::Problem } else { Role::Instance });
        }
        // Many names, each with every solver; or a name for each row of a solver's own file.
        let is_crossed = self.is_shared && self.levels >= LEAST_INSTANCES;
        let names_rows = self.levels == design.groups.0.len()
            && !keys.has_turns()
            && !keys.solver.has_columns()
            && columns.has_other_files;
        let is_names = columns.contents[self.column].is_words();
        let is_instance = is_names && (is_crossed && self.is_planned || names_rows);
        (is_instance && !has_instance && doubtful.is_empty()).then_some(Role::Instance)
    }
}

fn role_by_title(columns: &Columns<'_>, column: usize, rows: &Rows) -> Option<Role> {
    let content = &columns.contents[column];
    let is_parameter = columns.is(column, PARAMETERS) || setting(columns.title(column)).is_some();
    let names_solvers = columns.is(column, SOLVERS) || columns.is(column, PERHAPS_SOLVERS);
    if columns.is(column, INSTANCES) && !content.has_fractions() && !content.has_gaps
        || rows.is_wide && columns.is(column, DESCRIPTORS)
    {
        Some(Role::Instance)
    } else {
        let is_of_solver =
            names_solvers && content.is_words() || is_parameter && content.has_few_values();
        (is_of_solver && !rows.is_wide).then_some(Role::Solver)
    }
}

fn ask_for_roles(
    columns: &Columns<'_>,
    keys: &Keys,
    doubtful: &[Factor],
    rows: &Rows,
) -> Result<(), Refusal> {
    let is_names = |factor: &Factor| columns.contents[factor.column].is_words();
    let counts = |factor: &Factor| {
        columns.contents[factor.column].counts_up() && !factor.has_repetitions && !keys.has_turns()
    };
    // Planned numbers are asked about together, and any other column in a question of its own.
    let is_number = |factor: &&Factor| !is_names(factor) && !counts(factor) && factor.is_planned;
    let (first, has_solver) = (&doubtful[0], keys.solver.has_columns());
    let mut asked = vec![first.column];
    asked.extend(
        doubtful[1..].iter().filter(|f| is_number(&first) && is_number(f)).map(|f| f.column),
    );
    asked.sort_unstable();
    let joined = |role, known: &Naming| Flag::role(role, known.columns().chain(asked.clone()));
    let mut readings = Vec::new();
    if !has_solver && columns.options.shape == Shape::Unsaid && !counts(first) {
        readings = likely_solvers(columns);
        let is_setting = readings.is_empty() && (is_names(first) || !rows.is_wide);
        readings.extend(is_setting.then(|| joined(Role::Solver, &keys.solver)));
    }
    readings.extend(counts(first).then(|| joined(Role::Seed, &keys.seed)));
    // A lone file of one solver would have nothing to compare.
    let has_rivals = rows.is_wide || has_solver || columns.has_other_files || readings.is_empty();
    if first.is_planned && has_rivals && (first.is_shared || !has_solver) {
        readings.push(joined(Role::Instance, &keys.instance));
        let is_few = first.levels <= MOST_PROBLEMS && !counts(first);
        readings.extend(is_few.then(|| joined(Role::Problem, &keys.problem)));
    }
    if first.is_planned && has_solver && (first.has_repetitions || !first.is_shared) {
        readings.push(joined(Role::Solver, &keys.solver));
    }
    let is_surely_planned = first.parts_repeats || first.is_planned && is_names(first);
    let may_be_solver = !has_rivals && is_names(first) && doubtful.len() > 1;
    if !(is_surely_planned || counts(first) || may_be_solver) || readings.is_empty() {
        readings.push(Flag(Meaning::Ignored, asked.clone()));
    }
    let doubt =
        format!("its rows differ in {}, whose role is not known", named(columns.sheet, &asked));
    ask(&doubt, readings.into_iter().map(|flag| vec![flag]).collect())
}

/// An `iteration` may count repetitions, or the steps of one run. Results that nearly always move
/// one way from row to row are those of steps.
pub fn check_iterations(columns: &Columns<'_>, keys: &Keys, result: Column) -> Result<(), Refusal> {
    /// Fewer changes all have one sign too easily by chance.
    const LEAST_CHANGES: usize = 12;
    const ROWS_SEEN: usize = 5_000;
    let Some(column) = keys.repetition.filter(|&column| columns.is(column, STEPS)) else {
        return Ok(());
    };
    let group = keys.group();
    let (mut groups, mut latest, mut rises) = (Marks::default(), HashMap::new(), Vec::new());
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
    if rises.len() < LEAST_CHANGES || 10 * up.max(rises.len() - up) < 9 * rises.len() {
        return Ok(());
    }
    let doubt = format!(
        "its results move one way with {}, as the steps of a run do; if they are such steps, keep \
         only the last row of each run",
        columns.sheet.quoted(column)
    );
    ask(&doubt, vec![vec![Flag::role(Role::Seed, [column])]])
}

/// Whether no two rows agree in all of the columns `key`.
pub fn is_unique(columns: &Columns<'_>, key: &[usize]) -> Result<bool, String> {
    let (mut marks, mut seen) = (Marks::default(), HashSet::new());
    columns.sheet.scan(|row| {
        marks.add(row, key);
        let is_new = seen.insert(marks.0[marks.0.len() - 1]);
        Ok(if is_new { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok(seen.len() == marks.0.len())
}

/// Reads the keys, and each column that may be a factor. Stops as soon as none can be any more.
fn read(
    columns: &Columns<'_>,
    keys: &Keys,
    rows: &Rows,
) -> Result<(Design, Vec<(usize, Marks)>), String> {
    let mut free = columns.free(|content| content.varies());
    free.retain(|&column| {
        // A column with a metric's title is a result, whether or not it is compared.
        let is_result = columns.senses[column].is_some() && columns.contents[column].is_numbers();
        Some(column) != rows.spared && !is_result && !has_statuses(columns, column)
    });
    free.stable_sort_by_key(|&column| columns.contents[column].examples.len());
    let mut open: Vec<_> =
        free.into_iter().take(MOST_CANDIDATES).map(|column| (column, Marks::default())).collect();
    let solver: Vec<usize> = keys.solver.columns().collect();
    let group = keys.group();
    let turn: Vec<usize> = keys.seed.columns().chain(keys.repetition).chain(rows.measure).collect();
    let (mut design, mut levels) = (Design::default(), HashMap::<usize, HashSet<u64>>::new());
    columns.sheet.scan(|row| {
        if !is_total(row) {
            design.solvers.add(row, &solver);
            design.groups.add(row, &group);
            design.turns.add(row, &turn);
            open.retain_mut(|(column, marks)| {
                marks.add(row, &[*column]);
                !columns.contents[*column].is_numbers() || {
                    let levels = levels.entry(*column).or_default();
                    levels.extend(marks.0.last());
                    levels.len() <= MOST_NUMERIC_LEVELS
                }
            });
        }
        Ok(if open.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok((design, open))
}
