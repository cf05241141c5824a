//! What a number in the results means: which way is better, how it is tested, and where it comes
//! from.
//!
//! Each metric is declared once, as a [`Metric`], and the tables, the tests and the tuning all
//! follow that declaration. `analysis/meaning` adds what the user's settings and the trials say.
//! [`OutcomeField`] finds a metric's value in the result of a trial.

pub use super::direction::Direction;
use super::metric_name::NameMeaning;
pub use super::outcome::PROOF;
use super::{Clock, Meter, Outcome};

/// The metrics that come from how a trial ended, and so need no declaration.
pub const FROM_ANY_TRIAL: [&str; 3] = ["success", "evaluations", "failed"];
/// The name of the metric that says how far a cost is from the best known value.
pub const GAP: &str = "gap";
pub const PROVED_OPTIMAL: &str = "proved_optimal";

/// A number that a problem reports for each trial, and how solvers are compared on it.
///
/// ```
/// use trialgrid::Metric;
///
/// let declared = [Metric::higher("accuracy").by_mean().primary(), Metric::lower("depth")];
/// ```
#[derive(Clone, Debug)]
pub struct Metric {
    pub(crate) name: String,
    pub(crate) direction: Direction,
    /// Where `direction` comes from.
    pub(crate) direction_source: DirectionSource,
    pub(crate) compare_by: CompareBy,
    /// See [`Metric::sampled`].
    pub(crate) is_sampled: bool,
    /// Whether an imported benchmark measured the metric with a clock, as a time or a throughput.
    pub(crate) is_clocked: bool,
    /// Whether the benchmark tool summarises the metric by its median. `trialgrid diff` then does
    /// too.
    pub(crate) is_shown_by_median: bool,
    pub(crate) role: MetricRole,
    /// Where to find this metric's value without noise, if it is sampled.
    pub(crate) exact_form: Option<ExactForm>,
    pub(crate) origin: MetricOrigin,
}

/// Names the metrics that hold a sampled metric's value without noise, in trials that have them.
#[derive(Clone, Copy, Debug)]
pub struct ExactForm {
    /// The name of the metric with the exact value.
    pub value: &'static str,
    /// The name of the metric with that value's distance from the optimum, which fewer trials have.
    pub loss: &'static str,
}

/// Where a declared metric's values come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MetricOrigin {
    /// The problem scores the solution.
    Problem,
    /// The solver says whether it has proved its answer optimal.
    Solver,
    /// The cost is compared with the best known value, which gives the gap.
    BestKnown,
    /// A clock measures the trial.
    Time(Timing),
    /// The anytime score is computed from the history of the trial's cost.
    Trace(Meter),
}

/// Describes a metric that is a measured time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub clock: Clock,
    /// The largest time limit of any solver on the problem; infinite if one of them has none.
    pub limit: f64,
}

/// Where a metric's direction comes from, the weakest source first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum DirectionSource {
    /// Neither the user nor the name gives a direction. Solvers are listed from the lowest value to
    /// the highest, and none is called better than another.
    Unknown,
    /// The name implies the direction, as `accuracy` and `loss` do.
    Name,
    /// The metric is the only one that a command reports on a problem that is maximised.
    Sole,
    /// The problem or the user has declared the direction.
    Declared,
}

/// The question that the statistical tests ask about a metric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CompareBy {
    /// Which solver tends to do better. That suits skewed and tied values.
    Ranks,
    /// Which solver has the better mean.
    Mean,
}

/// How a metric is used unless the user chooses the metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MetricRole {
    /// It ranks the solvers.
    Primary,
    /// Solvers are tested against each other on it.
    Compared,
    /// It is only written to the result files.
    Recorded,
}

