//! Guesses the *test share* of results that come from folds or random splits of one data set: the
//! part of the data that each one tests on. Such results are not independent, and the analysis
//! needs the share to allow for their overlap.

use super::titles::{FOLDS, TitleList};

/// More folds than this are taken to be repetitions of a cross-validation with this many.
const MAX_FOLDS: usize = 10;
/// The default of scikit-learn's `train_test_split`.
const USUAL_SHARE_OF_SPLIT: f64 = 0.25;

/// Returns the share of the data that each of `count` resamples is taken to test on, or `None` if
/// `title` does not name resamples. Files do not state the share, so this errs towards a large one,
/// which makes the tests more cautious.
pub fn test_share(title: &str, count: usize) -> Option<f64> {
    let of_folds = 1.0 / count.clamp(2, MAX_FOLDS) as f64;
    // These titles are among `FOLDS` too, but may stand for random splits, whose share does not
    // shrink with their number.
    let is_random = TitleList::new("resample resamples split").include(title);
    FOLDS
        .include(title)
        .then(|| if is_random { of_folds.max(USUAL_SHARE_OF_SPLIT) } else { of_folds })
}
