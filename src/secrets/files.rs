//! Keeps secrets out of the copies that are made of a user's files, for a results directory or for
//! an archive.
//!
//! A file that exists to hold credentials is never copied. Code and settings are copied with a
//! placeholder for each secret in them. Data that holds a secret is left out, as an altered copy
//! would pass for the real data.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{is_secret_under_list, looks_random};
use super::{PLACEHOLDER_START, Secrets, is_file_of_variables, search};
use crate::sorting::StableSort;

/// Files and folders with these names hold credentials, wherever they lie.
const CREDENTIAL_NAMES: [&str; 13] = [
    ".aws",
    ".azure",
    ".docker",
    ".envrc",
    ".git",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".ssh",
];
const CREDENTIAL_ENDINGS: [&str; 6] = ["jks", "key", "keytab", "p12", "pem", "pfx"];
/// A file up to this size, in bytes, may be nothing but a credential, as `api_key.txt` is.
const LARGEST_CREDENTIAL: usize = 4096;
/// A shorter value in a file is too likely to be no secret.
const SHORTEST_VALUE: usize = 6;

/// How secrets are written in a file.
#[derive(Clone, Copy, PartialEq)]
pub enum FileSyntax {
    /// A word without quotes is the name of a variable.
    Code,
    /// A value needs no quotes, as in YAML or in a shell's script.
    Settings,
    Data,
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?m-u){text}")).expect("the pattern is valid")
}

static PRIVATE_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(?:\\n)?[\w+/]"));
/// The keys of some well-known services show by their form alone.
static KNOWN_FORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:sk-[\w-]*[A-Za-z0-9]{20}[\w-]*|(?:hf|gh[pos])_[A-Za-z0-9]{30,}|github_pat_\w{30,}|AKIA[A-Z0-9]{16}\b)",
    )
});
/// An assignment, perhaps with a type, or an entry of a table.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"(?:b?"(?P<double>[^"\n]+)"|b?'(?P<single>[^'\n]+)'|(?P<bare>[^\s"'#]+)[ \t]*(?:#.*)?\r?$)"#;
    pattern(&format!(
        r#"(?P<name>[\w.-]+)["']?\]?[ \t]*(?::[ \t]*\w+[ \t]*=|:=|=>|<-|[:=])[ \t]*{value}"#
    ))
});

/// Whether the file at the absolute `path` is known by its place to hold credentials. That goes for
/// all hidden files in the `home` directory, unless the `project` lies in the same hidden folder.
pub fn is_credential(path: &Path, project: &Path, home: Option<&Path>) -> bool {
    let is_hidden_in_home = |path: &Path, home: &Path| {
        let first = path.strip_prefix(home).ok().and_then(|inner| inner.iter().next());
        first.is_some_and(|first| {
            first.as_encoded_bytes().starts_with(b".")
                && first != ".trialgrid"
                && !project.starts_with(home.join(first))
        })
    };
    let is_known = |path: &Path| {
        let is_named = |part: &std::ffi::OsStr| CREDENTIAL_NAMES.iter().any(|name| part == *name);
        is_file_of_variables(path)
            || path.strip_prefix(project).unwrap_or(path).iter().any(is_named)
            || path
                .extension()
                .is_some_and(|ending| CREDENTIAL_ENDINGS.iter().any(|known| ending == *known))
            || home.is_some_and(|home| is_hidden_in_home(path, home))
    };
    // A link in the project may lead to one.
    is_known(path) || path.canonicalize().is_ok_and(|target| is_known(&target))
}

