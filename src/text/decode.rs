//! Turns the bytes of a user's file into text. An encoding other than UTF-8 is detected with the
//! chardetng crate, and named in a warning.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::UTF_8;

use super::warn;

/// The text of a file, with line feeds as its only line ends.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    /// A warning that names the encoding, unless that is UTF-8. It is worded to follow the file's
    /// name.
    pub remark: Option<String>,
}

impl<'a> Decoded<'a> {
    /// Decodes the file `name`. Fails if it is binary, or not valid in the detected encoding.
    pub fn of(name: &str, bytes: &'a [u8]) -> Result<Self, String> {
        // The detector is slow, and would only confirm valid UTF-8.
        let detected = std::str::from_utf8(bytes).map_or_else(|_| detect(bytes), |_| UTF_8);
        // A byte order mark overrules the detected encoding, which is how UTF-16 is read.
        let (text, encoding, is_damaged) = detected.decode(bytes);
        // Old programs end a file with Ctrl-Z, or pad it with zero bytes.
        let end = text.trim_end_matches(['\x1a', '\0']).len();
        if text[..end].contains('\0') {
            return Err(format!("{name} is not a text file; unpack it, or save it as UTF-8 text"));
        } else if is_damaged {
            return Err(format!("{name} is not valid {}; save it as UTF-8", encoding.name()));
        }
        let text = match end < text.len() || text.contains('\r') {
            true => Cow::Owned(text[..end].replace("\r\n", "\n").replace('\r', "\n")),
            false => text,
        };
        let remark = (encoding != UTF_8).then(|| {
            let name = encoding.name();
            format!("is not UTF-8, and is read as {name}. If a name looks wrong, save it as UTF-8.")
        });
        Ok(Self { text, remark })
    }
}

fn detect(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow)
}

/// Returns the text of the file `name`. If it is not UTF-8, this warns once for each file.
pub fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, String> {
    static WARNED_FILES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let Decoded { text, remark } = Decoded::of(name, bytes)?;
    if let Some(remark) = remark
        && WARNED_FILES.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned())
    {
        warn(&format!("{name} {remark}"));
    }
    Ok(text)
}
