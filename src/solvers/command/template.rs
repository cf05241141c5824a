//! A command line with placeholders. It is split into words before anything is filled in, so a
//! value stays one argument whatever it holds.

use crate::error::suggest;

#[derive(Debug, PartialEq)]
enum Piece {
    Text(String),
    /// With whether a `$` precedes it, which makes an unknown name a shell's variable.
    Placeholder(String, bool),
}

pub struct Template(Vec<Vec<Piece>>);

/// Names and their values. The first of a name counts.
pub type Values = [(String, String)];

impl Template {
    pub fn parse(line: &str) -> Result<Self, String> {
        let words = shlex::split(line).ok_or("a quote in this command is not closed; close it")?;
        if words.is_empty() || line.contains('\0') {
            return Err("this is no command; name a program".into());
        }
        let is_operator = |word: &&String| {
            ["|", "||", "&&", ";", "<", ">", ">>", "2>&1"].contains(&word.as_str())
        };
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

    pub fn uses(&self, name: &str) -> bool {
        self.0
            .iter()
            .flatten()
            .any(|piece| matches!(piece, Piece::Placeholder(own, _) if own == name))
    }

    /// Each word as far as `values` settle it, with a NUL for what differs from trial to trial.
    pub fn sketch(&self, values: &Values) -> Vec<String> {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Placeholder(name, _) => values
                .iter()
                .find(|value| value.0 == *name)
                .map_or("\0".into(), |value| value.1.clone()),
        };
        self.0.iter().map(|word| word.iter().map(piece).collect()).collect()
    }

    /// Each word, or what is wrong with it.
    pub fn fill<'a>(&'a self, values: &'a Values) -> impl Iterator<Item = Result<String, String>> {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Placeholder(name, after_dollar) => {
                match values.iter().find(|value| value.0 == *name) {
                    Some((_, value)) => Ok(value.clone()),
                    None if *after_dollar => Ok(format!("{{{name}}}")),
                    None => {
                        let names: Vec<&String> = values.iter().map(|value| &value.0).collect();
                        Err(format!(
                            "nothing fills {{{name}}} (write {{{{{name}}}}} for that very text); \
                             {}",
                            suggest(name, &names)
                        ))
                    }
                }
            }
        };
        self.0.iter().map(move |word| word.iter().map(piece).collect())
    }
}

/// Only a name in braces is a placeholder, so JSON needs no escapes.
fn pieces(mut word: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = word.split_once('{') {
        let length =
            after.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).unwrap_or(after.len());
        let (name, rest) = after.split_at(length);
        let is_name =
            name.starts_with(|c: char| c.is_alphabetic() || c == '_') && rest.starts_with('}');
        let doubled = before.is_empty()
            && rest.starts_with("}}")
            && matches!(pieces.last(), Some(Piece::Text(text)) if text.ends_with('{'));
        if is_name && doubled {
            pieces.push(Piece::Text(name.to_owned()));
            word = &rest[1..];
        } else if is_name {
            pieces.extend([
                Piece::Text(before.to_owned()),
                Piece::Placeholder(name.to_owned(), before.ends_with('$')),
            ]);
            word = &rest[1..];
        } else {
            pieces.push(Piece::Text(format!("{before}{{")));
            word = after;
        }
    }
    pieces.push(Piece::Text(word.to_owned()));
    pieces
}

#[cfg(test)]
mod tests {
    use super::Template;

    #[test]
    fn a_value_stays_one_word_and_other_braces_stay_text() {
        let template = Template::parse(r#"go --x={x} '{"a": {x}}' {{x}} '${HOME}' {y}"#).unwrap();
        let values = [("x".to_owned(), "$(a b) {x}".to_owned())];
        let words: Vec<_> = template.fill(&values).collect();
        let expected = ["go", "--x=$(a b) {x}", r#"{"a": $(a b) {x}}"#, "{x}", "${HOME}"];
        assert_eq!(words[..5], expected.map(|word| Ok(word.to_owned())));
        assert!(words[5].as_ref().unwrap_err().contains("nothing fills {y}"));
    }
}
