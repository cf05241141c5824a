//! A table of text, in several markups. Each escapes what users wrote.

use console::{Alignment, measure_text_width, pad_str};
use maud::{Markup, html};

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Markdown,
    Latex,
}

#[derive(Default)]
pub struct Table {
    pub title: String,
    /// Each column's header, and whether it holds numbers.
    pub columns: Vec<(String, bool)>,
    pub rows: Vec<Vec<String>>,
    pub footnote: String,
}

impl Table {
    pub fn new(title: String, columns: &[(&str, bool)], rows: Vec<Vec<String>>) -> Self {
        let columns = columns.iter().map(|&(header, numeric)| (header.to_owned(), numeric));
        Self { title, columns: columns.collect(), rows, footnote: String::new() }
    }

    /// Drops the columns in which every cell is empty.
    pub fn without_empty_columns(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
            }
        }
        self
    }

    pub fn render(&self, format: Format) -> String {
        let header: Vec<String> = self.columns.iter().map(|column| column.0.clone()).collect();
        let lines = || std::iter::once(&header).chain(&self.rows);
        let joined = |escape: fn(&str) -> String, separator: &str| -> Vec<String> {
            lines()
                .map(|line| {
                    line.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(separator)
                })
                .collect()
        };
        let alignments = |left, right| {
            self.columns.iter().map(move |column| if column.1 { right } else { left })
        };
        match format {
            Format::Text => {
                let width = |index: usize| {
                    lines().map(|line| measure_text_width(&line[index])).max().unwrap_or(0)
                };
                let widths: Vec<usize> = (0..header.len()).map(width).collect();
                let pad = |line: &Vec<String>| {
                    let cell = |((cell, &width), column): ((&String, &usize), &(String, bool))| {
                        pad_str(
                            cell,
                            width,
                            if column.1 { Alignment::Right } else { Alignment::Left },
                            None,
                        )
                        .into_owned()
                    };
                    let cells: Vec<String> =
                        line.iter().zip(&widths).zip(&self.columns).map(cell).collect();
                    format!("  {}", cells.join("  ").trim_end())
                };
                let footnote = (!self.footnote.is_empty()).then(|| format!("  {}", self.footnote));
                let all = [self.title.clone()].into_iter().chain(lines().map(pad)).chain(footnote);
                all.map(|line| line + "\n").collect()
            }
            Format::Markdown => {
                let mut lines = joined(markdown, " | ");
                lines.insert(1, alignments(":--", "--:").collect::<Vec<_>>().join(" | "));
                let body: String = lines.iter().map(|line| format!("| {line} |\n")).collect();
                format!("**{}**\n\n{body}\n{}\n", markdown(&self.title), markdown(&self.footnote))
            }
            Format::Latex => {
                let lines = joined(latex, " & ");
                let body: String = lines[1..].iter().map(|line| format!("{line} \\\\\n")).collect();
                let (caption, columns) = (
                    latex(&format!("{}. {}", self.title, self.footnote)),
                    alignments("l", "r").collect::<String>(),
                );
                format!(
                    "\\begin{{table}}\n\\centering\n\\caption{{{caption}}}\n\\\
                     begin{{tabular}}{{{columns}}}\n\\hline\n{} \
                     \\\\\n\\hline\n{body}\\hline\n\\end{{tabular}}\n\\end{{table}}\n",
                    lines[0]
                )
            }
        }
    }

    pub fn html(&self) -> Markup {
        html! {
            div.scroll { table {
                thead { tr {
                    @for (header, numeric) in &self.columns { th.number[*numeric] { (header) } }
                } }
                tbody { @for row in &self.rows { tr {
                    @for (cell, (header, numeric)) in row.iter().zip(&self.columns) {
                        td.number[*numeric].interval[header.is_empty()] { (cell) }
                    }
                } } }
            } }
            @if !self.footnote.is_empty() { p.note { (self.footnote) } }
        }
    }
}

fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '|' | '*' | '_' | '`' | '[' | ']' | '~' | '$' => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

fn latex(text: &str) -> String {
    let is_sign = |at: usize| {
        let starts = at == 0 || text[..at].ends_with([' ', '[']);
        starts && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let escape = |(at, c): (usize, char)| match c {
        '-' if is_sign(at) => "$-$".to_owned(),
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // After `\\`, a bare bracket or star would be read as its argument.
        '[' | ']' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        'µ' => "$\\mu$".to_owned(),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.char_indices().map(escape).collect()
}
