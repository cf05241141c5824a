//! A problem's targets and fixed budgets.

use super::{Chart, Curator, Exhibit};
use crate::analysis::ProblemAnalysis;
use crate::analysis::anytime::AnytimeAnalysis;
use crate::analysis::dataset::Cell;
use crate::model::Meter;
use crate::model::metric::Direction;
use crate::report::numbers::level;
use crate::report::plot::{Axis, Joint, Line, Lines, Point};
use crate::report::tables::{self, Selection};
use crate::text::plural;

/// Fewer targets get dots.
const MANY_TARGETS: usize = 13;

/// The ECDFs of `lines`, without the budgets before the first hit.
pub fn ecdf_plot(meter: Meter, mut lines: Vec<Line>) -> Lines {
    let first_hit =
        |line: &Line| line.points.iter().find(|point| point.y > 0.0).map(|point| point.x);
    if let Some(start) = lines.iter().filter_map(first_hit).reduce(f64::min) {
        lines.iter_mut().for_each(|line| line.points.retain(|point| point.x >= start / 1.5));
    }
    Lines {
        x: Axis::wide(meter.name()),
        y: Axis::share("targets hit"),
        joint: Joint::Straight,
        lines,
    }
}

impl Curator<'_> {
    pub(super) fn of_traces(&self, problem: &ProblemAnalysis) -> Vec<Exhibit> {
        let (settings, mut exhibits) = (self.settings(), Vec::new());
        let is_timed = problem.metrics.iter().any(|&metric| problem.data.is_timed(metric));
        let is_limited = |cell: &Cell| Meter::Seconds.limit(cell.times.limits).is_some();
        let time_matters = is_timed
            || problem.data.cells.iter().any(is_limited)
            || !settings.milestones.budgets(Meter::Seconds).is_empty();
        for all in &problem.anytime {
            let is_in_full = all.meter == Meter::Evaluations || time_matters;
            if is_in_full {
                exhibits.extend(tables::targets(problem, all, settings).map(Exhibit::Table));
                exhibits.extend(self.ert_by_target(problem, all).map(Exhibit::Chart));
            }
            // A suite has its ECDFs together.
            if problem.data.suite.is_none() {
                exhibits.extend(self.ecdf(problem, all).map(Exhibit::Chart));
            }
            if is_in_full {
                exhibits.extend(tables::budgets(problem, all, settings).map(Exhibit::Table));
            }
        }
        exhibits
    }

    /// Of the cost targets, or else of those of the gap.
    fn ert_by_target(&self, problem: &ProblemAnalysis, all: &AnytimeAnalysis) -> Option<Chart> {
        let data = &problem.data;
        let (targets, x) = match (&data.targets.costs, data.measures[0].direction) {
            (costs, _) if costs.is_empty() => {
                (&data.targets.gaps, Axis::excess("target gap").reversed())
            }
            (costs, Direction::Lower) => (costs, Axis::wide("target cost").reversed()),
            (costs, Direction::Higher) => (costs, Axis::wide("target cost")),
        };
        let Selection { cells, note } = Selection::of(problem, |cell| all.cells[cell].is_measured);
        let line = |&cell: &usize| {
            let summaries = targets.iter().zip(&all.cells[cell].targets);
            let points =
                summaries.map(|(&x, own)| Point { x, y: own.ert.value, band: own.ert.interval });
            let cell = &data.cells[cell];
            Line {
                label: cell.name.to_string(),
                colour: self.colour(cell),
                points: points.collect(),
            }
        };
        let lines: Vec<Line> = cells.iter().map(line).collect();
        let has_hits = lines.iter().flat_map(|line| &line.points).any(|point| point.y.is_finite());
        let joint = if targets.len() < MANY_TARGETS { Joint::Dots } else { Joint::Straight };
        let caption = format!(
            "The {} spent for each trial that hits a target, with {} intervals. A line ends at \
             the last target that its solver hits.{note}",
            all.meter.name(),
            level(self.settings().alpha)
        );
        let plot =
            Lines { x, y: Axis::wide(&format!("ERT in {}", all.meter.name())), joint, lines };
        (has_hits && targets.len() > 1)
            .then(|| Chart::new(format!("{} by target", plot.y.title), caption, plot))
    }

    fn ecdf(&self, problem: &ProblemAnalysis, all: &AnytimeAnalysis) -> Option<Chart> {
        let data = &problem.data;
        let Selection { cells, note } =
            Selection::of(problem, |cell| !all.cells[cell].ecdf.is_empty());
        let line = |&cell: &usize| {
            let shares = all.ecdf_budgets.iter().zip(&all.cells[cell].ecdf);
            let (cell, points) =
                (&data.cells[cell], shares.map(|(&x, &y)| Point::plain(x, y)).collect());
            Line { label: cell.name.to_string(), colour: self.colour(cell), points }
        };
        let caption = format!(
            "The share of all pairs of a trial and a target that are hit within a budget, on {} \
             with {}.{note}",
            plural(problem.instances, "instance"),
            plural(data.targets.len(), "target")
        );
        let plot = ecdf_plot(all.meter, cells.iter().map(line).collect());
        (!cells.is_empty())
            .then(|| Chart::new(format!("ECDF over {}", all.meter.name()), caption, plot))
    }
}