impl Secrets {
    /// Returns what may be copied of the `content` of the file at `path`, or `None` if nothing may.
    pub fn cleaned_copy(&self, path: &Path, content: &[u8], syntax: FileSyntax) -> Option<Vec<u8>> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_named_as_secret =
            content.len() <= LARGEST_CREDENTIAL && syntax != FileSyntax::Code && {
                let value = String::from_utf8_lossy(content);
                stem.ends_with("secrets")
                    || is_secret_under_list(&self.listed, &stem, Some(value.trim()))
            };
        if is_named_as_secret || PRIVATE_KEY.is_match(content) {
            return None;
        }
        let mut copy = self.remove_known(content);
        if syntax == FileSyntax::Data {
            return (copy == content && !KNOWN_FORM.is_match(content)).then_some(copy);
        }
        // Replacing from the end keeps the earlier spans valid.
        for span in self.spans_of_secrets(&copy, syntax).into_iter().rev() {
            copy.splice(span, *b"[secret]");
        }
        Some(copy)
    }

    /// Finds the secrets that `text` spells out, in order and without overlap.
    fn spans_of_secrets(&self, text: &[u8], syntax: FileSyntax) -> Vec<std::ops::Range<usize>> {
        let assigned = ASSIGNMENT.captures_iter(text).filter_map(|groups| {
            let value = ["double", "single", "bare"].iter().find_map(|group| groups.name(group))?;
            let [name, value_text] =
                [&groups["name"], value.as_bytes()].map(String::from_utf8_lossy);
            is_secret_under_list(&self.listed, &name, Some(&value_text))
                .then(|| (false, value.range()))
        });
        let mentions = search::mentions(text, &self.listed).into_iter();
        let mentioned = mentions.map(|mention| (mention.is_name_implied, mention.span));
        let is_literal = |(is_name_implied, span): &(bool, std::ops::Range<usize>)| {
            let value = String::from_utf8_lossy(&text[span.clone()]);
            let is_quoted = matches!(text[span.start - 1], b'"' | b'\'');
            let is_variable = value.starts_with(['$', '{', '%', '<'])
                || value.contains('_') && value.chars().all(|c| c == '_' || c.is_ascii_uppercase());
            value.len() >= SHORTEST_VALUE
                && !is_variable
                && !value.starts_with(PLACEHOLDER_START)
                && (syntax == FileSyntax::Settings
                    || is_quoted
                    || *is_name_implied
                    || looks_random(&value))
        };
        let named = assigned.chain(mentioned).filter(is_literal).map(|(_, span)| span);
        let mut spans =
            Vec::from_iter(named.chain(KNOWN_FORM.find_iter(text).map(|found| found.range())));
        spans.stable_sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|later, earlier| later.start < earlier.end);
        spans
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(name: &str, text: &str, syntax: FileSyntax) -> Option<String> {
        let copy = Secrets::default().cleaned_copy(Path::new(name), text.as_bytes(), syntax);
        copy.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn code_loses_its_secrets_and_keeps_what_only_refers_to_one() {
        let harmless = r#"client = Client(api_key=os.environ["API_KEY"], password=ask_user())
            api_key = settings.api_key
            headers = {"Authorization": f"Bearer {token}"}
            if password == "correct": sort(key="length")
            secret = "DB_PASSWORD""#
            .to_owned()
            + "\"";
        assert_eq!(cleaned("a.py", &harmless, FileSyntax::Code).unwrap(), harmless);
        for (line, syntax) in [
            ("API_KEY: str = 'hunter2'", FileSyntax::Code),
            ("os.environ[\"DB_PASSWORD\"] = \"hunter2\"", FileSyntax::Code),
            ("connect('postgres://me:hunter2@host')", FileSyntax::Code),
            ("Client('sk-hunter2aaaaaaaaaaaaaaaaaaaa')", FileSyntax::Code),
            ("db:\n  password: hunter2  # ours\n", FileSyntax::Settings),
            ("export HF_TOKEN=hunter2; run", FileSyntax::Settings),
        ] {
            let copy = cleaned("a", line, syntax).unwrap();
            assert!(copy.contains("[secret]") && !copy.contains("hunter2"), "{copy}");
        }
    }

    #[test]
    fn a_credential_is_known_by_its_place_or_its_content() {
        let is_one = |path: &str, project: &str| {
            is_credential(path.as_ref(), project.as_ref(), Some("/h".as_ref()))
        };
        for path in
            ["/h/p/.env", "/h/p/prod.env", "/h/.kaggle/kaggle.json", "/h/p/.netrc", "/x/a.pem"]
        {
            assert!(is_one(path, "/h/p"), "{path}");
        }
        assert!(is_one("/h/.config/gh/hosts.yml", "/h"));
        assert!(!is_one("/h/.local/p/a.py", "/h/.local/p") && !is_one("/h/.trialgrid/f.py", "/h"));
        assert_eq!(cleaned("api_key.txt", "anything", FileSyntax::Data), None);
        assert_eq!(
            cleaned("id", "-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl", FileSyntax::Data),
            None
        );
        assert!(cleaned("tokens.txt", "password: the word\n", FileSyntax::Data).is_some());
    }
}
