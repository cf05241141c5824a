//! Keeps API keys, tokens and passwords out of every file that trialgrid writes, while the user's
//! programs still get them.
//!
//! As an experiment is read, each secret in its text is replaced by a placeholder such as
//! `[secret:API_KEY]`. The plan, the ids and all result files come from that text, so they hold no
//! secret, and a new key reruns nothing. The values are put back only in what a program is given,
//! and are removed again from what it prints.
//!
//! Start with [`Secrets`] in this file.
//!
//! - `files`: keeps them out of the copies of a user's files, in which `literals` finds them.
//! - `hiding`: replaces the secrets in an experiment's TOML.
//! - `names`: decides whether a name, with its value, is a secret.
//! - `search`: finds secrets inside a longer text.

mod files;
mod hiding;
mod literals;
mod names;
mod search;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

pub use files::is_credential;
pub use hiding::KEY;
pub use literals::FileSyntax;
use regex::Regex;

use crate::sorting::StableSort;
use crate::text::{listed, replaced};

/// An environment variable with this prefix and a placeholder's name holds that secret. In this way
/// a secret passes from the Python package to trialgrid, and from there to the tasks of a cluster
/// job.
const VARIABLE_START: &str = "TRIALGRID_SECRET_";
/// Every placeholder starts with this, and so does the nameless `[secret]`.
const PLACEHOLDER_START: &str = "[secret";
/// The shortest secret that is removed from output. A shorter value would also be found where it is
/// not a secret.
const SHORTEST_NAMED: usize = 4;
/// The same limit for a value that the experiment does not name: one from the environment, a `.env`
/// file or a program's output. Such a value is less certain to be a secret.
const SHORTEST_INHERITED: usize = 8;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[secret:([A-Z0-9_]+)\]").expect("the pattern is valid"));

fn placeholder(name: &str) -> String {
    format!("{PLACEHOLDER_START}:{name}]")
}

/// Whether the environment variable `name` is secret by default, or is among the `listed` names.
pub fn is_secret_variable(name: &str, listed: &[String]) -> bool {
    name.starts_with(VARIABLE_START)
        || names::is_secret_under_list(listed, name, std::env::var(name).ok().as_deref())
}

/// Whether `path` is a file such as `.env`, from which programs read variables that are often
/// secrets.
pub fn is_file_of_variables(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".env") || name.starts_with(".env.")
}

/// Whether `text` has placeholders.
pub fn has_placeholder(text: &str) -> bool {
    text.contains(PLACEHOLDER_START) && PLACEHOLDER.is_match(text)
}

/// Whether `content` is a copy from which a secret was removed.
pub fn marks_removed_secret(content: &[u8]) -> bool {
    std::str::from_utf8(content)
        .is_ok_and(|text| text.contains("[secret]") || has_placeholder(text))
}

