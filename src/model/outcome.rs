//! The result of a finished trial, which is one seeded run of a solver on an instance.
//!
//! Solvers in Rust and external programs both produce an [`Outcome`]. The store keeps it, and the
//! analysis reads it. Measured times are not part of it, because they differ from run to run.

use crate::sorting::StableSort;

/// The name of the entry in `Details::texts` that says by how many evaluations a program went over
/// its budget.
pub const OVER_BUDGET: &str = "evaluations_over_budget";
/// The name of the entry in `Outcome::extras` that marks an answer as proved optimal. It cannot
/// clash with a program's metric, since no program can report a name with a dot.
pub const PROOF: &str = "trialgrid.proved_optimal";
/// The name of the entry in `Details::texts` that holds a Python class's drawing of the solution.
/// It has no column in the results.
pub const DRAWING: &str = "trialgrid.drawing";

/// How a trial ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Solved,
    /// The search ended short of its target, as a rule because the evaluations ran out.
    Exhausted,
    Timeout,
    /// The solver says that no solution reaches the target. From a program, that is only a claim.
    Unsolvable,
    /// The problem has no notion of success.
    Finished,
    Failed,
    /// The trial was stopped early as hopeless, by a tuning or by itself. It has no result.
    Pruned,
}

impl Status {
    pub const ALL: [Self; 7] = [
        Self::Solved,
        Self::Exhausted,
        Self::Timeout,
        Self::Unsolvable,
        Self::Finished,
        Self::Failed,
        Self::Pruned,
    ];

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| word.eq_ignore_ascii_case(status.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Exhausted => "exhausted",
            Self::Timeout => "timeout",
            Self::Unsolvable => "unsolvable",
            Self::Finished => "finished",
            Self::Failed => "failed",
            Self::Pruned => "pruned",
        }
    }
}

/// The statuses that count as a success.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Successes {
    #[default]
    Solved,
    Unsolvable,
    SolvedOrUnsolvable,
}

impl Successes {
    pub const NAMES: &[&str] = &["solved", "unsolvable"];

    /// Parses the value of `success` in `[analysis]`. `names` are some of [`Self::NAMES`].
    pub fn named(names: &[String]) -> Self {
        let has = |status: Status| names.iter().any(|name| name == status.name());
        match (has(Status::Solved), has(Status::Unsolvable)) {
            (_, false) => Self::Solved,
            (false, true) => Self::Unsolvable,
            (true, true) => Self::SolvedOrUnsolvable,
        }
    }

    pub fn include(self, status: Status) -> bool {
        match status {
            Status::Solved => self != Self::Unsolvable,
            Status::Unsolvable => self != Self::Solved,
            _ => false,
        }
    }
}

/// The reproducible result of a trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub status: Status,
    /// The further metrics that a program reported, or the mark [`PROOF`] of a solver in Rust.
    pub extras: Vec<(String, f64)>,
    pub evaluations: Option<u64>,
    /// The samples that the search drew, where fitness is noisy.
    pub samples: Option<u64>,
    pub cost: Option<f64>,
    /// The share by which the cost is worse than the best known value. It is not stored but worked
    /// out on reading, so a new best known value reruns nothing.
    pub gap: Option<f64>,
    pub solution: String,
    /// The values of the further metrics that the problem declares, in their order.
    pub metrics: Vec<f64>,
    /// For a sampled score, the means of independent parts of the sample. See
    /// [`Score`](super::Score).
    pub blocks: Vec<f64>,
    /// The number of evaluations and the cost at each change of the trial's answer. The analysis
    /// checks it before use, because a program's trace may lack counts or be false.
    pub trace: Vec<(u64, f64)>,
    /// Why the trial failed.
    pub error: String,
    pub details: Details,
}

/// What only other programs report, and the curves that a solver records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    /// The name and value of each reported result that is no number, sorted by name.
    pub texts: Vec<(String, String)>,
    /// The curves, sorted by name.
    pub curves: Vec<RecordedCurve>,
    /// Whether the trial failed because its program rejects this configuration on any instance.
    pub is_rejection: bool,
}

