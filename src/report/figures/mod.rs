//! Chooses and builds the figures that both the HTML report and `--paper` show: charts, and the
//! tables that stand among them. Sharing this step keeps the two outputs alike.
//!
//! `html` and `paper` make a [`FigureBuilder`] for an analysis, and ask it for the figures across
//! problems and for those of each problem. Each submodule adds methods for one topic. The charts
//! are drawn by `plot`, and the tables are filled by `result_tables`. A cell is a solver with one
//! value for each of its parameters, on one problem.

mod across;
mod anytime;
mod by_budget;
mod curves;
mod estimates;
mod front;
mod gaps;
mod growth;
mod parameters;
mod recorded;
mod search;
mod suite;
mod times;

pub use estimates::{OPEN_ROWS, open_rows};

use super::plot::{COLOURS, Colour, Plot};
use super::result_tables;
use super::table_layout::ReportTable;
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::{Analysis, ProblemAnalysis, distinct};
use crate::experiment::AnalysisSettings;

/// The most metrics that get a table of each solver's result on each problem.
const MOST_METRIC_TABLES: usize = 6;

/// One item of the report or of a paper.
#[allow(clippy::large_enum_variant, reason = "a report has only some hundred figures")]
pub enum ReportFigure {
    Table(ReportTable),
    Chart(TitledChart),
    /// Small charts that belong side by side, under a heading.
    Panels(String, Vec<TitledChart>),
    /// A sentence that only the HTML report shows.
    Note(String),
    /// One of the few figures that belong in the body of a paper, and not in its appendix.
    Main(Box<Self>),
}

impl ReportFigure {
    pub fn main(self) -> Self {
        self.main_if(true)
    }

    pub fn main_if(self, is_main: bool) -> Self {
        if is_main { Self::Main(Box::new(self)) } else { self }
    }
}

/// Marks the first of `figures` as a main one.
fn first_is_main(
    figures: impl IntoIterator<Item = ReportFigure>,
) -> impl Iterator<Item = ReportFigure> {
    figures.into_iter().enumerate().map(|(index, figure)| figure.main_if(index == 0))
}

/// A plot with its title and caption.
pub struct TitledChart {
    pub title: String,
    pub caption: String,
    pub plot: Box<dyn Plot>,
}

impl TitledChart {
    pub fn new(
        title: impl Into<String>,
        caption: impl Into<String>,
        plot: impl Plot + 'static,
    ) -> Self {
        Self { title: capitalised(&title.into()), caption: caption.into(), plot: Box::new(plot) }
    }
}

pub fn capitalised(text: &str) -> String {
    // An identifier such as `cpu_seconds`, and a symbol such as `pH`, `β` or `ns/op`, keeps its
    // spelling.
    let is_special = |c: char| matches!(c, '_' | ':' | '/') || c.is_uppercase() || !c.is_ascii();
    if text.split(' ').next().is_some_and(|word| word.contains(is_special)) {
        return text.to_owned();
    }
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

/// Makes the figures of one analysis, in which a colour means the same throughout.
pub struct FigureBuilder<'a> {
    analysis: &'a Analysis,
    /// The names that have colours, in the order of `COLOURS`: the cells' labels (the solver's name
    /// with its parameter values) if there are enough colours for them, and otherwise the solvers'
    /// names.
    coloured: Vec<&'a str>,
    /// Whether `coloured` holds labels of cells.
    colours_cells: bool,
    /// The most rows of a table of instances or of problems.
    most_rows: usize,
}

impl<'a> FigureBuilder<'a> {
    pub fn new(analysis: &'a Analysis, most_rows: usize) -> Self {
        let cells = || analysis.problems.iter().flat_map(|problem| &problem.data.cells);
        let labels = distinct(cells().map(|cell| cell.label.as_str()));
        let colours_cells = labels.len() <= COLOURS.len();
        let coloured =
            if colours_cells { labels } else { distinct(cells().map(|cell| &*cell.solver)) };
        Self { analysis, coloured, colours_cells, most_rows }
    }

    fn colour(&self, cell: &Cell) -> Colour {
        let name = if self.colours_cells { &cell.label } else { &cell.solver };
        COLOURS[self.coloured.iter().position(|key| key == name).unwrap_or(0) % COLOURS.len()]
    }

    /// One colour that stands for all cells of the solver of `cell`.
    fn solver_colour(&self, cell: &Cell) -> Colour {
        if self.colours_cells { COLOURS[0] } else { self.colour(cell) }
    }

    fn settings(&self) -> &'a AnalysisSettings {
        &self.analysis.settings
    }

    /// The figures that span all problems.
    pub fn across(&self) -> Vec<ReportFigure> {
        let (analysis, mut all) = (self.analysis, self.suites());
        // Only imported results have ranks if there is a single problem.
        let gaps =
            (analysis.problems.len() > 1 || !analysis.rankings.is_empty()).then(|| self.gaps());
        let gaps = gaps.flatten().map(|chart| ReportFigure::Chart(chart).main());
        all.splice(0..0, gaps);
        let tables = result_tables::problems_by_solvers(analysis, self.most_rows).into_iter();
        all.extend(first_is_main(tables.take(MOST_METRIC_TABLES).map(ReportFigure::Table)));
        all.extend(
            result_tables::axis_effects(analysis, self.most_rows)
                .into_iter()
                .map(ReportFigure::Table),
        );
        for charts in [self.mean_ranks(), self.scalings()] {
            all.extend(first_is_main(charts.into_iter().map(ReportFigure::Chart)));
        }
        all.extend(self.growth_across());
        all
    }

    /// The figures of one problem, except its ranking and its comparisons, which the caller places.
    pub fn of_problem(&self, problem: &ProblemAnalysis) -> Vec<ReportFigure> {
        let (gap, primary) = (gaps::leading_gap(problem), problem.metrics.first().copied());
        let estimates = |metric: MetricId, is_main: bool| {
            // One chart of all cells is left out where it would mostly compare a solver with itself
            // at other budgets. Commands that were timed in turns have intervals only for their
            // ratios.
            let has_intervals = !problem.is_read_by_budget() && !problem.is_timed_in_turns();
            let intervals = has_intervals.then(|| self.intervals(problem, metric));
            let charts = self.by_budget(problem, metric).into_iter().chain(intervals).enumerate();
            charts.map(move |(index, chart)| {
                ReportFigure::Chart(chart).main_if(is_main && index == 0)
            })
        };
        let mut all = Vec::from_iter(gap.into_iter().flat_map(|gap| estimates(gap, true)));
        all.extend(self.of_front(problem));
        let primary = primary.filter(|&primary| Some(primary) != gap);
        all.extend(primary.into_iter().flat_map(|primary| estimates(primary, gap.is_none())));
        for time in &problem.times {
            all.extend(self.of_time(problem, time));
        }
        all.extend(
            result_tables::instances(problem, self.settings(), self.most_rows)
                .map(|table| ReportFigure::Table(table).main_if(problem.instances <= OPEN_ROWS)),
        );
        all.extend(self.growth_within(problem));
        all.extend(self.profile(problem).map(ReportFigure::Chart));
        all.extend(self.of_traces(problem));
        let progress = [self.success(problem), self.convergence(problem)].into_iter().flatten();
        all.extend(first_is_main(progress.map(ReportFigure::Chart)));
        all.extend(self.named_curves(problem));
        all.extend(result_tables::effects(problem).map(ReportFigure::Table));
        all.extend(self.of_parameters(problem));
        all.extend(self.distributions(problem).into_iter().map(ReportFigure::Chart));
        all
    }
}
