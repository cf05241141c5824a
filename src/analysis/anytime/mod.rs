//! Analyses the *traces* of the trials, which list the cost at each improvement. A *meter* is what
//! progress is measured in: evaluations or seconds.
//!
//! The traces give expected running times, the empirical distribution of the times at which targets
//! are hit (ECDF), results at fixed budgets, and the anytime score.
//!
//! The measures are COCO's (Hansen and others, 2021). The score is the area under a trial's
//! attainment curve: the share of the targets that it has hit, over a logarithmic budget.
//!
//! `scorer` reads one trace, `builder` adds the traces of a solver up to an `attainment`, and
//! `summary` makes the estimates from that.

mod attainment;
mod builder;
mod scorer;
mod summary;

pub use attainment::Attainment;
pub use builder::AttainmentBuilder;
#[cfg(test)]
pub use scorer::score;
pub use scorer::{ImportedRun, Scorer};
pub use summary::{AnytimeAnalysis, AnytimeSummary, BudgetSummary};

use super::dataset::ProblemData;
use crate::experiment::AnalysisSettings;
use crate::model::metric::MetricRole;
use crate::model::{Meter, Metric};

/// Adds the anytime scores to `problem` as metrics. If a program reports a number under such a
/// name, that number is kept instead, as it was in the first release.
pub fn add_measures(problem: &mut ProblemData, settings: &AnalysisSettings) {
    for meter in Meter::ALL {
        let name = meter.score_name();
        // The score by seconds differs from run to run, so it is added only on request.
        let is_wanted =
            meter == Meter::Evaluations || settings.metrics.iter().any(|chosen| chosen == name);
        let attainments = problem.cells.iter().flat_map(|cell| &cell.attainments);
        let mut scores = attainments
            .filter(|attainment| attainment.meter == meter)
            .flat_map(|attainment| &attainment.scores);
        let is_taken = problem.measures.iter().any(|measure| measure.name == name);
        if is_taken || !is_wanted || scores.all(|score| score.is_nan()) {
            continue;
        }
        // The score is compared by default only if the user has chosen the targets.
        let role =
            if problem.targets.are_chosen { MetricRole::Compared } else { MetricRole::Recorded };
        let mut measure = Metric::anytime(meter);
        measure.role = role;
        problem.add_measure(measure, |cell| {
            let attainment =
                cell.attainments.iter_mut().find(|attainment| attainment.meter == meter);
            std::mem::take(&mut attainment.expect("all cells are read on the same meters").scores)
        });
    }
}
