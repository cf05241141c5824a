//! Simulated result files, read by `compare`. Each problem of a file is one experiment.

use std::fmt::Write;

use super::study::{EventRate, StudyTable, experiments, shares};
use super::{Rng, has_verdict, share_of_problems};
use crate::support::{Compared, Row, Sandbox, number, unwrapped};

fn normals(count: usize, rng: &mut Rng) -> Vec<f64> {
    (0..count).map(|_| rng.normal()).collect()
}

/// `rows` gives the lines of one experiment, without the column `problem`.
fn compare(
    header: &str,
    flags: &str,
    count: usize,
    rows: impl Fn(&mut Rng) -> Vec<String>,
) -> Compared {
    let (mut text, rng) = (format!("problem,{header}\n"), &mut Rng::new(1));
    for problem in 0..count {
        rows(rng).iter().for_each(|row| writeln!(text, "p{problem},{row}").unwrap());
    }
    Compared::file(text, flags)
}

/// Cells with these `means` of their cost, a standard deviation of 1, and shared seeds.
fn grid(means: &[f64], seeds: usize, rng: &mut Rng) -> Vec<String> {
    let trials = (0..means.len()).flat_map(|cell| (0..seeds).map(move |seed| (cell, seed)));
    trials
        .map(|(cell, seed)| format!("s{cell},{seed},{}", 1000.0 + means[cell] + rng.normal()))
        .collect()
}

/// Two classifiers, each a nearest mean on a feature of its own, on one data set of 200 points. The
/// features are equally good, but on this data set one is a little the better by luck.
fn resampled(test_sets: impl Fn(&mut Rng) -> Vec<Vec<usize>>, rng: &mut Rng) -> Vec<String> {
    const POINTS: usize = 200;
    let class = |point: usize| if point.is_multiple_of(2) { 1.0 } else { -1.0 };
    let (test_sets, mut rows) = (test_sets(rng), Vec::new());
    for solver in ["a", "b"] {
        let feature: Vec<f64> =
            (0..POINTS).map(|point| 0.6 * class(point) + rng.normal()).collect();
        for (resample, tested) in test_sets.iter().enumerate() {
            let of_tested: f64 = tested.iter().map(|&point| feature[point]).sum();
            let threshold =
                (feature.iter().sum::<f64>() - of_tested) / (POINTS - tested.len()) as f64;
            let is_wrong = |&&point: &&usize| (feature[point] - threshold) * class(point) < 0.0;
            let error = tested.iter().filter(is_wrong).count() as f64 / tested.len() as f64;
            rows.push(format!("{solver},{resample},{error}"));
        }
    }
    rows
}

/// Shuffles the 200 points `shuffles` times, and each time keeps the first `kept` parts of `size`.
fn parts(shuffles: usize, size: usize, kept: usize) -> impl Fn(&mut Rng) -> Vec<Vec<usize>> {
    move |rng| {
        let shuffled = |_| {
            let mut points: Vec<usize> = (0..200).collect();
            rng.shuffle(&mut points);
            points.chunks(size).take(kept).map(<[usize]>::to_vec).collect::<Vec<_>>()
        };
        (0..shuffles).flat_map(shuffled).collect()
    }
}

/// Each trained model is scored on all `tasks`, and is lucky or not on all of them alike.
fn crossed(tasks: usize, seeds: usize, luck: f64, lead: f64, rng: &mut Rng) -> Vec<String> {
    let (hardness, mut rows) = (normals(tasks, rng), Vec::new());
    for (solver, lead) in [("a", lead), ("b", 0.0)] {
        for (seed, of_model) in normals(seeds, rng).into_iter().enumerate() {
            for (task, hardness) in hardness.iter().enumerate() {
                let cost = 100.0 + 5.0 * hardness + luck * of_model + rng.normal() - lead;
                rows.push(format!("{solver},t{task},{seed},{cost}"));
            }
        }
    }
    rows
}

/// `cost` gives a trial of solver 0 or 1. Their trials share the `seeds`.
fn two(seeds: [usize; 2], rng: &mut Rng, cost: impl Fn(usize, &mut Rng) -> f64) -> Vec<String> {
    let trials = (0..2).flat_map(|solver| (0..seeds[solver]).map(move |seed| (solver, seed)));
    trials.map(|(solver, seed)| format!("s{solver},{seed},{}", cost(solver, rng))).collect()
}

