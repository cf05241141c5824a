//! What a number in the results means. Each metric is declared once, and the tables, the tests
//! and the tuning all go by that declaration.

use super::metric_name::Sense;
use super::{Clock, Meter, Outcome};

/// The metrics that come from how a trial ended, and so need no declaration.
pub const FROM_ANY_TRIAL: [&str; 3] = ["success", "evaluations", "failed"];
pub const GAP: &str = "gap";
pub const PROVED_OPTIMAL: &str = "proved_optimal";
/// Where an outcome keeps a proof among its extras. No program can report a name with a dot.
pub const PROOF: &str = "trialgrid.proved_optimal";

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
    pub(crate) authority: Authority,
    pub(crate) method: Method,
    pub(crate) is_sampled: bool,
    /// A benchmark tool has measured it with a clock: a time, or a throughput.
    pub(crate) is_clocked: bool,
    /// Its tool sums it up by the median, and so does a diff.
    pub(crate) is_shown_by_median: bool,
    pub(crate) role: Role,
    pub(crate) exact_form: Option<ExactForm>,
    pub(crate) source: Source,
}

/// The metrics that give a sampled one without any noise, in the trials that have them.
#[derive(Clone, Copy, Debug)]
pub struct ExactForm {
    pub value: &'static str,
    /// How far that value is from the best possible, which is known more rarely.
    pub loss: &'static str,
}

/// Who supplies a declared metric's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Problem,
    Solver,
    BestKnown,
    Time(Timing),
    Trace(Meter),
}

/// How the values of a time come about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub clock: Clock,
    /// The largest limit of the problem's cells; infinite if one has none.
    pub limit: f64,
}

/// Which values are better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Lower,
    Higher,
}

/// Where a metric's direction comes from, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Authority {
    /// Neither the user nor the name says. Cells are listed from the lowest value to the highest,
    /// and none is called better than another.
    Unknown,
    /// The name plainly says, as `accuracy` and `loss` do.
    Name,
    /// It is all that a command reports on a problem that is maximised.
    Sole,
    /// The problem or the user has said.
    Declared,
}

/// What the tests ask about a metric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Which solver tends to do better. That suits skewed and tied values.
    Ranks,
    /// Which has the better mean.
    Mean,
}

/// What becomes of a metric unless the user chooses the metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Primary,
    Compared,
    Recorded,
}

