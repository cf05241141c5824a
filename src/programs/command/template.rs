//! Parses a command line with `{placeholders}`, such as `solve --seed {seed} {instance}`, and fills
//! them in.
//!
//! The line is split into words before anything is filled in, so a value stays one argument
//! whatever it holds. No shell is involved.

use crate::error::suggest;

#[derive(Debug, PartialEq)]
enum TemplatePiece {
    Text(String),
    Placeholder(String, PlaceholderForm),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum PlaceholderForm {
    /// `{name}`, for which a missing value is an error.
    Plain,
    /// `${name}`, which is left as it is, for a shell to expand, if the name is unknown.
    AfterDollar,
}

/// The words of a command line, each as a sequence of literal texts and placeholders.
pub struct Template(Vec<Vec<TemplatePiece>>);

/// The names that placeholders can have, with their values. If a name occurs twice, the first
/// counts.
#[derive(Clone, Copy)]
pub struct PlaceholderValues<'a> {
    /// The values of parameters and of the first release's placeholders. They fill both `{name}`
    /// and `${name}`.
    pub original: &'a [(String, String)],
    /// The values of placeholders that were added after the first release. They do not fill
    /// `${name}`, so that `${dir}` in an existing command stays a shell's variable.
    pub added_later: &'a [(String, String)],
}

impl<'a> PlaceholderValues<'a> {
    fn get(self, name: &str, form: PlaceholderForm) -> Option<&'a String> {
        let added_later = if form == PlaceholderForm::AfterDollar { &[] } else { self.added_later };
        self.original.iter().chain(added_later).find(|(key, _)| key == name).map(|(_, value)| value)
    }
}

impl Template {
    pub fn parse(line: &str) -> Result<Self, String> {
        let words = shlex::split(line).ok_or("a quote in this command is not closed; close it")?;
        if words.is_empty() || line.contains('\0') {
            return Err("the command is empty or holds a NUL; name a program".into());
        }
        let is_operator = |word: &&String| {
            ["|", "||", "&&", ";", "<", ">", ">>", "2>&1"].contains(&word.as_str())
        };
        // Splitting has removed the quotes, so `line` is consulted: an operator in single quotes is
        // meant as a plain argument.
        if let Some(word) =
            words.iter().filter(is_operator).find(|word| !line.contains(&format!("'{word}'")))
        {
            return Err(format!(
                "commands run without a shell, so `{word}` does nothing; use sh -c '...' or a \
                 script"
            ));
        }
        Ok(Self(words.iter().map(|word| pieces(word)).collect()))
    }

    /// Parses a single word, without splitting or checking it.
    pub fn of_word(word: &str) -> Self {
        Self(vec![pieces(word)])
    }

    /// Whether the line has `{name}` or `${name}`.
    pub fn uses(&self, name: &str) -> bool {
        self.0
            .iter()
            .flatten()
            .any(|piece| matches!(piece, TemplatePiece::Placeholder(used, _) if used == name))
    }

    /// Whether the line has a plain `{name}`, and so cannot be filled without a value for it.
    pub fn needs(&self, name: &str) -> bool {
        self.0.iter().flatten().any(|piece| match piece {
            TemplatePiece::Placeholder(used, PlaceholderForm::Plain) => used == name,
            _ => false,
        })
    }

    /// Returns the words with `values` filled in, and with a NUL for each placeholder that has no
    /// value yet because it differs from trial to trial.
    pub fn sketch(&self, values: PlaceholderValues<'_>) -> Vec<String> {
        let piece = |piece: &TemplatePiece| match piece {
            TemplatePiece::Text(text) => text.clone(),
            TemplatePiece::Placeholder(name, form) => {
                values.get(name, *form).map_or("\0".into(), String::clone)
            }
        };
        self.0.iter().map(|word| word.iter().map(piece).collect()).collect()
    }

    /// Returns the words with `values` filled in, or a message about a placeholder without a value.
    pub fn fill(&self, values: PlaceholderValues<'_>) -> Result<Vec<String>, String> {
        let piece = |piece: &TemplatePiece| match piece {
            TemplatePiece::Text(text) => Ok(text.clone()),
            TemplatePiece::Placeholder(name, form) => match values.get(name, *form) {
                Some(value) => Ok(value.clone()),
                // The `$` is at the end of the text before this piece.
                None if *form == PlaceholderForm::AfterDollar => Ok(format!("{{{name}}}")),
                None => {
                    let all = values.original.iter().chain(values.added_later);
                    let advice = suggest(name, &Vec::from_iter(all.map(|(name, _)| name)));
                    Err(format!(
                        "nothing fills {{{name}}} (write {{{{{name}}}}} for the literal text); \
                         {advice}"
                    ))
                }
            },
        };
        self.0.iter().map(|word| word.iter().map(piece).collect()).collect()
    }
}

/// Splits a word into texts and placeholders. Only a name in braces is a placeholder, so JSON needs
/// no escapes. `{{name}}` stands for the text `{name}`.
fn pieces(mut word: &str) -> Vec<TemplatePiece> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = word.split_once('{') {
        let length =
            after.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).unwrap_or(after.len());
        let (name, rest) = after.split_at(length);
        let is_name =
            name.starts_with(|c: char| c.is_alphabetic() || c == '_') && rest.starts_with('}');
        // In `{{name}}`, the first brace has already been pushed as text. The second is dropped,
        // and so is one of the closing pair.
        let is_escaped = before.is_empty()
            && rest.starts_with("}}")
            && matches!(pieces.last(), Some(TemplatePiece::Text(text)) if text.ends_with('{'));
        if is_name && is_escaped {
            pieces.push(TemplatePiece::Text(name.to_owned()));
            word = &rest[1..];
        } else if is_name {
            let form = if before.ends_with('$') {
                PlaceholderForm::AfterDollar
            } else {
                PlaceholderForm::Plain
            };
            pieces.extend([
                TemplatePiece::Text(before.to_owned()),
                TemplatePiece::Placeholder(name.to_owned(), form),
            ]);
            word = &rest[1..];
        } else {
            pieces.push(TemplatePiece::Text(format!("{before}{{")));
            word = after;
        }
    }
    pieces.push(TemplatePiece::Text(word.to_owned()));
    pieces
}

#[cfg(test)]
mod tests {
    use super::{PlaceholderValues, Template};

    #[test]
    fn a_value_stays_one_word_and_other_braces_stay_text() {
        let line = r#"go --x={x} '{"a": {x}}' {{x}} '${HOME}' {dir} '${dir}'"#;
        let original = &[("x".to_owned(), "$(a b) {x}".to_owned())];
        let values =
            PlaceholderValues { original, added_later: &[("dir".to_owned(), "d".to_owned())] };
        let expected =
            ["go", "--x=$(a b) {x}", r#"{"a": $(a b) {x}}"#, "{x}", "${HOME}", "d", "${dir}"];
        assert_eq!(Template::parse(line).unwrap().fill(values).unwrap(), expected);
        let unknown = Template::parse("go {y}").unwrap().fill(values);
        assert!(unknown.unwrap_err().contains("nothing fills {y}"));
    }
}
