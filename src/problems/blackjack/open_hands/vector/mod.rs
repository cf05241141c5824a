//! The SIMD simulator for the open-hands rules of blackjack, with one hand in each byte, or *lane*,
//! of a vector. It uses only integers, so it gives exactly the results of the portable simulator.
//!
//! In *open hands*, the deck is infinite, both dealer cards are face up, the player only hits or
//! stands, and ties lose. Hands come in *batches* of 64 and batches in *chunks*, and each hand has
//! six cards dealt in advance for each side (see `cards`). The few hands that need more cards, or
//! whose random bits were rejected and left a zero card, are replayed one at a time.

mod lanes;

use lanes::{Avx2, Avx512, Lanes};

use super::player::OpenHandsPlayer;
use crate::problems::blackjack::cards::{
    BATCH, CHUNK, DEALER, DRAWS, Deal, PLAYER, REJECTED_BELOW, STREAMS,
};
use crate::problems::blackjack::hand::{COLUMNS, Hand};
use crate::problems::blackjack::instruction_set::InstructionSet;
use crate::rng::initial_state;

/// Plays the first batches of `chunk`, and sets a bit in `wins` for each hand won, with a word for
/// each batch. Returns false and does nothing unless `instructions` is a vector instruction set
/// that this processor has.
pub fn play(
    player: &OpenHandsPlayer<'_>,
    instructions: InstructionSet,
    chunk: u64,
    wins: &mut [u64],
) -> bool {
    #[target_feature(enable = "avx2")]
    fn avx2(player: &OpenHandsPlayer<'_>, chunk: u64, wins: &mut [u64]) {
        play_lanes::<Avx2>(player, chunk, wins);
    }

    #[target_feature(enable = "avx512bw")]
    fn avx512(player: &OpenHandsPlayer<'_>, chunk: u64, wins: &mut [u64]) {
        play_lanes::<Avx512>(player, chunk, wins);
    }

    match instructions {
        // SAFETY: the guard has just found AVX2.
        InstructionSet::Avx2 if instructions.is_available() => unsafe { avx2(player, chunk, wins) },
        // SAFETY: the guard has just found AVX-512BW.
        InstructionSet::Avx512 if instructions.is_available() => unsafe {
            avx512(player, chunk, wins)
        },
        _ => return false,
    }
    true
}

#[inline(always)]
fn play_lanes<V: Lanes>(player: &OpenHandsPlayer<'_>, chunk: u64, wins: &mut [u64]) {
    // The strategy has a 32-bit word for each dealer hand, with a bit for each player total that
    // hits. `decisions[b]` holds byte `b` of these words, indexed by the dealer hand's row. It is
    // split into two tables of 16, which is the most that a vector lookup can index.
    let mut decisions = [[[0; 16]; 2]; 4];
    for column in 0..COLUMNS {
        let row = Hand::of_column(column).row();
        for (byte, bits) in player.table.0[column].to_le_bytes().into_iter().enumerate() {
            decisions[byte][row / 16][row % 16] = bits;
        }
    }
    let mut deal = [[[0; BATCH]; DRAWS]; 2];
    // A vector narrower than a batch plays the batch's hands in several passes.
    for offset in (0..BATCH).step_by(V::BYTES) {
        // Each stream deals to eight hands.
        let mut streams = StreamLanes::<V>::new(player, chunk, offset / 8);
        for (first, wins) in (chunk * CHUNK..).step_by(BATCH).zip(wins.iter_mut()) {
            let mut lowest_card = V::bytes(1);
            for row in deal.as_flattened_mut() {
                let cards = streams.cards();
                lowest_card = lowest_card.min(cards);
                cards.store(&mut row[offset..]);
            }
            let (won, unfinished) = play_batch::<V>(&decisions, &deal, offset);
            let mut to_replay = unfinished.or(lowest_card.equals(V::bytes(0))).mask() << offset;
            *wins |= won.mask() << offset & !to_replay;
            while to_replay != 0 {
                let lane = u64::from(to_replay.trailing_zeros());
                *wins |= u64::from(player.wins(&deal, first + lane)) << lane;
                to_replay &= to_replay - 1;
            }
        }
    }
}

/// Plays a vector of hands from `offset` in the batch. Returns the lanes that are won, and those
/// that still draw when the cards dealt in advance run out.
#[inline(always)]
fn play_batch<V: Lanes>(decisions: &[[[u8; 16]; 2]; 4], deal: &Deal, offset: usize) -> (V, V) {
    let mut dealer = HandLanes::<V>::of(&deal[DEALER], offset);
    let dealer_row = dealer.row();
    let upper = dealer_row.exceeds(V::bytes(15));
    let mut bytes = [V::bytes(0); 4];
    for (byte, [low, high]) in bytes.iter_mut().zip(decisions) {
        *byte = upper.select(dealer_row.look_up(high), dealer_row.look_up(low));
    }
    let mut drawing = V::bytes(17).exceeds(dealer.total());
    for cards in &deal[DEALER][2..] {
        // The mask turns the card into a zero in the lanes that have stopped drawing.
        dealer.add(V::load(&cards[offset..]).and(drawing));
        drawing = V::bytes(17).exceeds(dealer.total());
    }

    let mut player = HandLanes::<V>::of(&deal[PLAYER], offset);
    let mut hitting = player.hits(&bytes);
    for cards in &deal[PLAYER][2..] {
        player.add(V::load(&cards[offset..]).and(hitting));
        hitting = player.hits(&bytes);
    }
    (player.result().exceeds(dealer.result()), drawing.or(hitting))
}

