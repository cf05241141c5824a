//! A table as floats for a paper in two columns. One that is too wide for a column spans both;
//! beyond that it is divided, by columns and by rows, and never scaled down.

use std::ops::Range;

use super::latex::{escape, escape_breakable, line_count, width};
use super::{Column, Content, DAGGER, Table};

/// In points, as LaTeX's `article` has them. Journals' are wider.
const COLUMN_WIDTH: f64 = 229.0;
const TEXT_WIDTH: f64 = 468.0;
const COLUMN_GAP: f64 = 8.0;
/// Longer text is wrapped.
const WIDEST_TEXT: f64 = 120.0;
/// In points: that of a page's text, less the space around a caption, and those of a line in a
/// table and in a caption.
const PAGE_HEIGHT: f64 = 520.0;
const LINE_HEIGHT: f64 = 9.5;
const CAPTION_LINE_HEIGHT: f64 = 12.0;
/// The rules of a table take the height of so many lines.
const RULE_LINES: usize = 2;

/// What holds for all parts of a table.
struct Layout<'a> {
    table: &'a Table,
    columns: Vec<Measures>,
}

/// Of one column.
struct Measures {
    width: f64,
    /// The longest point and digits after it, and the widest text that follows any number.
    fraction: String,
    unit: String,
    has_mixed_units: bool,
    has_daggers: bool,
}

/// A number such as `-1,234.50 ms†`, in the parts by which it is aligned.
struct Number<'a> {
    whole: &'a str,
    fraction: &'a str,
    unit: &'a str,
    has_dagger: bool,
}

impl<'a> Number<'a> {
    /// `None` for a word, or a number with an exponent.
    fn parse(cell: &'a str) -> Option<Self> {
        let text = cell.trim_end_matches(DAGGER);
        let first = text.find(|c: char| c.is_ascii_digit())?;
        let end = |from: usize, also: char| {
            text[from..]
                .find(|c: char| !c.is_ascii_digit() && c != also)
                .map_or(text.len(), |own| from + own)
        };
        let (point, has_dagger) = (end(first, ','), text.len() < cell.len());
        let (fraction, unit) = text[point..].split_at(end(point, '.') - point);
        let is_plain = !unit.contains(|c: char| c.is_ascii_digit());
        is_plain.then_some(Self { whole: &text[..point], fraction, unit, has_dagger })
    }
}

impl Measures {
    fn of(table: &Table, index: usize) -> Self {
        let (column, cells) = (&table.columns[index], || table.rows.iter().map(|row| &*row[index]));
        let is_numeric = column.content == Content::Number;
        let numbers: Vec<Number<'_>> =
            cells().filter(|_| is_numeric).filter_map(Number::parse).collect();
        let widest = |part: for<'n> fn(&'n Number<'n>) -> &'n str| {
            let parts = numbers.iter().map(part);
            parts.max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or_default().to_owned()
        };
        let (fraction, unit) = (widest(|own| own.fraction), widest(|own| own.unit));
        let has_daggers = cells().any(|cell| cell.ends_with(DAGGER));
        let aligned = width(&widest(|own| own.whole)) + width(&fraction) + width(&unit);
        let contents =
            cells().map(width).fold(aligned + if has_daggers { 4.3 } else { 0.0 }, f64::max);
        let header = if table.spans_addition(index) { 0.0 } else { width(&column.header) };
        Self {
            width: contents.max(header).min(WIDEST_TEXT),
            has_mixed_units: numbers.iter().any(|own| own.unit != unit),
            fraction,
            unit,
            has_daggers,
        }
    }
}

impl Table {
    /// Whether a column's header stands over it and the addition after it.
    fn spans_addition(&self, index: usize) -> bool {
        let is_addition = |next: &Column| next.content == Content::Addition;
        self.columns[index].group.is_empty() && self.columns.get(index + 1).is_some_and(is_addition)
    }

