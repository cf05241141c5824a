//! Reads the `[stop]` table: a rule that adds trials in rounds until the comparison is settled.
//!
//! This file only validates the rule and sizes the plan for it; `analysis` applies it. A *cell* is
//! one solver configuration. A round adds *units* to each cell. A unit is a new instance where
//! instances are generated, and otherwise one more repetition on all instances. The rule `winner`
//! also adds repetitions if the file generates just one instance.

use super::analysis_settings::{AnalysisSettings, ScaleSetting};
use super::anytime_settings::NEEDS_OF_ANYTIME;
use super::cells::ProblemCell;
use super::limits::MAX_TRIALS;
use super::source::{ExperimentSource, TomlItem};
use crate::error::{Result, suggest};
use crate::model::{Clock, Kind, Meter};

/// The most cells that a rule can follow. It tests every pair of them, which is no way to search a
/// large grid.
const MOST_FOLLOWED_CELLS: usize = 100;
/// Unless `most` is given, the rule `winner` ends after the largest of three amounts. The first is
/// this many trials of each cell.
const DEFAULT_TRIALS: u64 = 1_000;
/// The second amount is this many times the units that the file asks for.
const DEFAULT_FACTOR: u64 = 10;
/// The third amount is this many units.
const DEFAULT_UNITS: u64 = 100;
/// The valid values of the key `most`.
const MOST: Kind = Kind::Int(1, MAX_TRIALS as i64);

/// How a stopping rule changes the instances and the repetitions that a file asks for.
#[derive(Clone, Copy)]
pub(super) enum StopGrowth {
    /// There is no rule.
    None,
    /// The rule is `decided` or `precise`. It stays within the trials that the file asks for, and
    /// each trial of a generated problem gets a new instance.
    Within,
    /// The rule is `winner` or `faster`. It goes beyond the file's instances or repetitions, up to
    /// `most` trials of each cell.
    Beyond { most: Option<u64> },
}

impl StopGrowth {
    /// Reads from `item`, the `[stop]` table, just what is needed before the cells are made.
    pub fn of(source: &ExperimentSource, item: Option<&TomlItem<'_>>) -> Result<Self> {
        let Some(item) = item else { return Ok(Self::None) };
        let table = source.table(item, "[stop]")?;
        if !matches!(
            table.get("when").and_then(|when| when.get_ref().as_str()),
            Some("winner" | "faster")
        ) {
            return Ok(Self::Within);
        }
        let most = source.setting(table, "most", &MOST)?.and_then(|most| most.number());
        Ok(Self::Beyond { most: most.map(|most| most as u64) })
    }

    /// The instances to generate where the file asks for `planned`, each with `repetitions`.
    pub fn instances(self, planned: u64, repetitions: u32) -> u64 {
        match self {
            Self::Within => planned * u64::from(repetitions),
            Self::Beyond { most } if planned > 1 => most_units(most, planned, repetitions.into()),
            Self::None | Self::Beyond { .. } => planned,
        }
    }

    /// The repetitions to plan where the file asks for `planned`.
    pub fn repetitions(self, planned: u32, stop: Option<&Stop>, problems: &[ProblemCell]) -> u32 {
        match (self, stop.is_some_and(|stop| stop.adds_instances)) {
            // The repetitions have been turned into instances.
            (Self::Within, true) => 1,
            (Self::Beyond { most }, false) => {
                let instances = problems.iter().map(|problem| problem.instances.len());
                let series =
                    problems.iter().map(|problem| problem.instances.len() * problem.solvers.len());
                let units = most_units(most, planned.into(), instances.max().unwrap_or(1) as u64);
                // One repetition is a trial in each series, that is, of each cell on each instance.
                units.min(MAX_TRIALS / series.sum::<usize>().max(1) as u64) as u32
            }
            _ => planned,
        }
    }
}

/// Returns the most units that the rule `winner` may run, where the file asks for `planned` units
/// and each unit has `trials_per_unit` trials.
fn most_units(most: Option<u64>, planned: u64, trials_per_unit: u64) -> u64 {
    let by_default =
        (DEFAULT_TRIALS / trials_per_unit).max(DEFAULT_FACTOR * planned).max(DEFAULT_UNITS);
    most.map_or(by_default, |most| most / trials_per_unit).max(planned)
}

/// A validated `[stop]` table.
#[derive(Clone)]
pub struct Stop {
    /// The metric that the rule follows.
    pub metric: String,
    /// The line on which the file names the metric, or else the line of `[stop]`.
    pub line: usize,
    pub rule: StopRule,
    /// Whether a round adds generated instances, and not repetitions.
    pub adds_instances: bool,
    /// The repetitions that the file asks for.
    repetitions: u32,
}

/// When to stop adding trials.
#[derive(Clone, Copy)]
pub enum StopRule {
    /// When each comparison has a winner, or lies within the margin, the difference that is too
    /// small to matter.
    Decided { margin: f64 },
    /// When one cell beats its rivals, or those that are left lie within the margin. The experiment
    /// as it is written always runs first.
    Winner { margin: f64 },
    /// When each cell's confidence interval is at most this wide.
    Precise { width: f64 },
    /// Like `Winner`, on the ratio of two cells' times in the same turn. Trials run one at a time,
    /// and the rule gives up once each cell has run for about `seconds`.
    Faster { seconds: f64 },
}

impl StopRule {
    /// Whether the rule asks only which cell is the best.
    pub fn seeks_winner(self) -> bool {
        matches!(self, Self::Winner { .. } | Self::Faster { .. })
    }

    pub fn is_faster(self) -> bool {
        matches!(self, Self::Faster { .. })
    }
}

impl Stop {
    pub const RULES: &[&str] = &["winner", "decided", "precise", "faster"];

