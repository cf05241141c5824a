//! Reading and printing blackjack strategy charts.

use crate::support::{Sandbox, assert_has, distinct, number, row_with};

#[test]
fn an_evolved_table_prints_as_a_chart_that_plays_the_same() {
    let sandbox = Sandbox::new();
    let problem = "trials = 2\nproblem = { kind = 'blackjack', hands = 999 }";
    sandbox.run(
        &format!(
            "{problem}\nsolver = {{ kind = 'ga', fitness = 'exact', budget.evaluations = 500 }}"
        ),
        "evolved",
    );
    let evolved = &sandbox.rows("evolved/trials.csv")[0];
    let print = format!("blackjack chart --from evolved {}", evolved["trial"]);
    assert_has(
        &sandbox.ok(&print).stdout,
        &["soft 18", "worse than the optimum's with an infinite deck"],
    );
    sandbox.write("mine.csv", sandbox.ok(&format!("{print} --csv")).stdout);
    sandbox
        .run(&format!("{problem}\nsolver = {{ kind = 'strategy', chart = 'mine.csv' }}"), "fixed");
    let fixed = &sandbox.rows("fixed/trials.csv")[0];
    for column in ["solution", "win_rate", "exact_ev"] {
        assert_eq!(fixed[column], evolved[column]);
    }
}

#[test]
fn a_changed_chart_runs_again_and_never_mixes_with_the_old() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 3\nproblem = { kind = 'blackjack', hands = 99 }
        solver = [{ kind = 'strategy', name = 'mine', chart = 'c.csv' }, { kind = 'strategy' }]";
    for (strategy, reused) in [("never-bust", "0 reused"), ("always-stand", "3 reused, 3 to run")] {
        sandbox.write(
            "c.csv",
            sandbox.ok(&format!("blackjack chart --strategy {strategy} --csv")).stdout,
        );
        assert_has(&sandbox.run(experiment, "out").stderr, &[reused]);
    }
    let values = distinct(&sandbox.rows("out/trials.csv")[..3], "exact_win_rate");
    assert!(values.len() == 1 && values[0].starts_with("0.38073420307"), "{values:?}");
}

#[test]
fn rules_are_axes_and_a_rule_without_meaning_does_not_multiply() {
    let sandbox = Sandbox::new();
    let problem = "kind = 'blackjack', rules = 'casino', hands = 2000, decks = ['infinite', 2], \
                   penetration = [0, 0.5]";
    sandbox.run(
        &format!(
            "trials = 1\nproblem = {{ {problem} }}\nsolver = {{ kind = 'strategy', strategy = \
             'basic' }}"
        ),
        "out",
    );
    sandbox.ok("verify out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!(
        rows.iter().map(|row| row["exact_ev"].is_empty()).collect::<Vec<_>>(),
        [false, false, true]
    );
    for row in &rows {
        let rates = ["win_rate", "push_rate", "loss_rate"].map(|column| number(row, column));
        assert!((rates.iter().sum::<f64>() - 1.0).abs() < 1e-12 && rates[1] > 0.05);
    }
}

#[test]
fn contradictory_rules_and_an_unknown_optimum_are_refused() {
    let cases = [
        ("--rules casino --set penetration=0.5 --strategy optimal", "Use \"basic\""),
        ("--rules gymnasium --set surrender=late", "peek = true"),
        ("--set peek=true", "no effect"),
        ("--set penetration=0.5", "no effect"),
        ("--decks 9", "from 1 to 8"),
        ("--rules casino --hand A,10", "a natural always stands"),
        ("--rules casino --hand 0,5", "write cards such as"),
        ("--rules casino --hand 10,6,9", "bust"),
        ("--rules casino --decks 1 --hand 2,2,2,2 --against 2", "never comes up"),
    ];
    for (flags, advice) in cases {
        assert_has(
            &Sandbox::new().exits(2, &format!("blackjack evaluate {flags}")).stderr,
            &[advice],
        );
    }
}

#[test]
fn evaluate_names_the_costliest_mistake() {
    let sandbox = Sandbox::new();
    let chart = sandbox.ok("blackjack chart --rules casino --decks infinite --csv").stdout;
    sandbox.write("c.csv", chart.replace("hard 11,Dh", "hard 11,S"));
    let text = sandbox.ok("blackjack evaluate --chart c.csv --decks infinite --hands 1000").stdout;
    assert_has(&text, &["the optimum: 1\n", "hard 11 against 2: S for Dh costs"]);
}

#[test]
fn both_searches_learn_casino_play_with_either_fitness() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 1\nbudget = { evaluations = 40_000, hands = 20_000_000 }
        problem = { kind = 'blackjack', rules = 'casino', decks = 'infinite', surrender = 'late', \
                      hands = 1 }
        solver = [{ kind = 'ga', fitness = ['exact', 'simulated'] }, { kind = 'annealing', fitness \
                      = ['exact', 'simulated'] }]";
    sandbox.run(experiment, "out");
    let regrets: Vec<f64> =
        sandbox.rows("out/trials.csv").iter().map(|row| number(row, "regret")).collect();
    assert!(
        regrets.iter().zip([1e-4, 0.02, 1e-4, 0.02]).all(|(regret, most)| *regret < most),
        "{regrets:?}"
    );
}

