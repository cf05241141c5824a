//! Plays open hands on the cards of a seed.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Hits, player_result};
use crate::problems::blackjack::cards::{
    self, BATCH, BATCHES_PER_CHUNK, CHUNK, Cards, DEALER, DRAWS, Deal, PLAYER,
};
use crate::problems::blackjack::hand::Hand;
use crate::problems::blackjack::play::{BLOCKS, Tally};
use crate::problems::blackjack::rules::Payoff;
use crate::rng::Rng;

/// A bit for each hand of a chunk that the player wins.
pub(super) type Wins = [u64; BATCHES_PER_CHUNK];

/// The instructions that play the hands. All paths give the same result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Path {
    Portable,
    Avx2,
    Avx512,
}

impl Path {
    /// The paths that this processor has, slowest first.
    pub fn available() -> Vec<Self> {
        let paths = [Self::Portable, Self::Avx2, Self::Avx512];
        paths.into_iter().filter(|path| path.is_available()).collect()
    }

    pub(super) fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        match self {
            Self::Portable => true,
            Self::Avx2 => is_x86_feature_detected!("avx2"),
            Self::Avx512 => is_x86_feature_detected!("avx512bw"),
        }
        #[cfg(not(target_arch = "x86_64"))]
        (self == Self::Portable)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// The path that `TRIALGRID_VECTOR` names, or else the fastest. A vector path must first
    /// reproduce a chunk of the portable one, so that none can change a result.
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Path> = LazyLock::new(|| {
            let rng = &mut Rng::new(0);
            let table = Hits(std::array::from_fn(|_| rng.word() as u32 >> 4));
            let wins = |path| Player::new(&table, 0, path).chunk(0, BATCHES_PER_CHUNK);
            let mut paths = Path::available();
            paths.retain(|&path| wins(path) == wins(Path::Portable));
            let wanted = std::env::var("TRIALGRID_VECTOR").unwrap_or_default();
            let named = paths.iter().find(|path| path.name() == wanted);
            *named.or(paths.last()).unwrap_or(&Path::Portable)
        });
        *CHOSEN
    }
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
    let player = Player::new(table, seed, path);
    let mut blocks = [0; BLOCKS];
    for chunk in 0..hands.div_ceil(CHUNK) {
        if stop.load(Ordering::Relaxed) {
            return None;
        }
        let count = (hands - chunk * CHUNK).min(CHUNK) as usize;
        let mut wins = player.chunk(chunk, count.div_ceil(BATCH));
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

pub(super) struct Player<'a> {
    pub table: &'a Hits,
    pub cards: Cards,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "there is one path"))]
    pub path: Path,
}

impl<'a> Player<'a> {
    fn new(table: &'a Hits, seed: u64, path: Path) -> Self {
        Self { table, cards: Cards::new(seed), path }
    }

    /// Plays the first `batches` batches of a chunk.
    fn chunk(&self, chunk: u64, batches: usize) -> Wins {
        let mut wins = [0; BATCHES_PER_CHUNK];
        #[cfg(target_arch = "x86_64")]
        if super::vector::play(self, chunk, &mut wins[..batches]) {
            return wins;
        }
        let mut streams =
            std::array::from_fn(|stream| Rng::new(self.cards.stream_seed(chunk, stream)));
        let mut deal = [[[0; BATCH]; DRAWS]; 2];
        for (first, wins) in (chunk * CHUNK..).step_by(BATCH).zip(&mut wins[..batches]) {
            cards::deal(&mut streams, &mut deal);
            for lane in 0..BATCH as u64 {
                *wins |= u64::from(self.wins(&deal, first + lane)) << lane;
            }
        }
        wins
    }

    /// Plays one hand by the plain rules.
    pub fn wins(&self, deal: &Deal, hand: u64) -> bool {
        let seat = |seat| {
            let mut draws = 0;
            move || {
                draws += 1;
                self.cards.card(deal, hand, seat, draws - 1)
            }
        };
        let (mut dealer_card, mut player_card) = (seat(DEALER), seat(PLAYER));
        let dealer = Hand::default().with(dealer_card()).with(dealer_card());
        let player = Hand::default().with(player_card()).with(player_card());
        player_result(self.table.0[dealer.column()], player, player_card)
            > dealer.dealer_result(dealer_card)
    }
}