    /// `label` is what `\ref` takes.
    pub fn booktabs(&self, label: &str) -> String {
        let columns = (0..self.columns.len()).map(|index| Measures::of(self, index)).collect();
        let layout = Layout { table: self, columns };
        let parts = layout.parts();
        let is_wide = parts.iter().any(|part| layout.width(part) > COLUMN_WIDTH);
        let float = if is_wide { "table*" } else { "table" };
        // A caption's letters are a quarter larger, and its lines are not full.
        let caption_width = 1.4 * (width(&self.title) + width(&self.notes()));
        let caption_lines =
            (caption_width / if is_wide { TEXT_WIDTH } else { COLUMN_WIDTH }).ceil();
        let most_lines =
            ((PAGE_HEIGHT - CAPTION_LINE_HEIGHT * caption_lines) / LINE_HEIGHT) as usize;
        let mut out = String::new();
        for (number, pieces) in layout.floats(&parts, most_lines).into_iter().enumerate() {
            let (caption, label) = match number {
                0 => (format!("{}. {}", self.title, self.notes()), label.to_owned()),
                _ => (format!("{} (continued).", self.title), format!("{label}-{}", number + 1)),
            };
            out += &format!(
                "\\begin{{{float}}}[tp]\n\\setlength{{\\belowcaptionskip}}{{4pt}}\n\
                 \\caption{{{}}}\n\\label{{{label}}}\n\\centering\n\
                 \\fontsize{{8}}{{9.5}}\\selectfont\n\\setlength{{\\tabcolsep}}{{{}pt}}\n\
                 \\renewcommand{{\\bfdefault}}{{b}}% bold digits as wide as the others\n",
                escape_breakable(caption.trim_end()),
                COLUMN_GAP / 2.0
            );
            let tabulars: Vec<String> = pieces.iter().map(|piece| layout.tabular(piece)).collect();
            out += &format!("{}\\end{{{float}}}\n", tabulars.join("\\par\\medskip\n"));
        }
        out
    }
}

/// Some blocks of columns, with their places among all.
type Part = Vec<(usize, Range<usize>)>;

/// What one `tabular` holds.
struct Piece<'a> {
    part: &'a Part,
    rows: Range<usize>,
}

impl<'a> Layout<'a> {
    fn span(&self, columns: Range<usize>) -> f64 {
        self.columns[columns].iter().map(|own| own.width + COLUMN_GAP).sum()
    }

    /// With the texts that span it.
    fn block_width(&self, (place, block): &(usize, Range<usize>)) -> f64 {
        let Column { group, header, .. } = &self.table.columns[block.start];
        let group = width(group).max(width(header)).min(WIDEST_TEXT);
        let sums = self.table.summings.iter().filter_map(|own| own.texts.get(*place));
        let widest = sums.map(|text| width(text)).fold(group, f64::max);
        self.span(block.clone()).max(widest + COLUMN_GAP)
    }

    fn width(&self, part: &[(usize, Range<usize>)]) -> f64 {
        let captions = self.table.summings.iter().map(|own| width(&own.caption) + COLUMN_GAP);
        let keys = captions.fold(self.span(0..self.table.keys), f64::max);
        keys + part.iter().map(|block| self.block_width(block)).sum::<f64>() - COLUMN_GAP
    }

    fn parts(&self) -> Vec<Part> {
        let mut parts: Vec<Part> = vec![Vec::new()];
        for block in self.table.blocks().into_iter().enumerate() {
            let last = parts.last_mut().expect("there is one from the start");
            last.push(block);
            if last.len() > 1 && self.width(last) > TEXT_WIDTH {
                let moved = last.split_off(last.len() - 1);
                parts.push(moved);
            }
        }
        parts
    }

