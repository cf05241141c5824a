//! Batches of rounds, each from a freshly shuffled finite shoe. They use the pieces of `cards`,
//! in the same places; cards that nobody takes stay unseen, and so change no odds.

use super::shoe::Shoe;
use crate::problems::blackjack::cards::{self, BATCH, Cards, DRAWS, Deal, STREAMS};
use crate::rng::Rng;

/// Written over whole rows of 16-bit numbers, so that it vectorises.
#[inline(always)]
pub fn deal(
    decks: u8,
    cards: Cards,
    first_hand: u64,
    streams: &mut [Rng; STREAMS],
    deal: &mut Deal,
) {
    let full = Shoe::new(decks).bounds;
    let mut bounds: [[i16; BATCH]; 9] = std::array::from_fn(|value| [full[value] as i16; BATCH]);
    let pieces = cards::pieces(streams);
    for (row, (pieces, dealt)) in pieces.iter().zip(deal.as_flattened_mut()).enumerate() {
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
