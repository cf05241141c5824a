//! The experimental section of a paper: each table as LaTeX, each figure as PDF, the CSV behind
//! both, and the paragraph on the set-up.

mod setup;

use std::collections::{BTreeSet, HashMap, HashSet};

use super::exhibits::{Chart, Curator, Exhibit, OPEN_ROWS};
use super::plot::{Medium, pdf, slug};
use super::table::{Table, latex};
use super::{Provenance, findings, tables};
use crate::analysis::Analysis;
use crate::analysis::names::assign;
use crate::import::{ONLY_PROBLEM, split_label};

/// A whole document that shows all files. Its ending keeps it apart from those to `\input`.
pub const PREVIEW: &str = "preview.ltx";
const SETUP: &str = "setup.tex";
/// No paper has room for more.
const MOST_PROBLEMS: usize = 200;
const MOST_ROWS: usize = 500;
const MOST_COMPARISONS: usize = 120;
/// LaTeX holds only so many floats that wait for a page.
const FLOATS_IN_WAITING: usize = 24;

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Section {
    pub files: Vec<File>,
    pub tables: usize,
    pub figures: usize,
    /// Those that have no tables and figures of their own.
    pub problems_left_out: usize,
    /// The characters of names that stand as code points.
    pub unprintable: BTreeSet<char>,
    stems: HashSet<String>,
    /// The body of the preview.
    inputs: String,
    waiting_floats: usize,
}

pub fn section(mut analysis: Analysis, provenance: &Provenance) -> Section {
    let mut section = Section::default();
    let prefixes: Vec<String> = analysis.problems.iter().map(|own| slug(&own.data.label)).collect();
    section.rename(&mut analysis);
    let mut sentences = vec![setup::paragraph(&analysis, provenance)];
    sentences.extend(findings::on_names(&analysis));
    let setup = latex::escape_breakable(&sentences.join(" "));
    // Names and figures cannot be hyphenated, so a narrow column needs looser spaces.
    let setup = format!("\\begin{{sloppypar}}\n{setup}\n\\end{{sloppypar}}\n");
    section.add_text(SETUP.to_owned(), setup);
    let curator = Curator::new(&analysis, MOST_ROWS);
    curator.across().into_iter().for_each(|exhibit| section.add("across", None, exhibit));
    section.problems_left_out = analysis.problems.len().saturating_sub(MOST_PROBLEMS);
    for (problem, prefix) in analysis.problems.iter().zip(prefixes).take(MOST_PROBLEMS) {
        let label = &problem.data.label;
        section.add_table(
            &format!("{prefix}-ranking"),
            &tables::ranking(problem, &analysis.settings, OPEN_ROWS),
        );
        for table in tables::by_budget(problem, &analysis.settings, OPEN_ROWS) {
            let title = format!("{} on {label}", table.title);
            section.add(&prefix, Some(label), Exhibit::Table(Table { title, ..table }));
        }
        for exhibit in curator.of_problem(problem) {
            section.add(&prefix, Some(label), exhibit);
        }
        // The set-up names the tests.
        let comparisons = tables::comparisons(problem, MOST_COMPARISONS).without("test");
        section.add_table(&format!("{prefix}-comparisons"), &comparisons);
    }
    let preview = format!(
        "\\documentclass[twocolumn]{{article}}\n\\usepackage{{booktabs}}\n\\usepackage{{graphicx}}\n\
         \\begin{{document}}\n\\section*{{Experiments}}\n\\input{{{SETUP}}}\n{}\\end{{document}}\n",
        section.inputs
    );
    section.add_text(PREVIEW.to_owned(), preview);
    section
}

