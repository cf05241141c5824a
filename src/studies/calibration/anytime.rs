//! Measures the error rates of verdicts on the anytime score, and the coverage of the intervals of
//! a target's expected running time (ERT) and success rate. The trials come from a simulated
//! `World`, and a *cell* holds those of one solver. The anytime score is the area under the share
//! of targets hit, over a logarithmic budget.

use super::coverage::covers;
use super::times::row;
use super::world::{BUDGET, INSTANCES, PAIRED, UNPAIRED, World};
use super::{ALPHA, StudyTable, experiments, shares};
use crate::analysis::anytime::score;
use crate::analysis::dataset::{Cell, ProblemData};
use crate::math::exp;
use crate::model::{Meter, Metric, Status};
use crate::rng::Rng;
use crate::stats::Estimate;
use crate::stats::ert::{EffortAndSuccesses, Sums};

const TARGETS: u32 = 51;

/// Simulates a problem with anytime scores, as on a function with local optima: a trial passes the
/// targets at its own steady pace, and an unsuccessful one gets stuck among the first fifth of
/// them.
fn scored(world: World, rng: &mut Rng) -> ProblemData {
    let mut problem = world.problem(rng);
    problem.add_measure(Metric::anytime(Meter::Evaluations), |cell| {
        let of_trial = |trial: usize| {
            let reached = match cell.statuses[trial] {
                Status::Solved => TARGETS,
                Status::Failed => 0,
                _ => (rng.unit() * f64::from(TARGETS / 5)) as u32,
            };
            // The pace is the evaluations from one target to the next. It comes from the world's
            // second measure, `ev`, which is normally distributed and of which more is better.
            let pace = BUDGET / 200.0 * exp(-cell.values[1][trial] / 2.0);
            let hit = |target| {
                if target < reached { (pace * f64::from(target + 1)).ceil() } else { f64::INFINITY }
            };
            score(&Vec::from_iter((0..TARGETS).map(hit)), BUDGET, Meter::Evaluations)
        };
        (0..cell.trials()).map(of_trial).collect()
    });
    problem
}

#[test]
fn anytime_scores() {
    let mut table = StudyTable::new(&["design", "false", "power, 0.8", "power, 1.6"]);
    let suite = World { instances: 15, repetitions: 1, ..INSTANCES };
    for (name, world) in [
        ("15 instances × 1", suite),
        ("5 instances × 1", World { instances: 5, ..suite }),
        ("15 instances × 1, few succeed, crashes", World { ease: -2.0, crashes: 0.03, ..suite }),
        ("20 instances × 5", INSTANCES),
        ("30 trials, paired", PAIRED),
        ("10 trials, unpaired", World { repetitions: 10, ..UNPAIRED }),
        ("5 solvers, 15 instances × 1", World { solvers: 5, ..suite }),
    ] {
        row(&mut table, name, "anytime", |advantage, rng| {
            scored(World { advantage, ..world }, rng)
        });
    }
    table.finish();
}

/// Sums the evaluations and successes of `cell`, in independent units of so many trials.
fn sums(cell: &Cell, trials_per_unit: usize) -> Sums {
    let mut sums = Sums::default();
    for start in (0..cell.trials()).step_by(trials_per_unit) {
        let unit = start..start + trials_per_unit;
        let effort = cell.evaluations[unit.clone()].iter().sum();
        sums.add(EffortAndSuccesses { effort, successes: cell.successes(unit) as f64 });
    }
    sums
}

#[test]
fn intervals_of_a_target() {
    let mut table = StudyTable::new(&["design", "ERT", "success"]);
    let alone = |world| World { solvers: 1, ..world };
    for (name, world) in [
        ("30 trials", alone(PAIRED)),
        ("15 trials, 90% success", World { repetitions: 15, ease: 1.28, ..alone(PAIRED) }),
        ("100 trials, 7% success", World { repetitions: 100, ease: -1.5, ..alone(PAIRED) }),
        ("15 instances × 1", World { instances: 15, repetitions: 1, ..alone(INSTANCES) }),
        ("20 instances × 5", alone(INSTANCES)),
    ] {
        // The trials on one instance are not independent, so with several instances each is one
        // unit. One huge experiment gives the true values.
        let trials_per_unit = if world.instances > 1 { world.repetitions } else { 1 };
        let huge = World { instances: 500_000 / world.repetitions, ..world };
        let huge = &huge.problem(&mut Rng::new(1)).cells[0];
        let truth = sums(huge, trials_per_unit);
        let shares = shares(name, experiments(), |rng| {
            let cell = &world.problem(rng).cells[0];
            let observed = sums(cell, trials_per_unit);
            let holds = |interval, truth| covers(Estimate { value: truth, interval }, truth);
            let rate = truth.successes() as f64 / huge.trials() as f64;
            [
                holds(observed.interval(ALPHA), truth.ert()),
                holds(observed.rate_interval(cell.trials() as u64, ALPHA), rate),
            ]
        });
        table.row(name, &shares, shares.iter().all(|share| share.covers_enough()));
    }
    table.finish();
}
