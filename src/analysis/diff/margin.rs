//! The margins of `trialgrid diff`: how much worse a metric may get before that counts as a
//! regression. They come from flags or from the experiment file.

use crate::analysis::dataset::{MetricId, ProblemData};
use crate::experiment::{AnalysisSettings, ScaleSetting};

/// How much worse one metric may get.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Margin {
    /// An amount in the metric's own unit.
    Amount(f64),
    /// A share of the old value.
    Share(f64),
}

impl Margin {
    /// Returns the margin as an amount, for the `old` value.
    pub fn at(self, old: f64) -> f64 {
        match self {
            Self::Amount(amount) => amount,
            Self::Share(share) => share * old.abs(),
        }
    }

    /// The margin as a share of the `old` value.
    pub fn share_of(self, old: f64) -> f64 {
        match self {
            Self::Amount(amount) => amount / old.abs(),
            Self::Share(share) => share,
        }
    }
}

/// The margins that flags give, each with the name of its metric. One without a name applies to all
/// metrics that have none of their own.
#[derive(Default)]
pub struct Margins(pub Vec<(Option<String>, Margin)>);

impl Margins {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|entry| entry.0.as_deref())
    }

    /// Returns the margin that a flag gives, or else the one in the experiment's `settings`.
    /// Without either, a time has as its margin the `drift` of the machine's speed between runs. A
    /// margin of zero gives `None`. For a rate or a gap, a share means percentage points.
    pub fn of(
        &self,
        problem: &ProblemData,
        metric: MetricId,
        settings: &AnalysisSettings,
        drift: Option<f64>,
    ) -> Option<Margin> {
        let name = problem.metric_name(metric);
        let from_flag = |key: Option<&str>| {
            self.0.iter().find(|entry| entry.0.as_deref() == key).map(|entry| entry.1)
        };
        let declared = settings.margin(name).map(match settings.scale {
            ScaleSetting::Relative => Margin::Share,
            ScaleSetting::Auto | ScaleSetting::Absolute => Margin::Amount,
        });
        let margin =
            from_flag(Some(name)).or(from_flag(None)).or(declared).or(drift.map(Margin::Share));
        let is_share_itself = metric.is_rate() || problem.is_gap(metric);
        match margin? {
            // At a value of 1, an amount and a share are both their own number.
            margin if margin.at(1.0) == 0.0 => None,
            Margin::Share(points) if is_share_itself => Some(Margin::Amount(points)),
            margin => Some(margin),
        }
    }
}
