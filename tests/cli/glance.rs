//! What can be read at a glance: the conclusion, the winner at each budget, and short names.

use crate::support::{Sandbox, assert_has, row_with, unwrapped};

fn conclusion(text: &str) -> String {
    unwrapped(text.split("\n\n").next().unwrap())
}

/// Writes a table of results. `cost` gives each trial's cost from its cell's number and its seed.
fn results(cells: &[String], cost: impl Fn(usize, u32) -> f64) -> Sandbox {
    let mut csv = "solver,seed,cost\n".to_owned();
    for (place, label) in cells.iter().enumerate() {
        csv.extend((0..30).map(|seed| format!("\"{label}\",{seed},{}\n", cost(place, seed))));
    }
    let sandbox = Sandbox::detailed();
    sandbox.write("results.csv", csv);
    sandbox
}

#[test]
fn each_budget_has_its_own_winner() {
    let labels = ["quick", "thorough"].into_iter().flat_map(|solver| {
        [100, 1000, 10_000].map(|budget| format!("{solver}[evaluations={budget}]"))
    });
    // They cross at the middle budget, where each wins every other seed.
    let means = [7.0, 6.0, 5.0, 9.0, 6.0, 1.0];
    let noise = |place: usize, seed: u32| f64::from((seed + place as u32 / 3) % 2) / 10.0;
    let sandbox = results(&Vec::from_iter(labels), |place, seed| means[place] + noise(place, seed));
    let text = sandbox.ok("compare results.csv --out out").stdout;
    assert_eq!(
        conclusion(&text),
        "At 100 evaluations, quick has the lowest cost: 7.050 against 9.050, 22.1% less [21.7%, 22.5%] \
         than thorough. At 1,000 evaluations, on cost, no winner is shown: quick stands first, but is \
         not shown to beat thorough (6.050 against 6.050). At 10,000 evaluations, thorough has the \
         lowest cost: 1.050 against 5.050, 79% less [79%, 80%] than quick."
    );
    assert_has(&text, &["# solver 100 1,000 10,000\n", "winner quick undecided thorough\n"]);
    assert!(!text.contains("[evaluations="), "{text}");
    let page = sandbox.read("out/report.html");
    let order = ["Conclusion", "Contents", "cost at each budget (", "All cells in one order"];
    assert!(order.map(|part| page.find(part).unwrap()).is_sorted());

    let reason = "tested only against the baseline";
    assert!(!text.contains(reason), "{text}");
    let text = sandbox.ok("compare results.csv --baseline quick[evaluations=100]").stdout;
    assert_has(&text, &["winner quick not tested not tested\n", reason]);
}

#[test]
fn in_a_large_grid_the_winner_at_a_small_budget_has_met_its_rivals() {
    let labels =
        (0..20).flat_map(|k| [10, 20].map(|budget| format!("s[evaluations={budget},k={k}]")));
    // The best with the small budget is the worst with the large one.
    let cost = |place: usize, seed: u32| {
        let k = (place / 2) as f64;
        f64::from(seed) / 100.0 + if place.is_multiple_of(2) { 100.0 - k } else { k }
    };
    let sandbox = results(&Vec::from_iter(labels), cost);
    assert_eq!(
        conclusion(&sandbox.ok("compare results.csv --out out").stdout),
        "At 10 evaluations, s[k=19] has the lowest cost: 81.145 against 82.145, 1% less than s[k=18]. At \
         20 evaluations, s[k=0] has the lowest cost: 0.145 against 1.145, 87% less than s[k=1]."
    );
    let pair = [("a", "s[evaluations=10,k=18]"), ("b", "s[evaluations=10,k=19]")];
    assert_eq!(row_with(&sandbox.rows("out/comparisons.csv"), &pair)["verdict"], "b");
}

#[test]
fn with_many_long_parameters_the_score_and_the_verdict_come_first_within_100_columns() {
    let label = |place: usize| {
        let axis =
            |key: usize| format!("a_parameter_with_the_number_{key}={}", (place >> (key % 3)) & 1);
        format!("solver[{}]", Vec::from_iter((0..8).map(axis)).join(","))
    };
    let sandbox = results(&Vec::from_iter((0..8).map(label)), |place, seed| {
        place as f64 + f64::from(seed) / 100.0
    });
    let text = sandbox.ok("compare results.csv").stdout;
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    let second_row = text.lines().find(|line| line.starts_with("  2  ")).unwrap();
    assert_has(second_row, &["1.145", "worse"]);
}

#[test]
fn intervals_are_explained_only_where_there_is_room_for_them() {
    let mut seen = std::collections::BTreeSet::new();
    for parameters in 1..=8 {
        let label = |place: usize| {
            let axes = (0..parameters).map(|key| format!("setting_{key}=choice{place}"));
            format!("solver[{}]", Vec::from_iter(axes).join(","))
        };
        // Large costs make an interval wider than a parameter's column.
        let cost = |place: usize, seed: u32| 1e6 * (place as f64 + f64::from(seed));
        let sandbox = results(&[label(0), label(1)], cost);
        let text = sandbox.ok("compare results.csv").stdout;
        let shows_them = text.lines().any(|line| line.starts_with("  2  ") && line.contains(']'));
        assert_eq!(unwrapped(&text).contains("Intervals are at 95%."), shows_them, "{text}");
        seen.insert(shows_them);
    }
    assert_eq!(seen.len(), 2);
}

#[test]
fn across_problems_the_conclusion_counts_the_wins() {
    let mut csv = "problem,solver,seed,cost\n".to_owned();
    for (problem, lead) in [("p", 5.0), ("q", 5.0), ("r", -5.0), ("s", 0.0)] {
        for seed in 0..20 {
            let other = lead + f64::from(seed % 2) - 0.5;
            csv += &format!("{problem},a,{seed},0\n{problem},b,{seed},{other}\n");
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("results.csv", csv);
    assert_eq!(
        conclusion(&sandbox.ok("compare results.csv").stdout),
        "On cost, a wins 2 of 4 problems and b 1; on 1 no winner is shown. The test across them \
         shows no winner in general."
    );
}
