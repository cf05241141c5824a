//! What the parameters of a solver do: their shares, the metric against each, and the two strongest
//! against each other.

use super::{Chart, Curator, Exhibit};
use crate::analysis::dataset::MetricId;
use crate::analysis::{Class, Importance, Parameter, ProblemAnalysis};
use crate::model::metric::Direction;
use crate::report::numbers::{Style, percent};
use crate::report::plot::{Axis, Cloud, Colour, GREY, HeatMap, Hue, Mark, Row, Rows, Tile, shade};
use crate::report::tables::note_on_losses;
use crate::sorting::StableSort;
use crate::stats::Estimate;
use crate::stats::mean::{average, quantile};
use crate::stats::sensitivity::{FEW_LEVELS, Share, Source};

const MOST_SOLVERS: usize = 4;
const MOST_PARAMETERS: usize = 24;
/// Values along one side of a heat map, and rows in a plot.
const MOST_LEVELS: usize = 40;
const MOST_PAIRS: usize = 5;

/// One solver's cells on the metric of its importance.
struct Sweep<'a> {
    problem: &'a ProblemAnalysis,
    importance: &'a Importance,
    /// What its means are called, and that of each cell.
    name: &'a str,
    values: Vec<f64>,
    colour: Colour,
}

impl Curator<'_> {
    pub(super) fn of_parameters(&self, problem: &ProblemAnalysis) -> Vec<Exhibit> {
        let mut all = Vec::new();
        for importance in problem.shown_importances().take(MOST_SOLVERS) {
            let (metric, cells) = (importance.metric, &importance.cells);
            let sweep = Sweep {
                problem,
                importance,
                name: if metric == MetricId::Effort {
                    "ERT"
                } else {
                    problem.data.metric_name(metric)
                },
                values: cells.iter().map(|&own| problem.effect_figure(own, metric)).collect(),
                colour: self.solver_colour(&problem.data.cells[cells[0]]),
            };
            let factors = importance.ranked();
            let places = factors.iter().flat_map(|&factor| &importance.factors[factor]);
            let ranked = Vec::from_iter(places.map(|&own| &importance.parameters[own]));
            let heading = |what: &str| format!("{}: {what}", importance.solver);
            let each = ranked.iter().take(MOST_PARAMETERS);
            all.extend(sweep.shares().map(Exhibit::Chart));
            all.push(Exhibit::Panels(
                heading(&format!("{} against each parameter", sweep.name)),
                each.clone().map(|own| sweep.against(own)).collect(),
            ));
            // Among several idle factors, none deserves the second axis.
            if let [first, second, ..] = factors[..]
                && (factors.len() == 2 || importance.total(second) > 0.0)
            {
                let finest = |factor: usize| &importance.parameters[importance.factors[factor][0]];
                all.push(Exhibit::Chart(sweep.heat_map([finest(first), finest(second)])));
            }
            // With one parameter and few cells, the plot of all cells has a curve for each value.
            let is_news = ranked.len() > 1 || cells.len() > crate::report::tables::MOST_SOLVERS;
            let curves = each.filter_map(|own| self.convergence_by(problem, importance, own));
            let curves: Vec<Chart> = curves.filter(|_| is_news).collect();
            all.extend(
                (!curves.is_empty())
                    .then(|| Exhibit::Panels(heading("convergence by each parameter"), curves)),
            );
        }
        all
    }
}

