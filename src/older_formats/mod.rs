//! What is needed only to open the results directories that earlier releases have stored.
//!
//! The functions here take plain values and know nothing of the rest of the crate, so that every
//! layer can call them. A search for `older_formats` finds each place that treats an old directory
//! differently. The journal's record types are in `store`, since each format adds to those before.
//!
//! Read `commands.rs` first. The directories in `tests/fixtures/format-*` test all of this.

mod columns;
mod commands;
mod input_text;
mod traces;

pub use columns::match_columns;
pub use commands::{Calling, Tracking};
pub use input_text::decode_input_file;
pub use traces::{LONGEST_EXACT_TRACE_OF_FORMAT_1, could_be_thinned_from};
