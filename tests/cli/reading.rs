//! `compare` names a winner only where its reading of a file is certain, and otherwise asks.
//! A question is an error with exit code 2 that proposes flags for each likely reading. Many
//! tables here have titles in other languages, so that `compare` cannot know them.

use std::io::Write;

use crate::support::{Compared, Sandbox, assert_has, assert_numbers, distinct, row_with, table};

/// Returns a sandbox with these files of tests/fixtures/reading.
pub fn with_cases(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.write(name, std::fs::read(format!("tests/fixtures/reading/{name}")).unwrap());
    }
    sandbox
}

/// Asserts that `compare` asks a question, and returns its result under each proposed set of flags.
#[track_caller]
pub fn answers(sandbox: &Sandbox, arguments: &str) -> Vec<Compared> {
    let question = sandbox.exits(2, &format!("compare {arguments}"));
    assert_eq!(question.stdout, "");
    assert_has(&question.stderr, &["No solver is ranked"]);
    let proposals = question.stderr.lines().filter(|line| line.starts_with("  --"));
    proposals.map(|flags| sandbox.compare(&format!("{arguments} {flags}"))).collect()
}

/// Like [`answers`], for a file `in.csv` with this content.
#[track_caller]
pub fn answers_on(content: impl AsRef<[u8]>, flags: &str) -> Vec<Compared> {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", content);
    answers(&sandbox, &format!("in.csv {flags}"))
}

fn answers_on_case(name: &str) -> Vec<Compared> {
    answers(&with_cases(&[name]), name)
}

fn case(name: &str, flags: &str) -> Compared {
    with_cases(&[name]).compare(&format!("{name} {flags}"))
}

#[test]
fn repeated_names_under_an_unknown_title_are_proposed_as_the_solvers() {
    let [found] = &answers_on_case("foreign-long.csv")[..] else { panic!("one reading is likely") };
    assert_numbers(found.solver("recozimento"), &[("Distância", 1619.1), ("instances", 10.0)]);
    // Nothing says which distance is better, but a unit shows what a time is.
    assert_eq!(distinct(&found.comparisons, "verdict"), ["lower", "a"]);

    let row =
        |n: usize| format!("{}.txt,{},{n}.5", ["a", "b"][n % 2], ["ga", "sa", "ts", "de"][n / 2]);
    let found = answers_on(table("Fichier,Méthode,Coût", 8, row), "");
    assert!(
        !found.is_empty() && found.iter().all(|reading| reading.solvers()[0].starts_with("ga"))
    );
}

#[test]
fn only_columns_of_one_kind_are_proposed_as_rivals() {
    let found = answers_on_case("foreign-metric-solver.csv");
    let solvers: Vec<_> = found.iter().map(Compared::solvers).collect();
    assert_eq!(solvers, [["lucro_guloso", "lucro_tabu"], ["tempo_guloso_ms", "tempo_tabu_ms"]]);

    let found = answers_on_case("parameters-as-solvers.csv");
    assert_numbers(found[0].solver("mae_tree"), &[("instances", 8.0), ("rank", 1.0)]);
    assert!(found.iter().all(|reading| reading.solvers() == ["mae_tree", "mae_line"]));

    let units = table("instance,a (s),b (ms)", 8, |n| format!("i{n},1.{n},2.{n}"));
    assert!(answers_on(units, "").iter().all(|found| !found.solvers().contains(&"a (s)".into())));
}

#[test]
fn a_parameter_or_a_time_stamp_is_no_metric() {
    let found = answers_on_case("hand-made-tuning-log.csv");
    assert_numbers(
        found[0].solver("solver[Steps=250,ListSize=9,ErrorTolerance=0.002]"),
        &[("Value", 64.2)],
    );
    assert!(found.iter().all(|reading| !reading.summary[0].contains_key("ErrorTolerance")));

    let found = case("mlflow-no-model.csv", "");
    assert_numbers(found.solver("mlflow-no-model[alpha=0.1]"), &[("rmse", 1.006), ("rank", 1.0)]);

    let stamped = table("solver,time,loss", 12, |n| format!("s{},17000{n:05},{n}.5", n / 6));
    assert_has(&Compared::file(stamped, "").stdout, &["not used  time"]);
}

#[test]
fn named_runs_are_not_pooled_into_one_solver() {
    let runs = "Name,dataset,seed,test_acc\nsmall,mnist,1,0.5\nlarge,mnist,1,0.9\n";
    assert_eq!(answers_on(runs, "")[0].solvers(), ["small", "large"]);
}

#[test]
fn comments_above_unknown_titles_are_skipped() {
    let content = "# machine : a, b\n# date : today\nVerfahren;x\na;1\na;2\nb;3\nb;4\n";
    assert_numbers(answers_on(content, "")[0].solver("b"), &[("x", 3.5)]);
}

