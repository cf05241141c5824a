//! Builds the plots of results against the size of the instances, with the fitted curves and their
//! table. The instances are those of one problem, or of several that differ only in size. A cell is
//! a solver with one value for each of its parameters, on one problem.

use super::across::MOST_PLOTS;
use super::gaps::leading_gap;
use super::{FigureBuilder, ReportFigure, TitledChart};
use crate::analysis::dataset::MetricId;
use crate::analysis::growth::{Growth, NoFit};
use crate::analysis::sizes::{size_count, size_families};
use crate::analysis::{ProblemAnalysis, distinct};
use crate::math::pow;
use crate::report::numbers::{Style, estimate, level, rounded};
use crate::report::plot::{
    COLOURS, FittedDots, LineChart, LineStyle, Measurement, PlotAxis, PlotLine, PlotPoint,
};
use crate::report::result_tables::{self, ShownCells, reason_for_no_fit};
use crate::report::statistic::plain_axis;
use crate::stats::growth::{GrowthModel, LEAST_SIZES};

/// The most metrics that are plotted against size.
const MOST_METRICS: usize = 2;
/// The number of steps in which a fitted curve is drawn.
const STEPS: usize = 32;

/// The metrics to plot: the gap if the figures open with it, then times and evaluations, and then
/// the others. A rate has only the values 0 and 1.
fn plotted_metrics(problem: &ProblemAnalysis) -> Vec<MetricId> {
    let compared = problem.metrics.iter().copied().filter(|metric| !metric.is_rate());
    let efforts = compared.clone().filter(|&metric| problem.data.is_effort(metric));
    let mut metrics = distinct(leading_gap(problem).into_iter().chain(efforts).chain(compared));
    metrics.truncate(MOST_METRICS);
    metrics
}

impl FigureBuilder<'_> {
    /// The figures for a problem whose own instances differ in size.
    pub(super) fn growth_within(&self, problem: &ProblemAnalysis) -> Vec<ReportFigure> {
        if size_count(&[problem]) < 2 {
            return Vec::new();
        }
        let metrics = plotted_metrics(problem).into_iter().enumerate();
        let figures = |(index, metric)| self.growth(&[(problem, metric)], None, index == 0);
        metrics.flat_map(figures).collect()
    }

    /// The figures for each group of problems that differ only in size.
    pub(super) fn growth_across(&self) -> Vec<ReportFigure> {
        let mut all = Vec::new();
        for (name, members) in size_families(&self.analysis.problems).iter().take(MOST_PLOTS) {
            let (first, name) = (members[0], if name.is_empty() { "the problems" } else { name });
            for metric in plotted_metrics(first) {
                // Problems that state their size have a chart of their means in `across.rs`, to
                // which this one would add nothing without a fit.
                let can_fit = first.data.may_grow(metric) && size_count(members) >= LEAST_SIZES;
                if first.data.size.is_some() && !can_fit {
                    continue;
                }
                // A metric has the same name on all problems, but not always the same number.
                let with_metric = |&problem: &&'_ ProblemAnalysis| {
                    let is_same = |&other: &MetricId| {
                        problem.data.metric_name(other) == first.data.metric_name(metric)
                    };
                    problem.data.all_metrics().into_iter().find(is_same)
                };
                let problems = members.iter().filter_map(|one| Some((*one, with_metric(one)?)));
                all.extend(self.growth(&Vec::from_iter(problems), Some(name), all.is_empty()));
            }
        }
        all
    }

    /// The plot of each problem's metric against size, and the table of its fits. `family` names
    /// the problems if they are several.
    fn growth(
        &self,
        problems: &[(&ProblemAnalysis, MetricId)],
        family: Option<&str>,
        is_main: bool,
    ) -> Vec<ReportFigure> {
        let Some(&(last, metric)) = problems.last() else { return Vec::new() };
        let (data, alpha) = (&last.data, self.settings().alpha);
        let ShownCells { cells, note } = ShownCells::of(last, |_| true);
        let cells = || cells.iter().map(|&cell| &data.cells[cell]);
        let solvers: Vec<(&str, Growth)> =
            cells().map(|cell| (&*cell.name, Growth::of(problems, &cell.label, alpha))).collect();
        let results = || solvers.iter().flat_map(|(_, growth)| &growth.results);
        if !results().any(|result| result.value.is_finite()) {
            return Vec::new();
        }
        // If all lines belong to one solver, each takes a different colour instead of the solver's.
        let has_one_solver = !self.colours_cells && self.coloured.len() == 1;
        let colours = cells().zip(COLOURS.into_iter().cycle());
        let colours =
            colours.map(|(cell, next)| if has_one_solver { next } else { self.colour(cell) });
        let line = |((name, growth), colour): (&(&str, Growth), _)| PlotLine {
            label: legend(name, growth),
            colour,
            points: curve(growth),
        };
        let name = data.metric_title(metric);
        let y =
            if data.is_gap(metric) { PlotAxis::gap(name) } else { plain_axis(last, metric, name) };
        let curves = LineChart {
            x: PlotAxis::log_if_wide("size"),
            y,
            line_style: LineStyle::Straight,
            lines: solvers.iter().zip(colours).map(line).collect(),
        };
        let measurements = solvers.iter().map(|(name, growth)| ((*name).to_owned(), dots(growth)));
        let plot = FittedDots { curves, measurements: measurements.collect() };
        let mut caption = "A dot is an instance, with the mean of its trials.".to_owned();
        if results().any(|result| result.is_censored) {
            caption += match data.is_effort(metric) {
                true => " A cross has trials that did not finish, and shows what they spent.",
                false => " A cross leaves out trials that gave no result.",
            };
        }
        if solvers.iter().any(|(_, growth)| growth.fit.is_ok()) {
            caption += &format!(
                " A line is the power law (with its exponent) or the exponential (with its base) \
                 that fits better, with {} intervals.",
                level(alpha)
            );
        }
        let on_family = family.map(|name| format!(" on {name}")).unwrap_or_default();
        let chart =
            TitledChart::new(format!("{name} against size{on_family}"), caption + note, plot);
        let title = format!("Growth of {name} on {}", family.unwrap_or(&data.label));
        let table = result_tables::growth(title, &solvers, alpha).map(ReportFigure::Table);
        let figures = [ReportFigure::Chart(chart)].into_iter().chain(table);
        figures.map(|figure| figure.main_if(is_main)).collect()
    }
}

