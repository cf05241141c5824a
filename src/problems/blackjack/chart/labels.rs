//! Parses the row labels and the cells of a blackjack chart, in the many forms that people write:
//! `hard 16`, `A7` or `88` for a hand, and `H`, `Dh` or `double/stand` for an action.
//!
//! A label becomes a row of the strategy table. The first `ROWS` rows are the hard and soft totals,
//! and the ten after them are the pairs. A card is its value, with an ace as 1. The user's *legend*
//! explains any letters that are not standard.

use crate::problems::blackjack::hand::{Hand, ROWS};
use crate::problems::blackjack::rules::rank_place;
use crate::problems::blackjack::table::{TableAction, hand_of};

/// The advice for a label that cannot be read.
const FORMS: &str = "write a hand such as hard 16, soft 18 or pair 8 (a legend can say what a \
                     letter before or after the number means, as in n=hard or D=pair)";

/// The three kinds of hand, each of which is a section of a chart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HandKind {
    Hard,
    Soft,
    Pair,
}

impl HandKind {
    pub const ALL: [Self; 3] = [Self::Hard, Self::Soft, Self::Pair];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hard => "hard",
            Self::Soft => "soft",
            Self::Pair => "pair",
        }
    }

    /// Returns the kind that a heading or a file's name mentions, if it mentions exactly one.
    pub fn mentioned_in(text: &str) -> Option<Self> {
        let text = normalise(text);
        let is_mentioned = |kind: &Self| {
            text.contains(kind.name()) || *kind == Self::Pair && text.contains("split")
        };
        let mut kinds = Self::ALL.into_iter().filter(is_mentioned);
        kinds.next().filter(|_| kinds.next().is_none())
    }
}

/// What the label of a row says.
#[derive(Clone, Copy, PartialEq)]
pub enum HandLabel {
    /// The label names this row of the table.
    Row(usize),
    /// A pair given by one number. Only the chart's other labels can tell whether that is the card
    /// or the total.
    NumberedPair(u8),
    /// Hard 2 or 3, which no two cards make. Such a row is ignored.
    TooSmall,
}

/// Whether a chart labels a pair of eights as 8 or as 16.
#[derive(Clone, Copy)]
pub enum PairNumbers {
    Cards,
    Totals,
}

impl PairNumbers {
    /// Decides from all labels of a chart: pairs go by their totals if any has a number above 11.
    pub fn of(mut labels: impl Iterator<Item = HandLabel>) -> Self {
        let is_no_card = |label| matches!(label, HandLabel::NumberedPair(12..));
        if labels.any(is_no_card) { Self::Totals } else { Self::Cards }
    }
}

impl HandLabel {
    /// Returns the row of the table, or `None` for a total that is too small.
    pub fn row(self, numbers: PairNumbers) -> Result<Option<usize>, &'static str> {
        match (self, numbers) {
            (Self::Row(row), _) => Ok(Some(row)),
            (Self::TooSmall, _) => Ok(None),
            // No pair totals 11, so under either numbering it is the value of an ace.
            (Self::NumberedPair(11), _) => Ok(Some(pair_row(1))),
            (Self::NumberedPair(card @ ..=10), PairNumbers::Cards) => Ok(Some(pair_row(card))),
            (Self::NumberedPair(total), _) if total % 2 == 0 => Ok(Some(pair_row(total / 2))),
            (Self::NumberedPair(_), _) => {
                Err("other pairs go by their totals, and no pair has this one; write it as pair 8")
            }
        }
    }
}

/// What a cell of a chart says.
#[derive(Clone, Copy, PartialEq)]
pub enum ChartEntry {
    Action(TableAction),
    /// A double that does not say what to do where doubling is not allowed.
    BareDouble,
    /// The pair is not split, and so is played as its total.
    ByTotal,
}

