//! Deals a batch of 64 blackjack rounds, each from a freshly shuffled finite shoe, for the
//! simulator.
//!
//! Six cards are dealt in advance for the dealer and six for the player. They come from the same
//! random 16-bit *pieces* that the module `cards` uses for an infinite deck. Cards that nobody
//! takes stay unseen, and so do not change the odds.

use super::shoe::Shoe;
use crate::problems::blackjack::cards::{self, BATCH, DRAWS, Deal, STREAMS, SeededCards};
use crate::rng::Rng;

/// Fills `deal` with the batch that starts at hand number `first_hand`. Each round is one *lane*,
/// and each step works on all lanes as 16-bit numbers, so that the compiler vectorises it.
#[inline(always)]
pub fn deal(
    decks: u8,
    cards: SeededCards,
    first_hand: u64,
    streams: &mut [Rng; STREAMS],
    deal: &mut Deal,
) {
    let full = Shoe::new(decks).bounds;
    // For each value from the ace to the 9, how many cards up to that value each lane's shoe has
    // left.
    let mut bounds: [[i16; BATCH]; 9] = std::array::from_fn(|value| [full[value] as i16; BATCH]);
    let pieces = cards::pieces(streams);
    for (row, (pieces, dealt)) in pieces.iter().zip(deal.as_flattened_mut()).enumerate() {
        // Choose a place in each shoe by Lemire's method. A piece that it rejects is replaced by a
        // draw from a hash of the card's address.
        // Each earlier row has taken one card from every shoe.
        let size = full[9] - row as u16;
        let rejected_below = size.wrapping_neg() % size;
        let is_rejected = |piece: &u16| piece.wrapping_mul(size) < rejected_below;
        let mut places = [0; BATCH];
        for (place, &piece) in places.iter_mut().zip(pieces) {
            *place = ((u32::from(piece) * u32::from(size)) >> 16) as i16;
        }
        if pieces.iter().fold(false, |any, piece| any | is_rejected(piece)) {
            for lane in (0..BATCH).filter(|&lane| is_rejected(&pieces[lane])) {
                let address = cards.address(first_hand + lane as u64, row / DRAWS, row % DRAWS);
                places[lane] = Rng::new(address).below(size.into()) as i16;
            }
        }
        // Find the value of the card at each place, and remove that card from the shoe. The shoe is
        // thought of as sorted, so the value is 10 less the number of bounds above the place.
        let mut values = [10i16; BATCH];
        for bounds in &mut bounds {
            for lane in 0..BATCH {
                let below = i16::from(places[lane] < bounds[lane]);
                bounds[lane] -= below;
                values[lane] -= below;
            }
        }
        dealt.iter_mut().zip(values).for_each(|(card, value)| *card = value as u8);
    }
}