impl Metric {
    /// A metric of which less is better. It is compared by ranks.
    pub fn lower(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            direction: Direction::Lower,
            authority: Authority::Declared,
            method: Method::Ranks,
            is_sampled: false,
            is_clocked: false,
            is_shown_by_median: false,
            role: Role::Compared,
            exact_form: None,
            source: Source::Problem,
        }
    }

    /// The column `proved_optimal`: 1 where the solver has called
    /// [`Trial::prove_optimal`](super::Trial::prove_optimal), else 0. It has no value in a `Score`.
    pub fn proved_optimal() -> Self {
        Self { source: Source::Solver, ..Self::higher(PROVED_OPTIMAL).by_mean().only_recorded() }
    }

    /// What `best_known` adds to a problem.
    pub(crate) fn gap() -> Self {
        Self { source: Source::BestKnown, ..Self::lower(GAP) }
    }

    pub(crate) fn time(name: &str, timing: Timing) -> Self {
        Self { source: Source::Time(timing), ..Self::lower(name) }
    }

    /// The area under a trial's attainment curve.
    pub(crate) fn anytime(meter: Meter) -> Self {
        Self { source: Source::Trace(meter), ..Self::higher(meter.score_name()).by_mean() }
    }

    pub(crate) fn is_gap(&self) -> bool {
        self.source == Source::BestKnown
    }

    pub(crate) fn is_anytime(&self) -> bool {
        matches!(self.source, Source::Trace(_))
    }

    pub(crate) fn timing(&self) -> Option<Timing> {
        if let Source::Time(timing) = self.source { Some(timing) } else { None }
    }

    /// Whether even a deterministic solver has another value in each trial.
    pub(crate) fn varies_by_itself(&self) -> bool {
        self.is_sampled || self.is_timed()
    }

    /// Whether a clock has a part in its values, so that they differ from run to run.
    pub(crate) fn is_timed(&self) -> bool {
        matches!(self.source, Source::Time(_) | Source::Trace(Meter::Seconds))
    }

    /// A metric of which more is better. It is compared by ranks.
    pub fn higher(name: &str) -> Self {
        Self { direction: Direction::Higher, ..Self::lower(name) }
    }

    /// Compares means and not ranks, as suits a rate or an expected value.
    #[must_use]
    pub fn by_mean(self) -> Self {
        Self { method: Method::Mean, ..self }
    }

    /// It is measured on a random sample, so even a deterministic solver's value is no constant.
    #[must_use]
    pub fn sampled(self) -> Self {
        Self { is_sampled: true, ..self }
    }

    /// Ranks the solvers, in place of the cost. Where there is a target, success still comes first.
    #[must_use]
    pub fn primary(self) -> Self {
        Self { role: Role::Primary, ..self }
    }

    /// Keeps it in the result files, but compares it only where `[analysis]` names it.
    #[must_use]
    pub fn only_recorded(self) -> Self {
        Self { role: Role::Recorded, ..self }
    }

    pub(crate) const EXACT_EV: ExactForm = ExactForm { value: "exact_ev", loss: "regret" };

    pub(crate) fn known_exactly_as(self, form: ExactForm) -> Self {
        Self { exact_form: Some(form), ..self }
    }

    /// The names that the first release read from any file of results.
    pub(crate) const RELEASED_COLUMNS: [&str; 5] =
        ["win_rate", "ev", "exact_win_rate", "exact_ev", "regret"];

    /// A metric of which only the name is known.
    pub(crate) fn undeclared(name: &str) -> Self {
        let named = match name {
            "ev" => {
                Self::higher(name).by_mean().sampled().primary().known_exactly_as(Self::EXACT_EV)
            }
            "win_rate" => Self::higher(name).by_mean().sampled(),
            "push_rate" | "loss_rate" => Self::lower(name).by_mean().sampled(),
            "exact_ev" | "exact_win_rate" => Self::higher(name).by_mean().only_recorded(),
            _ => match Sense::of(name).and_then(Sense::direction) {
                Some(direction) => Self { direction, ..Self::lower(name) },
                None => return Self::without_direction(name),
            },
        };
        Self { authority: Authority::Name, ..named }
    }

    /// A metric of which nothing says whether more or less is better.
    pub(crate) fn without_direction(name: &str) -> Self {
        Self { authority: Authority::Unknown, ..Self::lower(name) }
    }

    pub(crate) fn has_direction(&self) -> bool {
        self.authority != Authority::Unknown
    }

    /// The column `title` under the name `cost`. Lower is better unless its title says otherwise.
    pub(crate) fn cost_titled(title: &str) -> Self {
        Self { direction: Self::undeclared(title).direction, ..Self::undeclared("cost") }
    }

    /// The declarations of a problem that only names its metrics.
    pub(crate) fn from_names(names: &[&str]) -> Vec<Self> {
        let declare = |name: &&str| {
            let metric = Self::undeclared(name);
            Self { authority: Authority::Declared, role: metric.role.min(Role::Compared), ..metric }
        };
        names.iter().map(declare).collect()
    }

    /// `declared` with the cost in front, whether or not it is among them.
    pub(crate) fn with_cost_first(mut declared: Vec<Self>) -> Vec<Self> {
        let own = declared.iter().position(|metric| metric.name == "cost");
        let cost = own.map_or_else(|| Self::lower("cost"), |place| declared.remove(place));
        declared.insert(0, cost);
        declared
    }
}

impl Direction {
    /// `value`, turned so that lower is better. Turning it again gives `value` back.
    pub fn badness(self, value: f64) -> f64 {
        match self {
            Self::Lower => value,
            // Unlike negation, this leaves zero without a sign.
            Self::Higher => 0.0 - value,
        }
    }

    /// The share by which `cost` is worse than `best_known`.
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

/// Where a metric's value stands in a trial's outcome.
#[derive(Clone)]
pub enum Field {
    Evaluations,
    Cost,
    Gap,
    Proof,
    /// This one of the problem's further metrics. A command reports it by name.
    Scored {
        place: usize,
        name: String,
    },
    /// A number that a command reported.
    Reported(String),
}

impl Field {
    /// `declared` are the problem's metrics, the cost first.
    pub fn of(name: &str, declared: &[Metric]) -> Self {
        match declared.iter().position(|metric| metric.name == name) {
            Some(0) => Self::Cost,
            Some(place) => match declared[place].source {
                Source::BestKnown => Self::Gap,
                Source::Solver => Self::Proof,
                Source::Time(_) | Source::Trace(_) => unreachable!("no problem declares these"),
                Source::Problem => {
                    let scored = declared[1..place].iter().filter(|m| m.source == Source::Problem);
                    Self::Scored { place: scored.count(), name: name.to_owned() }
                }
            },
            None if name == "evaluations" => Self::Evaluations,
            None => Self::Reported(name.to_owned()),
        }
    }

    /// NaN if the trial has no such value.
    pub fn read(&self, outcome: &Outcome) -> f64 {
        let reported =
            |name: &str| outcome.extras.iter().find(|extra| extra.0 == name).map(|extra| extra.1);
        let value = match self {
            Self::Evaluations => outcome.evaluations.map(|count| count as f64),
            Self::Cost => outcome.cost,
            Self::Gap => outcome.gap,
            Self::Proof => reported(PROOF).or(outcome.cost.map(|_| 0.0)),
            Self::Scored { place, name } => {
                outcome.metrics.get(*place).copied().or_else(|| reported(name))
            }
            Self::Reported(name) => reported(name),
        };
        value.unwrap_or(f64::NAN)
    }
}
