//! Builds the charts that show what a solver's parameters do: each parameter's share of the
//! variance, the metric against each parameter, and a heat map of the two most important ones.
//!
//! A cell is a solver with one value for each of its parameters, on one problem. An `Importance`
//! splits the variance between one solver's cells among factors. A factor is a parameter, or
//! several that always change together. A `Class` is one value of a parameter, or a range of
//! values.

use super::{FigureBuilder, ReportFigure, TitledChart};
use crate::analysis::dataset::MetricId;
use crate::analysis::{Class, Importance, ProblemAnalysis, SweptParameter};
use crate::model::metric::Direction;
use crate::report::numbers::{Style, percent};
use crate::report::plot::{
    Colour, DotPlot, GREY, HeatMap, Hue, PlotAxis, PlotRow, RowChart, RowMark, Tile, shade,
};
use crate::report::result_tables::note_on_losses;
use crate::report::statistic::plain_axis;
use crate::sorting::StableSort;
use crate::stats::Estimate;
use crate::stats::mean::{average, quantile};
use crate::stats::sensitivity::{FEW_LEVELS, VarianceShare, VarianceSource};

const MOST_SOLVERS: usize = 4;
const MOST_PARAMETERS: usize = 24;
/// The most values along one side of a heat map, and the most rows of a box plot.
const MOST_LEVELS: usize = 40;
/// The most interactions of two parameters that get a row in the chart of shares.
const MOST_PAIRS: usize = 5;

/// The results of one solver's cells, on the metric that `importance` is about.
struct ParameterSweep<'a> {
    problem: &'a ProblemAnalysis,
    importance: &'a Importance,
    /// What the charts call the values: the metric's name, or `ERT` (the expected running time) for
    /// the evaluations until success.
    name: &'a str,
    /// The metric's value for each of `importance.cells`. Classes refer to cells by their indices
    /// here.
    values: Vec<f64>,
    colour: Colour,
}

impl FigureBuilder<'_> {
    pub(super) fn of_parameters(&self, problem: &ProblemAnalysis) -> Vec<ReportFigure> {
        let mut all = Vec::new();
        for importance in problem.shown_importances().take(MOST_SOLVERS) {
            let (metric, cells) = (importance.metric, &importance.cells);
            let sweep = ParameterSweep {
                problem,
                importance,
                name: if metric == MetricId::Effort {
                    "ERT"
                } else {
                    problem.data.metric_title(metric)
                },
                values: cells.iter().map(|&cell| problem.effect_figure(cell, metric)).collect(),
                colour: self.solver_colour(&problem.data.cells[cells[0]]),
            };
            // The most important factor comes first.
            let factors = importance.ranked();
            let parameter_indices = factors.iter().flat_map(|&factor| &importance.factors[factor]);
            let ranked_parameters =
                Vec::from_iter(parameter_indices.map(|&index| &importance.parameters[index]));
            let heading = |what: &str| format!("{}: {what}", importance.solver);
            let shown_parameters = ranked_parameters.iter().take(MOST_PARAMETERS);
            all.extend(sweep.shares().map(ReportFigure::Chart));
            all.push(ReportFigure::Panels(
                heading(&format!("{} against each parameter", sweep.name)),
                shown_parameters.clone().map(|parameter| sweep.against(parameter)).collect(),
            ));
            // The heat map is left out if its second axis would be an arbitrary one of several
            // factors without any effect.
            if let [first, second, ..] = factors[..]
                && (factors.len() == 2 || importance.total(second) > 0.0)
            {
                let first_parameter =
                    |factor: usize| &importance.parameters[importance.factors[factor][0]];
                all.push(ReportFigure::Chart(
                    sweep.heat_map([first_parameter(first), first_parameter(second)]),
                ));
            }
            // With one parameter and few cells, the problem's convergence chart already has a curve
            // for each value.
            let adds_information = ranked_parameters.len() > 1
                || cells.len() > crate::report::result_tables::MOST_SOLVERS;
            let curves = shown_parameters
                .filter_map(|parameter| self.convergence_by(problem, importance, parameter));
            let curves: Vec<TitledChart> = curves.filter(|_| adds_information).collect();
            all.extend(
                (!curves.is_empty()).then(|| {
                    ReportFigure::Panels(heading("convergence by each parameter"), curves)
                }),
            );
        }
        all
    }
}

