//! Words the question that `compare` asks where an imported table can be read in several ways.
//!
//! The code that recognises a table's shape returns [`NotRead::Question`] with the likely
//! *readings*, each a list of flags that would settle it. [`Questioner`] tries each reading, and
//! offers only those under which the table can really be read.

use crate::import::options::{ColumnRole, ImportOptions, TableShape};
use crate::import::survey::ColumnProfile;
use crate::text::{Sheet, listed, shell_word, wrapped};

const MAX_READINGS: usize = 6;
/// How many questions in a row are followed. A reading may raise a further question, whose flags
/// are then added to it.
const MAX_DEPTH: usize = 4;
const MAX_COLUMNS_SHOWN: usize = 20;

/// Why a table is not read.
pub enum NotRead {
    Error(String),
    /// What is uncertain, worded to follow the file's name, and the flags of each likely reading.
    Question(String, Vec<Vec<Flag>>),
}

impl From<String> for NotRead {
    fn from(error: String) -> Self {
        Self::Error(error)
    }
}

/// Returns a question as an error.
pub fn ask<T>(doubt: &str, readings: Vec<Vec<Flag>>) -> Result<T, NotRead> {
    Err(NotRead::Question(doubt.to_owned(), readings))
}

/// A flag that a question proposes, with the columns that it is about.
#[derive(Clone)]
pub struct Flag(pub FlagKind, pub Vec<usize>);

/// Which flag is proposed: that of a role or a shape, `--solvers`, `--metrics` or `--ignore`.
#[derive(Clone, Copy, PartialEq)]
pub enum FlagKind {
    Role(ColumnRole),
    Shape(TableShape),
    Solvers,
    Metrics,
    Ignored,
}

impl Flag {
    pub fn role(role: ColumnRole, columns: impl IntoIterator<Item = usize>) -> Self {
        Self(FlagKind::Role(role), columns.into_iter().collect())
    }

    fn value(&self, sheet: &Sheet<'_>) -> String {
        Vec::from_iter(self.1.iter().map(|&column| sheet.titles[column].as_str())).join(",")
    }

    /// Returns the flag as it is typed, and a clause that says what it means for its columns.
    pub fn words(&self, sheet: &Sheet<'_>) -> [String; 2] {
        let (name, what) = match self.0 {
            FlagKind::Role(ColumnRole::Solver) => ("solver", "the solver of each row"),
            FlagKind::Role(ColumnRole::Problem) => {
                ("problem", "a problem, to be analysed on its own")
            }
            FlagKind::Role(ColumnRole::Seed) => ("seed", "the number of an independent run"),
            // The only other role that questions propose is the instance.
            FlagKind::Role(role) => (role.name(), "the instance of each row"),
            FlagKind::Shape(TableShape::Transposed) => ("transposed", "one instance each"),
            FlagKind::Shape(TableShape::Repeated) => ("repeated", "one independent run each"),
            FlagKind::Shape(_) => ("wide", "one solver each"),
            FlagKind::Solvers => ("solvers", "one solver each"),
            FlagKind::Metrics => ("metrics", "the results to compare, in this order"),
            FlagKind::Ignored => ("ignore", "nothing that bears on the results"),
        };
        let typed = match (self.0, self.value(sheet)) {
            (FlagKind::Shape(_), _) => format!("--{name}"),
            // Without `=`, such a value would be taken for a flag.
            (_, value) if value.starts_with('-') => format!("--{name}={}", shell_word(&value)),
            (_, value) => format!("--{name} {}", shell_word(&value)),
        };
        let verb = if self.1.len() == 1 { "holds" } else { "hold" };
        [typed, format!("{} {verb} {what}", named(sheet, &self.1))]
    }

    /// Whether the command line would refuse this flag beside the flags that are `given`.
    fn conflicts(&self, given: &ImportOptions) -> bool {
        match self.0 {
            FlagKind::Role(ColumnRole::Instance) => given.shape == TableShape::Transposed,
            FlagKind::Metrics => !given.measures.is_empty(),
            _ => false,
        }
    }