    /// The pieces of each float.
    fn floats<'p>(&self, parts: &'p [Part], most_lines: usize) -> Vec<Vec<Piece<'p>>> {
        let (mut floats, mut used) = (vec![Vec::new()], 0);
        for part in parts {
            let tallest = |text: &dyn Fn(usize) -> &'a str| {
                let texts = self.shown_columns(part).map(text);
                texts.map(|text| line_count(text, WIDEST_TEXT)).max().unwrap_or(1)
            };
            let Table { columns, rows, summings, .. } = self.table;
            let lines = |row: usize| tallest(&|index| &rows[row][index]);
            let headers =
                tallest(&|index| &columns[index].group) + tallest(&|index| &columns[index].header);
            let frame = headers + RULE_LINES + summings.len();
            let mut start = 0;
            while start < self.table.rows.len() {
                let (mut end, mut needed) = (start + 1, frame + lines(start));
                while end < self.table.rows.len() && needed + lines(end) <= most_lines {
                    (end, needed) = (end + 1, needed + lines(end));
                }
                if used > 0 && used + needed > most_lines {
                    floats.push(Vec::new());
                    used = 0;
                }
                floats
                    .last_mut()
                    .expect("there is one from the start")
                    .push(Piece { part, rows: start..end });
                (start, used) = (end, used + needed);
            }
        }
        floats
    }

    fn shown_columns(&self, part: &Part) -> impl Iterator<Item = usize> {
        (0..self.table.keys).chain(part.iter().flat_map(|(_, block)| block.clone()))
    }

    fn tabular(&self, Piece { part, rows }: &Piece<'_>) -> String {
        let table = self.table;
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let alignment = |index: usize| match table.columns[index].content {
            Content::Number => "r",
            Content::Text => "l",
            Content::Addition => "@{\\,\\,}l",
        };
        let alignments: String = self.shown_columns(part).map(alignment).collect();
        let mut out = format!("\\begin{{tabular}}{{@{{}}{alignments}@{{}}}}\n\\toprule\n");
        let spanning = |first: &str, text: &dyn Fn(usize, &Range<usize>) -> String| {
            let first = format!("\\multicolumn{{{}}}{{@{{}}l}}{{{}}}", table.keys, escape(first));
            let others = part.iter().map(|(place, block)| {
                let alignment = if table.columns[block.start].group.is_empty() { "r" } else { "c" };
                // The last column has no space after it.
                let end = if part.last().is_some_and(|last| last.0 == *place) { "@{}" } else { "" };
                format!(
                    "\\multicolumn{{{}}}{{{alignment}{end}}}{{{}}}",
                    block.len(),
                    text(*place, block)
                )
            });
            line([first].into_iter().chain(others).collect())
        };
        if part.iter().any(|(_, block)| !table.columns[block.start].group.is_empty()) {
            out += &spanning("", &|_, block| wrapped(&table.columns[block.start].group, "b"));
            let mut first = table.keys + 1;
            for (_, block) in part.iter() {
                out += &format!("\\cmidrule(l){{{first}-{}}}", first + block.len() - 1);
                first += block.len();
            }
            out.push('\n');
        }
        let last = self.shown_columns(part).last();
        let header = |index: usize| {
            let text = wrapped(&table.columns[index].header, "b");
            let end = if last == Some(index + 1) { "@{}" } else { "" };
            match table.spans_addition(index) {
                true => Some(format!("\\multicolumn{{2}}{{c{end}}}{{{text}}}")),
                false => (index == 0 || !table.spans_addition(index - 1)).then_some(text),
            }
        };
        out += &line(self.shown_columns(part).filter_map(header).collect());
        out += "\\midrule\n";
        for row in rows.clone() {
            out += &line(self.shown_columns(part).map(|index| self.cell(row, index)).collect());
        }
        if rows.end == table.rows.len() && !table.summings.is_empty() {
            out += "\\midrule\n";
            for summing in &table.summings {
                out += &spanning(&summing.caption, &|place, _| escape(&summing.texts[place]));
            }
        }
        out + "\\bottomrule\n\\end{tabular}\n"
    }

    fn cell(&self, row: usize, index: usize) -> String {
        let (text, measures) = (&self.table.rows[row][index], &self.columns[index]);
        let marked = |text: String| match self.table.bold.contains(&(row, index)) {
            true => format!("\\textbf{{{text}}}"),
            false => text,
        };
        let is_numeric =
            self.table.columns[index].content == Content::Number && width(text) <= WIDEST_TEXT;
        let Some(number) = Number::parse(text).filter(|_| is_numeric) else {
            return marked(wrapped(text, "t"));
        };
        let Number { whole, fraction, unit, has_dagger } = number;
        let dagger = DAGGER.to_string();
        let (digits, unit) = (escape(&format!("{whole}{fraction}")), escape(unit));
        let mut unseen =
            measures.fraction[fraction.len().min(measures.fraction.len())..].to_owned();
        let mut out = if measures.has_mixed_units && !unit.is_empty() {
            marked(format!("{digits}\\rlap{{{unit}}}"))
        } else {
            marked(format!("{digits}{unit}"))
        };
        if measures.has_mixed_units {
            unseen += &measures.unit;
        }
        if has_dagger {
            out += &escape(&dagger);
        } else if measures.has_daggers {
            unseen += &dagger;
        }
        if unseen.is_empty() { out } else { format!("{out}\\phantom{{{}}}", escape(&unseen)) }
    }
}

/// `anchor` is the line of it that stands level with its neighbours: `t` or `b`.
fn wrapped(text: &str, anchor: &str) -> String {
    match width(text) <= WIDEST_TEXT {
        true => escape(text),
        false => format!(
            "\\parbox[{anchor}]{{{WIDEST_TEXT}pt}}{{\\raggedright\\strut {}\\strut}}",
            escape_breakable(text)
        ),
    }
}
