//! Makes the figures of a problem's front: a plot for each pair of its metrics, and its table. A
//! cell is a solver with one value for each of its parameters, on one problem.

use super::{FigureBuilder, ReportFigure, TitledChart, first_is_main};
use crate::analysis::{Front, ProblemAnalysis};
use crate::report::numbers::{Style, level};
use crate::report::plot::{COLOURS, PlotAxis, TradeOff, TradeOffDot};
use crate::report::result_tables;
use crate::report::statistic::plain_axis;

impl FigureBuilder<'_> {
    pub(super) fn of_front(&self, problem: &ProblemAnalysis) -> Vec<ReportFigure> {
        let Some(front) = problem.front.as_ref().filter(|front| !front.cells().is_empty()) else {
            return Vec::new();
        };
        let pairs =
            [[1, 0], [2, 0], [2, 1]].into_iter().filter(|pair| pair[0] < front.metrics.len());
        let charts = pairs.map(|pair| ReportFigure::Chart(self.trade_off(problem, front, pair)));
        let table = result_tables::front(problem, self.settings().alpha, self.most_rows);
        first_is_main(charts).chain(first_is_main(table.map(ReportFigure::Table))).collect()
    }

    /// `pair` has the positions of the metrics on the x axis and the y axis among the front's.
    fn trade_off(&self, problem: &ProblemAnalysis, front: &Front, pair: [usize; 2]) -> TitledChart {
        let (data, metrics) = (&problem.data, pair.map(|position| front.metrics[position]));
        let estimates =
            |cell: usize| metrics.map(|metric| problem.summaries[cell].estimate(metric));
        let colour =
            |cell: usize| COLOURS[if front.places[cell].leads_by_estimates { 0 } else { 5 }];
        let mut numbers = 1..;
        let dot = |&cell: &usize| TradeOffDot {
            name: data.cells[cell].label.clone(),
            on_front: front.places[cell]
                .is_on_front
                .then(|| numbers.next())
                .flatten()
                .map(|number| (number, colour(cell))),
            estimates: estimates(cell),
        };
        let mut dots: Vec<TradeOffDot> = front.order.iter().map(dot).collect();
        dots.retain(|dot| dot.estimates.iter().all(|estimate| estimate.value.is_finite()));
        // With two metrics, the best estimates form steps, from the best y to the best x.
        let has_line = front.metrics.len() == 2;
        let mut line: Vec<[f64; 2]> = Vec::new();
        for &cell in
            front.order.iter().filter(|&&cell| has_line && front.places[cell].leads_by_estimates)
        {
            let [x, y] = estimates(cell).map(|estimate| estimate.value);
            line.extend(line.last().map(|last| [last[0], y]));
            line.push([x, y]);
        }
        let axes = metrics.map(|metric| {
            let better = data.direction(metric).name();
            let title = format!("{} ({better} is better)", data.metric_title(metric));
            match Style::of(data, metric) {
                Style::Plain | Style::Ratio => plain_axis(problem, metric, &title),
                Style::Rate | Style::Gap => PlotAxis::percent(&title),
            }
        });
        let caption = format!(
            "Each cell's means, with {} intervals where it has any. The blue cells are on the \
             front, and are numbered as in its table; the light ones are dominated by the \
             estimates alone. Each grey one is shown to be dominated.{}",
            level(self.settings().alpha),
            if has_line { " The dashed line joins the best estimates." } else { "" }
        );
        let [x, y] = metrics.map(|metric| data.metric_title(metric));
        TitledChart::new(
            format!("The trade-off of {y} and {x}"),
            caption,
            TradeOff { axes, dots, line },
        )
    }
}
