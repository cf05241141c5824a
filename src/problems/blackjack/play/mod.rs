//! The general blackjack simulator, which scores a strategy table on the cards of a seed under any
//! rules. It counts the payoffs in *blocks* of hands, whose means give a standard error.
//!
//! If the shoe is shuffled before every round, cards are dealt in advance for *batches* of 64
//! rounds, which are grouped into *chunks* (see `cards`, and `deal` for a finite shoe). The state
//! machine in `machine` plays most rounds, and `round` plays the rest. With a cut card, `round`
//! plays every round, drawing from one `shoe` after another.

mod deal;
mod machine;
pub mod round;
pub mod shoe;

use std::sync::atomic::{AtomicBool, Ordering};

use self::machine::{RoundMachine, UNFINISHED};
use self::shoe::Shoe;
use super::cards::{self, BATCH, CHUNK, DRAWS, Deal, SeededCards};
use super::instruction_set::InstructionSet;
use super::rules::{Payoff, Rules};
use super::table::DecisionTable;
use super::tally::{BLOCKS, PayoffTally, code};
use crate::rng::Rng;

/// Plays the first `hands` hands of `seed`, unless `stop` is set first.
pub fn simulate(
    rules: &Rules,
    table: &DecisionTable,
    seed: u64,
    hands: u64,
    instructions: InstructionSet,
    stop: &AtomicBool,
) -> Option<PayoffTally> {
    let (player, mut tally) =
        (RoundPlayer { rules, table, cards: SeededCards::new(seed) }, PayoffTally::new());
    let is_not_stopped = |_: &u64| !stop.load(Ordering::Relaxed);
    // A penetration above zero means that there is a cut card.
    if rules.penetration > 0.0 {
        let mut left = hands;
        // Each shoe gives at least one round, so `hands` shoes are always enough.
        for shoe in (0..hands).take_while(is_not_stopped) {
            left -= player.play_shoe(shoe, left, &mut tally);
            if left == 0 {
                break;
            }
        }
    } else {
        let machine = RoundMachine::new(rules, table);
        for chunk in (0..hands.div_ceil(CHUNK)).take_while(is_not_stopped) {
            player.play_chunk_by(instructions, &machine, chunk, hands, &mut tally);
        }
    }
    is_not_stopped(&0).then_some(tally)
}

/// A strategy, with the rules and the seeded cards that it plays.
struct RoundPlayer<'a> {
    rules: &'a Rules,
    table: &'a DecisionTable,
    cards: SeededCards,
}

impl RoundPlayer<'_> {
    /// Plays one round. `draw` gives the next card for a seat: the dealer or the player.
    fn round(&self, draw: impl FnMut(usize) -> u8) -> Payoff {
        round::play(self.rules, draw, |column, row| self.table.column(column)[row])
    }

    /// Plays shoe `number` up to its cut card, but at most `most` rounds. Returns the rounds
    /// played.
    fn play_shoe(&self, number: u64, most: u64, tally: &mut PayoffTally) -> u64 {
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

    /// Calls `play_chunk`, in a copy compiled for AVX2 if that is allowed and available. The code
    /// uses only integers, so both copies give the same results.
    fn play_chunk_by(
        &self,
        _instructions: InstructionSet,
        machine: &RoundMachine,
        chunk: u64,
        hands: u64,
        tally: &mut PayoffTally,
    ) {
        #[cfg(target_arch = "x86_64")]
        if _instructions != InstructionSet::Portable && is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn with_avx2(
                player: &RoundPlayer<'_>,
                machine: &RoundMachine,
                chunk: u64,
                hands: u64,
                tally: &mut PayoffTally,
            ) {
                player.play_chunk(machine, chunk, hands, tally);
            }
            // SAFETY: AVX2 has just been detected.
            return unsafe { with_avx2(self, machine, chunk, hands, tally) };
        }
        self.play_chunk(machine, chunk, hands, tally);
    }

    /// Plays those hands of `chunk` whose numbers are below `hands`.
    #[inline(always)]
    fn play_chunk(&self, machine: &RoundMachine, chunk: u64, hands: u64, tally: &mut PayoffTally) {
        let mut streams =
            std::array::from_fn(|stream| Rng::new(self.cards.stream_seed(chunk, stream)));
        let mut dealt = [[[0; BATCH]; DRAWS]; 2];
        for first in (chunk * CHUNK..hands.min((chunk + 1) * CHUNK)).step_by(BATCH) {
            // Zero decks stand for an infinite deck.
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
            for (hand, payoff) in (first..hands).zip(codes) {
                let payoff =
                    if payoff == UNFINISHED { code(self.replay(&dealt, hand)) } else { payoff };
                tally.add_code(hand as usize % BLOCKS, payoff);
            }
        }
    }

    /// Plays a round that the state machine could not finish. It takes the cards dealt in advance
    /// first, and then draws from what they have left of the shoe.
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
