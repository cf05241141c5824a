//! The primary metric against the budget, a line for each solver.

use super::{Chart, Curator};
use crate::analysis::ProblemAnalysis;
use crate::report::headline::Headline;
use crate::report::plot::{Axis, COLOURS, Joint, Line, Lines, Point};
use crate::report::tables::{MOST_SOLVERS, ranked_entrants};

impl Curator<'_> {
    pub(super) fn by_budget(&self, problem: &ProblemAnalysis) -> Option<Chart> {
        let grid = problem.by_budget.as_ref()?;
        let headline = Headline::new(problem, *problem.metrics.first()?);
        let line = |(entrant, &spare): (usize, _)| {
            let model = &problem.data.cells[grid.entrants[entrant]];
            let points = grid.budgets.iter().filter_map(|budget| {
                let estimate = headline.estimate(budget.cells[entrant]?);
                Some(Point { x: budget.amount, y: estimate.value, band: estimate.interval })
            });
            // Where there is only one solver, its colour tells nothing.
            let is_alone = !self.colours_cells && self.coloured.len() == 1;
            let colour = if is_alone { spare } else { self.colour(model) };
            Line { label: model.name.without_budget().to_owned(), colour, points: points.collect() }
        };
        let entrants = ranked_entrants(problem, grid).into_iter().take(MOST_SOLVERS);
        let lines = entrants.zip(COLOURS.iter().cycle()).map(line).collect();
        let note =
            if grid.entrants.len() > MOST_SOLVERS { " Only the best are drawn." } else { "" };
        let (x, y) = (Axis::wide(grid.axis.key), headline.axis());
        let title = format!("{} at each budget", y.title);
        let caption =
            format!("Each dot is a run with that budget, and whiskers are intervals.{note}");
        Some(Chart::new(title, caption, Lines { x, y, joint: Joint::Dots, lines }))
    }
}
