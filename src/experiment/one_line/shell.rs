//! Puts a command that needs a shell, such as `sort big.txt | uniq`, into `bash -c`.
//!
//! A value must stay one word and must not be read as code. So its placeholder gives way to a
//! positional parameter of the script, and is passed as an argument after it.

use std::path::Path;

use crate::model::has_ending_of_code;
use crate::programs::{Mentions, placeholders_of};
use crate::text::shell_word;

/// These characters mean something to a shell outside quotes. The first two do in double quotes
/// too.
const SPECIAL: [char; 14] = ['$', '`', '|', '&', ';', '<', '>', '(', ')', '*', '?', '[', '~', '\n'];

/// The exit code of a pipeline whose last program has read enough, as in `sort | head`.
const BROKEN_PIPE: u8 = 141;

/// The kind of quotes in which a character stands.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Single,
    Double,
    /// The character follows a backslash.
    Escaped,
}

/// Yields the position of each character of `line`, the character, and how it is quoted.
fn quoted_characters(line: &str) -> impl Iterator<Item = (usize, char, Quoting)> {
    let (mut quoting, mut is_escaped) = (Quoting::None, false);
    line.char_indices().map(move |(position, character)| {
        if std::mem::take(&mut is_escaped) {
            return (position, character, Quoting::Escaped);
        }
        match (quoting, character) {
            (Quoting::None | Quoting::Double, '\\') => is_escaped = true,
            (Quoting::None, '\'') => quoting = Quoting::Single,
            (Quoting::None, '"') => quoting = Quoting::Double,
            (Quoting::Single, '\'') | (Quoting::Double, '"') => quoting = Quoting::None,
            _ => {}
        }
        (position, character, quoting)
    })
}

/// Whether `line` has a pipe, a redirection, a variable, a wildcard or the like.
pub fn needs_shell(line: &str) -> bool {
    let sets_variable = line.split_whitespace().next().is_some_and(|word| word.contains('='));
    let is_special = |(_, character, quoting)| match quoting {
        Quoting::None => SPECIAL.contains(&character),
        Quoting::Double => SPECIAL[..2].contains(&character),
        Quoting::Single | Quoting::Escaped => false,
    };
    sets_variable || quoted_characters(line).any(is_special)
}

/// Whether `line` has one of `wanted` outside quotes.
fn has_operator(line: &str, wanted: &[char]) -> bool {
    quoted_characters(line)
        .any(|(_, character, quoting)| wanted.contains(&character) && quoting == Quoting::None)
}

/// Whether `line` has a pipe, or an `||`.
fn has_pipe(line: &str) -> bool {
    has_operator(line, &['|'])
}

/// Returns the exit codes other than 0 that mean no failure of `line`: those that the user has
/// `allowed`, and [`BROKEN_PIPE`] if it has a pipe.
pub fn harmless_exit_codes(line: &str, allowed: &[u8]) -> impl Iterator<Item = u8> {
    allowed.iter().copied().chain(has_pipe(line).then_some(BROKEN_PIPE))
}

