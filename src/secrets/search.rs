//! Finds secrets inside a longer text, such as a command line or a traceback. It matches forms like
//! `name=value` and `--name value`, and asks `names.rs` whether each pair is a secret. The callers
//! then replace the values that it found.
//!
//! The Python package searches the texts of a script for such forms too, in `_mentions.py`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::is_secret_under_list;
use crate::sorting::StableSort;

/// A way in which a value follows its name in a text.
struct SecretSyntax {
    /// The group `name` matches what introduces the value, and `value`, `single` or `bare` matches
    /// the value.
    pattern: Regex,
    /// The name of the value, if the text does not spell one, as for the password in a URL.
    implied_name: Option<&'static str>,
}

impl SecretSyntax {
    fn spelt(pattern: &str) -> Self {
        let pattern = Regex::new(&format!("(?-u){pattern}")).expect("the pattern is valid");
        Self { pattern, implied_name: None }
    }

    fn implied(name: &'static str, pattern: &str) -> Self {
        Self { implied_name: Some(name), ..Self::spelt(pattern) }
    }
}

static SYNTAXES: LazyLock<[SecretSyntax; 9]> = LazyLock::new(|| {
    // A value is in double quotes, in single quotes, or bare.
    let value = r#"(?:"(?P<value>[^"\n]+)"|'(?P<single>[^'\n]+)'|(?P<bare>[^\s"'`;&|,()<>\\]+))"#;
    [
        SecretSyntax::spelt(&format!(r#"(?P<name>[\w.-]+)["']?(?:=| = ){value}"#)),
        // Before a colon, a single word is more likely part of a sentence than a name.
        SecretSyntax::spelt(&format!(
            r#"(?P<name>\w+[_-][\w-]+|Authorization|\w+["'])["']?: (?:Bearer |Basic |Token )?{value}"#
        )),
        // A long user name without a password, as in `https://TOKEN@host`, is a token.
        SecretSyntax::implied("url_password", r"(?P<name>https?://)(?P<value>[\w-]{20,})@"),
        // This is an option and its value, as in `--api-key abc`.
        SecretSyntax::spelt(&format!(r"(?:^|\s)(?P<name>--?[A-Za-z][\w.-]*)\s+{value}")),
        SecretSyntax::implied("bearer_token", r"(?P<name>Bearer) (?P<value>[\w.~+/=-]{8,})"),
        SecretSyntax::implied(
            "bearer_token",
            &format!(r#"(?:^|[^\w.-])(?P<name>Bearer)["']?(?:=| = ){value}"#),
        ),
        // This is the password in `scheme://user:password@host`.
        SecretSyntax::implied("url_password", r#"(?P<name>://)[^\s/:@"']*:(?P<value>[^\s/@"']+)@"#),
        // Other programs have a `-u` too, as in `docker run -u 1000:1000`.
        SecretSyntax::implied(
            "password",
            r#"\b(?P<name>curl )(?:[^\n;|]*? )?(?:-u|--user) ["']?[^\s:"']+:(?P<value>[^\s"']+)"#,
        ),
        // This is the password of an ODBC connection. Elsewhere `PWD` is the working directory.
        SecretSyntax::implied("password", &format!("(?P<name>;(?i:pwd))={value}")),
    ]
});

/// A secret value that was found in a text.
pub struct SecretMention {
    pub name: String,
    /// Whether the form alone shows it to be a secret, as for the password in a URL.
    pub is_name_implied: bool,
    /// The byte range of the value.
    pub span: Range<usize>,
}

/// Returns the values in `text` that are secret by default or by the names `listed` under an
/// experiment's `secrets` key, in order and without overlap. A value may be a placeholder or a
/// shell's variable.
pub fn mentions(text: &[u8], listed: &[String]) -> Vec<SecretMention> {
    let mut found = Vec::new();
    for syntax in SYNTAXES.iter() {
        let mut start = 0;
        while let Some(groups) = syntax.pattern.captures_at(text, start) {
            let value = ["value", "single", "bare"].iter().find_map(|group| groups.name(group));
            let (Some(name), Some(value)) = (groups.name("name"), value) else { break };
            // The search goes on after the name, since a value that is not a secret may hold one,
            // as in `url=https://host/?key=...`.
            start = name.end();
            let spelt = String::from_utf8_lossy(name.as_bytes());
            let name =
                syntax.implied_name.unwrap_or(spelt.trim_end_matches(['"', '\''])).to_owned();
            let value_text = String::from_utf8_lossy(value.as_bytes());
            // In `--password --verbose`, the first option has no value.
            let is_next_option = value_text.starts_with("--");
            if !is_next_option && is_secret_under_list(listed, &name, Some(&value_text)) {
                let is_name_implied = syntax.implied_name.is_some();
                found.push(SecretMention { name, is_name_implied, span: value.range() });
            }
        }
    }
    found.stable_sort_by_key(|mention| mention.span.start);
    found.dedup_by(|later, earlier| later.span.start < earlier.span.end);
    found
}
