//! Replaces the secrets in the TOML text of an experiment with placeholders such as
//! `[secret:API_KEY]`, before the experiment is planned or stored.
//!
//! A secret is either a whole value under a secret name in `env` or `params`, or part of a longer
//! string, as in `--api-key abc`. `names.rs` says which names are secret, and `search.rs` finds
//! them inside strings. An "axis" is an array of values, each of which makes its own configuration.

use std::collections::BTreeMap;

use toml_edit::visit::{self, Visit};
use toml_edit::{Document, Item, Value};

use super::names::{as_variable, is_secret_under_list};
use super::search::mentions;
use super::{PLACEHOLDER_START, placeholder};
use crate::sorting::StableSort;

/// The solver's key that lists further secret names.
pub const KEY: &str = "secrets";

/// A string value in the experiment, with its key.
struct TomlString {
    key: String,
    text: String,
    /// The byte range of the value in the file, with its quotes.
    span: std::ops::Range<usize>,
    /// The value is in `env` or `params`, where the user chooses the keys.
    has_user_key: bool,
    is_on_axis: bool,
}

/// A TOML visitor that collects all string values.
#[derive(Default)]
struct TomlStrings {
    all: Vec<TomlString>,
    /// The path of keys to the value that is being visited.
    keys: Vec<String>,
    /// The value that is being visited is one of several strings in an array.
    is_on_axis: bool,
    /// The names under each solver's `secrets` key. A leading `!` says that the name is not secret.
    listed: Vec<String>,
}

impl TomlStrings {
    /// Collects the strings in `text`. Invalid TOML gives none, and planning refuses it later.
    fn of(text: &str) -> Self {
        let mut strings = Self::default();
        Document::parse(text).iter().for_each(|document| strings.visit_table(document.as_table()));
        strings
    }
}

impl<'a> Visit<'a> for TomlStrings {
    fn visit_table_like_kv(&mut self, key: &'a str, item: &'a Item) {
        self.keys.push(key.to_owned());
        visit::visit_table_like_kv(self, key, item);
        self.keys.pop();
    }

    fn visit_value(&mut self, value: &'a Value) {
        let (Some(text), Some(span)) = (value.as_str(), value.span()) else {
            let is_axis =
                value.as_array().is_some_and(|all| all.len() > 1 && all.iter().all(Value::is_str));
            let outer = std::mem::replace(&mut self.is_on_axis, is_axis);
            visit::visit_value(self, value);
            self.is_on_axis = outer;
            return;
        };
        let (key, text) = (self.keys.last().cloned().unwrap_or_default(), text.to_owned());
        // The last key is the value's own, so only the tables around it are checked.
        let has_user_key =
            self.keys.iter().rev().skip(1).any(|key| key == "env" || key == "params");
        if key == KEY && !has_user_key {
            let mark = if text.starts_with('!') { "!" } else { "" };
            self.listed.push(format!("{mark}{}", as_variable(text.trim_start_matches('!'))));
        } else {
            self.all.push(TomlString {
                key,
                text,
                span,
                has_user_key,
                is_on_axis: self.is_on_axis,
            });
        }
    }
}

/// Returns the names that the experiment lists under `secrets`, spelt as environment variables.
pub fn listed_names(text: &str) -> Vec<String> {
    if text.contains(KEY) { TomlStrings::of(text).listed } else { Vec::new() }
}

/// Returns the text with placeholders, and the secret value for each placeholder's name. A secret
/// in a comment becomes `[secret]`, and nothing else in the text changes.
pub fn hide(text: &str) -> (String, BTreeMap<String, String>) {
    let TomlStrings { all, listed, .. } = TomlStrings::of(text);
    let mut hider = Hider { listed, ..Hider::default() };
    all.iter().for_each(|entry| hider.list_parameters_passed_in(&entry.text));
    let (mut hidden, mut replacements) = (text.to_owned(), Vec::new());
    for entry in &all {
        hider.is_on_axis = entry.is_on_axis;
        let has_secret_key = entry.has_user_key
            && is_secret_under_list(&hider.listed, &entry.key, Some(&entry.text));
        let hidden_value = match has_secret_key && is_literal(&entry.text) {
            true => hider.placeholder_for(&entry.key, &entry.text),
            false => hider.hide_within(&entry.text),
        };
        if hidden_value != entry.text {
            replacements.push((entry.span.clone(), Value::from(hidden_value).to_string()));
        }
    }
    // Replacing from the end keeps the earlier spans valid.
    replacements.stable_sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    replacements
        .into_iter()
        .for_each(|(span, hidden_value)| hidden.replace_range(span, &hidden_value));
    // An old API key may be left in a comment, and the text is stored with its comments. A text
    // without any strings, such as invalid TOML, is left alone.
    let in_comment = |line: &str| match line.split_once('#').filter(|_| !all.is_empty()) {
        Some((code, comment)) => {
            let hider = Hider { listed: hider.listed.clone(), ..Hider::default() };
            format!("{code}#{}", hider.without_secrets(comment))
        }
        None => line.to_owned(),
    };
    (hidden.split_inclusive('\n').map(in_comment).collect(), hider.values)
}

