//! Small helpers for the text that trialgrid writes: plurals, lists, digit groups, and quoting for
//! shells and spreadsheets.

use std::borrow::Cow;

/// Whether `text` needs escaping. Leading apostrophes are skipped, so that text which looks escaped
/// already gets one more, and comes back unchanged.
fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.parse::<f64>().is_err()
}

/// Puts `'` before text that a spreadsheet would run as a formula. Numbers stay as they are.
pub fn escape_formula(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) }
}

/// Undoes [`escape_formula`].
pub fn unescape_formula(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(text)
}

/// Quotes `word`, if need be, so that a POSIX shell reads it back as one word.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:,%+@".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', "'\\''"))
}

/// Writes `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// Writes a count with its noun, as in `1 trial` or `2,000 trials`.
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Writes the range of `counts`, such as `5 trials` or `5 to 30 trials`.
pub fn plural_range(counts: impl Iterator<Item = u64> + Clone, noun: &str) -> String {
    let (least, most) = (counts.clone().min().unwrap_or(0), counts.max().unwrap_or(0));
    let from = if least < most { format!("{} to ", grouped(least)) } else { String::new() };
    from + &plural(most, noun)
}

/// Writes a span of time to the second, as in `8 s`, `2 min 5 s` or `3 h 20 min`.
pub fn time_span(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds @ ..3_600 => format!("{} min", seconds / 60),
        seconds => format!("{} h {} min", grouped(seconds / 3_600), seconds % 3_600 / 60),
    }
}

/// Writes a moment, given in seconds since 1970, in local time, as in `2026-03-14 15:09:26`.
pub fn local_time(seconds: u64) -> String {
    calendar_time(seconds, libc::localtime_r, ' ')
}

/// Like [`local_time`], in the form of RFC 3339, as in `2026-03-14T14:09:26Z`.
pub fn universal_time(seconds: u64) -> String {
    calendar_time(seconds, libc::gmtime_r, 'T') + "Z"
}

type TimeConversion = unsafe extern "C" fn(*const libc::time_t, *mut libc::tm) -> *mut libc::tm;

fn calendar_time(seconds: u64, convert: TimeConversion, separator: char) -> String {
    // SAFETY: all zeros is a valid `tm`, and the call writes only to that one.
    let time = unsafe {
        let mut time: libc::tm = std::mem::zeroed();
        convert(&(seconds as libc::time_t), &raw mut time);
        time
    };
    let (year, month, day) = (time.tm_year + 1900, time.tm_mon + 1, time.tm_mday);
    let (hour, minute, second) = (time.tm_hour, time.tm_min, time.tm_sec);
    format!("{year}-{month:02}-{day:02}{separator}{hour:02}:{minute:02}:{second:02}")
}

/// Writes a number of bytes, as in `512 B` or `1.5 MB`.
pub fn byte_size(bytes: u64) -> String {
    match [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)].iter().find(|(_, unit)| bytes as f64 >= *unit) {
        Some((name, unit)) => format!("{} {name}", (10.0 * bytes as f64 / unit).round() / 10.0),
        None => format!("{bytes} B"),
    }
}

/// Like [`listed`] with `and`, but names at most `most`, and counts the others.
pub fn listed_up_to<S: AsRef<str>>(names: impl IntoIterator<Item = S>, most: usize) -> String {
    let mut names = names.into_iter();
    let mut shown = Vec::from_iter(names.by_ref().take(most).map(|name| name.as_ref().to_owned()));
    shown.extend(Some(names.count()).filter(|&rest| rest > 0).map(|rest| format!("{rest} more")));
    listed(&shown, "and")
}

/// Joins names as in `a, b and c`, with `last_link` in the place of `and`.
pub fn listed<S: AsRef<str>>(names: &[S], last_link: &str) -> String {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    match &names[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {last_link} {last}", most.join(", ")),
        _ => names.concat(),
    }
}

/// Returns the end of `text`: as many whole characters as fit into `bytes`.
pub fn end_of(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Replaces each `old` in `text` with `new`. The text need not be UTF-8.
pub fn replaced(text: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for start in memchr::memmem::find_iter(&text, old) {
        result.extend(text[copied..start].iter().chain(new));
        copied = start + old.len();
    }
    if copied == 0 { text } else { [&result, &text[copied..]].concat() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_escaped_and_come_back() {
        assert_eq!(escape_formula("=1+1"), "'=1+1");
        assert_eq!(escape_formula("-0.5"), "-0.5");
        for text in ["=1+1", "'=1+1", "'quoted'", "-x", "@a", "plain"] {
            assert_eq!(unescape_formula(&escape_formula(text)), text);
        }
    }
}
