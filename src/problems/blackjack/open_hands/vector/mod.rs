//! The simulator with one hand in each byte of a vector. It plays the cards dealt ahead; the
//! few hands that need more, or hold a rejected piece, are played again by the plain rules.

mod lanes;

use lanes::{Avx2, Avx512, Lanes};

use super::player::Player;
use crate::problems::blackjack::cards::{
    BATCH, CHUNK, DEALER, DRAWS, Deal, PLAYER, REJECTED_BELOW, STREAMS,
};
use crate::problems::blackjack::hand::{COLUMNS, Hand};
use crate::problems::blackjack::path::Path;
use crate::rng::initial_state;

/// Fills `wins` and returns true, if `path` is a vector path of this processor.
pub fn play(player: &Player<'_>, path: Path, chunk: u64, wins: &mut [u64]) -> bool {
    #[target_feature(enable = "avx2")]
    fn avx2(player: &Player<'_>, chunk: u64, wins: &mut [u64]) {
        play_lanes::<Avx2>(player, chunk, wins);
    }

    #[target_feature(enable = "avx512bw")]
    fn avx512(player: &Player<'_>, chunk: u64, wins: &mut [u64]) {
        play_lanes::<Avx512>(player, chunk, wins);
    }

    match path {
        // SAFETY: the guard has just found AVX2.
        Path::Avx2 if path.is_available() => unsafe { avx2(player, chunk, wins) },
        // SAFETY: the guard has just found AVX-512BW.
        Path::Avx512 if path.is_available() => unsafe { avx512(player, chunk, wins) },
        _ => return false,
    }
    true
}

#[inline(always)]
fn play_lanes<V: Lanes>(player: &Player<'_>, chunk: u64, wins: &mut [u64]) {
    // Byte `b` of the decisions against the dealer's row `r`, as two tables of sixteen.
    let mut decisions = [[[0; 16]; 2]; 4];
    for column in 0..COLUMNS {
        let row = Hand::of_column(column).row();
        for (byte, bits) in player.table.0[column].to_le_bytes().into_iter().enumerate() {
            decisions[byte][row / 16][row % 16] = bits;
        }
    }
    let mut deal = [[[0; BATCH]; DRAWS]; 2];
    for offset in (0..BATCH).step_by(V::BYTES) {
        let mut streams = Streams::<V>::new(player, chunk, offset / 8);
        for (first, wins) in (chunk * CHUNK..).step_by(BATCH).zip(wins.iter_mut()) {
            let mut lowest = V::bytes(1);
            for row in deal.as_flattened_mut() {
                let cards = streams.cards();
                lowest = lowest.min(cards);
                cards.store(&mut row[offset..]);
            }
            let (won, unfinished) = play_batch::<V>(&decisions, &deal, offset);
            let mut again = unfinished.or(lowest.equals(V::bytes(0))).mask() << offset;
            *wins |= won.mask() << offset & !again;
            while again != 0 {
                let lane = u64::from(again.trailing_zeros());
                *wins |= u64::from(player.wins(&deal, first + lane)) << lane;
                again &= again - 1;
            }
        }
    }
}

/// The hands won, and those that are still drawing when the dealt cards run out.
#[inline(always)]
fn play_batch<V: Lanes>(decisions: &[[[u8; 16]; 2]; 4], deal: &Deal, offset: usize) -> (V, V) {
    let mut dealer = Hands::<V>::of(&deal[DEALER], offset);
    let column = dealer.row();
    let upper = column.exceeds(V::bytes(15));
    let mut bytes = [V::bytes(0); 4];
    for (byte, [low, high]) in bytes.iter_mut().zip(decisions) {
        *byte = upper.select(column.look_up(high), column.look_up(low));
    }
    let mut drawing = V::bytes(17).exceeds(dealer.total());
    for cards in &deal[DEALER][2..] {
        dealer.add(V::load(&cards[offset..]).and(drawing));
        drawing = V::bytes(17).exceeds(dealer.total());
    }

    let mut player = Hands::<V>::of(&deal[PLAYER], offset);
    let mut hitting = player.hits(&bytes);
    for cards in &deal[PLAYER][2..] {
        player.add(V::load(&cards[offset..]).and(hitting));
        hitting = player.hits(&bytes);
    }
    (player.result().exceeds(dealer.result()), drawing.or(hitting))
}

/// [`Hand`] in every lane.
struct Hands<V> {
    low: V,
    has_ace: V,
}

impl<V: Lanes> Hands<V> {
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
        self.low.add(self.is_soft().and(V::bytes(20))).add(V::bytes(4u8.wrapping_neg()))
    }

    /// The total, or zero for a bust.
    #[inline(always)]
    fn result(&self) -> V {
        self.total().and(V::bytes(22).exceeds(self.low))
    }

    /// Picks each lane's bit from its four bytes of decisions.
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
struct Streams<V>([V; 4]);

impl<V: Lanes> Streams<V> {
    #[inline(always)]
    fn new(player: &Player<'_>, chunk: u64, first_stream: usize) -> Self {
        let mut words = [[0; 8 * STREAMS]; 4];
        for lane in 0..V::BYTES / 8 {
            let state = initial_state(player.cards.stream_seed(chunk, first_stream + lane));
            for (bytes, word) in words.iter_mut().zip(state) {
                bytes[8 * lane..][..8].copy_from_slice(&word.to_le_bytes());
            }
        }
        Self([V::load(&words[0]), V::load(&words[1]), V::load(&words[2]), V::load(&words[3])])
    }

    #[inline(always)]
    fn words(&mut self) -> V {
        let [a, b, c, d] = self.0;
        let (c, d, words) = (c.xor(a), d.xor(b), a.add_words(d).rotate_23().add_words(a));
        self.0 = [a.xor(d), b.xor(c), c.xor(b.shift_17()), d.rotate_45()];
        words
    }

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
        let player = Player::new(&table, 5);
        let mut vector = Streams::<V>::new(&player, 3, 0);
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
        for path in Path::available() {
            match path {
                Path::Avx2 => assert_same_words::<Avx2>(),
                Path::Avx512 => assert_same_words::<Avx512>(),
                Path::Portable => {}
            }
        }
    }
}