    /// Changes `options` as if the flag were added to the command line, where commas separate
    /// titles.
    fn apply(&self, options: &mut ImportOptions, sheet: &Sheet<'_>) {
        let value = self.value(sheet);
        let titles = Vec::from_iter(value.split(',').map(String::from));
        match self.0 {
            // The first entry of a role is the one that counts.
            FlagKind::Role(role) => options.columns.insert(0, (role, value)),
            FlagKind::Shape(shape) => options.shape = shape,
            FlagKind::Solvers => (options.shape, options.solvers) = (TableShape::Wide, titles),
            FlagKind::Metrics => (options.chooses_metrics, options.measures) = (true, titles),
            FlagKind::Ignored => options.ignored.extend(titles),
        }
    }
}

/// Lists the titles of `columns` for use in a sentence. A long list becomes "`a` to `z`".
pub fn named(sheet: &Sheet<'_>, columns: &[usize]) -> String {
    let name = |&column: &usize| match sheet.titles[column].as_str() {
        "" => format!("column {}", column + 1),
        title => format!("`{title}`"),
    };
    match columns {
        [first, _, _, _, _, _, .., last] => format!("{} to {}", name(first), name(last)),
        _ => listed(&columns.iter().map(name).collect::<Vec<_>>(), "and"),
    }
}

/// Writes the question about one table.
pub struct Questioner<'a> {
    pub sheet: &'a Sheet<'a>,
    pub profiles: &'a [ColumnProfile],
    /// Reads the table under some options, and returns why that failed, or `None` if it worked.
    pub attempt: &'a dyn Fn(&ImportOptions) -> Option<NotRead>,
}

impl Questioner<'_> {
    /// Returns the whole message: the doubt, the columns, and the flags for each reading that
    /// works.
    pub fn message(
        &self,
        doubt: &str,
        readings: Vec<Vec<Flag>>,
        options: &ImportOptions,
    ) -> String {
        let mut text = format!(
            "{}: {doubt}.\n\nNo solver is ranked until it is certain how to read these columns:\n",
            self.sheet.name()
        );
        let titles: Vec<String> = (0..self.profiles.len().min(MAX_COLUMNS_SHOWN))
            .map(|column| named(self.sheet, &[column]).trim_matches('`').chars().take(40).collect())
            .collect();
        let width = titles.iter().map(|title| title.chars().count()).max().unwrap_or(0);
        for (title, profile) in titles.iter().zip(self.profiles) {
            text += &wrapped(&profile.description(), &format!("  {title:width$}  "));
        }
        if self.profiles.len() > titles.len() {
            text += &format!("  and {} more\n", self.profiles.len() - titles.len());
        }
        for flags in self.completed(readings, options, 1) {
            let (typed, clauses): (Vec<_>, Vec<_>) =
                flags.iter().map(|flag| flag.words(self.sheet).into()).unzip();
            let condition = wrapped(&format!("If {}, add:", clauses.join(", and ")), "");
            text += &format!("\n{condition}  {}\n", typed.join(" "));
        }
        text + "\n`trialgrid compare --help` lists all flags that give a column its role."
    }

    /// Returns the `readings` that work, each with any further flags that it needs to leave no
    /// question open.
    fn completed(
        &self,
        readings: Vec<Vec<Flag>>,
        given: &ImportOptions,
        depth: usize,
    ) -> Vec<Vec<Flag>> {
        // Each reading gets its share, so that the variants of the first leave room for the others.
        let share = (MAX_READINGS / readings.len().max(1)).max(1);
        let mut complete = Vec::new();
        for flags in readings.into_iter().take(MAX_READINGS) {
            if flags.iter().any(|flag| flag.conflicts(given)) {
                continue;
            }
            let mut options = given.clone();
            flags.iter().for_each(|flag| flag.apply(&mut options, self.sheet));
            match (self.attempt)(&options) {
                None => complete.push(flags),
                Some(NotRead::Question(_, further)) if depth < MAX_DEPTH => {
                    for more in self.completed(further, &options, depth + 1).into_iter().take(share)
                    {
                        // A later flag repeats the columns of an earlier one of its kind, and so
                        // replaces it. Only `--ignore` adds up.
                        let is_kept = |flag: &&Flag| {
                            flag.0 == FlagKind::Ignored || more.iter().all(|new| new.0 != flag.0)
                        };
                        complete.push(flags.iter().filter(is_kept).chain(&more).cloned().collect());
                    }
                }
                Some(_) => {}
            }
        }
        complete
    }
}