impl Metric {
    /// A metric of which less is better. It is compared by ranks.
    pub fn lower(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            direction: Direction::Lower,
            direction_source: DirectionSource::Declared,
            compare_by: CompareBy::Ranks,
            is_sampled: false,
            is_clocked: false,
            is_shown_by_median: false,
            role: MetricRole::Compared,
            exact_form: None,
            origin: MetricOrigin::Problem,
        }
    }

    /// The column `proved_optimal`: 1 where the solver has called
    /// [`Trial::prove_optimal`](super::Trial::prove_optimal), else 0. It has no value in a `Score`.
    pub fn proved_optimal() -> Self {
        Self {
            origin: MetricOrigin::Solver,
            ..Self::higher(PROVED_OPTIMAL).by_mean().only_recorded()
        }
    }

    /// The metric `gap`, which a `best_known` file adds to a problem.
    pub(crate) fn gap() -> Self {
        Self { origin: MetricOrigin::BestKnown, ..Self::lower(GAP) }
    }

    pub(crate) fn time(name: &str, timing: Timing) -> Self {
        Self { origin: MetricOrigin::Time(timing), ..Self::lower(name) }
    }

    /// The anytime score: the area under the curve of the share of targets that a trial has
    /// reached.
    pub(crate) fn anytime(meter: Meter) -> Self {
        Self { origin: MetricOrigin::Trace(meter), ..Self::higher(meter.score_name()).by_mean() }
    }

    pub(crate) fn is_gap(&self) -> bool {
        self.origin == MetricOrigin::BestKnown
    }

    pub(crate) fn is_anytime(&self) -> bool {
        matches!(self.origin, MetricOrigin::Trace(_))
    }

    pub(crate) fn timing(&self) -> Option<Timing> {
        if let MetricOrigin::Time(timing) = self.origin { Some(timing) } else { None }
    }

    /// Whether even a deterministic solver has another value in each trial.
    pub(crate) fn varies_by_itself(&self) -> bool {
        self.is_sampled || self.is_timed()
    }

    /// Whether the values depend on trialgrid's own clocks, and so differ from run to run.
    pub(crate) fn is_timed(&self) -> bool {
        matches!(self.origin, MetricOrigin::Time(_) | MetricOrigin::Trace(Meter::Seconds))
    }

    /// A metric of which more is better. It is compared by ranks.
    pub fn higher(name: &str) -> Self {
        Self { direction: Direction::Higher, ..Self::lower(name) }
    }

    /// Compares means and not ranks, as suits a rate or an expected value.
    #[must_use]
    pub fn by_mean(self) -> Self {
        Self { compare_by: CompareBy::Mean, ..self }
    }

    /// Marks the metric as measured on a random sample, so that even a deterministic solver's value
    /// is no constant.
    #[must_use]
    pub fn sampled(self) -> Self {
        Self { is_sampled: true, ..self }
    }

    /// Makes this metric rank the solvers, in place of the cost. Where there is a target, success
    /// still comes first.
    #[must_use]
    pub fn primary(self) -> Self {
        Self { role: MetricRole::Primary, ..self }
    }

    /// Keeps the metric in the result files, but compares it only where `[analysis]` names it.
    #[must_use]
    pub fn only_recorded(self) -> Self {
        Self { role: MetricRole::Recorded, ..self }
    }

    /// The exact form of `ev`, the expected value of a blackjack strategy.
    pub(crate) const EXACT_EV: ExactForm = ExactForm { value: "exact_ev", loss: "regret" };

    pub(crate) fn known_exactly_as(self, form: ExactForm) -> Self {
        Self { exact_form: Some(form), ..self }
    }

    /// The names that the first release read from any file of results.
    pub(crate) const RELEASED_COLUMNS: [&str; 5] =
        ["win_rate", "ev", "exact_win_rate", "exact_ev", "regret"];

    /// Guesses the declaration of a metric of which only the name is known.
    pub(crate) fn undeclared(name: &str) -> Self {
        // The names that are spelt out are those of the blackjack problem's metrics.
        let named = match name {
            "ev" => {
                Self::higher(name).by_mean().sampled().primary().known_exactly_as(Self::EXACT_EV)
            }
            "win_rate" => Self::higher(name).by_mean().sampled(),
            "push_rate" | "loss_rate" => Self::lower(name).by_mean().sampled(),
            "exact_ev" | "exact_win_rate" => Self::higher(name).by_mean().only_recorded(),
            _ => match NameMeaning::of(name).and_then(NameMeaning::direction) {
                Some(direction) => Self { direction, ..Self::lower(name) },
                None => return Self::without_direction(name),
            },
        };
        Self { direction_source: DirectionSource::Name, ..named }
    }

    /// A metric of which nothing says whether more or less is better.
    pub(crate) fn without_direction(name: &str) -> Self {
        Self { direction_source: DirectionSource::Unknown, ..Self::lower(name) }
    }

    pub(crate) fn has_direction(&self) -> bool {
        self.direction_source != DirectionSource::Unknown
    }

    /// Declares an imported column with this `title` as the metric `cost`. Lower is better unless
    /// the title implies otherwise.
    pub(crate) fn cost_titled(title: &str) -> Self {
        Self { direction: Self::undeclared(title).direction, ..Self::undeclared("cost") }
    }

    /// The declarations of a problem that only names its metrics.
    pub(crate) fn from_names(names: &[&str]) -> Vec<Self> {
        let declare = |name: &&str| {
            let metric = Self::undeclared(name);
            Self {
                direction_source: DirectionSource::Declared,
                // The roles are ordered from `Primary` down, so this only turns `Recorded` into
                // `Compared`.
                role: metric.role.min(MetricRole::Compared),
                ..metric
            }
        };
        names.iter().map(declare).collect()
    }

    /// Moves the cost to the front of `declared`, or adds it there if it is missing.
    pub(crate) fn with_cost_first(mut declared: Vec<Self>) -> Vec<Self> {
        let cost_index = declared.iter().position(|metric| metric.name == "cost");
        let cost = cost_index.map_or_else(|| Self::lower("cost"), |place| declared.remove(place));
        declared.insert(0, cost);
        declared
    }
}

