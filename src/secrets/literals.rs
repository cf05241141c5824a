//! Finds the secrets that a file of code or of settings spells out.
//!
//! Unlike a command line, such a file mostly refers to secrets without holding them, as in
//! `api_key=os.environ["API_KEY"]`. That must stay as it is, or the copy would not run.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Match, Regex};

use super::names::{is_secret_under_list, looks_random};
use super::{PLACEHOLDER_START, search};
use crate::sorting::StableSort;

/// A shorter value is too likely to be no secret.
const SHORTEST_VALUE: usize = 6;
const QUOTED: &str = r#"b?"(?P<double>[^"\n]+)"|b?'(?P<single>[^'\n]+)'"#;

/// How secrets are written in a file.
#[derive(Clone, Copy, PartialEq)]
pub enum FileSyntax {
    /// A word without quotes is the name of a variable.
    Code,
    /// A value needs no quotes, as in YAML or in a shell's script.
    Settings,
    Data,
}

pub fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?m-u){text}")).expect("the pattern is valid")
}

/// The keys of some well-known services show by their form alone.
pub static KNOWN_FORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:sk-[\w-]*[A-Za-z0-9]{20}[\w-]*|(?:hf|gh[pos])_[A-Za-z0-9]{30,}|github_pat_\w{30,}|AKIA[A-Z0-9]{16}\b)",
    )
});

/// The ways in which one value follows its name.
static NAMED_VALUES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let bare = r#"(?P<bare>[^\s"'#{\[]+)[ \t]*(?:#.*)?\r?$"#;
    let sign = r"(?::[ \t]*&?\w+[ \t]*=|:=|=>|<-|[:=])";
    [
        // An assignment, perhaps with a type, or an entry of a table.
        pattern(&format!(
            r#"(?P<name>[\w.-]+)["']?(?:\[\w*)?\]?[ \t]*{sign}[ \t]*(?:{QUOTED}|{bare})"#
        )),
        // The default of a variable, as in `getenv("API_KEY", "...")`.
        pattern(&format!(r#"\(\s*["'](?P<name>\w+)["'],\s*(?:default\s*=\s*)?(?:{QUOTED})"#)),
        pattern(&format!(r"#[ \t]*define[ \t]+(?P<name>\w+)[ \t]+(?:{QUOTED})")),
        pattern(r#"\$\{(?P<name>\w+):?[-=]["']?(?P<bare>[^}"'\s]+)"#),
    ]
});

/// A name, and then a list or a table: in brackets, or in the indented lines that follow.
static NAMED_BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?P<name>[\w.-]+)["']?[ \t]*[:=][ \t]*(?:(?P<brackets>\{[^{}]*\}|\[[^\[\]]*\])|(?:[>|][-+]?)?[ \t]*\r?$)"#,
    )
});
/// A text in such a block. One before a colon is a key.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r#"(?:{QUOTED}|(?P<bare>[^\s"',:=\[\]{{}}]+))(?P<colon>[ \t]*[:=][ \t])?"#))
});

fn value_of<'t>(groups: &Captures<'t>) -> Option<Match<'t>> {
    ["double", "single", "bare"].iter().find_map(|group| groups.name(group))
}

