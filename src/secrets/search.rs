//! Finds secrets inside a longer text, such as a command line or a traceback.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::is_secret_given;

/// The forms in which a value follows its name. Each has the groups `name` and `value`.
static FORMS: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    let value = r#"(?:"(?P<value>[^"\n]+)"|'(?P<single>[^'\n]+)'|(?P<bare>[^\s"'`;&|,()<>\\]+))"#;
    let forms = [
        format!(r#"(?P<name>[\w.-]+)["']?(?:=| = ){value}"#),
        // Before a colon, a single word is more likely part of a sentence than a name.
        format!(
            r#"(?P<name>\w+[_-][\w-]+|Authorization|\w+["'])["']?: (?:Bearer |Basic |Token )?{value}"#
        ),
        r"(?P<name>https?://)(?P<value>[\w-]{20,})@".to_owned(),
        format!(r"(?:^|\s)(?P<name>--?[A-Za-z][\w.-]*)\s+{value}"),
        r#"(?P<name>Bearer) (?P<value>[\w.~+/=-]{8,})"#.to_owned(),
        r#"(?P<name>://)[^\s/:@"']*:(?P<value>[^\s/@"']+)@"#.to_owned(),
        // Other programs have a `-u` too, as in `docker run -u 1000:1000`.
        r#"\b(?P<name>curl )(?:[^\n;|]*? )?(?:-u|--user) ["']?[^\s:"']+:(?P<value>[^\s"']+)"#
            .to_owned(),
        // This is the password of an ODBC connection. Elsewhere `PWD` is the working directory.
        format!("(?P<name>;(?i:pwd))={value}"),
    ];
    forms.map(|form| Regex::new(&format!("(?-u){form}")).expect("the pattern is valid"))
});

/// A value under a secret name.
pub struct Mention {
    pub name: String,
    pub place: Range<usize>,
}

/// The values in `text` that are secret by default or by the names that are `listed`, in order and
/// without overlap. A value may be a placeholder or a shell's variable.
pub fn mentions(text: &[u8], listed: &[String]) -> Vec<Mention> {
    let mut found = Vec::new();
    for form in FORMS.iter() {
        let mut start = 0;
        while let Some(groups) = form.captures_at(text, start) {
            let value = ["value", "single", "bare"].iter().find_map(|group| groups.name(group));
            let (Some(name), Some(value)) = (groups.name("name"), value) else { break };
            // A value that is no secret may hold one, as in `url=https://host/?key=...`.
            start = name.end();
            let name = match String::from_utf8_lossy(name.as_bytes()).as_ref() {
                "Bearer" => "bearer_token".to_owned(),
                "://" | "http://" | "https://" => "url_password".to_owned(),
                "curl " => "password".to_owned(),
                odbc if odbc.starts_with(';') => "password".to_owned(),
                other => other.trim_end_matches(['"', '\'']).to_owned(),
            };
            let text = String::from_utf8_lossy(value.as_bytes());
            let is_next_option = text.starts_with("--");
            if !is_next_option && is_secret_given(listed, &name, Some(&text)) {
                found.push(Mention { name, place: value.range() });
            }
        }
    }
    found.sort_by_key(|mention| mention.place.start);
    found.dedup_by(|later, earlier| later.place.start < earlier.place.end);
    found
}
