//! Consistent overhead byte stuffing (Cheshire and Baker, 1999), which rids a frame of zeros.
//!
//! The `cobs` crate moves every byte through a state machine, which took a tenth of the time of
//! reading a journal. In a short frame no byte has to move: each zero becomes the distance to the
//! next one, and one such distance goes in front. Longer frames are left to the crate.

use std::hint::select_unpredictable;

/// Up to this many bytes, every distance fits into one byte that means nothing else.
const SHORT: usize = 253;

/// Appends `bytes` to `out` in a form without zeros.
pub fn stuff(bytes: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    if bytes.len() > SHORT {
        out.resize(start + cobs::max_encoding_length(bytes.len()), 0);
        let length = cobs::encode(bytes, &mut out[start..]);
        return out.truncate(start + length);
    }
    out.push(0);
    out.extend_from_slice(bytes);
    let mut distance = 1;
    for byte in out[start..].iter_mut().rev() {
        // A branch here would be mispredicted too often.
        let is_zero = *byte == 0;
        *byte = select_unpredictable(is_zero, distance, *byte);
        distance = select_unpredictable(is_zero, 1, distance + 1);
    }
}

/// Undoes [`stuff`] in place. `None` if a distance leads out of the frame.
pub fn unstuff(frame: &mut [u8]) -> Option<&[u8]> {
    if frame.len() > SHORT + 1 {
        let length = cobs::decode_in_place(frame).ok()?;
        return Some(&frame[..length]);
    }
    let mut place = 0;
    while place != frame.len() {
        let distance = std::mem::take(frame.get_mut(place)?);
        if distance == 0 {
            return None;
        }
        place += usize::from(distance);
    }
    frame.get(1..)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn check_against_the_crate(bytes: &[u8]) {
        let mut frame = Vec::new();
        stuff(bytes, &mut frame);
        assert_eq!(frame, cobs::encode_vec(bytes));
        assert_eq!(unstuff(&mut frame), Some(bytes));
    }

    #[test]
    fn frames_of_every_length_around_the_limit_are_those_of_the_crate() {
        for length in 1..2 * SHORT + 10 {
            check_against_the_crate(&vec![0; length]);
            check_against_the_crate(&vec![7; length]);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn any_bytes_give_the_frame_of_the_crate(
            bytes in vec(prop_oneof![Just(0), any::<u8>()], 1..300),
        ) {
            check_against_the_crate(&bytes);
        }

        #[test]
        fn damage_is_judged_as_the_crate_judges_it(mut frame in vec(1..6u8, 1..40)) {
            let expected = cobs::decode_vec(&frame).ok();
            prop_assert_eq!(unstuff(&mut frame), expected.as_deref());
        }
    }
}
