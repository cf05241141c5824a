//! Charts, in and out.

use crate::support::{Sandbox, assert_has, distinct, number};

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
    assert_has(&sandbox.ok(&print).stdout, &["soft 18", "worse than the optimum"]);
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
        [false, true, true]
    );
    for row in &rows {
        let rates = ["win_rate", "push_rate", "loss_rate"].map(|column| number(row, column));
        assert!((rates.iter().sum::<f64>() - 1.0).abs() < 1e-12 && rates[1] > 0.05);
    }
}

#[test]
fn contradictory_rules_and_an_unknown_optimum_are_refused() {
    let cases = [
        ("--rules casino --strategy optimal", "use \"basic\""),
        ("--rules gymnasium --set surrender=late", "peek = true"),
        ("--set peek=true", "no effect"),
        ("--set penetration=0.5", "no effect"),
        ("--decks 9", "from 1 to 8"),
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
    let chart = sandbox.ok("blackjack chart --rules casino --csv").stdout;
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
