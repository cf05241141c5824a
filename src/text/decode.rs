//! From bytes to text, whichever common encoding they have.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Reads UTF-8, UTF-16 or Windows-1252, drops a byte-order mark, and makes lone CRs line feeds.
pub fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, String> {
    let foreign = [
        (&b"PK\x03\x04"[..], "a workbook or a ZIP archive"),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
        (b"\x1f\x8b", "compressed"),
        (b"\xff\xfe\0\0", "UTF-32"),
        (b"\0\0\xfe\xff", "UTF-32"),
    ];
    if let Some((_, kind)) = foreign.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(format!("{name} is {kind}; save it as plain UTF-8 text"));
    }
    let head = &bytes[..bytes.len().min(200)];
    let mostly_zero = |parity| {
        4 * head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count() > head.len()
    };
    let text = match (Encoding::for_bom(bytes), std::str::from_utf8(bytes)) {
        (Some((encoding, _)), _) => {
            let (text, _, damaged) = encoding.decode(bytes);
            if damaged {
                return Err(format!("{name} is not valid {}; save it as UTF-8", encoding.name()));
            }
            text
        }
        _ if mostly_zero(1) => UTF_16LE.decode(bytes).0,
        _ if mostly_zero(0) => UTF_16BE.decode(bytes).0,
        (None, Ok(text)) => Cow::Borrowed(text),
        (None, Err(_)) => WINDOWS_1252.decode(bytes).0,
    };
    let end = text.trim_end_matches(['\x1a', '\0']).len();
    if text[..end].contains('\0') {
        return Err(format!("{name} is not a text file; save it as plain UTF-8 text"));
    }
    if end < text.len() || text.contains('\r') {
        return Ok(Cow::Owned(text[..end].replace("\r\n", "\n").replace('\r', "\n")));
    }
    Ok(text)
}
