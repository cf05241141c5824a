//! Measures the error rate and the power of verdicts on noisy running times that are censored,
//! which means cut off at a time limit. The times are made from the evaluations of the trials of a
//! simulated `World`.

use super::study::is_full;
use super::verdicts::{ADVANTAGE, only};
use super::world::{INSTANCES, PAIRED, UNPAIRED, World, analysed, normals};
use super::{ALPHA, StudyTable, experiments, shares};
use crate::analysis::dataset::ProblemData;
use crate::analysis::{Comparison, Verdict, times};
use crate::math::exp;
use crate::model::{Budget, Status};
use crate::rng::Rng;

/// With a single metric no correction applies, and a rank test's rate of false verdicts comes close
/// to `ALPHA`. To tell that from a rate above it, these rows need a small error of simulation.
const MANY_EXPERIMENTS: usize = 100_000;
/// The evaluations that a simulated solver makes in a second.
const SPEED: f64 = 100.0;
const LIMIT: f64 = 10.0;
/// The standard deviation of the logarithm of a measured time.
const NOISE: f64 = 0.1;

/// Simulates a problem in which each trial's evaluations become its time. The first solver has the
/// limit `first_limit`, and the others `LIMIT`.
fn timed(world: World, first_limit: f64, rng: &mut Rng) -> ProblemData {
    let mut problem = world.problem(rng);
    let solvers = problem.cells.len();
    for (solver, cell) in problem.cells.iter_mut().enumerate() {
        let limit = if solver == 0 { first_limit } else { LIMIT };
        cell.times.limits = Budget { cpu_seconds: Some(limit), ..Budget::default() };
        // The solvers take turns, so that no allowance for drift can hide a fault of the test.
        let turns = (solver as u64..).step_by(solvers);
        cell.times.positions = turns.take(cell.statuses.len()).collect();
        for (status, effort) in cell.statuses.iter_mut().zip(&cell.evaluations) {
            // A clock of whole hundredths makes ties, and now and then the machine stalls.
            let stall = if rng.unit() < 0.02 { 3.0 } else { 1.0 };
            let seconds =
                (100.0 * effort / SPEED * exp(NOISE * normals(rng)[0]) * stall).ceil() / 100.0;
            // The clock takes the place of the budget of evaluations.
            let is_solved_late = *status == Status::Solved && seconds > limit;
            if *status == Status::Exhausted || is_solved_late {
                *status = Status::Timeout;
            }
            cell.times.cpu.push(seconds.min(limit));
        }
    }
    times::add_measures(&mut problem, &only("cpu_seconds"));
    problem
}

/// Adds a row with the rate of false verdicts and the power. `problem` simulates a problem in which
/// the first solver has the given advantage.
pub fn row(
    table: &mut StudyTable,
    name: &str,
    metric: &str,
    problem: impl Fn(f64, &mut Rng) -> ProblemData + Sync,
) {
    let comparisons = |advantage, rng: &mut Rng| {
        analysed(problem(advantage, rng), only(metric)).family.comparisons
    };
    let [false_verdicts] =
        shares(name, if is_full() { MANY_EXPERIMENTS } else { experiments() }, |rng| {
            [comparisons(0.0, rng).iter().any(|pair| pair.verdict != Verdict::Undecided)]
        });
    let won = |pair: &Comparison| pair.a == 0 && pair.verdict == Verdict::A;
    let [moderate, large] = [ADVANTAGE, 2.0 * ADVANTAGE].map(|advantage| {
        shares(name, experiments() / 10, |rng| [comparisons(advantage, rng).iter().any(won)])[0]
    });
    let is_within =
        if is_full() { false_verdicts.rate() <= ALPHA } else { false_verdicts.within_alpha() };
    // A method that never decides would have no false verdicts, so some power is required too.
    let holds = is_within && large.rate() > 0.2;
    table.row(name, &[false_verdicts, moderate, large], holds);
}

#[test]
fn censored_times() {
    let mut table = StudyTable::new(&["design", "false", "power, 0.8", "power, 1.6"]);
    let single = World { instances: 40, repetitions: 1, ..INSTANCES };
    for (name, world, first_limit) in [
        ("40 instances × 1", single, LIMIT),
        ("40 instances × 1, crashes", World { crashes: 0.03, ..single }, LIMIT),
        ("40 instances × 1, four fifths time out", World { ease: -2.0, ..single }, LIMIT),
        ("40 instances × 1, one solver has a third of the limit", single, LIMIT / 3.0),
        ("20 instances × 5", INSTANCES, LIMIT),
        ("30 trials, paired", PAIRED, LIMIT),
        ("30 trials, unpaired", UNPAIRED, LIMIT),
        ("5 solvers, 40 instances × 1", World { solvers: 5, ..single }, LIMIT),
    ] {
        row(&mut table, name, "cpu_seconds", |advantage, rng| {
            timed(World { advantage, ..world }, first_limit, rng)
        });
    }
    table.finish();
}
