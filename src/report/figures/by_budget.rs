//! Builds the chart of a problem's metric against the budget, for experiments that run
//! their solvers with several budgets. Each configuration gets one line. A configuration is a
//! solver with its parameters apart from the budget, and a cell is a configuration with one budget.

use super::{FigureBuilder, TitledChart};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::MetricId;
use crate::report::plot::{COLOURS, LineChart, LineStyle, PlotAxis, PlotLine, PlotPoint};
use crate::report::result_tables::{MOST_SOLVERS, ranked_configurations};
use crate::report::statistic::SummaryStatistic;

impl FigureBuilder<'_> {
    /// Returns `None` unless the problem was run with several budgets.
    pub(super) fn by_budget(
        &self,
        problem: &ProblemAnalysis,
        metric: MetricId,
    ) -> Option<TitledChart> {
        let grid = problem.by_budget.as_ref()?;
        let statistic = SummaryStatistic::new(problem, metric);
        let line = |(configuration, &line_colour): (usize, _)| {
            // Any one cell of the configuration gives the line its name and colour.
            let cell = &problem.data.cells[grid.configurations[configuration]];
            let points = grid.budgets.iter().filter_map(|budget| {
                let estimate = statistic.estimate(budget.cells[configuration]?);
                Some(PlotPoint { x: budget.amount, y: estimate.value, band: estimate.interval })
            });
            // If all lines belong to one solver, each takes a different colour instead of the
            // solver's.
            let has_one_solver = !self.colours_cells && self.coloured.len() == 1;
            let colour = if has_one_solver { line_colour } else { self.colour(cell) };
            PlotLine {
                label: cell.name.without_budget().to_owned(),
                colour,
                points: points.collect(),
            }
        };
        let best = ranked_configurations(problem, grid).into_iter().take(MOST_SOLVERS);
        let lines = best.zip(COLOURS.iter().cycle()).map(line).collect();
        let note =
            if grid.configurations.len() > MOST_SOLVERS { " Only the best are drawn." } else { "" };
        let (x, y) = (PlotAxis::log_if_wide(grid.axis.key), statistic.axis());
        let title = format!("{} at each budget", y.title);
        let caption =
            format!("Each dot is a run with that budget, and whiskers are intervals.{note}");
        Some(TitledChart::new(
            title,
            caption,
            LineChart { x, y, line_style: LineStyle::Dots, lines },
        ))
    }
}
