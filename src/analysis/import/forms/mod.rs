//! Which form a table has, and so where its trials stand. Flags go first, then the titles that
//! trialgrid itself uses, then what other tools call their columns, and last what the cells show.

mod columns;
mod descriptors;
mod ending;
mod factors;
mod grid;
mod keys;
mod long;
mod metrics;
mod spread;
mod tools;
mod wide;

use self::columns::Columns;
use self::keys::{find_places, find_solver, guess_solver};
use super::layout::{Keys, Layout, Naming};
use super::options::{Options, Purpose, Role, Shape};
use super::sources::Identity;
use super::survey::Content;
use super::{resamples, titles};
use crate::analysis::dataset::Part;
use crate::text::{Sheet, listed};

/// A layout, and how to tell the user of it.
pub struct Recognised {
    pub layout: Layout,
    /// To follow "read as".
    pub form: &'static str,
    /// What is not in a column.
    pub parts: Vec<Part>,
    pub remarks: Vec<String>,
}

impl Recognised {
    fn new(layout: Layout, form: &'static str) -> Self {
        Self { layout, form, parts: Vec::new(), remarks: Vec::new() }
    }

    fn with(mut self, role: &'static str, text: &str) -> Self {
        self.parts.push(Part { role, text: text.to_owned() });
        self
    }
}

pub fn recognise(
    sheet: &Sheet<'_>,
    options: &Options,
    file: &Identity,
) -> Result<Recognised, String> {
    let mut columns = Columns::new(sheet, options)?;
    if columns.contents.iter().all(Content::is_empty) {
        return Err(format!("{} has no results; add rows below its header", sheet.name()));
    }
    let mut found = choose_form(&mut columns, file)?;
    columns.check_titles()?;
    use_name(&mut found, file, options).map_err(|why| format!("{} {why}", sheet.name()))?;
    let keys = &mut found.layout.keys;
    let share_of = |column: usize| {
        resamples::test_share(columns.title(column), columns.contents[column].examples.len())
    };
    keys.test_share = keys.test_share.or(keys.seed.columns().find_map(share_of));
    (found.parts, found.remarks) = (columns.parts(found.parts), columns.remarks);
    Ok(found)
}

/// Gives the trials the seed, the instance or the problem that the name of their file has.
fn use_name(found: &mut Recognised, file: &Identity, options: &Options) -> Result<(), String> {
    let Keys { seed, instance, problem, .. } = &mut found.layout.keys;
    if let Some(number) = file.seed.as_ref().filter(|_| !seed.has_columns()) {
        seed.fixed.clone_from(number);
        found.parts.extend(Part::list(&[("seed", FROM_FILE_NAME)]));
    }
    let Some(role) = options.each_file else { return Ok(()) };
    let naming = if role == Role::Instance { instance } else { problem };
    if naming.column.is_some() {
        return Err(format!(
            "has a column of {}s; remove --each-file, or --ignore that column",
            role.name()
        ));
    }
    naming.fixed.clone_from(&file.solver);
    found.parts.extend(Part::list(&[(role.name(), FROM_FILE_NAME)]));
    Ok(())
}

fn choose_form(columns: &mut Columns<'_>, file: &Identity) -> Result<Recognised, String> {
    let options = columns.options;
    if options.shape == Shape::Unsaid
        && let Some(found) = tools::recognise(columns)?
    {
        return Ok(found);
    }
    let mut keys = Keys { solver: find_solver(columns)?, ..Keys::default() };
    find_places(columns, &mut keys)?;
    let names_values = [Role::Cost, Role::Success, Role::Status, Role::Seconds, Role::Measure]
        .iter()
        .any(|&role| options.flag(role).is_some());
    let is_long = names_values || options.shape == Shape::Unsaid && metrics::are_titled(columns)?;
    let repeats = grid::repeated_columns(columns, file).filter(|_| !is_long);
    if keys.solver.has_columns() {
        return match repeats {
            _ if options.shape != Shape::Unsaid => grid::transposed(columns, keys, file),
            Some(across) => grid::repeated(columns, keys, across, file),
            None if !is_long && grid::may_be_transposed(columns, &keys)? => {
                grid::transposed(columns, keys, file)
            }
            None => long::layout(columns, keys, file),
        };
    }
    let numbers = columns.free(|own| own.is_numbers() || own.is_truths());
    let is_long = is_long || options.shape == Shape::Unsaid && numbers.len() < 2;
    match (options.shape, repeats) {
        (Shape::Transposed, _) => grid::transposed(columns, keys, file),
        (Shape::Unsaid, Some(across)) => {
            keys.solver = Naming::fixed(&file.solver);
            let found = grid::repeated(columns, keys, across, file)?;
            Ok(found.with("solver", FROM_FILE_NAME))
        }
        (Shape::Unsaid, _) if !names_values && let Some(solvers) = wide::by_solver(columns) => {
            Ok(wide::with_metrics(columns, keys, solvers))
        }
        _ if !is_long => wide::layout(columns, keys, file),
        _ => {
            keys.solver = guess_solver(columns, file);
            let is_of_file = !keys.solver.has_columns() && options.purpose == Purpose::Compare;
            if !file.is_one_of_several && !names_values && numbers.len() > 2 && is_of_file {
                let choice = "no column names the solver, so the whole file is taken to be of one";
                let flag = columns.flag("solvers", numbers.iter().copied().take(20));
                columns.remarks.push(other_readings(choice, &[flag]));
            }
            let found = long::layout(columns, keys, file)?;
            Ok(if is_of_file { found.with("solver", FROM_FILE_NAME) } else { found })
        }
    }
}

const FROM_FILE_NAME: &str = "the name of the file";

/// A remark on a `choice` that the file leaves open.
fn other_readings(choice: &str, flags: &[String]) -> String {
    format!("{choice}. For another reading, give {}.", listed(flags, "or"))
}

/// Whether the titles are `0`, `1`, `2`, or `run1`, `run2`; and if so, their common stem.
fn counting_stem<'a>(columns: &Columns<'a>, among: &[usize]) -> Option<&'a str> {
    let (stem, first) =
        titles::numbered(columns.title(*among.first()?)).filter(|own| own.1 <= 1)?;
    let counts = (first..)
        .zip(among)
        .all(|(number, &own)| titles::numbered(columns.title(own)) == Some((stem, number)));
    (counts && among.len() > 1).then_some(stem)
}
