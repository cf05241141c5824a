//! The `diff` command, which compares new results with old ones and fails on a regression.

use crate::support::{Output, Sandbox, assert_has, table};

/// Twelve seeds of `good` and `other`. `good` loses `fall` thousandths of its accuracy.
fn models(fall: usize) -> String {
    let row = |n: usize| match n % 2 {
        0 => format!("good,{},0.{}", n / 2, 925 + n / 2 - fall - n % 3 * fall.min(1)),
        _ => format!("other,{},0.{}", n / 2, 700 + n),
    };
    table("solver,seed,accuracy", 24, row)
}

#[track_caller]
fn diff(code: i32, old: &str, new: &str, flags: &str) -> Output {
    let sandbox = Sandbox::new();
    sandbox.write("old.csv", old);
    sandbox.write("new.csv", new);
    sandbox.exits(code, &format!("diff old.csv new.csv {flags}"))
}

#[test]
fn only_a_regression_fails() {
    let worse = diff(1, &models(0), &models(100), "").stdout;
    assert_has(&worse, &["1 regression in 2 comparisons (1 identical).", "0.9305  0.8295  -0.101"]);
    assert_has(&diff(0, &models(100), &models(0), "").stdout, &["(1 better; 1 identical)"]);
    diff(1, &models(0), &models(100), "--metrics accuracy");
    assert_has(&diff(0, &models(0), &models(0), "").stdout, &["(2 identical)"]);
    assert_has(&diff(0, &models(0), &models(100), "--lower accuracy").stdout, &["1 better"]);
}

#[test]
fn a_regression_must_be_shown_beyond_the_margin() {
    for (margin, code) in
        [("accuracy=0.09", 1), ("accuracy=0.101", 0), ("10%", 1), ("accuracy=12%", 0)]
    {
        let text = diff(code, &models(0), &models(100), &format!("--margin {margin}")).stdout;
        assert_eq!(text.contains("not shown beyond the margin"), code == 0);
    }
    assert_has(&diff(2, &models(0), &models(0), "--margin acuracy=1").stderr, &["`accuracy`"]);

    let rates = |solved| table("seed,success", 200, |n| format!("{n},{}", n < solved));
    diff(1, &rates(180), &rates(120), "--margin success=20%");
    diff(0, &rates(180), &rates(120), "--margin success=0.28");
}

#[test]
fn one_correction_covers_all_problems() {
    // Seven instances that all fall give p = 1/64, which passes for three comparisons and not for four.
    let results = |problems: usize, shift: usize| {
        let row = |n: usize| format!("p{},s,{},{}", n / 7, n % 7, n + shift * (1 + n % 7));
        table("problem,solver,instance,cost", 7 * problems, row)
    };
    assert_has(&diff(1, &results(3, 0), &results(3, 1), "").stdout, &["3 regressions", "0.047"]);
    let output = diff(0, &results(4, 0), &results(4, 1), "");
    assert_has(&output.stdout, &["4 with too few trials"]);
    assert_has(&output.stderr, &["no change could be shown", "at least 8 trials"]);
}

#[test]
fn a_few_instances_with_many_seeds_show_a_change() {
    let results = |first_seed: usize, shift: usize| {
        let row = |n: usize| {
            format!(
                "i{},{},{}",
                n / 10,
                first_seed + n % 10,
                100 + 50 * (n / 10) + n * 7 % 10 + shift
            )
        };
        table("instance,seed,cost", 20, row)
    };
    assert_has(
        &diff(1, &results(0, 0), &results(0, 1), "").stdout,
        &["on these 2 instances, paired by seed"],
    );
    assert_has(&diff(1, &results(0, 0), &results(50, 12), "").stdout, &["paired at random"]);
    assert_has(&diff(0, &results(0, 0), &results(50, 0), "").stdout, &["1 identical"]);
}

#[test]
fn new_crashes_are_a_regression() {
    let results = |crashes: usize| {
        let row =
            |n| if n < crashes { format!("{n},failed,") } else { format!("{n},finished,{n}") };
        table("seed,status,cost", 30, row)
    };
    assert_has(
        &diff(1, &results(0), &results(10), "").stdout,
        &["2 regressions", "failed", "cost*"],
    );
}

#[test]
fn one_result_of_a_deterministic_solver_decides() {
    let [old, new] = ["solver,cost\nexact,10\n", "solver,cost\nexact,11\n"];
    assert_has(&diff(0, old, new, "").stderr, &["--deterministic"]);
    diff(1, old, new, "--deterministic exact");
    diff(0, old, new, "--deterministic exact --margin 15%");
}

