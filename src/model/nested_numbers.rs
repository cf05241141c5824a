//! Makes metrics of the numbers in a nested result, so that `{"val": {"acc": 0.9}}` has the metric
//! `val_acc`.
//!
//! The object itself is kept as text, and the metrics are worked out from that. So trials that were
//! stored with only the text get the same metrics as new ones.

use serde_json::Value;

use super::metric::WRITTEN_NAN;
use super::metric_name::setting;
use crate::sorting::StableSort;

/// The limit on the further metrics of one trial.
pub const MOST_EXTRAS: usize = 1024;
/// JSON has no such numbers, so they arrive as these words.
pub const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Returns the numbers in `text`, if that is a JSON object that a program has reported as `name`.
/// An object such as `params` or `config` repeats the program's settings, and gives none.
fn nested_numbers(name: &str, text: &str) -> Vec<(String, f64)> {
    let mut numbers = Vec::new();
    if text.starts_with('{') && setting(&format!("{name}.")).is_none() {
        collect(name, &serde_json::from_str(text).unwrap_or_default(), &mut numbers);
    }
    numbers
}

fn collect(path: &str, value: &Value, numbers: &mut Vec<(String, f64)>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        // In the results, a dot marks the columns of parameters.
        collect(&format!("{path}_{}", key.replace('.', "_")), inner, numbers);
    }
    // If such a value were merely missing, a solver would be judged by the trials in which it has
    // not diverged.
    let is_lost = value.as_str().is_some_and(|word| NOT_FINITE.contains(&word));
    let number = if is_lost { Some(WRITTEN_NAN) } else { value.as_f64() };
    numbers.extend(number.map(|number| (path.to_owned(), number)));
}

/// Adds the numbers in `texts` to `extras`, unless their names are taken. An object whose numbers
/// would pass the limit stays mere text.
pub fn add_nested_numbers(texts: &[(String, String)], extras: &mut Vec<(String, f64)>) {
    for (name, text) in texts {
        let mut numbers = nested_numbers(name, text);
        numbers.retain(|(name, _)| extras.iter().all(|(taken, _)| taken != name));
        if !numbers.is_empty() && extras.len() + numbers.len() <= MOST_EXTRAS {
            extras.extend(numbers);
            extras.stable_sort_by(|a, b| a.0.cmp(&b.0));
            extras.dedup_by(|a, b| a.0 == b.0);
        }
    }
}
