//! `compare` and `diff` on the files of Google Benchmark, JMH, Go, pytest-benchmark and BenchExec.

use crate::reading::with_cases;
use crate::support::{Row, Sandbox, assert_has, assert_numbers, distinct, number, row_with};

/// The rows of a `diff` that must exit with `code`.
#[track_caller]
fn changes(sandbox: &Sandbox, code: i32, arguments: &str) -> Vec<Row> {
    sandbox.exits(code, &format!("diff {arguments} --csv changes.csv"));
    sandbox.rows("changes.csv")
}

/// The regression between two of the small files, whose names have `old` and `new` for the star.
#[track_caller]
fn regression(pattern: &str, solver: &str, metric: &str) -> Row {
    let [old, new] = ["old", "new"].map(|side| pattern.replace('*', side));
    let sandbox = with_cases(&[&old, &new]);
    changes(&sandbox, 0, &format!("{new} {old}"));
    let rows = changes(&sandbox, 1, &format!("{old} {new}"));
    row_with(&rows, &[("solver", solver), ("metric", metric), ("finding", "regression")]).clone()
}

#[test]
fn google_benchmark_is_read_in_one_unit_and_without_aggregates() {
    assert_numbers(
        &regression("unit-*.json", "BM_Pack", "real_time"),
        &[("old", 904.5), ("new", 2004.5)],
    );
    let expected = [("old", 104.5), ("new", 154.5), ("trials", 10.0)];
    assert_numbers(&regression("aggregates-*.json", "BM_Pack", "cpu_time"), &expected);
    let relative = number(&regression("suite-*.json", "BM_Pack", "real_time"), "relative");
    assert!((relative - 0.995).abs() < 5e-4, "{relative}");
}

#[test]
fn the_arguments_of_a_benchmark_are_problems() {
    let sandbox = Sandbox::new();
    let header = "name,iterations,real_time,cpu_time,time_unit,items_per_second,error_occurred";
    let rows = "A/8,9,1,1,us,5,\nA/8,9,3,3,us,7,\nA/8_mean,9,2,2,us,6,\nB/8,9,500,500,ns,9,
        A/64,9,4,4,ms,1,\nB/64,,,,,,true\nA_BigO,,7,7,N,,";
    sandbox.write("g.csv", format!("Running ./bench\n{header}\n{rows}\n"));
    let found = sandbox.compare("g.csv");
    let cell =
        |problem, solver| row_with(&found.summary, &[("problem", problem), ("solver", solver)]);
    assert_numbers(cell("arg1=8", "A"), &[("real_time", 2000.0), ("items_per_second", 6.0)]);
    assert_numbers(cell("arg1=64", "A"), &[("real_time", 4e6)]);
    assert_numbers(cell("arg1=64", "B"), &[("failed", 1.0)]);
    assert_eq!(found.summary.len(), 4);
}

#[test]
fn jmh_has_its_directions() {
    let sandbox = with_cases(&["jmh.csv", "jmh.json"]);
    let found = sandbox.compare("jmh.csv");
    assert_eq!(found.solver("demo.Copy.bulk")["winner"], "true");
    assert_has(&found.stderr, &["16 benchmarks without raw repetitions", "-rf json"]);
    let expected = [("ns/op", 10.225), ("trials", 10.0), ("rank", 1.0)];
    assert_numbers(sandbox.compare("jmh.json").solver("demo.Copy.bulk"), &expected);
    sandbox.write("slow.json", sandbox.read("jmh.json").replace("ns/op", "us/op"));
    assert_numbers(&changes(&sandbox, 1, "jmh.json slow.json")[0], &[("new", 10_225.0)]);
}