/// Where a metric's value is found in a trial's [`Outcome`].
#[derive(Clone)]
pub enum OutcomeField {
    Evaluations,
    Cost,
    Gap,
    /// Whether the solver proved its answer optimal.
    Proof,
    /// A metric that the problem scores, at index `place` of `Outcome::metrics`. A command reports
    /// it under `name` instead.
    Scored {
        place: usize,
        name: String,
    },
    /// A number that a command reported.
    Reported(String),
}

impl OutcomeField {
    /// Locates the metric `name`. `declared` are the problem's metrics, the cost first.
    pub fn of(name: &str, declared: &[Metric]) -> Self {
        match declared.iter().position(|metric| metric.name == name) {
            Some(0) => Self::Cost,
            Some(place) => match declared[place].origin {
                MetricOrigin::BestKnown => Self::Gap,
                MetricOrigin::Solver => Self::Proof,
                MetricOrigin::Time(_) | MetricOrigin::Trace(_) => {
                    unreachable!("no problem declares these")
                }
                MetricOrigin::Problem => {
                    // `Outcome::metrics` has only what the problem scores, and not the cost at
                    // index 0.
                    let scored =
                        declared[1..place].iter().filter(|m| m.origin == MetricOrigin::Problem);
                    Self::Scored { place: scored.count(), name: name.to_owned() }
                }
            },
            None if name == "evaluations" => Self::Evaluations,
            None => Self::Reported(name.to_owned()),
        }
    }

    /// Returns the value in `outcome`, or NaN if the trial has none.
    pub fn read(&self, outcome: &Outcome) -> f64 {
        let reported =
            |name: &str| outcome.extras.iter().find(|extra| extra.0 == name).map(|extra| extra.1);
        let value = match self {
            Self::Evaluations => outcome.evaluations.map(|count| count as f64),
            Self::Cost => outcome.cost,
            Self::Gap => outcome.gap,
            // A trial with an answer but without a proof counts as 0.
            Self::Proof => reported(PROOF).or(outcome.cost.map(|_| 0.0)),
            Self::Scored { place, name } => {
                outcome.metrics.get(*place).copied().or_else(|| reported(name))
            }
            Self::Reported(name) => reported(name),
        };
        value.unwrap_or(f64::NAN)
    }
}

/// The value of a metric for which a file of results or a program has written NaN. It is a NaN like
/// that of a missing value, so that means leave it out, but its bits mark it as a lost result.
pub(crate) const WRITTEN_NAN: f64 = f64::from_bits(0x7ff8_0000_0000_0001);

pub(crate) fn is_written_nan(value: f64) -> bool {
    value.to_bits() == WRITTEN_NAN.to_bits()
}
