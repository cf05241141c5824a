//! Makes importance.csv, which says how much of the variance in a solver's results is due to each
//! of its parameters, to each pair of them, and to noise. Parameters that always change together
//! form one factor, and are marked `inseparable`.

use super::{ResultKind, estimate, header, search};
use crate::analysis::Analysis;
use crate::stats::Estimate;
use crate::stats::sensitivity::VarianceSource;
use crate::text::CsvLine;

pub fn importance(analysis: &Analysis, result_kind: ResultKind) -> CsvLine {
    let mut out = header("problem solver metric parameter kind share share_low share_high total");
    if let Some(searches) = analysis.searches().filter(|_| result_kind == ResultKind::Untimed) {
        search::add_importances(searches, &mut out);
    }
    for problem in &analysis.problems {
        let data = &problem.data;
        for importance in problem
            .importances
            .iter()
            .filter(|importance| result_kind.takes(data.is_timed(importance.metric)))
        {
            for share in &importance.shares {
                // A factor's total is its share together with its interactions.
                let (kind, total) = match share.source {
                    VarianceSource::Alone(factor) if importance.factors[factor].len() > 1 => {
                        ("inseparable", Some(importance.total(factor)))
                    }
                    VarianceSource::Alone(factor) => ("parameter", Some(importance.total(factor))),
                    VarianceSource::Pair(..) => ("interaction", None),
                    VarianceSource::Noise => ("noise", None),
                    VarianceSource::Rest => ("unexplained", None),
                };
                out.text(&data.label)
                    .text(&importance.solver)
                    .text(data.metric_name(importance.metric));
                out.text(&importance.name(share.source)).text(kind);
                let share = Estimate { value: share.value, interval: share.interval };
                estimate(&mut out, share).number(total).end();
            }
        }
    }
    out
}
