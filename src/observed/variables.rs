//! Finds the environment variables that the user's code names, so that their values can be recorded
//! as inputs of a trial. `selection.rs` calls this for the files that a trial has read.
//!
//! A program reads its environment without a system call, so that cannot be observed, and the code
//! is searched instead. The search is generous: a word that is not a variable stays unset, and so
//! never causes a rerun. A name that ends in `_`, such as `APP_`, is taken for a prefix from which
//! the code builds names, and stands for all variables that start with it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::scan_cache::{FoundNames, ScanCache};
use crate::model::{FileStamp, has_ending_of_code, has_ending_of_settings, is_python};
use crate::text::python_code;

/// Larger files of settings are really data, and are not searched. In bytes.
const LARGEST_SETTINGS_FILE: u64 = 1 << 20;
/// The same limit for scripts and compiled programs.
const LARGEST_PROGRAM: u64 = 64 << 20;
const MOST_NAMES_IN_A_FILE: usize = 2_000;

/// Variables that are never inputs. They say who runs a trial and where, and differ between
/// terminals and between the tasks of a cluster job. The files and programs that they lead to are
/// observed anyway.
const SESSION_VARIABLES: [&str; 20] = [
    "COLUMNS",
    "CUDA_VISIBLE_DEVICES",
    "DISPLAY",
    "HOME",
    "HOSTNAME",
    "LINES",
    "LOGNAME",
    "NO_COLOR",
    "OLDPWD",
    "PATH",
    "PWD",
    "SHELL",
    "SHLVL",
    "TEMP",
    "TERM",
    "TMP",
    "TMPDIR",
    "TMUX",
    "USER",
    "_",
];
/// The prefixes of more such variables.
const SESSION_PREFIXES: [&str; 10] =
    ["CI_", "GITHUB_", "JOB_ID", "LSB_", "PBS_", "SGE_", "SLURM_", "SSH_", "TRIALGRID_", "XDG_"];

/// Matches an explicit use of a variable, as in `$NAME`, `${NAME}`, `$ENV{NAME}`, `${oc.env:NAME}`,
/// `process.env.NAME`, `getenv("name")` and `environ.get("name")`.
const EXPLICIT: &str = r#"(?:\$(?:ENV\{|\{(?:oc\.env:|env:)?)?['"]?|process\.env\.|(?i:getenv|environ|environ\.get|\benv|env::var)\s*[\[(]\s*\\?['"])([A-Za-z_]\w*)"#;
/// Matches a quoted name in capitals, which code may pass to `getenv` through a variable.
const QUOTED: &str = r#"['"]([A-Z][A-Z0-9_]*)\\?['"]"#;
/// Matches a prefix in a formatted string, as in `f"APP_{name}"`.
const FORMATTED_PREFIX: &str = r#"['"`]([A-Z][A-Z0-9_]*_)\$?[{%]"#;
/// Matches a field of a class, which pydantic-settings fills from the variable of that name, and
/// the prefix of such variables. Neither is case-sensitive.
const SETTINGS_FIELD: &str = r#"(?m)^\s+(\w+)\s*:\s*\w|env_prefix\s*=\s*['"](\w+_)['"]"#;
/// Matches a shell's arithmetic, where a variable needs no `$`.
const ARITHMETIC: &str = r"(?:\$|^|[\s;&|])\(\((?:[^()\n]|\([^()\n]*\))*\)\)";
/// Matches a name in capitals in a binary file. In a compiled program a string follows a NUL. In
/// the pickle that holds a script's lambda, it follows a marker byte and its length.
const COMPILED: &str = r"(?s:\x00|\x8c.)([A-Z][A-Z0-9_]{2,63})\b";

/// Returns the names that `pattern` captures in `text`, apart from the session's variables. Each
/// alternative of the pattern has one group, for the name.
fn names_matching(pattern: &Regex, text: &[u8]) -> BTreeSet<String> {
    let found =
        pattern.captures_iter(text).filter_map(|groups| groups.iter().skip(1).flatten().next());
    let names = found.map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
    let names: BTreeSet<String> = names.filter(|name| !is_of_session(name)).collect();
    names.into_iter().take(MOST_NAMES_IN_A_FILE).collect()
}

