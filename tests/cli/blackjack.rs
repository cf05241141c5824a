//! Charts, in and out.

use crate::support::{Sandbox, assert_has, distinct};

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
