//! What a blackjack player gains by standing on each hand against one card, or one pair of cards,
//! that the dealer shows. Nothing here depends on a strategy, so it is computed once for a game.

use super::cards::{CardSet, Unseen};
use super::dealer::Dealer;
use super::hands::HeldCards;
use super::splits::{Splits, Term};
use crate::problems::blackjack::exact::{DealerOdds, RESULTS};
use crate::problems::blackjack::rules::Rules;

/// The worth of standing on each hand, in the order of all hands. Both numbers include the chance
/// that the hand's cards are dealt in one given order, so those of different hands can be added.
pub struct HandWeights {
    /// The stakes that come back to the player: 2 for a win, 1 for a push and 0 for a loss. A bust
    /// is then worth zero, and needs no entry.
    pub returned: Vec<f64>,
    /// The chance that the hand gets played, which means that no dealer's natural ends the round.
    /// Of split hands, only those with two cards have an entry.
    pub played: Vec<f64>,
}

/// One card or pair of cards that the dealer can show.
pub struct DealerStart {
    pub shown: CardSet,
    /// The column of a strategy's table that decides against these cards.
    pub column: usize,
    pub chance: f64,
    pub unseen: Unseen,
    /// For each hand: the ev and the chance of a win by standing, given that it has been dealt.
    pub standing: Vec<[f64; 2]>,
    pub unsplit: HandWeights,
    /// For each pair from aces to tens, and each kind of second card: the weights of the hands that
    /// come from splitting that pair. They include the chance of the pair, and count all its hands.
    pub split: Vec<Vec<HandWeights>>,
}

impl DealerStart {
    /// Evaluates the start in which the dealer shows `cards`.
    pub fn new(rules: &Rules, hands: &[HeldCards], splits: &Splits, cards: &[u8]) -> Self {
        let shown = CardSet::of(cards);
        let mut chance = shown.orders();
        for (dealt, &card) in cards.iter().enumerate() {
            let full_shoe = Unseen::new(rules.decks, CardSet::default());
            chance *= full_shoe.chance_after(&CardSet::of(&cards[..dealt]), card);
        }
        let unseen = Unseen::new(rules.decks, shown);
        let odds = Dealer::new(rules, shown).odds(&unseen, &splits.removed);
        let chances: Vec<f64> = splits.removed.iter().map(|set| unseen.chance_of(set)).collect();
        let returns: [DealerOdds; 22] = std::array::from_fn(|total| {
            RESULTS.map(|dealer| f64::from(1 + rules.settle(total as u8, dealer)))
        });
        let weigh = |terms: &[Term], decided: usize| {
            let mut weights =
                HandWeights { returned: vec![0.0; hands.len()], played: vec![0.0; decided] };
            for term in terms {
                let (odds, weight) =
                    (&odds[term.removed], term.coefficient * chances[term.removed]);
                let returns = &returns[usize::from(hands[term.hand].hand.total())];
                let returned: f64 = odds.iter().zip(returns).map(|(a, b)| a * b).sum();
                weights.returned[term.hand] += weight * returned;
                if let Some(played) = weights.played.get_mut(term.hand) {
                    *played += weight * (1.0 - ended_by_natural(rules, odds));
                }
            }
            weights
        };
        let short_hands = hands.partition_point(|hand| hand.size <= 2);
        let weigh_pair =
            |kinds: &Vec<Vec<Term>>| kinds.iter().map(|terms| weigh(terms, short_hands)).collect();
        let alone = |hand| Term { hand, removed: hand, coefficient: 1.0 };
        Self {
            shown,
            column: rules.column(cards[0], cards[cards.len() - 1]),
            chance,
            standing: hands
                .iter()
                .zip(&odds)
                .map(|(hand, odds)| stand(rules, hand, odds))
                .collect(),
            unsplit: weigh(&Vec::from_iter((0..hands.len()).map(alone)), hands.len()),
            split: splits.terms.iter().map(weigh_pair).collect(),
            unseen,
        }
    }
}

/// Returns the chance that the dealer has a natural which ends the round before the player acts.
fn ended_by_natural(rules: &Rules, &[.., natural]: &DealerOdds) -> f64 {
    if rules.natural_is_shown { natural } else { 0.0 }
}

/// Returns the ev and the chance of a win if the player stands on `held`.
fn stand(rules: &Rules, held: &HeldCards, odds: &DealerOdds) -> [f64; 2] {
    RESULTS.iter().zip(odds).fold([0.0; 2], |[ev, wins], (&dealer, chance)| {
        let stakes = match held.is_natural {
            true => rules.units(rules.settle_natural(dealer)),
            false => f64::from(rules.settle(held.hand.total(), dealer)),
        };
        [ev + chance * stakes, wins + chance * f64::from(stakes > 0.0)]
    })
}
