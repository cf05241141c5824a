//! The `[stop]` table.

use super::cells::ProblemCell;
use super::milestones::NEEDS_OF_ANYTIME;
use super::settings::Settings;
use super::source::{Item, Source};
use crate::error::{Result, suggest};
use crate::model::{Kind, Meter};

/// Every pair of cells is followed, which is no way to search a large grid.
const MAX_CELLS: usize = 100;

#[derive(Clone)]
pub struct Stop {
    pub metric: String,
    /// Where the file names it, or else has its `[stop]`.
    pub line: usize,
    pub rule: Rule,
    /// A round adds generated instances, and not repetitions.
    pub adds_instances: bool,
}

#[derive(Clone, Copy)]
pub enum Rule {
    /// Until each comparison has a winner, or lies within the margin.
    Decided { margin: f64 },
    /// Until each cell's interval is this narrow.
    Precise { width: f64 },
}

impl Stop {
    pub(super) fn parse(
        source: &Source,
        item: &Item<'_>,
        problems: &[ProblemCell],
        analysis: &Settings,
    ) -> Result<Self> {
        let table = source.table(item, "[stop]")?;
        let refuse = |key: &str, title: &str, advice: &str| {
            source.error(&table.get(key).unwrap_or(item).span(), title, advice)
        };
        let precise = table.get("when").and_then(|when| when.get_ref().as_str()) == Some("precise");
        let size_key = if precise { "width" } else { "margin" };
        let when = source.setting(table, "when", &Kind::Choice(&["decided", "precise"]))?;
        source.check_keys(table, "in this [stop]", &["when", "metric", size_key])?;
        let size = source
            .setting(table, size_key, &Kind::Float(0.0, 1e18))?
            .and_then(|size| size.number());
        let rule = match (when, precise, size) {
            (None, ..) => {
                return Err(refuse(
                    "when",
                    "[stop] has no rule",
                    "add when = \"decided\" or \"precise\"",
                ));
            }
            (_, true, None) => {
                return Err(refuse("when", "no width is given", "add one, such as width = 0.05"));
            }
            (_, true, Some(width)) => Rule::Precise { width },
            (_, false, margin) => Rule::Decided { margin: margin.unwrap_or(0.0) },
        };
        let named = source.setting(table, "metric", &Kind::Text)?;
        let metric =
            named.map_or_else(|| problems[0].main_metric().to_owned(), |name| name.to_string());
        let adds_instances = problems[0].generated;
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
            } else if problem.generated != adds_instances {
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
        Ok(Self { metric, line, rule, adds_instances })
    }
}
