//! Strips Python source of what cannot change its behaviour: comments, docstrings and blank lines.
//! trialgrid identifies a user's script by the stripped source, so that editing a comment does not
//! make its stored trials run again.

use memchr::memmem;

/// Code with one of these words may use its docstrings, as a help text or as a prompt.
const READERS_OF_DOCSTRINGS: [&str; 6] =
    ["__doc__", "getdoc", "docopt", "dspy", "langchain", "pydantic_ai"];

/// Returns the stripped source. Two sources that give the same bytes are the same program. A source
/// that cannot be parsed with certainty is returned as it is.
///
/// The result is part of trials' ids, so it must never change.
pub fn python_code(source: &[u8]) -> Vec<u8> {
    let Some(lines) = logical_lines(source) else { return source.to_vec() };
    let code = joined(lines.iter().filter(|line| !line.is_bare_string));
    let is_named = |word: &&str| memmem::find(&code, word.as_bytes()).is_some();
    if READERS_OF_DOCSTRINGS.iter().any(is_named) { joined(lines.iter()) } else { code }
}

/// Like [`python_code`], but keeps the docstrings.
pub fn python_code_with_docstrings(source: &[u8]) -> Vec<u8> {
    logical_lines(source).map_or_else(|| source.to_vec(), |lines| joined(lines.iter()))
}

fn joined<'a>(lines: impl Iterator<Item = &'a LogicalLine>) -> Vec<u8> {
    lines.flat_map(|line| line.text.iter().copied().chain(*b"\n")).collect()
}

/// One statement, which may span several lines of the file.
#[derive(Default)]
struct LogicalLine {
    text: Vec<u8>,
    /// The statement is a string and nothing else, and so does nothing when it runs.
    is_bare_string: bool,
}

/// Splits a source into statements without comments. Returns `None` if its strings cannot be told
/// from its comments with certainty.
fn logical_lines(source: &[u8]) -> Option<Vec<LogicalLine>> {
    let (mut lines, mut line, mut open_brackets) = (Vec::new(), LogicalLine::default(), 0usize);
    let (mut rest, mut is_in_script_block) = (source, false);
    while let Some(&byte) = rest.first() {
        let mut length = 1;
        match byte {
            b'#' => {
                length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                let comment = rest[..length].trim_ascii_end();
                // Tools such as uv read a script's dependencies from such a block.
                is_in_script_block |= comment == b"# /// script";
                if is_in_script_block || is_for_the_system(comment, source.len() - rest.len()) {
                    line.text.extend(comment);
                }
                is_in_script_block &= comment != b"# ///";
            }
            b'"' | b'\'' => {
                length = string_length(rest)?;
                let prefix = line.text.rsplit(|byte| !byte.is_ascii_alphabetic()).next()?;
                // The prefixes of f-strings and t-strings have at most two letters, as in `rf`.
                let is_formatted = prefix.len() <= 2 && prefix.iter().any(|c| b"fFtT".contains(c));
                let count =
                    |brace: u8| rest[..length].iter().filter(|&&byte| byte == brace).count();
                // From Python 3.12, the braces of an f-string may hold the quote that encloses it.
                // An open brace shows that the string may not have ended here.
                if is_formatted && count(b'{') > count(b'}') {
                    return None;
                }
                line.is_bare_string = matches!(line.text.trim_ascii(), b"" | b"r" | b"R" | b"u");
                line.text.extend(&rest[..length]);
            }
            b'\n' | b'\r' => {
                line.text.truncate(line.text.trim_ascii_end().len());
                // The statement goes on within brackets, and after a backslash.
                if open_brackets > 0 || line.text.ends_with(b"\\") {
                    line.text.push(b'\n');
                } else if !line.text.is_empty() {
                    lines.push(std::mem::take(&mut line));
                }
            }
            _ => {
                open_brackets += usize::from(b"([{".contains(&byte));
                open_brackets = open_brackets.checked_sub(b")]}".contains(&byte).into())?;
                line.is_bare_string &= byte.is_ascii_whitespace();
                line.text.push(byte);
            }
        }
        rest = &rest[length..];
    }
    line.text.truncate(line.text.trim_ascii_end().len());
    lines.extend((!line.text.is_empty()).then_some(line));
    Some(lines)
}

/// Whether a comment at `offset` names the interpreter or the encoding. Python heeds an encoding
/// only in the first two lines, for which 200 bytes stand in.
fn is_for_the_system(comment: &[u8], offset: usize) -> bool {
    let names_encoding = comment.starts_with(b"# -*- coding") || comment.starts_with(b"# coding");
    offset == 0 && comment.starts_with(b"#!") || offset < 200 && names_encoding
}

/// Returns the length of the string literal that starts `text`, or `None` if it is not closed.
fn string_length(text: &[u8]) -> Option<usize> {
    let quote = if text.starts_with(&[text[0]; 3]) { &text[..3] } else { &text[..1] };
    let mut offset = quote.len();
    while !text.get(offset..)?.starts_with(quote) {
        offset += if *text.get(offset)? == b'\\' { 2 } else { 1 };
    }
    Some(offset + quote.len())
}

#[cfg(test)]
mod tests {
    use super::python_code;

    fn are_same(first: &str, second: &str) -> bool {
        python_code(first.as_bytes()) == python_code(second.as_bytes())
    }

    #[test]
    fn comments_docstrings_and_blank_lines_change_nothing() {
        let plain = "def f(x):\n    return g(\n        x,\n        '#')\n";
        let noted = "'''It's a module.'''\n# don't\n\ndef f(x):  # (one\r\n    \
                     r\"\"\"Of \"x\".\n\n    \"\"\"  # two\n    return g(\n        \
                     x,  # three\n   # four\n\n        '#')";
        assert!(are_same(plain, noted));
        assert_eq!(python_code(plain.as_bytes()), plain.as_bytes());
    }

    #[test]
    fn whatever_can_change_a_result_counts() {
        for code in [
            "x = 'a # N'",
            "x = '''a\n\n# N'''",
            "x = 'a\\' # N'",
            "x = (\n'N'\n)",
            "x = \\\n'N'",
            "'N'.join(x)",
            "f'{print(N)}'",
            "x = f\"{d[\"#N\"]}\"",
            "'''N'''\nprint(__doc__)",
            "#!/bin/pythonN\nx = 1",
            "# /// script\n# dependencies = ['N']\n# ///\nx = 1",
        ] {
            assert!(!are_same(&code.replace('N', "1"), &code.replace('N', "2")), "{code}");
        }
        assert!(!are_same("if a:\n  b\n  c", "if a:\n  b\nc"));
    }
}