/// Returns where the secrets in `text` are, in order and without overlap. `listed` has the names
/// under the experiment's `secrets` keys.
pub fn spans_of_secrets(text: &[u8], syntax: FileSyntax, listed: &[String]) -> Vec<Range<usize>> {
    let named =
        NAMED_VALUES.iter().flat_map(|pattern| pattern.captures_iter(text)).filter_map(|groups| {
            let value = value_of(&groups)?;
            let [name, value_text] =
                [&groups["name"], value.as_bytes()].map(String::from_utf8_lossy);
            // These short names also stand for a folder and for a compiler's pass.
            let is_password = ["pw", "pwd", "pass"].contains(&&*name.to_lowercase())
                && !value_text.contains('/')
                && value_text.contains(|c: char| c.is_ascii_digit());
            (is_password || is_secret_under_list(listed, &name, Some(&value_text)))
                .then(|| value.range())
        });
    let (implied, mentioned): (Vec<_>, Vec<_>) =
        search::mentions(text, listed).into_iter().partition(|one| one.is_name_implied);
    let is_literal = |span: &Range<usize>| {
        syntax == FileSyntax::Settings
            || matches!(text[span.start - 1], b'"' | b'\'')
            || looks_random(&String::from_utf8_lossy(&text[span.clone()]))
    };
    let candidates = named
        .chain(in_blocks(text, syntax, listed))
        .chain(mentioned.into_iter().map(|one| one.span));
    let candidates = candidates.filter(is_literal).chain(implied.into_iter().map(|one| one.span));
    let values = candidates.filter_map(|span| without_syntax(text, span));
    let mut spans =
        Vec::from_iter(values.chain(KNOWN_FORM.find_iter(text).map(|found| found.range())));
    spans.stable_sort_by_key(|span| span.start);
    let mut apart: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match apart.last_mut() {
            Some(last) if span.start < last.end => last.end = last.end.max(span.end),
            _ => apart.push(span),
        }
    }
    apart
}

/// Finds the values in the lists and tables that have a secret name.
fn in_blocks(text: &[u8], syntax: FileSyntax, listed: &[String]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for groups in NAMED_BLOCK.captures_iter(text) {
        let Some(name) = groups.name("name") else { continue };
        let block = match groups.name("brackets") {
            _ if !is_secret_under_list(listed, &String::from_utf8_lossy(name.as_bytes()), None) => {
                continue;
            }
            Some(brackets) => brackets.range(),
            // In Python, such a line is `if password:`.
            None if syntax == FileSyntax::Code => continue,
            None => indented_after(text, name.start()),
        };
        let items =
            ITEM.captures_iter(&text[block.clone()]).filter(|item| item.name("colon").is_none());
        let values = items.filter_map(|item| value_of(&item));
        spans.extend(values.map(|value| block.start + value.start()..block.start + value.end()));
    }
    spans
}

/// The lines after that of `position`, as far as they belong to it in YAML.
fn indented_after(text: &[u8], position: usize) -> Range<usize> {
    let start_of_line = memchr::memrchr(b'\n', &text[..position]).map_or(0, |end| end + 1);
    let mut lines = text[start_of_line..].split_inclusive(|&byte| byte == b'\n');
    let depth = |line: &[u8]| line.iter().take_while(|byte| b" \t-".contains(byte)).count();
    let first = lines.next().unwrap_or_default();
    let length: usize = lines.take_while(|line| depth(line) > depth(first)).map(<[u8]>::len).sum();
    start_of_line + first.len()..start_of_line + first.len() + length
}

/// Drops the syntax around the value at `span`. Returns `None` if it is no secret itself, but
/// refers to one.
fn without_syntax(text: &[u8], span: Range<usize>) -> Option<Range<usize>> {
    let is_quoted = matches!(text[span.start - 1], b'"' | b'\'');
    let closing = text[span.clone()]
        .iter()
        .rev()
        .take_while(|byte| !is_quoted && b"});,".contains(byte))
        .count();
    // The `-` of a shell's `${NAME:-value}` is no part of the value.
    let has_dash = text[..span.start].ends_with(b":") && text[span.start] == b'-';
    let span = span.start + usize::from(has_dash)..span.end - closing;
    let value = String::from_utf8_lossy(&text[span.clone()]);
    let is_variable = value.starts_with(['$', '{', '%', '<'])
        || value.contains('_') && value.chars().all(|c| c == '_' || c.is_ascii_uppercase());
    let is_placeholder = value.starts_with(PLACEHOLDER_START)
        || text[..span.start].ends_with(b"[") && value.starts_with("secret");
    (value.len() >= SHORTEST_VALUE && !is_variable && !is_placeholder).then_some(span)
}
