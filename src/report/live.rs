//! Lays out the view of a run that is going on: the leaders so far, the failures, and the trials
//! under way. The terminal of the run, `trialgrid status` and report.html all show these lines.

use console::{Alignment, measure_text_width, pad_str, strip_ansi_codes, truncate_str};

use super::numbers::{duration, percent, rounded};
use crate::model::Clock;
use crate::store::{CellSoFar, LiveState, RunningTrial, Standing};
use crate::text::{grouped, plural, printable, time_span};

const INDENT: &str = "  ";
/// The most leaders of a lone problem, and the most running trials.
const MOST_ROWS: usize = 5;

/// Returns at most `height` lines, each at most `width` columns wide.
pub fn lines(state: &LiveState, width: usize, height: usize) -> Vec<String> {
    // Leaders and running trials share the lines that three headings and a failure leave.
    let most_rows = (height.saturating_sub(4) / 2).clamp(1, MOST_ROWS);
    let mut lines = leaders(&state.standings, width, most_rows);
    if state.failed > 0 {
        lines.push(format!("Failed: {}", plural(state.failed, "trial")));
        lines.extend(state.last_failure.iter().map(|failure| format!("{INDENT}{failure}")));
    }
    lines.extend(running(&state.running, width, most_rows));
    let fit = |line: &String| truncate_str(&plain(line), width, "…").into_owned();
    lines.iter().take(height).map(fit).collect()
}

/// Names the leader of a lone problem in a few words, for a line in a log.
pub fn leader(state: &LiveState) -> Option<String> {
    let [standing @ Standing { has_direction: true, .. }] = &state.standings[..] else {
        return None;
    };
    let first = standing.cells.first()?;
    Some(format!(
        "provisional leader: {}, with {} {}",
        first.label,
        standing.metric,
        mean(standing, first)
    ))
}

fn leaders(standings: &[Standing], width: usize, most_rows: usize) -> Vec<String> {
    let Some(Standing { metric, has_direction, .. }) = standings.first() else { return Vec::new() };
    let row = |standing: &Standing, cell: &CellSoFar, opening: &str, name: &str| {
        let mut trials = plural(cell.trials, "trial");
        if cell.without_value > 0 {
            trials += &format!(", and {} without a result", grouped(cell.without_value));
        }
        vec![format!("{opening}{}", cell.label), format!("{name}{}", mean(standing, cell)), trials]
    };
    let (heading, rows): (_, Vec<_>) = match standings {
        [only] => {
            let heading =
                if *has_direction { "Leaders so far, by" } else { "The highest so far, by" };
            let rows = only.cells.iter().map(|cell| row(only, cell, "", ""));
            (format!("{heading} mean {metric}"), rows.take(most_rows).collect())
        }
        _ => {
            let first = |of: &Standing| {
                Some(row(
                    of,
                    of.cells.first()?,
                    &format!("{}: ", of.problem),
                    &format!("{} ", of.metric),
                ))
            };
            let rows = standings.iter().filter_map(first).take(most_rows);
            ("The first of each problem so far".to_owned(), rows.collect())
        }
    };
    let heading = format!("{heading} (provisional, no verdict):");
    [heading].into_iter().chain(aligned(&rows, width * 3 / 5)).collect()
}

fn mean(standing: &Standing, cell: &CellSoFar) -> String {
    match standing.metric.as_str() {
        "success" => percent(cell.mean),
        name if Clock::named(name).is_some() => duration(cell.mean),
        _ => rounded(cell.mean, 4),
    }
}

fn running(trials: &[RunningTrial], width: usize, most_rows: usize) -> Vec<String> {
    let row = |RunningTrial { label, seconds, last_line, .. }: &RunningTrial| {
        vec![label.clone(), time_span(*seconds), last_line.clone()]
    };
    let rows = Vec::from_iter(trials.iter().take(most_rows).map(row));
    let heading =
        (!trials.is_empty()).then(|| format!("Running: {}", plural(trials.len(), "trial")));
    heading.into_iter().chain(aligned(&rows, width * 2 / 5)).collect()
}

/// Aligns rows of a label, a number and a remark. A label loses its start beyond `label_width`,
/// since its end tells it from the others.
fn aligned(rows: &[Vec<String>], label_width: usize) -> Vec<String> {
    let widest = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max();
    let (label_width, number_width) =
        (widest(0).unwrap_or(0).min(label_width), widest(1).unwrap_or(0));
    let line = |row: &Vec<String>| {
        let label = match measure_text_width(&row[0]) > label_width {
            true => {
                let reversed: String = row[0].chars().rev().collect();
                truncate_str(&reversed, label_width, "…").chars().rev().collect()
            }
            false => row[0].clone(),
        };
        let label = pad_str(&label, label_width, Alignment::Left, None);
        let number = pad_str(&row[1], number_width, Alignment::Right, None);
        format!("{INDENT}{label}  {number}  {}", row[2]).trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// Removes what would move the cursor or colour the rest of the view.
fn plain(text: &str) -> String {
    printable(&strip_ansi_codes(text).replace(['\n', '\r', '\t', '\x08'], " "))
}
