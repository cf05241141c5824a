//! The seeded cards on which a blackjack strategy is scored. Each card has an *address* (seed,
//! hand, seat, draw), where the seat is the dealer or the player. So two strategies meet the same
//! cards, whatever they decide.
//!
//! Hands come in *batches* of 64, and batches in *chunks* of 64. A chunk has eight xoshiro256++
//! streams. For each batch and each of the first six draws of the two seats, every stream gives two
//! words. These are cut into 16-bit *pieces*: the first word gives the cards of the even hands, and
//! the second those of the odd hands. A piece becomes a rank by Lemire's method. The three pieces
//! in 65,536 that the method rejects, and any later draw, take their card from a hash of the
//! address.
//!
//! A card is its value from 1 (an ace) to 10. A *hand* is one whole round of the game, given by its
//! number.

use super::hand::RANKS;
use crate::rng::{Rng, derive};

pub const BATCH: usize = 64;
pub const BATCHES_PER_CHUNK: usize = 64;
/// The number of hands in a chunk.
pub const CHUNK: u64 = (BATCH * BATCHES_PER_CHUNK) as u64;
pub const STREAMS: usize = 8;
/// The number of cards that are dealt in advance for each seat.
pub const DRAWS: usize = 6;
/// The dealer's seat.
pub const DEALER: usize = 0;
/// The player's seat.
pub const PLAYER: usize = 1;
/// A piece is rejected if the low 16 bits of its product with 13 are below this, which is 65,536
/// modulo 13.
pub const REJECTED_BELOW: u16 = 3;

/// The cards dealt ahead for a batch, by seat, draw and hand. Zero marks a rejected piece.
pub type Deal = [[[u8; BATCH]; DRAWS]; 2];

/// The cards of one seed.
#[derive(Clone, Copy)]
pub struct SeededCards {
    /// The key from which the streams' seeds are derived.
    streams: u64,
    /// The key from which addresses are hashed.
    spares: u64,
}

impl SeededCards {
    /// Derives the keys from words 4 and 5 of the seed's SplitMix64 sequence. The random stream of
    /// the solver that searches for a strategy starts from words 0 to 3, so the solver never sees
    /// these cards.
    pub fn new(seed: u64) -> Self {
        Self { streams: derive(seed, 4), spares: derive(seed, 5) }
    }

    pub fn stream_seed(self, chunk: u64, stream: usize) -> u64 {
        derive(self.streams, chunk * STREAMS as u64 + stream as u64)
    }

    /// Returns the card at an address, given the deal of the hand's batch.
    #[inline]
    pub fn card(self, deal: &Deal, hand: u64, seat: usize, draw: usize) -> u8 {
        match deal[seat].get(draw).map(|cards| cards[hand as usize % BATCH]) {
            None | Some(0) => self.spare(hand, seat, draw),
            Some(card) => card,
        }
    }

    /// Hashes an address into a seed for its card.
    pub fn address(self, hand: u64, seat: usize, draw: usize) -> u64 {
        derive(derive(self.spares, hand), (2 * draw + seat) as u64)
    }

    /// Draws a card from an infinite deck for an address that has none in the deal.
    #[cold]
    fn spare(self, hand: u64, seat: usize, draw: usize) -> u8 {
        RANKS[Rng::new(self.address(hand, seat, draw)).below(13)]
    }

    /// Replaces each zero in `deal` with a card. The batch starts with hand number `first_hand`.
    #[inline(always)]
    pub fn replace_rejected(self, deal: &mut Deal, first_hand: u64) {
        for (row, cards) in
            deal.as_flattened_mut().iter_mut().enumerate().filter(|row| row.1.contains(&0))
        {
            for (hand, card) in (first_hand..).zip(cards).filter(|entry| *entry.1 == 0) {
                *card = self.spare(hand, row / DRAWS, row % DRAWS);
            }
        }
    }
}

/// Draws the pieces of the next batch: a row for each of the dealer's draws, then for each of the
/// player's.
#[inline(always)]
pub fn pieces(streams: &mut [Rng; STREAMS]) -> [[u16; BATCH]; 2 * DRAWS] {
    let mut words = [[[0; STREAMS]; 2]; 2 * DRAWS];
    for (index, stream) in streams.iter_mut().enumerate() {
        words.as_flattened_mut().iter_mut().for_each(|words| words[index] = stream.word());
    }
    let mut pieces = [[0; BATCH]; 2 * DRAWS];
    for (row, words) in pieces.iter_mut().zip(words) {
        let mut bytes = [[0; 8 * STREAMS]; 2];
        for (bytes, word) in bytes.as_flattened_mut().chunks_exact_mut(8).zip(words.as_flattened())
        {
            bytes.copy_from_slice(&word.to_le_bytes());
        }
        for (index, pair) in row.chunks_exact_mut(2).enumerate() {
            pair[0] = u16::from_le_bytes([bytes[0][2 * index], bytes[0][2 * index + 1]]);
            pair[1] = u16::from_le_bytes([bytes[1][2 * index], bytes[1][2 * index + 1]]);
        }
    }
    pieces
}

/// Deals the next batch from an infinite deck.
#[inline(always)]
pub fn deal(streams: &mut [Rng; STREAMS], deal: &mut Deal) {
    for (card, &piece) in
        deal.as_flattened_mut().as_flattened_mut().iter_mut().zip(pieces(streams).as_flattened())
    {
        *card = card_of(piece);
    }
}

/// Converts a piece to a card, or to zero if it is rejected.
#[inline]
fn card_of(piece: u16) -> u8 {
    let product = u32::from(piece) * 13;
    // The high half of the product is one of 13 ranks, and the top four ranks are worth 10.
    if (product as u16) < REJECTED_BELOW { 0 } else { ((product >> 16) as u8 + 1).min(10) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rank_has_exactly_the_same_share_of_the_pieces() {
        let mut counts = [0; 11];
        (0..=u16::MAX).for_each(|piece| counts[usize::from(card_of(piece))] += 1);
        assert_eq!(counts, [3, 5041, 5041, 5041, 5041, 5041, 5041, 5041, 5041, 5041, 4 * 5041]);
    }

    #[test]
    fn cards_are_pinned() {
        let cards = SeededCards::new(2011);
        let mut dealt = [[[0; BATCH]; DRAWS]; 2];
        deal(&mut std::array::from_fn(|stream| Rng::new(cards.stream_seed(0, stream))), &mut dealt);
        let seat = |seat| (0..8).map(|draw| cards.card(&dealt, 37, seat, draw)).collect::<Vec<_>>();
        assert_eq!(
            format!("{:?} {:?}", seat(DEALER), seat(PLAYER)),
            "[7, 3, 10, 5, 6, 8, 9, 3] [10, 10, 7, 4, 10, 3, 1, 10]"
        );
    }
}
