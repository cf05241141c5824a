//! What `compare` asks where a table can be read in several ways.

use crate::analysis::import::options::{Flag, Options};
use crate::analysis::import::survey::Content;
use crate::text::{Sheet, wrapped};

const MOST_READINGS: usize = 6;
/// A reading may raise a further question, whose flags are then added to its own.
const MOST_DEPTH: usize = 4;
const MOST_COLUMNS_SHOWN: usize = 20;

/// Why a table is not read.
pub enum Refusal {
    Error(String),
    Question(Question),
}

impl From<String> for Refusal {
    fn from(error: String) -> Self {
        Self::Error(error)
    }
}

pub struct Question {
    /// What is not certain, to follow the name of the file.
    doubt: String,
    readings: Vec<Reading>,
}

pub struct Reading {
    /// It completes "If ...".
    meaning: String,
    flags: Vec<Flag>,
}

impl Reading {
    pub fn new(meaning: String, flags: impl IntoIterator<Item = Flag>) -> Self {
        Self { meaning, flags: flags.into_iter().collect() }
    }
}

pub fn ask<T>(doubt: String, readings: Vec<Reading>) -> Result<T, Refusal> {
    Err(Refusal::Question(Question { doubt, readings }))
}

/// Reads the table with other options, and says why that fails.
type Attempt<'a> = &'a dyn Fn(&Options) -> Option<Refusal>;

impl Question {
    /// The whole message. It offers only flags with which `attempt` has read the table.
    pub fn message(
        self,
        sheet: &Sheet<'_>,
        contents: &[Content],
        options: &Options,
        attempt: Attempt<'_>,
    ) -> String {
        let mut text = format!(
            "{}: {}.\n\nNo solver is ranked until it is certain how to read these columns:\n",
            sheet.name(),
            self.doubt
        );
        let titles: Vec<String> = (0..contents.len().min(MOST_COLUMNS_SHOWN))
            .map(|column| sheet.quoted(column).trim_matches('`').chars().take(40).collect())
            .collect();
        let width = titles.iter().map(|title| title.chars().count()).max().unwrap_or(0);
        for (title, content) in titles.iter().zip(contents) {
            text += &wrapped(&content.description(), &format!("  {title:width$}  "));
        }
        if contents.len() > titles.len() {
            text += &format!("  and {} more\n", contents.len() - titles.len());
        }
        let mut readings = Vec::new();
        complete(self.readings, options, attempt, 1, &mut readings);
        for Reading { meaning, flags } in &readings {
            let flags: Vec<String> = flags.iter().map(Flag::to_string).collect();
            text += &format!("\n{}", wrapped(&format!("If {meaning}, add:"), ""));
            text += &format!("  {}\n", flags.join(" "));
        }
        text + "\n`trialgrid compare --help` lists all flags that give a column its role."
    }
}

/// Adds to `found` the readings that leave no question open.
fn complete(
    readings: Vec<Reading>,
    options: &Options,
    attempt: Attempt<'_>,
    depth: usize,
    found: &mut Vec<Reading>,
) {
    // Each of these readings gets its share, so that the first one's variants leave room.
    let share = (MOST_READINGS / readings.len().max(1)).max(1);
    for reading in readings.into_iter().take(MOST_READINGS) {
        let options = reading.flags.iter().fold(options.clone(), Options::with);
        match attempt(&options) {
            None => found.push(reading),
            Some(Refusal::Question(further)) if depth < MOST_DEPTH => {
                let mut answers = Vec::new();
                complete(further.readings, &options, attempt, depth + 1, &mut answers);
                found.extend(answers.into_iter().take(share).map(|answer| {
                    let is_kept = |flag: &&Flag| !answer.flags.iter().any(|new| new.replaces(flag));
                    let flags = reading.flags.iter().filter(is_kept).chain(&answer.flags).cloned();
                    Reading::new(format!("{}, and {}", reading.meaning, answer.meaning), flags)
                }));
            }
            Some(_) => {}
        }
    }
}
