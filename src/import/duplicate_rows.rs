//! Finds rows of a table that have the same solver, instance and seed. The importer calls this once
//! it has seen that such trials exist, so that its warning can give their lines. `layout` says
//! which columns hold what.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::layout::{RowForm, TableLayout};
use crate::text::Sheet;

/// Returns a warning that names the first two such rows. They must also have the same problem.
pub fn note(sheet: &Sheet<'_>, layout: &TableLayout) -> Result<Option<String>, String> {
    let keys = &layout.keys;
    let mut identifying = keys.group();
    // A seed may be made of several columns, such as a repetition and a fold.
    identifying.extend(keys.seed.columns());
    // Where each row holds one value, a trial has a row for each metric. `measure` is the column
    // that names the metric.
    if let RowForm::Long(long) = &layout.form {
        identifying.extend(long.measure);
    }
    let (mut earlier_rows, mut note) = (HashMap::new(), None);
    sheet.scan(|row| {
        let key: Vec<&str> = identifying.iter().map(|&column| row.text(Some(column))).collect();
        // Rows whose seed is empty or `NA` are ordinary repetitions, and no duplicates.
        let is_seed_blank = keys.seed.has_columns()
            && keys.seed.columns().all(|column| row.value(Some(column)).is_none());
        let earlier = earlier_rows.insert(key.join("\n"), row.place());
        note = earlier.filter(|_| !is_seed_blank).map(|first| {
            format!(
                "{}: {first} and {} have the same solver, instance and seed. Such rows count as \
                 further trials, which are not paired. Remove one if it was run twice. If another \
                 column makes them unlike, add it to --solver, --instance or --problem.",
                sheet.name(),
                row.place()
            )
        });
        Ok(if note.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(note)
}
