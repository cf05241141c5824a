//! Measures how often equal solvers get a verdict on one problem, and how often a better one is
//! found. Each test draws many experiments from simulated `World`s, and prints a table of
//! docs/reference/calibration.md.

use super::world::{INSTANCES, PAIRED, UNEVEN, UNPAIRED, World, analysed};
use super::{EventRate, StudyTable, experiments, shares};
use crate::analysis::dataset::MetricId;
use crate::analysis::{Comparison, Verdict};
use crate::experiment::{AnalysisSettings, ScaleSetting};
use crate::stats::distribution::normal_tail;

/// The correlation of two solvers' scores on one seed, in the correlated form of a design.
const CORRELATION: f64 = 0.5;
/// The better solver's advantage, in standard deviations of a trial's score. It lifts 50% success
/// to 79%.
pub const ADVANTAGE: f64 = 0.8;

/// Returns settings that compare only `metric`.
pub fn only(metric: &str) -> AnalysisSettings {
    AnalysisSettings { metrics: vec![metric.to_owned()], ..AnalysisSettings::default() }
}

/// Returns the share of experiments with any verdict, all of which are false if the solvers are
/// equal.
pub fn false_verdicts(
    name: &str,
    world: World,
    settings: &AnalysisSettings,
    experiments: usize,
) -> EventRate {
    shares(name, experiments, |rng| {
        let family = analysed(world.problem(rng), settings.clone()).family;
        assert!(!family.comparisons.is_empty());
        [family.comparisons.iter().any(|comparison| comparison.verdict != Verdict::Undecided)]
    })[0]
}

/// The share of experiments in which the first solver beats another on some metric.
pub fn power(
    name: &str,
    world: World,
    settings: &AnalysisSettings,
    experiments: usize,
) -> EventRate {
    let won = |c: &Comparison| {
        (c.a == 0 && c.verdict == Verdict::A) || (c.b == 0 && c.verdict == Verdict::B)
    };
    shares(name, experiments, |rng| {
        [analysed(world.problem(rng), settings.clone()).family.comparisons.iter().any(won)]
    })[0]
}

/// Prints a row for each design, and fails if one has too many false verdicts or too little power.
fn study(designs: &[(&str, World, AnalysisSettings)]) {
    let mut table = StudyTable::new(&[
        "design",
        "false, independent",
        "false, correlated",
        "power, 0.8",
        "power, 1.6",
    ]);
    for (name, world, settings) in designs {
        let [independent, correlated] = [0.0, CORRELATION].map(|correlation| {
            false_verdicts(name, World { correlation, ..*world }, settings, experiments())
        });
        let [moderate, large] = [ADVANTAGE, 2.0 * ADVANTAGE].map(|advantage| {
            power(name, World { advantage, ..*world }, settings, experiments() / 10)
        });
        // A method that never decides would pass the first two bounds.
        let holds = independent.within_alpha() && correlated.within_alpha() && large.rate() > 0.2;
        table.row(name, &[independent, correlated, moderate, large], holds);
    }
    table.finish();
}

#[test]
fn two_solvers() {
    let all = AnalysisSettings::default;
    let censored = |world| World { timeouts: true, crashes: 0.03, ..world };
    study(&[
        ("30 trials, paired", PAIRED, all()),
        ("30 trials, unpaired", UNPAIRED, all()),
        ("30 trials, paired, timeouts and crashes", censored(PAIRED), all()),
        ("30 trials, unpaired, timeouts and crashes", censored(UNPAIRED), all()),
        ("20 instances × 5", INSTANCES, all()),
        ("20 instances × 5, timeouts and crashes", censored(INSTANCES), all()),
        ("20 instances × 5, success only", INSTANCES, only("success")),
        (
            "10 trials against 60",
            World { first_repetitions: Some(10), repetitions: 60, ..UNPAIRED },
            all(),
        ),
        ("50 instances, 1 repetition against 8, crashes", UNEVEN, all()),
        ("30 trials, paired, effort only", PAIRED, only("evaluations")),
        (
            "10 trials, unpaired, effort only",
            World { repetitions: 10, ease: 2.0, ..UNPAIRED },
            only("evaluations"),
        ),
    ]);
}

