//! How much worse a metric may get.

use crate::analysis::dataset::{MetricId, ProblemData};
use crate::experiment::{ScaleSetting, Settings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Margin {
    /// In the metric's own unit.
    Amount(f64),
    /// Of the old value.
    Share(f64),
}

impl Margin {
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

/// What the user has said: each margin with its metric, or for all that have none of their own.
#[derive(Default)]
pub struct Margins(pub Vec<(Option<String>, Margin)>);

impl Margins {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|own| own.0.as_deref())
    }

    /// The margin that a flag gives, or else the experiment's `settings`. Without either, a time
    /// has its `drift` as its margin.
    pub fn of(
        &self,
        problem: &ProblemData,
        metric: MetricId,
        settings: &Settings,
        drift: Option<f64>,
    ) -> Option<Margin> {
        let name = problem.metric_name(metric);
        let given =
            |key: Option<&str>| self.0.iter().find(|own| own.0.as_deref() == key).map(|own| own.1);
        let declared = settings.margin(name).map(match settings.scale {
            ScaleSetting::Relative => Margin::Share,
            ScaleSetting::Auto | ScaleSetting::Absolute => Margin::Amount,
        });
        let margin = given(Some(name)).or(given(None)).or(declared).or(drift.map(Margin::Share));
        let is_share_itself = metric.is_rate() || problem.is_gap(metric);
        match margin? {
            margin if margin.at(1.0) == 0.0 => None,
            Margin::Share(points) if is_share_itself => Some(Margin::Amount(points)),
            margin => Some(margin),
        }
    }
}
