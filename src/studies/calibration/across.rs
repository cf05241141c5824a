//! Measures how often equal solvers get a verdict across problems, and how often a better one is
//! found. Each simulated experiment draws its problems from a `World`, and compares the metric
//! `ev`, a normally distributed value of which higher is better. A design passes if it has few
//! false verdicts and still some power, since a method that never decides has no false verdicts
//! either.

use super::verdicts::{ADVANTAGE, only};
use super::world::{PAIRED, World};
use super::{EventRate, StudyTable, experiments, shares};
use crate::analysis::dataset::Dataset;
use crate::analysis::{Verdict, analyse};
use crate::experiment::AnalysisSettings;
use crate::rng::Rng;

/// The shape of a simulated experiment on several problems.
#[derive(Clone, Copy)]
struct AcrossDesign {
    world: World,
    problems: usize,
    /// Whether the first solver is the baseline.
    has_baseline: bool,
    /// The share of the problems that the first solver lacks.
    absences: f64,
    /// Whether the seeds have the same numbers on all problems, so that the analysis must allow for
    /// their effect.
    repeats_seeds: bool,
}

fn design(solvers: usize, problems: usize) -> AcrossDesign {
    let world = World { solvers, repetitions: 5, counted: false, ..PAIRED };
    AcrossDesign { world, problems, has_baseline: false, absences: 0.0, repeats_seeds: false }
}

impl AcrossDesign {
    /// Returns the share of experiments with any verdict, if the first solver has this `advantage`,
    /// in standard deviations of a trial's noise.
    fn verdicts(self, name: &str, advantage: f64, experiments: usize) -> EventRate {
        let settings =
            AnalysisSettings { baseline: self.has_baseline.then(|| "s0".to_owned()), ..only("ev") };
        let problem = |number: usize, rng: &mut Rng| {
            let first_seed = if self.repeats_seeds { 0 } else { number * self.world.repetitions };
            let world = World { advantage, first_seed: first_seed as u32, ..self.world };
            let mut problem = world.problem(rng);
            if self.absences > 0.0 && rng.unit() < self.absences {
                problem.cells.remove(0);
            }
            problem
        };
        shares(name, experiments, |rng| {
            let problems = (0..self.problems).map(|number| problem(number, rng)).collect();
            let dataset = Dataset { problems, settings: settings.clone(), ..Dataset::default() };
            [analyse(dataset).rankings[0]
                .pairs
                .iter()
                .any(|pair| pair.verdict != Verdict::Undecided)]
        })[0]
    }

    /// Gives the first solver 2 trials a problem and the others 20, and lets all crash now and
    /// then.
    fn uneven(self) -> Self {
        let world =
            World { first_repetitions: Some(2), repetitions: 20, crashes: 0.03, ..self.world };
        Self { world, ..self }
    }
}

#[test]
fn across_problems() {
    let against_first =
        |solvers, problems| AcrossDesign { has_baseline: true, ..design(solvers, problems) };
    let mut table = StudyTable::new(&["design", "false", "power"]);
    for (name, design) in [
        ("2 solvers, 8 problems", against_first(2, 8)),
        ("2 solvers, 17 problems", against_first(2, 17)),
        ("3 solvers, 6 problems", against_first(3, 6)),
        ("10 solvers, 10 problems", against_first(10, 10)),
        ("10 solvers, 8 problems, all pairs", design(10, 8)),
        ("10 solvers, 11 problems, all pairs", design(10, 11)),
        ("10 solvers, 30 problems, all pairs", design(10, 30)),
        ("3 solvers, 80 problems, all pairs", design(3, 80)),
        (
            "4 solvers, 20 problems, all pairs, one lacks a fifth",
            AcrossDesign { absences: 0.2, ..design(4, 20) },
        ),
        ("2 solvers, 30 problems, 2 trials against 20, crashes", design(2, 30).uneven()),
        (
            "2 solvers, 17 problems, the same 5 seeds on all",
            AcrossDesign { repeats_seeds: true, ..design(2, 17) },
        ),
        (
            "10 solvers, 11 problems, all pairs, the same 5 seeds on all",
            AcrossDesign { repeats_seeds: true, ..design(10, 11) },
        ),
    ] {
        let false_verdicts = design.verdicts(name, 0.0, experiments());
        let power = design.verdicts(name, ADVANTAGE, experiments() / 10);
        table.row(
            name,
            &[false_verdicts, power],
            false_verdicts.within_alpha() && power.rate() > 0.2,
        );
    }
    table.finish();
}
