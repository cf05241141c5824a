//! Plays open hands on the cards of a seed.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Hits;
use super::player::Player;
use crate::problems::blackjack::cards::{self, BATCH, BATCHES_PER_CHUNK, CHUNK, DRAWS};
use crate::problems::blackjack::path::Path;
use crate::problems::blackjack::rules::Payoff;
use crate::problems::blackjack::tally::{BLOCKS, Tally};
use crate::rng::Rng;

/// A bit for each hand of a chunk that the player wins.
type Wins = [u64; BATCHES_PER_CHUNK];

/// The path that `TRIALGRID_VECTOR` names, or else the fastest. A vector path must first
/// reproduce a chunk of the portable one, so that none can change a result.
pub fn chosen_path() -> Path {
    static CHOSEN: LazyLock<Path> = LazyLock::new(|| {
        let rng = &mut Rng::new(0);
        let table = Hits(std::array::from_fn(|_| rng.word() as u32 >> 4));
        let wins = |path| play_chunk(&Player::new(&table, 0), path, 0, BATCHES_PER_CHUNK);
        let mut paths = Path::available();
        paths.retain(|&path| wins(path) == wins(Path::Portable));
        let wanted = std::env::var("TRIALGRID_VECTOR").unwrap_or_default();
        let named = paths.iter().find(|path| path.name() == wanted);
        *named.or(paths.last()).unwrap_or(&Path::Portable)
    });
    *CHOSEN
}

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
pub fn play(table: &Hits, seed: u64, hands: u64, path: Path, stop: &AtomicBool) -> Option<Tally> {
    let player = Player::new(table, seed);
    let mut blocks = [0; BLOCKS];
    for chunk in 0..hands.div_ceil(CHUNK) {
        if stop.load(Ordering::Relaxed) {
            return None;
        }
        let count = (hands - chunk * CHUNK).min(CHUNK) as usize;
        let mut wins = play_chunk(&player, path, chunk, count.div_ceil(BATCH));
        if !count.is_multiple_of(BATCH) {
            wins[count / BATCH] &= (1 << (count % BATCH)) - 1;
        }
        add_to_blocks(&wins, &mut blocks);
    }
    let mut tally = Tally::new();
    for (block, wins) in blocks.into_iter().enumerate() {
        tally.add(block, Payoff::Halves(2), wins);
        tally.add(
            block,
            Payoff::Halves(-2),
            hands.saturating_sub(block as u64).div_ceil(BLOCKS as u64) - wins,
        );
    }
    Some(tally)
}

/// Plays the first `batches` batches of a chunk.
fn play_chunk(player: &Player<'_>, _path: Path, chunk: u64, batches: usize) -> Wins {
    let mut wins = [0; BATCHES_PER_CHUNK];
    #[cfg(target_arch = "x86_64")]
    if super::vector::play(player, _path, chunk, &mut wins[..batches]) {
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
