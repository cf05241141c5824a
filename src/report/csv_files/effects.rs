//! Makes effects.csv, which has a metric's mean at each value of each axis. An axis is a key to
//! which the experiment gives several values. These values are its *levels*. The axes of solvers
//! come first. The axes of problems follow, and also have the difference from the axis's first
//! value.

use super::{ResultKind, estimate, header};
use crate::analysis::{Analysis, Effect};
use crate::stats::Estimate;
use crate::text::CsvLine;

pub fn effects(analysis: &Analysis, result_kind: ResultKind) -> CsvLine {
    let mut out = header(
        "problem solver parameter metric value cells mean variance_share axis_of difference \
         difference_low difference_high design",
    );
    // Writes the columns that both kinds of axis have, up to `variance_share`.
    let begin_row =
        |out: &mut CsvLine, problem: &str, metric: &str, effect: &Effect, level: usize| {
            let level = &effect.levels[level];
            out.text(problem).text(&effect.solver).text(&effect.parameter).text(metric);
            out.text(&level.value).whole(Some(level.cells as u64));
            out.number(Some(level.mean)).number(Some(effect.share));
        };
    for problem in &analysis.problems {
        let data = &problem.data;
        for effect in
            problem.effects.iter().filter(|effect| result_kind.takes(data.is_timed(effect.metric)))
        {
            for level in 0..effect.levels.len() {
                begin_row(&mut out, &data.label, data.metric_name(effect.metric), effect, level);
                estimate(out.text("solver"), Estimate::NONE).text("").end();
            }
        }
    }
    for axis in analysis.axis_effects.iter().filter(|axis| result_kind.takes(axis.is_timed)) {
        // `axis.differences` begins with the second level.
        let differences = [None].into_iter().chain(axis.differences.iter().map(Some));
        for (level, difference) in differences.enumerate() {
            begin_row(&mut out, &axis.problem, &axis.metric, &axis.effect, level);
            estimate(
                out.text("problem"),
                difference.map_or(Estimate::NONE, |change| change.estimate),
            );
            out.text(
                difference
                    .map_or("", |change| if change.is_paired { "paired" } else { "unpaired" }),
            );
            out.end();
        }
    }
    out
}
