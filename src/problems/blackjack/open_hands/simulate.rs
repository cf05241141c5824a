//! Scores a blackjack strategy on the cards of a seed under the open-hands rules, with vector
//! instructions where the processor has them.
//!
//! In *open hands*, the deck is infinite, both dealer cards are face up, the player only hits or
//! stands, and ties lose. Hands are dealt in *batches* of 64, and batches in *chunks* of 64. The
//! wins are counted in *blocks*, whose means give a standard error: hand `h` belongs to block `h %
//! BLOCKS`.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Hits;
use super::player::OpenHandsPlayer;
use crate::problems::blackjack::cards::{self, BATCH, BATCHES_PER_CHUNK, CHUNK, DRAWS};
use crate::problems::blackjack::instruction_set::InstructionSet;
use crate::problems::blackjack::rules::Payoff;
use crate::problems::blackjack::tally::{BLOCKS, PayoffTally};
use crate::rng::Rng;

/// A bit for each hand of a chunk that the player wins.
type Wins = [u64; BATCHES_PER_CHUNK];

/// Returns the instruction set that `TRIALGRID_VECTOR` names, or else the fastest available one. A
/// vector instruction set is used only if it reproduces the portable code's results on a test
/// chunk, so that the choice cannot change a result.
pub fn chosen_instruction_set() -> InstructionSet {
    static CHOSEN: LazyLock<InstructionSet> = LazyLock::new(|| {
        let rng = &mut Rng::new(0);
        // This is a random strategy. The shift leaves one bit for each of the 28 rows.
        let table = Hits(std::array::from_fn(|_| rng.word() as u32 >> 4));
        let wins = |instructions| {
            play_chunk(&OpenHandsPlayer::new(&table, 0), instructions, 0, BATCHES_PER_CHUNK)
        };
        let mut sets = InstructionSet::available();
        sets.retain(|&instructions| wins(instructions) == wins(InstructionSet::Portable));
        let wanted = std::env::var("TRIALGRID_VECTOR").unwrap_or_default();
        let named = sets.iter().find(|instructions| instructions.name() == wanted);
        *named.or(sets.last()).unwrap_or(&InstructionSet::Portable)
    });
    *CHOSEN
}

/// Adds the wins of one chunk to the count of each block.
fn add_to_blocks(wins: &Wins, blocks: &mut [u64; BLOCKS]) {
    // Eight byte-wide counters in a word count eight hands of a batch at once.
    for bit in 0..8 {
        let counters: u64 = wins.iter().map(|batch| batch >> bit & 0x0101_0101_0101_0101).sum();
        for (byte, count) in counters.to_le_bytes().into_iter().enumerate() {
            blocks[(8 * byte + bit) % BLOCKS] += u64::from(count);
        }
    }
}

/// Plays the first `hands` hands of `seed`, unless `stop` is set first.
pub fn play(
    table: &Hits,
    seed: u64,
    hands: u64,
    instructions: InstructionSet,
    stop: &AtomicBool,
) -> Option<PayoffTally> {
    let player = OpenHandsPlayer::new(table, seed);
    let mut blocks = [0; BLOCKS];
    for chunk in 0..hands.div_ceil(CHUNK) {
        if stop.load(Ordering::Relaxed) {
            return None;
        }
        let count = (hands - chunk * CHUNK).min(CHUNK) as usize;
        let mut wins = play_chunk(&player, instructions, chunk, count.div_ceil(BATCH));
        // The last batch was played in full, so the hands beyond `count` are cleared.
        if !count.is_multiple_of(BATCH) {
            wins[count / BATCH] &= (1 << (count % BATCH)) - 1;
        }
        add_to_blocks(&wins, &mut blocks);
    }
    let mut tally = PayoffTally::new();
    for (block, wins) in blocks.into_iter().enumerate() {
        // A win gains one stake, which is two halves. All other hands of the block lose one.
        tally.add(block, Payoff::Halves(2), wins);
        tally.add(
            block,
            Payoff::Halves(-2),
            hands.saturating_sub(block as u64).div_ceil(BLOCKS as u64) - wins,
        );
    }
    Some(tally)
}

/// Plays the first `batches` batches of a chunk, with vectors if possible.
fn play_chunk(
    player: &OpenHandsPlayer<'_>,
    _instructions: InstructionSet,
    chunk: u64,
    batches: usize,
) -> Wins {
    let mut wins = [0; BATCHES_PER_CHUNK];
    #[cfg(target_arch = "x86_64")]
    if super::vector::play(player, _instructions, chunk, &mut wins[..batches]) {
        return wins;
    }
    let mut streams =
        std::array::from_fn(|stream| Rng::new(player.cards.stream_seed(chunk, stream)));
    let mut deal = [[[0; BATCH]; DRAWS]; 2];
    for (first, wins) in (chunk * CHUNK..).step_by(BATCH).zip(&mut wins[..batches]) {
        cards::deal(&mut streams, &mut deal);
        for lane in 0..BATCH as u64 {
            *wins |= u64::from(player.wins(&deal, first + lane)) << lane;
        }
    }
    wins
}
