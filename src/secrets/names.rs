//! Which names hold secrets.
//!
//! To miss a secret leaks it. To take an ordinary value for one is as bad, since a change to it
//! would rerun nothing. So a name that has both uses, such as `key`, is judged by its value.

const ALWAYS_SECRET: [&str; 7] =
    ["apikey", "authorization", "credentials", "passphrase", "passwd", "password", "secret"];
/// After one of these words, `key` and `token` are secrets.
const OF_ACCESS: [&str; 10] =
    ["access", "api", "auth", "bearer", "hf", "hub", "licence", "license", "private", "secret"];
/// After one of these, they name a column or a piece of text.
const OF_DATA: [&str; 27] = [
    "bos",
    "cache",
    "config",
    "model",
    "task",
    "cls",
    "data",
    "dataset",
    "end",
    "eos",
    "foreign",
    "group",
    "index",
    "input",
    "join",
    "label",
    "mask",
    "metric",
    "output",
    "pad",
    "partition",
    "primary",
    "sep",
    "sort",
    "start",
    "stop",
    "unk",
];

/// The words of `api-key`, `API_KEY_2` or `apiKey`, in lower case and without numbers.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower_case) = (String::new(), false);
    for character in name.chars() {
        if follows_lower_case && character.is_uppercase() || !character.is_alphabetic() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase().filter(|own| own.is_alphabetic()));
        follows_lower_case = character.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether `value` is a secret by default if it stands under `name`. Without a value, it is whether
/// the name alone says so.
pub fn is_secret(name: &str, value: Option<&str>) -> bool {
    let words = words(name);
    let mut from_last = words.iter().rev().map(String::as_str);
    let (last, before) =
        (from_last.next().unwrap_or_default(), from_last.next().unwrap_or_default());
    let is_variable = name.len() > 1 && !name.contains(char::is_lowercase);
    match last {
        _ if ALWAYS_SECRET.contains(&last) => true,
        "key" | "token" if OF_ACCESS.contains(&before) => true,
        "key" | "token" if OF_DATA.contains(&before) => false,
        "key" | "token" if is_variable => value.is_none_or(|value| !is_number_or_word(value)),
        "key" => value.is_some_and(looks_random),
        "token" => value.is_some_and(|value| looks_random(value) || value.len() >= 16),
        _ => false,
    }
}

fn is_number_or_word(value: &str) -> bool {
    let is_in_word = |character: char| character.is_ascii_lowercase() || character == '_';
    value.parse::<f64>().is_ok() || value.len() <= 10 && value.chars().all(is_in_word)
}

fn looks_random(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    let least_length = if has(u8::is_ascii_uppercase) { 9 } else { 16 };
    let is_one_word = !value.contains([' ', '<']);
    is_one_word
        && value.len() >= least_length
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic)
}

/// The name in the form of an environment variable: `--api-key` gives `API_KEY`.
pub fn as_variable(name: &str) -> String {
    let plain = name.trim_start_matches('-').replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    plain.to_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use super::is_secret;

    #[test]
    fn a_credential_is_told_from_a_parameter() {
        for (name, value) in [
            ("OPENAI_API_KEY", "x"),
            ("--api-key", "abc"),
            ("apiKey", "abc"),
            ("db_password2", "abc"),
            ("GITHUB_TOKEN", "abc1"),
            ("KEY", "sk-abc"),
            ("token", "ghp_16C7e42F292c"),
            ("openai_key", "sk-proj-4fa9c1d2e3b4"),
        ] {
            assert!(is_secret(name, Some(value)), "{name}");
        }
        for (name, value) in [
            ("max_tokens", "100"),
            ("MAX_TOKEN", "100"),
            ("sort_key", "size"),
            ("SORT_KEY", "size"),
            ("key", "cifar100"),
            ("key", "ResNet50"),
            ("RANKING_KEY", "size"),
            ("eos_token", "<|endoftext|>"),
            ("token", "the"),
            ("KEY_FILE", "id_rsa2048"),
            ("monkey", "Bonobo123"),
            ("tokenizer", "GPT2Tokenizer"),
        ] {
            assert!(!is_secret(name, Some(value)), "{name}");
        }
    }
}