#[test]
fn times_have_a_margin_unless_it_is_taken_away() {
    let export = |command: &str, factor: f64| {
        let times: Vec<f64> = (0..10).map(|n| factor * (1.0 + f64::from(n) / 1e3)).collect();
        format!(r#"{{"results": [{{"command": "{command}", "times": {times:?}}}]}}"#)
    };
    let old = export("./old", 1.0);
    assert_has(&diff(1, &old, &export("./new", 1.3), "").stdout, &["+30.0%", "./old to ./new"]);
    diff(0, &old, &export("./new", 1.03), "");
    diff(1, &old, &export("./new", 1.03), "--margin 0");
}

/// Twenty seeds on each of three instances. `factor` gives each trial's time, from its instance and
/// seed, as a multiple of the instance's usual time.
fn timed(factor: impl Fn(usize, usize) -> f64) -> String {
    let row = |n: usize| {
        let (instance, seed) = (n / 20, n % 20);
        format!("s,i{instance},{seed},{}", (10 + instance) as f64 * factor(instance, seed))
    };
    table("solver,instance,seed,seconds", 60, row)
}

#[test]
fn times_that_scatter_must_change_by_more_in_either_direction() {
    let old = timed(|_, _| 1.0);
    let new = |factor: f64, scatter: f64| {
        timed(|_, seed| factor * if seed % 2 == 0 { 1.0 + scatter } else { 1.0 / (1.0 + scatter) })
    };
    diff(1, &old, &new(1.2, 0.01), "");
    assert_has(&diff(0, &old, &new(0.85, 0.01), "").stdout, &["(1 better)"]);

    // The logarithms lie ln(1.1) from their mean, so twice their standard deviation is
    // 2 * ln(1.1) * sqrt(20 / 19).
    let within_drift = ["(1 not shown beyond the drift of times)", "19.6%"];
    assert_has(&diff(0, &old, &new(1.2, 0.1), "").stdout, &within_drift);
    assert_has(&diff(0, &old, &new(0.85, 0.1), "").stdout, &within_drift);
    assert_has(&diff(0, &old, &new(0.85, 0.1), "--margin 30%").stdout, &within_drift[..1]);
    diff(1, &old, &new(1.5, 0.1), "");
    assert_has(&diff(0, &old, &new(1.5, 0.1), "--margin 60%").stdout, &["(1 worse, but"]);
    for margin in ["0", "5%", "seconds=0.5"] {
        diff(1, &old, &new(1.2, 0.1), &format!("--margin {margin}"));
    }
}

#[test]
fn one_instance_that_became_far_worse_fails_although_the_others_became_a_little_better() {
    let jitter = |seed: usize| 1.0 + (seed % 5) as f64 / 500.0;
    let new = timed(|instance, seed| if instance == 0 { 2.0 } else { 0.98 } * jitter(seed));
    for metric in ["seconds", "loss"] {
        let [old, new] = [&timed(|_, _| 1.0), &new].map(|file| file.replace("seconds", metric));
        assert_has(&diff(1, &old, &new, "").stdout, &["+29.4%"]);
    }
}

#[test]
fn what_was_added_or_removed_is_listed_and_is_no_regression() {
    let old = "problem,instance,solver,loss,f1\np,i,a,1,1\np,j,a,1,1\np,i,b,1,1\nq,i,a,1,1\n";
    let new = "problem,instance,solver,loss\np,i,a,1\np,k,a,1\np,i,c,1\nr,i,a,1\n";
    let lines = [
        "Removed 1 solver on p: b.",
        "Added 1 solver on p: c.",
        "Removed 1 problem: q.",
        "Added 1 problem: r.",
        "Removed 1 instance on p: j.",
        "Added 1 instance on p: k.",
        "Removed 1 metric on p: f1 of a.",
    ];
    assert_has(&diff(0, old, new, "").stdout, &lines);
    assert_has(&diff(2, old, new, "--higher f1").stderr, &["no longer has `f1`"]);
    let unrelated = diff(2, "problem,solver,cost\np,a,1\n", "problem,solver,cost\nq,a,1\n", "");
    assert_has(&unrelated.stderr, &["nothing was compared", "Added 1 problem: q."]);
}

#[test]
fn markdown_keeps_names_as_text_and_replaces_only_its_own_file() {
    let sandbox = Sandbox::new();
    sandbox.write("old.csv", models(0).replace("good", "<b>|*"));
    sandbox.write("new.csv", models(100).replace("good", "<b>|*"));
    let printed = sandbox.exits(1, "diff old.csv new.csv --markdown").stdout;
    assert!(printed.starts_with("**trialgrid diff: 1 regression"), "{printed}");
    assert_has(&printed, &["| &lt;b&gt;\\|\\* | accuracy | 0.9305 | 0.8295 |"]);
    sandbox.ok("diff old.csv old.csv --markdown comment");
    sandbox.exits(1, "diff old.csv new.csv --markdown comment");
    assert_eq!(sandbox.read("comment"), printed);
    sandbox.exits(2, "diff old.csv new.csv --markdown new.csv");
    sandbox.exits(2, "diff old.csv new.csv --markdown old.csv/comment.md");
}

#[test]
fn directories_are_judged_as_their_experiment_says() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 12\nproblem.kind = 'external'
        solver = { kind = 'command', command = 'sh s.sh {seed} {x}', params.x = [1, 2] }
        analysis = { maximize = ['hits'], margin.hits = 5 }";
    for (folder, fall) in [("old", 0), ("slight", 3), ("bad", 10)] {
        sandbox
            .write("s.sh", format!(r#"echo "{{\"hits\": $((50 + $1 % 7 - ($2 - 1) * {fall}))}}""#));
        sandbox.run(experiment, folder);
    }
    assert_has(&sandbox.ok("diff old slight").stdout, &["1 worse, but not shown beyond"]);
    assert_has(&sandbox.exits(1, "diff old bad").stdout, &["command[x=2]  hits", "1 identical"]);
    sandbox.exits(1, "diff old/trials.csv bad/trials.csv --higher hits");
    sandbox.exits(1, "diff old/trials.csv bad --higher hits");
    for flag in ["--metrics", "--seconds", "--lower"] {
        let text = sandbox.ok(&format!("diff old old {flag} cpu_seconds")).stdout;
        assert_has(&text, &["(2 identical)", "Compared: cpu_seconds"]);
    }
    let both = sandbox.compare("old bad");
    assert_eq!(both.solvers().len(), 4);
}