#[test]
fn the_points_of_a_chart_are_no_trials() {
    assert!(answers_on_case("wandb-chart.csv").is_empty());
    let log = |loss: fn(usize) -> usize| {
        table("solver,iteration,loss", 40, |n| format!("s{},{},{}", n % 2, n / 2, loss(n)))
    };
    assert_eq!(answers_on(log(|n| 100 - n), "").len(), 1);
    assert_numbers(Compared::file(log(|n| n * n % 17), "").solver("s0"), &[("trials", 20.0)]);
}

#[test]
fn a_few_repeated_names_are_never_dropped() {
    let row = |n: usize| format!("s{},{},{},{n}", n % 2, n / 2, ["gelöst", "Abbruch"][n % 7 / 5]);
    assert_eq!(answers_on(table("solver,seed,Ende,loss", 30, row), "").len(), 1);
    let models =
        table("dataset,Modelo,x,y", 60, |n| format!("d{},m{},0.{n}1,0.{n}3", n % 4, n / 4));
    assert_eq!(answers_on(models, "")[0].solvers().len(), 15);
    let in_english = table("solver,seed,Ende,loss", 30, row).replace("gelöst", "OK");
    let found = Compared::file(in_english.replace("Abbruch", "crash"), "");
    assert_numbers(found.solver("s0"), &[("failed", 4.0)]);
}

#[test]
fn a_timeout_in_any_column_of_a_solver_ends_its_trial() {
    let sandbox = with_cases(&["timeouts-wide.csv"]);
    assert_has(&sandbox.exits(2, "compare timeouts-wide.csv").stderr, &["line 11", "--limit"]);
    for limit in [100, 500] {
        sandbox.compare(&format!("timeouts-wide.csv --limit {limit}"));
        let times = sandbox.rows("out/time_summary.csv");
        assert_numbers(row_with(&times, &[("solver", "fifo")]), &[("solved", 12.0)]);
        assert_numbers(row_with(&times, &[("solver", "lifo")]), &[("solved", 9.0)]);
    }
}

#[test]
fn rows_above_the_header_are_read_or_refused() {
    assert_numbers(case("header-in-middle.csv", "").solver("ant"), &[("score", 6.5)]);
    let far = table("a,1,2", 99, |n| format!("a,{},2", n + 2)) + "solver,seed,cost\nb,1,3\n";
    assert_numbers(Compared::file(&far, "").solver("a"), &[("trials", 100.0)]);
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "Results\na,1,2\nsolver,seed,cost\nb,1,3\n");
    assert_has(&sandbox.exits(2, "compare in.csv").stderr, &["header on line 3"]);
}

#[test]
fn a_wrong_answer_has_failed_and_an_unknown_status_is_an_error() {
    assert_numbers(case("wrongsat.csv", "").solver("bee"), &[("successes", 4.0), ("failed", 1.0)]);
    let sandbox = with_cases(&["wrongsat.csv"]);
    sandbox.write("odd.csv", sandbox.read("wrongsat.csv").replace("WRONGSAT", "PERHAPS"));
    assert_has(&sandbox.exits(2, "compare odd.csv").stderr, &["line 11", "`PERHAPS`"]);
}

#[test]
fn a_time_may_have_a_unit() {
    for flags in ["", "--solver Verfahren", "--transposed"] {
        let expected = [("seconds", 0.0113), ("trials", 5.0), ("rank", 1.0)];
        assert_numbers(case("units.csv", flags).solver("Zeiger"), &expected);
    }
    assert_numbers(case("durations.xlsx", "").solver("A"), &[("time", 13.5), ("rank", 1.0)]);
    let mixed = "solver,Dauer\na,900 ms\na,1.5s\nb,1 min\n";
    assert_numbers(Compared::file(mixed, "").solver("a"), &[("Dauer", 1.2), ("rank", 1.0)]);
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", mixed.replace("1.5s", "1500"));
    assert_has(&sandbox.exits(2, "compare in.csv").stderr, &["only some times"]);
}

#[test]
fn a_row_of_means_is_found_in_any_language() {
    let rows = "Karte,a,b\nx,1.0,2.5\ny,3.0,2.0\nz,8.0,9.5\nw,2.5,7.0\n";
    let found = Compared::file(format!("{rows}Média,3.63,5.25\n"), "");
    assert_numbers(found.solver("a"), &[("instances", 4.0), ("cost", 3.625)]);
    assert_numbers(
        answers_on(format!("{rows}v,3.7,5.25\n"), "")[0].solver("a"),
        &[("instances", 5.0)],
    );
}

