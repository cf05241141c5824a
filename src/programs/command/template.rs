//! A command line with placeholders. It is split into words before anything is filled in, so a
//! value stays one argument whatever it holds.

use crate::error::suggest;

#[derive(Debug, PartialEq)]
enum Piece {
    Text(String),
    Placeholder(String, Form),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Plain,
    /// As in `${name}`, where an unknown name is a shell's variable.
    AfterDollar,
}

pub struct Template(Vec<Vec<Piece>>);

/// Names and their values. The first of a name counts.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub first: &'a [(String, String)],
    /// The placeholders that came after the first release. `${dir}` stays a shell's variable.
    pub later: &'a [(String, String)],
}

impl<'a> Values<'a> {
    fn get(self, name: &str, form: Form) -> Option<&'a String> {
        let later = if form == Form::AfterDollar { &[] } else { self.later };
        self.first.iter().chain(later).find(|(own, _)| own == name).map(|(_, value)| value)
    }
}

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

    pub fn of_word(word: &str) -> Self {
        Self(vec![pieces(word)])
    }

    pub fn uses(&self, name: &str) -> bool {
        self.0
            .iter()
            .flatten()
            .any(|piece| matches!(piece, Piece::Placeholder(own, _) if own == name))
    }

    /// Whether it cannot do without a value for `name`.
    pub fn needs(&self, name: &str) -> bool {
        let is_plain =
            |piece: &Piece| matches!(piece, Piece::Placeholder(own, Form::Plain) if own == name);
        self.0.iter().flatten().any(is_plain)
    }

    /// Each word as far as `values` settle it, with a NUL for what differs from trial to trial.
    pub fn sketch(&self, values: Values<'_>) -> Vec<String> {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Placeholder(name, form) => {
                values.get(name, *form).map_or("\0".into(), String::clone)
            }
        };
        self.0.iter().map(|word| word.iter().map(piece).collect()).collect()
    }

    /// The words, or what is wrong with them.
    pub fn fill(&self, values: Values<'_>) -> Result<Vec<String>, String> {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Placeholder(name, form) => match values.get(name, *form) {
                Some(value) => Ok(value.clone()),
                None if *form == Form::AfterDollar => Ok(format!("{{{name}}}")),
                None => {
                    let all = values.first.iter().chain(values.later);
                    let advice = suggest(name, &Vec::from_iter(all.map(|(name, _)| name)));
                    Err(format!(
                        "nothing fills {{{name}}} (write {{{{{name}}}}} for that very text); {advice}"
                    ))
                }
            },
        };
        self.0.iter().map(|word| word.iter().map(piece).collect()).collect()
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
            let form = if before.ends_with('$') { Form::AfterDollar } else { Form::Plain };
            pieces.extend([
                Piece::Text(before.to_owned()),
                Piece::Placeholder(name.to_owned(), form),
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
    use super::{Template, Values};

    #[test]
    fn a_value_stays_one_word_and_other_braces_stay_text() {
        let line = r#"go --x={x} '{"a": {x}}' {{x}} '${HOME}' {dir} '${dir}'"#;
        let first = &[("x".to_owned(), "$(a b) {x}".to_owned())];
        let values = Values { first, later: &[("dir".to_owned(), "d".to_owned())] };
        let expected =
            ["go", "--x=$(a b) {x}", r#"{"a": $(a b) {x}}"#, "{x}", "${HOME}", "d", "${dir}"];
        assert_eq!(Template::parse(line).unwrap().fill(values).unwrap(), expected);
        let unknown = Template::parse("go {y}").unwrap().fill(values);
        assert!(unknown.unwrap_err().contains("nothing fills {y}"));
    }
}
