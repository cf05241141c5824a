//! The comparison of two cells on one metric, which is one row of comparisons.csv. `pairwise` makes
//! it from a *contrast*, the estimated difference with its test, and `correction` then adds the
//! adjusted p-value and the verdict.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem.

use super::contrast::Contrast;
use super::dataset::{MetricId, ProblemData};
use super::verdict::Verdict;
use crate::experiment::AnalysisSettings;
use crate::stats::Estimate;

/// The comparison of the cells `a` and `b` on one metric.
pub struct Comparison {
    pub metric: MetricId,
    pub a: usize,
    pub b: usize,
    pub contrast: Contrast,
    /// The p-value after the correction for multiple comparisons.
    pub p_adjusted: f64,
    pub verdict: Verdict,
    /// The chance that a trial of a is better than one of b on the same instance.
    pub improvement: Estimate,
}

impl Comparison {
    /// Makes a comparison that is undecided until the correction gives it a verdict.
    pub fn open(metric: MetricId, a: usize, b: usize, contrast: Contrast) -> Self {
        let (verdict, improvement) = (Verdict::Undecided, Estimate::NONE);
        Self { metric, a, b, contrast, p_adjusted: 1.0, verdict, improvement }
    }

    /// Returns the cell that the test favours, whether or not the difference is significant.
    pub fn favoured(&self, problem: &ProblemData) -> Option<usize> {
        // The lean is positive if a's values are larger. As a badness it is positive if a is worse.
        let badness = problem.direction(self.metric).badness(self.contrast.lean);
        (badness != 0.0).then_some(if badness < 0.0 { self.a } else { self.b })
    }

    /// Returns the cell that the test favours, if the means agree with the test and the two cells
    /// are not shown to be equivalent.
    pub fn ahead(&self, problem: &ProblemData, settings: &AnalysisSettings) -> Option<usize> {
        let margin = settings.margin(problem.metric_name(self.metric));
        let is_clear = !self.contrast.is_split && !self.contrast.is_inside(margin);
        self.favoured(problem).filter(|_| is_clear)
    }

    /// Returns the other cell of the comparison, if `cell` is one of its two.
    pub fn rival_of(&self, cell: usize) -> Option<usize> {
        (self.a == cell).then_some(self.b).or((self.b == cell).then_some(self.a))
    }
}
