//! Lists the tables and charts of a paper in their order, and says of each what its files are
//! called and whether it belongs in the body or in the appendix. A *stem* is a file's name without
//! its extension.

use std::collections::HashSet;

use crate::analysis::{Analysis, ProblemAnalysis};
use crate::report::figures::{FigureBuilder, OPEN_ROWS, ReportFigure, TitledChart};
use crate::report::plot::slug;
use crate::report::result_tables;
use crate::report::table_layout::ReportTable;

/// The most problems that get files. No paper has room for more.
pub const MOST_PROBLEMS: usize = 200;
/// The most problems whose own figures are in the body, where nothing sums them up.
const MOST_MAIN_PROBLEMS: usize = 3;
/// The most rows of a table of instances or of problems.
const MOST_ROWS: usize = 500;
/// The most rows of a table of comparisons.
const MOST_COMPARISONS: usize = 120;

pub enum FloatContent {
    Table(ReportTable),
    /// A chart, with its whole caption.
    Chart(TitledChart, String),
}

pub struct PaperFloat {
    /// The stem of the float's files, such as `table-tsp-ranking`.
    pub stem: String,
    pub is_main: bool,
    pub content: FloatContent,
}

/// Lists all floats. `openings` has, for each problem, the words with which its stems begin.
pub fn list(analysis: &Analysis, openings: &[String]) -> Vec<PaperFloat> {
    let (builder, mut list) = (FigureBuilder::new(analysis, MOST_ROWS), FloatList::default());
    builder.across().into_iter().for_each(|figure| list.add("across", None, figure, false));
    let has_summary = analysis.problems.len() > 1 && list.floats.iter().any(|float| float.is_main);
    let problems = analysis.problems.iter().zip(openings).take(MOST_PROBLEMS);
    for (index, (problem, opening)) in problems.enumerate() {
        let first = list.floats.len();
        list.add_problem(analysis, &builder, problem, opening);
        if has_summary || index >= MOST_MAIN_PROBLEMS {
            list.floats[first..].iter_mut().for_each(|float| float.is_main = false);
        }
    }
    builder.of_searches().into_iter().for_each(|figure| list.add("search", None, figure, false));
    list.floats
}

#[derive(Default)]
struct FloatList {
    floats: Vec<PaperFloat>,
    /// The stems that are taken.
    stems: HashSet<String>,
}

impl FloatList {
    fn add_problem(
        &mut self,
        analysis: &Analysis,
        builder: &FigureBuilder<'_>,
        problem: &ProblemAnalysis,
        opening: &str,
    ) {
        let (label, settings) = (&problem.data.label, &analysis.settings);
        let ranking = result_tables::ranking(problem, settings, OPEN_ROWS);
        self.add_table(&format!("{opening}-ranking"), ranking, !problem.is_read_by_budget());
        let by_budget = result_tables::by_budget(problem, settings, OPEN_ROWS);
        for (index, table) in by_budget.into_iter().enumerate() {
            let table = ReportTable { title: format!("{} on {label}", table.title), ..table };
            self.add(opening, Some(label), ReportFigure::Table(table), index == 0);
        }
        for figure in builder.of_problem(problem) {
            self.add(opening, Some(label), figure, false);
        }
        let mut comparisons = result_tables::comparisons(problem, MOST_COMPARISONS);
        // The set-up paragraph names the tests, so their column is shown only if it is chosen.
        if settings.paper.columns.iter().all(|choice| choice.table != comparisons.kind) {
            comparisons = comparisons.without("test");
        }
        self.add_table(&format!("{opening}-comparisons"), comparisons, false);
    }

    /// Adds the floats of `figure`. If it is about a single problem, `problem` is that problem's
    /// label, which the caption must name and the stem need not repeat.
    fn add(&mut self, opening: &str, problem: Option<&str>, figure: ReportFigure, is_main: bool) {
        let stem = |title: &str| {
            let title = problem.map_or(title.to_owned(), |label| {
                title.replace(&format!(" on {label}"), "").replace(&format!(" of {label}"), "")
            });
            format!(
                "{opening}-{}",
                slug(title.strip_prefix(problem.unwrap_or_default()).unwrap_or(&title))
            )
        };
        let charts = match figure {
            ReportFigure::Main(figure) => return self.add(opening, problem, *figure, true),
            ReportFigure::Table(table) => {
                return self.add_table(&stem(&table.title), table, is_main);
            }
            ReportFigure::Chart(chart) => vec![chart],
            ReportFigure::Panels(_, charts) => charts,
            ReportFigure::Note(_) => return,
        };
        for chart in charts {
            let on_problem = problem.map(|label| format!(" on {label}")).unwrap_or_default();
            let caption = format!("{}{on_problem}. {}", chart.title, chart.caption);
            let stem = self.unique(&format!("figure-{}", stem(&chart.title)));
            let content = FloatContent::Chart(chart, caption);
            self.floats.push(PaperFloat { stem, is_main, content });
        }
    }

    fn add_table(&mut self, stem: &str, table: ReportTable, is_main: bool) {
        if !table.rows.is_empty() {
            let stem = self.unique(&format!("table-{stem}"));
            self.floats.push(PaperFloat { stem, is_main, content: FloatContent::Table(table) });
        }
    }

    /// Reserves `stem` and returns it, with a number added if it is taken.
    fn unique(&mut self, stem: &str) -> String {
        let stem = stem.replace("--", "-");
        let mut candidates =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-no-{number}")));
        candidates.find(|name| self.stems.insert(name.clone())).expect("the numbers never run out")
    }
}
