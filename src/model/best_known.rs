//! The table of best known values that a problem's `best_known` names.

use std::collections::HashMap;

use super::{Invalid, Params};
use crate::text::{Sheet, unpacked_name};

/// The best known value of each instance, by its name.
pub struct BestKnown {
    values: HashMap<String, Entry>,
}

struct Entry {
    value: f64,
    line: u64,
}

impl BestKnown {
    pub(crate) const KEY: &str = "best_known";

    /// The table of a problem's cell, if it has one.
    pub fn of(params: &Params) -> Result<Option<Self>, Invalid> {
        let table = params.file(Self::KEY).map(|file| Self::read(&file.name, file.text_bytes()));
        table.transpose().map_err(|why| Invalid::new(Self::KEY, why))
    }

    fn read(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let is_header =
            |keys: &[String]| ["name", "value"].iter().all(|key| keys.iter().any(|own| own == key));
        let sheet = Sheet::open(name, bytes, "name,value", is_header)?;
        let (names, numbers) = (sheet.column("name")?, sheet.column("value")?);
        let mut values: HashMap<String, Entry> = HashMap::new();
        sheet.for_each_row(|row| {
            // An empty cell says that no value is known.
            let Some(value) = row.number(numbers)? else { return Ok(()) };
            if !value.is_finite() {
                return Err(row.error(numbers, "write a finite number"));
            } else if row.text(names).is_empty() {
                return Err(row.error(names, "write the name of the instance"));
            }
            match values.insert(row.text(names).to_owned(), Entry { value, line: row.line() }) {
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

    /// The value of an instance, which the table may name with or without its folders and its
    /// file's extension. The fullest name counts.
    pub fn value(&self, instance: &str) -> Option<f64> {
        let after_slashes = instance.match_indices('/').map(|(place, _)| &instance[place + 1..]);
        let names = [instance].into_iter().chain(after_slashes).flat_map(shorter_names);
        names.filter_map(|name| self.values.get(name)).map(|entry| entry.value).next()
    }
}

/// Such as `a.col.b.gz`, `a.col.b`, `a.col` and `a`. Any other dot may be part of the name, as in
/// `bw_large.a.cnf`, so only a last extension of one letter has another before it.
fn shorter_names(name: &str) -> impl Iterator<Item = &str> {
    fn split(name: &str) -> Option<(&str, &str)> {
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
