//! Rows that have the same solver, instance and seed.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::layout::{Form, Layout};
use crate::text::{Sheet, listed};

const MOST_COLUMNS_NAMED: usize = 5;

/// Names the first two such rows, and the columns that tell them apart.
pub fn note(sheet: &Sheet<'_>, layout: &Layout) -> Result<Option<String>, String> {
    let keys = &layout.keys;
    let namings = [&keys.solver, &keys.problem, &keys.instance, &keys.seed];
    let mut identifying: Vec<usize> = namings.iter().flat_map(|own| own.columns()).collect();
    identifying.extend(keys.only.map(|(column, _)| column));
    let mut results = Vec::new();
    match &layout.form {
        Form::Long(long) => {
            identifying.extend(long.measure);
            results
                .extend(long.values.iter().copied().chain(long.times.cpu).chain(long.times.wall));
        }
        Form::Grid(grid) => results.extend(grid.groups.iter().flat_map(|own| &own.values)),
    }
    let (mut lines, mut pair) = (HashMap::new(), None);
    sheet.scan(|row| {
        let key: Vec<&str> = identifying.iter().map(|&own| row.text(Some(own))).collect();
        let has_seed = !keys.seed.has_columns()
            || keys.seed.columns().any(|own| row.value(Some(own)).is_some());
        let earlier = lines.insert(key.join("\n"), row.line()).filter(|_| has_seed);
        pair = earlier.map(|first| [first, row.line()]);
        Ok(if pair.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    let Some(pair) = pair else { return Ok(None) };
    let (mut places, mut rows) = (Vec::new(), Vec::<Vec<String>>::new());
    sheet.scan(|row| {
        if pair.contains(&row.line()) {
            places.push(row.place());
            rows.push((0..sheet.titles.len()).map(|own| row.text(Some(own)).to_owned()).collect());
        }
        Ok(if rows.len() == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    let differs =
        |own: &usize| rows[0][*own] != rows[rows.len() - 1][*own] && !results.contains(own);
    let telling = (0..sheet.titles.len()).filter(differs).take(MOST_COLUMNS_NAMED);
    let telling: Vec<String> = telling.map(|own| sheet.quoted(own)).collect();
    let advice = match &telling[..] {
        [] => "No other column tells them apart; remove one if it was run twice.".to_owned(),
        _ => format!(
            "They differ in {}; if that makes them unlike, add it to --solver, --instance or \
             --problem, as in --solver a,b.",
            listed(&telling, "and")
        ),
    };
    Ok(Some(format!(
        "{}: {} have the same solver, instance and seed. Such rows count as further trials, which \
         are not paired. {advice}",
        sheet.name(),
        listed(&places, "and")
    )))
}
