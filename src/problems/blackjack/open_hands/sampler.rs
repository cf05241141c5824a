//! Simulated fitness. The search learns only who won each hand.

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

/// The ev that flipping one decision gains, from `hands` hands that start there. Both versions
/// play the same cards.
pub fn gain_of_flip(hits: u32, column: usize, row: usize, hands: u64, rng: &mut Rng) -> f64 {
    let (dealer, start) = (Hand::of_column(column), Hand::of_row(row));
    let mut lead_of_hitting = 0;
    for _ in 0..hands {
        let to_beat = dealer.dealer_result(|| draw(rng));
        let after_hit = player_result(hits, start.with(draw(rng)), || draw(rng));
        lead_of_hitting += i64::from(after_hit > to_beat) - i64::from(start.total() > to_beat);
    }
    let sign = if hits >> row & 1 == 1 { -2.0 } else { 2.0 };
    sign * lead_of_hitting as f64 / hands as f64
}

/// Plays a population. Individuals are bits of a word, so a hand is played once for up to 64.
pub struct Dealer {
    /// Start most hands at decisions on which the population is split.
    pub contested: bool,
}

impl Sampler<u8> for Dealer {
    fn parts(&self) -> Vec<Range<usize>> {
        (0..COLUMNS).map(|column| column * ROWS..(column + 1) * ROWS).collect()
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
                    *cost = -(wins as f64);
                }
            }
        }
        Some(())
    }
}

impl Dealer {
    /// How many hands start in each cell.
    fn starts(&self, genomes: &[&[u8]], hands: u64, rng: &mut Rng) -> Vec<u64> {
        let weight = |cell: usize| {
            let natural = chance_of_deal(cell / ROWS, cell % ROWS);
            if !self.contested {
                return natural;
            }
            let hitters = genomes.iter().filter(|genome| genome[cell] == 1).count();
            let share = hitters as f64 / genomes.len() as f64;
            // Hard 21 is never dealt, but often reached.
            (natural + 1e-4).sqrt() * (share * (1.0 - share) + 0.002)
        };
        let weights: Vec<f64> = (0..COLUMNS * ROWS).map(weight).collect();
        apportion(&weights, hands, rng)
    }
}

/// The hands that each individual wins against one dealer hand.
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
    // Bit `i` of plane `p` is bit `p` of individual `i`'s count.
    let mut planes = [0u64; 64];
    for (row, &count) in starts.iter().enumerate() {
        for number in 0..count {
            if number % Alarm::STRIDE == 0 && alarm.rings() {
                return None;
            }
            let to_beat = dealer.dealer_result(|| draw(rng));
            let (mut hand, mut playing, mut winners) = (Hand::of_row(row), everyone, 0);
            // Cards come until a bust, whoever takes them, so that all groups meet the same ones.
            while !hand.is_bust() {
                let standing = playing & !hitters[hand.row()];
                winners |= if hand.total() > to_beat { standing } else { 0 };
                playing ^= standing;
                hand = hand.with(draw(rng));
            }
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