/// Returns `line`, changed so that it ends with 0 in place of [`BROKEN_PIPE`].
pub fn ending_well_on_broken_pipe(line: &str) -> String {
    match has_pipe(line) {
        true => format!(r#"trap "((\$? != {BROKEN_PIPE})) || exit 0" EXIT; {line}"#),
        false => line.to_owned(),
    }
}

/// Returns `line`, changed so that [`BROKEN_PIPE`] does not skip what follows an `&&`.
fn going_on_after_broken_pipe(line: &str) -> String {
    let (mut changed, mut follows_pipe) = (String::new(), false);
    for (position, character, quoting) in quoted_characters(line) {
        let (before, rest) = line.split_at(position);
        match character {
            _ if quoting != Quoting::None => {}
            '|' => follows_pipe = !rest.starts_with("||") && !before.ends_with('|'),
            ';' | '\n' => follows_pipe = false,
            '&' if rest.starts_with("&&") && std::mem::take(&mut follows_pipe) => {
                changed += &format!("|| (exit $(($? == {BROKEN_PIPE} ? 0 : $?))) ");
            }
            _ => {}
        }
        changed.push(character);
    }
    changed
}

/// Returns `line` with `{folder}/` before its input files, so that it works in a trial's own
/// folder. A data file after the first command may be that command's output, and stays as it is.
pub fn with_whole_paths(line: &str) -> String {
    let outputs = Mentions::of_script(line).outputs;
    let (mut changed, mut word, mut is_first_command) = (String::new(), String::new(), true);
    for (_, character, quoting) in quoted_characters(line).chain([(0, ' ', Quoting::None)]) {
        if quoting != Quoting::None || !" \t\n=|&;<>()".contains(character) {
            word.push(character);
            continue;
        }
        let path = Path::new(&word);
        let is_input = is_first_command || has_ending_of_code(path) || word.starts_with("./");
        if is_input && path.is_relative() && path.is_file() && !outputs.contains(&word) {
            changed += "{folder}/";
        }
        changed += &std::mem::take(&mut word);
        changed.push(character);
        is_first_command &= !"\n|&;".contains(character);
    }
    changed.trim_end().to_owned()
}

/// Returns the code that ends the script `line` at its first command that fails. Bash's own `-e`
/// would also end it at one of the `allowed` exit codes, and the rest would silently be skipped.
fn stopping_at_failure(line: &str, allowed: &[u8]) -> String {
    let codes = harmless_exit_codes(line, allowed);
    let tests = Vec::from_iter(codes.map(|code| format!("_code == {code}"))).join(" || ");
    if !has_operator(line, &[';', '\n']) {
        String::new()
    } else if tests.is_empty() {
        "set -e; ".to_owned()
    } else {
        format!(r#"set -E; trap "_code=\$?; (({tests})) || exit \$_code" ERR; "#)
    }
}

/// Returns the command that runs `line` in a shell. `names` are those of the placeholders whose
/// values may hold any text, and `allowed` are the exit codes other than 0 that mean no failure.
///
/// The shell is bash, since `sh` may lack `pipefail`. Without that, `train | tee log` would hide
/// that the training has crashed.
pub fn in_shell(line: &str, names: &[&str], allowed: &[u8]) -> String {
    let line = &going_on_after_broken_pipe(line);
    let used = names.iter().map(|name| (format!("{{{name}}}"), name));
    let used = used.filter(|(plain, name)| placeholders_of(line, name).contains(plain));
    let arguments = Vec::from_iter(used.map(|(plain, _)| plain));
    let (mut script, mut copied) = (stopping_at_failure(line, allowed), 0);
    for (position, _, quoting) in quoted_characters(line) {
        let (before, rest) = line.split_at(position);
        let Some(number) = arguments.iter().position(|argument| rest.starts_with(argument)) else {
            continue;
        };
        let end = position + arguments[number].len();
        if before.ends_with('$') || before.ends_with('{') && line[end..].starts_with('}') {
            continue;
        }
        let parameter = format!("${{{}}}", number + 1);
        script += &line[copied..position];
        script += &match quoting {
            Quoting::Double => parameter,
            Quoting::Single => format!("'\"{parameter}\"'"),
            Quoting::None | Quoting::Escaped => format!("\"{parameter}\""),
        };
        copied = end;
    }
    script += &line[copied..];
    let name_of_script = (!arguments.is_empty()).then(|| "bash".to_owned());
    let words =
        ["bash -o pipefail -c".to_owned(), shell_word(&script)].into_iter().chain(name_of_script);
    Vec::from_iter(words.chain(arguments)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_shell_would_act_on_needs_one() {
        for line in ["a | b", "a > out", "a; b", "ls *.txt", "X=1 a", "echo \"$HOME\"", "cat ~/a"] {
            assert!(needs_shell(line), "{line}");
        }
        for line in
            ["a --x={x}", "python -c 'print(1 | 2)'", "grep \"a|b\" f", "find . -exec a \\;"]
        {
            assert!(!needs_shell(line), "{line}");
        }
    }

    #[test]
    fn values_become_arguments_of_the_script() {
        let line = in_shell(
            "go {x} \"a {y}\" 'b {x}' {{x}} {--fast} {seed} | tail",
            &["x", "y", "fast"],
            &[],
        );
        let script = r#"go "${1}" "a ${2}" 'b '"${1}"'' {{x}} {--fast} {seed} | tail"#;
        assert_eq!(shlex::split(&line).unwrap()[4..], [script, "bash", "{x}", "{y}"]);
    }
}
