//! Converts the CSV tables of BenchExec's table-generator to a table with a row for each run.
//!
//! Those tables have three lines of titles, a row for each task, and a block of columns for each
//! *run set*, which is one tool in one configuration. A wrong answer becomes a failed run.

use super::{FileTable, push_line};
use crate::analysis::distinct;
use crate::import::options::{ColumnRole, ImportOptions, ImportPurpose};
use crate::model::Status;
use crate::text::{Sheet, SheetHeader, in_seconds, is_number, plural};

pub const FORMAT: &str = "a table of BenchExec";
/// The column that is compared beside the status, unless flags name others.
pub const TIME: &str = "cputime";

/// Returns the delimiter if `text` is a table of BenchExec.
pub fn delimiter(text: &str) -> Option<u8> {
    let mut lines = text.lines().map(|line| line.trim_start_matches('"'));
    let after = lines.next()?.strip_prefix("tool")?.trim_start_matches('"');
    let delimiter = after.bytes().next().filter(|byte| b"\t,;".contains(byte))?;
    lines.next()?.starts_with("run set").then_some(delimiter)
}

/// The columns of one tool's runs.
struct RunSet {
    tool: String,
    name: String,
    /// The index, the title and the unit of each column.
    columns: Vec<(usize, String, String)>,
}

/// Converts the file `name` to a table with the columns `tool`, `task` and `status`, the CPU time,
/// and any columns that flags name.
pub fn read<'a>(
    name: &'a str,
    text: &str,
    delimiter: u8,
    options: &ImportOptions,
) -> Result<FileTable<'a>, String> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let records: Result<Vec<_>, _> = builder.from_reader(text.as_bytes()).records().collect();
    let records = records.map_err(|error| format!("{name}: {error}"))?;
    let broken = || {
        format!(
            "{name} is not as BenchExec writes it, with a `status` for each run set; export it \
             again"
        )
    };
    let [tools, names, titles, tasks @ ..] = &records[..] else { return Err(broken()) };
    let run_sets = run_sets([tools, names, titles]);
    if run_sets.is_empty() || run_sets.iter().any(|set| set.find("status").is_none()) {
        return Err(broken());
    }
    // The columns before the first run set identify the task.
    let (labels, id_width) = (labels(&run_sets, options.purpose), run_sets[0].columns[0].0);
    let (mut csv, mut is_checked, mut wrong) = (String::new(), false, 0u64);
    let named =
        options.measures.iter().map(String::as_str).chain(options.flag(ColumnRole::Seconds));
    let is_there = |title: &&str| run_sets.iter().any(|set| set.find(title).is_some());
    let measured = distinct([TIME].into_iter().chain(named.filter(is_there)));
    push_line(&mut csv, ["tool", "task", "status"].iter().chain(&measured));
    for task in tasks {
        let id: Vec<&str> = task.iter().take(id_width).filter(|cell| !cell.is_empty()).collect();
        let expected = expected_verdict(&id);
        for (set, label) in run_sets.iter().zip(&labels) {
            let cell = |title| set.find(title).and_then(|column| task.get(column.0)).unwrap_or("");
            let measured = measured.iter().map(|&title| match set.find(title) {
                Some((.., unit)) if in_seconds(unit).is_some() && is_number(cell(title)) => {
                    format!("{} {unit}", cell(title))
                }
                _ => cell(title).to_owned(),
            });
            // A run set that has no status for a task did not run it.
            if !["", "-"].contains(&cell("status")) {
                // This notes whether any answer can be told right or wrong.
                is_checked |= expected.is_some() || !cell("category").is_empty();
                let is_wrong = cell("category") == "wrong"
                    || verdict(cell("status"))
                        .zip(expected)
                        .is_some_and(|(given, right)| given != right);
                wrong += u64::from(is_wrong);
                let status = if is_wrong {
                    Status::Failed
                } else {
                    status(cell("status"), cell("category"))
                };
                let keys = [label.clone(), id.join(" "), status.name().to_owned()];
                push_line(&mut csv, keys.into_iter().chain(measured));
            }
        }
    }
    let remark = "it has no expected verdicts and no column `category`, so every answer counts as \
                  solved, right or wrong.";
    let header = SheetHeader::at_start(&csv);
    let sheet = Sheet::new(name, csv.into(), header).with_places("run", 0);
    let of_wrong = || {
        format!(
            "it has {} against the expected verdicts, which count as failed.",
            plural(wrong, "answer")
        )
    };
    let remark = (!is_checked).then(|| remark.to_owned()).or_else(|| (wrong > 0).then(of_wrong));
    Ok(FileTable { sheet, format: Some(FORMAT.to_owned()), remark })
}

