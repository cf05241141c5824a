//! Builds the lines of the CSV files that trialgrid writes.
//!
//! The `csv` crate is used only for reading, since writing is most of the cost of a trivial trial.
//! With [`CsvLine::append`], cells that many rows share are quoted once and then copied whole,
//! which a general writer cannot do.

use super::escape_formula;

/// A buffer of CSV text. Each cell is followed by a comma, until [`CsvLine::end`] ends the line.
#[derive(Default)]
pub struct CsvLine(Vec<u8>);

impl CsvLine {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    /// Adds a cell that is known to need no quotes.
    pub fn plain(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self.0.push(b',');
        self
    }

    /// Adds a cell of text, escaped so that a spreadsheet does not run it as a formula.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.quoted(escape_formula(text).as_bytes())
    }

    /// Adds a cell as it is, in quotes if it needs them.
    pub fn quoted(&mut self, cell: &[u8]) -> &mut Self {
        let special = |byte: &u8| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t');
        // Unlike `any`, a fold has no branch for each byte.
        if !cell.iter().fold(false, |any, byte| any | special(byte)) {
            return self.plain(cell);
        }
        self.0.push(b'"');
        for &byte in cell {
            self.0.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"')));
        }
        self.plain(b"\"")
    }

    pub fn whole(&mut self, number: Option<u64>) -> &mut Self {
        match number {
            Some(number) => self.plain(itoa::Buffer::new().format(number).as_bytes()),
            None => self.plain(b""),
        }
    }

    /// Adds the shortest text that reads back to the same number. `None` and NaN give an empty
    /// cell.
    pub fn number(&mut self, number: Option<f64>) -> &mut Self {
        match number.filter(|number| !number.is_nan()) {
            // Adding 0 turns a negative zero into zero.
            Some(number) => self.plain(ryu::Buffer::new().format(number + 0.0).as_bytes()),
            None => self.plain(b""),
        }
    }

    /// Like [`CsvLine::number`], but a whole number has no `.0`.
    pub fn compact(&mut self, number: Option<f64>) -> &mut Self {
        match number.filter(|&number| number.abs() < 1e15 && number as i64 as f64 == number) {
            Some(whole) => self.plain(itoa::Buffer::new().format(whole as i64).as_bytes()),
            None => self.number(number),
        }
    }

    /// Adds what [`CsvLine::number`] would for `nanos / 1e9`, but faster. Below a second, the
    /// shortest digits are those of `nanos`, so they need no search.
    pub fn seconds(&mut self, nanos: u64) -> &mut Self {
        if !(1..1_000_000_000).contains(&nanos) {
            return self.number(Some(nanos as f64 / 1e9));
        }
        let mut buffer = itoa::Buffer::new();
        let all_digits = buffer.format(nanos);
        let leading_zeros = 9 - all_digits.len();
        let digits = all_digits.trim_end_matches('0').as_bytes();
        // Like `number`, this writes 0.00001 in full, and anything smaller with an exponent.
        if leading_zeros < 5 {
            self.0.extend_from_slice(&b"0.0000"[..2 + leading_zeros]);
            return self.plain(digits);
        }
        self.0.push(digits[0]);
        if digits.len() > 1 {
            self.0.push(b'.');
            self.0.extend_from_slice(&digits[1..]);
        }
        // The exponent is one more than the number of leading zeros, and has a single digit.
        self.plain(&[b'e', b'-', b'1' + leading_zeros as u8])
    }

    pub fn append(&mut self, cells: &Self) -> &mut Self {
        self.0.extend_from_slice(&cells.0);
        self
    }

    /// Ends the line by replacing its last comma, so the line must have a cell. Further cells start
    /// the next.
    pub fn end(&mut self) -> &mut Self {
        self.0.pop();
        self.0.push(b'\n');
        self
    }

    pub fn header<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        let mut line = Self::default();
        for name in names {
            line.text(name.as_ref());
        }
        line.end();
        line
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::unescape_formula;

    #[test]
    fn seconds_are_written_like_any_number() {
        let mut rng = crate::rng::Rng::new(1);
        let random = (0..20_000).map(|turn| rng.word() >> (turn % 64));
        let round = (0..12).flat_map(|power| (0..200).map(move |start| start * 10u64.pow(power)));
        for nanos in random.chain(round) {
            let (mut quick, mut general) = (CsvLine::default(), CsvLine::default());
            quick.seconds(nanos);
            general.number(Some(nanos as f64 / 1e9));
            assert_eq!(quick.bytes(), general.bytes(), "{nanos}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_csv_crate_reads_back_what_is_written(text in "[a=,\"\n\r' -]{0,8}", number: f64) {
            let mut line = CsvLine::default();
            line.whole(Some(1)).text(&text).number(Some(number)).compact(Some(number)).end();
            let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(line.bytes());
            let record = reader.records().next().unwrap().unwrap();
            prop_assert_eq!(unescape_formula(&record[1]), text);
            prop_assert_eq!((record[2].parse(), record[3].parse()), (Ok(number), Ok(number)));
        }
    }
}
