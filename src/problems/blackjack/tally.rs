//! The count of payoffs that a simulation leaves.

use super::rules::{Payoff, Rules};

/// Hand `h` belongs to block `h % BLOCKS`. With a cut card whole shoes do, because the hands of
/// one shoe depend on each other.
pub const BLOCKS: usize = 32;
/// Payoffs run from -16 to 16 halves; the last code is a paid natural.
const CODES: usize = 34;

/// A payoff in one byte.
#[inline]
pub fn code(payoff: Payoff) -> u8 {
    match payoff {
        Payoff::Halves(halves) => (halves + 16) as u8,
        Payoff::Natural => CODES as u8 - 1,
    }
}

/// How often each payoff came, in each block.
#[derive(Debug, PartialEq)]
pub struct Tally([[u64; CODES]; BLOCKS]);

impl Tally {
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

    /// The win rate, ev, push rate and loss rate: of all hands, and of each block that has any.
    pub fn rates(&self, rules: &Rules) -> ([f64; 4], Vec<[f64; 4]>) {
        let rates = |counts: [u64; CODES]| {
            let payoffs = (-16..=16).map(Payoff::Halves).chain([Payoff::Natural]);
            let hands = counts.iter().sum::<u64>() as f64;
            let mean = |of: fn(f64) -> f64| {
                payoffs
                    .clone()
                    .zip(counts)
                    .map(|(payoff, count)| count as f64 * of(rules.units(payoff)))
                    .sum::<f64>()
                    / hands
            };
            let wins = mean(|units| f64::from(units > 0.0));
            let ev = if rules.is_open_hands() { 2.0 * wins - 1.0 } else { mean(|units| units) };
            [wins, ev, mean(|units| f64::from(units == 0.0)), mean(|units| f64::from(units < 0.0))]
        };
        let all = std::array::from_fn(|code| self.0.iter().map(|block| block[code]).sum());
        (rates(all), self.0.into_iter().filter(|block| *block != [0; CODES]).map(rates).collect())
    }
}
