//! Says how much each parameter matters according to the model of the parameter search.
//!
//! The measure is Sobol's total index: the share of the variance of the predicted score, over the
//! whole space, that would vanish if the parameter were held fixed. It is estimated by Jansen's
//! (1999) formula. The model is asked and not the trials, since those crowd around the best.

use super::model::GaussianProcess;
use super::{CandidateSpace, Halton, SearchPoint};
use crate::stats::mean::deviation;

/// The number of points at which each parameter is varied.
const POINTS: u64 = 256;
/// A model that predicts less than this share of the variance may have learnt nothing but noise.
const LEAST_EXPLAINED: f64 = 0.3;

/// Returns the index of each dimension, or `None` if the model is too poor to tell.
pub fn importances(model: &GaussianProcess, space: &mut impl CandidateSpace) -> Option<Vec<f64>> {
    (model.explained >= LEAST_EXPLAINED).then_some(())?;
    let count = space.dimensions().len();
    let mut predict =
        |coordinates: &[f64]| model.predict_mean(&SearchPoint::of(coordinates, space).features);
    let (halton, mut scores, mut squares) =
        (Halton::new(2 * count, 0), Vec::new(), vec![0.0; count]);
    for number in 0..POINTS {
        let both = halton.point(number);
        let (point, other_values) = both.split_at(count);
        let score = predict(point);
        for (dimension, sum) in squares.iter_mut().enumerate() {
            let mut varied = point.to_vec();
            varied[dimension] = other_values[dimension];
            let change = predict(&varied) - score;
            *sum += change * change;
        }
        scores.push(score);
    }
    let variance = deviation(&scores) * deviation(&scores);
    let index = |sum: &f64| (sum / (2.0 * POINTS as f64 * variance)).min(1.0);
    (variance > 1e-12).then(|| squares.iter().map(index).collect())
}