impl Sweep<'_> {
    fn style(&self) -> Style {
        Style::of(&self.problem.data, self.importance.metric)
    }

    fn axis(&self) -> Axis {
        match self.style() {
            Style::Rate | Style::Gap => Axis::percent(self.name),
            Style::Plain | Style::Ratio => Axis::wide(self.name),
        }
    }

    /// Those of `cells` that are finite.
    fn values_of<'c>(&self, cells: impl IntoIterator<Item = &'c usize>) -> Vec<f64> {
        cells.into_iter().map(|&own| self.values[own]).filter(|own| own.is_finite()).collect()
    }

    fn shares(&self) -> Option<Chart> {
        let own = self.importance;
        let is_pair = |share: &&Share| matches!(share.source, Source::Pair(..));
        let is_single = |share: &&Share| matches!(share.source, Source::Alone(_));
        let largest = |wanted: &dyn Fn(&&Share) -> bool, most: usize| {
            let mut shares: Vec<&Share> = own.shares.iter().filter(wanted).collect();
            shares.stable_sort_by(|a, b| b.value.total_cmp(&a.value));
            shares.into_iter().take(most)
        };
        let pairs = largest(&is_pair, MOST_PAIRS).filter(|share| share.value >= 0.005);
        let others = own.shares.iter().filter(|share| !is_pair(share) && !is_single(share));
        let row = |share: &Share| Row {
            label: own.name(share.source),
            colour: if is_pair(&share) || is_single(&share) { self.colour } else { GREY },
            mark: Mark::Interval(Estimate { value: share.value, interval: share.interval }),
            note: percent(share.value),
        };
        let rows =
            largest(&is_single, MOST_PARAMETERS).chain(pairs).chain(others).map(row).collect();
        let caption = "Shares of the variance between the cells' means, with intervals that are not \
                       corrected for their number. a:b is what two do together beyond what each \
                       does alone, and a+b are inseparable.";
        let title = format!(
            "{}: what matters for {}",
            own.solver,
            self.problem.data.metric_name(own.metric)
        );
        let plot = Rows { axis: Axis::share("share of the variance"), rows };
        (own.parameters.len() > 1 && !own.is_unknown()).then(|| Chart::new(title, caption, plot))
    }

    fn against(&self, parameter: &Parameter) -> Chart {
        let title = format!("{}: {} against {}", self.importance.solver, self.name, parameter.name);
        let classes = parameter.classes(FEW_LEVELS);
        let Some(numbers) = &parameter.numbers else {
            let row = |class: &Class| {
                let mut values = self.values_of(&class.cells);
                values.sort_by(f64::total_cmp);
                let mark = Mark::Box([0.0, 0.25, 0.5, 0.75, 1.0].map(|own| quantile(&values, own)));
                let note = self.style().show(average(&values));
                Row { label: class.label.clone(), colour: self.colour, mark, note }
            };
            let rows = classes.iter().take(MOST_LEVELS).map(row).collect();
            let caption = format!(
                "The cells with each value: extremes, quartiles and, at the right, the mean.{}",
                note_on_losses(self.problem, self.importance.metric)
            );
            return Chart::new(title, caption, Rows { axis: self.axis(), rows });
        };
        let dot = |&cell: &usize| Some([numbers[parameter.levels[cell]?], self.values[cell]]);
        let finite = |dot: &[f64; 2]| dot[1].is_finite();
        let mean = |class: &Class| {
            let mut places: Vec<f64> =
                class.cells.iter().filter_map(dot).map(|own| own[0]).collect();
            places.sort_by(f64::total_cmp);
            [quantile(&places, 0.5), average(&self.values_of(&class.cells))]
        };
        let all = Vec::from_iter(0..self.values.len());
        // Values that were drawn on a logarithmic scale crowd near the lower end.
        let [low, middle, high] = [0.0, 0.5, 1.0].map(|share| quantile(numbers, share));
        let is_logarithmic = middle - low < 0.3 * (high - low);
        let plot = Cloud {
            x: if is_logarithmic {
                Axis::wide(&parameter.name)
            } else {
                Axis::linear(&parameter.name)
            },
            y: self.axis(),
            colour: self.colour,
            dots: all.iter().filter_map(dot).filter(finite).collect(),
            means: classes.iter().map(mean).filter(finite).collect(),
        };
        let losses = note_on_losses(self.problem, self.importance.metric);
        Chart::new(title, format!("A dot for each cell, and their means in black.{losses}"), plot)
    }

    fn heat_map(&self, mut parameters: [&Parameter; 2]) -> Chart {
        // Rows are cheaper than columns.
        parameters.stable_sort_by_key(|own| std::cmp::Reverse(own.values.len()));
        // The values of a grid come again and again, and those that were drawn need classes.
        let is_grid = parameters.iter().map(|own| own.values.len()).product::<usize>()
            <= 2 * self.values.len();
        let [rows, columns] = parameters.map(|own| {
            let mut classes = own.classes(if is_grid { MOST_LEVELS } else { 6 });
            classes.truncate(MOST_LEVELS);
            classes
        });
        let mean = |row: &Class, column: &Class| {
            let is_shared = |cell: &&usize| column.cells.binary_search(cell).is_ok();
            let values =
                Vec::from_iter(row.cells.iter().filter(is_shared).map(|&own| self.values[own]));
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
        let tiles = means.iter().map(|row| row.iter().map(|own| own.map(tile)).collect()).collect();
        let axes = parameters.map(|own| own.name.clone());
        let title =
            format!("{}: {} by {} and {}", self.importance.solver, self.name, axes[0], axes[1]);
        let metric = self.importance.metric;
        let caption = format!(
            "Deeper blue is {}. Any other parameters are averaged over.{}",
            if self.problem.data.has_direction(metric) { "better" } else { "lower" },
            note_on_losses(self.problem, metric)
        );
        let [rows, columns] =
            [rows, columns].map(|all| all.into_iter().map(|own| own.label).collect());
        Chart::new(title, caption, HeatMap { axes, rows, columns, tiles })
    }
}
