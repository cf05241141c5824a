//! Counts the payoffs of simulated blackjack hands, and turns the counts into the rates of wins,
//! pushes and losses and the *ev*, the mean gain for a unit staked.
//!
//! Hands are counted in separate *blocks*, so that the spread of the blocks' means gives a standard
//! error.

use super::rules::{Payoff, Rules};

/// The number of blocks. Hand `h` belongs to block `h % BLOCKS`. With a cut card, whole shoes are
/// assigned in that way instead, because the hands of one shoe depend on each other.
pub const BLOCKS: usize = 32;
/// The number of different payoffs: -16 to 16 half stakes, and last a winning natural. Four split
/// hands, all doubled, reach those limits.
const CODES: usize = 34;

/// Encodes a payoff as a number below `CODES`.
#[inline]
pub fn code(payoff: Payoff) -> u8 {
    match payoff {
        Payoff::Halves(halves) => (halves + 16) as u8,
        Payoff::Natural => CODES as u8 - 1,
    }
}

/// How often each payoff came, in each block.
#[derive(Debug, PartialEq)]
pub struct PayoffTally([[u64; CODES]; BLOCKS]);

impl PayoffTally {
    pub fn new() -> Self {
        Self([[0; CODES]; BLOCKS])
    }

    pub fn add(&mut self, block: usize, payoff: Payoff, count: u64) {
        self.0[block][usize::from(code(payoff))] += count;
    }

    /// Counts one hand whose payoff is given as its [`code`].
    #[inline]
    pub fn add_code(&mut self, block: usize, code: u8) {
        self.0[block][usize::from(code)] += 1;
    }

    /// Returns the rates over all hands.
    pub fn rates(&self, rules: &Rules) -> PayoffRates {
        PayoffRates::of(
            std::array::from_fn(|code| self.0.iter().map(|block| block[code]).sum()),
            rules,
        )
    }

    /// Returns the rates of each block that has any hands.
    pub fn rates_by_block(&self, rules: &Rules) -> Vec<PayoffRates> {
        let played = self.0.into_iter().filter(|block| *block != [0; CODES]);
        played.map(|block| PayoffRates::of(block, rules)).collect()
    }
}

/// The shares of hands that are won, pushed and lost, and their mean gain.
pub struct PayoffRates {
    wins: f64,
    pub ev: f64,
    pushes: f64,
    losses: f64,
}

impl PayoffRates {
    /// The number of values that `as_metrics` returns.
    pub const COUNT: usize = 4;

    fn of(counts: [u64; CODES], rules: &Rules) -> Self {
        let payoffs = (-16..=16).map(Payoff::Halves).chain([Payoff::Natural]);
        let hands = counts.iter().sum::<u64>() as f64;
        let mean = |of: fn(f64) -> f64| {
            let weighted = |(payoff, count): (Payoff, u64)| count as f64 * of(rules.units(payoff));
            payoffs.clone().zip(counts).map(weighted).sum::<f64>() / hands
        };
        let wins = mean(|units| f64::from(units > 0.0));
        Self {
            wins,
            // Under the open-hands rules, every hand wins or loses exactly one unit.
            ev: if rules.is_open_hands() { 2.0 * wins - 1.0 } else { mean(|units| units) },
            pushes: mean(|units| f64::from(units == 0.0)),
            losses: mean(|units| f64::from(units < 0.0)),
        }
    }

    /// Returns the values in the order in which the problem declares its metrics.
    pub fn as_metrics(&self) -> [f64; Self::COUNT] {
        [self.wins, self.ev, self.pushes, self.losses]
    }
}
