//! Makes the files of `--paper`, which form the experimental section of a paper: each table as
//! LaTeX, each chart as a PDF with a LaTeX float, the CSV behind both, and a paragraph on the
//! set-up.
//!
//! [`section`] returns the files in memory, and `cli::paper` writes them. A *stem* is a file's name
//! without its extension. A cell is a solver with one value for each of its parameters, on one
//! problem.

mod setup;

use std::collections::{BTreeSet, HashMap, HashSet};

use super::figures::{FigureBuilder, OPEN_ROWS, ReportFigure, TitledChart};
use super::plot::{Medium, pdf, slug};
use super::table_layout::{LatexFloats, ReportTable, latex};
use super::{Provenance, findings, result_tables};
use crate::analysis::Analysis;
use crate::analysis::names::assign;
use crate::import::{ONLY_PROBLEM, split_label};

/// The name of a complete document that shows all files. Its extension keeps it apart from the
/// `.tex` files, which are for `\input`.
pub const PREVIEW: &str = "preview.ltx";
const SETUP: &str = "setup.tex";
/// The most problems that get files. No paper has room for more.
const MOST_PROBLEMS: usize = 200;
/// The most rows of a table of instances or of problems.
const MOST_ROWS: usize = 500;
/// The most rows of a table of comparisons.
const MOST_COMPARISONS: usize = 120;

pub struct PaperFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// All files of the experimental section, with counts for the message to the user.
#[derive(Default)]
pub struct PaperSection {
    pub files: Vec<PaperFile>,
    pub tables: usize,
    pub figures: usize,
    /// The number of problems beyond `MOST_PROBLEMS`, which get no tables and figures.
    pub problems_left_out: usize,
    /// The characters in names that pdflatex cannot print, and that were replaced by code points.
    pub unprintable: BTreeSet<char>,
    /// The stems that are taken.
    stems: HashSet<String>,
    /// The `\input` of each table and figure, for the preview.
    inputs: Vec<LatexFloats>,
}

pub fn section(mut analysis: Analysis, provenance: &Provenance) -> PaperSection {
    let mut section = PaperSection::default();
    let prefixes: Vec<String> =
        analysis.problems.iter().map(|problem| slug(&problem.data.label)).collect();
    section.rename(&mut analysis);
    let mut sentences = vec![setup::paragraph(&analysis, provenance)];
    sentences.extend(findings::on_names(&analysis));
    let setup = latex::escape_breakable(&sentences.join(" "));
    // Names and figures cannot be hyphenated, so a narrow column needs looser spaces.
    let setup = format!("\\begin{{sloppypar}}\n{setup}\n\\end{{sloppypar}}\n");
    section.add_text(SETUP.to_owned(), setup);
    let figure_builder = FigureBuilder::new(&analysis, MOST_ROWS);
    figure_builder.across().into_iter().for_each(|figure| section.add("across", None, figure));
    section.problems_left_out = analysis.problems.len().saturating_sub(MOST_PROBLEMS);
    for (problem, prefix) in analysis.problems.iter().zip(prefixes).take(MOST_PROBLEMS) {
        let label = &problem.data.label;
        section.add_table(
            &format!("{prefix}-ranking"),
            result_tables::ranking(problem, &analysis.settings, OPEN_ROWS),
        );
        for table in result_tables::by_budget(problem, &analysis.settings, OPEN_ROWS) {
            let title = format!("{} on {label}", table.title);
            section.add(&prefix, Some(label), ReportFigure::Table(ReportTable { title, ..table }));
        }
        for figure in figure_builder.of_problem(problem) {
            section.add(&prefix, Some(label), figure);
        }
        // The set-up paragraph names the tests, so their column is dropped.
        let comparisons = result_tables::comparisons(problem, MOST_COMPARISONS).without("test");
        section.add_table(&format!("{prefix}-comparisons"), comparisons);
    }
    for figure in figure_builder.of_searches() {
        section.add("search", None, figure);
    }
    let preview = format!(
        "\\documentclass[twocolumn]{{article}}\n\\usepackage{{booktabs}}\n\
         \\usepackage{{graphicx}}\n\\begin{{document}}\n\
         \\section*{{Experiments}}\n\\input{{{SETUP}}}\n{}\\end{{document}}\n",
        LatexFloats::join(std::mem::take(&mut section.inputs)).text
    );
    section.add_text(PREVIEW.to_owned(), preview);
    section
}

