//! Reads the file that a problem's `best_known` key names.
//!
//! The file gives the best published value of each instance, in the CSV columns `name` and `value`,
//! or in lines such as `a280 : 2579`, as TSPLIB lists them. The
//! planner looks up each instance here, for the metric `gap` and for `target = "best-known"`.

use std::collections::HashMap;

use super::{Invalid, Params};
use crate::text::{Decoded, Sheet, unpacked_name};

/// The best known value of each instance, by its name.
pub struct BestKnown {
    values: HashMap<String, BestKnownRow>,
}

struct BestKnownRow {
    value: f64,
    line: u64,
}

impl BestKnown {
    pub(crate) const KEY: &str = "best_known";

    /// Reads the table that the key `best_known` names in a problem's `params`, if it names one.
    pub fn of(params: &Params) -> Result<Option<Self>, Invalid> {
        let table = params.file(Self::KEY).map(|file| Self::read(&file.name, file.text_bytes()));
        table.transpose().map_err(|why| Invalid::new(Self::KEY, why))
    }

    fn read(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let text = Decoded::of(name, bytes).map(|file| file.text).unwrap_or_default();
        // A title may come before the first entry.
        let mut first_lines = text.lines().filter(|line| !is_remark(line)).take(2);
        if first_lines.any(|line| list_entry(line).is_some()) {
            return Self::list(&text).map_err(|why| format!("{name}, {why}"));
        }
        let is_header = |keys: &[String]| {
            ["name", "value"].iter().all(|key| keys.iter().any(|title| title == key))
        };
        let sheet = Sheet::open(name, bytes, "name,value", is_header)?;
        let (names, numbers) = (sheet.column("name")?, sheet.column("value")?);
        let mut values: HashMap<String, BestKnownRow> = HashMap::new();
        sheet.for_each_row(|row| {
            // An empty cell says that no value is known.
            let Some(value) = row.number(numbers)? else { return Ok(()) };
            if !value.is_finite() {
                return Err(row.error(numbers, "write a finite number"));
            } else if row.text(names).is_empty() {
                return Err(row.error(names, "write the name of the instance"));
            }
            match values
                .insert(row.text(names).to_owned(), BestKnownRow { value, line: row.line() })
            {
                Some(earlier) if earlier.value != value => {
                    let advice =
                        format!("line {} gives it another value; remove one", earlier.line);
                    Err(row.error(names, &advice))
                }
                _ => Ok(()),
            }
        })?;
        Ok(Self { values })
    }

    /// Reads TSPLIB's form of the table.
    fn list(text: &str) -> Result<Self, String> {
        let mut values: HashMap<String, BestKnownRow> = HashMap::new();
        for (line, entry) in (1..).zip(text.lines()).filter(|(_, entry)| !is_remark(entry)) {
            let Some((name, value)) = list_entry(entry) else {
                if values.is_empty() && !entry.contains(':') {
                    continue;
                }
                return Err(format!("line {line} has no value; write it as in `a280 : 2579`"));
            };
            let row = values.entry(name.to_owned()).or_insert(BestKnownRow { value, line });
            // TSPLIB lists dsj1000 for two ways of rounding, and the file's way gives the larger.
            if row.value != value && !entry.contains('(') {
                return Err(format!(
                    "line {line} gives {name} another value than line {}; remove one",
                    row.line
                ));
            }
            row.value = row.value.max(value);
        }
        Ok(Self { values })
    }

    /// Returns the value of an instance. The table may name it with or without its folders and its
    /// file's extension, and the fullest name wins.
    pub fn value(&self, instance: &str) -> Option<f64> {
        let after_slashes = instance.match_indices('/').map(|(offset, _)| &instance[offset + 1..]);
        let names = [instance].into_iter().chain(after_slashes).flat_map(shorter_names);
        names.filter_map(|name| self.values.get(name)).map(|entry| entry.value).next()
    }
}

fn is_remark(line: &str) -> bool {
    matches!(line.trim(), "" | "EOF") || line.trim_start().starts_with('#')
}

/// Reads a line such as `a280 : 2579`. A remark in brackets may follow, and of the bounds
/// `[low, high]` the upper one is the best known tour.
fn list_entry(line: &str) -> Option<(&str, f64)> {
    let (name, rest) = line.split_once(':').filter(|(name, _)| !name.contains(','))?;
    let number = rest.split('(').next()?.trim();
    let number = match number.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(bounds) => bounds.split_once(',')?.1,
        None => number,
    };
    Some((name.trim(), number.trim().parse().ok().filter(|value: &f64| value.is_finite())?))
}

/// Yields `name` with fewer and fewer extensions, such as `a.col.b.gz`, `a.col.b`, `a.col` and `a`.
/// A dot may also be part of the name, as in `bw_large.a.cnf`, so a second extension is removed
/// only if the last one is a single letter.
fn shorter_names(name: &str) -> impl Iterator<Item = &str> {
    fn split(name: &str) -> Option<(&str, &str)> {
        // The `5` in `DSJC125.5` is no extension.
        let is_extension = |end: &str| end.starts_with(char::is_alphabetic) && !end.contains('/');
        name.rsplit_once('.').filter(|(_, end)| is_extension(end))
    }
    let unpacked = unpacked_name(name);
    let last = split(unpacked);
    let before_last = last.filter(|(_, end)| end.len() == 1).and_then(|(stem, _)| split(stem));
    [name, unpacked].into_iter().chain(last.into_iter().chain(before_last).map(|(stem, _)| stem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tsplibs_own_list_is_read() {
        let text = "Optima\r\n# from TSPLIB\r\na280 : 2579\r\n\r\nbrd14051: [468942,469445]\r\nd : 1 (EUC_2D)\r\nd : 2 (CEIL_2D)";
        let table = BestKnown::read("best.txt", text.as_bytes()).unwrap();
        let values = ["a280.tsp", "brd14051.tsp", "d.tsp"].map(|name| table.value(name));
        assert_eq!(values, [Some(2579.0), Some(469445.0), Some(2.0)]);
        for text in ["a : 1\nb : 2,579", "a : 1\nb : [10,000, 14,000]", "a : 1\na : 2"] {
            let error = BestKnown::read("best.txt", text.as_bytes()).err().unwrap();
            assert!(error.starts_with("best.txt, line 2"), "{error}");
        }
    }

    #[test]
    fn a_name_matches_with_or_without_folders_and_extensions() {
        let text = "name,value\na280,1\nx/a280,2\nDSJC125,3\nDSJC125.5,4\nbw,5\nb.tsp,6\n";
        let table = BestKnown::read("b.csv", text.as_bytes()).unwrap();
        let cases = [
            ("data/a280.tsp.gz", Some(1.0)),
            ("data/x/a280.tsp", Some(2.0)),
            ("DSJC125.5.col.b", Some(4.0)),
            ("DSJC125.9", None),
            ("bw.a.cnf", None),
            ("../b.tsp.xz", Some(6.0)),
        ];
        for (name, value) in cases {
            assert_eq!(table.value(name), value, "{name}");
        }
    }
}
