//! A strategy: an action for each of the player's hands against what the dealer shows.

use std::fmt;

use super::hand::{Hand, ROWS};
use super::rules::{Rules, card_at, rank_place};

/// A wish, and what to do where the rules do not grant it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Action {
    Stand,
    Hit,
    DoubleOrStand,
    DoubleOrHit,
    SurrenderOrStand,
    SurrenderOrHit,
    /// Else the pair plays as its total.
    Split,
    /// Only where a split hand may double.
    SplitOrHit,
    SurrenderOrSplit,
}

/// What a hand of two cards does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Stand,
    Hit,
    Double,
    Surrender,
    Split,
}

impl Action {
    pub const ALL: [Self; 9] = [
        Self::Stand,
        Self::Hit,
        Self::DoubleOrStand,
        Self::DoubleOrHit,
        Self::SurrenderOrStand,
        Self::SurrenderOrHit,
        Self::Split,
        Self::SplitOrHit,
        Self::SurrenderOrSplit,
    ];

    /// As a chart has it.
    pub fn name(self) -> &'static str {
        ["S", "H", "Ds", "Dh", "Rs", "Rh", "P", "Ph", "Rp"][self as usize]
    }

    /// As the `solution` column has it.
    pub fn letter(self) -> char {
        ['S', 'H', 'd', 'D', 'r', 'R', 'P', 'p', 'Q'][self as usize]
    }

    /// Whether it hits where only hitting and standing are left.
    #[inline]
    pub fn hits(self) -> bool {
        self as u8 & 1 == 1
    }

    pub fn splits(self) -> bool {
        matches!(self, Self::Split | Self::SplitOrHit | Self::SurrenderOrSplit)
    }

    /// The actions that differ in effect in `row`, standing and hitting first.
    pub fn legal(rules: &Rules, row: usize) -> Vec<Self> {
        let is_pair = row >= ROWS;
        let is_legal = |action: &Self| match action {
            Self::Stand | Self::Hit => true,
            Self::DoubleOrStand | Self::DoubleOrHit => rules.may_double(hand_of(row), false),
            Self::SurrenderOrStand | Self::SurrenderOrHit => rules.surrender,
            Self::Split => is_pair,
            // Under given rules it is one of the two.
            Self::SplitOrHit => false,
            Self::SurrenderOrSplit => is_pair && rules.surrender,
        };
        Self::ALL.into_iter().filter(is_legal).collect()
    }
}

impl Move {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stand => "stand",
            Self::Hit => "hit",
            Self::Double => "double",
            Self::Surrender => "surrender",
            Self::Split => "split",
        }
    }
}

/// The hand of any row, pairs included.
pub fn hand_of(row: usize) -> Hand {
    row.checked_sub(ROWS)
        .map_or_else(|| Hand::of_row(row), |place| Hand::of(card_at(place), card_at(place)))
}

/// The row that first decides for two cards.
#[inline]
pub fn first_row(rules: &Rules, [first, second]: [u8; 2]) -> usize {
    if first == second && rules.split_hands > 1 {
        ROWS + rank_place(first)
    } else {
        Hand::of(first, second).row()
    }
}

/// The move for two cards when the player has `hands` hands. `action` reads a row of the column.
#[inline]
pub fn first_move(
    rules: &Rules,
    cards: [u8; 2],
    hands: u8,
    action: &mut impl FnMut(usize) -> Action,
) -> Move {
    let (hand, may_surrender) = (Hand::of(cards[0], cards[1]), rules.surrender && hands == 1);
    let mut wish = action(first_row(rules, cards));
    wish = match wish {
        Action::SurrenderOrSplit if may_surrender => return Move::Surrender,
        Action::SplitOrHit if !rules.double_after_split => Action::Hit,
        _ if wish.splits() && rules.may_split(cards[0], hands) => return Move::Split,
        _ if wish.splits() => action(hand.row()),
        _ => wish,
    };
    match wish {
        _ if hands > 1 && cards[0] == 1 && !rules.hit_split_aces => Move::Stand,
        Action::DoubleOrHit | Action::DoubleOrStand if rules.may_double(hand, hands > 1) => {
            Move::Double
        }
        Action::SurrenderOrHit | Action::SurrenderOrStand if may_surrender => Move::Surrender,
        _ if wish.hits() => Move::Hit,
        _ => Move::Stand,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(super) rows: usize,
    /// Column after column.
    pub(super) actions: Vec<Action>,
}

impl Table {
    pub(super) fn from_fn(rules: &Rules, mut action: impl FnMut(usize, usize) -> Action) -> Self {
        let rows = rules.rows();
        Self {
            rows,
            actions: (0..rules.columns() * rows)
                .map(|cell| action(cell / rows, cell % rows))
                .collect(),
        }
    }

    /// A table that only hits or stands, whatever the dealer shows.
    pub(super) fn hitting(rules: &Rules, hits: impl Fn(Hand) -> bool) -> Self {
        Self::from_fn(rules, |_, row| if hits(hand_of(row)) { Action::Hit } else { Action::Stand })
    }

    #[inline]
    pub(super) fn column(&self, column: usize) -> &[Action] {
        &self.actions[column * self.rows..][..self.rows]
    }

    pub(super) fn column_mut(&mut self, column: usize) -> &mut [Action] {
        &mut self.actions[column * self.rows..][..self.rows]
    }

    /// Reads what `Display` writes.
    pub(super) fn parse(rules: &Rules, text: &str) -> Option<Self> {
        let action = |letter| Action::ALL.into_iter().find(|action| action.letter() == letter);
        let actions: Vec<Action> =
            text.chars().filter(|&letter| letter != ' ').map(action).collect::<Option<_>>()?;
        (actions.len() == rules.columns() * rules.rows())
            .then_some(Self { rows: rules.rows(), actions })
    }
}

/// A word for each column, with a letter for each row.
impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |column: &[Action]| column.iter().map(|action| action.letter()).collect();
        out.write_str(&self.actions.chunks(self.rows).map(word).collect::<Vec<String>>().join(" "))
    }
}