#[test]
fn equal_solvers_on_ordinary_data() {
    let mut table = StudyTable::new(&["design", "false"]);
    let mut row =
        |name: &str, header: &str, flags: &str, rows: &dyn Fn(&mut Rng) -> Vec<String>| {
            let found = compare(header, flags, experiments(), rows);
            let wrong = share_of_problems(&found.comparisons, has_verdict);
            table.row(name, &[wrong], wrong.within_alpha());
        };
    let (by_seed, by_task) = ("solver,seed,cost", "solver,task,seed,cost");
    row(
        "20 random splits of one data set, `--test-share 0.25`",
        by_seed,
        "--test-share 0.25",
        &|rng| resampled(parts(20, 50, 1), rng),
    );
    row("the same under the title `split`, without the flag", "solver,split,cost", "", &|rng| {
        resampled(parts(20, 50, 1), rng)
    });
    row("10 × 10 folds, numbered 0 to 99", "solver,fold,cost", "", &|rng| {
        resampled(parts(10, 20, 10), rng)
    });
    row("5 folds", "solver,fold,cost", "", &|rng| resampled(parts(1, 40, 5), rng));
    for (seeds, luck) in [(2, 0.5), (3, 0.3), (3, 1.0), (5, 1.0), (10, 0.5)] {
        let name = format!("{seeds} models, each scored on all 20 tasks; their luck has {luck} SD");
        row(&name, by_task, "", &|rng| crossed(20, seeds, luck, 0.0, rng));
    }
    row("10 models on 3 tasks; their luck has 1 SD", by_task, "", &|rng| {
        crossed(3, 10, 1.0, 0.0, rng)
    });
    for few in [10, 5] {
        row(&format!("{few} trials with three times the spread against 60"), by_seed, "", &|rng| {
            two([few, 60], rng, |solver, rng| 100.0 + [3.0, 1.0][solver] * rng.normal())
        });
    }
    row("100 skewed pairs: log-normal costs with one median", by_seed, "", &|rng| {
        two([100, 100], rng, |solver, rng| libm::exp([1.0, 0.2][solver] * rng.normal()))
    });
    for seeds in [3, 5] {
        row(&format!("{seeds} seeds"), by_seed, "", &|rng| grid(&[0.0; 2], seeds, rng));
        row(&format!("{seeds} seeds, where half of all runs diverge"), by_seed, "", &|rng| {
            two(
                [seeds; 2],
                rng,
                |_, rng| if rng.unit() < 0.5 { 2.3 } else { 0.3 } + 0.001 * rng.normal(),
            )
        });
    }
    row("3 cells × 30 seeds", by_seed, "", &|rng| grid(&[0.0; 3], 30, rng));
    table.finish();
}

#[test]
fn counts_of_wins_on_equal_solvers() {
    let mut table = StudyTable::new(&["design", "a count of wins", "a winner across them"]);
    let mut row = |name: &str, luck: f64| {
        let wrong = shares(name, experiments(), |rng| {
            let mut text = "problem,solver,seed,cost\n".to_owned();
            let of_models = [normals(10, rng), normals(10, rng)];
            for problem in 0..24 {
                for (solver, of_models) in of_models.iter().enumerate() {
                    for (seed, of_model) in of_models.iter().enumerate() {
                        let cost = 100.0 + luck * of_model + rng.normal();
                        writeln!(text, "p{problem},s{solver},{seed},{cost}").unwrap();
                    }
                }
            }
            let sandbox = Sandbox::new();
            sandbox.write("in.csv", text);
            let printed = sandbox.ok("compare in.csv").stdout;
            let conclusion = unwrapped(printed.split("\n\n").next().unwrap());
            ["no winner is shown on any of 24 problems", "shows no winner in general"]
                .map(|denial| !conclusion.contains(denial))
        });
        table.row(name, &wrong, wrong.iter().all(|share| share.within_alpha()));
    };
    row("24 problems × 10 seeds", 0.0);
    row("the same, where each model is scored on all problems", 1.0);
    table.finish();
}