/// A [`Hand`] in every lane, with the same methods.
struct HandLanes<V> {
    /// The sum with every ace as 1.
    low: V,
    has_ace: V,
}

impl<V: Lanes> HandLanes<V> {
    #[inline(always)]
    fn of(cards: &[[u8; BATCH]; DRAWS], offset: usize) -> Self {
        let mut hands = Self { low: V::bytes(0), has_ace: V::bytes(0) };
        hands.add(V::load(&cards[0][offset..]));
        hands.add(V::load(&cards[1][offset..]));
        hands
    }

    #[inline(always)]
    fn add(&mut self, card: V) {
        self.low = self.low.add(card);
        self.has_ace = self.has_ace.or(card.equals(V::bytes(1)));
    }

    #[inline(always)]
    fn is_soft(&self) -> V {
        self.has_ace.and(V::bytes(12).exceeds(self.low))
    }

    #[inline(always)]
    fn total(&self) -> V {
        self.low.add(self.is_soft().and(V::bytes(10)))
    }

    #[inline(always)]
    fn row(&self) -> V {
        // Hard 4 is row 0, and soft 12 is row 18. The last addition subtracts 4.
        self.low.add(self.is_soft().and(V::bytes(20))).add(V::bytes(4u8.wrapping_neg()))
    }

    /// Returns the total, or zero for a bust.
    #[inline(always)]
    fn result(&self) -> V {
        self.total().and(V::bytes(22).exceeds(self.low))
    }

    /// Returns the lanes in which the player hits: those that are not bust, and whose row's bit is
    /// set in the lane's four `bytes` of decisions.
    #[inline(always)]
    fn hits(&self, bytes: &[V; 4]) -> V {
        const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
        let row = self.row();
        let lower = row.exceeds(V::bytes(7)).select(bytes[1], bytes[0]);
        let upper = row.exceeds(V::bytes(23)).select(bytes[3], bytes[2]);
        let byte = row.exceeds(V::bytes(15)).select(upper, lower);
        let bit = row.look_up(&BITS);
        byte.and(bit).equals(bit).and(V::bytes(22).exceeds(self.low))
    }
}

/// A xoshiro256++ stream in every 64-bit lane.
struct StreamLanes<V>([V; 4]);

impl<V: Lanes> StreamLanes<V> {
    #[inline(always)]
    fn new(player: &OpenHandsPlayer<'_>, chunk: u64, first_stream: usize) -> Self {
        let mut words = [[0; 8 * STREAMS]; 4];
        for lane in 0..V::BYTES / 8 {
            let state = initial_state(player.cards.stream_seed(chunk, first_stream + lane));
            for (bytes, word) in words.iter_mut().zip(state) {
                bytes[8 * lane..][..8].copy_from_slice(&word.to_le_bytes());
            }
        }
        Self([V::load(&words[0]), V::load(&words[1]), V::load(&words[2]), V::load(&words[3])])
    }

    /// Makes one step of xoshiro256++ in every lane, and returns its output.
    #[inline(always)]
    fn words(&mut self) -> V {
        let [a, b, c, d] = self.0;
        let (c, d, words) = (c.xor(a), d.xor(b), a.add_words(d).rotate_23().add_words(a));
        self.0 = [a.xor(d), b.xor(c), c.xor(b.shift_17()), d.rotate_45()];
        words
    }

    /// Draws a card for each byte lane, with zero for rejected bits. The even lanes come from one
    /// word of each stream, and the odd lanes from the next.
    #[inline(always)]
    fn cards(&mut self) -> V {
        let (even, odd) = (self.words(), self.words());
        let values = even.rank(REJECTED_BELOW).or(odd.rank(REJECTED_BELOW).to_high_byte());
        values.min(V::bytes(10))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problems::blackjack::open_hands::Hits;
    use crate::rng::Rng;

    fn assert_same_words<V: Lanes>() {
        let table = Hits([0; COLUMNS]);
        let player = OpenHandsPlayer::new(&table, 5);
        let mut vector = StreamLanes::<V>::new(&player, 3, 0);
        let stream = |lane| Rng::new(player.cards.stream_seed(3, lane));
        let mut scalar: Vec<Rng> = (0..V::BYTES / 8).map(stream).collect();
        for _ in 0..1000 {
            let mut bytes = vec![0; V::BYTES];
            vector.words().store(&mut bytes);
            let expected: Vec<u8> =
                scalar.iter_mut().flat_map(|s| s.word().to_le_bytes()).collect();
            assert_eq!(bytes, expected);
        }
    }

    #[test]
    fn vector_streams_are_rand_xoshiro_word_for_word() {
        for instructions in InstructionSet::available() {
            match instructions {
                InstructionSet::Avx2 => assert_same_words::<Avx2>(),
                InstructionSet::Avx512 => assert_same_words::<Avx512>(),
                InstructionSet::Portable => {}
            }
        }
    }
}
