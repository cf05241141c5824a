//! Records the genetic algorithm's progress if the solver has `record = true`: the best fitness,
//! the mean fitness and the diversity of each generation. The trial's [`Recorder`] keeps these
//! curves, and skips generations in a long run, but never the last.

use crate::model::{Breeding, RecordedCurve, Recorder, Trial, shown_cost};

const CURVES: [&str; 4] =
    ["best_fitness", "mean_fitness", "diversity", RecordedCurve::EXACT_FITNESS];

/// Under a fitness that `is_sampled`, there is also a curve of the best individual's exact cost.
pub fn recorder(is_sampled: bool) -> Recorder {
    Recorder::new("generation", if is_sampled { &CURVES } else { &CURVES[..3] })
}

/// The values that are recorded of one generation.
pub struct GenerationValues {
    pub best: f64,
    pub mean: f64,
    pub diversity: f64,
    pub exact: Option<f64>,
}

impl GenerationValues {
    /// `genome` returns the genome of the individual with a given index, and `costs` has each
    /// individual's fitness, where lower is better.
    #[cold]
    pub fn of<'g, P: Breeding>(
        problem: &P,
        genome: impl Fn(usize) -> &'g [P::Gene],
        costs: &[f64],
    ) -> Self
    where
        P::Gene: 'g,
    {
        let size = costs.len();
        // The order of the individuals means nothing, so comparing each with one other gives a fair
        // sample of all pairs.
        let likeness =
            |index: usize| problem.likeness([genome(index), genome((index + size / 2) % size)]);
        // An infinite cost marks a solution that is not allowed, and would hide all others.
        let finite = || costs.iter().filter(|cost| cost.is_finite());
        Self {
            best: costs.iter().copied().fold(f64::INFINITY, f64::min),
            mean: finite().sum::<f64>() / finite().count() as f64,
            diversity: 1.0 - (0..size).map(likeness).sum::<f64>() / size as f64,
            exact: None,
        }
    }

    pub fn record<P: Breeding>(self, generation: u64, problem: &P, trial: &mut Trial<'_, P>) {
        let shown = |fitness: f64| shown_cost(problem, fitness);
        let mut values = vec![shown(self.best), shown(self.mean), self.diversity];
        values.extend(self.exact.map(shown));
        trial.recorder.add(generation as f64, &values);
    }
}
