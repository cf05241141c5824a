//! Says how many times as fast one cell is as the others, for results under the stopping rule
//! `faster`, which `trialgrid time` uses. A cell is a solver with one value for each of its
//! parameters, on one problem. In a *turn*, each cell runs once.

use crate::analysis::dataset::Cell;
use crate::analysis::{ProblemAnalysis, Verdict};
use crate::math::log10;
use crate::model::Status;
use crate::report::numbers::{duration, level, rounded};
use crate::stats::{Estimate, Interval};
use crate::text::{listed, plural};

/// The name of a timed cell. That of `trialgrid time` is its command with the values filled in.
pub fn name(problem: &ProblemAnalysis, cell: &Cell) -> String {
    let name = cell.display.as_deref().unwrap_or(&cell.name).to_owned();
    let fill =
        |name: String, (key, value): &(String, String)| name.replace(&format!("{{{key}}}"), value);
    problem.data.axes.iter().fold(name, fill)
}

/// A sentence for each rival of the first cell, or of the baseline.
pub fn conclusion(problem: &ProblemAnalysis) -> Vec<String> {
    let (data, metric, subject) = (&problem.data, problem.metrics[0], problem.reference());
    let values = Vec::from_iter(data.axes.iter().map(|(key, value)| format!("{key}={value}")));
    let opening = if values.is_empty() {
        String::new()
    } else {
        format!("With {}, ", listed(&values, "and"))
    };
    let rivals = problem.order.iter().filter(|&&cell| cell != subject);
    let mut sentences =
        Vec::from_iter(rivals.filter_map(|&rival| against(problem, subject, rival)));
    if sentences.is_empty() {
        let mean = duration(problem.summaries[subject].estimate(metric).value);
        sentences.push(format!("{} takes {mean} on average", name(problem, &data.cells[subject])));
    }
    sentences.iter().map(|sentence| format!("{opening}{sentence}.")).collect()
}

fn against(problem: &ProblemAnalysis, subject: usize, rival: usize) -> Option<String> {
    let (verdict, comparison) = problem.verdict(problem.metrics[0], subject, rival)?;
    let (_, a_to_b) = comparison.contrast.effect?;
    // The sentence begins with the cell that is faster in the usual turn.
    let (cells, speed) = match a_to_b.value >= 1.0 {
        true => ([comparison.b, comparison.a], a_to_b),
        false => ([comparison.a, comparison.b], inverse(a_to_b)),
    };
    let cells = cells.map(|cell| &problem.data.cells[cell]);
    let [faster, slower] = cells.map(|cell| name(problem, cell));
    let lacks_times = |cell: &&&Cell| cell.count(Status::Failed) + cell.count(Status::Timeout) > 0;
    let [factor, low, high] = factors(speed);
    let turns = plural(comparison.contrast.units, "turn");
    Some(match (verdict, cells.iter().rfind(lacks_times)) {
        (_, Some(cell)) => {
            let (status, has) = match cell.count(Status::Failed) {
                0 => (Status::Timeout, "timed out"),
                _ => (Status::Failed, "failed"),
            };
            let runs = plural(cell.count(status), "run");
            let finding = match verdict {
                Verdict::Undecided => format!("{faster} and {slower} are not shown to differ"),
                _ => format!("{faster} beats {slower}"),
            };
            format!("{finding}. There is no ratio, as {} has {has} in {runs}", name(problem, cell))
        }
        (Verdict::A | Verdict::B, _) => {
            format!("{faster} is {factor} times as fast [{low}, {high}] as {slower}")
        }
        _ if speed.interval.low.is_nan() => {
            format!(
                "{faster} and {slower} are not shown to differ, as even a clear difference takes \
                 about ten turns or more, and they had {}",
                comparison.contrast.units
            )
        }
        _ => {
            let has_slower_mean =
                comparison.contrast.difference.value * comparison.contrast.lean < 0.0;
            let but = match speed.interval.low > 1.0 {
                true if has_slower_mean => ", but it is slower on average",
                true => ", but they did not run in the same turns",
                false => "",
            };
            format!(
                "{faster} and {slower} are not shown to differ. After {turns}, the first is \
                 between {low} and {high} times as fast as the second{but}"
            )
        }
    })
}

fn inverse(Estimate { value, interval }: Estimate) -> Estimate {
    let interval = Interval { low: 1.0 / interval.high, high: 1.0 / interval.low };
    Estimate { value: 1.0 / value, interval }
}

/// Writes a ratio and the ends of its interval, with enough decimals to show how far the ends lie
/// from 1 and from each other. The ends are rounded outwards.
fn factors(Estimate { value, interval: Interval { low, high } }: Estimate) -> [String; 3] {
    let detail = ((high - low) / 2.0).min((low - 1.0).abs().max(0.01));
    let least_decimals = if value < 100.0 { 1.0 } else { 0.0 };
    let decimals = (-log10(detail).floor()).clamp(least_decimals, 3.0) as u32;
    let unit = f64::from(10_u32.pow(decimals));
    [value, (low * unit).floor() / unit, (high * unit).ceil() / unit].map(|number| match decimals {
        0 => rounded(number.round(), 1),
        _ => format!("{number:.*}", decimals as usize),
    })
}

/// Explains the ratios of [`conclusion`].
pub fn method(alpha: f64) -> String {
    format!(
        "The commands ran one at a time, in turns of a random order. A ratio is the median over \
         those turns, and its {} interval holds after any number of them.",
        level(alpha)
    )
}
