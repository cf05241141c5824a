//! The short name of a cell, and the abbreviations that it may use. A *cell* is one configuration
//! of a solver on one problem. Its name shows only the parameters that tell it from the other cells
//! of its solver. The parent module chooses the names, and the report prints them.

use std::fmt;
use std::ops::Deref;

/// A cell's short name, such as `ga[pmx,population=16]@10k`.
#[derive(Clone, Default)]
pub struct CellName {
    pub(super) text: String,
    /// The byte at which the budget suffix begins, or the length of the text if there is none.
    pub(super) budget_start: usize,
    /// Whether the name is like `ga#17`, and shows no values.
    pub is_numbered: bool,
}

impl CellName {
    pub(super) fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), budget_start: text.len(), is_numbered: false }
    }

    /// Spells the `key` of a parameter as `new_key`.
    pub fn rename_key(&mut self, key: &str, new_key: &str) {
        let stem = self.without_budget().replace(&format!("{key}="), &format!("{new_key}="));
        self.text.replace_range(..self.budget_start, &stem);
        self.budget_start = stem.len();
    }

    pub fn without_budget(&self) -> &str {
        &self.text[..self.budget_start]
    }
}

impl Deref for CellName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for CellName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(out)
    }
}

/// The short form in which names show the key of an axis.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Abbreviation {
    pub short: String,
    pub key: String,
}
