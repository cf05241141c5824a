//! Measures how often each 95% interval holds the true value. Experiments with two solvers are
//! drawn from a simulated `World`, and the true values come from one huge experiment in the same
//! world. A *contrast* is the estimated difference of the two solvers.

use super::world::{INSTANCES, PAIRED, UNPAIRED, World};
use super::{EventRate, StudyTable, experiments, shares};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::{Cell, MetricId};
use crate::model::Status;
use crate::rng::Rng;
use crate::stats::Estimate;
use crate::stats::mean::{average, deviation};

const INTERVALS: [&str; 8] = [
    "success",
    "ERT",
    "mean cost",
    "success difference",
    "restricted mean difference",
    "cost difference",
    "Cliff's delta",
    "Cohen's d",
];
const TRUTH_TRIALS: usize = 500_000;

/// Returns the estimates in the order of `INTERVALS`.
fn estimates(problem: &ProblemAnalysis) -> [Estimate; 8] {
    // Measure 0 is the cost, and measure 1 is `ev`, a normally distributed value. `Effort` is the
    // evaluations until success, whose mean is restricted to the budget. ERT is all evaluations
    // divided by the successes.
    let contrast = |metric| &problem.verdict(metric, 0, 1).unwrap().1.contrast;
    let (first, cost) = (&problem.summaries[0], contrast(MetricId::Measure(0)));
    [
        first.success,
        first.ert,
        first.measures[0].mean,
        contrast(MetricId::Success).difference,
        contrast(MetricId::Effort).difference,
        cost.difference,
        cost.effect.unwrap().1,
        contrast(MetricId::Measure(1)).effect.unwrap().1,
    ]
}

/// Returns the true values in the order of `INTERVALS`, as plain averages over one huge experiment.
fn truth(world: World) -> [f64; 8] {
    // The unit of observation is the trial, or with several instances the instance.
    let (huge, trials_per_unit) = match world.instances {
        1 => (World { repetitions: TRUTH_TRIALS, ..world }, 1),
        _ => (World { instances: TRUTH_TRIALS / world.repetitions, ..world }, world.repetitions),
    };
    let cells = huge.problem(&mut Rng::new(1)).cells;
    // The restricted mean is that of runs which no clock stops.
    let unstopped = World { timeouts: false, ..huge }.problem(&mut Rng::new(2)).cells;
    let solved = |cell: &Cell| cell.count(Status::Solved) as f64 / cell.trials() as f64;
    let differences = |measure: usize| -> Vec<f64> {
        let [a, b] =
            [0, 1].map(|cell| cells[cell].values[measure].chunks(trials_per_unit).map(average));
        a.zip(b).map(|(a, b)| a - b).collect()
    };
    let (cost, ev) = (differences(0), differences(1));
    let signs: Vec<f64> = cost.iter().map(|&d| f64::from(d > 0.0) - f64::from(d < 0.0)).collect();
    [
        solved(&cells[0]),
        average(&cells[0].evaluations) / solved(&cells[0]),
        average(&cells[0].values[0]),
        solved(&cells[0]) - solved(&cells[1]),
        average(&unstopped[0].evaluations) - average(&unstopped[1].evaluations),
        average(&cost),
        average(&signs),
        // Cohen's d is scaled by the deviation of the differences for paired trials, and otherwise
        // by that of one solver's values.
        average(&ev) / deviation(if world.seeded { &ev } else { &cells[0].values[1] }),
    ]
}

/// Whether the interval holds `truth`. An interval that is not given counts as a miss.
pub fn covers(estimate: Estimate, truth: f64) -> bool {
    estimate.interval.low <= truth && truth <= estimate.interval.high
}

fn coverage(name: &str, world: World) -> [EventRate; 8] {
    let world = World { advantage: 0.4, ..world };
    let truth = truth(world);
    shares(name, experiments(), |rng| {
        let estimates = estimates(&world.analysed(rng));
        std::array::from_fn(|index| covers(estimates[index], truth[index]))
    })
}

#[test]
fn intervals() {
    let mut table = StudyTable::new(&[&["design"], &INTERVALS[..]].concat());
    let correlated = World { correlation: 0.5, ..PAIRED };
    for (name, world) in [
        ("30 trials, paired, independent", PAIRED),
        ("30 trials, paired, correlated", correlated),
        ("30 trials, unpaired", UNPAIRED),
        ("15 trials, unpaired", World { repetitions: 15, ..UNPAIRED }),
        ("30 trials, unpaired, timeouts", World { timeouts: true, ..UNPAIRED }),
        ("100 trials, paired, 92% success", World { repetitions: 100, ease: 1.0, ..correlated }),
        ("100 trials, unpaired, 14% success", World { repetitions: 100, ease: -1.5, ..UNPAIRED }),
        ("20 instances × 5, independent", INSTANCES),
        ("20 instances × 5, correlated", World { correlation: 0.5, ..INSTANCES }),
        ("20 instances × 50", World { repetitions: 50, ..INSTANCES }),
        ("50 instances × 1", World { instances: 50, repetitions: 1, ..INSTANCES }),
    ] {
        let shares = coverage(name, world);
        table.row(name, &shares, shares.iter().all(|share| share.covers_enough()));
    }
    table.finish();
}
