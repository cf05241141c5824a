//! Removes the argument of one parameter from a command line.
//!
//! A parameter may have no value in some configurations, as when it applies only to one algorithm.
//! `go --x {x} -y {y}` without `x` then becomes `go -y {y}`.

use super::template::{Template, placeholders_of};
use crate::text::shell_word;

/// Returns `line` without the argument that holds `{name}`. Returns `None` if `line` does not use
/// `name`, or is not a valid command.
pub fn without(line: &str, name: &str) -> Option<String> {
    Template::parse(line).ok().filter(|template| template.uses(name))?;
    let words = shlex::split(line)?;
    let kept = keep_others(words.iter().map(String::as_str), name);
    let quoted = |word: &String| {
        // The braces of a placeholder are no reason to quote a word.
        let without_braces = word.replace(['{', '}'], "_");
        if shell_word(&without_braces) == without_braces { word.clone() } else { shell_word(word) }
    };
    Some(kept.iter().map(quoted).collect::<Vec<_>>().join(" "))
}

/// Drops each word that holds `{name}`, along with the option before it if the word is only that
/// option's value. A word that also has another placeholder or a shell operator loses only
/// `{name}`. A word with spaces is a script, and is treated like a command line.
fn keep_others<'a>(words: impl Iterator<Item = &'a str>, name: &str) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for word in words {
        let placeholders = placeholders_of(word, name);
        let without_placeholder =
            placeholders.iter().fold(word.to_owned(), |word, spelt| word.replace(spelt, ""));
        if placeholders.is_empty() {
            kept.push(word.to_owned());
        } else if word.contains(' ') {
            kept.push(keep_others(word.split(' '), name).join(" "));
        } else if without_placeholder.contains(|c: char| "{};|&()<>\n".contains(c)) {
            kept.push(without_placeholder);
        } else if without_placeholder.trim_matches(['"', '\'']).is_empty() && !word.contains("{-") {
            kept.pop_if(|last| is_option(last));
        }
    }
    kept
}

/// Whether `word` is an option such as `-x` or `--size` that has no value attached.
fn is_option(word: &str) -> bool {
    let name = word.trim_start_matches('-');
    name.len() < word.len() && name.starts_with(char::is_alphabetic) && !name.contains(['=', '{'])
}

#[cfg(test)]
mod tests {
    use super::without;

    #[test]
    fn an_argument_goes_with_its_option() {
        for (line, expected) in [
            ("go {seed} {x} {y}", "go {seed} {y}"),
            ("go --x {x} -y {y}", "go -y {y}"),
            ("go -v --x={x} 'a b' '|' ''", "go -v 'a b' '|' ''"),
            ("go -1 {x} -O{y} {x}", "go -1 -O{y}"),
            ("go -v {--x} {y}", "go -v {y}"),
            ("go {y},{x}", "go {y},"),
            ("sh -c 'go -x {x} {y} | tail'", "sh -c 'go {y} | tail'"),
        ] {
            assert_eq!(without(line, "x").unwrap(), expected);
        }
        assert_eq!(without("go {{x}} {y}", "x"), None);
    }
}