#[test]
fn summaries_give_the_t_test_of_their_raw_data() {
    let halved = regression("jmh-*.csv", "demo.Copy.bulk[size=1]", "ops/s");
    assert_numbers(&halved, &[("old", 1.8e6), ("relative", -0.5), ("trials", 20.0)]);

    // An odd and an even number of rounds. pytest-benchmark's stddev is that of the sample.
    let sandbox = Sandbox::new();
    for (name, times) in
        [("old", &[1.0, 1.1, 1.3, 1.0, 1.2][..]), ("new", &[3.0, 3.5, 3.1, 3.2, 3.9, 3.3])]
    {
        let (count, sum) = (times.len() as f64, times.iter().sum::<f64>());
        let squares: f64 =
            times.iter().map(|time| (time - sum / count) * (time - sum / count)).sum();
        let (mean, deviation) = (sum / count, (squares / (count - 1.0)).sqrt());
        let file = |stats: String| {
            format!(
                r#"{{"benchmarks": [{{"name": "t", "stats": {{"mean": {mean}, "rounds": {count}, {stats}}}}}]}}"#
            )
        };
        sandbox.write(&format!("{name}.json"), file(format!(r#""stddev": {deviation}"#)));
        sandbox.write(&format!("raw-{name}.json"), file(format!(r#""data": {times:?}"#)));
    }
    let raw = &changes(&sandbox, 1, "raw-old.json raw-new.json --by-mean seconds --margin 5%")[0];
    let figures = ["change_low", "change_high"].map(|column| (column, number(raw, column)));
    assert_numbers(&changes(&sandbox, 1, "old.json new.json --margin 5%")[0], &figures);
    assert_has(&sandbox.ok("compare old.json").stderr, &["Each mean counts as one result"]);
}

#[test]
fn go_benchmarks_are_shown_by_their_medians() {
    assert_numbers(&regression("go-*.txt", "Pack-4", "ns/op"), &[("old", 204.5), ("new", 304.5)]);
    let sandbox = Sandbox::new();
    let line = |name: &str, time: u32| {
        format!("BenchmarkSort/algo={name}/n=9-2 10 {time} ns/op 3 hits/op 8 swaps\n")
    };
    let lines = [1, 2, 90].map(|time| line("a", time) + &line("b", time + 1)).concat();
    sandbox.write("go.txt", format!("Unit hits/op better=higher\nBenchmarkSort\n{lines}PASS\n"));
    let rows = changes(&sandbox, 0, "go.txt go.txt");
    assert_eq!(distinct(&rows, "metric"), ["ns/op", "hits/op"]);
    assert_numbers(&rows[0], &[("old", 2.0)]);
    assert_eq!(sandbox.compare("go.txt --solver algo").solvers(), ["algo=a", "algo=b"]);
    assert_eq!(sandbox.compare("go.txt").solvers(), ["Sort[algo=a]", "Sort[algo=b]"]);
}

#[test]
fn a_benchmark_that_now_fails_does_not_pass() {
    let sandbox = with_cases(&["go-old.txt"]);
    let other = "pkg: demo/pack\nBenchmarkOther-4 10 5 ns/op\n";
    sandbox.write("old.txt", sandbox.read("go-old.txt") + other);
    for name in ["Pack", "Pack-4"] {
        sandbox.write("new.txt", format!("{other}--- FAIL: Benchmark{name}\n"));
        assert_has(&sandbox.exits(2, "diff old.txt new.txt").stderr, &["Pack-4 has failed"]);
        sandbox.ok("diff new.txt new.txt");
    }
}

#[test]
fn the_aggregates_of_google_benchmark_can_show_a_regression() {
    let sandbox = Sandbox::new();
    for (name, mean) in [("old.csv", 14), ("new.csv", 140)] {
        let rows = format!("A_mean,10,{mean},{mean},ns\nA_stddev,10,3,3,ns\n");
        sandbox.write(name, format!("name,iterations,real_time,cpu_time,time_unit\n{rows}"));
    }
    assert_numbers(
        &changes(&sandbox, 1, "old.csv new.csv")[0],
        &[("change", 126.0), ("trials", 10.0)],
    );
}

#[test]
fn several_files_of_benchmarks_are_rivals() {
    let found = with_cases(&["go-old.txt", "go-new.txt"]).compare("go-old.txt go-new.txt");
    assert_numbers(found.solver("go-old"), &[("ns/op", 204.5), ("rank", 1.0)]);
}

#[test]
fn pytest_benchmark_has_a_trial_for_each_round() {
    let found = with_cases(&["pytest-benchmark.json"]).compare("pytest-benchmark.json");
    assert_numbers(
        found.solver("test_dict"),
        &[("seconds", 0.001035), ("trials", 8.0), ("rank", 1.0)],
    );
    assert_numbers(found.solver("test_list"), &[("seconds", 0.003035)]);
}

#[test]
fn benchexec_has_a_solver_for_each_run_set() {
    let sandbox = with_cases(&["benchexec.csv"]);
    sandbox.compare("benchexec.csv --limit 60");
    let times = sandbox.rows("out/time_summary.csv");
    assert_numbers(row_with(&times, &[("solver", "Ant 1.0")]), &[("solved", 8.0), ("par2", 5.5)]);
    assert_numbers(row_with(&times, &[("solver", "Bee 2.0")]), &[("solved", 6.0), ("par2", 40.5)]);

    let table = "tool,,T,T,T,T\nrun set,,a,a,b,b\nc/,,status,cputime (ms),status,cputime (ms)
x.yml,true,true,500,false(unreach-call),1\ny.yml,false,unknown,7,OUT OF MEMORY,2\nz.yml,TRUE,TRUE,1500,,\n";
    sandbox.write("checked.csv", table.replace(',', "\t"));
    let found = sandbox.compare("checked.csv --limit 2");
    assert_numbers(found.solver("T a"), &[("successes", 2.0), ("trials", 3.0)]);
    assert_numbers(found.solver("T b"), &[("failed", 2.0), ("trials", 2.0)]);
    assert_numbers(&sandbox.rows("out/time_summary.csv")[0], &[("par2", 2.0)]);

    // A run set is matched across versions of its tool, and a task's name may hold its verdict.
    let tasks = |answer: &str| {
        (0..9).map(|n| format!("t{n}_true-reach.c,true,1,{answer},1\n")).collect::<String>()
    };
    for (name, version, answer) in [("old", 1, "true"), ("new", 2, "false(reach)")] {
        let header = format!(
            "tool,A 1,A 1,B {version},B {version}\nrun set,a,a,b,b\n,status,cputime,status,cputime\n"
        );
        sandbox.write(name, (header + &tasks(answer)).replace(',', "\t"));
    }
    let rows = changes(&sandbox, 1, "old new");
    assert_numbers(row_with(&rows, &[("solver", "B b"), ("metric", "failed")]), &[("new", 1.0)]);
}

#[test]
fn the_table_of_a_diff_replaces_no_other_file() {
    let sandbox = with_cases(&["jmh.csv"]);
    assert_has(&sandbox.exits(2, "diff jmh.csv jmh.csv --csv jmh.csv").stderr, &["did not write"]);
    assert!(sandbox.read("jmh.csv").starts_with("\"Benchmark\""));
}
