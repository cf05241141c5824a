//! Measures how often `trialgrid diff` reports a regression for solvers that have not changed, and
//! for one that has got worse. The two solvers of a simulated `World` play the old and the new
//! version of a *cell*, which is one solver on one problem.

use super::verdicts::ADVANTAGE;
use super::world::{INSTANCES, PAIRED, UNPAIRED, World};
use super::{ALPHA, StudyTable, experiments, shares};
use crate::analysis::dataset::{Dataset, DiffSide};
use crate::analysis::diff::{DiffFinding, Margin, Margins, VersionDiff};
use crate::rng::Rng;

/// Simulates `cells` cells, each on a problem of its own, and returns whether the diff shows a
/// regression. Only the first cell's old version has the world's advantage.
fn shows_regression(world: World, cells: usize, margins: &Margins, rng: &mut Rng) -> bool {
    let problem = |cell: usize| {
        let advantage = if cell == 0 { world.advantage } else { 0.0 };
        let mut problem = World { advantage, ..world }.problem(rng);
        problem.known_instances.resize(world.instances, Default::default());
        for (cell, version) in problem.cells.iter_mut().zip([DiffSide::Old, DiffSide::New]) {
            (cell.label, cell.version) = ("solver".to_owned(), version);
        }
        problem
    };
    let dataset = Dataset { problems: (0..cells).map(problem).collect(), ..Dataset::default() };
    VersionDiff::of(dataset, margins).with(DiffFinding::Regression).next().is_some()
}

#[test]
fn regressions() {
    let mut table = StudyTable::new(&["design", "unchanged", "one cell worse by 0.8"]);
    let few = World { instances: 3, repetitions: 10, ..INSTANCES };
    let troubled = World { timeouts: true, crashes: 0.03, absences: 0.1, ..INSTANCES };
    for (name, world, cells) in [
        ("1 cell, 30 trials, paired", PAIRED, 1),
        ("20 cells, 30 trials, paired", PAIRED, 20),
        ("5 cells, 30 trials, unpaired", UNPAIRED, 5),
        ("5 cells, 3 instances × 10", few, 5),
        ("5 cells, 3 instances × 10, unpaired", World { seeded: false, ..few }, 5),
        ("5 cells, 20 instances × 5, unequal scales", World { decades: 5.0, ..INSTANCES }, 5),
        ("5 cells, 20 instances × 5, timeouts, crashes, missing rows", troubled, 5),
    ] {
        // A diff is about these very instances, so an instance that suited one version would be a
        // real change.
        let world = World { suitability: 0.0, ..world };
        let [unchanged, worse] = [0.0, ADVANTAGE].map(|advantage| {
            let world = World { advantage, ..world };
            shares(name, experiments(), |rng| {
                [shows_regression(world, cells, &Margins::default(), rng)]
            })[0]
        });
        table.row(name, &[unchanged, worse], unchanged.within_alpha() && worse.rate() > 0.1);
    }
    table.finish();
}

/// The metric `ev` falls by just the advantage, so a margin of that size is the edge of the null
/// hypothesis.
#[test]
fn a_loss_of_just_the_margin_is_seldom_a_regression() {
    let world = World { advantage: ADVANTAGE, repetitions: 100, ..PAIRED };
    let rate = |margin: f64| {
        let of_ev = (Some("ev".to_owned()), Margin::Amount(margin));
        // The huge margin keeps all other metrics from showing a regression.
        let margins = Margins(vec![of_ev, (None, Margin::Amount(1e9))]);
        shares("margin", 400, |rng| [shows_regression(world, 1, &margins, rng)])[0].rate()
    };
    assert!(rate(ADVANTAGE) <= ALPHA && rate(ADVANTAGE / 4.0) > 0.8);
}
