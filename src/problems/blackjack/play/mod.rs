//! Plays a table on the cards of a seed, under any rules.

mod deal;
mod machine;
pub mod round;
pub mod shoe;

use std::sync::atomic::{AtomicBool, Ordering};

use self::machine::{Machine, UNFINISHED};
use self::shoe::Shoe;
use super::cards::{self, BATCH, CHUNK, Cards, DRAWS, Deal};
use super::path::Path;
use super::rules::{Payoff, Rules};
use super::table::Table;
use super::tally::{BLOCKS, Tally, code};
use crate::rng::Rng;

/// Plays the first `hands` hands of `seed`, unless `stop` is set first.
pub fn simulate(
    rules: &Rules,
    table: &Table,
    seed: u64,
    hands: u64,
    path: Path,
    stop: &AtomicBool,
) -> Option<Tally> {
    let (player, mut tally) = (Player { rules, table, cards: Cards::new(seed) }, Tally::new());
    let going = |_: &u64| !stop.load(Ordering::Relaxed);
    if rules.penetration > 0.0 {
        let mut left = hands;
        for shoe in (0..hands).take_while(going) {
            left -= player.play_shoe(shoe, left, &mut tally);
            if left == 0 {
                break;
            }
        }
    } else {
        let machine = Machine::new(rules, table);
        for chunk in (0..hands.div_ceil(CHUNK)).take_while(going) {
            player.play_chunk_by(path, &machine, chunk, hands, &mut tally);
        }
    }
    going(&0).then_some(tally)
}

struct Player<'a> {
    rules: &'a Rules,
    table: &'a Table,
    cards: Cards,
}

impl Player<'_> {
    fn round(&self, draw: impl FnMut(usize) -> u8) -> Payoff {
        round::play(self.rules, draw, |column, row| self.table.column(column)[row])
    }

    /// Plays up to the cut card, or `most` rounds, and returns how many.
    fn play_shoe(&self, number: u64, most: u64, tally: &mut Tally) -> u64 {
        let (mut shoe, key) = (Shoe::new(self.rules.decks), self.cards.address(number, 0, 0));
        let cut = (self.rules.penetration * f64::from(shoe.size())) as u64;
        let (mut rounds, mut drawn) = (0, 0);
        while rounds < most && drawn <= cut {
            let payoff = self.round(|_| {
                drawn += 1;
                shoe.draw(key, drawn)
            });
            tally.add(number as usize % BLOCKS, payoff, 1);
            rounds += 1;
        }
        rounds
    }

    /// The same integer code, compiled for wider vectors where the processor has them.
    fn play_chunk_by(
        &self,
        _path: Path,
        machine: &Machine,
        chunk: u64,
        hands: u64,
        tally: &mut Tally,
    ) {
        #[cfg(target_arch = "x86_64")]
        if _path != Path::Portable && is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn wide(
                player: &Player<'_>,
                machine: &Machine,
                chunk: u64,
                hands: u64,
                tally: &mut Tally,
            ) {
                player.play_chunk(machine, chunk, hands, tally);
            }
            // SAFETY: AVX2 has just been detected.
            return unsafe { wide(self, machine, chunk, hands, tally) };
        }
        self.play_chunk(machine, chunk, hands, tally);
    }

    #[inline(always)]
    fn play_chunk(&self, machine: &Machine, chunk: u64, hands: u64, tally: &mut Tally) {
        let mut streams =
            std::array::from_fn(|stream| Rng::new(self.cards.stream_seed(chunk, stream)));
        let mut dealt = [[[0; BATCH]; DRAWS]; 2];
        for first in (chunk * CHUNK..hands.min((chunk + 1) * CHUNK)).step_by(BATCH) {
            if self.rules.decks == 0 {
                cards::deal(&mut streams, &mut dealt);
                self.cards.replace_rejected(&mut dealt, first);
            } else {
                deal::deal(self.rules.decks, self.cards, first, &mut streams, &mut dealt);
            }
            let mut codes = [0; BATCH];
            for (lane, code) in codes.iter_mut().enumerate() {
                *code = machine.play(&dealt, lane);
            }
            for (hand, own) in (first..hands).zip(codes) {
                let own = if own == UNFINISHED { code(self.replay(&dealt, hand)) } else { own };
                tally.add_code(hand as usize % BLOCKS, own);
            }
        }
    }

    #[inline(never)]
    fn replay(&self, dealt: &Deal, hand: u64) -> Payoff {
        let (lane, mut draws, mut rest) = (hand as usize % BATCH, [0; 2], None);
        self.round(|seat| {
            let draw = draws[seat];
            draws[seat] += 1;
            if draw < DRAWS || self.rules.decks == 0 {
                return self.cards.card(dealt, hand, seat, draw);
            }
            let shoe = rest.get_or_insert_with(|| {
                let mut shoe = Shoe::new(self.rules.decks);
                dealt.as_flattened().iter().for_each(|cards| shoe.remove(cards[lane]));
                shoe
            });
            shoe.draw(self.cards.address(hand, seat, draw), 0)
        })
    }
}

#[cfg(test)]
mod tests;