fn is_of_session(name: &str) -> bool {
    SESSION_VARIABLES.contains(&name)
        || SESSION_PREFIXES.iter().any(|start| name.starts_with(start))
}

pub fn is_prefix(name: &str) -> bool {
    name.ends_with('_') && !name.starts_with('_')
}

/// Returns the variables that are set now and start with `name`, if that is a prefix.
pub fn starting_with(name: &str) -> BTreeSet<String> {
    let all = is_prefix(name).then(std::env::vars_os).into_iter().flatten();
    let names = all.filter_map(|(variable, _)| variable.into_string().ok());
    names.filter(|variable| variable.starts_with(name) && !is_of_session(variable)).collect()
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the pattern is valid")
}

/// Returns the variables that source code or a command line may use.
pub fn in_code(text: &[u8]) -> BTreeSet<String> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!("{EXPLICIT}|{QUOTED}|{FORMATTED_PREFIX}")));
    static SUMS: LazyLock<Regex> = LazyLock::new(|| pattern(ARITHMETIC));
    static CAPITALS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b([A-Z][A-Z0-9_]*)\b"));
    let in_sums = SUMS.find_iter(text).flat_map(|sum| names_matching(&CAPITALS, sum.as_bytes()));
    static FIELDS: LazyLock<Regex> = LazyLock::new(|| pattern(SETTINGS_FIELD));
    let has_settings = memchr::memmem::find(text, b"BaseSettings").is_some();
    let fields = has_settings.then(|| names_matching(&FIELDS, text)).into_iter().flatten();
    let fields = fields.map(|name| name.to_uppercase()).filter(|name| !is_of_session(name));
    names_matching(&PATTERN, text).into_iter().chain(in_sums).chain(fields).collect()
}

/// Returns the variables that a script, a compiled program or a file of settings names. `is_run`
/// says that the trial executed the file. Each version of a file is searched once.
pub fn in_file(path: &Path, stamp: FileStamp, is_run: bool) -> FoundNames {
    static CACHE: ScanCache = ScanCache::new();
    let is_settings_file = has_ending_of_settings(path);
    // The Python package keeps the pickled functions of a user's script in this folder.
    let is_pickled_function = path.parent().is_some_and(|folder| folder.ends_with(".trialgrid"));
    if !is_run && !is_pickled_function && !is_settings_file && !has_ending_of_code(path) {
        return FoundNames::default();
    }
    CACHE.names_in(path, stamp, || search(path, is_settings_file).unwrap_or_default())
}

fn search(path: &Path, is_settings_file: bool) -> Option<BTreeSet<String>> {
    static IN_SETTINGS: LazyLock<Regex> = LazyLock::new(|| pattern(EXPLICIT));
    static IN_PROGRAM: LazyLock<Regex> = LazyLock::new(|| pattern(COMPILED));
    let size = path.metadata().ok()?.len();
    let is_small = size <= if is_settings_file { LARGEST_SETTINGS_FILE } else { LARGEST_PROGRAM };
    let bytes = is_small.then(|| std::fs::read(path).ok())??;
    // A NUL shows that the file is binary.
    Some(match bytes.contains(&0) {
        // The libraries in a compiled program have prefixes such as `LC_`, which it need not use.
        true => {
            names_matching(&IN_PROGRAM, &bytes).extract_if(.., |name| !is_prefix(name)).collect()
        }
        false if is_settings_file => names_matching(&IN_SETTINGS, &bytes),
        false if is_python(path) => in_code(&python_code(&bytes)),
        false => in_code(&bytes),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_variable_is_found_in_each_language() {
        let code = r#"echo $A "${B:-1}" $HOME; $ENV{C} os.environ["d"] os.getenv('E')
            "F" in os.environ; process.env.G; ${oc.env:H}; os.environ.get( "i"); PLAIN = 'word'
            echo $(( (J + 1) * K )); ((L > 1)); python -c "os.environ[\"m\"]"; f((TUPLE, 1))"#;
        let names = Vec::from_iter(super::in_code(code.as_bytes()));
        assert_eq!(names, ["A", "B", "C", "E", "F", "G", "H", "J", "K", "L", "d", "i", "m"]);
    }
}
