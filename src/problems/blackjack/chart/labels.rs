//! The many ways in which people write hands and actions.

use crate::problems::blackjack::hand::{Hand, ROWS};
use crate::problems::blackjack::rules::rank_place;
use crate::problems::blackjack::table::{Action, hand_of};

const FORMS: &str = "write a hand such as hard 16, soft 18 or pair 8 (a legend can say what a \
                     letter before or after the number means, as in n=hard or D=pair)";

/// The three parts of a chart.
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

    /// The kind that a heading or a file's name speaks of, if it is just one.
    pub fn mentioned_in(text: &str) -> Option<Self> {
        let text = squeeze(text);
        let is_mentioned = |kind: &Self| {
            text.contains(kind.name()) || *kind == Self::Pair && text.contains("split")
        };
        let mut kinds = Self::ALL.into_iter().filter(is_mentioned);
        kinds.next().filter(|_| kinds.next().is_none())
    }
}

/// What the label of a row says.
#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    Row(usize),
    /// A pair by one number. Only the other labels can tell whether that is a card or a total.
    NumberedPair(u8),
    /// A total that no two cards have.
    TooSmall,
}

/// How a chart numbers its pairs.
#[derive(Clone, Copy)]
pub enum PairNumbers {
    Cards,
    Totals,
}

impl PairNumbers {
    pub fn of(mut labels: impl Iterator<Item = Label>) -> Self {
        let is_no_card = |label| matches!(label, Label::NumberedPair(12..));
        if labels.any(is_no_card) { Self::Totals } else { Self::Cards }
    }
}

impl Label {
    /// `None` for a total that is too small.
    pub fn row(self, numbers: PairNumbers) -> Result<Option<usize>, &'static str> {
        match (self, numbers) {
            (Self::Row(row), _) => Ok(Some(row)),
            (Self::TooSmall, _) => Ok(None),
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
pub enum Entry {
    Action(Action),
    /// A double, without a word on what to do where that is not allowed.
    BareDouble,
    /// The pair is not split, and so is played as its total.
    ByTotal,
}

/// What the user says private letters mean.
#[derive(Default)]
pub struct Legend {
    actions: Vec<(String, String)>,
    kinds: Vec<(String, HandKind)>,
}

impl Legend {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut legend = Self::default();
        for item in text.split([' ', ',']).filter(|item| !item.is_empty()) {
            let (letter, meaning) = item.split_once('=').unwrap_or((item, ""));
            if let Some(kind) = HandKind::ALL.into_iter().find(|kind| kind.name() == meaning) {
                legend.kinds.push((squeeze(letter), kind));
            } else if entry(&squeeze(meaning), ROWS).is_some() {
                legend.actions.push((squeeze(letter), squeeze(meaning)));
            } else {
                return Err(format!(
                    "the legend has `{item}`; write entries such as B=Ds (an action) or s=pair \
                     (hard, soft or pair)"
                ));
            }
        }
        Ok(legend)
    }

    pub fn entry(&self, cell: &str, row: usize) -> Option<Entry> {
        let word = squeeze(cell);
        let meaning = self.actions.iter().find(|(letter, _)| *letter == word);
        entry(meaning.map_or(&word, |(_, meaning)| meaning), row)
    }

    fn explained(&self, mark: &str) -> Option<HandKind> {
        self.kinds.iter().find(|(letter, _)| letter == mark).map(|&(_, kind)| kind)
    }

    /// The kind that letters before or after a number stand for.
    fn kind(&self, mark: &str) -> Option<HandKind> {
        let is_meant = |kind: &HandKind| mark == kind.name() || mark == &kind.name()[..1];
        self.explained(mark).or_else(|| HandKind::ALL.into_iter().find(is_meant))
    }

    /// `section` is the kind of a label that is only a number.
    pub fn label(&self, text: &str, section: HandKind) -> Result<Label, &'static str> {
        let text = squeeze(text);
        let label = match split_number(&text) {
            Some(("", number)) => numbered(section, number),
            Some((mark, 12)) if self.marks_soft_pair(mark) => Some(Label::Row(pair_row(1))),
            Some((mark @ "s", ..=11)) if self.explained(mark).is_none() => {
                return Err(
                    "this may be a soft hand or a pair; say which in a legend, as in s=pair",
                );
            }
            Some((mark, number)) => self.kind(mark).and_then(|kind| numbered(kind, number)),
            None if section == HandKind::Pair => card(&text).map(pair_row).map(Label::Row),
            None => None,
        };
        let by_cards = || self.named_pair(&text).or_else(|| two_cards(&text)).map(Label::Row);
        label.or_else(by_cards).ok_or(FORMS)
    }

