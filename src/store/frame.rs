//! Encodes the entries of a journal as frames, and decodes them.
//!
//! A frame is the entry in postcard's format, followed by its CRC-32. COBS (consistent overhead
//! byte stuffing) then rids it of zeros, and one zero byte ends it. So reading can pick up again at
//! the next zero after any damage.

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

/// Appends the frame of `entry` to `out`. `scratch` is a buffer that the caller can reuse.
pub fn encode(entry: &impl Serialize, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
    scratch.clear();
    *scratch = postcard::to_extend(entry, std::mem::take(scratch)).expect(PLAIN_DATA);
    scratch.extend(crc32fast::hash(scratch).to_le_bytes());
    let start = out.len();
    out.resize(start + cobs::max_encoding_length(scratch.len()), 0);
    let length = cobs::encode(scratch, &mut out[start..]);
    out.truncate(start + length);
    out.push(0);
}

/// Reads the start of a frame, given without its zero, in place.
pub fn decode_start(frame: &mut [u8]) -> Result<EntryStart<'_>, Unreadable> {
    decode_with_rest(frame).map(|(start, _)| start)
}

/// Reads a whole frame, given without its zero, in place.
pub fn decode(frame: &mut [u8]) -> Result<JournalEntry, Unreadable> {
    match decode_with_rest(frame)? {
        (entry, []) => Ok(entry),
        _ => Err(Unreadable::Newer),
    }
}

fn decode_with_rest<'a, T: Deserialize<'a>>(
    frame: &'a mut [u8],
) -> Result<(T, &'a [u8]), Unreadable> {
    let length = cobs::decode_in_place(frame).map_err(|_| Unreadable::Damaged)?;
    let (payload, checksum) = frame[..length].split_last_chunk::<4>().ok_or(Unreadable::Damaged)?;
    // Four zeros pass for the checksum of nothing, which no release writes.
    if payload.is_empty() || crc32fast::hash(payload).to_le_bytes() != *checksum {
        return Err(Unreadable::Damaged);
    }
    postcard::take_from_bytes(payload).map_err(|_| Unreadable::Newer)
}

impl Record {
    /// Reads the records in `frames`. Returns `None` if one cannot be read.
    pub fn all_in(frames: &mut [u8]) -> Option<Vec<Self>> {
        let frames = frames.split_mut(|&byte| byte == 0).filter(|frame| !frame.is_empty());
        frames.map(|frame| decode(frame).ok()?.into_record()).collect()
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
