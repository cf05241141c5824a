//! Decodes the copies of input files in directories of formats 1 and 2, as those formats did.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The text that those formats took `bytes` for, where today's reader might give another. The names
/// of the stored trials come from that text.
pub fn decode_input_file(bytes: &[u8]) -> Option<String> {
    let head = &bytes[..bytes.len().min(200)];
    // In UTF-16, every second byte of ASCII text is zero. Half of `head` has this parity, and more
    // than half of those bytes must be zero.
    let is_mostly_zero = |parity| {
        4 * head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count() > head.len()
    };
    let encoding = match std::str::from_utf8(bytes) {
        _ if Encoding::for_bom(bytes).is_some() => return None,
        _ if is_mostly_zero(1) => UTF_16LE,
        _ if is_mostly_zero(0) => UTF_16BE,
        Ok(_) => return None,
        Err(_) => WINDOWS_1252,
    };
    Some(encoding.decode(bytes).0.into_owned())
}