impl ParameterSweep<'_> {
    fn style(&self) -> Style {
        Style::of(&self.problem.data, self.importance.metric)
    }

    fn axis(&self) -> PlotAxis {
        match self.style() {
            Style::Rate | Style::Gap => PlotAxis::percent(self.name),
            Style::Plain | Style::Ratio => {
                plain_axis(self.problem, self.importance.metric, self.name)
            }
        }
    }

    /// The finite values of `cells`, which are indices into `self.values`.
    fn values_of<'c>(&self, cells: impl IntoIterator<Item = &'c usize>) -> Vec<f64> {
        cells.into_iter().map(|&cell| self.values[cell]).filter(|value| value.is_finite()).collect()
    }

    /// The shares of the variance. Returns `None` for a single parameter, or if they are unknown.
    fn shares(&self) -> Option<TitledChart> {
        let importance = self.importance;
        let is_pair = |share: &&VarianceShare| matches!(share.source, VarianceSource::Pair(..));
        let is_single = |share: &&VarianceShare| matches!(share.source, VarianceSource::Alone(_));
        let largest = |wanted: &dyn Fn(&&VarianceShare) -> bool, most: usize| {
            let mut shares: Vec<&VarianceShare> = importance.shares.iter().filter(wanted).collect();
            shares.stable_sort_by(|a, b| b.value.total_cmp(&a.value));
            shares.into_iter().take(most)
        };
        // An interaction of less than half a percent gets no row.
        let pairs = largest(&is_pair, MOST_PAIRS).filter(|share| share.value >= 0.005);
        // These are the noise and the unexplained rest.
        let others = importance.shares.iter().filter(|share| !is_pair(share) && !is_single(share));
        let row = |share: &VarianceShare| PlotRow {
            label: importance.name(share.source),
            colour: if is_pair(&share) || is_single(&share) { self.colour } else { GREY },
            mark: RowMark::Interval(Estimate { value: share.value, interval: share.interval }),
            note: percent(share.value),
        };
        let rows =
            largest(&is_single, MOST_PARAMETERS).chain(pairs).chain(others).map(row).collect();
        let caption = "Shares of the variance between the cells' means, with intervals that are \
            not corrected for their number. a:b is what two do together beyond what each does \
            alone, and a+b are inseparable.";
        let title = format!(
            "{}: what matters for {}",
            importance.solver,
            self.problem.data.metric_title(importance.metric)
        );
        let plot = RowChart { axis: PlotAxis::share("share of the variance"), rows };
        (importance.parameters.len() > 1 && !importance.is_unknown())
            .then(|| TitledChart::new(title, caption, plot))
    }

    /// The metric against `parameter`: dots if the parameter is numeric, and otherwise box plots.
    fn against(&self, parameter: &SweptParameter) -> TitledChart {
        let title = format!("{}: {} against {}", self.importance.solver, self.name, parameter.name);
        let classes = parameter.classes(FEW_LEVELS);
        let Some(numbers) = &parameter.numbers else {
            let row = |class: &Class| {
                let mut values = self.values_of(&class.cells);
                values.sort_by(f64::total_cmp);
                let mark =
                    RowMark::Box([0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&values, share)));
                let note = self.style().show(average(&values));
                PlotRow { label: class.label.clone(), colour: self.colour, mark, note }
            };
            let rows = classes.iter().take(MOST_LEVELS).map(row).collect();
            let caption = format!(
                "The cells with each value: extremes, quartiles and, at the right, the mean.{}",
                note_on_losses(self.problem, self.importance.metric)
            );
            return TitledChart::new(title, caption, RowChart { axis: self.axis(), rows });
        };
        // `numbers` has the parameter's distinct values in ascending order, and `levels` has each
        // cell's index among them, or `None` if the cell lacks the parameter.
        let dot = |&cell: &usize| Some([numbers[parameter.levels[cell]?], self.values[cell]]);
        let finite = |dot: &[f64; 2]| dot[1].is_finite();
        let mean = |class: &Class| {
            let mut xs: Vec<f64> = class.cells.iter().filter_map(dot).map(|dot| dot[0]).collect();
            xs.sort_by(f64::total_cmp);
            [quantile(&xs, 0.5), average(&self.values_of(&class.cells))]
        };
        let all_cells = Vec::from_iter(0..self.values.len());
        // Values that were drawn on a logarithmic scale crowd near the lower end.
        let [low, middle, high] = [0.0, 0.5, 1.0].map(|share| quantile(numbers, share));
        let is_logarithmic = middle - low < 0.3 * (high - low);
        let plot = DotPlot {
            x: if is_logarithmic {
                PlotAxis::log_if_wide(&parameter.name)
            } else {
                PlotAxis::linear(&parameter.name)
            },
            y: self.axis(),
            colour: self.colour,
            dots: all_cells.iter().filter_map(dot).filter(finite).collect(),
            means: classes.iter().map(mean).filter(finite).collect(),
        };
        let losses = note_on_losses(self.problem, self.importance.metric);
        TitledChart::new(
            title,
            format!("A dot for each cell, and their means in black.{losses}"),
            plot,
        )
    }

    fn heat_map(&self, mut parameters: [&SweptParameter; 2]) -> TitledChart {
        // The parameter with more values gets the rows, as a page has more room for those.
        parameters.stable_sort_by_key(|parameter| std::cmp::Reverse(parameter.values.len()));
        // In a grid, each value recurs and gets a row or column. Randomly drawn values are grouped
        // into ranges. The cells count as a grid if they are enough to fill half of the tiles.
        let is_grid = parameters.iter().map(|parameter| parameter.values.len()).product::<usize>()
            <= 2 * self.values.len();
        let [rows, columns] = parameters.map(|parameter| {
            let mut classes = parameter.classes(if is_grid { MOST_LEVELS } else { 6 });
            classes.truncate(MOST_LEVELS);
            classes
        });
        let mean = |row: &Class, column: &Class| {
            // The cells of a class are in ascending order.
            let is_shared = |cell: &&usize| column.cells.binary_search(cell).is_ok();
            let values =
                Vec::from_iter(row.cells.iter().filter(is_shared).map(|&cell| self.values[cell]));
            (!values.is_empty()).then(|| average(&values))
        };
        let means: Vec<Vec<Option<f64>>> = rows
            .iter()
            .map(|row| columns.iter().map(|column| mean(row, column)).collect())
            .collect();
        let finite = || means.iter().flatten().flatten().copied().filter(|mean| mean.is_finite());
        let (low, high) = (finite().fold(f64::MAX, f64::min), finite().fold(f64::MIN, f64::max));
        let tile = |mean: f64| {
            let share = if high > low { (mean - low) / (high - low) } else { 0.5 };
            let goodness = match self.problem.data.direction(self.importance.metric) {
                Direction::Higher => share,
                Direction::Lower => 1.0 - share,
            };
            let text = self.style().show(mean);
            Tile { tip: text.clone(), text, colour: shade(goodness, Hue::Blue) }
        };
        let tiles =
            means.iter().map(|row| row.iter().map(|mean| mean.map(tile)).collect()).collect();
        let axes = parameters.map(|parameter| parameter.name.clone());
        let title =
            format!("{}: {} by {} and {}", self.importance.solver, self.name, axes[0], axes[1]);
        let metric = self.importance.metric;
        let caption = format!(
            "Deeper blue is {}. Any other parameters are averaged over.{}",
            if self.problem.data.has_direction(metric) { "better" } else { "lower" },
            note_on_losses(self.problem, metric)
        );
        let [rows, columns] =
            [rows, columns].map(|all| all.into_iter().map(|class| class.label).collect());
        TitledChart::new(title, caption, HeatMap { axes, rows, columns, tiles })
    }
}
