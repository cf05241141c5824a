//! The crate's error type, and helpers for its messages. An error is a finished message for the
//! user, which says what went wrong and how to fix it.

use std::path::Path;

/// Why a command could not do its job. The text names the place and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is wrong.
    #[error("{0}")]
    Input(String),
    /// The input was fine, but the work failed.
    #[error("{0}")]
    Failed(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Makes the error for a file that cannot be read, which counts as wrong input.
    pub(crate) fn reading(path: &Path, cause: &std::io::Error) -> Self {
        Self::Input(format!("cannot read {}: {cause}; check the path", path.display()))
    }

    /// Makes the error for a file that cannot be written, with advice that suits the cause.
    pub(crate) fn writing(path: &Path, cause: &std::io::Error) -> Self {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let fix = match cause.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => {
                "free some space and repeat the command; what is stored is kept"
            }
            _ => "check its folder and its permissions, or choose another place",
        };
        Self::Failed(format!("cannot write {}: {cause}; {fix}", path.display()))
    }
}

/// Returns advice for a `word` that is not one of `valid`. It suggests the most similar valid word,
/// or lists up to 30 of them if none is close.
pub(crate) fn suggest<S: AsRef<str>>(word: &str, valid: &[S]) -> String {
    let typed: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    let similarity = |name: &str| strsim::jaro_winkler(&typed, &name.to_lowercase());
    let names = || valid.iter().map(AsRef::as_ref);
    match names().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(nearest) if similarity(nearest) >= 0.8 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of: {}", names().take(30).collect::<Vec<_>>().join(", ")),
        None => "none is possible here".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::suggest;

    #[test]
    fn suggests_the_nearest_word_or_lists_all() {
        let keys = ["population", "tournament"];
        assert_eq!(suggest("Population", &keys), "did you mean `population`?");
        assert_eq!(suggest("turnament", &keys), "did you mean `tournament`?");
        assert_eq!(suggest("xyz", &keys), "use one of: population, tournament");
    }
}
