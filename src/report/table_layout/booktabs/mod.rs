//! Lays out a table as LaTeX floats that fit the page of a paper, for `--paper` and `--latex`. The
//! floats need the `booktabs` package.
//!
//! A table that is too wide for one of two columns spans both. It is never scaled down. If it is
//! still too wide, it is set more tightly, and then divided into *parts*, each of which repeats the
//! key columns that name the rows. A part that is too long is divided by rows into *pieces*, each
//! of which is one `tabular`. Columns that must stay together, such as a number and its interval,
//! form a *block*.
//!
//! The text of a one-column article is narrower than that of a two-column one, and which of them
//! will include the table is not known here. So a wide table is written in two layouts, and LaTeX
//! chooses between them.
//!
//! `measure` works out the widths, the parts and the pieces, and `tabular` writes a piece.

mod measure;
mod tabular;

use self::measure::FloatLayout;
use super::ReportTable;
use super::latex::{escape_breakable, width};

/// The widths in points of a column and of the whole text in LaTeX's `article` with two columns,
/// and of its text with one column of 10 pt type. Those of most journals are wider.
const COLUMN_WIDTH: f64 = 229.0;
const WIDE_TEXT: f64 = 468.0;
const NARROW_TEXT: f64 = 344.0;
/// The height of a page's text in points, less the space around a caption.
const PAGE_HEIGHT: f64 = 520.0;
/// The height of a line in a table, in points.
const LINE_HEIGHT: f64 = 9.5;
/// A caption is measured in 12 pt type, the largest that `article` has. Its letters are then larger
/// than the table's, and its lines are not full.
const CAPTION_LINE_HEIGHT: f64 = 14.5;
const CAPTION_ENLARGEMENT: f64 = 1.6;
/// LaTeX fails if too many floats wait for a page, so a `\clearpage` must follow this many.
const MOST_WAITING_FLOATS: usize = 24;
/// The first line of a file of tables. `cli::output` recognises an earlier export by it.
pub const LATEX_OPENING: &str = "% Tables by trialgrid. They need \\usepackage{booktabs}.\n";

/// LaTeX text, with the most floats that it makes on any page.
pub struct LatexFloats {
    pub text: String,
    pub count: usize,
}

impl LatexFloats {
    /// Joins `all`, with a `\clearpage` wherever too many floats would wait for a page.
    pub fn join(all: impl IntoIterator<Item = Self>) -> Self {
        let (mut joined, mut waiting) = (Self { text: String::new(), count: 0 }, 0);
        for Self { text, count } in all {
            if waiting > 0 && waiting + count > MOST_WAITING_FLOATS {
                joined.text += "\\clearpage\n";
                waiting = 0;
            }
            joined.text += &text;
            joined.count += count;
            waiting += count;
        }
        joined
    }
}

impl ReportTable {
    /// The table's floats. The first has the table's `latex_label`, and the others add `-2`, `-3`
    /// and so on to it.
    pub fn latex_floats(&self) -> LatexFloats {
        let narrow = self.floats_for(&FloatLayout::within(self, NARROW_TEXT), NARROW_TEXT);
        let wide_layout = FloatLayout::within(self, WIDE_TEXT);
        if wide_layout.widest_part() <= NARROW_TEXT {
            return narrow;
        }
        let wide = self.floats_for(&wide_layout, WIDE_TEXT);
        let text = format!(
            "\\ifdim\\textwidth<{WIDE_TEXT}pt % The table as it fits a narrow page.\n{}\
             \\else % The same table for a wide page, such as one of two columns.\n{}\\fi\n",
            narrow.text, wide.text
        );
        LatexFloats { text, count: narrow.count.max(wide.count) }
    }

    fn floats_for(&self, layout: &FloatLayout<'_>, text_width: f64) -> LatexFloats {
        let is_wide = layout.widest_part() > COLUMN_WIDTH;
        let (float, room) = if is_wide { ("table*", text_width) } else { ("table", COLUMN_WIDTH) };
        let caption_width = CAPTION_ENLARGEMENT * (width(&self.title) + width(&self.notes()));
        let caption_height = CAPTION_LINE_HEIGHT * (caption_width / room).ceil();
        let most_lines = ((PAGE_HEIGHT - caption_height) / LINE_HEIGHT) as usize;
        let floats = layout.floats(most_lines).into_iter().enumerate().map(|(number, pieces)| {
            let (caption, ending) = match number {
                0 => (format!("{}. {}", self.title, self.notes()), String::new()),
                _ => (format!("{} (continued).", self.title), format!("-{}", number + 1)),
            };
            let opening = format!(
                "\\begin{{{float}}}[tp]\n\\setlength{{\\belowcaptionskip}}{{4pt}}\n\
                 \\caption{{{}}}\n{}\\centering\n\
                 \\fontsize{{8}}{{9.5}}\\selectfont\n\\setlength{{\\tabcolsep}}{{{}pt}}\n\
                 \\renewcommand{{\\bfdefault}}{{b}}% bold digits as wide as the others\n",
                escape_breakable(caption.trim_end()),
                self.latex_label.commands("tab", &ending),
                layout.spacing.gap / 2.0
            );
            let tabulars: Vec<String> = pieces.iter().map(|piece| layout.tabular(piece)).collect();
            let body = tabulars.join("\\par\\medskip\n");
            LatexFloats { text: format!("{opening}{body}\\end{{{float}}}\n"), count: 1 }
        });
        LatexFloats::join(floats)
    }
}

/// Puts all `tables` into one file for `\input`. Their labels must differ.
pub fn latex_file(tables: &[ReportTable]) -> String {
    let floats = LatexFloats::join(tables.iter().map(ReportTable::latex_floats));
    format!("{LATEX_OPENING}{}", floats.text)
}
