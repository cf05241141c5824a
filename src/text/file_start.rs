//! A look at how a file begins.

use std::io::{self, Read};
use std::path::Path;

/// Enough for the `#!` line of a script.
pub const FIRST_LINE_BYTES: u64 = 256;

/// Up to `bytes` from the start of a file, which need not be text.
pub fn read_start(path: &Path, bytes: u64) -> io::Result<String> {
    let mut start = Vec::new();
    std::fs::File::open(path)?.take(bytes).read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start).into_owned())
}
