//! Which columns of a wide file are solvers, and which one names the instances.

use crate::text::{Column, Sheet, parse_bool};

/// Columns with these titles number the rows.
const ROW_NUMBERS: [&str; 11] = [
    "",
    "unnamed:_0",
    "index",
    "id",
    "row",
    "run",
    "rep",
    "repetition",
    "replicate",
    "trial",
    "fold",
];
pub const INSTANCE_TITLES: [&str; 7] =
    ["dataset", "data_set", "benchmark", "function", "task", "instances", "instance_name"];

pub struct Columns {
    pub instance: Column,
    pub solvers: Vec<(String, Column)>,
    /// The titles of further columns that are empty or hold words, such as remarks.
    pub ignored: Vec<String>,
    /// Every value is a yes or a no.
    pub successes: bool,
}

/// What the cells of a column hold.
#[derive(Clone, Default)]
struct Content {
    first: Option<String>,
    varies: bool,
    has_gaps: bool,
    has_numbers: bool,
    not_only_truths: bool,
}

impl Content {
    fn is_words(&self) -> bool {
        self.not_only_truths && !self.has_numbers
    }
}

fn survey(sheet: &Sheet<'_>) -> Result<Vec<Content>, String> {
    let mut contents = vec![Content::default(); sheet.titles.len()];
    sheet.for_each_row(|row| {
        for (index, content) in contents.iter_mut().enumerate() {
            let Some(cell) = row.value(Some(index)) else {
                content.has_gaps = true;
                continue;
            };
            content.varies |= content.first.get_or_insert_with(|| cell.to_owned()) != cell;
            content.not_only_truths = content.not_only_truths || parse_bool(cell).is_none();
            content.has_numbers = content.has_numbers
                || !cell.contains(char::is_alphabetic)
                || row.number(Some(index)).is_ok();
        }
        Ok(())
    })?;
    Ok(contents)
}

/// Every column of values is a solver, but for those that are `taken` or number the rows.
pub fn columns(sheet: &Sheet<'_>, taken: [Column; 2], instance: Column) -> Result<Columns, String> {
    let contents = survey(sheet)?;
    let titled =
        |index: usize, titles: &[&str]| titles.contains(&Sheet::key(&sheet.titles[index]).as_str());
    let free = (0..contents.len()).filter(|&index| !taken.contains(&Some(index)));
    let is_empty = |index: usize| contents[index].first.is_none();
    let mut filled = free.clone().filter(|&index| !is_empty(index));
    let names_rows = |content: &Content| content.is_words() && content.varies && !content.has_gaps;
    let instance = instance
        .or_else(|| filled.clone().find(|&index| titled(index, &INSTANCE_TITLES)))
        .or_else(|| filled.find(|&index| names_rows(&contents[index])));
    let (ignored, values): (Vec<usize>, Vec<usize>) = free
        .filter(|&index| Some(index) != instance && !titled(index, &ROW_NUMBERS))
        .partition(|&index| is_empty(index) || contents[index].is_words());
    let title = |&index: &usize| sheet.titles[index].clone();
    if values.iter().all(|index| title(index).replace(',', ".").parse::<f64>().is_ok()) {
        return Err(format!(
            "{} has no column of values under a solver's name; --wide needs one for each solver",
            sheet.name()
        ));
    }
    let solver = |index| Ok((title(index), sheet.column(&title(index))?));
    Ok(Columns {
        instance,
        solvers: values.iter().map(solver).collect::<Result<_, String>>()?,
        ignored: ignored.iter().map(title).collect(),
        successes: values.iter().all(|&index| !contents[index].not_only_truths),
    })
}