/// Whether `value` is the secret itself, and not a reference such as `$KEY`, `{key}` or a
/// placeholder.
fn is_literal(value: &str) -> bool {
    let is_reference = value.starts_with('$') || (value.starts_with('{') && value.ends_with('}'));
    !value.is_empty() && !is_reference && !value.starts_with(PLACEHOLDER_START)
}

/// Assigns placeholders to secrets.
#[derive(Default)]
struct Hider {
    /// The names that are secret in addition to the default ones, and those that a leading `!`
    /// exempts.
    listed: Vec<String>,
    /// The current value is on an axis, whose values must keep their placeholders if they are
    /// reordered.
    is_on_axis: bool,
    /// The secret for each placeholder's name.
    values: BTreeMap<String, String>,
}

impl Hider {
    /// Marks the parameters that `command` passes as secrets: in `--api-key {k}`, `k` is a secret.
    fn list_parameters_passed_in(&mut self, command: &str) {
        for mention in mentions(command.as_bytes(), &self.listed) {
            let value = command.get(mention.span).unwrap_or_default();
            let parameter = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            self.listed.extend(parameter.map(as_variable));
        }
    }

    /// Returns the placeholder for `value`, and remembers the value. Different values under one
    /// name are numbered. On an axis, the name also gets a few digits of the value's digest.
    fn placeholder_for(&mut self, name: &str, value: &str) -> String {
        let mut name = as_variable(name);
        if self.is_on_axis {
            name += &format!("_{}", blake3::hash(value.as_bytes()).to_hex()[..6].to_uppercase());
        }
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut names = [name.clone()].into_iter().chain(numbered);
        let free = names.find(|name| self.values.get(name).is_none_or(|known| known == value));
        let free = free.expect("numbers never end");
        self.values.insert(free.clone(), value.to_owned());
        placeholder(&free)
    }

    /// Returns `text` with a placeholder for each secret inside it.
    fn hide_within(&mut self, text: &str) -> String {
        let (mut hidden, mut copied) = (String::new(), 0);
        for mention in mentions(text.as_bytes(), &self.listed) {
            let Some(value) = text.get(mention.span.clone()).filter(|value| is_literal(value))
            else {
                continue;
            };
            hidden += &text[copied..mention.span.start];
            hidden += &self.placeholder_for(&mention.name, value);
            copied = mention.span.end;
        }
        hidden + &text[copied..]
    }

    /// Replaces the secrets in a comment with `[secret]`. No program gets the comment, so their
    /// values need not be kept.
    fn without_secrets(mut self, text: &str) -> String {
        let hidden = self.hide_within(text);
        self.values.keys().fold(hidden, |text, name| text.replace(&placeholder(name), "[secret]"))
    }
}

#[cfg(test)]
mod tests {
    use super::hide;

    #[test]
    fn a_value_on_an_axis_keeps_its_placeholder_in_any_order() {
        let values = |axis: &str| hide(&format!("solver.params.password = {axis}")).1;
        assert_eq!(values("['a', 'b']"), values("['b', 'a']"));
        assert_eq!(values("['a', 'b']").len(), 2);
    }

    #[test]
    fn the_passwords_of_curl_and_odbc_are_hidden() {
        for command in ["curl -s -u me:VALUE host", "go 'Server=a;Uid=me;Pwd=VALUE;Port=1'"] {
            let text = format!("command = \"{command}\"");
            let hidden = hide(&text.replace("VALUE", "hunter2")).0;
            assert_eq!(hidden, text.replace("VALUE", "[secret:PASSWORD]"));
        }
        let others = "command = 'PWD=/data docker run -u 1000:1000 image'";
        assert_eq!(hide(others).0, others);
    }

    #[test]
    fn a_sentence_and_a_name_that_is_exempted_stay() {
        let text =
            "[solver]\nsecrets = ['!secret']\nparams = { secret = 'a', p = 'The password: b' }";
        assert_eq!(hide(text).0, text);
    }

    #[test]
    fn only_the_secrets_change_and_hiding_twice_changes_nothing() {
        let text = r#"# env.API_KEY = "old1"
[[solver]]  # mine
command = "go --api-key=one --password 'two words' --sort-key size -n {k} --auth-token {t} TOKEN=$T"
secrets = ["licence_code"]
params = { max_tokens = 100, sort_key = "size", t = "three", url = "pg://me:four@host/?a=b" }
env = { OPENAI_API_KEY = "five", B = { OPENAI_API_KEY = "six" }, LICENCE_CODE = 'seven' }
"#;
        let (hidden, values) = hide(text);
        let expected = text
            .replace("old1", "[secret]")
            .replace("=one", "=[secret:API_KEY]")
            .replace("two words", "[secret:PASSWORD]")
            .replace("three", "[secret:T]")
            .replace("four", "[secret:URL_PASSWORD]")
            .replace("five", "[secret:OPENAI_API_KEY]")
            .replace("six", "[secret:OPENAI_API_KEY_2]")
            .replace("'seven'", "\"[secret:LICENCE_CODE]\"");
        assert_eq!(hidden, expected);
        assert_eq!((values.len(), values["PASSWORD"].as_str()), (7, "two words"));
        assert_eq!(hide(&hidden), (hidden, [].into()));
    }
}