#[test]
fn the_exact_value_ranks_and_no_more_trials_are_asked_for_equal_tables() {
    let sandbox = Sandbox::detailed();
    let experiment = "trials = 6\nproblem = { kind = 'blackjack', hands = 2000 }
        solver = [{ kind = 'annealing', fitness = 'exact', budget.evaluations = 60_000 },
                  { kind = 'strategy', strategy = ['optimal', 'never-bust'] }]";
    let text = sandbox.run(experiment, "out").stdout;
    assert_has(&text, &["The order follows regret, which is exact."]);
    assert!(!text.contains("more trials"), "{text}");
    let summary = sandbox.rows("out/summary.csv");
    assert_eq!(row_with(&summary, &[("rank", "1")])["solver"], "strategy[strategy=optimal]");

    // Of the two that are optimal, `best` is the one that was found.
    let chart = sandbox.ok("blackjack chart --from out best");
    assert_has(&chart.stdout, &["The table of annealing in trial"]);
    assert_eq!(sandbox.ok("blackjack chart --from out").stdout, chart.stdout);
    assert_has(&sandbox.ok("replay out").stdout, &["(annealing on blackjack", "regret 0\n"]);
}

#[test]
fn charts_and_mistakes_belong_to_the_shoe_that_is_played() {
    let sandbox = Sandbox::new();
    let hand = sandbox.ok("blackjack evaluate --rules casino --decks 1 --hand 6,5 --against A");
    assert_has(&hand.stdout, &["for 6,5, with 1 deck", "+0.172946  +0.240259  double  Dh"]);
    let one_deck = sandbox.ok("blackjack chart --rules casino --decks 1 --csv").stdout;
    assert_has(&one_deck, &["hard 8,H,H,H,Dh,Dh,H,", "soft 13,H,H,Dh,Dh,Dh,H,"]);
    sandbox.write("six.csv", sandbox.ok("blackjack chart --rules casino --csv").stdout);
    let evaluate = "blackjack evaluate --chart six.csv --hands 1000";
    assert_has(&sandbox.ok(evaluate).stdout, &["With 6 decks, mistakes against the optimum: 0"]);
    let text = sandbox.ok(&format!("{evaluate} --decks 1")).stdout;
    assert_has(
        &text,
        &["hard 11 against A: H for Dh costs", "soft 14 against 4: H for Dh", "0.0018193"],
    );
}

#[test]
fn exact_fitness_finds_the_optimum_of_one_deck() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 1\nbudget.evaluations = 60_000
        problem = { kind = 'blackjack', rules = 'casino', decks = 1, hands = 1 }
        solver = [{ kind = 'ga', fitness = 'exact' }, { kind = 'strategy', strategy = 'basic' }]";
    sandbox.run(experiment, "out");
    let rows = sandbox.rows("out/trials.csv");
    assert!(number(&rows[0], "regret") == 0.0 && number(&rows[1], "regret") > 1e-4, "{rows:?}");
}

#[test]
fn a_chart_in_parts_plays_in_an_experiment_and_says_what_it_lacks() {
    let sandbox = Sandbox::new();
    let chart = sandbox.ok("blackjack chart --rules casino --decks infinite --csv").stdout;
    for kind in ["hard", "soft", "pair"] {
        let rows: Vec<&str> = chart.lines().filter_map(|line| line.strip_prefix(kind)).collect();
        sandbox
            .write(&format!("{kind}.csv"), format!(",2,3,4,5,6,7,8,9,10,A\n{}", rows.join("\n")));
    }
    assert_eq!(
        sandbox.ok("blackjack chart --csv --chart pair.csv hard.csv soft.csv").stdout,
        chart
    );
    let experiment = "trials = 1
        problem = { kind = 'blackjack', rules = 'casino', decks = 'infinite', hands = 9 }
        [[solver]]
        kind = 'strategy'
        chart = 'hard.csv'
        soft_chart = 'soft.csv'";
    assert_has(&sandbox.run(experiment, "two").stderr, &["has no rows for pairs"]);
    sandbox.run(&format!("{experiment}\npair_chart = 'pair.csv'"), "three");
    let regret = |out: &str| number(&sandbox.rows(&format!("{out}/trials.csv"))[0], "regret");
    assert!(regret("two") > 0.004 && regret("three") == 0.0);
}

#[test]
fn a_simulated_fitness_is_recorded_for_each_hand_and_stays_flat_without_variation() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 1\nbudget.hands = 20_000_000
        problem = { kind = 'blackjack', rules = ['open-hands', 'casino'], hands = 1 }
        [[solver]]\nkind = 'ga'\nrecord = true\npopulation = 8\ngenerations = 40\nby_part = false
        crossover_rate = 0\nmutation_rate = 0";
    sandbox.run(experiment, "out");
    sandbox.ok("export out --curves curves.csv");
    let points = sandbox.rows("curves.csv");
    for trial in distinct(&points, "trial") {
        let curve = |name: &str| {
            let points = points.iter().filter(|row| row["trial"] == trial && row["curve"] == name);
            Vec::from_iter(points.map(|row| number(row, "value")))
        };
        let (measured, exact) = (curve("best_fitness"), curve("exact_fitness"));
        assert_eq!((measured.len(), exact.len()), (40, 40));
        assert!(measured.iter().zip(&exact).all(|(a, b)| (a - b).abs() < 0.04), "{measured:?}");
        assert!(exact[20..].iter().all(|&value| value == exact[39]), "{exact:?}");
    }
    assert_has(&sandbox.read("out/report.html"), &["best, exact value"]);
}