    /// Returns how many units run before the rule is first tested, if the file decides that.
    pub fn first_look(&self, problem: &ProblemCell) -> Option<usize> {
        let units = if self.adds_instances {
            problem.instances_as_written
        } else {
            self.repetitions as usize
        };
        self.rule.seeks_winner().then_some(units)
    }

    /// Whether a rule can follow `metric` on so many `cells`. No rule follows `evaluations`.
    pub fn can_follow(metric: &str, cells: usize, analysis: &AnalysisSettings) -> bool {
        metric != "evaluations"
            && cells <= MOST_FOLLOWED_CELLS
            && Self::obstacle(analysis).is_none()
    }

    /// Returns an error's headline and advice if the `analysis` settings allow no stopping rule.
    pub fn obstacle(analysis: &AnalysisSettings) -> Option<(&'static str, &'static str)> {
        if analysis.scale == ScaleSetting::Relative {
            Some((
                "a stopping rule follows absolute differences",
                "remove it, or `scale = \"relative\"`",
            ))
        } else if analysis.test_share.is_some_and(|share| share > 0.0) {
            let advice =
                "more resamples of one data set cannot decide what these do not; remove it";
            Some((
                "a stopping rule needs independent trials, and `test_share` says that they are not",
                advice,
            ))
        } else {
            None
        }
    }

    pub(super) fn parse(
        source: &ExperimentSource,
        item: &TomlItem<'_>,
        problems: &[ProblemCell],
        analysis: &AnalysisSettings,
        repetitions: u32,
    ) -> Result<Self> {
        let table = source.table(item, "[stop]")?;
        let refuse = |key: &str, title: &str, advice: &str| {
            source.error(&table.get(key).unwrap_or(item).span(), title, advice)
        };
        if let Some((title, advice)) = Self::obstacle(analysis) {
            return Err(source.error(&item.span(), title, advice));
        }
        let when = source.setting(table, "when", &Kind::Choice(Self::RULES))?;
        let is_rule = |name: &str| when.as_ref().is_some_and(|when| when.to_string() == name);
        let (precise, faster) = (is_rule("precise"), is_rule("faster"));
        let seeks_winner = faster || is_rule("winner");
        let tolerance_key = match (precise, faster) {
            (true, _) => "width",
            (_, true) => "seconds",
            _ => "margin",
        };
        let mut keys = vec!["when", "metric", tolerance_key];
        keys.extend(seeks_winner.then_some("most"));
        source.check_keys(table, "in this [stop]", &keys)?;
        let tolerance = source
            .setting(table, tolerance_key, &Kind::Float(0.0, 1e18))?
            .and_then(|tolerance| tolerance.number());
        let named = source.setting(table, "metric", &Kind::Text)?;
        let default_metric = if faster { Clock::Wall.name() } else { problems[0].main_metric() };
        let metric = named.map_or_else(|| default_metric.to_owned(), |name| name.to_string());
        if faster && Clock::named(&metric).is_none() {
            let advice = "follow wall_seconds or cpu_seconds, or use \"winner\"";
            return Err(refuse("metric", "the rule `faster` compares times", advice));
        }
        let rule = match (when, precise, tolerance) {
            (None, ..) => {
                return Err(refuse(
                    "when",
                    "[stop] has no rule",
                    "add when = \"winner\", \"decided\", \"precise\" or \"faster\"",
                ));
            }
            (_, _, seconds) if faster => {
                StopRule::Faster { seconds: seconds.unwrap_or(f64::INFINITY) }
            }
            (_, true, None) => {
                return Err(refuse("when", "no width is given", "add one, such as width = 0.05"));
            }
            (_, true, Some(width)) => StopRule::Precise { width },
            (_, false, margin) if seeks_winner => {
                StopRule::Winner { margin: margin.or(analysis.margin(&metric)).unwrap_or(0.0) }
            }
            (_, false, margin) => StopRule::Decided { margin: margin.unwrap_or(0.0) },
        };
        // If the file asks for a single instance, the rule `winner` generates no further ones.
        let gains_instances = |problem: &ProblemCell| {
            problem.generated && !(seeks_winner && problem.instances_as_written == 1)
        };
        let adds_instances = gains_instances(&problems[0]);
        for problem in problems {
            let known: Vec<&str> = problem
                .has_target()
                .then_some("success")
                .into_iter()
                .chain(problem.metrics.iter().map(|metric| metric.name.as_str()))
                .chain(analysis.anytime.derived_metrics(problem))
                .collect();
            // The metrics of a command are not known before it has run.
            let may_be_reported = metric != "evaluations" && problem.has_commands();
            if !known.contains(&metric.as_str()) && !may_be_reported && !faster {
                let advice = match Meter::of_score(&metric) {
                    Some(_) => NEEDS_OF_ANYTIME.to_owned(),
                    None => suggest(&metric, &known),
                };
                let title = format!("{} cannot stop on `{metric}`", problem.label);
                return Err(refuse("metric", &title, &advice));
            } else if gains_instances(problem) != adds_instances {
                return Err(refuse(
                    "when",
                    "[stop] cannot mix generated and listed instances",
                    "split the experiment",
                ));
            } else if problem.solvers.len() > MOST_FOLLOWED_CELLS {
                return Err(refuse(
                    "when",
                    &format!("[stop] follows at most {MOST_FOLLOWED_CELLS} cells"),
                    "use `trialgrid tune` for a large grid",
                ));
            } else if problem.solvers.len() < 2 && !precise && !faster {
                return Err(refuse(
                    "when",
                    "one solver has nothing to decide",
                    "add another, or use \"precise\"",
                ));
            }
        }
        let line = source.line(&table.get("metric").unwrap_or(item).span());
        Ok(Self { metric, line, rule, adds_instances, repetitions })
    }
}
