//! The traces of format 1, which did not keep every improvement of a long trial.
//!
//! A trace has a point for each improvement of a trial's best cost: the number of evaluations so
//! far, and the new cost.

/// Format 1 kept this many first points. After them, it merged points less than 2% apart.
pub const LONGEST_EXACT_TRACE_OF_FORMAT_1: usize = 64;

/// Whether format 1 could have shortened the trace `whole` to `stored`.
pub fn could_be_thinned_from(stored: &[(u64, f64)], whole: &[(u64, f64)]) -> bool {
    let mut rest = whole.iter();
    stored.len() > LONGEST_EXACT_TRACE_OF_FORMAT_1
        && whole.starts_with(&stored[..LONGEST_EXACT_TRACE_OF_FORMAT_1])
        && whole.last() == stored.last()
        // `rest` only moves forward, so the stored points must occur in `whole` in the same order.
        && stored.iter().all(|point| rest.any(|other| other == point))
}