/// Whether `hidden` is `text` with placeholders for some of its parts.
pub fn is_hidden_form(hidden: &str, text: &str) -> bool {
    let literal: Vec<String> = PLACEHOLDER.split(hidden).map(regex::escape).collect();
    // A placeholder stands for one word, or for text with spaces that stays within its quotes.
    let pattern = Regex::new(&format!("(?s)^{}$", literal.join(r#"(?:\S+|[^'"]+)"#)));
    pattern.is_ok_and(|pattern| pattern.is_match(text))
}

/// The secrets of one experiment.
#[derive(Clone, Default)]
pub struct Secrets {
    /// The value of each placeholder, by its name.
    values: BTreeMap<String, String>,
    /// The placeholders whose values are not known, as in a stored experiment.
    unknown: Vec<String>,
    /// The names under the solvers' `secrets` keys.
    pub listed: Vec<String>,
    /// The values to remove from output, each with its placeholder's name. The longest come first,
    /// since one value may contain another.
    to_remove: Vec<(String, String)>,
}

impl Secrets {
    /// Replaces the secrets in an experiment's `text` with placeholders, and returns them.
    pub fn take_from(text: &mut String) -> Self {
        let (hidden, values) = hiding::hide(text);
        *text = hidden;
        Self { values, ..Self::default() }
    }

    /// Returns these secrets plus what the environment holds for the experiment `text`: the values
    /// of its other placeholders, and the secret variables that its programs inherit.
    pub fn with_environment(&self, text: &str) -> Self {
        let (mut values, mut unknown) = (self.values.clone(), Vec::new());
        for name in PLACEHOLDER.captures_iter(text).map(|groups| groups[1].to_owned()) {
            let passed = std::env::var(format!("{VARIABLE_START}{name}"));
            match passed.or_else(|_| std::env::var(&name)) {
                _ if values.contains_key(&name) => {}
                Ok(value) => drop(values.insert(name, value)),
                Err(_) => unknown.push(name),
            }
        }
        let listed = hiding::listed_names(text);
        let inherited = std::env::vars_os().filter_map(|(name, value)| {
            let (name, value) = (name.into_string().ok()?, value.into_string().ok()?);
            let is_named = name.starts_with(VARIABLE_START) || listed.contains(&name);
            let shortest = if is_named { SHORTEST_NAMED } else { SHORTEST_INHERITED };
            let is_secret = value.len() >= shortest && is_secret_variable(&name, &listed);
            is_secret.then(|| (value, names::as_variable(name.trim_start_matches(VARIABLE_START))))
        });
        let named = values.iter().map(|(name, value)| (value.clone(), name.clone()));
        let to_remove =
            named.filter(|(value, _)| value.len() >= SHORTEST_NAMED).chain(inherited).collect();
        let mut secrets = Self { values, unknown, listed, to_remove };
        secrets.put_longest_first();
        secrets
    }

    fn put_longest_first(&mut self) {
        let order = |(value, name): &(String, String)| (Reverse(value.len()), name.clone());
        self.to_remove.stable_sort_by_key(order);
    }

    /// Adds the secrets in the `.env` file of `folder`, which programs may read and then print.
    pub fn add_from_dotenv(&mut self, folder: &Path) {
        let path = folder.join(".env");
        let text = path.is_file().then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
        for mention in search::mentions(&text, &self.listed) {
            let value = String::from_utf8_lossy(&text[mention.span]).into_owned();
            let is_long_enough = value.len() >= SHORTEST_INHERITED;
            self.to_remove
                .extend(is_long_enough.then(|| (value, names::as_variable(&mention.name))));
        }
        self.put_longest_first();
    }

    /// Returns a message that tells the user which values were taken for secrets, if any were.
    pub fn notice(&self) -> Option<String> {
        let names = Vec::from_iter(self.names());
        (!names.is_empty()).then(|| {
            format!(
                "secrets, which are never stored and whose change reruns nothing: {}",
                listed(&names, "and")
            )
        })
    }

    /// The names of the placeholders.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.values.keys()
    }

    /// Returns an error message if the value of a secret is not known. It says how to supply the
    /// value.
    pub fn missing_value_error(&self) -> Option<String> {
        self.unknown.first().map(|name| {
            format!(
                "the experiment has the secret {name}, whose value is stored nowhere; set the \
                 environment variable {name} to it"
            )
        })
    }

    /// Returns the environment variables that pass the values on to another trialgrid process.
    pub fn variables(&self) -> impl Iterator<Item = (String, &String)> {
        self.values.iter().map(|(name, value)| (format!("{VARIABLE_START}{name}"), value))
    }

    /// Like [`Self::variables`], for a process on another machine. It also gets the variables that
    /// the experiment lists under `secrets`, from the environment or from a `.env` file.
    pub fn variables_with_listed(&self) -> Vec<(String, String)> {
        let listed = self.to_remove.iter().filter(|(_, name)| self.listed.contains(name));
        // The environment comes last, since it overrides a `.env` file.
        let of_environment =
            self.listed.iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
        let named = self.variables().map(|(name, value)| (name, value.clone()));
        listed
            .map(|(value, name)| (name.clone(), value.clone()))
            .chain(of_environment)
            .chain(named)
            .collect()
    }

    /// Returns `text` with the values in place of the placeholders.
    pub fn reveal<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.reveal_as(text, str::to_owned)
    }

    /// Like [`Self::reveal`], for JSON whose placeholders are all inside strings. The values are
    /// escaped.
    pub fn reveal_in_json<'t>(&self, json: &'t str) -> Cow<'t, str> {
        self.reveal_as(json, |value| {
            let quoted = serde_json::Value::from(value).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        })
    }

    fn reveal_as<'t>(&self, text: &'t str, spell: fn(&str) -> String) -> Cow<'t, str> {
        if self.values.is_empty() {
            return Cow::Borrowed(text);
        }
        PLACEHOLDER.replace_all(text, |groups: &regex::Captures<'_>| {
            self.values.get(&groups[1]).map_or_else(|| groups[0].to_owned(), |value| spell(value))
        })
    }

    /// Returns `text` with a placeholder for each known secret.
    pub fn remove_known(&self, text: &[u8]) -> Vec<u8> {
        let remove = |text: Vec<u8>, (value, name): &(String, String)| {
            replaced(text, value.as_bytes(), placeholder(name).as_bytes())
        };
        self.to_remove.iter().fold(text.to_vec(), remove)
    }

    /// Like [`Self::remove_known`], but also removes any value that follows a secret name in
    /// `text`, since a program may have read a key from a file of its own.
    pub fn remove_all(&self, text: &[u8]) -> Vec<u8> {
        let mut text = self.remove_known(text);
        // Replacing from the end keeps the earlier spans valid.
        for mention in search::mentions(&text, &self.listed).into_iter().rev() {
            let is_hidden = text[mention.span.clone()].starts_with(PLACEHOLDER_START.as_bytes());
            if !is_hidden && mention.span.len() >= SHORTEST_INHERITED {
                text.splice(mention.span, *b"[secret]");
            }
        }
        text
    }
}
