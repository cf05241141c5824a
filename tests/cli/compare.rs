//! `compare` on other people's results.

use crate::support::{Row, Sandbox, assert_has, number, table};

const CLEAN: &str = "solver,seed,success,evaluations,cost
tabu,1,true,1200,0.5
tabu,2,false,5000,1234.25
tabu,3,true,800,
tabu,4,true,950,-2.125
Müller,1,false,5000,7.75
Müller,2,false,5000,3.5
Müller,3,true,4100,1.5
Müller,4,false,5000,12
";

/// Compares `content`, and returns the rows of summary.csv and of comparisons.csv.
#[track_caller]
fn compare(content: impl AsRef<[u8]>, flags: &str) -> (Vec<Row>, Vec<Row>) {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", content);
    sandbox.ok(&format!("compare in.csv --out out {flags}"));
    (sandbox.rows("out/summary.csv"), sandbox.rows("out/comparisons.csv"))
}

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
}

#[test]
fn nobody_wins_when_nobody_succeeds() {
    for names in [["a", "b", "c"], ["c", "a", "b"]] {
        let sandbox = Sandbox::detailed();
        let row = |n: usize| format!("{},{},false,1000", names[n / 15], n % 15);
        sandbox.write("in.csv", table("solver,seed,success,evaluations", 45, row));
        assert_has(&sandbox.ok("compare in.csv --out out").stdout, &["no winner"]);
        let comparisons = sandbox.rows("out/comparisons.csv");
        assert_eq!(comparisons.iter().filter(|row| row["metric"] == "success").count(), 3);
        assert!(comparisons.iter().all(|row| row["verdict"] == "undecided"));
        assert!(sandbox.rows("out/summary.csv").iter().all(|row| row["ert"] == "inf"));
    }
}

#[test]
fn ert_counts_what_a_failure_really_spent() {
    for (spent, ert) in [(1000, 1100.0), (20, 120.0)] {
        let (summary, _) =
            compare(format!("solver,success,evaluations\na,true,100\na,false,{spent}\n"), "");
        assert_eq!(number(&summary[0], "ert"), ert);
    }
}

#[test]
fn repeating_a_deterministic_solver_adds_no_evidence() {
    let results = |repeats: usize| {
        let row = |n| if n < 8 { format!("random,{}", n + 3) } else { "fixed,5.5".to_owned() };
        table("solver,cost", 8 + repeats, row)
    };
    let (summary, many) = compare(results(1000), "--deterministic fixed");
    assert_eq!(summary[1]["unit"], "constant");
    assert_eq!(many, compare(results(1), "--deterministic fixed").1);

    let sandbox = Sandbox::new();
    sandbox.write("in.csv", results(1000));
    assert_has(&sandbox.ok("compare in.csv").stdout, &["fixed gives one", "--deterministic"]);
    let declared = sandbox.ok("compare in.csv --deterministic fixed --details");
    assert_has(&declared.stdout, &["known constant", "one-sample"]);
}

#[test]
fn intervals_come_from_the_rates_of_the_instances() {
    let row = |n: usize| format!("a,i{},{}", n / 200, n % 200 < [10, 190][n / 200 % 2]);
    let (summary, _) = compare(table("solver,instance,success", 4000, row), "");
    assert_eq!(summary[0]["unit"], "instance");
    assert!((number(&summary[0], "success_rate") - 0.5).abs() < 1e-12);
    // Pooling the 4,000 trials would give 0.5 ± 0.016.
    assert!(number(&summary[0], "success_low") < 0.35);
    assert!(number(&summary[0], "success_high") > 0.65);
}

