//! Proposes `patterns` for a command whose output has results, but no answer on its last line.
//!
//! It works on the error of a failed trial, which ends with the last lines that the command
//! printed. So it also serves for trials that an earlier run has stored.

use std::collections::HashSet;
use std::sync::LazyLock;

use console::strip_ansi_codes;
use regex::Regex;

use super::patterns::POSITIONS;
use crate::model::metric_name::{NameMeaning, words};
use crate::sorting::StableSort;
use crate::text::shown_lines;

const MOST_PATTERNS: usize = 4;
const HELD_OUT: [&str; 6] = ["val", "valid", "validation", "test", "eval", "dev"];
/// These words before a label are no part of it.
const LOG_LEVELS: [&str; 3] = ["DEBUG ", "INFO ", "WARNING "];
/// Matches a number, and also `nan` and `inf`, so that a diverged trial does not get the value of
/// an earlier line.
const NUMBER: &str = r"([-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|(?i:nan|inf)))";

/// Matches up to three words, what separates them from a number, and that number. A `|` separates
/// the columns of a table.
static LABELLED_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"\b[A-Za-z][\w/@-]*";
    let pattern = format!(
        r#"((?:{word} ){{0,2}}{word})(["']?\s*[:=|]\s*|\s+)([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)"#
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// What a command printed in place of an answer.
pub struct MissingAnswer {
    /// The name and the regular expression of each result that was found there.
    pub patterns: Vec<(String, String)>,
    /// The lines in which those were found, or else the last ones.
    pub lines: Vec<String>,
}

/// A number in the output, with the text before it.
struct LabelledNumber<'a> {
    name: String,
    /// The pattern for the text before the number.
    opening: String,
    line: &'a str,
    /// Whether the number is the last word of its line, or is followed by a space.
    ends_word: bool,
}

impl MissingAnswer {
    /// Returns `None` unless `error` is that of a command which ended well, but gave no answer.
    pub fn of(error: &str) -> Option<Self> {
        let (reason, printed) = error.split_once('\n').unwrap_or((error, ""));
        if !super::error::is_of_missing_answer(reason) {
            return None;
        }
        let printed = strip_ansi_codes(printed);
        let (stdout, stderr) = printed.split_once("standard error: ").unwrap_or((&printed, ""));
        let stdout = stdout.trim_start_matches("standard output: ");
        let lines = Vec::from_iter([stderr, stdout].into_iter().flat_map(shown_lines));
        let numbers = Vec::from_iter(lines.iter().flat_map(|line| labelled_numbers(line)));

        let is_position = |number: &LabelledNumber<'_>| POSITIONS.contains(&number.name.as_str());
        let is_result = |number: &&LabelledNumber<'_>| {
            NameMeaning::of(&number.name).is_some_and(|meaning| meaning != NameMeaning::Time)
        };
        let mut names = HashSet::new();
        let results = numbers.iter().rev().filter(is_result);
        let mut chosen = Vec::from_iter(results.filter(|number| names.insert(&number.name)));
        // Beside a result on held-out data, a plain `loss` is that of the training.
        let is_held_out = |number: &&LabelledNumber<'_>| {
            number.name.split('_').any(|word| HELD_OUT.contains(&word))
        };
        if chosen.iter().any(is_held_out) {
            chosen.retain(is_held_out);
        } else if chosen.is_empty() {
            chosen.extend(numbers.iter().rfind(|number| !is_position(number)));
        }
        // Scripts print many losses, so an accuracy or a reward is kept before those.
        let mut kept = chosen.clone();
        kept.stable_sort_by_key(|number| NameMeaning::of(&number.name));
        kept.truncate(MOST_PATTERNS);
        chosen.retain(|number| kept.iter().any(|other| other.name == number.name));
        let pattern = |result: &&LabelledNumber<'_>| {
            // `loss` must not match the end of `val loss`.
            let is_longer = |other: &LabelledNumber<'_>| {
                other.name != result.name
                    && other.opening.ends_with(&format!(" {}", result.opening))
            };
            let start = if numbers.iter().any(is_longer) { r"(?:^|\W\s|\d\s)" } else { r"\b" };
            let on_line = numbers.iter().filter(|other| std::ptr::eq(other.line, result.line));
            let position = on_line
                .take_while(|&other| !std::ptr::eq(other, *result))
                .find(|other| is_position(other))
                .map(|axis| format!(r"{}(?<{}>\d+).*", axis.opening, axis.name));
            let value = if result.ends_word { r"(\S+)" } else { NUMBER };
            let source =
                format!("{}{start}{}{value}", position.unwrap_or_default(), result.opening);
            (super::metric_name(&result.name).replace("reported_", "final_"), source)
        };
        let patterns = chosen.iter().rev().map(pattern).collect();
        let has_result =
            |line: &&&str| chosen.iter().any(|result| std::ptr::eq(result.line, **line));
        let is_shown =
            |(place, line): &(usize, &&str)| has_result(line) || place + 3 >= lines.len();
        let shown = lines.iter().enumerate().filter(is_shown).map(|(_, &line)| line.to_owned());
        Some(Self { patterns, lines: shown.collect() })
    }
}

