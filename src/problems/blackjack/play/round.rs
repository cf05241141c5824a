//! Plays one round of blackjack step by step, under any rules. This is the reference that the
//! faster simulators must agree with, and they fall back on it.
//!
//! A card is its value from 1 (an ace) to 10. A strategy table has a column for what the dealer
//! shows and a row for the player's hand. `Payoff::Halves` counts half stakes.

use crate::problems::blackjack::cards::{DEALER, PLAYER};
use crate::problems::blackjack::hand::Hand;
use crate::problems::blackjack::rules::{DEALER_NATURAL, Payoff, Rules};
use crate::problems::blackjack::table::{PlayerMove, TableAction, first_move};

/// Plays a round and returns what it pays. `draw` gives the next card for a seat (`DEALER` or
/// `PLAYER`), and `action` reads the table by column and row.
pub fn play(
    rules: &Rules,
    mut draw: impl FnMut(usize) -> u8,
    mut action: impl FnMut(usize, usize) -> TableAction,
) -> Payoff {
    let [up, hole, first, second] = [DEALER, DEALER, PLAYER, PLAYER].map(&mut draw);
    let dealer_natural = rules.is_natural(up, hole);
    if rules.is_natural(first, second) {
        // Only a dealer's natural matters here, so zero stands for any other result.
        return rules.settle_natural(if dealer_natural { DEALER_NATURAL } else { 0 });
    } else if dealer_natural && rules.natural_is_shown {
        return Payoff::Halves(-2);
    }
    let column = rules.column(up, hole);
    let mut action = |row| action(column, row);
    // The total (zero for a bust) and the stakes of each finished hand. Splitting makes at most
    // four, and an unused entry has no stakes.
    let mut finished = [(0, 0); 4];
    // A split adds a hand. Each split hand keeps one card of the pair, and draws its second card
    // when its turn comes.
    let (mut hands, mut played, mut cards) = (1, 0, [first, second]);
    while played < hands {
        let mut hand = Hand::of(cards[0], cards[1]);
        let choice = first_move(rules, cards, hands, &mut action);
        // A double takes exactly one card.
        let mut hits = matches!(choice, PlayerMove::Hit | PlayerMove::Double);
        while hits {
            hand = hand.with(draw(PLAYER));
            hits = choice == PlayerMove::Hit && !hand.is_bust() && action(hand.row()).hits();
        }
        match choice {
            PlayerMove::Surrender => return Payoff::Halves(-1),
            PlayerMove::Split => hands += 1,
            _ => {
                finished[usize::from(played)] =
                    (hand.result(), if choice == PlayerMove::Double { 2 } else { 1 });
                played += 1;
            }
        }
        if played < hands {
            cards = [first, draw(PLAYER)];
        }
    }
    let mut dealer = Hand::of(up, hole);
    let is_any_unbusted = finished.iter().any(|hand| hand.0 > 0);
    while is_any_unbusted && rules.dealer_draws(dealer) {
        dealer = dealer.with(draw(DEALER));
    }
    let result = if dealer_natural { DEALER_NATURAL } else { dealer.result() };
    Payoff::Halves(
        finished.iter().map(|&(total, stakes)| 2 * stakes * rules.settle(total, result)).sum(),
    )
}
