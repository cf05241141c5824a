//! How much data a comparison would need, judged from the data that it has.

use super::dataset::Cell;
use super::{Comparison, ProblemAnalysis, Unit, Verdict};
use crate::stats::distribution::normal_critical;
use crate::stats::power::units_for_difference;

/// The power that the estimate beside an undecided verdict aims at.
const USUAL_POWER: f64 = 0.8;

/// Units for each cell: instances where there are several, and else trials.
pub struct Needed {
    pub present: usize,
    pub total: f64,
    pub noun: &'static str,
}

impl ProblemAnalysis {
    /// To show `difference`, or else one as large as was seen, through the family's correction.
    pub fn needed(
        &self,
        comparison: &Comparison,
        difference: Option<f64>,
        alpha: f64,
        power: f64,
    ) -> Option<Needed> {
        let cells = [comparison.a, comparison.b].map(|cell| &self.data.cells[cell]);
        let by_instance = cells.into_iter().any(Cell::has_several_instances);
        let count =
            |cell: &Cell| if by_instance { cell.by_instance().count() } else { cell.trials() };
        // Repeating a known constant adds nothing.
        let varying = [comparison.a, comparison.b]
            .into_iter()
            .filter(|&cell| self.summaries[cell].unit != Unit::Constant);
        let present = varying.map(|cell| count(&self.data.cells[cell])).min()?;
        let seen = comparison.contrast.difference;
        let error = (seen.interval.high - seen.interval.low) / (2.0 * normal_critical(alpha));
        let total = units_for_difference(
            present,
            error,
            difference.unwrap_or(seen.value),
            alpha / self.family.size,
            power,
        );
        (total > 0.0 && total < 1e15).then_some(Needed {
            present,
            total,
            noun: if by_instance { "instance" } else { "trial" },
        })
    }

    /// For an undecided comparison: about how many more units it would take, to two digits.
    pub fn more_needed(&self, comparison: &Comparison, alpha: f64) -> Option<(u64, &'static str)> {
        let needed = (comparison.verdict == Verdict::Undecided)
            .then(|| self.needed(comparison, None, alpha, USUAL_POWER))??;
        // A rank test may need more than the means suggest, but never nothing.
        let more = (needed.total as u64)
            .saturating_sub(needed.present as u64)
            .max(needed.present.div_ceil(2) as u64);
        let step = 10u64.pow(more.ilog10().saturating_sub(1));
        Some((more.div_ceil(step) * step, needed.noun))
    }
}
