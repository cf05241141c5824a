//! Reduces a table to the columns that the user has chosen, in the chosen order.
//!
//! The columns that name a row always stay. A *block* is a number with its interval, or a group of
//! columns under one solver's name. No choice removes a mark that qualifies a number.

use std::collections::HashSet;
use std::ops::Range;

use crate::experiment::{ColumnChoice, INTERVALS};
use crate::model::metric::GAP;
use crate::report::table_layout::{ColumnContent, ColumnPriority, DAGGER, ReportTable};

/// Applies the choice for this kind of table, if there is one. A table that has none of the chosen
/// columns stays whole.
pub fn choose(mut table: ReportTable, choices: &[ColumnChoice]) -> ReportTable {
    let Some(choice) = choices.iter().find(|choice| choice.table == table.kind) else {
        return table;
    };
    let position = |name: &str| choice.columns.iter().position(|chosen| chosen == name);
    // Parameters name the rows, and so come before all that is chosen.
    let places: Vec<Option<usize>> = (table.columns.iter())
        .map(|column| match column.priority {
            ColumnPriority::Parameter => Some(0),
            _ => position(&column.name).map(|position| position + 1),
        })
        .collect();
    if !places[table.keys..].iter().any(|&place| place > Some(0)) {
        return table;
    }
    let mut blocks: Vec<(Option<usize>, usize, Vec<usize>)> = Vec::new();
    for (number, block) in table.blocks().into_iter().enumerate() {
        let is_group = !table.columns[block.start].group.is_empty();
        let mut kept = kept_columns(&table, block.clone(), &places);
        if is_group && !kept.contains(&block.start) {
            keep_marks(&mut table, block.start, &mut kept);
        }
        // Groups keep their order, as each belongs to a solver.
        let place = places[block.start].filter(|_| !is_group);
        blocks.extend((!kept.is_empty()).then_some((place, number, kept)));
    }
    blocks.sort_unstable();
    for row in &mut table.summary_rows {
        row.texts = blocks.iter().map(|(_, number, _)| row.texts[*number].clone()).collect();
    }
    let mut kept: Vec<usize> =
        (0..table.keys).chain(blocks.into_iter().flat_map(|(_, _, kept)| kept)).collect();
    if position(INTERVALS).is_none() {
        remove_intervals(&mut table, &mut kept);
    }
    with_columns(table, &kept)
}

/// The chosen columns of `block` in the chosen order, each followed by its annotation.
fn kept_columns(table: &ReportTable, block: Range<usize>, places: &[Option<usize>]) -> Vec<usize> {
    let owner = |index: usize| match table.columns[index].content {
        ColumnContent::Annotation => index - 1,
        ColumnContent::Number | ColumnContent::Text => index,
    };
    let mut kept: Vec<usize> = block.filter(|&index| places[owner(index)].is_some()).collect();
    kept.sort_unstable_by_key(|&index| (places[owner(index)], index));
    kept
}

/// The `first` column of a group has the bold type, the daggers and the stars that the caption
/// explains. They hold for the gap too, and move there if it is kept. Otherwise the column stays.
fn keep_marks(table: &mut ReportTable, first: usize, kept: &mut Vec<usize>) {
    let gap = kept.iter().copied().find(|&index| table.columns[index].name == GAP);
    let Some(gap) = gap.filter(|&gap| table.rows.iter().all(|row| !row[gap].is_empty())) else {
        return kept.insert(0, first);
    };
    for (number, row) in table.rows.iter_mut().enumerate() {
        let marks = row[first][row[first].trim_end_matches([DAGGER, '*']).len()..].to_owned();
        row[gap] += &marks;
        if table.bold.remove(&(number, first)) {
            table.bold.insert((number, gap));
        }
    }
}

/// Removes the intervals from the annotations, but not a remark such as `on 10 of 30 instances`.
fn remove_intervals(table: &mut ReportTable, kept: &mut Vec<usize>) {
    table.interval_note.clear();
    kept.retain(|&index| {
        if table.columns[index].content != ColumnContent::Annotation {
            return true;
        }
        for row in &mut table.rows {
            row[index] = row[index].rsplit(']').next().unwrap_or_default().trim().to_owned();
        }
        table.rows.iter().any(|row| !row[index].is_empty())
    });
}

/// The table with only the `kept` columns, and without the sentences that explain the others.
fn with_columns(mut table: ReportTable, kept: &[usize]) -> ReportTable {
    let needed: HashSet<&str> =
        kept.iter().map(|&index| table.columns[index].explanation.as_str()).collect();
    for column in table.columns.iter().filter(|column| !column.explanation.is_empty()) {
        if !needed.contains(column.explanation.as_str()) {
            table.footnote = table.footnote.replace(&column.explanation, "").replace("  ", " ");
        }
    }
    let new_index = |old: usize| kept.iter().position(|&index| index == old);
    let pick = |row: &Vec<String>| kept.iter().map(|&index| row[index].clone()).collect();
    ReportTable {
        columns: kept.iter().map(|&index| table.columns[index].clone()).collect(),
        rows: table.rows.iter().map(pick).collect(),
        bold: table.bold.iter().filter_map(|&(row, old)| Some((row, new_index(old)?))).collect(),
        footnote: table.footnote.trim().to_owned(),
        ..table
    }
}
