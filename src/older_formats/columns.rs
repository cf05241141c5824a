//! The columns of a result file that an earlier release may have written.

use csv::StringRecord;

pub struct MatchedColumns {
    /// Where each column of the file stands among today's.
    pub places: Vec<usize>,
    /// Today's columns that the file lacks.
    pub absent: Vec<String>,
}

/// Releases add columns but never drop or reorder them, so the header that was `found` must be
/// `today`'s with some left out.
pub fn match_columns(found: &StringRecord, today: &StringRecord) -> Result<MatchedColumns, String> {
    let mut found = found.iter().peekable();
    let mut matched = MatchedColumns { places: Vec::new(), absent: Vec::new() };
    for (place, name) in today.iter().enumerate() {
        match found.next_if_eq(&name) {
            Some(_) => matched.places.push(place),
            None => matched.absent.push(name.to_owned()),
        }
    }
    match found.next() {
        Some(name) => Err(format!("its header has `{name}` where the store gives no such column")),
        None => Ok(matched),
    }
}

impl MatchedColumns {
    /// Names what `file` lacks, if anything.
    pub fn remark(&self, file: &str) -> Option<String> {
        let absent = self.absent.join("`, `");
        (!absent.is_empty()).then(|| {
            format!("{file} has no column `{absent}`; `trialgrid report` adds what is new")
        })
    }
}
