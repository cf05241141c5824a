//! Decides whether a named value, such as an environment variable or a command-line option, is a
//! secret that must be kept out of the results.
//!
//! Missing a secret leaks it. Taking an ordinary value for a secret is as bad, since secrets are
//! no part of a trial's id, and old results would be reused after a change to that value. So a name
//! that has both uses, such as `key`, is judged by its value.
//!
//! The Python package judges the globals of a script by the same words, in `_secrets.py`.

/// A name that ends in one of these words is a secret.
const ALWAYS_SECRET: [&str; 7] =
    ["apikey", "authorization", "credentials", "passphrase", "passwd", "password", "secret"];
/// After one of these words, `key` and `token` are secrets.
const ACCESS_WORDS: [&str; 10] =
    ["access", "api", "auth", "bearer", "hf", "hub", "licence", "license", "private", "secret"];
/// After one of these words, `token` is a secret. A `wandb_key` may just name a logged value.
const SERVICES: [&str; 10] = [
    "anthropic",
    "comet",
    "github",
    "gitlab",
    "huggingface",
    "mlflow",
    "neptune",
    "openai",
    "slack",
    "wandb",
];
/// After one of these words, `pass`, `pwd` and `pat` are secrets.
const LOGIN_WORDS: [&str; 9] =
    ["admin", "database", "db", "github", "gitlab", "mysql", "redis", "smtp", "user"];
/// After one of these words, `key` and `token` name a column or a piece of text, and are not
/// secrets.
const DATA_WORDS: [&str; 27] = [
    "bos",
    "cache",
    "cls",
    "config",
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
    "model",
    "output",
    "pad",
    "partition",
    "primary",
    "sep",
    "sort",
    "start",
    "stop",
    "task",
    "unk",
];

/// Splits a name such as `api-key`, `API_KEY_2` or `apiKey` into lower-case words, without numbers.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower_case) = (String::new(), false);
    for character in name.chars() {
        let is_camel_case_boundary = follows_lower_case && character.is_uppercase();
        if is_camel_case_boundary || !character.is_alphabetic() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase().filter(|c| c.is_alphabetic()));
        follows_lower_case = character.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Like [`is_secret`], but also applies the names `listed` under an experiment's `secrets` key. A
/// listed name is a secret, and one that is listed with a leading `!` is not.
pub fn is_secret_under_list(listed: &[String], name: &str, value: Option<&str>) -> bool {
    let variable = as_variable(name);
    let is_exempt = listed.iter().any(|entry| entry.strip_prefix('!') == Some(&variable));
    !is_exempt && (listed.contains(&variable) || is_secret(name, value))
}

/// Whether `value` is a secret by default when it is called `name`. Without a value, the name alone
/// decides. A value such as `yes` or `none` is never a secret.
fn is_secret(name: &str, value: Option<&str>) -> bool {
    let words = words(name);
    let mut from_last = words.iter().rev().map(String::as_str);
    let (last, second_last) =
        (from_last.next().unwrap_or_default(), from_last.next().unwrap_or_default());
    let is_environment_variable = name.len() > 1 && !name.contains(char::is_lowercase);
    let is_yes_or_no = |value: &str| {
        ["yes", "no", "true", "false", "none"].contains(&value.to_lowercase().as_str())
    };
    match last {
        _ if value.is_some_and(is_yes_or_no) => false,
        _ if ALWAYS_SECRET.contains(&last) || last.ends_with("password") => true,
        "key" | "keys" | "token" if ACCESS_WORDS.contains(&second_last) => true,
        "token" if SERVICES.contains(&second_last) => true,
        "pass" | "pwd" | "pat" if LOGIN_WORDS.contains(&second_last) => true,
        // `SECRET_KEY_BASE` is the secret of a Rails application.
        "base" => words.ends_with(&["secret", "key", "base"].map(str::to_owned)),
        "key" | "token" if DATA_WORDS.contains(&second_last) => false,
        // The name has both uses. An environment variable is a secret unless its value is plainly
        // ordinary, and any other name only if its value looks generated.
        "key" | "token" if is_environment_variable => value.is_none_or(|value| !is_ordinary(value)),
        "key" | "token" => value.is_some_and(looks_random),
        _ => false,
    }
}

/// Whether `value` is a number, a word such as `SalePrice`, or the name of a file.
fn is_ordinary(value: &str) -> bool {
    let is_word = value.len() <= 16
        && value.contains(char::is_lowercase)
        && value.chars().all(|character| character.is_alphabetic() || character == '_');
    let has_file_extension =
        value.rsplit_once('.').is_some_and(|(_, ending)| (1..=7).contains(&ending.len()));
    let is_file_name = has_file_extension && !looks_random(value);
    value.parse::<f64>().is_ok() || is_word || is_file_name
}

/// Whether `value` looks like a generated key: it has a well-known prefix, or a part that is very
/// long or mixes letters and digits more than `resnet50` and `imagenet1k` do. In a part of nine or
/// more characters without lower case, any mix of letters and digits is enough.
pub fn looks_random(value: &str) -> bool {
    let is_random = |part: &str| {
        let is_digit: Vec<bool> = part.bytes().map(|byte| byte.is_ascii_digit()).collect();
        let digit_boundaries = is_digit.windows(2).filter(|pair| pair[0] != pair[1]).count();
        let is_in_capitals = !part.contains(char::is_lowercase);
        let is_mixed = digit_boundaries >= 4 || (digit_boundaries >= 1 && is_in_capitals);
        (part.len() >= 9 && is_mixed) || part.len() >= 24
    };
    let has_known_start = ["sk-", "ghp_", "hf_"].iter().any(|start| value.starts_with(start));
    !value.contains(' ')
        && (has_known_start || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random))
}

/// Spells `name` as an environment variable: `--api-key` gives `API_KEY`.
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
            ("PGPASSWORD", "abc"),
            ("DB_PASS", "abc"),
            ("GITHUB_TOKEN", "abc1"),
            ("wandb.token", "plain"),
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
            ("key", "resnet50_imagenet1k_v2"),
            ("--s3-key", "data/2024/train_v1.parquet"),
            ("TARGET_KEY", "SalePrice"),
            ("OPT_PASS", "mem2reg"),
            ("use_auth_token", "yes"),
            ("RANKING_KEY", "size"),
            ("eos_token", "<|endoftext|>"),
            ("token", "the"),
            ("wandb_key", "val/acc"),
            ("KEY_FILE", "id_rsa2048"),
            ("monkey", "Bonobo123"),
            ("tokenizer", "GPT2Tokenizer"),
        ] {
            assert!(!is_secret(name, Some(value)), "{name}");
        }
    }
}
