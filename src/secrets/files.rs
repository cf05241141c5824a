//! Keeps secrets out of the copies that are made of a user's files, for a results directory or for
//! an archive.
//!
//! A file that exists to hold credentials is never copied. Code and settings are copied with a
//! placeholder for each secret in them. Data that holds a secret is left out, as an altered copy
//! would pass for the real data.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::literals::{FileSyntax, KNOWN_FORM, pattern, spans_of_secrets};
use super::names::{is_secret_under_list, looks_random};
use super::{SHORTEST_INHERITED, Secrets, is_file_of_variables, placeholder};
use crate::text::replaced;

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

static PRIVATE_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(?:\\n)?[\w+/]"));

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

/// Whether `value` is unlikely to be in a file by chance, as a word or a number may be.
fn is_distinct(value: &str) -> bool {
    const SHORTEST: usize = 6;
    let is_plain = value.chars().all(char::is_alphabetic) || value.parse::<f64>().is_ok();
    value.len() >= SHORTEST && !is_plain || looks_random(value)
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
        for span in spans_of_secrets(&copy, syntax, &self.listed).into_iter().rev() {
            copy.splice(span, *b"[secret]");
        }
        Some(copy)
    }

    /// Whether [`Self::remove_distinct`] has anything to look for.
    pub fn has_distinct_values(&self) -> bool {
        self.to_remove.iter().any(|(value, _)| is_distinct(value))
    }

    /// Like [`Self::remove_known`], for a file of which there is no other copy. A secret that is a
    /// plain word or a number stays, since it may be part of the data by chance.
    pub fn remove_distinct(&self, text: &[u8]) -> Vec<u8> {
        let distinct = self.to_remove.iter().filter(|(value, _)| is_distinct(value));
        distinct.fold(text.to_vec(), |text, (value, name)| {
            replaced(text, value.as_bytes(), placeholder(name).as_bytes())
        })
    }

    /// Adds the secrets that the file `text` spells out to the known ones, as far as they look
    /// generated. A plain word would be found in other files by chance.
    pub fn learn_from(&mut self, text: &[u8], syntax: FileSyntax) {
        for span in spans_of_secrets(text, syntax, &self.listed) {
            let value = String::from_utf8_lossy(&text[span]).into_owned();
            let has_digit = value.contains(|c: char| c.is_ascii_digit());
            if value.len() >= SHORTEST_INHERITED && has_digit || looks_random(&value) {
                self.to_remove.push((value, "IN_CODE".to_owned()));
            }
        }
        self.put_longest_first();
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
            ("key = os.environ.get(\"OPENAI_API_KEY\", \"hunter2\")", FileSyntax::Code),
            ("#define API_KEY \"hunter2\"", FileSyntax::Code),
            ("static const char password[] = \"hunter2\";", FileSyntax::Code),
            ("credentials = {'user': name, 'pw': 'hunter2'}", FileSyntax::Code),
            ("client_secret: >-\n  hunter2\nrate: 3", FileSyntax::Settings),
            ("api_keys: {openai: hunter2}", FileSyntax::Settings),
            ("api_keys:\n  - hunter2\n  - openai: hunter2\n", FileSyntax::Settings),
            ("pwd=hunter2\n", FileSyntax::Settings),
            ("db:\n  password: hunter2  # ours\n", FileSyntax::Settings),
            ("export HF_TOKEN=hunter2; run", FileSyntax::Settings),
        ] {
            let copy = cleaned("a", line, syntax).unwrap();
            assert!(copy.contains("[secret]") && !copy.contains("hunter2"), "{copy}");
        }
    }

    #[test]
    fn settings_keep_their_form() {
        for (text, expected) in [
            (": ${API_TOKEN:=hunter2}\n", ": ${API_TOKEN:=[secret]}\n"),
            ("run \"${API_TOKEN:-hunter2}\" now", "run \"${API_TOKEN:-[secret]}\" now"),
            (
                "a:\n  secret:\n    openai: hunter2\n  model: resnet50\n",
                "a:\n  secret:\n    openai: [secret]\n  model: resnet50\n",
            ),
            ("pwd=/home/somebody\npass: constant\n", "pwd=/home/somebody\npass: constant\n"),
        ] {
            assert_eq!(cleaned("a", text, FileSyntax::Settings).unwrap(), expected);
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
