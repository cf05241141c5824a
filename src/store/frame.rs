//! The frames of a journal: postcard, then a CRC-32, COBS-encoded and ended by a zero byte. No
//! frame contains a zero, so reading picks up again right after any damage.

use serde::{Deserialize, Serialize};

use super::format_2::{Entry, EntryStart};
use super::record::Record;
use super::stuffing::{stuff, unstuff};
use crate::model::Outcome;

const PLAIN_DATA: &str = "writing plain data to a vector cannot fail";

/// Why a frame gives no entry.
#[derive(Debug, PartialEq)]
pub enum Unreadable {
    /// It fails its checksum.
    Damaged,
    /// It passes its checksum, so it was written as it is: by a later release.
    Newer,
}

/// Appends the frame of `entry` to `out`.
pub fn encode(entry: &impl Serialize, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
    scratch.clear();
    *scratch = postcard::to_extend(entry, std::mem::take(scratch)).expect(PLAIN_DATA);
    scratch.extend(crc32fast::hash(scratch).to_le_bytes());
    stuff(scratch, out);
    out.push(0);
}

/// Reads the start of a frame, given without its zero, in place.
pub fn decode_start(frame: &mut [u8]) -> Result<EntryStart<'_>, Unreadable> {
    decode_with_rest(frame).map(|(start, _)| start)
}

/// Reads a whole frame, given without its zero, in place.
pub fn decode(frame: &mut [u8]) -> Result<Entry, Unreadable> {
    match decode_with_rest(frame)? {
        (entry, []) => Ok(entry),
        _ => Err(Unreadable::Newer),
    }
}

fn decode_with_rest<'a, T: Deserialize<'a>>(
    frame: &'a mut [u8],
) -> Result<(T, &'a [u8]), Unreadable> {
    let bytes = unstuff(frame).ok_or(Unreadable::Damaged)?;
    let (payload, checksum) = bytes.split_last_chunk::<4>().ok_or(Unreadable::Damaged)?;
    // Four zeros pass for the checksum of nothing, which no release writes.
    if payload.is_empty() || crc32fast::hash(payload).to_le_bytes() != *checksum {
        return Err(Unreadable::Damaged);
    }
    postcard::take_from_bytes(payload).map_err(|_| Unreadable::Newer)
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
    };
    postcard::to_stdvec(&Entry::from(record)).expect(PLAIN_DATA)
}
