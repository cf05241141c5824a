//! Sets of blackjack cards in which the order does not matter, and the chance of dealing them from
//! a finite shoe. A card is its value from 1 (an ace) to 10.

use crate::problems::blackjack::hand::Hand;

/// The number of cards of each value, from the ace to the ten.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CardSet(pub [u8; 10]);

impl CardSet {
    pub fn of(cards: &[u8]) -> Self {
        cards.iter().fold(Self::default(), |set, &card| set.with(card, 1))
    }

    pub fn shoe(decks: u8) -> Self {
        // A deck has four cards of each value, but sixteen that are worth ten.
        Self([4, 4, 4, 4, 4, 4, 4, 4, 4, 16].map(|count| count * decks))
    }

    /// Returns the set with `copies` more of `card`.
    pub fn with(mut self, card: u8, copies: u8) -> Self {
        self.0[usize::from(card) - 1] += copies;
        self
    }

    pub fn count(&self, card: u8) -> u8 {
        self.0[usize::from(card) - 1]
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|&count| usize::from(count)).sum()
    }

    /// Yields the cards in rising order.
    pub fn cards(self) -> impl Iterator<Item = u8> {
        (1..=10).flat_map(move |card| std::iter::repeat_n(card, self.count(card).into()))
    }

    pub fn hand(self) -> Hand {
        self.cards().fold(Hand::default(), Hand::with)
    }

    /// Returns the number of different orders in which the cards can be dealt.
    pub fn orders(&self) -> f64 {
        let factorial = |n: usize| (1..=n).map(|factor| factor as f64).product::<f64>();
        self.0.iter().fold(factorial(self.size()), |all, &count| all / factorial(count.into()))
    }
}

/// The most cards that are ever taken out of a shoe on the player's side: 21 aces in one hand, and
/// five more that a split has put in other hands.
const MOST_HELD: usize = 26;

/// The cards that are left in a shoe once the dealer's visible cards are out.
pub struct Unseen {
    /// The number of cards of each value.
    pub counts: [f64; 10],
    pub size: f64,
    /// For each value, the number of ways to draw so many cards of it in order.
    ways_of_value: [[f64; MOST_HELD + 1]; 10],
    /// The number of ways to draw so many cards of any values in order.
    ways: [f64; MOST_HELD + 1],
}

impl Unseen {
    pub fn new(decks: u8, shown: CardSet) -> Self {
        let ways_to_draw = |available: f64| {
            let mut ways = [1.0; MOST_HELD + 1];
            for drawn in 0..MOST_HELD {
                ways[drawn + 1] = ways[drawn] * (available - drawn as f64).max(0.0);
            }
            ways
        };
        let shoe = CardSet::shoe(decks);
        let counts: [f64; 10] =
            std::array::from_fn(|index| f64::from(shoe.0[index] - shown.0[index]));
        let size = counts.iter().sum();
        Self { counts, size, ways_of_value: counts.map(ways_to_draw), ways: ways_to_draw(size) }
    }

    /// Returns the chance that the next cards are `cards`, in one given order.
    pub fn chance_of(&self, cards: &CardSet) -> f64 {
        let of_values = self.ways_of_value.iter().zip(cards.0);
        let ways: f64 = of_values.map(|(ways, count)| ways[usize::from(count)]).product();
        ways / self.ways[cards.size()]
    }

    /// Returns the chance that the next card is `card` once `held` has been dealt.
    #[inline]
    pub fn chance_after(&self, held: &CardSet, card: u8) -> f64 {
        (self.counts[usize::from(card) - 1] - f64::from(held.count(card)))
            / (self.size - held.size() as f64)
    }
}
