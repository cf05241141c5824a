//! importance.csv.

use super::{Part, estimate, header};
use crate::analysis::Analysis;
use crate::stats::Estimate;
use crate::stats::sensitivity::Source;
use crate::text::CsvLine;

pub fn importance(analysis: &Analysis, part: Part) -> CsvLine {
    let mut out = header("problem solver metric parameter kind share share_low share_high total");
    for problem in &analysis.problems {
        let data = &problem.data;
        for own in problem.importances.iter().filter(|own| part.takes(data.is_timed(own.metric))) {
            for share in &own.shares {
                let (kind, total) = match share.source {
                    Source::Alone(factor) if own.factors[factor].len() > 1 => {
                        ("inseparable", Some(own.total(factor)))
                    }
                    Source::Alone(factor) => ("parameter", Some(own.total(factor))),
                    Source::Pair(..) => ("interaction", None),
                    Source::Noise => ("noise", None),
                    Source::Rest => ("unexplained", None),
                };
                out.text(&data.label).text(&own.solver).text(data.metric_name(own.metric));
                out.text(&own.name(share.source)).text(kind);
                let share = Estimate { value: share.value, interval: share.interval };
                estimate(&mut out, share).number(total).end();
            }
        }
    }
    out
}
