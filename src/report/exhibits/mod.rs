//! The tables and charts that both the report and a paper show.

mod across;
mod anytime;
mod by_budget;
mod curves;
mod estimates;
mod recorded;
mod suite;
mod sweeps;
mod times;

use super::plot::{COLOURS, Colour, Plot};
use super::table::Table;
use super::tables;
use crate::analysis::dataset::Cell;
use crate::analysis::{Analysis, ProblemAnalysis, distinct};
use crate::experiment::Settings;

pub enum Exhibit {
    Table(Table),
    Chart(Chart),
    /// Small charts that belong side by side, under a heading.
    Panels(String, Vec<Chart>),
    /// For the report alone.
    Note(String),
}

pub struct Chart {
    pub title: String,
    pub caption: String,
    pub plot: Box<dyn Plot>,
}

impl Chart {
    pub fn new(
        title: impl Into<String>,
        caption: impl Into<String>,
        plot: impl Plot + 'static,
    ) -> Self {
        Self { title: capitalised(&title.into()), caption: caption.into(), plot: Box::new(plot) }
    }
}

fn capitalised(text: &str) -> String {
    // A metric's name is no word to begin a sentence with.
    if text.split(' ').next().is_some_and(|word| word.contains(['_', ':'])) {
        return text.to_owned();
    }
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

/// Makes the exhibits of one analysis, and keeps each colour's meaning throughout.
pub struct Curator<'a> {
    analysis: &'a Analysis,
    /// A colour for each cell while the colours last, and else for each solver.
    coloured: Vec<&'a str>,
    colours_cells: bool,
    /// The most rows of a table of instances or of problems.
    most_rows: usize,
}

impl<'a> Curator<'a> {
    pub fn new(analysis: &'a Analysis, most_rows: usize) -> Self {
        let cells = || analysis.problems.iter().flat_map(|problem| &problem.data.cells);
        let labels = distinct(cells().map(|cell| cell.label.as_str()));
        let colours_cells = labels.len() <= COLOURS.len();
        let coloured =
            if colours_cells { labels } else { distinct(cells().map(|own| &*own.solver)) };
        Self { analysis, coloured, colours_cells, most_rows }
    }

    fn colour(&self, cell: &Cell) -> Colour {
        let name = if self.colours_cells { &cell.label } else { &cell.solver };
        COLOURS[self.coloured.iter().position(|own| own == name).unwrap_or(0) % COLOURS.len()]
    }

    /// For all cells of the solver of `cell`.
    fn solver_colour(&self, cell: &Cell) -> Colour {
        if self.colours_cells { COLOURS[0] } else { self.colour(cell) }
    }

    fn settings(&self) -> &'a Settings {
        &self.analysis.settings
    }

    pub fn across(&self) -> Vec<Exhibit> {
        let (analysis, mut all) = (self.analysis, self.suites());
        all.extend(
            tables::problems_by_solvers(analysis, self.most_rows)
                .into_iter()
                .take(6)
                .map(Exhibit::Table),
        );
        all.extend(tables::axis_effects(analysis, self.most_rows).into_iter().map(Exhibit::Table));
        all.extend(self.mean_ranks().into_iter().chain(self.scalings()).map(Exhibit::Chart));
        all
    }

    /// What a problem has beyond its ranked table and its comparisons.
    pub fn of_problem(&self, problem: &ProblemAnalysis) -> Vec<Exhibit> {
        let by_budget = self.by_budget(problem);
        let intervals = self.intervals(problem).filter(|_| !problem.is_read_by_budget());
        let mut all = Vec::from_iter(by_budget.into_iter().chain(intervals).map(Exhibit::Chart));
        for time in &problem.times {
            all.extend(self.of_time(problem, time));
        }
        all.extend(tables::instances(problem, self.settings(), self.most_rows).map(Exhibit::Table));
        all.extend(self.profile(problem).map(Exhibit::Chart));
        all.extend(self.of_traces(problem));
        all.extend(
            [self.success(problem), self.convergence(problem)]
                .into_iter()
                .flatten()
                .map(Exhibit::Chart),
        );
        all.extend(self.named_curves(problem));
        all.extend(tables::effects(problem).map(Exhibit::Table));
        all.extend(self.of_parameters(problem));
        all.extend(self.distributions(problem).into_iter().map(Exhibit::Chart));
        all
    }
}

pub use estimates::{OPEN_ROWS, open_rows};