impl PaperSection {
    /// Gives the cells the names that the experiment file has for display, and replaces unprintable
    /// characters in all names.
    fn rename(&mut self, analysis: &mut Analysis) {
        let mut make_printable = |name: &mut String| {
            let printable = name.chars().map(|character| match latex::is_printable(character) {
                true => character.to_string(),
                false => {
                    self.unprintable.insert(character);
                    latex::code_point(character)
                }
            });
            *name = printable.collect();
        };
        let mut new_labels = HashMap::new();
        for data in analysis.problems.iter_mut().map(|problem| &mut problem.data) {
            for cell in &mut data.cells {
                let mut name = cell.display.take().unwrap_or_else(|| cell.label.clone());
                if name != cell.label {
                    (cell.solver, cell.axes) = split_label(&name);
                }
                let values = cell.axes.iter_mut().flat_map(|(key, value)| [key, value]);
                values.chain([&mut cell.solver, &mut name]).for_each(&mut make_printable);
                new_labels.insert(std::mem::replace(&mut cell.label, name.clone()), name);
            }
            // Imported results without problems get one with the label "all", and "on all" would
            // make no sense in a caption.
            if data.label == ONLY_PROBLEM {
                data.label = "the benchmark".to_owned();
            }
            let instances = data.known_instances.iter_mut().map(|instance| &mut instance.name);
            instances.chain([&mut data.label, &mut data.name]).for_each(&mut make_printable);
        }
        // These refer to cells by their labels, which have just changed.
        let ranked = analysis
            .rankings
            .iter_mut()
            .flat_map(|ranking| &mut ranking.solvers)
            .map(|solver| &mut solver.label);
        let affected = analysis.axis_effects.iter_mut().map(|axis| &mut axis.effect.solver);
        for label in ranked.chain(affected).chain(&mut analysis.settings.baseline) {
            *label = new_labels.get(label).unwrap_or(label).clone();
        }
        // The short names are derived from the labels, and so must be made again.
        let problems = analysis.problems.iter_mut().map(|problem| &mut problem.data);
        assign(&mut Vec::from_iter(problems));
    }

    /// Adds the files of `figure`. If it is about a single problem, `problem` is that problem's
    /// label, which the caption must name and the stem need not repeat.
    fn add(&mut self, prefix: &str, problem: Option<&str>, figure: ReportFigure) {
        let stem = |title: &str| {
            let title = problem.map_or(title.to_owned(), |label| {
                title.replace(&format!(" on {label}"), "").replace(&format!(" of {label}"), "")
            });
            format!(
                "{prefix}-{}",
                slug(title.strip_prefix(problem.unwrap_or_default()).unwrap_or(&title))
            )
        };
        let charts = match figure {
            ReportFigure::Table(table) => return self.add_table(&stem(&table.title), table),
            ReportFigure::Chart(chart) => vec![chart],
            ReportFigure::Panels(_, charts) => charts,
            ReportFigure::Note(_) => return,
        };
        for chart in charts {
            let on_problem = problem.map(|label| format!(" on {label}")).unwrap_or_default();
            self.add_chart(
                &stem(&chart.title),
                &format!("{}{on_problem}. {}", chart.title, chart.caption),
                &chart,
            );
        }
    }

    fn add_table(&mut self, stem: &str, mut table: ReportTable) {
        if table.rows.is_empty() {
            return;
        }
        let stem = self.unique(&format!("table-{stem}"));
        table.latex_label.name = stem.replacen("table-", "", 1);
        self.add_float(&stem, table.latex_floats());
        self.files
            .push(PaperFile { name: format!("{stem}.csv"), bytes: table.csv().bytes().to_vec() });
        self.tables += 1;
    }

    fn add_chart(&mut self, stem: &str, caption: &str, chart: &TitledChart) {
        let stem = self.unique(&format!("figure-{stem}"));
        let float = format!(
            "\\begin{{figure}}[tp]\n\\centering\n\
             % The PDF lies beside this file, from wherever that is input.\n\
             \\providecommand{{\\CurrentFilePath}}{{}}\n\
             \\edef\\figurefolder{{\\ifx\\CurrentFilePath\\empty\\else\\CurrentFilePath/\\fi}}\n\
             \\includegraphics[width=\\columnwidth]{{\\figurefolder {stem}.pdf}}\n\
             \\caption{{{}}}\n\\label{{{}}}\n\\end{{figure}}\n",
            latex::escape_breakable(caption),
            stem.replacen("figure-", "fig:", 1)
        );
        self.add_float(&stem, LatexFloats { text: float, count: 1 });
        self.files.push(PaperFile {
            name: format!("{stem}.pdf"),
            bytes: pdf(&chart.plot.draw(Medium::Column)),
        });
        self.files.push(PaperFile {
            name: format!("{stem}.csv"),
            bytes: chart.plot.data().bytes().to_vec(),
        });
        self.figures += 1;
    }

    /// Adds the `.tex` file with `text`, and includes it in the preview.
    fn add_float(&mut self, stem: &str, LatexFloats { text, count }: LatexFloats) {
        self.inputs.push(LatexFloats { text: format!("\\input{{{stem}}}\n"), count });
        self.add_text(format!("{stem}.tex"), text);
    }

    fn add_text(&mut self, name: String, text: String) {
        self.files.push(PaperFile { name, bytes: text.into_bytes() });
    }

    /// Reserves `stem` and returns it, with a number added if it is taken.
    fn unique(&mut self, stem: &str) -> String {
        let stem = stem.replace("--", "-");
        let mut candidates =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-no-{number}")));
        candidates.find(|name| self.stems.insert(name.clone())).expect("the numbers never run out")
    }
}
