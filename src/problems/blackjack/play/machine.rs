//! Compiles blackjack rules and a strategy into a state machine, whose lookup tables play a round
//! without a branch. The simulator tries it first for every round.
//!
//! A *seat* is the dealer or the player. A `Deal` holds six cards in advance for each seat of 64
//! rounds, and a *lane* is one of those rounds. A round's payoff is returned as a one-byte *code*
//! (see `tally::code`). Splits, and hands that need more cards, are left to `round::play`.

use crate::problems::blackjack::cards::{DEALER, Deal, PLAYER};
use crate::problems::blackjack::exact::two_cards;
use crate::problems::blackjack::hand::{Hand, ROWS};
use crate::problems::blackjack::rules::{DEALER_NATURAL, Payoff, Rules};
use crate::problems::blackjack::table::{DecisionTable, PlayerMove, first_move};
use crate::problems::blackjack::tally::code;

/// The code of a round that the machine cannot finish.
pub const UNFINISHED: u8 = u8::MAX;

// The states of a seat. `STOOD` and `DOUBLED` are finished, and have the total added (zero for a
// bust). `HITTING` and `DOUBLING` wait for a card, and have the hand's row added.
const STOOD: u8 = 0;
const DOUBLED: u8 = 24;
const HITTING: u8 = 48;
const DOUBLING: u8 = 80;
const NATURAL: u8 = STOOD + DEALER_NATURAL;
const SURRENDERED: u8 = 120;
const SPLIT: u8 = 121;
const STATES: usize = 128;

/// The transitions of one seat.
struct Seat {
    /// The state after the first two cards, indexed by `pair`.
    first: [u8; 256],
    /// The next state, by state and card. A finished state ignores further cards.
    next: [[u8; 16]; STATES],
}

impl Seat {
    fn new(first: impl Fn([u8; 2]) -> u8, hits: impl Fn(Hand) -> bool) -> Self {
        let mut seat =
            Self { first: [0; 256], next: std::array::from_fn(|state| [state as u8; 16]) };
        two_cards().for_each(|cards| seat.first[pair(cards)] = first(cards));
        for (row, card) in (0..ROWS).flat_map(|row| (1..=10).map(move |card| (row, card))) {
            let hand = Hand::of_row(row).with(card);
            seat.next[usize::from(HITTING) + row][usize::from(card)] =
                state(hand, !hand.is_bust() && hits(hand));
            seat.next[usize::from(DOUBLING) + row][usize::from(card)] = DOUBLED + hand.result();
        }
        seat
    }

    /// Feeds all of a seat's cards through the transitions, and returns the final state.
    #[inline(always)]
    fn play(&self, deal: &Deal, seat: usize, lane: usize) -> usize {
        let mut state = self.first[pair([deal[seat][0][lane], deal[seat][1][lane]])];
        for cards in &deal[seat][2..] {
            // The remainders change nothing, but let the compiler drop the bounds checks.
            state = self.next[usize::from(state) % STATES][usize::from(cards[lane]) % 16];
        }
        usize::from(state) % STATES
    }
}

/// Packs two cards into one index.
#[inline(always)]
fn pair([first, second]: [u8; 2]) -> usize {
    usize::from(first << 4 | second)
}

fn state(hand: Hand, hits: bool) -> u8 {
    if hits { HITTING + hand.row() as u8 } else { STOOD + hand.result() }
}

pub struct RoundMachine {
    dealer: Seat,
    /// The strategy's column for the dealer's first two cards, indexed by `pair`.
    columns: [u8; 256],
    /// The player's transitions in each column.
    players: Vec<Seat>,
    /// The payoff's code, by the dealer's final state and the player's.
    codes: Box<[[u8; STATES]; STATES]>,
}

impl RoundMachine {
    pub fn new(rules: &Rules, table: &DecisionTable) -> Self {
        let dealer_first = |[up, hole]: [u8; 2]| match rules.is_natural(up, hole) {
            true => NATURAL,
            false => state(Hand::of(up, hole), rules.dealer_draws(Hand::of(up, hole))),
        };
        let player = |column: usize| {
            let actions = table.column(column);
            let first = |cards @ [a, b]: [u8; 2]| match first_move(rules, cards, 1, &mut |row| {
                actions[row]
            }) {
                _ if rules.is_natural(a, b) => NATURAL,
                PlayerMove::Double => DOUBLING + Hand::of(a, b).row() as u8,
                PlayerMove::Surrender => SURRENDERED,
                PlayerMove::Split => SPLIT,
                choice => state(Hand::of(a, b), choice == PlayerMove::Hit),
            };
            Seat::new(first, |hand| actions[hand.row()].hits())
        };
        let settle = |dealer: u8, player: u8| match player {
            // A dealer's state above `NATURAL` still waits for a card.
            _ if dealer > NATURAL => UNFINISHED,
            // `STOOD` is zero, so a finished dealer's state is also the result. Payoffs are in half
            // stakes.
            NATURAL => code(rules.settle_natural(dealer)),
            _ if dealer == NATURAL && rules.natural_is_shown => code(Payoff::Halves(-2)),
            SURRENDERED => code(Payoff::Halves(-1)),
            ..DOUBLED => code(Payoff::Halves(2 * rules.settle(player, dealer))),
            DOUBLED..HITTING => code(Payoff::Halves(4 * rules.settle(player - DOUBLED, dealer))),
            _ => UNFINISHED,
        };
        let mut columns = [0; 256];
        two_cards().for_each(|cards| columns[pair(cards)] = rules.column(cards[0], cards[1]) as u8);
        Self {
            dealer: Seat::new(dealer_first, |hand| rules.dealer_draws(hand)),
            columns,
            players: (0..rules.columns()).map(player).collect(),
            codes: Box::new(std::array::from_fn(|dealer| {
                std::array::from_fn(|player| settle(dealer as u8, player as u8))
            })),
        }
    }

    /// Plays one round, and returns the code of its payoff or `UNFINISHED`.
    #[inline(always)]
    pub fn play(&self, deal: &Deal, lane: usize) -> u8 {
        let column = self.columns[pair([deal[DEALER][0][lane], deal[DEALER][1][lane]])];
        self.codes[self.dealer.play(deal, DEALER, lane)]
            [self.players[usize::from(column)].play(deal, PLAYER, lane)]
    }
}