impl RunSet {
    fn find(&self, title: &str) -> Option<&(usize, String, String)> {
        self.columns.iter().find(|(_, other, _)| other == title)
    }
}

/// Splits the three lines of titles into run sets. A run set ends where the tool or the name
/// changes, or where a title comes again.
fn run_sets([tools, names, titles]: [&csv::StringRecord; 3]) -> Vec<RunSet> {
    let mut sets: Vec<RunSet> = Vec::new();
    let columns = tools.iter().zip(names).zip(titles).enumerate().skip(1);
    for (column, ((tool, name), title)) in columns.filter(|(_, ((tool, _), _))| !tool.is_empty()) {
        let (title, unit) = title.split_once(" (").unwrap_or((title, ""));
        let continues =
            |set: &RunSet| set.tool == tool && set.name == name && set.find(title).is_none();
        if !sets.last().is_some_and(continues) {
            sets.push(RunSet { tool: tool.to_owned(), name: name.to_owned(), columns: Vec::new() });
        }
        let set = sets.last_mut().expect("one has just been added");
        set.columns.push((column, title.to_owned(), unit.trim_end_matches(')').to_owned()));
    }
    sets
}

/// Returns a solver's name for each run set: the tool, and as much more as tells it from the
/// others. A diff leaves out the tool's version, so that a run set matches its earlier results.
fn labels(sets: &[RunSet], purpose: ImportPurpose) -> Vec<String> {
    let name = |set: &RunSet| match purpose {
        ImportPurpose::Diff => format!("{} {}", set.tool.split(' ').next().unwrap_or(""), set.name),
        _ if sets.iter().filter(|other| other.tool == set.tool).count() == 1 => set.tool.clone(),
        _ => format!("{} {}", set.tool, set.name),
    };
    let names: Vec<String> = sets.iter().map(name).collect();
    let numbered = |(index, name): (usize, &String)| match names[..index]
        .iter()
        .filter(|earlier| *earlier == name)
        .count()
    {
        0 => name.clone(),
        earlier => format!("{name} ({})", earlier + 1),
    };
    names.iter().enumerate().map(numbered).collect()
}

/// Returns whether the property of a task is expected to hold. `id` are the cells that identify the
/// task. The verdict is one of them, or in older tasks part of the name: `a_true-unreach-call.c`.
fn expected_verdict(id: &[&str]) -> Option<bool> {
    let (task, further) = id.split_first()?;
    let property = further.first().unwrap_or(&"");
    let name_says = |holds: &bool| task.contains(&format!("_{holds}-{property}"));
    let of_name = [true, false].into_iter().find(|holds| name_says(holds) && !name_says(&!holds));
    further.iter().find_map(|cell| verdict(cell)).or(of_name)
}

/// Whether a property is said to hold, by `true`, `false` or `false(unreach-call)`.
fn verdict(cell: &str) -> Option<bool> {
    // A spreadsheet saves `true` as `TRUE`.
    cell.split('(').next()?.to_lowercase().parse().ok()
}

/// Translates BenchExec's status, and its `category`, which judges the answer. `Exhausted` is a run
/// that ended without an answer.
fn status(status: &str, category: &str) -> Status {
    let status = status.to_lowercase();
    match status.as_str() {
        _ if status.starts_with("timeout") => Status::Timeout,
        _ if category == "error" => Status::Failed,
        _ if category == "correct" || verdict(&status).is_some() => Status::Solved,
        "done" | "sat" | "unsat" => Status::Solved,
        _ if status.starts_with("unknown") => Status::Exhausted,
        _ => Status::Failed,
    }
}