#[test]
fn only_a_summary_at_the_end_shows_that_the_columns_are_solvers() {
    let results = |names: [&'static str; 6]| {
        table("Verfahren,a,b", 6, |n| format!("{},1{n}.5,2{n}.25", names[n]))
    };
    let found = answers_on(results(["knn", "tree", "mean", "ratio", "line", "mode"]), "");
    assert_eq!(found[0].solvers(), ["a", "b"]);
    assert!(found[1].solvers().contains(&"knn".into()));
    let found = Compared::file(results(["w", "x", "y", "z", "Mean", "Max"]), "");
    assert_numbers(found.solver("a"), &[("instances", 4.0)]);
}

#[test]
fn titles_that_all_name_a_time_or_a_memory_may_be_phases() {
    let results = |metric: &str| {
        let header = format!("instance,build_{metric},query_{metric}");
        table(&header, 8, |n| format!("i{n},1{n}.5,2{n}.25"))
    };
    for metric in ["time", "memory", "ms"] {
        let [as_solvers, as_metrics] = &answers_on(results(metric), "")[..] else {
            panic!("there are two readings")
        };
        assert_eq!(as_solvers.solvers(), [format!("build_{metric}"), format!("query_{metric}")]);
        assert_eq!(as_metrics.solvers(), ["in"]);
    }
    for (content, flags) in [
        (results("time"), "--wide"),
        (results("time"), "--limit 100"),
        (results("time"), "--lower time"),
        (results("time"), "--baseline build_time"),
        (results("time") + "Mean,14,23.75\n", ""),
        (results("accuracy"), ""),
    ] {
        assert_eq!(Compared::file(content, flags).solvers().len(), 2);
    }
}

#[test]
fn whole_numbers_that_repeat_evenly_may_describe_the_instances() {
    let row = |n: usize| {
        format!("i{n},{},{},{}", [10, 20, 50, 100][n % 4], 60 + n * n % 7, 70 + n * n % 11)
    };
    let results = table("instance,taille,a,b", 40, row);
    for flags in ["", "--wide", "--lower length"] {
        let found = answers_on(&results, flags);
        assert_eq!(found[0].solvers(), ["a", "b"]);
        assert_eq!(found[found.len() - 1].solvers(), ["taille", "a", "b"]);
    }
}

#[test]
fn formulas_that_were_never_calculated_are_refused() {
    let refusal = with_cases(&["uncalculated.xlsx"]).exits(2, "compare uncalculated.xlsx");
    assert_has(&refusal.stderr, &["row 10, column 3", "never calculated"]);
}

#[test]
fn a_title_is_not_taken_for_the_start_of_another_format() {
    assert_eq!(case("par10-first.csv", "").solver("ant")["winner"], "true");
}

#[test]
fn a_halving_search_is_ranked_by_its_last_round() {
    let found = case("sklearn-halving.csv", "");
    assert_eq!(found.summary.len(), 2);
    assert_eq!(found.solver("model[max_depth=1,min_samples_leaf=1]")["rank"], "1");
    let by_depth = case("sklearn-halving.csv", "--problem param_max_depth");
    assert_eq!(by_depth.summary.len(), 2);
    let rounds = case("sklearn-halving.csv", "--problem iter");
    assert_eq!(
        rounds.summary.len(),
        with_cases(&["sklearn-halving.csv"]).rows("sklearn-halving.csv").len()
    );
}

#[test]
fn hyperfine_may_have_other_exit_codes() {
    let sandbox = with_cases(&["hyperfine-exit-10.json"]);
    let refusal = sandbox.exits(2, "compare hyperfine-exit-10.json");
    assert_has(&refusal.stderr, &["exit code other than 0", "--exit-codes 10"]);
    sandbox.compare("hyperfine-exit-10.json --exit-codes 10");
    let expected = [("solved", 8.0), ("mean_wall_seconds", 0.0053108435)];
    assert_numbers(&sandbox.rows("out/time_summary.csv")[0], &expected);
}

#[test]
fn an_encoding_other_than_utf_8_is_named() {
    let damaged = ["solver,cost\nMüller,1\n".as_bytes(), b"M\xfcller,2\n"].concat();
    assert_has(&Compared::file(damaged, "").stderr, &["is not UTF-8, and is read as"]);
    let (russian, ..) =
        encoding_rs::WINDOWS_1251.encode("solver,cost\nотжиг,1\nперебор с возвратом,2\n");
    let found = Compared::file(russian, "");
    assert_eq!(found.solvers(), ["отжиг", "перебор с возвратом"]);
    assert_has(&found.stderr, &["windows-1251"]);
    assert!(!Compared::file("solver,cost\nMüller,1\n", "").stderr.contains("UTF-8"));
}

#[test]
fn too_many_rows_are_refused_before_they_are_read() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    // Reading would stop at the second line, with another message.
    packed.write_all(format!("solver,cost\n{}", "a\n".repeat(10_000_001)).as_bytes()).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("in.gz", packed.finish().unwrap());
    assert_has(&sandbox.exits(2, "compare in.gz").stderr, &["limit of 10,000,000 rows"]);
}
