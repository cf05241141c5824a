//! The units in which a trial's effort is measured.
//!
//! A [`Clock`] is CPU time or wall time. A [`Meter`] is the horizontal axis of a trial's trace, the
//! history of its best cost: evaluations or seconds.

use super::Budget;

/// One of the two times of a trial.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    Cpu,
    Wall,
}

impl Clock {
    pub const ALL: [Self; 2] = [Self::Cpu, Self::Wall];

    /// The name of the metric that holds this clock's times.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu_seconds",
            Self::Wall => "wall_seconds",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|clock| clock.name() == name)
    }

    /// The time at which `budget` cuts off (censors) this clock's measurements: its limit on this
    /// clock, or else its limit on the other one.
    pub fn limit(self, budget: Budget) -> Option<f64> {
        match self {
            Self::Cpu => budget.cpu_seconds.or(budget.seconds),
            Self::Wall => budget.seconds.or(budget.cpu_seconds),
        }
    }
}

/// The unit that says how far into a trial a point of its trace lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meter {
    Evaluations,
    /// Seconds of wall time.
    Seconds,
}

impl Meter {
    pub const ALL: [Self; 2] = [Self::Evaluations, Self::Seconds];

    pub fn name(self) -> &'static str {
        match self {
            Self::Evaluations => "evaluations",
            Self::Seconds => "seconds",
        }
    }

    /// The name of the anytime score along this axis. That metric rates how early a trial reaches
    /// its targets.
    pub fn score_name(self) -> &'static str {
        match self {
            Self::Evaluations => "anytime",
            Self::Seconds => "anytime_by_time",
        }
    }

    /// The inverse of [`Meter::score_name`].
    pub fn of_score(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|meter| meter.score_name() == name)
    }

    /// How many of the smallest steps make one unit. A logarithmic axis starts at one step: one
    /// evaluation, or one microsecond.
    pub fn steps_per_unit(self) -> f64 {
        match self {
            Self::Evaluations => 1.0,
            Self::Seconds => 1e6,
        }
    }

    /// The most that `budget` allows a trial in this unit.
    pub fn limit(self, budget: Budget) -> Option<f64> {
        match self {
            Self::Evaluations => budget.evaluations.map(|count| count as f64),
            Self::Seconds => Clock::Wall.limit(budget),
        }
    }
}
