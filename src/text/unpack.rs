//! Decompresses input files that are in gzip or xz, up to a limit on their size.

use std::borrow::Cow;
use std::io::Read;

/// The most bytes that a file may unpack to.
const MAX_BYTES: u64 = 256 << 20;
/// The memory limit of the xz decoder, in KiB. The strongest preset of xz needs a quarter of it.
const XZ_MEMORY: u32 = 256 << 10;
const ENDINGS: [&str; 2] = [".gz", ".xz"];

/// Decompresses `bytes` if they start as gzip or xz does, and otherwise returns them as they are.
/// An error is worded to follow the name of the file.
pub fn unpack(bytes: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    Ok(match bytes {
        [0x1f, 0x8b, ..] => read_all(flate2::read::MultiGzDecoder::new(bytes), "gzip")?.into(),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            read_all(lzma_rust2::XzReader::new_mem_limit(bytes, true, XZ_MEMORY), "xz")?.into()
        }
        _ => Cow::Borrowed(bytes),
    })
}

fn read_all(reader: impl Read, format: &str) -> Result<Vec<u8>, String> {
    let mut content = Vec::new();
    // One byte more is read, to tell a file at the limit from one beyond it.
    match reader.take(MAX_BYTES + 1).read_to_end(&mut content) {
        Err(error) => Err(format!("its {format} data is damaged ({error}); fetch it again")),
        Ok(length) if length as u64 > MAX_BYTES => Err(format!(
            "it unpacks to more than the limit of {} MiB; use a smaller one",
            MAX_BYTES >> 20
        )),
        Ok(_) => Ok(content),
    }
}

/// Returns a file's name without a final `.gz` or `.xz`.
pub fn unpacked_name(name: &str) -> &str {
    ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}
