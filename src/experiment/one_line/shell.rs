//! Puts a command that needs a shell, such as `sort big.txt | uniq`, into `bash -c`.
//!
//! A value must stay one word and must not be read as code. So its placeholder gives way to a
//! positional parameter of the script, and is passed as an argument after it.

use crate::programs::placeholders_of;
use crate::text::shell_word;

/// These characters mean something to a shell outside quotes. The first two do in double quotes
/// too.
const SPECIAL: [char; 14] = ['$', '`', '|', '&', ';', '<', '>', '(', ')', '*', '?', '[', '~', '\n'];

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

/// Whether `line` has a pipe, or an `||`.
pub fn has_pipe(line: &str) -> bool {
    quoted_characters(line)
        .any(|(_, character, quoting)| character == '|' && quoting == Quoting::None)
}

/// Returns the command that runs `line` in a shell. `names` are those of the placeholders whose
/// values may hold any text.
///
/// The shell is bash, since `sh` may lack `pipefail`. Without that, `train | tee log` would hide
/// that the training has crashed.
pub fn in_shell(line: &str, names: &[&str]) -> String {
    let used = names.iter().map(|name| (format!("{{{name}}}"), name));
    let used = used.filter(|(plain, name)| placeholders_of(line, name).contains(plain));
    let arguments = Vec::from_iter(used.map(|(plain, _)| plain));
    let (mut script, mut copied) = (String::new(), 0);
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
        let line =
            in_shell("go {x} \"a {y}\" 'b {x}' {{x}} {--fast} {seed} | tail", &["x", "y", "fast"]);
        let script = r#"go "${1}" "a ${2}" 'b '"${1}"'' {{x}} {--fast} {seed} | tail"#;
        assert_eq!(shlex::split(&line).unwrap()[4..], [script, "bash", "{x}", "{y}"]);
    }
}