/// A named value as it changes during a trial, such as a loss by epoch.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct RecordedCurve {
    pub name: String,
    /// What the first number of each point counts.
    pub axis: String,
    /// The position on the axis and the value of each point, in the order of reporting. A position
    /// may come several times.
    pub points: Vec<(f64, f64)>,
}

impl RecordedCurve {
    /// The axis for a program's progress reports that name none. The n-th report lies at n.
    pub const REPORTS: &str = "report";
    /// The curve of the best individual's exact cost, where the GA's fitness is simulated.
    pub const EXACT_FITNESS: &str = "exact_fitness";

    /// Makes the curve of costs that a program reported without counts of evaluations. The trace
    /// has these costs too, with their times. This curve marks that the trace counts reports there,
    /// and not evaluations.
    pub(crate) fn of_numbered_costs(points: Vec<(f64, f64)>) -> Self {
        Self { name: "cost".to_owned(), axis: Self::REPORTS.to_owned(), points }
    }

    /// Returns each position once and in ascending order, with the mean of its values.
    pub fn means(&self) -> Vec<(f64, f64)> {
        let mut points = self.points.clone();
        points.stable_sort_by(|a, b| a.0.total_cmp(&b.0));
        let mean = |same: &[(f64, f64)]| {
            (same[0].0, same.iter().map(|point| point.1).sum::<f64>() / same.len() as f64)
        };
        points.chunk_by(|a, b| a.0 == b.0).map(mean).collect()
    }
}

impl Outcome {
    /// Whether the trial has failed in a way that another attempt might not.
    pub(crate) fn may_pass_on_retry(&self) -> bool {
        self.status == Status::Failed && !self.details.is_rejection
    }

    /// Returns the reason why the trial has failed, and the last line that its program printed. For
    /// a traceback of Python that line alone says it.
    pub(crate) fn error_in_short(&self) -> String {
        let mut lines = self.error.lines().map(str::trim).filter(|line| !line.is_empty());
        match (lines.next().unwrap_or_default(), lines.next_back()) {
            (first, Some(last)) if first.starts_with("Traceback") => last.to_owned(),
            (first, Some(last)) => {
                let last = last.trim_start_matches("standard output: ");
                format!("{first}: {}", last.trim_start_matches("standard error: "))
            }
            (only, None) => only.to_owned(),
        }
    }

    pub(crate) fn failed(error: String) -> Self {
        Self {
            status: Status::Failed,
            extras: Vec::new(),
            evaluations: None,
            samples: None,
            cost: None,
            gap: None,
            solution: String::new(),
            metrics: Vec::new(),
            blocks: Vec::new(),
            trace: Vec::new(),
            error,
            details: Details::default(),
        }
    }

    /// Whether the trace counts progress reports in place of evaluations.
    pub(crate) fn has_numbered_trace(&self) -> bool {
        self.details
            .curves
            .iter()
            .any(|curve| curve.name == "cost" && curve.axis == RecordedCurve::REPORTS)
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.details.texts.iter().find(|text| text.0 == name).map(|text| text.1.as_str())
    }

    /// The names of the further metrics that a command reported.
    pub(crate) fn extra_names(&self) -> impl Iterator<Item = &String> {
        self.extras.iter().map(|(name, _)| name).filter(|name| *name != PROOF)
    }

    /// Returns the outcome without any drawing, which is no part of a trial's result.
    pub(crate) fn without_drawing(mut self) -> Self {
        self.details.texts.retain(|(name, _)| name != DRAWING);
        self
    }

    /// Reduces a command's outcome to what trialgrid's first release stored of it, so that it can
    /// be compared with such a stored outcome.
    pub(crate) fn without_details(self) -> Self {
        Self { trace: Vec::new(), details: Details::default(), ..self }
    }
}
