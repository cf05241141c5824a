//! Helpers for all tests of the command line: `Sandbox`, a scratch folder in which the real binary
//! runs, and assertions on the text and the CSV files that it writes.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// The files that the same seed must reproduce byte for byte.
pub const REPRODUCIBLE: [&str; 8] = [
    "trials.csv",
    "summary.csv",
    "comparisons.csv",
    "effects.csv",
    "importance.csv",
    "ranks.csv",
    "instances.csv",
    "targets.csv",
];

/// A CSV row, by column name.
pub type Row = BTreeMap<String, String>;

pub struct Sandbox {
    folder: tempfile::TempDir,
    /// Flags that every call gets.
    flags: &'static [&'static str],
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub struct Compared {
    pub stdout: String,
    pub stderr: String,
    pub summary: Vec<Row>,
    pub comparisons: Vec<Row>,
}

impl Compared {
    /// Runs `compare` with `flags` on a file with this content.
    #[track_caller]
    pub fn file(content: impl AsRef<[u8]>, flags: &str) -> Self {
        let sandbox = Sandbox::detailed();
        sandbox.write("in.csv", content);
        sandbox.compare(&format!("in.csv {flags}"))
    }

    pub fn solvers(&self) -> Vec<String> {
        distinct(&self.summary, "solver")
    }

    #[track_caller]
    pub fn solver(&self, label: &str) -> &Row {
        row_with(&self.summary, &[("solver", label)])
    }

    #[track_caller]
    pub fn assert_same_as(&self, other: &Self) {
        assert_eq!(self.summary, other.summary, "{}", self.stdout);
        assert_eq!(self.comparisons, other.comparisons, "{}", self.stdout);
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), flags: &[] }
    }

    /// A sandbox in which every command prints all its tables and findings.
    pub fn detailed() -> Self {
        Self { flags: &["--details"], ..Self::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Writes an executable shell script.
    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The rows of a CSV file. A result file is not written if it would have none.
    pub fn rows(&self, name: &str) -> Vec<Row> {
        if !self.path(name).exists() && self.path(name).with_file_name("summary.csv").exists() {
            return Vec::new();
        }
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.deserialize().collect::<Result<_, _>>().unwrap()
    }

    /// `arguments` are split at spaces, except within 'single quotes'.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trialgrid"));
        command.args(self.flags);
        for (index, part) in arguments.split('\'').enumerate() {
            if index % 2 == 1 {
                command.arg(part)
            } else {
                command.args(part.split_whitespace())
            };
        }
        command.current_dir(self.folder.path());
        command
    }

    pub fn call(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Starts the binary, and drops what it prints.
    pub fn spawn(&self, arguments: &str) -> Child {
        let mut command = self.command(arguments);
        // The tests may themselves run under `nohup`.
        let heed_hangups = || {
            // SAFETY: the call takes no pointer.
            unsafe { libc::signal(libc::SIGHUP, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: `signal` may be called between fork and exec.
        unsafe { command.pre_exec(heed_hangups) };
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// Calls the binary, which must exit with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &str) -> Output {
        let output = self.call(arguments);
        assert_eq!(output.code, Some(code), "{arguments}\n{}\n{}", output.stdout, output.stderr);
        output
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Output {
        self.exits(0, arguments)
    }

    /// Runs `experiment`, saved as e.toml, into the directory `out`.
    #[track_caller]
    pub fn run(&self, experiment: &str, out: &str) -> Output {
        self.write("e.toml", experiment);
        self.ok(&format!("run e.toml --out {out}"))
    }

    /// Runs `compare` with `arguments` into the directory `out`.
    #[track_caller]
    pub fn compare(&self, arguments: &str) -> Compared {
        let Output { stdout, stderr, .. } = self.ok(&format!("compare {arguments} --out out"));
        let [summary, comparisons] =
            ["summary", "comparisons"].map(|name| self.rows(&format!("out/{name}.csv")));
        Compared { stdout, stderr, summary, comparisons }
    }

    #[track_caller]
    pub fn assert_same_results(&self, first: &str, second: &str) {
        for file in REPRODUCIBLE {
            let [a, b] = [first, second].map(|dir| std::fs::read(self.path(dir).join(file)).ok());
            assert!(a == b, "{file} differs between {first} and {second}");
            assert!(a.is_some() || file != "summary.csv", "{first} has no results");
        }
    }
}

/// Replaces every run of spaces and line breaks with one space.
pub fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Asserts that `text` contains each of `parts`, however its lines are wrapped and padded.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let flowing = format!(" {} ", unwrapped(text));
    for part in parts {
        let edge = |is_space: bool| if is_space { " " } else { "" };
        let before = edge(part.starts_with(char::is_whitespace));
        let after = edge(part.ends_with(char::is_whitespace));
        let wanted = format!("{before}{}{after}", unwrapped(part));
        assert!(text.contains(part) || flowing.contains(&wanted), "no `{part}` in:\n{text}");
    }
}

#[track_caller]
pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} is no number in {row:?}"))
}

/// The one row that has these cells.
#[track_caller]
pub fn row_with<'a>(rows: &'a [Row], cells: &[(&str, &str)]) -> &'a Row {
    let has_all = |row: &&Row| cells.iter().all(|(column, text)| row[*column] == *text);
    match rows.iter().filter(has_all).collect::<Vec<_>>()[..] {
        [only] => only,
        ref found => panic!("{} rows have {cells:?} in {rows:#?}", found.len()),
    }
}

#[track_caller]
pub fn assert_numbers(row: &Row, expected: &[(&str, f64)]) {
    for &(column, value) in expected {
        let found = number(row, column);
        let is_close = found == value || (found - value).abs() <= 1e-9 * value.abs();
        assert!(is_close, "{column} is {found}, and not {value}, in {row:?}");
    }
}

/// The different values of a column, in order of first appearance.
pub fn distinct(rows: &[Row], column: &str) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    rows.iter().map(|row| row[column].clone()).filter(|value| seen.insert(value.clone())).collect()
}

/// CSV text with a line for each number below `rows`.
pub fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).map(row).fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

/// Sends a signal. `pid` must be a living process which the test has started, directly or not.
pub fn send(pid: u32, signal: i32) {
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::kill(pid as i32, signal) }, 0);
}

pub fn signal(child: &Child, signal: i32) {
    send(child.id(), signal);
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
