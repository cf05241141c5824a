//! Records the genetic algorithm's progress if the solver has `record = true`: the best fitness,
//! the mean fitness and the diversity of each generation. The trial's [`Recorder`] keeps these
//! curves, and skips generations in a long run.

use crate::model::{Breeding, Recorder, Trial, shown_cost};

pub fn recorder() -> Recorder {
    Recorder::new("generation", &["best_fitness", "mean_fitness", "diversity"])
}

/// Records one generation, and must be called once for each. `genome` returns the genome of the
/// individual with a given index, and `costs` has each individual's fitness, where lower is better.
#[cold]
pub fn record<'g, P: Breeding>(
    problem: &P,
    genome: impl Fn(usize) -> &'g [P::Gene],
    costs: &[f64],
    trial: &mut Trial<'_, P>,
) where
    P::Gene: 'g,
{
    let Some(generation) = trial.recorder.tick() else { return };
    let size = costs.len();
    // The order of the individuals means nothing, so comparing each with one other gives a fair
    // sample of all pairs.
    let likeness =
        |index: usize| problem.likeness([genome(index), genome((index + size / 2) % size)]);
    let diversity = 1.0 - (0..size).map(likeness).sum::<f64>() / size as f64;
    let best = costs.iter().copied().fold(f64::INFINITY, f64::min);
    // An infinite cost marks a solution that is not allowed, and would hide all others.
    let finite = || costs.iter().filter(|cost| cost.is_finite());
    let mean = finite().sum::<f64>() / finite().count() as f64;
    let [best, mean] = [best, mean].map(|fitness| shown_cost(problem, fitness));
    trial.recorder.add(generation as f64, &[best, mean, diversity]);
}
