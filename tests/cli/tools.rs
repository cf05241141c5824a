//! `compare` on what scikit-learn, Optuna, the AutoML Benchmark and hyperfine write.

use crate::support::{Compared, Sandbox, assert_has, assert_numbers, number, row_with};

#[test]
fn a_search_of_scikit_learn_is_paired_by_fold() {
    let results = ",param_C,param_layers,split0_test_f1,split1_test_f1,mean_test_f1,\
                   split0_test_neg_log_loss,split1_test_neg_log_loss,split0_train_f1
        0,1.0,\"(5, 5)\",0.5,0.75,0.625,-1,-2,1\n1,2.5,\"(5, 5)\",0.75,1,0.875,-3,-4,1
        2,2.5,,,,,,,\n3,1.0,\"(5, 5)\",0.5,0.75,0.625,-1,-2,1\n";
    let found = Compared::file(results, "");
    let best = found.solver("model[C=2.5,layers=(5, 5)]");
    assert_numbers(
        best,
        &[("f1", 0.875), ("neg_log_loss", -3.5), ("rank", 1.0), ("solver.C", 2.5)],
    );
    assert_numbers(found.solver("model[C=2.5]"), &[("failed", 2.0), ("rank", 4.0)]);
    assert_numbers(found.solver("model[C=1,layers=(5, 5)] (2)"), &[("trials", 2.0)]);
    assert_has(&found.comparisons[0]["design"], &["2 trials paired"]);
    assert_has(&found.stderr, &["resamples of one data set", "test on 50%"]);
}

#[test]
fn the_states_of_optuna_are_statuses() {
    let results =
        "number,value,duration,params_x,state\n0,3,0 days,1,COMPLETE\n1,0.5,0 days,2,PRUNED
        2,,0 days,3,FAIL\n3,,,4,RUNNING\n4,5,0 days,1,COMPLETE\n5,2,0 days,5,COMPLETE\n";
    let found = Compared::file(results, "");
    assert_numbers(found.solver("trial[x=1]"), &[("trials", 2.0), ("value", 4.0), ("rank", 2.0)]);
    assert_numbers(found.solver("trial[x=2]"), &[("trials_pruned", 1.0), ("value_trials", 0.0)]);
    assert_numbers(found.solver("trial[x=3]"), &[("failed", 1.0), ("solver.x", 3.0)]);
    assert_eq!(found.summary.len(), 4);
    assert_has(&found.stdout, &["1 trial without an end", "1 trial ended by pruning"]);
    assert_eq!(Compared::file(results.to_uppercase(), "").solvers()[0], "trial[X=1]");
    for flags in ["--maximize", "--higher value", "--cost value --maximize --status state"] {
        assert_eq!(Compared::file(results, flags).solver("trial[x=1]")["rank"], "1");
    }
}

#[test]
fn a_run_of_the_automl_benchmark_without_a_result_has_failed() {
    let results = "task,framework,fold,result,seed,info,acc,auc,logloss
        t,a,0,0.75,11,,0.5,0.75,\nu,a,0,1.25,12,,0.25,,1.25
        t,b,0,0.875,13,,1,0.875,\nu,b,0,,14,Error: no model,,,\n";
    let found = Compared::file(results, "");
    assert_numbers(found.solver("a"), &[("acc", 0.375), ("rank", 1.0)]);
    assert_numbers(found.solver("b"), &[("failed", 1.0), ("instances", 2.0)]);
    assert_has(&found.stderr, &["not one measure on all tasks (auc, logloss)"]);
    let oriented = Compared::file(results, "--higher result");
    assert_numbers(oriented.solver("a"), &[("result_min", -1.25), ("result_max", 0.75)]);
}

#[test]
fn hyperfine_gives_a_trial_for_each_time() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "h.json",
        r#"{"results": [
            {"command": "slow", "mean": 9, "times": [5, 6, 7, 8, 9], "parameters": {"n": "2"}},
            {"command": "quick", "times": [1, 2, 3, 4, 2.5], "exit_codes": [0, 0, 0, 0, 0]}]}"#,
    );
    assert_eq!(sandbox.compare("h.json").solver("slow")["solver.n"], "2");
    let pair = &sandbox.rows("out/time_comparisons.csv")[0];
    assert_numbers(pair, &[("a_mean", 7.0), ("b_mean", 2.5)]);
    assert_eq!(pair["verdict"], "b");
    sandbox.compare("h.json --margin wall_seconds=0");
    assert!(number(&sandbox.rows("out/time_comparisons.csv")[0], "p") <= 2.0 / 252.0);

    sandbox.write("h.json", sandbox.read("h.json").replace("[0, 0, 0,", "[1, null, 0,"));
    sandbox.compare("h.json");
    let times = sandbox.rows("out/time_summary.csv");
    assert_numbers(row_with(&times, &[("solver", "quick")]), &[("solved", 3.0)]);
}

#[test]
fn hyperfine_never_takes_turns_so_its_times_must_differ_by_more_where_they_scatter() {
    let verdict = |scatter: f64, flags: &str| {
        let times = |factor: f64| -> Vec<f64> {
            (0..40).map(|run| factor * (1.0 + scatter * f64::from(run % 8) / 7.0)).collect()
        };
        let (a, b) = (times(1.0), times(1.15));
        let sandbox = Sandbox::new();
        let results = format!(r#"{{"command":"a","times":{a:?}}},{{"command":"b","times":{b:?}}}"#);
        sandbox.write("h.json", format!(r#"{{"results":[{results}]}}"#));
        sandbox.compare(&format!("h.json {flags}"));
        sandbox.rows("out/time_comparisons.csv")[0]["verdict"].clone()
    };
    assert_eq!(verdict(0.02, ""), "a");
    assert_eq!(verdict(0.3, ""), "undecided");
    assert_eq!(verdict(0.3, "--margin wall_seconds=0"), "a");
}