#[test]
fn equivalence_with_rare_bad_runs() {
    let mut table =
        StudyTable::new(&["trials", "equivalent, at 1.5 margins", "equivalent, without bad runs"]);
    for trials in [10, 30, 60, 80, 120, 300] {
        // One run in twenty is worse by 30 margins.
        let [wrong, right] = [0.05, 0.0].map(|share| {
            let found = compare("solver,seed,cost", "--margin cost=0.1", experiments(), |rng| {
                two([trials; 2], rng, |solver, rng| {
                    1.0 + 0.02 * rng.normal()
                        + if solver == 0 && rng.unit() < share { 3.0 } else { 0.0 }
                })
            });
            share_of_problems(&found.comparisons, |rows| rows[0]["verdict"] == "equivalent")
        });
        let holds = wrong.within_alpha() && (trials < 60 || right.rate() > 0.9);
        table.row(&trials.to_string(), &[wrong, right], holds);
    }
    table.finish();
}

fn is_true(row: &Row, column: &str) -> bool {
    row[column] == "true"
}

/// How often `s0` wins, another cell does, `s0` could be best, and the interval of the cell that
/// stands first holds its true mean.
fn who_is_best(means: &[f64], seeds: usize) -> [EventRate; 4] {
    let count = if means.len() > 20 { experiments() / 2 } else { experiments() };
    let found = compare("solver,seed,cost", "", count, |rng| grid(means, seeds, rng));
    let is_first = |row: &Row| row["solver"] == "s0";
    let is_covered = |row: &Row| {
        let truth = 1000.0 + means[row["solver"][1..].parse::<usize>().unwrap()];
        row["rank"] == "1" && number(row, "cost_low") <= truth && truth <= number(row, "cost_high")
    };
    let any = |holds: &dyn Fn(&Row) -> bool| {
        share_of_problems(&found.summary, |rows| rows.iter().any(|row| holds(row)))
    };
    [
        any(&|row| is_first(row) && is_true(row, "winner")),
        any(&|row| !is_first(row) && is_true(row, "winner")),
        any(&|row| is_first(row) && is_true(row, "could_be_best")),
        any(&is_covered),
    ]
}

#[test]
fn the_best_of_many_cells() {
    let header =
        ["cells × seeds, true lead", "it wins", "another wins", "it could be best", "coverage"];
    let mut table = StudyTable::new(&header);
    for (cells, seeds, lead, target) in [
        (100, 30, 1.2, 0.7),
        (20, 30, 1.0, 0.6),
        (10, 10, 100.0, 1.0),
        (2, 5, 100.0, 1.0),
        (2, 3, 100.0, 1.0),
        (20, 30, 0.5, 0.0),
        (100, 30, 0.0, 0.0),
        (5, 10, 0.0, 0.0),
    ] {
        let mut means = vec![0.0; cells];
        means[0] = -lead;
        let found @ [wins, loses, could_be_best, coverage] = who_is_best(&means, seeds);
        let holds = wins.is_at_least(target)
            && loses.within_alpha()
            && could_be_best.is_at_least(0.95)
            && coverage.covers_enough();
        table.row(&format!("{cells} × {seeds}, {lead} SD"), &found, holds);
    }
    // Two cells that share the first place are the hardest case for a winner.
    let found @ [wins, loses, ..] = who_is_best(&[-5.0, -5.0, 0.0, 0.0, 0.0], 30);
    let either = EventRate { hits: wins.hits + loses.hits, ..wins };
    table.row("5 × 30, two equal cells lead by 5 SD", &found, either.within_alpha());
    table.finish();
}

#[test]
fn few_instances_and_few_models() {
    let mut table = StudyTable::new(&["design", "false", "power"]);
    for (name, tasks, seeds, lead) in [
        ("3 instances × 30 seeds, a lead of 0.5 SD", 3, 30, 0.5),
        ("20 tasks × 5 models without luck, a lead of 0.8 SD", 20, 5, 0.8),
        ("20 tasks × 3 models, the same", 20, 3, 0.8),
        ("20 tasks × 2 models, the same", 20, 2, 0.8),
    ] {
        let [wrong, right] = [0.0, lead].map(|lead| {
            let rows = |rng: &mut Rng| crossed(tasks, seeds, 0.0, lead, rng);
            share_of_problems(
                &compare("solver,task,seed,cost", "", experiments(), rows).comparisons,
                has_verdict,
            )
        });
        table.row(name, &[wrong, right], wrong.within_alpha() && right.rate() > 0.1);
    }
    table.finish();
}
