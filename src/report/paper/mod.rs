//! Makes the files of `--paper`, which form the experimental section of a paper: each table as
//! LaTeX, each chart as a PDF with a LaTeX float, the CSV behind both, a paragraph on the set-up,
//! and two files that include the main results and the rest.
//!
//! [`section`] returns the files in memory, and `cli::paper` writes them. [`tables`] makes the one
//! file of `--latex`. A *stem* is a file's name without its extension.
//!
//! - `floats` lists the tables and charts, and `setup` writes the paragraph.
//! - `names` gives solvers and metrics their names, and `columns` keeps the chosen columns.

mod columns;
mod floats;
mod names;
mod setup;

use std::collections::BTreeSet;

use self::floats::{FloatContent, MOST_PROBLEMS, PaperFloat};
use self::names::MetricTitles;
use super::figures::{TitledChart, capitalised};
use super::plot::{Medium, pdf, slug};
use super::table_layout::{FloatLabel, LabelPrefix, LatexFloats, ReportTable, latex, latex_file};
use super::{Provenance, exported_tables, findings};
use crate::analysis::Analysis;
use crate::error::Result;

/// The name of a complete document that shows all files. Its extension keeps it apart from the
/// `.tex` files, which are for `\input`.
pub const PREVIEW: &str = "preview.ltx";
/// The files that include the main results and all others. A user's own `main.tex` or
/// `appendix.tex` may lie in the same directory.
pub const MAIN: &str = "results-main.tex";
pub const APPENDIX: &str = "results-appendix.tex";
const SETUP: &str = "setup.tex";
/// Defines `\trialgridfolder` as the folder of the file that is being read, as the document names
/// it. LaTeX looks for any other file from the document's folder.
const FIND_FOLDER: &str = "\\providecommand{\\CurrentFilePath}{}%\n\
    \\edef\\trialgridfolder{\\ifx\\CurrentFilePath\\empty\\else\\CurrentFilePath/\\fi}%\n";
/// A figure fills a column of up to this many points. Any wider, its text would outgrow the
/// document's.
const WIDEST_FIGURE: u32 = 270;
/// A figure takes at most this share of the height of the text, which leaves room for its caption.
const TALLEST_FIGURE: f64 = 0.8;
/// The height of the text of an `article`, in widths of one of its two columns.
const TEXT_HEIGHT: f64 = 2.4;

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
    /// How many of the tables and figures are among the main results.
    pub main_floats: usize,
    pub prefix: String,
    /// The number of problems beyond `MOST_PROBLEMS`, which get no tables and figures.
    pub problems_left_out: usize,
    /// The stems of the figures that are too tall for a page, and that LaTeX will scale down.
    pub shrunk_figures: Vec<String>,
    /// The characters in names that pdflatex cannot print, and that were replaced by code points.
    pub unprintable: BTreeSet<char>,
}

/// Makes the files for a directory called `folder_name`. It fails if the user's choices do not suit
/// the results.
pub fn section(
    mut analysis: Analysis,
    provenance: &Provenance,
    folder_name: &str,
) -> Result<PaperSection> {
    let prefix = label_prefix(&analysis, folder_name);
    let mut section = PaperSection { prefix: prefix.text.clone(), ..PaperSection::default() };
    section.problems_left_out = analysis.problems.len().saturating_sub(MOST_PROBLEMS);
    let openings: Vec<String> =
        analysis.problems.iter().map(|problem| slug(&problem.data.label)).collect();
    let titles = MetricTitles::of(&analysis, &mut section.unprintable)?;
    names::rename_cells(&mut analysis, &mut section.unprintable);
    // The stems come from the captions as they are without the metrics' titles, so that a new title
    // changes no file's name and no label.
    let stems: Vec<String> =
        floats::list(&analysis, &openings).into_iter().map(|float| float.stem).collect();
    titles.rename_goals(&mut analysis);
    let (floats, sentences) = titles.shown_in(&mut analysis, |analysis| {
        let setup = [setup::paragraph(analysis, provenance)].into_iter();
        let sentences: Vec<String> = setup.chain(findings::on_names(analysis)).collect();
        (floats::list(analysis, &openings), sentences)
    });
    let setup = latex::escape_breakable(&titles.in_sentences(&sentences.join(" ")));
    // Names and figures cannot be hyphenated, so a narrow column needs looser spaces.
    section.add_text(SETUP, format!("\\begin{{sloppypar}}\n{setup}\n\\end{{sloppypar}}\n"));

    let (mut main, mut appendix) = (Vec::new(), Vec::new());
    for (PaperFloat { is_main, content, .. }, stem) in floats.into_iter().zip(stems) {
        let (_, name) = stem.split_once('-').expect("a stem begins with its kind and a hyphen");
        let label = FloatLabel { prefix: prefix.clone(), name: name.to_owned() };
        let LatexFloats { text, count } = match content {
            FloatContent::Table(table) => {
                let table = ReportTable { latex_label: label, ..table };
                section.add_table(&stem, &finished(table, &analysis, &titles))
            }
            FloatContent::Chart(chart, caption) => {
                section.add_chart(&stem, &label, &caption, &chart)
            }
        };
        section.add_text(&format!("{stem}.tex"), text);
        let inputs = if is_main { &mut main } else { &mut appendix };
        inputs.push(LatexFloats { text: input_line(&stem), count });
    }
    section.main_floats = main.len();
    section.add_documents(main, appendix);
    Ok(section)
}

