//! effects.csv, for the axes of solvers and then for those of problems.

use super::{Part, estimate, header};
use crate::analysis::{Analysis, Effect};
use crate::stats::Estimate;
use crate::text::CsvLine;

pub fn effects(analysis: &Analysis, part: Part) -> CsvLine {
    let mut out = header(
        "problem solver parameter metric value cells mean variance_share axis_of difference \
         difference_low difference_high design",
    );
    let begin = |out: &mut CsvLine, problem: &str, metric: &str, effect: &Effect, level: usize| {
        let level = &effect.levels[level];
        out.text(problem).text(&effect.solver).text(&effect.parameter).text(metric);
        out.text(&level.value).whole(Some(level.cells as u64));
        out.number(Some(level.mean)).number(Some(effect.share));
    };
    for problem in &analysis.problems {
        let data = &problem.data;
        for effect in problem.effects.iter().filter(|own| part.takes(data.is_timed(own.metric))) {
            for level in 0..effect.levels.len() {
                begin(&mut out, &data.label, data.metric_name(effect.metric), effect, level);
                estimate(out.text("solver"), Estimate::NONE).text("").end();
            }
        }
    }
    for axis in analysis.axis_effects.iter().filter(|own| part.takes(own.is_timed)) {
        let differences = [None].into_iter().chain(axis.differences.iter().map(Some));
        for (level, difference) in differences.enumerate() {
            begin(&mut out, &axis.problem, &axis.metric, &axis.effect, level);
            estimate(out.text("problem"), difference.map_or(Estimate::NONE, |own| own.estimate));
            out.text(
                difference.map_or("", |own| if own.is_paired { "paired" } else { "unpaired" }),
            );
            out.end();
        }
    }
    out
}
