//! [`DecisionTable`], a blackjack strategy, which is what the solvers search for.
//!
//! A table has a row for each hand of the player, a column for each card or hand that the dealer
//! can show, and an action in each cell. The first `ROWS` rows are the hard and soft totals. If the
//! rules allow splitting, ten rows for the pairs follow. A card is its value from 1 (an ace) to 10.

use std::fmt;

use super::hand::{Hand, ROWS};
use super::rules::{Rules, card_at, rank_place};

/// The content of a cell: the preferred play, and what to do where the rules do not allow it. The
/// order matters, because `hits` relies on the hitting actions having odd numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum TableAction {
    Stand,
    Hit,
    DoubleOrStand,
    DoubleOrHit,
    SurrenderOrStand,
    SurrenderOrHit,
    /// Split if allowed, and otherwise play the pair as its total.
    Split,
    /// Split if a split hand may double, and otherwise hit.
    SplitOrHit,
    SurrenderOrSplit,
}

/// What the player really does with a hand, once an action has been checked against the rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlayerMove {
    Stand,
    Hit,
    Double,
    Surrender,
    Split,
}

impl TableAction {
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

    /// Returns the action as charts write it.
    pub fn name(self) -> &'static str {
        ["S", "H", "Ds", "Dh", "Rs", "Rh", "P", "Ph", "Rp"][self as usize]
    }

    /// Returns the letter for the action in the `solution` column of the results.
    pub fn letter(self) -> char {
        ['S', 'H', 'd', 'D', 'r', 'R', 'P', 'p', 'Q'][self as usize]
    }

    /// Returns whether the action hits when only hitting and standing are allowed.
    #[inline]
    pub fn hits(self) -> bool {
        self as u8 & 1 == 1
    }

    pub fn splits(self) -> bool {
        matches!(self, Self::Split | Self::SplitOrHit | Self::SurrenderOrSplit)
    }

    /// Returns the actions that a search may choose in `row`, with standing and hitting first. It
    /// leaves out those that have the same effect as another.
    pub fn legal(rules: &Rules, row: usize) -> Vec<Self> {
        let is_pair = row >= ROWS;
        let is_legal = |action: &Self| match action {
            Self::Stand | Self::Hit => true,
            Self::DoubleOrStand | Self::DoubleOrHit => rules.may_double(hand_of(row), false),
            Self::SurrenderOrStand | Self::SurrenderOrHit => rules.surrender,
            Self::Split => is_pair,
            // Under any given rules, this is the same as either `Split` or `Hit`.
            Self::SplitOrHit => false,
            Self::SurrenderOrSplit => is_pair && rules.surrender,
        };
        Self::ALL.into_iter().filter(is_legal).collect()
    }
}

impl PlayerMove {
    /// Lists the moves for a hand in `row` that has not been split. A hand that is past its first
    /// two cards can only hit or stand.
    pub fn offered(rules: &Rules, row: usize, has_two_cards: bool) -> Vec<Self> {
        let mut moves = vec![Self::Stand, Self::Hit];
        if has_two_cards {
            moves.extend(rules.may_double(hand_of(row), false).then_some(Self::Double));
            moves.extend(rules.surrender.then_some(Self::Surrender));
            moves.extend((row >= ROWS).then_some(Self::Split));
        }
        moves
    }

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

/// Returns the hand of any row, including the rows of pairs.
pub fn hand_of(row: usize) -> Hand {
    row.checked_sub(ROWS)
        .map_or_else(|| Hand::of_row(row), |place| Hand::of(card_at(place), card_at(place)))
}

/// Returns the row for a hand of two cards: the pair's row if there is one, or else the total's.
#[inline]
pub fn first_row(rules: &Rules, [first, second]: [u8; 2]) -> usize {
    if first == second && rules.split_hands > 1 {
        ROWS + rank_place(first)
    } else {
        Hand::of(first, second).row()
    }
}

/// Returns the move for a hand of two cards. `hands` is the number of hands that the player has,
/// which is more than one after a split. `action` reads a row of the round's column.
#[inline]
pub fn first_move(
    rules: &Rules,
    cards: [u8; 2],
    hands: u8,
    action: &mut impl FnMut(usize) -> TableAction,
) -> PlayerMove {
    let (hand, may_surrender) = (Hand::of(cards[0], cards[1]), rules.surrender && hands == 1);
    let mut preferred = action(first_row(rules, cards));
    preferred = match preferred {
        TableAction::SurrenderOrSplit if may_surrender => return PlayerMove::Surrender,
        TableAction::SplitOrHit if !rules.double_after_split => TableAction::Hit,
        _ if preferred.splits() && rules.may_split(cards[0], hands) => return PlayerMove::Split,
        // The pair may not be split, so it is played as its total.
        _ if preferred.splits() => action(hand.row()),
        _ => preferred,
    };
    match preferred {
        // A split ace gets only one card, unless the rules let it hit.
        _ if hands > 1 && cards[0] == 1 && !rules.hit_split_aces => PlayerMove::Stand,
        TableAction::DoubleOrHit | TableAction::DoubleOrStand
            if rules.may_double(hand, hands > 1) =>
        {
            PlayerMove::Double
        }
        TableAction::SurrenderOrHit | TableAction::SurrenderOrStand if may_surrender => {
            PlayerMove::Surrender
        }
        _ if preferred.hits() => PlayerMove::Hit,
        _ => PlayerMove::Stand,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct DecisionTable {
    /// The number of rows.
    pub(super) rows: usize,
    /// All cells, column after column.
    pub(super) actions: Vec<TableAction>,
}

impl DecisionTable {
    /// Makes a table by calling `action` with each column and row.
    pub(super) fn from_fn(
        rules: &Rules,
        mut action: impl FnMut(usize, usize) -> TableAction,
    ) -> Self {
        let rows = rules.rows();
        Self {
            rows,
            actions: (0..rules.columns() * rows)
                .map(|cell| action(cell / rows, cell % rows))
                .collect(),
        }
    }

    /// Makes a table that hits the hands for which `hits` is true and stands on the others,
    /// whatever the dealer shows.
    pub(super) fn hitting(rules: &Rules, hits: impl Fn(Hand) -> bool) -> Self {
        Self::from_fn(
            rules,
            |_, row| if hits(hand_of(row)) { TableAction::Hit } else { TableAction::Stand },
        )
    }

    #[inline]
    pub(super) fn column(&self, column: usize) -> &[TableAction] {
        &self.actions[column * self.rows..][..self.rows]
    }

    /// Yields each column with its index.
    pub(super) fn columns(&self) -> impl Iterator<Item = (usize, &[TableAction])> {
        self.actions.chunks(self.rows).enumerate()
    }

    pub(super) fn column_mut(&mut self, column: usize) -> &mut [TableAction] {
        &mut self.actions[column * self.rows..][..self.rows]
    }

    /// Reads what `Display` writes.
    pub(super) fn parse(rules: &Rules, text: &str) -> Option<Self> {
        let action = |letter| TableAction::ALL.into_iter().find(|action| action.letter() == letter);
        let actions: Vec<TableAction> =
            text.chars().filter(|&letter| letter != ' ').map(action).collect::<Option<_>>()?;
        (actions.len() == rules.columns() * rules.rows())
            .then_some(Self { rows: rules.rows(), actions })
    }
}

/// Writes a word for each column, with a letter for each row.
impl fmt::Display for DecisionTable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |column: &[TableAction]| column.iter().map(|action| action.letter()).collect();
        out.write_str(&self.actions.chunks(self.rows).map(word).collect::<Vec<String>>().join(" "))
    }
}
