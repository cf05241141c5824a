//! One round by the plain rules.

use crate::problems::blackjack::cards::{DEALER, PLAYER};
use crate::problems::blackjack::hand::Hand;
use crate::problems::blackjack::rules::{DEALER_NATURAL, Payoff, Rules};
use crate::problems::blackjack::table::{Action, Move, first_move};

/// `draw` gives a seat's next card, and `action` reads the table by column and row.
pub fn play(
    rules: &Rules,
    mut draw: impl FnMut(usize) -> u8,
    mut action: impl FnMut(usize, usize) -> Action,
) -> Payoff {
    let [up, hole, first, second] = [DEALER, DEALER, PLAYER, PLAYER].map(&mut draw);
    let dealer_natural = rules.is_natural(up, hole);
    if rules.is_natural(first, second) {
        return rules.settle_natural(if dealer_natural { DEALER_NATURAL } else { 0 });
    } else if dealer_natural && rules.natural_is_shown {
        return Payoff::Halves(-2);
    }
    let column = rules.column(up, hole);
    let mut action = |row| action(column, row);
    // The total and the stakes of each finished hand.
    let mut finished = [(0, 0); 4];
    let (mut hands, mut played, mut cards) = (1, 0, [first, second]);
    while played < hands {
        let mut hand = Hand::of(cards[0], cards[1]);
        let choice = first_move(rules, cards, hands, &mut action);
        let mut hits = matches!(choice, Move::Hit | Move::Double);
        while hits {
            hand = hand.with(draw(PLAYER));
            hits = choice == Move::Hit && !hand.is_bust() && action(hand.row()).hits();
        }
        match choice {
            Move::Surrender => return Payoff::Halves(-1),
            Move::Split => hands += 1,
            _ => {
                finished[usize::from(played)] =
                    (hand.result(), if choice == Move::Double { 2 } else { 1 });
                played += 1;
            }
        }
        if played < hands {
            cards = [first, draw(PLAYER)];
        }
    }
    let mut dealer = Hand::of(up, hole);
    let contested = finished.iter().any(|hand| hand.0 > 0);
    while contested && rules.dealer_draws(dealer) {
        dealer = dealer.with(draw(DEALER));
    }
    let result = if dealer_natural { DEALER_NATURAL } else { dealer.result() };
    Payoff::Halves(
        finished.iter().map(|&(total, stakes)| 2 * stakes * rules.settle(total, result)).sum(),
    )
}