/// The text of `--latex`, for a file with the stem `file_stem`. It leaves `analysis` as it was.
pub fn tables(analysis: &mut Analysis, file_stem: &str) -> Result<String> {
    let prefix = label_prefix(analysis, file_stem);
    let titles = MetricTitles::of(analysis, &mut BTreeSet::new())?;
    let finish = |mut table: ReportTable| {
        table.latex_label.prefix = prefix.clone();
        table
    };
    let tables = titles.shown_in(analysis, exported_tables).into_iter().map(finish);
    Ok(latex_file(&Vec::from_iter(tables.map(|table| finished(table, analysis, &titles)))))
}

/// Gives `table` the chosen columns, and a capital letter unless its caption begins with the name
/// of a problem.
fn finished(mut table: ReportTable, analysis: &Analysis, titles: &MetricTitles) -> ReportTable {
    if titles.begins(&table.title) || table.title.starts_with(names::ONLY_PROBLEM_TITLE) {
        table.title = capitalised(&table.title);
    }
    columns::choose(table, &analysis.settings.paper.columns)
}

/// The prefix that the user has chosen, or else the name of the study, followed by any further
/// words in the name of the `output`. That tells apart two studies whose files have the same name,
/// and does not depend on where they lie or on their results.
fn label_prefix(analysis: &Analysis, output: &str) -> LabelPrefix {
    if let Some(text) = analysis.settings.paper.prefix.clone() {
        return LabelPrefix { text, is_optional: false };
    }
    let (study, output) = (slug(&analysis.title), slug(output));
    let mut words: Vec<&str> = study.split('-').collect();
    let is_new = |word: &&str| !words.contains(word) && !["paper", "tables"].contains(word);
    words.extend(Vec::from_iter(output.split('-').filter(is_new)));
    words.retain(|word| !word.is_empty());
    // A name may have no ASCII letter at all.
    let text = match words.is_empty() {
        true => blake3::hash(analysis.title.as_bytes()).to_hex()[..6].to_owned(),
        false => words.join("-"),
    };
    LabelPrefix { text, is_optional: true }
}

fn input_line(name: &str) -> String {
    format!("\\input{{\\trialgridfolder {name}}}\n")
}

impl PaperSection {
    /// Adds the table's data, and returns its floats.
    fn add_table(&mut self, stem: &str, table: &ReportTable) -> LatexFloats {
        self.add_bytes(format!("{stem}.csv"), table.csv().bytes().to_vec());
        self.tables += 1;
        table.latex_floats()
    }

    /// Adds the chart's PDF and its data, and returns its float.
    fn add_chart(
        &mut self,
        stem: &str,
        label: &FloatLabel,
        caption: &str,
        chart: &TitledChart,
    ) -> LatexFloats {
        let canvas = chart.plot.draw(Medium::Column);
        if canvas.height > TALLEST_FIGURE * TEXT_HEIGHT * canvas.width {
            self.shrunk_figures.push(stem.to_owned());
        }
        self.add_bytes(format!("{stem}.pdf"), pdf(&canvas));
        self.add_bytes(format!("{stem}.csv"), chart.plot.data().bytes().to_vec());
        self.figures += 1;
        let text = format!(
            "\\begin{{figure}}[tp]\n\\centering\n\
             % The PDF lies beside this file, from wherever that is input.\n{FIND_FOLDER}\
             \\edef\\figurewidth{{\\ifdim\\columnwidth>{WIDEST_FIGURE}pt {WIDEST_FIGURE}pt\
             \\else\\the\\columnwidth\\fi}}%\n\
             \\includegraphics[width=\\figurewidth,\
             height={TALLEST_FIGURE}\\textheight,keepaspectratio]\
             {{\\trialgridfolder {stem}.pdf}}\n\
             \\caption{{{}}}\n{}\\end{{figure}}\n",
            latex::escape_breakable(caption),
            label.commands("fig", "")
        );
        LatexFloats { text, count: 1 }
    }

    /// Adds the two files that include the others, and the preview, which includes those two.
    fn add_documents(&mut self, main: Vec<LatexFloats>, appendix: Vec<LatexFloats>) {
        let [main, appendix] = [main, appendix].map(|inputs| LatexFloats::join(inputs).text);
        let setup = input_line(SETUP);
        self.add_text(
            MAIN,
            format!("% The set-up and the main results.\n{FIND_FOLDER}{setup}{main}"),
        );
        // The last page break keeps these floats from waiting together with those of another study.
        self.add_text(
            APPENDIX,
            format!("% All other tables and figures.\n{FIND_FOLDER}{appendix}\\clearpage\n"),
        );
        let preview = format!(
            "\\documentclass[twocolumn]{{article}}\n\\usepackage{{booktabs}}\n\
             \\usepackage{{graphicx}}\n\\begin{{document}}\n\
             \\section*{{Experiments}}\n\\input{{{MAIN}}}\n\\clearpage\n\
             \\section*{{Further results}}\n\\input{{{APPENDIX}}}\n\\end{{document}}\n"
        );
        self.add_text(PREVIEW, preview);
    }

    fn add_text(&mut self, name: &str, text: String) {
        self.add_bytes(name.to_owned(), text.into_bytes());
    }

    fn add_bytes(&mut self, name: String, bytes: Vec<u8>) {
        self.files.push(PaperFile { name, bytes });
    }
}