#[test]
fn many_solvers() {
    let all = AnalysisSettings::default;
    let ten = |world| World { solvers: 10, ..world };
    let hundred = |world| World { solvers: 100, counted: false, ..world };
    let few_first =
        |ease| World { first_repetitions: Some(5), repetitions: 40, ease, ..ten(UNPAIRED) };
    let against_first =
        |metric| AnalysisSettings { baseline: Some("s0".to_owned()), ..only(metric) };
    let effort = World { solvers: 100, repetitions: 20, ease: 1.0, timeouts: true, ..UNPAIRED };
    study(&[
        ("10 solvers, 30 trials, paired", ten(PAIRED), all()),
        (
            "10 solvers, 30 trials, unpaired, timeouts",
            World { timeouts: true, ..ten(UNPAIRED) },
            all(),
        ),
        ("10 solvers, 20 instances × 5", ten(INSTANCES), all()),
        (
            "10 solvers, 5 trials against 40, rare success, effort only",
            few_first(-1.0),
            against_first("evaluations"),
        ),
        ("100 solvers, 30 trials, paired, no effort", hundred(PAIRED), all()),
        ("100 solvers, 30 trials, unpaired, no effort", hundred(UNPAIRED), all()),
        ("100 solvers, 20 trials, unpaired, timeouts, effort only", effort, only("evaluations")),
    ]);
}

#[test]
fn ragged_results() {
    let all = AnalysisSettings::default;
    let gappy = |world| World { absences: 0.1, ..world };
    let unequal =
        World { instances: 30, repetitions: 2, decades: 5.0, counted: false, ..INSTANCES };
    let absolute = AnalysisSettings { scale: ScaleSetting::Absolute, ..only("cost") };
    let crashing =
        World { instances: 30, repetitions: 50, crashes: 0.03, counted: false, ..INSTANCES };
    study(&[
        ("30 trials, paired, missing rows", gappy(PAIRED), all()),
        ("20 instances × 5, missing rows", gappy(INSTANCES), all()),
        (
            "20 instances × 5, missing rows, no seeds",
            gappy(World { seeded: false, ..INSTANCES }),
            all(),
        ),
        (
            "10 solvers, 20 instances × 5, missing rows",
            gappy(World { solvers: 10, ..INSTANCES }),
            all(),
        ),
        (
            "50 instances, 1 repetition against 8, crashes, no seeds",
            World { seeded: false, ..UNEVEN },
            all(),
        ),
        ("30 instances × 2, unequal scales, cost only", unequal, only("cost")),
        ("the same on the absolute scale", unequal, absolute),
        ("30 instances × 50, crashes, no effort", crashing, all()),
        ("30 instances × 50, crashes, cost only", crashing, only("cost")),
        ("300 trials, paired, crashes", World { repetitions: 300, crashes: 0.03, ..PAIRED }, all()),
    ]);
}

/// Success rates that differ by exactly the margin must not be called equivalent.
#[test]
fn equivalence() {
    let mut table =
        StudyTable::new(&["design", "equivalent, at the margin", "equivalent, when equal"]);
    for (name, world) in [
        ("200 trials, paired", World { repetitions: 200, correlation: CORRELATION, ..PAIRED }),
        ("200 trials, unpaired", World { repetitions: 200, ..UNPAIRED }),
        ("50 instances × 5", World { instances: 50, ..INSTANCES }),
    ] {
        // The standard deviation of a score. Its variance is 1 for the noise, the square of
        // `difficulty` for the instance, and a sixteenth of that square for how well the instance
        // suits the solver.
        let deviation = (1.0 + world.difficulty * world.difficulty * 17.0 / 16.0).sqrt();
        // An advantage of 0.4 standard deviations raises the success rate from 50% by just this
        // margin.
        let margins = vec![("success".to_owned(), 0.5 - normal_tail(0.4))];
        let settings = AnalysisSettings { margins, ..only("success") };
        let [at_margin, when_equal] = [0.4 * deviation, 0.0].map(|advantage| {
            let world = World { advantage, counted: false, ..world };
            shares(name, experiments(), |rng| {
                let problem = analysed(world.problem(rng), settings.clone());
                [problem.verdict(MetricId::Success, 0, 1).unwrap().0 == Verdict::Equivalent]
            })[0]
        });
        table.row(
            name,
            &[at_margin, when_equal],
            at_margin.within_alpha() && when_equal.rate() > 0.5,
        );
    }
    table.finish();
}
