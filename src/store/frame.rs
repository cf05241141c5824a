//! The journal's records, and their frames: postcard, then a CRC-32, COBS-encoded and ended by a
//! zero byte. No frame contains a zero, so reading picks up again right after any damage.

use serde::{Deserialize, Serialize};

use crate::model::{Outcome, Status};

/// The order of variants and fields is the stored format.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    /// The first frame of a journal.
    Header {
        format_version: u32,
    },
    Trial(Box<Record>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub series: u64,
    pub repetition: u32,
    pub outcome: Outcome,
    pub cpu_nanos: u64,
    pub wall_nanos: u64,
}

/// The start of an [`Entry`], which is all that indexing needs.
#[derive(Deserialize)]
pub enum Summary<'a> {
    Header {
        format_version: u32,
    },
    Trial {
        series: u64,
        repetition: u32,
        status: Status,
        #[serde(borrow)]
        extras: Vec<(&'a str, f64)>,
    },
}

/// Appends the frame of `entry` to `out`.
pub fn encode(entry: &Entry, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
    scratch.clear();
    // Writing plain data to a vector cannot fail.
    *scratch = postcard::to_extend(entry, std::mem::take(scratch)).unwrap_or_default();
    scratch.extend(crc32fast::hash(scratch).to_le_bytes());
    let start = out.len();
    out.resize(start + cobs::max_encoding_length(scratch.len()), 0);
    let length = cobs::encode(scratch, &mut out[start..]);
    out.truncate(start + length);
    out.push(0);
}

/// Reads a frame, given without its zero, in place. `None` if it is damaged.
pub fn decode<'a, T: Deserialize<'a>>(frame: &'a mut [u8]) -> Option<T> {
    let length = cobs::decode_in_place(frame).ok()?;
    let (payload, checksum) = frame[..length].split_last_chunk::<4>()?;
    (crc32fast::hash(payload).to_le_bytes() == *checksum)
        .then(|| postcard::from_bytes(payload).ok())?
}