/// The user's explanation of non-standard letters, such as `B=Ds s=pair`.
#[derive(Default)]
pub struct Legend {
    /// Letters in cells, each with the standard action that it stands for.
    actions: Vec<(String, String)>,
    /// Letters in labels, each with the kind of hand that it marks.
    kinds: Vec<(String, HandKind)>,
}

impl Legend {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut legend = Self::default();
        for item in text.split([' ', ',']).filter(|item| !item.is_empty()) {
            let (letter, meaning) = item.split_once('=').unwrap_or((item, ""));
            if let Some(kind) = HandKind::ALL.into_iter().find(|kind| kind.name() == meaning) {
                legend.kinds.push((normalise(letter), kind));
            } else if entry(&normalise(meaning), ROWS).is_some() {
                // The meaning was tried in row `ROWS`, which is a pair's and so allows every entry.
                legend.actions.push((normalise(letter), normalise(meaning)));
            } else {
                return Err(format!(
                    "the legend has `{item}`; write entries such as B=Ds (an action) or s=pair \
                     (hard, soft or pair)"
                ));
            }
        }
        Ok(legend)
    }

    /// Parses a cell in the table's row `row`. Returns `None` if it is not an action.
    pub fn entry(&self, cell: &str, row: usize) -> Option<ChartEntry> {
        let word = normalise(cell);
        let meaning = self.actions.iter().find(|(letter, _)| *letter == word);
        entry(meaning.map_or(&word, |(_, meaning)| meaning), row)
    }

    /// Returns the kind that the legend itself gives to `mark`.
    fn explained(&self, mark: &str) -> Option<HandKind> {
        self.kinds.iter().find(|(letter, _)| letter == mark).map(|&(_, kind)| kind)
    }

    /// Returns the kind that `mark`, the letters before or after a number, stands for.
    fn kind(&self, mark: &str) -> Option<HandKind> {
        let is_meant = |kind: &HandKind| mark == kind.name() || mark == &kind.name()[..1];
        self.explained(mark).or_else(|| HandKind::ALL.into_iter().find(is_meant))
    }

    /// Parses a row's label. A label that is only a number is of the kind `section`.
    pub fn label(&self, text: &str, section: HandKind) -> Result<HandLabel, &'static str> {
        let text = normalise(text);
        let label = match split_number(&text) {
            Some(("", number)) => numbered(section, number),
            Some((mark, 12)) if self.marks_soft_pair(mark) => Some(HandLabel::Row(pair_row(1))),
            // Charts use `s` both for "soft" and for "split". From 12 on it is read as a soft
            // total.
            Some((mark @ "s", ..=11)) if self.explained(mark).is_none() => {
                return Err(
                    "this may be a soft hand or a pair; say which in a legend, as in s=pair",
                );
            }
            Some((mark, number)) => self.kind(mark).and_then(|kind| numbered(kind, number)),
            None if section == HandKind::Pair => card(&text).map(pair_row).map(HandLabel::Row),
            None => None,
        };
        let by_cards = || self.named_pair(&text).or_else(|| two_cards(&text)).map(HandLabel::Row);
        label.or_else(by_cards).ok_or(FORMS)
    }

    /// Returns whether one letter of `mark` means "pair" and the other "soft", as in `12DS` for a
    /// pair of aces.
    fn marks_soft_pair(&self, mark: &str) -> bool {
        let Some((first, second)) = mark.split_at_checked(1) else { return false };
        let kinds = [self.kind(first), self.kind(second)];
        kinds.contains(&Some(HandKind::Pair)) && kinds.contains(&Some(HandKind::Soft))
    }

    /// Returns the row for a label such as `pA` or `pair ten`.
    fn named_pair(&self, text: &str) -> Option<usize> {
        let is_pair = |mark: &str| self.kind(mark) == Some(HandKind::Pair);
        cuts(text).find_map(|(mark, name)| card(name).filter(|_| is_pair(mark))).map(pair_row)
    }
}

