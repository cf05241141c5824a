//! The `[stop]` table.

use super::cells::ProblemCell;
use super::expand::MAX_TRIALS;
use super::milestones::NEEDS_OF_ANYTIME;
use super::settings::{ScaleSetting, Settings};
use super::source::{Item, Source};
use crate::error::{Result, suggest};
use crate::model::{Kind, Meter};

/// Every pair of cells is followed, which is no way to search a large grid.
const MAX_CELLS: usize = 100;
/// Unless `most` says otherwise, the search for a winner ends after the largest of: so many trials
/// of each cell, so many times the experiment as it is written, and so many units.
const USUAL_TRIALS: u64 = 1_000;
const USUAL_FACTOR: u64 = 10;
const USUAL_UNITS: u64 = 100;
const MOST: Kind = Kind::Int(1, MAX_TRIALS as i64);

/// How a stopping rule changes the instances and the repetitions that a file asks for.
#[derive(Clone, Copy)]
pub(super) enum Growth {
    None,
    /// `trials` is a ceiling, and each trial of a generated problem gets an instance of its own.
    Within,
    /// The rule adds instances or repetitions, up to so many trials of each cell.
    Beyond {
        most: Option<u64>,
    },
}

impl Growth {
    pub fn of(source: &Source, item: Option<&Item<'_>>) -> Result<Self> {
        let Some(item) = item else { return Ok(Self::None) };
        let table = source.table(item, "[stop]")?;
        if table.get("when").and_then(|when| when.get_ref().as_str()) != Some("winner") {
            return Ok(Self::Within);
        }
        let most = source.setting(table, "most", &MOST)?.and_then(|most| most.number());
        Ok(Self::Beyond { most: most.map(|most| most as u64) })
    }

    /// The instances to generate where the file asks for `planned`, each with `repetitions`.
    pub fn instances(self, planned: u64, repetitions: u32) -> u64 {
        match self {
            Self::Within => planned * u64::from(repetitions),
            Self::Beyond { most } if planned > 1 => ceiling(most, planned, repetitions.into()),
            Self::None | Self::Beyond { .. } => planned,
        }
    }

    /// The repetitions to plan where the file asks for `planned`.
    pub fn repetitions(self, planned: u32, stop: Option<&Stop>, problems: &[ProblemCell]) -> u32 {
        match (self, stop.is_some_and(|stop| stop.adds_instances)) {
            (Self::Within, true) => 1,
            (Self::Beyond { most }, false) => {
                let instances = problems.iter().map(|problem| problem.instances.len());
                let series = problems.iter().map(|one| one.instances.len() * one.solvers.len());
                let units = ceiling(most, planned.into(), instances.max().unwrap_or(1) as u64);
                units.min(MAX_TRIALS / series.sum::<usize>().max(1) as u64) as u32
            }
            _ => planned,
        }
    }
}

/// The most units, where the file asks for `planned` and each has so many `trials`.
fn ceiling(most: Option<u64>, planned: u64, trials: u64) -> u64 {
    let usual = (USUAL_TRIALS / trials).max(USUAL_FACTOR * planned).max(USUAL_UNITS);
    most.map_or(usual, |most| most / trials).max(planned)
}

#[derive(Clone)]
pub struct Stop {
    pub metric: String,
    /// Where the file names it, or else has its `[stop]`.
    pub line: usize,
    pub rule: Rule,
    /// A round adds generated instances, and not repetitions.
    pub adds_instances: bool,
    /// The repetitions that the file asks for.
    repetitions: u32,
}

#[derive(Clone, Copy)]
pub enum Rule {
    /// Until each comparison has a winner, or lies within the margin.
    Decided { margin: f64 },
    /// The experiment as it is written comes first. It then goes on until one cell beats its rivals,
    /// or those that are left lie within the margin.
    Winner { margin: f64 },
    /// Until each cell's interval is this narrow.
    Precise { width: f64 },
}

impl Stop {
    pub const RULES: &[&str] = &["winner", "decided", "precise"];

    /// The units that run before the rule first looks, if the file has a say in that.
    pub fn first_look(&self, problem: &ProblemCell) -> Option<usize> {
        let units = if self.adds_instances {
            problem.instances_as_written
        } else {
            self.repetitions as usize
        };
        matches!(self.rule, Rule::Winner { .. }).then_some(units)
    }

    /// Whether a rule can follow `metric` on so many `cells`.
    pub fn can_follow(metric: &str, cells: usize, analysis: &Settings) -> bool {
        metric != "evaluations" && cells <= MAX_CELLS && Self::obstacle(analysis).is_none()
    }

    /// What is wrong with having a rule beside these settings, and the setting to remove.
    pub fn obstacle(analysis: &Settings) -> Option<(&'static str, &'static str)> {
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
        source: &Source,
        item: &Item<'_>,
        problems: &[ProblemCell],
        analysis: &Settings,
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
        let (precise, seeks_winner) = (is_rule("precise"), is_rule("winner"));
        let size_key = if precise { "width" } else { "margin" };
        let mut keys = vec!["when", "metric", size_key];
        keys.extend(seeks_winner.then_some("most"));
        source.check_keys(table, "in this [stop]", &keys)?;
        let size = source
            .setting(table, size_key, &Kind::Float(0.0, 1e18))?
            .and_then(|size| size.number());
        let named = source.setting(table, "metric", &Kind::Text)?;
        let metric =
            named.map_or_else(|| problems[0].main_metric().to_owned(), |name| name.to_string());
        let rule = match (when, precise, size) {
            (None, ..) => {
                return Err(refuse(
                    "when",
                    "[stop] has no rule",
                    "add when = \"winner\", \"decided\" or \"precise\"",
                ));
            }
            (_, true, None) => {
                return Err(refuse("when", "no width is given", "add one, such as width = 0.05"));
            }
            (_, true, Some(width)) => Rule::Precise { width },
            (_, false, margin) if seeks_winner => {
                Rule::Winner { margin: margin.or(analysis.margin(&metric)).unwrap_or(0.0) }
            }
            (_, false, margin) => Rule::Decided { margin: margin.unwrap_or(0.0) },
        };
        // The search for a winner on a single instance stays on that instance.
        let grows = |problem: &ProblemCell| {
            problem.generated && !(seeks_winner && problem.instances_as_written == 1)
        };
        let adds_instances = grows(&problems[0]);
        for problem in problems {
            let known: Vec<&str> = problem
                .has_target()
                .then_some("success")
                .into_iter()
                .chain(problem.metrics.iter().map(|metric| metric.name.as_str()))
                .chain(analysis.milestones.derived_metrics(problem))
                .collect();
            let may_be_reported = metric != "evaluations" && problem.has_commands();
            if !known.contains(&metric.as_str()) && !may_be_reported {
                let advice = match Meter::of_score(&metric) {
                    Some(_) => NEEDS_OF_ANYTIME.to_owned(),
                    None => suggest(&metric, &known),
                };
                let title = format!("{} cannot stop on `{metric}`", problem.label);
                return Err(refuse("metric", &title, &advice));
            } else if grows(problem) != adds_instances {
                return Err(refuse(
                    "when",
                    "[stop] cannot mix generated and listed instances",
                    "split the experiment",
                ));
            } else if problem.solvers.len() > MAX_CELLS {
                return Err(refuse(
                    "when",
                    &format!("[stop] follows at most {MAX_CELLS} cells"),
                    "use `trialgrid tune` for a large grid",
                ));
            } else if problem.solvers.len() < 2 && !precise {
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
