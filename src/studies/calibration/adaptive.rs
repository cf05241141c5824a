//! Tries stopping rules and races on simulated solvers: how often a rule names a false winner, how
//! many trials it saves, and how much a race overrates its winner. A *cell* is one simulated
//! solver.
//!
//! A stopping rule (`Monitor`) looks at the trials after each round, and ends once the comparisons
//! are decided or the `ceiling` of trials for each cell is reached. A race drops the worse half of
//! the cells after each round.

use super::{ALPHA, StudyTable, experiments, shares};
use crate::analysis::SamplingUnit;
use crate::analysis::Verdict;
use crate::analysis::adaptive::Race;
use crate::analysis::monitor::{Monitor, MonitorSetup};
use crate::analysis::rivals::all_pairs;
use crate::experiment::StopRule;
use crate::rng::Rng;
use crate::stats::mean::Mean;
use crate::stats::power::trials_for_rates;

/// Runs a stopping rule to its end, and returns it with the number of trials. `value` turns a cell
/// and a uniform number into an outcome. With the chance `shared_chance`, all cells get the same
/// number in a repetition, which correlates them.
fn monitored(
    is_of_rates: bool,
    cells: usize,
    ceiling: usize,
    shared_chance: f64,
    value: impl Fn(usize, f64) -> f64,
    rng: &mut Rng,
) -> (Monitor, usize) {
    let mut monitor = Monitor::new(MonitorSetup {
        rule: StopRule::Decided { margin: 0.05 },
        alpha: ALPHA,
        is_of_rates,
        cells,
        pairs: all_pairs(&Vec::from_iter(0..cells)),
        wants_all_pairs: true,
        unit: SamplingUnit::Trial,
        trials_in_unit: 1,
        first_look: None,
        ceiling,
    });
    let mut trials = 0;
    while let Some(round) = monitor.next_round() {
        let mut values = vec![Vec::new(); cells];
        for _ in round {
            let common = (rng.unit() < shared_chance).then(|| rng.unit());
            for cell in (0..cells).filter(|&cell| monitor.active[cell]) {
                values[cell].push(value(cell, common.unwrap_or_else(|| rng.unit())));
                trials += 1;
            }
        }
        monitor.look(&values, |_, _| false);
    }
    (monitor, trials)
}

fn false_winners(experiments: usize) {
    let mut table = StudyTable::new(&[
        "design",
        "false winner, independent",
        "correlated",
        "interval misses, independent",
    ]);
    let success: fn(f64) -> f64 = |draw| f64::from(draw < 0.5);
    let skewed: fn(f64) -> f64 = |draw| -crate::math::ln(1.0 - draw);
    for (name, cells, is_of_rates, value) in [
        ("success, 2 solvers", 2, true, success),
        ("success, 5 solvers", 5, true, success),
        ("an exponential cost, 2 solvers", 2, false, skewed),
    ] {
        let [independent, correlated] = [0.0, 0.5].map(|shared| {
            shares(&format!("{name} {shared}"), experiments, |rng| {
                let monitor =
                    monitored(is_of_rates, cells, 2_000, shared, |_, draw| value(draw), rng).0;
                let winner = monitor
                    .pairs
                    .iter()
                    .any(|pair| matches!(pair.verdict, Verdict::A | Verdict::B));
                // The interval misses if the test rejects the true mean, which is 0.5 for the
                // success and 1 for the cost.
                [winner, monitor.cells[0].p(if is_of_rates { 0.5 } else { 1.0 }) <= ALPHA]
            })
        });
        let row = [independent[0], correlated[0], independent[1]];
        table.row(name, &row, row.iter().all(|share| share.rate() <= ALPHA));
    }
    table.finish();
}

/// Checks that a large difference is decided with at most a twentieth of the trials that a small
/// one needs.
fn savings(experiments: u64) {
    let ceiling = trials_for_rates([0.5, 0.55], ALPHA, 0.8) as usize;
    let run = |seed| {
        let (monitor, trials) = monitored(
            true,
            2,
            ceiling,
            0.0,
            |cell, draw| f64::from(draw < [0.5, 0.8][cell]),
            &mut Rng::new(seed),
        );
        assert_ne!(monitor.pairs[0].verdict, Verdict::A);
        // The count is that of both cells together.
        trials / 2
    };
    let mut trials: Vec<usize> = (0..experiments).map(run).collect();
    trials.sort_unstable();
    let median = trials[trials.len() / 2];
    println!("0.5 against 0.8: decided after a median of {median} trials each, of {ceiling}");
    assert!(20 * median <= ceiling);
}

/// Checks that a race's own estimate of its winner is biased, among 100 cells that all succeed half
/// the time.
fn winners_curse(experiments: u64) {
    let run = |seed| {
        let rng = &mut Rng::new(seed);
        let mut race = Race::new(&(0..100).collect::<Vec<_>>(), 4_000, 1_000);
        let mut outcomes = vec![Vec::new(); 100];
        while let Some(round) = race.next_round() {
            for &cell in race.survivors() {
                outcomes[cell].extend(round.clone().map(|_| f64::from(rng.unit() < 0.5)));
            }
            let successes =
                |survivor: usize| outcomes[race.survivors()[survivor]].iter().sum::<f64>();
            let mut order: Vec<usize> = (0..race.survivors().len()).collect();
            order.sort_by(|&a, &b| successes(b).total_cmp(&successes(a)));
            race.halve(round, &order);
        }
        Mean::of(&outcomes[race.survivors()[0]]).value
    };
    let naive = Mean::of(&(0..experiments).map(run).collect::<Vec<_>>());
    println!("the race's own estimate of its winner: {:.3} ± {:.3}", naive.value, naive.error);
    assert!(naive.value - 0.5 > 5.0 * naive.error);
}

#[test]
fn stopping_rules_and_races() {
    false_winners(experiments());
    savings(experiments() as u64);
    winners_curse(experiments() as u64);
}