fn labelled_numbers(line: &str) -> Vec<LabelledNumber<'_>> {
    let labelled = |found: regex::Captures<'_>| {
        // Columns are often padded to a width, so the number of spaces may vary.
        let spaces = if found[2].trim().is_empty() { r"\s+" } else { r"\s*" };
        let separator = Vec::from_iter(found[2].split_whitespace().map(regex::escape)).join(r"\s*");
        let before = if found[2].starts_with(char::is_whitespace) { spaces } else { "" };
        let after = if found[2].ends_with(char::is_whitespace) && !separator.is_empty() {
            spaces
        } else {
            ""
        };
        let label = LOG_LEVELS.iter().find_map(|level| found[1].strip_prefix(level));
        let label = label.unwrap_or(&found[1]);
        let mut parts = words(label);
        // In `Train Epoch: 3`, only the last word matters.
        let position = parts.pop_if(|last| POSITIONS.contains(&last.as_str()));
        let label = label.rsplit(' ').next().filter(|_| position.is_some()).unwrap_or(label);
        let rest = &line[found.get_match().end()..];
        LabelledNumber {
            name: position.unwrap_or_else(|| parts.join("_")),
            opening: format!("{label}{before}{separator}{after}"),
            line,
            ends_word: rest.is_empty() || rest.starts_with(char::is_whitespace),
        }
    };
    // A warning names its place in a file, as in `utils.py:212`.
    let is_extension = |found: &regex::Captures<'_>| {
        line[..found.get_match().start()].ends_with('.') && &found[2] == ":"
    };
    LABELLED_NUMBER.captures_iter(line).filter(|found| !is_extension(found)).map(labelled).collect()
}

#[cfg(test)]
mod tests {
    use super::super::patterns::Patterns;
    use super::MissingAnswer;

    #[test]
    fn the_proposed_patterns_find_the_last_results() {
        let cases: [(&str, &[(&str, &str)]); 9] = [
            ("epoch 2 val_acc=0.8\nepoch 3 val_acc=0.91\nsaved", &[("val_acc", "0.91")]),
            ("loss: 0.5 - val_loss: 0.7", &[("val_loss", "0.7")]),
            ("loss 0.5 | best loss   0.7", &[("loss", "0.5"), ("best_loss", "0.7")]),
            (
                "Test set: Average loss: 0.03, Accuracy: 9912/10000 (99%)",
                &[("average_loss", "0.03"), ("accuracy", "9912")],
            ),
            ("12:00:01 INFO \x1b[32mAUC\x1b[0m = 1e-3 in 4 seconds", &[("auc", "1e-3")]),
            ("{'eval_f1': 0.25, 'epoch': 3.0}", &[("eval_f1", "0.25")]),
            ("| ep_rew_mean | 25.3 |\n| fps    | 8355 |", &[("ep_rew_mean", "25.3")]),
            ("moves 17\nlib/utils.py:212: UserWarning: slow", &[("moves", "17")]),
            ("Tour length is 7542.", &[("tour_length_is", "7542.")]),
        ];
        for (output, expected) in cases {
            let error = format!("it printed nothing\nstandard error: {output}");
            let patterns = Patterns::compile(MissingAnswer::of(&error).unwrap().patterns).unwrap();
            let found = patterns.last_values("", output);
            let found = found.iter().map(|(name, value)| (&**name, value.as_str().unwrap()));
            assert_eq!(Vec::from_iter(found), expected, "{output}");
        }
    }

    #[test]
    fn a_crash_or_a_diverged_trial_gets_no_proposal() {
        for reason in
            ["it ended with exit status: 1", "its cost is `nan`, which is no finite number"]
        {
            assert!(MissingAnswer::of(&format!("{reason}\nstandard output: loss=1")).is_none());
        }
    }
}