    /// As in `12DS`, where one letter says "pair" and the other "soft".
    fn marks_soft_pair(&self, mark: &str) -> bool {
        let Some((first, second)) = mark.split_at_checked(1) else { return false };
        let kinds = [self.kind(first), self.kind(second)];
        kinds.contains(&Some(HandKind::Pair)) && kinds.contains(&Some(HandKind::Soft))
    }

    /// As in `pA` or `pair ten`.
    fn named_pair(&self, text: &str) -> Option<usize> {
        let is_pair = |mark: &str| self.kind(mark) == Some(HandKind::Pair);
        cuts(text).find_map(|(mark, name)| card(name).filter(|_| is_pair(mark))).map(pair_row)
    }
}

/// The letters and the number of a label that has both, in either order.
fn split_number(text: &str) -> Option<(&str, u8)> {
    let digits = text.trim_matches(char::is_alphabetic);
    let mark = text.strip_suffix(digits).or_else(|| text.strip_prefix(digits))?;
    Some((mark, digits.parse().ok()?))
}

fn numbered(kind: HandKind, number: u8) -> Option<Label> {
    let total = |is_soft: bool| {
        let fits = |hand: Hand| hand.is_soft() == is_soft && hand.total() == number;
        (0..ROWS).find(|&row| fits(Hand::of_row(row))).map(Label::Row)
    };
    match (kind, number) {
        (HandKind::Hard, 2..=3) => Some(Label::TooSmall),
        (HandKind::Hard, _) => total(false),
        // The card beside the ace.
        (HandKind::Soft, 2..=10) => Some(Label::Row(Hand::of(1, number).row())),
        (HandKind::Soft, _) => total(true),
        (HandKind::Pair, 1..=20) => Some(Label::NumberedPair(number)),
        (HandKind::Pair, _) => None,
    }
}

/// As in `88` or `A7`.
fn two_cards(text: &str) -> Option<usize> {
    cuts(text).find_map(|(first, second)| match (card(first)?, card(second)?) {
        (first, second) if first == second => Some(pair_row(first)),
        (1, other) | (other, 1) if text.contains('a') => Some(Hand::of(1, other).row()),
        _ => None,
    })
}

/// Each way to cut `text` in two.
fn cuts(text: &str) -> impl Iterator<Item = (&str, &str)> {
    (1..text.len()).filter_map(|cut| text.split_at_checked(cut))
}

pub fn pair_row(card: u8) -> usize {
    ROWS + rank_place(card)
}

/// In lower case, without anything but letters and digits.
pub fn squeeze(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The value of a card, an ace as 1.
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

/// A bare surrender falls back on what every basic strategy does with that hand.
fn entry(word: &str, row: usize) -> Option<Entry> {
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
    let is_pair = row >= ROWS;
    let action = match word.replace('u', "r").as_str() {
        "d" => return Some(Entry::BareDouble),
        "n" | "no" if is_pair => return Some(Entry::ByTotal),
        "y" | "yes" if is_pair => Action::Split,
        "yn" if is_pair => Action::SplitOrHit,
        "sp" => Action::Split,
        "r" | "sr" if row == pair_row(8) => Action::SurrenderOrSplit,
        "r" | "sr" if hand_of(row).total() >= 17 => Action::SurrenderOrStand,
        "r" | "sr" => Action::SurrenderOrHit,
        word => Action::ALL.into_iter().find(|action| action.name().eq_ignore_ascii_case(word))?,
    };
    Some(Entry::Action(action))
}
