//! Simulated fitness for annealing and the genetic algorithm under the open-hands rules of
//! blackjack. The search learns only who won each hand, not any exact value.
//!
//! In *open hands*, the deck is infinite, both dealer cards are face up, the player only hits or
//! stands, and ties lose. A strategy has a *column* for each hand of the dealer and a *row* for
//! each total of the player. A genome lists its cells column after column, with 1 for hit and 0 for
//! stand.

use std::ops::Range;

use super::exact::chance_of_deal;
use super::player_result;
use crate::model::{Alarm, Sampler};
use crate::problems::blackjack::hand::{COLUMNS, Hand, RANKS, ROWS};
use crate::problems::blackjack::sampler::apportion;
use crate::rng::Rng;

#[inline]
fn draw(rng: &mut Rng) -> u8 {
    RANKS[rng.below(13)]
}

/// Estimates the expected gain from flipping the decision in `row`, from `hands` hands that start
/// there. `hits` has a bit for each row of the column that hits. Hitting and standing are compared
/// against the same dealer's result.
pub fn gain_of_flip(hits: u32, column: usize, row: usize, hands: u64, rng: &mut Rng) -> f64 {
    let (dealer, start) = (Hand::of_column(column), Hand::of_row(row));
    let mut lead_of_hitting = 0;
    for _ in 0..hands {
        let to_beat = dealer.dealer_result(|| draw(rng));
        let after_hit = player_result(hits, start.with(draw(rng)), || draw(rng));
        lead_of_hitting += i64::from(after_hit > to_beat) - i64::from(start.total() > to_beat);
    }
    // Turning a loss into a win gains two units.
    let sign = if hits >> row & 1 == 1 { -2.0 } else { 2.0 };
    sign * lead_of_hitting as f64 / hands as f64
}

/// Scores a population by its wins in each column. Each individual is one bit of a word, so a hand
/// is played once for a group of up to 64.
pub struct OpenHandsSampler {
    /// Whether most hands start at decisions on which the population disagrees. Otherwise they
    /// start as often as they are dealt.
    pub contested: bool,
}

impl Sampler<u8> for OpenHandsSampler {
    fn parts(&self) -> Vec<Range<usize>> {
        (0..COLUMNS).map(|column| column * ROWS..(column + 1) * ROWS).collect()
    }

    fn mean_costs(
        &self,
        genomes: &[&[u8]],
        hands: u64,
        rng: &mut Rng,
        alarm: Alarm<'_>,
    ) -> Option<Vec<f64>> {
        let totals = Self { contested: false }.total_costs(genomes, hands, rng, alarm)?;
        // A total is minus the wins, and every other hand loses.
        Some(totals.iter().map(|total| 1.0 + 2.0 * total / hands as f64).collect())
    }

    fn judge(
        &mut self,
        genomes: &[&[u8]],
        hands: u64,
        rng: &mut Rng,
        costs: &mut [Vec<f64>],
        alarm: Alarm<'_>,
    ) -> Option<()> {
        let starts = self.starts(genomes, hands, rng);
        let seed = rng.word();
        for (group, genomes) in genomes.chunks(64).enumerate() {
            for (column, costs) in costs.iter_mut().enumerate() {
                // For each row, a bit for each individual of the group that hits there.
                let hitters: [u64; ROWS] = std::array::from_fn(|row| {
                    let genes = genomes.iter().map(|genome| genome[column * ROWS + row]);
                    genes.rev().fold(0, |bits, gene| bits << 1 | u64::from(gene))
                });
                let everyone = u64::MAX >> (64 - genomes.len());
                let seed = crate::rng::derive(seed, column as u64);
                let wins = play_column(
                    column,
                    &starts[column * ROWS..][..ROWS],
                    &hitters,
                    everyone,
                    seed,
                    alarm,
                )?;
                for (cost, wins) in costs[64 * group..][..genomes.len()].iter_mut().zip(wins) {
                    // A lower cost is better.
                    *cost = -(wins as f64);
                }
            }
        }
        Some(())
    }
}

impl OpenHandsSampler {
    /// Decides how many of the `hands` start in each cell.
    fn starts(&self, genomes: &[&[u8]], hands: u64, rng: &mut Rng) -> Vec<u64> {
        let weight = |cell: usize| {
            let chance_dealt = chance_of_deal(cell / ROWS, cell % ROWS);
            if !self.contested {
                return chance_dealt;
            }
            let hitters = genomes.iter().filter(|genome| genome[cell] == 1).count();
            // `share * (1 - share)` is largest where the population is evenly divided.
            let share = hitters as f64 / genomes.len() as f64;
            // The small constants give every cell some hands. Hard 21 is never dealt, but is often
            // reached.
            (chance_dealt + 1e-4).sqrt() * (share * (1.0 - share) + 0.002)
        };
        let weights: Vec<f64> = (0..COLUMNS * ROWS).map(weight).collect();
        apportion(&weights, hands, rng)
    }
}

/// Plays `starts[row]` hands from each row against one dealer hand, and returns the wins of each
/// individual. `everyone` has a bit for each individual. Returns `None` if `alarm` ends the trial.
fn play_column(
    column: usize,
    starts: &[u64],
    hitters: &[u64; ROWS],
    everyone: u64,
    seed: u64,
    alarm: Alarm<'_>,
) -> Option<[u64; 64]> {
    let dealer = Hand::of_column(column);
    let rng = &mut Rng::new(seed);
    // The 64 counts of wins are bit-sliced: bit `i` of plane `p` is bit `p` of individual `i`'s
    // count.
    let mut planes = [0u64; 64];
    for (row, &count) in starts.iter().enumerate() {
        for number in 0..count {
            if number % Alarm::STRIDE == 0 && alarm.should_stop() {
                return None;
            }
            let to_beat = dealer.dealer_result(|| draw(rng));
            let (mut hand, mut playing, mut winners) = (Hand::of_row(row), everyone, 0);
            // Cards are drawn until a bust even if nobody takes them, so that all groups of
            // individuals meet the same cards.
            while !hand.is_bust() {
                let standing = playing & !hitters[hand.row()];
                winners |= if hand.total() > to_beat { standing } else { 0 };
                playing ^= standing;
                hand = hand.with(draw(rng));
            }
            // Add one to each winner's count, with a ripple carry.
            for plane in &mut planes {
                (*plane, winners) = (*plane ^ winners, *plane & winners);
                if winners == 0 {
                    break;
                }
            }
        }
    }
    let wins = |i| planes.iter().rev().fold(0, |count, plane| count << 1 | plane >> i & 1);
    Some(std::array::from_fn(wins))
}