impl Section {
    /// Gives the solvers their display names, and all names only what can be printed.
    fn rename(&mut self, analysis: &mut Analysis) {
        let mut spell = |name: &mut String| {
            let spelt = name.chars().map(|own| match latex::is_printable(own) {
                true => own.to_string(),
                false => {
                    self.unprintable.insert(own);
                    latex::code_point(own)
                }
            });
            *name = spelt.collect();
        };
        let mut names = HashMap::new();
        for data in analysis.problems.iter_mut().map(|problem| &mut problem.data) {
            for cell in &mut data.cells {
                let mut name = cell.display.take().unwrap_or_else(|| cell.label.clone());
                if name != cell.label {
                    (cell.solver, cell.axes) = split_label(&name);
                }
                let values = cell.axes.iter_mut().flat_map(|(key, value)| [key, value]);
                values.chain([&mut cell.solver, &mut name]).for_each(&mut spell);
                names.insert(std::mem::replace(&mut cell.label, name.clone()), name);
            }
            // "On all" would make no sense in a caption.
            if data.label == ONLY_PROBLEM {
                data.label = "the benchmark".to_owned();
            }
            let instances = data.known_instances.iter_mut().map(|own| &mut own.name);
            instances.chain([&mut data.label, &mut data.name]).for_each(&mut spell);
        }
        let ranked =
            analysis.rankings.iter_mut().flat_map(|own| &mut own.solvers).map(|own| &mut own.label);
        let affected = analysis.axis_effects.iter_mut().map(|own| &mut own.effect.solver);
        for label in ranked.chain(affected).chain(&mut analysis.settings.baseline) {
            *label = names.get(label).unwrap_or(label).clone();
        }
        let problems = analysis.problems.iter_mut().map(|problem| &mut problem.data);
        assign(&mut Vec::from_iter(problems));
    }

    /// `problem` is the label of the one that it is about, which its caption must then name.
    fn add(&mut self, prefix: &str, problem: Option<&str>, exhibit: Exhibit) {
        let stem = |title: &str| {
            let title = problem.map_or(title.to_owned(), |label| {
                title.replace(&format!(" on {label}"), "").replace(&format!(" of {label}"), "")
            });
            format!(
                "{prefix}-{}",
                slug(title.strip_prefix(problem.unwrap_or_default()).unwrap_or(&title))
            )
        };
        let charts = match exhibit {
            Exhibit::Table(table) => return self.add_table(&stem(&table.title), &table),
            Exhibit::Chart(chart) => vec![chart],
            Exhibit::Panels(_, charts) => charts,
            Exhibit::Note(_) => return,
        };
        for chart in charts {
            let place = problem.map(|label| format!(" on {label}")).unwrap_or_default();
            self.add_chart(
                &stem(&chart.title),
                &format!("{}{place}. {}", chart.title, chart.caption),
                &chart,
            );
        }
    }

    fn add_table(&mut self, stem: &str, table: &Table) {
        if table.rows.is_empty() {
            return;
        }
        let stem = self.unique(&format!("table-{stem}"));
        let label = stem.replacen("table-", "tab:", 1);
        self.add_float(&stem, table.booktabs(&label));
        self.files.push(File { name: format!("{stem}.csv"), bytes: table.csv().bytes().to_vec() });
        self.tables += 1;
    }

    fn add_chart(&mut self, stem: &str, caption: &str, chart: &Chart) {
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
        self.add_float(&stem, float);
        self.files.push(File {
            name: format!("{stem}.pdf"),
            bytes: pdf(&chart.plot.draw(Medium::Column)),
        });
        self.files
            .push(File { name: format!("{stem}.csv"), bytes: chart.plot.data().bytes().to_vec() });
        self.figures += 1;
    }

    fn add_float(&mut self, stem: &str, text: String) {
        let floats = text.matches("\\caption").count();
        self.waiting_floats += floats;
        if self.waiting_floats > FLOATS_IN_WAITING {
            self.inputs += "\\clearpage\n";
            self.waiting_floats = floats;
        }
        self.inputs += &format!("\\input{{{stem}}}\n");
        self.add_text(format!("{stem}.tex"), text);
    }

    fn add_text(&mut self, name: String, text: String) {
        self.files.push(File { name, bytes: text.into_bytes() });
    }

    fn unique(&mut self, stem: &str) -> String {
        let stem = stem.replace("--", "-");
        let mut candidates =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-no-{number}")));
        candidates.find(|own| self.stems.insert(own.clone())).expect("the numbers never run out")
    }
}