/// Splits a label into its letters, which may be none, and its number. Either may come first.
fn split_number(text: &str) -> Option<(&str, u8)> {
    let digits = text.trim_matches(char::is_alphabetic);
    let mark = text.strip_suffix(digits).or_else(|| text.strip_prefix(digits))?;
    Some((mark, digits.parse().ok()?))
}

/// Returns the label for a hand of this kind and number, if there is such a hand.
fn numbered(kind: HandKind, number: u8) -> Option<HandLabel> {
    let total = |is_soft: bool| {
        let fits = |hand: Hand| hand.is_soft() == is_soft && hand.total() == number;
        (0..ROWS).find(|&row| fits(Hand::of_row(row))).map(HandLabel::Row)
    };
    match (kind, number) {
        (HandKind::Hard, 2..=3) => Some(HandLabel::TooSmall),
        (HandKind::Hard, _) => total(false),
        // A number this small is the card beside the ace, not the total.
        (HandKind::Soft, 2..=10) => Some(HandLabel::Row(Hand::of(1, number).row())),
        (HandKind::Soft, _) => total(true),
        (HandKind::Pair, 1..=20) => Some(HandLabel::NumberedPair(number)),
        (HandKind::Pair, _) => None,
    }
}

/// Returns the row for a label of two cards, such as `88` or `A7`.
fn two_cards(text: &str) -> Option<usize> {
    cuts(text).find_map(|(first, second)| match (card(first)?, card(second)?) {
        (first, second) if first == second => Some(pair_row(first)),
        // The ace must be written as a letter, or a total such as `17` would be read as ace and 7.
        (1, other) | (other, 1) if text.contains('a') => Some(Hand::of(1, other).row()),
        _ => None,
    })
}

/// Yields each way to cut `text` in two.
fn cuts(text: &str) -> impl Iterator<Item = (&str, &str)> {
    (1..text.len()).filter_map(|cut| text.split_at_checked(cut))
}

pub fn pair_row(card: u8) -> usize {
    ROWS + rank_place(card)
}

/// Converts `text` to lower case, and drops everything but letters and digits.
pub fn normalise(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Parses a card in lower case, and returns its value, with an ace as 1.
pub fn card(word: &str) -> Option<u8> {
    const NAMES: [&str; 10] =
        ["ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    let by_name = || (1..).zip(NAMES).find(|&(_, name)| name == word).map(|(value, _)| value);
    match word {
        "a" | "11" => Some(1),
        "t" | "j" | "q" | "k" | "jack" | "queen" | "king" => Some(10),
        _ => word.parse().ok().filter(|value| (1..=10).contains(value)).or_else(by_name),
    }
}

/// Parses a normalised cell in the table's row `row`. A surrender that names no alternative gets
/// the one that every basic strategy has for that hand.
fn entry(word: &str, row: usize) -> Option<ChartEntry> {
    let abbreviations = [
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
    let word =
        abbreviations.iter().fold(word.to_owned(), |word, (long, short)| word.replace(long, short));
    let is_pair = row >= ROWS;
    // Some charts write U or SU for surrender.
    let action = match word.replace('u', "r").as_str() {
        "d" => return Some(ChartEntry::BareDouble),
        "n" | "no" if is_pair => return Some(ChartEntry::ByTotal),
        "y" | "yes" if is_pair => TableAction::Split,
        "yn" if is_pair => TableAction::SplitOrHit,
        "sp" => TableAction::Split,
        "r" | "sr" if row == pair_row(8) => TableAction::SurrenderOrSplit,
        "r" | "sr" if hand_of(row).total() >= 17 => TableAction::SurrenderOrStand,
        "r" | "sr" => TableAction::SurrenderOrHit,
        word => {
            TableAction::ALL.into_iter().find(|action| action.name().eq_ignore_ascii_case(word))?
        }
    };
    Some(ChartEntry::Action(action))
}
