//! Encodes the entries of a journal as frames, and decodes them.
//!
//! A frame is the entry in postcard's format, followed by its CRC-32. COBS (consistent overhead
//! byte stuffing) then rids it of zeros, and one zero byte ends it. So reading can pick up again at
//! the next zero after any damage. Where a function takes `scratch`, that is a buffer which the
//! caller can reuse.

use serde::{Deserialize, Serialize};

use super::format_2::{EntryStart, JournalEntry};
use super::record::Record;
use crate::model::Outcome;

const PLAIN_DATA: &str = "writing plain data to a vector cannot fail";

/// Why a frame gives no entry.
#[derive(Debug, PartialEq)]
pub enum Unreadable {
    /// It fails its checksum.
    Damaged,
    /// It passes its checksum but is no known entry, so a later release must have written it.
    Newer,
}

/// Appends the frame of `entry` to `out`.
pub fn encode(entry: &impl Serialize, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
    scratch.clear();
    *scratch = postcard::to_extend(entry, std::mem::take(scratch)).expect(PLAIN_DATA);
    scratch.extend(crc32fast::hash(scratch).to_le_bytes());
    stuff(scratch, out);
}

/// Appends `bytes` to `out` in a form without zeros, and then the zero that ends a frame.
pub fn stuff(bytes: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + ucobs::max_encoded_len(bytes.len()), 0);
    let length = ucobs::encode(bytes, &mut out[start..]).expect("there is room for any bytes");
    out.truncate(start + length);
    out.push(0);
}

/// Undoes [`stuff`] for a frame that is given without its zero.
pub fn unstuff<'a>(frame: &[u8], scratch: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    scratch.resize(frame.len(), 0);
    let length = ucobs::decode(frame, scratch)?;
    Some(&scratch[..length])
}

/// Reads the start of a frame, given without its zero.
pub fn decode_start<'a>(
    frame: &[u8],
    scratch: &'a mut Vec<u8>,
) -> Result<EntryStart<'a>, Unreadable> {
    postcard::from_bytes(payload(frame, scratch)?).map_err(|_| Unreadable::Newer)
}

/// Reads a whole frame, given without its zero.
#[inline(always)]
pub fn decode(frame: &[u8], scratch: &mut Vec<u8>) -> Result<JournalEntry, Unreadable> {
    let mut reader = postcard::Deserializer::from_bytes(payload(frame, scratch)?);
    let entry = JournalEntry::deserialize(&mut reader).map_err(|_| Unreadable::Newer);
    if matches!(reader.finalize(), Ok([])) { entry } else { Err(Unreadable::Newer) }
}

/// Returns the encoded entry of a frame, if its checksum is right.
fn payload<'a>(frame: &[u8], scratch: &'a mut Vec<u8>) -> Result<&'a [u8], Unreadable> {
    let bytes = unstuff(frame, scratch).ok_or(Unreadable::Damaged)?;
    let (payload, checksum) = bytes.split_last_chunk::<4>().ok_or(Unreadable::Damaged)?;
    // Four zeros pass for the checksum of nothing, which no release writes.
    if payload.is_empty() || crc32fast::hash(payload).to_le_bytes() != *checksum {
        return Err(Unreadable::Damaged);
    }
    Ok(payload)
}

impl Record {
    /// Reads the records in `frames`. Returns `None` if one cannot be read.
    pub fn all_in(frames: &[u8]) -> Option<Vec<Self>> {
        let frames = frames.split(|&byte| byte == 0).filter(|frame| !frame.is_empty());
        let mut scratch = Vec::new();
        frames.map(|frame| decode(frame, &mut scratch).ok()?.into_record()).collect()
    }

    /// The record as a later run will read it from the journal, with its times rounded.
    pub fn as_stored(&self) -> Self {
        JournalEntry::from(self.clone()).into_record().expect("it was made from a record")
    }
}

/// An outcome as it is stored. Equal outcomes give equal bytes, which `==` does not promise where
/// a metric is NaN.
pub fn result_bytes(outcome: &Outcome) -> Vec<u8> {
    let record = Record {
        series: 0,
        repetition: 0,
        outcome: outcome.clone(),
        cpu_nanos: 0,
        wall_nanos: 0,
        trace_seconds: Vec::new(),
        peak_memory: None,
        machine: None,
        inputs: None,
        attempts: 1,
    };
    postcard::to_stdvec(&JournalEntry::from(record)).expect(PLAIN_DATA)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Releases before 0.2.0 wrote their journals with the `cobs` crate.
    #[test]
    fn stuffing_agrees_with_the_cobs_crate() {
        let mut rng = crate::rng::Rng::new(1);
        for length in 1..800 {
            for one_zero_in in [1, 2, 300, u64::MAX] {
                let byte = |_| if rng.word().is_multiple_of(one_zero_in) { 0 } else { 7 };
                let bytes: Vec<u8> = (0..length).map(byte).collect();
                let (theirs, mut ours) = (cobs::encode_vec(&bytes), Vec::new());
                assert_eq!(unstuff(&theirs, &mut Vec::new()), Some(&bytes[..]));
                stuff(&bytes, &mut ours);
                assert_eq!(ours, [theirs, vec![0]].concat());
            }
        }
    }
}
