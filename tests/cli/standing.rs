//! Which solver ranks first and which beats which, with crashes, gaps and unequal scales.

use crate::support::{Row, Sandbox, assert_has, number, table};

/// What `compare` has made of one file.
struct Compared {
    text: String,
    sandbox: Sandbox,
}

#[track_caller]
fn compare(content: &str, flags: &str) -> Compared {
    let sandbox = Sandbox::detailed();
    sandbox.write("in.csv", content);
    let text = sandbox.ok(&format!("compare in.csv --out out {flags}")).stdout;
    crate::sentences::assert_findings_agree(&text, &sandbox, "out");
    Compared { text, sandbox }
}

fn case(name: &str) -> String {
    let path = format!("{}/tests/fixtures/cases/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

impl Compared {
    fn rows(&self, file: &str) -> Vec<Row> {
        self.sandbox.rows(&format!("out/{file}.csv"))
    }

    /// The solvers of the only problem, the best first.
    fn order(&self) -> Vec<String> {
        let mut rows = self.rows("summary");
        rows.sort_by_key(|row| number(row, "rank") as u64);
        rows.iter().map(|row| row["solver"].clone()).collect()
    }

    /// For each comparison on `metric` in `file`: the winner's name, or else the verdict.
    fn winners(&self, file: &str, metric: &str) -> Vec<String> {
        let winner = |row: &Row| row.get(&row["verdict"]).unwrap_or(&row["verdict"]).clone();
        self.rows(file).iter().filter(|row| row["metric"] == metric).map(winner).collect()
    }
}

#[test]
fn one_crash_does_not_sink_the_best_solver() {
    let whole = case("one-crash");
    for flags in ["", "--baseline bad", "--by-mean cost"] {
        assert_eq!(compare(&whole, flags).order(), ["good", "mid", "bad"], "{flags}");
    }
    // Five trials give no verdict, but the order is still plain.
    let row = |n: usize| match n {
        0 => "good,failed,".to_owned(),
        1..5 => format!("good,finished,{}", 10 + n),
        _ => format!("bad,finished,{}", 100 + n),
    };
    assert_eq!(compare(&table("solver,status,cost", 10, row), "").order(), ["good", "bad"]);
}

#[test]
fn rare_crashes_leave_a_large_grid_in_order() {
    for cells in [40, 400] {
        let row = |n: usize| {
            let (cell, seed) = (n / 30, n % 30);
            match seed < (cells - cell) % 3 {
                true => format!("s{cell:03},{seed},failed,"),
                false => format!("s{cell:03},{seed},finished,{}", 100 * cell + n * 7 % 50),
            }
        };
        let order = compare(&table("solver,seed,status,cost", 30 * cells, row), "").order();
        assert!(order.is_sorted(), "{order:?}");
    }
}

#[test]
fn rare_crashes_lose_on_crashes_and_not_on_cost() {
    let compared = compare(&case("rare-crashes"), "");
    assert_eq!(compared.order(), ["good", "bad"]);
    assert_eq!(compared.winners("comparisons", "cost"), ["good"]);
    assert_eq!(compared.winners("comparisons", "failed"), ["bad"]);
}

#[test]
fn crashing_in_most_repetitions_loses_on_cost() {
    let row = |n: usize| match (n % 2, n / 2 % 5) {
        (0, 0..3) => format!("lucky,i{},failed,", n / 10),
        (0, _) => format!("lucky,i{},finished,1", n / 10),
        _ => format!("steady,i{},finished,{}", n / 10, 100 + n % 7),
    };
    let compared = compare(&table("solver,instance,status,cost", 200, row), "");
    assert_eq!(compared.winners("comparisons", "cost"), ["steady"]);
}

#[test]
fn a_mean_of_survivors_does_not_rank_first_and_is_marked() {
    for (name, flags, order, mark) in [
        ("timeouts", "", ["fast", "slow"], "on 10 of 30 instances"),
        ("easy-instances-only", "", ["better", "worse"], "on 20 of 30 instances"),
        ("survivor", "--wide --maximize", ["steady", "crashy"], "on 1 of 3 instances"),
    ] {
        let compared = compare(&case(name), flags);
        assert_eq!(compared.order(), order);
        assert_has(&compared.text, &[mark]);
        assert_has(&compared.sandbox.read("out/report.html"), &[mark]);
    }
}

#[test]
fn one_easy_instance_beats_nobody() {
    let row =
        |n: usize| if n == 60 { "once,i0,0.9".to_owned() } else { format!("all,i{n},{}", n + 1) };
    let compared = compare(&table("solver,instance,cost", 61, row), "");
    assert_eq!(compared.winners("comparisons", "cost"), ["undecided"]);

    // Nor do ten easy ones against ten hard ones, with one in common.
    let row = |n: usize| {
        if n < 10 {
            format!("easy,i{n},{}", 91 + n)
        } else {
            format!("hard,i{},{}", n - 1, 50 * (n - 9).pow(2))
        }
    };
    let compared = compare(&table("solver,instance,cost", 20, row), "");
    assert_eq!(compared.winners("comparisons", "cost"), ["undecided"]);
}

#[test]
fn who_loses_on_every_problem_loses_across_them() {
    let compared = compare(&case("crashes-across-problems"), "");
    assert_eq!(compared.winners("comparisons", "cost"), ["steady"; 10]);
    assert_eq!(compared.winners("rank_comparisons", "cost"), ["steady"]);
}

#[test]
fn a_solver_that_lacks_a_problem_is_ranked_and_the_gap_is_named() {
    let compared = compare(&case("missing-problem"), "");
    let first = &compared.rows("ranks")[0];
    assert_eq!(["solver", "problems", "missing"].map(|key| &first[key]), ["best", "19", "p3"]);
    assert_eq!(compared.winners("rank_comparisons", "cost"), ["best", "best", "second"]);
    assert_has(&compared.text, &["best has no result on p3"]);
}

#[test]
fn trials_are_paired_on_the_seeds_that_they_share() {
    let comparison = compare(&case("one-row-missing"), "").rows("comparisons").remove(0);
    assert_eq!([&comparison["verdict"], &comparison["design"]], ["a", "29 trials paired by seed"]);
    // All 29 pairs agree, so the size of their differences may take it below the sign test's.
    assert!(number(&comparison, "p") <= 2.0 / f64::from(1 << 29));

    let row = |n: usize| if n < 30 { format!("a,{n},{n}") } else { format!("b,{},{n}", n - 3) };
    let few_shared = compare(&table("solver,seed,cost", 60, row), "").rows("comparisons").remove(0);
    assert_eq!(few_shared["design"], "30 trials against 30 trials, not paired");
}

#[test]
fn instances_of_unequal_scale_count_alike() {
    let compared = compare(&case("unequal-scales"), "");
    assert_eq!(compared.order(), ["A", "B"]);
    assert_eq!(compared.winners("comparisons", "cost"), ["A"]);
    assert_has(&compared.text, &["Scale (auto): relative"]);
    // Half the cost on 24 instances, and 105 for 100 on 6.
    let share = (24.0 * -0.5 + 6.0 * 5.0 / 105.0) / 30.0;
    assert!((number(&compared.rows("comparisons")[0], "relative") - share).abs() < 1e-12);

    let absolute = compare(&case("unequal-scales"), "--scale absolute");
    assert_eq!(absolute.winners("comparisons", "cost"), ["undecided"]);
}

#[test]
fn auto_keeps_accuracies_absolute_and_is_blind_to_the_solvers() {
    let scale = |unit: f64, flags: &str, header: &str| {
        let row =
            |n: usize| format!("i{n},{},{}", unit * [0.02, 0.9][n % 2], unit * [0.03, 0.95][n % 2]);
        let compared = compare(&table(header, 10, row), &format!("--wide {flags}"));
        compared.rows("comparisons")[0]["scale"].clone()
    };
    for header in ["instance,a,b", "instance,b,a"] {
        assert_eq!(scale(1.0, "--lower cost", header), "absolute");
        assert_eq!(scale(100.0, "--maximize", header), "absolute");
        assert_eq!(scale(100.0, "--lower cost", header), "relative");
        assert_eq!(scale(100.0, "--lower cost --margin cost=1", header), "absolute");
    }
}

#[test]
fn on_the_relative_scale_a_margin_is_a_share() {
    let row = |n: usize| format!("i{n},{}e{1},1010e{1}", 1000 + n % 3, n % 12);
    let results = table("instance,a,b", 60, row);
    for (margin, verdict) in [(0.02, "equivalent"), (0.005, "a")] {
        let compared = compare(
            &results,
            &format!("--wide --lower cost --scale relative --margin cost={margin}"),
        );
        assert_eq!(compared.rows("comparisons")[0]["verdict"], verdict);
    }
}

#[test]
fn the_number_of_problems_chooses_the_test_across_them() {
    let many = compare(&case("thirty-problems"), "");
    assert_eq!(many.winners("rank_comparisons", "cost")[..9], ["s0"; 9]);
    // All 30 of 30 on one side, by a fair coin.
    assert!(
        (number(&many.rows("rank_comparisons")[0], "p") * f64::from(1 << 30) - 2.0).abs() < 1e-9
    );

    let six: String =
        case("thirty-problems").lines().take(61).map(|line| format!("{line}\n")).collect();
    let few = compare(&six, "");
    assert_eq!(few.rows("rank_comparisons")[0]["test"], "Nemenyi");
    assert_eq!(few.winners("rank_comparisons", "cost")[8], "s0");
}

#[test]
fn the_margin_and_the_baseline_hold_across_problems() {
    let results = case("equivalent-everywhere");
    let across = |flags| compare(&results, flags).winners("rank_comparisons", "cost");
    assert_eq!(across("--margin cost=0.1"), ["equivalent"]);
    assert_eq!(across("--margin cost=0.001"), ["a"]);

    let pairs = compare(&case("thirty-problems"), "--baseline s4").rows("rank_comparisons");
    assert!(pairs.len() == 9 && pairs.iter().all(|row| row["a"] == "s4" || row["b"] == "s4"));

    // One trial a problem shows nothing there, but the problems together do.
    let row = |n: usize| {
        format!("p{},{},{}", n / 2, ["a", "b"][n % 2], n / 2 * 1000 + n % 2 * (1 + n % 3))
    };
    let single = compare(&table("problem,solver,cost", 120, row), "--margin cost=10");
    assert_eq!(single.winners("rank_comparisons", "cost"), ["equivalent"]);
}

#[test]
fn rounding_decides_nothing() {
    let comparison = compare(&case("float-tie"), "").rows("comparisons").remove(0);
    assert_eq!(
        ["verdict", "estimate", "p"].map(|key| &comparison[key]),
        ["undecided", "0.0", "1.0"]
    );

    let across = compare(&case("float-tie").replace("instance,", "problem,"), "");
    assert!(across.rows("ranks").iter().all(|row| number(row, "mean_rank") == 1.5));

    let row = |n: usize| format!("{},{}", ["a", "b"][n % 2], [0.1 + 0.2, 0.3][n % 2]);
    let trials = compare(&table("solver,cost", 40, row), "");
    assert_eq!(trials.winners("comparisons", "cost"), ["undecided"]);
}

#[test]
fn the_sentence_on_effort_quotes_what_was_tested() {
    let compared = compare(&case("early-quitter"), "");
    let sentence = "evaluations: full averages 50 against 50 for quit, with each trial counted up \
                    to 50 evaluations.";
    assert_has(&compared.text, &[sentence]);
    assert_eq!(compare(&case("early-quitter"), "--metrics evaluations").order(), ["full", "quit"]);
}

#[test]
fn advice_comes_true() {
    let compared = compare(&case("two-instances"), "--lower cost");
    assert_has(&compared.text, &["roughly 6 instances each", "at least 6"]);
    let row = |n: usize| format!("i{n},1.0{n},3.0{}", 2 * n);
    let followed = compare(&table("instance,a,b", 2 + 4, row), "--lower cost");
    assert_eq!(followed.winners("comparisons", "cost"), ["a"]);

    // Without seeds, 2 against 2 must become 4 against 4, of whose 70 splits 2 are as extreme.
    let unpaired = compare("solver,cost\na,1\na,1.01\nb,3\nb,3.02\n", "");
    assert_eq!(unpaired.rows("comparisons")[0]["more_needed"], "2");
}

#[test]
fn advice_is_only_about_the_top() {
    let row = |n: usize| format!("s{},{},{}", n % 5, n / 5, (n % 5).min(3) * 100 + n * 7 % 11);
    let compared = compare(&table("solver,seed,cost", 100, row), "");
    assert_eq!(compared.winners("comparisons", "cost")[9], "undecided");
    assert!(!compared.text.contains("would decide"));
}

#[test]
fn every_metric_of_a_large_grid_has_its_own_winner() {
    // The times are made up, so they have no drift to allow for.
    let compared = compare(&case("forty-solvers"), "--metrics cost,seconds --margin seconds=0");
    assert_has(&compared.text, &["s39 averages 11.05. It is better than all of the 39 others."]);
}

#[test]
fn each_metric_takes_its_own_direction() {
    for flags in [
        "--higher accuracy --lower seconds",
        "--metrics accuracy,seconds --maximize --lower seconds",
        "--lower seconds --higher accuracy,cost",
    ] {
        let compared = compare(&case("mixed-directions"), flags);
        assert_eq!(compared.order(), ["good", "bad"]);
        for metric in ["accuracy", "seconds"] {
            assert_eq!(compared.winners("comparisons", metric), ["good"], "{flags}");
        }
    }
    assert_eq!(compare(&case("mixed-directions"), "--higher seconds,accuracy").order()[0], "bad");
    let renamed = compare(&case("mixed-directions"), "--cost accuracy --higher accuracy");
    assert_eq!(renamed.winners("comparisons", "cost"), ["good"]);

    let sandbox = Sandbox::new();
    sandbox.write("in.csv", case("mixed-directions"));
    for (flags, message) in [
        ("--higher accuracy --lower accuracy", "both --higher and --lower"),
        ("--higher acuracy", "did you mean `accuracy`?"),
        ("--lower success", "higher is always better"),
    ] {
        assert_has(&sandbox.exits(2, &format!("compare in.csv {flags}")).stderr, &[message]);
    }
}

#[test]
fn verdicts_that_form_a_circle_are_pointed_out() {
    // Each pair has instances of its own, on which the first is the better.
    let pairs = [["a", "b"], ["b", "c"], ["c", "a"]];
    let row =
        |n: usize| format!("{},i{},{}", pairs[n / 20][n % 2], n / 2, 100 + n % 2 * (1 + n % 7));
    let compared = compare(&table("solver,instance,cost", 60, row), "");
    assert_eq!(compared.winners("comparisons", "cost"), ["a", "c", "b"]);
    assert_has(&compared.text, &["The verdicts form a circle"]);
}

#[test]
fn a_crash_does_not_turn_a_loser_by_the_mean_into_a_winner() {
    // `tail` is lower in four trials of five, and far higher in the fifth.
    for seeds in ["seed", "run"] {
        let row = |n: usize| match (n % 2, n / 2) {
            (0, 1) => "tail,1,failed,".to_owned(),
            (0, seed) => format!("tail,{seed},finished,{}", if seed % 5 == 0 { 100 } else { 9 }),
            (_, seed) => format!("steady,{seed},finished,10.0{}", seed % 7),
        };
        let compared =
            compare(&table(&format!("solver,{seeds},status,cost"), 200, row), "--by-mean cost");
        assert_eq!(compared.winners("comparisons", "cost"), ["steady"]);
        assert_eq!(compared.order(), ["steady", "tail"]);
    }
    let crashy = compare(&case("crashes-across-problems"), "--by-mean cost");
    assert_eq!(crashy.winners("comparisons", "cost"), ["steady"; 10]);
}

#[test]
fn a_number_in_the_row_of_a_crash_is_no_result() {
    let row = |n: usize| match (n % 2, n / 2) {
        (0, 0..25) => "crashy,failed,0".to_owned(),
        (0, seed) => format!("crashy,finished,20.{seed}"),
        (_, seed) => format!("steady,finished,10.{seed}"),
    };
    let compared = compare(&table("solver,status,cost", 60, row), "");
    assert_eq!(compared.winners("comparisons", "cost"), ["steady"]);
    assert_has(&compared.text, &["has values for 25 failed trials"]);
}

#[test]
fn a_crash_that_decides_a_place_among_few_trials_is_pointed_out() {
    let results = "solver,status,cost\na,failed,\na,finished,1\nb,finished,100\nb,finished,101\n";
    assert_has(&compare(results, "").text, &["a averages better than b where both have values"]);
}

#[test]
fn with_few_problems_a_missing_one_does_not_cost_every_verdict() {
    let rows = case("thirty-problems");
    let eight = rows.lines().take(81).filter(|line| !line.starts_with("p3,s0,"));
    let compared = compare(&eight.map(|line| format!("{line}\n")).collect::<String>(), "");
    assert_eq!(compared.winners("rank_comparisons", "cost")[6..9], ["s0"; 3]);
}

#[test]
fn auto_sees_unequal_scales_beside_instances_that_are_zero_or_negative() {
    let zeros: String = (0..5).map(|n| format!("A,z{n},0\nB,z{n},0\n")).collect();
    let compared = compare(&(case("unequal-scales") + &zeros + "A,n,-3\nB,n,-2\n"), "");
    assert_eq!(compared.winners("comparisons", "cost"), ["A"]);
}