fn dots(growth: &Growth) -> Vec<Measurement> {
    let dots = growth.results.iter().map(|result| Measurement {
        name: result.instance.clone(),
        x: result.size,
        y: result.value,
        is_censored: result.is_censored,
    });
    dots.collect()
}

/// The chosen curve with its band, over the sizes to which it was fitted and no further.
fn curve(growth: &Growth) -> Vec<PlotPoint> {
    let Ok(fit) = &growth.fit else { return Vec::new() };
    let [least, most] = [0, growth.usable - 1].map(|index| growth.results[index].size);
    let point = |step: usize| {
        let size = least * pow(most / least, step as f64 / STEPS as f64);
        let fitted = fit.chosen().at(size);
        PlotPoint { x: size, y: fitted.value, band: fitted.interval }
    };
    (0..=STEPS).map(point).collect()
}

/// The solver's `name` with its fit, and with all that limits the fit, so that the plot can be read
/// without its table.
fn legend(name: &str, growth: &Growth) -> String {
    let fit = match &growth.fit {
        Ok(fit) => fit,
        Err(NoFit::Unsuited) => return name.to_owned(),
        Err(reason) => return format!("{name}: no fit ({})", reason_for_no_fit(*reason)),
    };
    let (parameter, other) = match fit.chosen().model {
        GrowthModel::PowerLaw => ("exponent", "exponential"),
        GrowthModel::Exponential => ("base", "power law"),
    };
    let figures = estimate(fit.chosen().parameter(), Style::Plain).join(" ");
    let mut text = format!("{name}: {parameter} {}", figures.trim_end());
    if growth.usable < growth.results.len() {
        text += &format!(" up to size {}", rounded(growth.results[growth.usable - 1].size, 4));
    }
    match fit.rejections() {
        [false, false] => format!("{text}; {other} not ruled out"),
        [true, true] => format!("{text}; both models rejected"),
        _ => text,
    }
}
