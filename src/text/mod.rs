//! Reads and writes text for all other modules. It knows nothing of trials or solvers.
//!
//! For reading, bytes come in, and text, cells and numbers go out. Start with `sheet`.
//!
//! - `unpack` decompresses gzip and xz, and `decode` detects the encoding.
//! - `sheet` reads a CSV table, whichever program saved it.
//! - `number` parses numbers and truth values as spreadsheets write them.
//! - `file_start` reads the first bytes of a file.
//! - `python_code` strips Python source of its comments.
//!
//! These parts are for writing:
//!
//! - `csv_line` builds the lines of the CSV files that trialgrid writes.
//! - `strings` has small helpers for plurals, lists and quoting.
//! - `wrap` breaks text into lines.
//! - `terminal` prints results, progress messages and warnings.

mod csv_line;
mod decode;
mod file_start;
mod number;
mod python_code;
mod sheet;
mod strings;
mod terminal;
mod unpack;
mod wrap;

pub use csv_line::CsvLine;
pub use decode::{Decoded, decode};
pub use file_start::{FIRST_LINE_BYTES, read_start};
pub use number::{in_seconds, is_duration, is_nan, is_number, mean_before_spread, parse_bool};
pub use python_code::{python_code, python_code_with_docstrings};
pub use sheet::{CellNumber, OptionalColumn, Sheet, SheetHeader, SheetRow};
pub use strings::{
    byte_size, end_of, escape_formula, grouped, listed, listed_up_to, local_time, plural,
    plural_range, replaced, shell_word, time_span, unescape_formula, universal_time,
};
pub use terminal::{
    has_one_output, is_detailed, is_quiet, print, printable, say, set_detailed, set_quiet,
    shown_lines, tell, warn,
};
pub use unpack::{unpack, unpacked_name};
pub use wrap::{TERMINAL_WIDTH, break_lines, lines_within, output_width, wrapped};
