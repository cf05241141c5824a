//! Parses the numbers, times and truth values in the cells of a table, as spreadsheets, R and
//! pandas write them. A number may have a decimal point or a decimal comma; see [`DecimalMark`].

/// Whether a cell says "no value".
pub fn is_missing(cell: &str) -> bool {
    const WORDS: &[&str] = &["", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "\\n"];
    cell.len() <= 4 && (is_nan(cell) || WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word)))
}

/// Whether a cell holds the NaN that a computation gives when it goes wrong.
pub fn is_nan(cell: &str) -> bool {
    cell.strip_prefix('-').unwrap_or(cell).eq_ignore_ascii_case("nan")
}

pub fn parse_bool(cell: &str) -> Option<bool> {
    const YES: &[&str] =
        &["true", "1", "yes", "y", "t", "1.0", "1,0", "wahr", "vrai", "verdadero", "ja", "oui"];
    const NO: &[&str] =
        &["false", "0", "no", "n", "f", "0.0", "0,0", "falsch", "faux", "falso", "nein", "non"];
    let among = |words: &[&str]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    (among(YES) || among(NO)).then(|| among(YES))
}

/// Returns the mean in a cell such as `68.4(7.1)` or `68.4 ± 7.1`, or `None` for any other cell.
pub fn mean_before_spread(cell: &str) -> Option<&str> {
    // `Â±` is what a wrong change of encoding makes of `±`.
    const SIGNS: [&str; 6] = ["±", "Â±", "+/-", "+-", "$\\pm$", "\\pm"];
    let cell = cell.strip_prefix('$').and_then(|rest| rest.strip_suffix('$')).unwrap_or(cell);
    let after_sign = |text| SIGNS.iter().find_map(|sign| str::strip_prefix(text, sign));
    // This runs for every cell of results, so it looks at each byte only once.
    // Bytes from 0xc0 on start a character beyond ASCII, such as `±`.
    let mut starts = cell
        .bytes()
        .enumerate()
        .filter(|entry| matches!(entry.1, b'(' | b'+' | b'$' | b'\\' | 0xc0..));
    let (mean, spread) = starts.find_map(|(start, _)| {
        let (mean, rest) = cell.split_at(start);
        let bracketed =
            rest.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).map(str::trim);
        Some((
            mean,
            bracketed.map(|inner| after_sign(inner).unwrap_or(inner)).or(after_sign(rest))?,
        ))
    })?;
    (is_number(mean.trim()) && is_number(spread.trim())).then(|| mean.trim())
}

/// Splits a cell such as `21,08 ms` into its number and the length of its unit in seconds.
fn split_duration(cell: &str) -> Option<(&str, f64)> {
    let number = cell.trim_end_matches(char::is_alphabetic);
    Some((number.trim_end(), in_seconds(&cell[number.len()..])?))
}

/// Whether a cell holds a time with its unit.
pub fn is_duration(cell: &str) -> bool {
    split_duration(cell).is_some_and(|(number, _)| is_number(number))
}

/// Returns the length of a unit of time in seconds, or `None` if `unit` is not one.
pub fn in_seconds(unit: &str) -> Option<f64> {
    Some(match unit {
        "ns" => 1e-9,
        "us" | "µs" | "μs" => 1e-6,
        "ms" => 1e-3,
        "s" | "sec" => 1.0,
        "min" => 60.0,
        "h" | "hr" => 3600.0,
        _ => return None,
    })
}

/// Whether a cell is a number with either a decimal point or a decimal comma.
pub fn is_number(cell: &str) -> bool {
    DecimalMark::Point.parse(cell).or_else(|| DecimalMark::Comma.parse(cell)).is_some()
}

/// Whether a cell holds a result, or says that there is none.
pub fn is_value(cell: &str) -> bool {
    is_number(cell)
        || is_missing(cell)
        || parse_bool(cell).is_some()
        || mean_before_spread(cell).is_some()
}

/// The character before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// Returns the mark with which `cell` is a number, unless it is one with both or with neither.
    pub fn shown_by(cell: &str) -> Option<Self> {
        match (Self::Point.parse(cell), Self::Comma.parse(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    /// Reads a number, which may have groups of thousands, a typographic minus or a `%`. A time
    /// with a unit gives its seconds.
    pub fn parse(self, cell: &str) -> Option<f64> {
        // Rust's own parser takes a point for the decimal mark, so with a decimal comma it is used
        // only on cells without one.
        if (self == Self::Point || !cell.contains('.'))
            && let Ok(number) = cell.parse::<f64>()
        {
            return (!number.is_nan()).then_some(number);
        }
        if let Some(percent) = cell.strip_suffix('%').filter(|rest| !rest.contains('%')) {
            // Moving the exponent gives the same bits as the fraction written out.
            return format!("{}e-2", self.parse(percent.trim_end())?).parse().ok();
        }
        if let Some((number, unit)) = split_duration(cell) {
            let number = Some(number).filter(|text| text.ends_with(|c: char| c.is_ascii_digit()));
            let number = self.parse(number?)?;
            // Dividing by 1,000 rounds better than multiplying by 0.001.
            return Some(if unit < 1.0 { number / unit.recip().round() } else { number * unit });
        }
        let (mark, group_mark) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let digits = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
        let sign = if cell.starts_with(['-', '−']) { "-" } else { "" };
        let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
        let groups: Vec<&str> =
            whole.split([group_mark, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        // Groups of thousands have three digits, apart from the first, which has no leading zero.
        let well_grouped = groups.len() == 1
            || (1..=3).contains(&groups[0].len())
                && !groups[0].starts_with('0')
                && groups[1..].iter().all(|group| group.len() == 3);
        let whole = groups.concat();
        let numeric = well_grouped && whole.bytes().all(|byte| byte.is_ascii_digit());
        numeric.then(|| format!("{sign}{whole}.{fraction}").parse().ok())?
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{self, Comma, Point};

    #[test]
    fn reads_numbers_under_either_mark() {
        let cases = [
            ("1,234.5", Some(1234.5), None),
            ("1.234,5", None, Some(1234.5)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,125", None, Some(0.125)),
            ("−1 000", Some(-1000.0), Some(-1000.0)),
            ("1,5E-03", None, Some(0.0015)),
            ("12.3%", Some(0.123), None),
            ("21,5 ms", None, Some(0.0215)),
            ("1.5min", Some(90.0), None),
            ("ms", None, None),
            ("1,23,4", None, None),
            ("abc", None, None),
        ];
        for (cell, point, comma) in cases {
            assert_eq!((Point.parse(cell), Comma.parse(cell)), (point, comma), "{cell}");
        }
        assert_eq!(DecimalMark::shown_by("1,234"), None);
    }

    #[test]
    fn finds_the_mean_before_a_spread() {
        let means = ["6.4(7.1)", "6.4 (7)", "6.4 ± 7.1", "6.4+/-7", "6.4 (± 1)", "$6.4 \\pm 1$"];
        for cell in means {
            assert_eq!(super::mean_before_spread(cell), Some("6.4"), "{cell}");
        }
        for cell in ["6.4", "(6.4)", "f(3)", "6.4 (timeout)", "6.4 ±"] {
            assert_eq!(super::mean_before_spread(cell), None, "{cell}");
        }
    }
}
