//! The last step of the commands that write result files: `run`, `tune`, `merge` and `report`.
//!
//! It prints the findings (the conclusion and the ranked tables) and chooses the exit status.

use std::path::Path;

use console::truncate_str;

use super::Exit;
use crate::error::Result;
use crate::report;
use crate::sweep::{Published, WithoutAnswer};
use crate::text::{
    TERMINAL_WIDTH, has_one_output, plural, print, say, shell_word, tell, warn, wrapped,
};

/// Prints the findings, and says that the result files are in `folder`. Returns [`Exit::Failed`] if
/// any trial has failed.
pub(super) fn show(published: &Published, folder: &Path) -> Result<Exit> {
    show_with(published, &[], folder)
}

/// Like [`show`], but prints `conclusions` before the findings.
pub(super) fn show_with(
    published: &Published,
    conclusions: &[String],
    folder: &Path,
) -> Result<Exit> {
    print(&report::text_after(conclusions, &published.analysis))?;
    // The findings have these warnings too, so whoever sees both streams needs them only once.
    if !has_one_output() {
        published.warnings.iter().for_each(|warning| warn(warning));
    }
    published.retries.iter().for_each(|sentence| say(sentence));
    let partial = if published.missing > 0 { "partial " } else { "" };
    say(&format!("{partial}results are in {}; open report.html there", folder.display()));
    if published.failed == 0 {
        return Ok(Exit::Done);
    }
    explain_failures(published);
    Ok(Exit::Failed)
}

/// Says how many trials have failed. For a command that gives no answer, it says how to get one.
pub(super) fn explain_failures(published: &Published) {
    tell(&format!(
        "{} failed; the `error` column of trials.csv says why, and --retry-failed runs them again",
        plural(published.failed, "trial")
    ));
    let Some(WithoutAnswer { solver, output, is_of_line }) = &published.without_answer else {
        return;
    };
    let is_of_line = *is_of_line;
    if output.lines.is_empty() {
        let remedy = match is_of_line {
            true => {
                "name a JSON file that it writes with --result, or compare by time with `trialgrid time`"
            }
            false => {
                "name a JSON file that it writes with `result`, or set `protocol = \"none\"` to compare by time"
            }
        };
        let message = format!("{solver} prints nothing. Have it print a number, {remedy}.");
        return tell(&format!("\n{}", wrapped(&message, "").trim_end()));
    }
    let lines = output
        .lines
        .iter()
        .map(|line| format!("\n  {}", truncate_str(line, TERMINAL_WIDTH - 2, "…")));
    tell(&format!(
        "\n{solver} has no answer on its last line. Its output ends with:{}",
        String::from_iter(lines)
    ));
    let spelt = |(name, pattern): &(String, String)| match is_of_line {
        true => format!("\n  --pattern {}", shell_word(&format!("{name}={pattern}"))),
        false => format!(
            "\n  patterns.{} = {}",
            toml_edit::Key::new(name),
            toml_edit::Value::from(pattern)
        ),
    };
    let result = if is_of_line { "--result FILE" } else { "`result`" };
    let place = if is_of_line { "the command line" } else { "the solver" };
    tell(&match String::from_iter(output.patterns.iter().map(spelt)) {
        none if none.is_empty() => {
            "No result is found there. Have it print a number or a JSON object last.".to_owned()
        }
        patterns => format!("To read the results there, add this to {place}:{patterns}"),
    });
    tell(&format!("If it writes its results to a JSON file in {{dir}}, name that with {result}."));
}
