//! Replaces the secrets in the text of an experiment with placeholders.

use std::collections::BTreeMap;

use toml_edit::visit::{self, Visit};
use toml_edit::{Document, Item, Value};

use super::names::{as_variable, is_secret_given};
use super::search::mentions;
use super::{PLACEHOLDER_START, placeholder};
use crate::sorting::StableSort;

/// The key of a solver that lists further names.
pub const KEY: &str = "secrets";

/// A text value of an experiment, with its key.
struct Entry {
    key: String,
    text: String,
    place: std::ops::Range<usize>,
    /// It stands in `env`, `params` or another table whose keys the user chooses.
    has_own_key: bool,
    is_on_axis: bool,
}

#[derive(Default)]
struct Entries {
    all: Vec<Entry>,
    keys: Vec<String>,
    /// The value at hand is one of several in an array.
    is_on_axis: bool,
    /// The values of each solver's `secrets`.
    listed: Vec<String>,
}

impl Entries {
    /// There are none in a text that is not valid TOML, which planning then refuses.
    fn of(text: &str) -> Self {
        let mut entries = Self::default();
        Document::parse(text).iter().for_each(|document| entries.visit_table(document.as_table()));
        entries
    }
}

impl<'a> Visit<'a> for Entries {
    fn visit_table_like_kv(&mut self, key: &'a str, item: &'a Item) {
        self.keys.push(key.to_owned());
        visit::visit_table_like_kv(self, key, item);
        self.keys.pop();
    }

    fn visit_value(&mut self, value: &'a Value) {
        let (Some(text), Some(place)) = (value.as_str(), value.span()) else {
            let is_axis =
                value.as_array().is_some_and(|all| all.len() > 1 && all.iter().all(Value::is_str));
            let outer = std::mem::replace(&mut self.is_on_axis, is_axis);
            visit::visit_value(self, value);
            self.is_on_axis = outer;
            return;
        };
        let (key, text) = (self.keys.last().cloned().unwrap_or_default(), text.to_owned());
        let has_own_key = self.keys.iter().rev().skip(1).any(|own| own == "env" || own == "params");
        if key == KEY && !has_own_key {
            let mark = if text.starts_with('!') { "!" } else { "" };
            self.listed.push(format!("{mark}{}", as_variable(text.trim_start_matches('!'))));
        } else {
            self.all.push(Entry { key, text, place, has_own_key, is_on_axis: self.is_on_axis });
        }
    }
}

/// The names that the experiment lists under `secrets`, as environment variables would have them.
pub fn listed_names(text: &str) -> Vec<String> {
    if text.contains(KEY) { Entries::of(text).listed } else { Vec::new() }
}

/// The text with placeholders, and the value of each by its name. Nothing else in the text changes.
pub fn hide(text: &str) -> (String, BTreeMap<String, String>) {
    let Entries { all, listed, .. } = Entries::of(text);
    let mut hider = Hider { listed, ..Hider::default() };
    all.iter().for_each(|entry| hider.list_parameters_passed_in(&entry.text));
    let (mut hidden, mut replacements) = (text.to_owned(), Vec::new());
    for entry in &all {
        hider.is_on_axis = entry.is_on_axis;
        let is_whole =
            entry.has_own_key && is_secret_given(&hider.listed, &entry.key, Some(&entry.text));
        let new = match is_whole && is_literal(&entry.text) {
            true => hider.placeholder_for(&entry.key, &entry.text),
            false => hider.hide_within(&entry.text),
        };
        if new != entry.text {
            replacements.push((entry.place.clone(), Value::from(new).to_string()));
        }
    }
    replacements.stable_sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    replacements.into_iter().for_each(|(place, new)| hidden.replace_range(place, &new));
    // An old key may be left in a comment, and the text is stored with its comments.
    let in_comment = |line: &str| match line.split_once('#').filter(|_| !all.is_empty()) {
        Some((code, comment)) => {
            let hider = Hider { listed: hider.listed.clone(), ..Hider::default() };
            format!("{code}#{}", hider.without_secrets(comment))
        }
        None => line.to_owned(),
    };
    (hidden.split_inclusive('\n').map(in_comment).collect(), hider.values)
}

/// Whether a value is the secret itself, and does not say where to find it.
fn is_literal(value: &str) -> bool {
    let is_reference = value.starts_with('$') || value.starts_with('{') && value.ends_with('}');
    !value.is_empty() && !is_reference && !value.starts_with(PLACEHOLDER_START)
}

#[derive(Default)]
struct Hider {
    listed: Vec<String>,
    /// The values at hand are those of an axis, which must be told apart whatever their order is.
    is_on_axis: bool,
    values: BTreeMap<String, String>,
}

impl Hider {
    /// In `--api-key {k}`, the parameter `k` is a secret.
    fn list_parameters_passed_in(&mut self, command: &str) {
        for mention in mentions(command.as_bytes(), &self.listed) {
            let value = command.get(mention.place).unwrap_or_default();
            let parameter = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            self.listed.extend(parameter.map(as_variable));
        }
    }

    /// Different values under one name are numbered. On an axis, each has a few digits of its digest.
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

    fn hide_within(&mut self, text: &str) -> String {
        let (mut hidden, mut copied) = (String::new(), 0);
        for mention in mentions(text.as_bytes(), &self.listed) {
            let Some(value) = text.get(mention.place.clone()).filter(|own| is_literal(own)) else {
                continue;
            };
            hidden += &text[copied..mention.place.start];
            hidden += &self.placeholder_for(&mention.name, value);
            copied = mention.place.end;
        }
        hidden + &text[copied..]
    }

    /// For a text that no program gets, so that its secrets need no value later.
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