#[test]
fn shared_trials_count_once() {
    let sandbox = Sandbox::new();
    for (trials, out) in [(6, "few"), (10, "more")] {
        let experiment = format!(
            "seed = 1\ntrials = {trials}\n[budget]\nevaluations = 300\n[[problem]]\nkind = \
             'lizard'\npreset = 'timelapse'\n[[solver]]\nkind = 'annealing'\n[[solver]]\nkind = \
             'ga'\n"
        );
        sandbox.run(&experiment, out);
    }
    for sources in ["few more", "few/trials.csv more/trials.csv", "few more/trials.csv"] {
        let output = sandbox.ok(&format!("compare {sources} --out both"));
        assert_has(&output.stdout, &["share 12 trials"]);
        let (both, more) = (sandbox.rows("both/summary.csv"), sandbox.rows("more/summary.csv"));
        assert_eq!(both.len(), 2, "{sources}");
        for (both, more) in both.iter().zip(&more) {
            for column in ["solver", "trials", "instances", "successes", "cost_median"] {
                assert_eq!(both[column], more[column], "{sources}: {column}");
            }
        }
    }
}

#[test]
fn a_trial_counts_once_where_one_source_has_more_metrics() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "trials = 3\nbudget.evaluations = 50\nsolver.kind = 'annealing'
        problem = { kind = 'tsp', generate = 'uniform', size = 9, instances = 2 }",
        "run",
    );
    assert_eq!(sandbox.compare("run run/trials.csv").solver("annealing")["trials"], "6");
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let expected = compare(CLEAN, "");
    assert_eq!(expected.0[1]["solver"], "Müller");
    assert_eq!(number(&expected.0[0], "cost_max"), 1234.25);
    let tabs = CLEAN.replace(',', "\t");
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let numbered = |header: &'static str| {
        each_line(CLEAN, move |n, line| match n {
            0 => format!("{header}{line}"),
            _ => format!("\"{n}\",{line}"),
        })
    };
    let texts = [
        ("byte-order mark", format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"))),
        ("thousands", german.replace("1234,25", "1.234,25").replace("5000", "5.000")),
        ("title", format!("Results of March,,,,\n,,,,\n{CLEAN}")),
        ("empty rows", CLEAN.replace("\nMüller,1", "\n\n,,,,\nMüller,1")),
        ("case", CLEAN.replace("solver", "Solver").replace("cost", "COST").replace("true", "TRUE")),
        ("yes", CLEAN.replace("true", "yes").replace("false", "No")),
        ("digits", CLEAN.replace("true", "1").replace("false", "0")),
        ("NA", CLEAN.replace("800,", "800,NA")),
        ("total", format!("{CLEAN}Total,,,27050,1257.375\n")),
        ("padding", CLEAN.replace(',', " , ")),
        ("pandas index", numbered(",")),
        ("untitled notes", each_line(CLEAN, |n, line| format!("{line},{}", ["", "seen"][n % 2]))),
        ("R row names", numbered("")),
        ("decimal commas", german),
        ("tabs", tabs.clone()),
    ];
    let encoded = [
        ("UTF-16", format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("Windows-1252", CLEAN.chars().map(|c| c as u8).collect()),
    ];
    for (name, bytes) in texts.map(|(name, text)| (name, text.into_bytes())).iter().chain(&encoded)
    {
        assert!(compare(bytes, "") == expected, "{name}");
    }
    let renamed = CLEAN.replace("solver", "Algorithm").replace("cost", "best value");
    assert!(compare(renamed, "--solver algorithm --cost 'best value'") == expected);
}

#[test]
fn doubtful_input_gets_a_message() {
    let cases: [(&str, &[&str]); 8] = [
        ("seed,solver,cost\n1,a,3,5\n2,a,4,5\n", &["line 2", "4 cells"]),
        ("solver;cost\na;1,234\nb;2,500\n", &["line 2", "1234 or 1.234"]),
        ("solver,cost\na,1,5\n", &["line 2", "3 cells"]),
        ("solver,cost,Cost\na,1,2\n", &["columns 2 and 3"]),
        ("solver,success\na,true\na,maybe\n", &["line 3", "`maybe`"]),
        ("solver,cost\na,1\n,2\n", &["line 3", "empty"]),
        ("solver,x,y\na,1,2\na,3,4\n", &["--metrics x,y"]),
        ("0.3,0.4\n0.5,0.6\n", &["no header", "--solvers"]),
    ];
    for (content, parts) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("in.csv", content);
        assert_has(&sandbox.exits(2, "compare in.csv --out out").stderr, parts);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_delimiter_at_the_end_of_each_row_shifts_nothing() {
    let (summary, _) = compare("seed;solver;cost\n1;a;3;\n2;a;5;\n", "");
    assert_eq!((summary[0]["solver"].as_str(), number(&summary[0], "cost")), ("a", 4.0));
}

#[test]
fn a_reading_that_may_surprise_is_pointed_out() {
    let cases = [
        ("solver,cost\ntabu,1\nTABU,2\n", "", "`TABU` and `tabu` count as two solvers"),
        ("solver,instance,cost\na,é,1\na,e\u{301},2\n", "", "count as two instances"),
        ("solver,Dataset,cost\na,x,1\nb,y,2\n", "", "give --instance Dataset"),
        ("solver,cost\na,1\na,inf\n", "--markdown", "1 infinite value"),
        ("solver,cost\na,1\na,2\n", "in.csv", "counts once"),
        ("run,a,b\n1,2,3\nMean,2,3\n", "--wide", "line 3 (`Mean`)"),
    ];
    for (content, arguments, warning) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("in.csv", content);
        assert_has(&sandbox.ok(&format!("compare in.csv {arguments}")).stderr, &[warning]);
    }
}

#[test]
fn wide_form_agrees_with_long_form() {
    let scores = |n: usize| (n * n + 20, n * n + n % 5);
    let wide = table("dataset,svm,knn", 10, |n| format!("d{n},{},{}", scores(n).0, scores(n).1));
    let rows = |n| format!("d{n},svm,{}\nd{n},knn,{}", scores(n).0, scores(n).1);
    let expected = compare(table("instance,solver,cost", 10, rows), "--maximize");
    assert_eq!(expected.1[0]["verdict"], "a");
    assert_eq!(compare(&wide, "--wide --maximize"), expected);
    let variants = [
        format!("Accuracy, March\n\n{wide}"),
        format!("{wide}Average,48.5,30.5\n"),
        each_line(&wide, |n, line| format!("{},{line}", if n == 0 { "remark" } else { "seen" })),
        table("svm,knn,graph", 10, |n| format!("{},{},d{n}", scores(n).0, scores(n).1)),
    ];
    for variant in variants {
        assert!(compare(&variant, "--wide --maximize") == expected, "{variant}");
    }
    assert_eq!(compare(&wide, "--wide --lower cost").1[0]["verdict"], "b");
    assert_eq!(compare(&wide, "--wide").1[0]["verdict"], "higher");
}

#[test]
fn only_a_margin_makes_solvers_equivalent() {
    let row = |n: usize| format!("{},{}", ["a", "b"][n % 2], n < 2000);
    let results = table("solver,success", 4000, row);
    let verdict = |flags| compare(&results, flags).1[0]["verdict"].clone();
    assert_eq!(verdict(""), "undecided");
    assert_eq!(verdict("--margin success=0.05"), "equivalent");
    assert_eq!(verdict("--margin success=0.01"), "undecided");
}

#[test]
fn a_baseline_is_in_every_comparison() {
    let results = table("solver,cost", 40, |n| format!("s{},{}", n % 4, n % 4 * 100 + n));
    assert_eq!(compare(&results, "").1.len(), 6);
    let (_, comparisons) = compare(&results, "--baseline s1");
    let found: Vec<_> =
        comparisons.iter().map(|row| ["a", "b", "verdict"].map(|key| row[key].as_str())).collect();
    assert_eq!(found, [["s0", "s1", "a"], ["s2", "s1", "b"], ["s3", "s1", "b"]]);

    let sandbox = Sandbox::new();
    sandbox.write("in.csv", results);
    assert_has(&sandbox.exits(2, "compare in.csv --baseline s9").stderr, &["`s9`"]);
}

#[test]
fn other_peoples_files_are_not_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", CLEAN);
    sandbox.write("out/summary.csv", "mine");
    sandbox.exits(2, "compare in.csv --out out");
    assert_eq!(sandbox.read("out/summary.csv"), "mine");
}
