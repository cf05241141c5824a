//! The many ways in which people write hands and actions.

use crate::problems::blackjack::hand::{Hand, ROWS};
use crate::problems::blackjack::rules::rank_place;
use crate::problems::blackjack::table::{Action, hand_of};

/// What the user says private letters mean: an action, or a kind of row.
pub struct Legend(Vec<(String, String)>);

impl Legend {
    pub fn parse(text: &str) -> Result<Self, String> {
        let entry = |entry: &str| {
            let (letter, meaning) = entry.split_once('=').unwrap_or((entry, ""));
            let known = ["hard", "soft", "pair"].contains(&meaning)
                || action(&squeeze(meaning), ROWS).is_some();
            let advice = "write entries such as B=Ds (an action) or s=pair (hard, soft or pair)";
            known
                .then(|| (squeeze(letter), squeeze(meaning)))
                .ok_or_else(|| format!("the legend has `{entry}`; {advice}"))
        };
        text.split([' ', ','])
            .filter(|entry| !entry.is_empty())
            .map(entry)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    fn meaning<'a>(&'a self, word: &'a str, of_rows: bool) -> &'a str {
        let fits = |entry: &&(String, String)| {
            entry.0 == word && ["hard", "soft", "pair"].contains(&entry.1.as_str()) == of_rows
        };
        self.0.iter().find(fits).map_or(word, |entry| &entry.1)
    }

    pub fn action(&self, cell: &str, row: usize) -> Option<Action> {
        action(self.meaning(&squeeze(cell), false), row)
    }

    /// The row of a label; `None` for a total too small to be held.
    pub fn row(&self, label: &str) -> Result<Option<usize>, &'static str> {
        const FORMS: &str = "write a hand such as hard 16, soft 18 or pair 8 (a legend can say \
                             what a prefix means, as in n=hard)";
        let label = squeeze(label);
        let (prefix, rest) =
            label.split_at(label.find(|c: char| c.is_ascii_digit()).unwrap_or(label.len()));
        let number = rest.parse::<u8>().ok();
        let total = |soft: bool, total: u8| {
            (0..ROWS).find(|&row| {
                (Hand::of_row(row).is_soft(), Hand::of_row(row).total()) == (soft, total)
            })
        };
        let pair = |card: u8| Some(ROWS + rank_place(card));
        let row = match (self.meaning(prefix, true), number) {
            ("" | "h" | "hard", Some(2..=3)) => return Ok(None),
            ("" | "h" | "hard", Some(number @ 4..=21)) => total(false, number),
            ("s", Some(..=11)) => {
                return Err(
                    "this may be a soft hand or a pair; say which in a legend, as in s=pair",
                );
            }
            ("s" | "soft", Some(number)) => total(true, number),
            ("p" | "pair", Some(_)) => card(rest).and_then(pair),
            _ if label.starts_with("pair") => card(&label[4..]).and_then(pair),
            _ => (1..label.len()).filter_map(|cut| label.split_at_checked(cut)).find_map(
                |(first, second)| match (card(first)?, card(second)?) {
                    (first, second) if first == second => pair(first),
                    (1, other) | (other, 1) if label.contains('a') => {
                        Some(Hand::of(1, other).row())
                    }
                    _ => None,
                },
            ),
        };
        row.map(Some).ok_or(FORMS)
    }
}

/// In lower case, without anything but letters and digits.
pub fn squeeze(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The value of a card, an ace as 1.
pub fn card(word: &str) -> Option<u8> {
    const NAMES: [&str; 10] =
        ["ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    match word {
        "a" | "11" => Some(1),
        "t" | "j" | "q" | "k" | "jack" | "queen" | "king" => Some(10),
        _ => word
            .parse()
            .ok()
            .filter(|value| (1..=10).contains(value))
            .or((1..).zip(NAMES).find(|name| name.1 == word).map(|name| name.0)),
    }
}

/// A bare double falls back on hitting. A bare surrender falls back on what every basic strategy
/// does with that hand.
fn action(word: &str, row: usize) -> Option<Action> {
    let short = [
        ("surrender", "r"),
        ("doubledown", "d"),
        ("double", "d"),
        ("split", "p"),
        ("stand", "s"),
        ("stay", "s"),
        ("hit", "h"),
        ("else", ""),
        ("or", ""),
    ];
    let word = short.iter().fold(word.to_owned(), |word, (long, short)| word.replace(long, short));
    match word.replace('u', "r").as_str() {
        "d" => Some(Action::DoubleOrHit),
        "sp" => Some(Action::Split),
        "r" | "sr" if row == ROWS + rank_place(8) => Some(Action::SurrenderOrSplit),
        "r" | "sr" if hand_of(row).total() >= 17 => Some(Action::SurrenderOrStand),
        "r" | "sr" => Some(Action::SurrenderOrHit),
        word => {
            Action::ALL.iter().find(|entry| entry.1.eq_ignore_ascii_case(word)).map(|entry| entry.0)
        }
    }
}
