//! The CSV tables of BenchExec's table-generator. They have three lines of titles, a row for each
//! task, and a block of columns for each run set. This makes a row of each run.

use super::{Table, push_line};
use crate::model::Status;
use crate::text::{Header, Sheet, in_seconds, is_number};

pub const FORMAT: &str = "a table of BenchExec";
/// The titles of the columns that are read, beside the status.
pub const MEASURED: [&str; 3] = ["cputime", "walltime", "memory"];

/// The delimiter, if the text is such a table.
pub fn delimiter(text: &str) -> Option<u8> {
    let mut lines = text.lines();
    let delimiter = *lines.next()?.strip_prefix("tool")?.as_bytes().first()?;
    lines.next()?.starts_with("run set").then_some(delimiter)
}

/// The columns of one tool's runs.
struct RunSet {
    tool: String,
    name: String,
    /// Each column with its title and its unit.
    columns: Vec<(usize, String, String)>,
}

pub fn read<'a>(name: &'a str, text: &str, delimiter: u8) -> Result<Table<'a>, String> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).quoting(delimiter != b'\t');
    let records: Result<Vec<_>, _> = builder.from_reader(text.as_bytes()).records().collect();
    let records = records.map_err(|error| format!("{name}: {error}"))?;
    let broken = || {
        format!(
            "{name} is not as BenchExec writes it, with a `status` for each run set; export it again"
        )
    };
    let [tools, names, titles, tasks @ ..] = &records[..] else { return Err(broken()) };
    let run_sets = run_sets([tools, names, titles]);
    if run_sets.is_empty() || run_sets.iter().any(|set| set.find("status").is_none()) {
        return Err(broken());
    }
    let (labels, id_width) = (labels(&run_sets), run_sets[0].columns[0].0);
    let (mut csv, mut is_checked) = (String::new(), false);
    let is_there = |title: &&str| {
        *title == MEASURED[0] || run_sets.iter().any(|set| set.find(title).is_some())
    };
    let measured: Vec<&str> = MEASURED.into_iter().filter(is_there).collect();
    push_line(&mut csv, ["solver", "instance", "status"].iter().chain(&measured));
    for task in tasks {
        let id: Vec<&str> = task.iter().take(id_width).filter(|cell| !cell.is_empty()).collect();
        let expected = id.iter().skip(1).find_map(|cell| verdict(cell));
        for (set, label) in run_sets.iter().zip(&labels) {
            let cell = |title| set.find(title).and_then(|column| task.get(column.0)).unwrap_or("");
            let measured = measured.iter().map(|&title| match set.find(title) {
                Some((.., unit)) if in_seconds(unit).is_some() && is_number(cell(title)) => {
                    format!("{} {unit}", cell(title))
                }
                _ => cell(title).to_owned(),
            });
            if !["", "-"].contains(&cell("status")) {
                is_checked |= expected.is_some() || !cell("category").is_empty();
                let status = status(cell("status"), cell("category"), expected).name();
                let keys = [label.clone(), id.join(" "), status.to_owned()];
                push_line(&mut csv, keys.into_iter().chain(measured));
            }
        }
    }
    let remark = "it has no expected verdicts and no column `category`, so every answer counts as \
                  solved, right or wrong.";
    let header = Header::at_start(&csv);
    let sheet = Sheet::new(name, csv.into(), header).with_places("run", 0);
    let remark = (!is_checked).then(|| remark.to_owned());
    Ok(Table { sheet, format: Some(FORMAT.to_owned()), remark })
}

impl RunSet {
    fn find(&self, title: &str) -> Option<&(usize, String, String)> {
        self.columns.iter().find(|(_, other, _)| other == title)
    }
}

/// A block ends where the tool or the run set changes, or where a title comes again.
fn run_sets([tools, names, titles]: [&csv::StringRecord; 3]) -> Vec<RunSet> {
    let mut sets: Vec<RunSet> = Vec::new();
    let columns = tools.iter().zip(names).zip(titles).enumerate().skip(1);
    for (column, ((tool, name), title)) in columns.filter(|(_, ((tool, _), _))| !tool.is_empty()) {
        let (title, unit) = title.split_once(" (").unwrap_or((title, ""));
        let goes_on =
            |set: &RunSet| set.tool == tool && set.name == name && set.find(title).is_none();
        if !sets.last().is_some_and(goes_on) {
            sets.push(RunSet { tool: tool.to_owned(), name: name.to_owned(), columns: Vec::new() });
        }
        let set = sets.last_mut().expect("one has just been added");
        set.columns.push((column, title.to_owned(), unit.trim_end_matches(')').to_owned()));
    }
    sets
}

/// The tool, and as much more as tells a run set from the others.
fn labels(sets: &[RunSet]) -> Vec<String> {
    let label = |(set, number): (&RunSet, usize)| {
        let of_tool = || sets.iter().filter(|other| other.tool == set.tool);
        match (of_tool().count(), of_tool().filter(|other| other.name == set.name).count()) {
            (1, _) => set.tool.clone(),
            (_, 1) => format!("{} {}", set.tool, set.name),
            _ => format!("{} {} ({number})", set.tool, set.name),
        }
    };
    sets.iter().zip(1..).map(label).collect()
}

/// Whether a property is said to hold, by `true`, `false` or `false(unreach-call)`.
fn verdict(cell: &str) -> Option<bool> {
    cell.split('(').next()?.parse().ok()
}

fn status(status: &str, category: &str, expected: Option<bool>) -> Status {
    let is_wrong = verdict(status).zip(expected).is_some_and(|(found, right)| found != right);
    match status {
        _ if category == "wrong" || is_wrong => Status::Failed,
        _ if status.starts_with("TIMEOUT") => Status::Timeout,
        _ if category == "error" => Status::Failed,
        _ if category == "correct" || verdict(status).is_some() => Status::Solved,
        "done" | "sat" | "unsat" => Status::Solved,
        _ if status.to_lowercase().starts_with("unknown") => Status::Exhausted,
        _ => Status::Failed,
    }
}
