//! Finds rows of a table that have the same solver, instance and seed. The importer calls this once
//! it has seen that such trials exist, so that its warning can give their lines.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::layout::{RowForm, TableLayout};
use crate::text::Sheet;

/// Returns a warning that names the first two such rows.
pub fn note(sheet: &Sheet<'_>, layout: &TableLayout) -> Result<Option<String>, String> {
    let keys = &layout.keys;
    let mut identifying = keys.group();
    identifying.extend(keys.seed.columns());
    if let RowForm::Long(long) = &layout.form {
        identifying.extend(long.measure);
    }
    let (mut places, mut note) = (HashMap::new(), None);
    sheet.scan(|row| {
        let key: Vec<&str> = identifying.iter().map(|&column| row.text(Some(column))).collect();
        let has_seed = !keys.seed.has_columns()
            || keys.seed.columns().any(|column| row.value(Some(column)).is_some());
        note = places.insert(key.join("\n"), row.place()).filter(|_| has_seed).map(|first| {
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
