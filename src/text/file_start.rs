//! Reads the first bytes of a file, so that a caller can tell what kind of file it is: a script
//! with a `#!` line, say, or one that trialgrid wrote.

use std::io::{self, Read};
use std::path::Path;

/// Enough for the `#!` line of a script.
pub const FIRST_LINE_BYTES: u64 = 256;

/// Returns up to `bytes` from the start of a file. What is not UTF-8 is replaced.
pub fn read_start(path: &Path, bytes: u64) -> io::Result<String> {
    let mut start = Vec::new();
    std::fs::File::open(path)?.take(bytes).read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start).into_owned())
}
