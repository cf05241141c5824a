//! Whether lower or higher values of a metric, such as a cost or an accuracy, are better.

/// Which values are better.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Lower,
    Higher,
}

impl Direction {
    /// Returns `value` with the sign that makes lower better. Applying it twice gives `value` back.
    pub fn badness(self, value: f64) -> f64 {
        match self {
            Self::Lower => value,
            // Unlike negation, this leaves zero without a sign.
            Self::Higher => 0.0 - value,
        }
    }

    /// The share by which `cost` is worse than `best_known`. If that is 0, an equal cost has a gap
    /// of 0, and any other an infinite one.
    pub fn gap(self, cost: f64, best_known: f64) -> f64 {
        let excess = self.badness(cost - best_known);
        if excess == 0.0 { 0.0 } else { excess / best_known.abs() }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Higher => "higher",
        }
    }
}
