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
    /// `{opt.lr}`, which stays text if the name is unknown, since code such as Python's has the
    /// same form.
    Dotted,
    /// `{--fast}`, which is that flag where the parameter `fast` is true, and nothing where it is
    /// false. It stays text if there is no such parameter.
    Flag,
}

impl PlaceholderForm {
    /// Whether a placeholder of this form, with `spelling` in its braces, stands for `name`. The
    /// flag `--dry-run` belongs to `dry_run` too, as in argparse.
    fn names(self, spelling: &str, name: &str) -> bool {
        if self != Self::Flag {
            return spelling == name;
        }
        let plain = |text: &str| text.trim_start_matches('-').replace('-', "_");
        plain(spelling) == plain(name)
    }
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

impl PlaceholderValues<'_> {
    /// Returns the text that takes the place of a placeholder.
    fn fill(self, spelling: &str, form: PlaceholderForm) -> Result<String, String> {
        let added_later = if form == PlaceholderForm::Plain { self.added_later } else { &[] };
        let all = self.original.iter().chain(added_later);
        let found = all.clone().find(|(name, _)| form.names(spelling, name));
        match (form, found.map(|(name, value)| (name, value.as_str()))) {
            (PlaceholderForm::Flag, Some((_, "true" | "True"))) => Ok(spelling.to_owned()),
            (PlaceholderForm::Flag, Some((_, "false" | "False"))) => Ok(String::new()),
            (PlaceholderForm::Flag, Some((name, value))) => Err(format!(
                "{{{spelling}}} is a flag that is there or not, but `{name}` is `{value}`; make it \
                 true or false, or write {spelling} {{{name}}} to pass the value"
            )),
            (_, Some((_, value))) => Ok(value.to_owned()),
            (PlaceholderForm::Plain, None) => Err(format!(
                "nothing fills {{{spelling}}}: give `{spelling}` a value, or write {{{{{spelling}}}}} for \
                 the literal text; {}",
                suggest(spelling, &Vec::from_iter(all.map(|(name, _)| name)))
            )),
            // Any `$` is at the end of the text before this piece.
            (_, None) => Ok(format!("{{{spelling}}}")),
        }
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

    /// Whether the line has a placeholder of any form for `name`.
    pub fn uses(&self, name: &str) -> bool {
        self.0.iter().flatten().any(|piece| match piece {
            TemplatePiece::Placeholder(spelling, form) => form.names(spelling, name),
            TemplatePiece::Text(_) => false,
        })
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
        let is_open = |name: &str| values.original.iter().all(|(key, _)| key != name);
        let sketched = self.words(|spelling, form| match form {
            PlaceholderForm::AfterDollar if is_open(spelling) => Ok("\0".into()),
            _ => values.fill(spelling, form).or(Ok("\0".into())),
        });
        sketched.expect("every placeholder gets a text")
    }

    /// Returns the words with `values` filled in, or a message about a placeholder without a value.
    pub fn fill(&self, values: PlaceholderValues<'_>) -> Result<Vec<String>, String> {
        self.words(|spelling, form| values.fill(spelling, form))
    }

    /// Returns the words with what `fill` gives for each placeholder. A word that is nothing but an
    /// absent flag is left out.
    fn words(
        &self,
        fill: impl Fn(&str, PlaceholderForm) -> Result<String, String>,
    ) -> Result<Vec<String>, String> {
        let mut words = Vec::new();
        for pieces in &self.0 {
            let (mut word, mut has_flag) = (String::new(), false);
            for piece in pieces {
                match piece {
                    TemplatePiece::Text(text) => word += text,
                    TemplatePiece::Placeholder(spelling, form) => {
                        word += &fill(spelling, *form)?;
                        has_flag |= *form == PlaceholderForm::Flag;
                    }
                }
            }
            // The first word is the program, which must stay in its place.
            if !word.is_empty() || !has_flag || words.is_empty() {
                words.push(word);
            }
        }
        Ok(words)
    }
}

/// Returns the placeholders in `word` that stand for `name`, each with its braces.
pub fn placeholders_of(word: &str, name: &str) -> Vec<String> {
    let spelt = |piece| match piece {
        TemplatePiece::Placeholder(spelling, form) if form.names(&spelling, name) => {
            Some(format!("{{{spelling}}}"))
        }
        _ => None,
    };
    pieces(word).into_iter().filter_map(spelt).collect()
}

/// Returns the form of the placeholder that has `spelling` in its braces, or `None` if that is
/// text.
fn form_of(spelling: &str, follows_dollar: bool) -> Option<PlaceholderForm> {
    let name = spelling.trim_start_matches('-');
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return None;
    }
    match (name != spelling, name.contains('.'), follows_dollar) {
        (false, false, false) => Some(PlaceholderForm::Plain),
        (false, false, true) => Some(PlaceholderForm::AfterDollar),
        // Hydra fills in `${opt.lr}` itself.
        (.., true) => None,
        (true, ..) => Some(PlaceholderForm::Flag),
        (false, true, _) => Some(PlaceholderForm::Dotted),
    }
}

/// Splits a word into texts and placeholders. Only a name in braces is a placeholder, so JSON needs
/// no escapes. `{{name}}` stands for the text `{name}`.
fn pieces(mut word: &str) -> Vec<TemplatePiece> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = word.split_once('{') {
        let length =
            after.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).unwrap_or(after.len());
        let (name, rest) = after.split_at(length);
        let form = form_of(name, before.ends_with('$')).filter(|_| rest.starts_with('}'));
        // In `{{name}}`, the first brace has already been pushed as text. The second is dropped,
        // and so is one of the closing pair.
        let is_escaped = before.is_empty()
            && rest.starts_with("}}")
            && matches!(pieces.last(), Some(TemplatePiece::Text(text)) if text.ends_with('{'));
        match form {
            Some(PlaceholderForm::Plain) if is_escaped => {
                pieces.push(TemplatePiece::Text(name.to_owned()));
                word = &rest[1..];
            }
            Some(form) if !is_escaped => {
                pieces.extend([
                    TemplatePiece::Text(before.to_owned()),
                    TemplatePiece::Placeholder(name.to_owned(), form),
                ]);
                word = &rest[1..];
            }
            _ => {
                pieces.push(TemplatePiece::Text(format!("{before}{{")));
                word = after;
            }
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

    #[test]
    fn flags_and_dotted_names_are_filled_only_for_parameters() {
        let pair = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        let original = &[("dry_run", "true"), ("v", "false"), ("opt.lr", "0.1")].map(pair);
        let fill = |line| {
            Template::parse(line).unwrap().fill(PlaceholderValues { original, added_later: &[] })
        };
        let line = "go {--dry-run} {-v} 'a {-v}' +opt.lr={opt.lr} '${opt.lr}' {a.b} {--x} {{a.b}}";
        let expected =
            ["go", "--dry-run", "a ", "+opt.lr=0.1", "${opt.lr}", "{a.b}", "{--x}", "{{a.b}}"];
        assert_eq!(fill(line).unwrap(), expected);
        assert!(fill("go {--opt.lr}").unwrap_err().contains("write --opt.lr {opt.lr}"));
    }
}
