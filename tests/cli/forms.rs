//! `compare` finds out how a table is laid out, and says so. A "long" table has a row for each
//! trial, a "wide" one a column for each solver, and a "transposed" one a row for each solver.
//! `answers` and `answers_on` expect a question, and run each set of flags that it proposes.

use crate::reading::{answers, answers_on};
use crate::support::{Compared, Sandbox, assert_has, assert_numbers, distinct, row_with, table};

fn case(name: &str, flags: &str) -> Compared {
    Compared::file(std::fs::read(format!("tests/fixtures/cases/{name}.csv")).unwrap(), flags)
}

/// Returns the result of solver number `solver` on instance number `instance`.
fn value(solver: usize, instance: usize) -> String {
    format!("{}.5", 10 * instance + (solver + 1) * (instance % 3 + 1))
}

#[test]
fn the_output_says_how_the_file_was_read_right_after_the_conclusion() {
    let found = Compared::file("Note,AlgorithmName,data_set,Accuracy\nx,a,d,0.5\nx,b,d,0.75\n", "");
    let reading = "Read in.csv (2 rows) as a row for each trial:\n  solver    AlgorithmName\n  \
                   instance  data_set\n  metrics   Accuracy\n  not used  Note\n";
    let (_, after_conclusion) = found.stdout.split_once("\n\n").unwrap();
    assert!(after_conclusion.starts_with(reading), "{}", found.stdout);
    assert_eq!(found.solver("b")["rank"], "1");
}

#[test]
fn every_layout_of_one_table_gives_one_analysis() {
    let long = |n| format!("s{},i{},{}", n % 3, n / 3, value(n % 3, n / 3));
    let expected = Compared::file(table("solver,instance,cost", 24, long), "");
    assert_eq!(expected.comparisons[0]["verdict"], "a");
    let wide = |n| format!("i{n},{},{},{}", value(0, n), value(1, n), value(2, n));
    let row = |n| (0..8).fold(format!("s{n}"), |row, instance| row + "," + &value(n, instance));
    let names_last = |n| format!("{},{},{},i{n}", value(0, n), value(1, n), value(2, n));
    let transposed = |corner: &str| table(&format!("{corner},i0,i1,i2,i3,i4,i5,i6,i7"), 3, row);
    let spreads =
        table(",s0,s1,s2", 8, wide).replace(".5,", ".5(0.1),").replace(".5\n", ".5 ± 2\n");
    for (content, flags) in [
        (table("method,graph_name,cost", 24, long), ""),
        (table("METHODNAME,INSTANCEID,cost", 24, long), ""),
        (table("who,where,cost", 24, long), "--solver who"),
        (table("dataset,s0,s1,s2", 8, wide), ""),
        (table(",s0,s1,s2,Mean", 8, |n| wide(n) + ",7") + "Average_Rank,1,2,3,\nWins,8,0,0,\n", ""),
        (spreads, "--wide"),
        (table("s0,s1,s2,", 8, names_last) + "8,0,0,Wins\n", "--wide"),
        (transposed("solver"), ""),
        (transposed("algorithm"), "--wide"),
        (transposed("name"), "--transposed"),
    ] {
        Compared::file(content, &format!("{flags} --lower cost")).assert_same_as(&expected);
    }
}

#[test]
fn a_solver_may_have_the_name_of_a_metric() {
    let found =
        Compared::file("task,GD,Time-CNN,SGD,Adam\nx,1,2,3,4\ny,2,3,4,6\n", "--higher accuracy");
    assert_eq!(found.solvers(), ["GD", "Time-CNN", "SGD", "Adam"]);
    assert_numbers(found.solver("Adam"), &[("accuracy", 5.0), ("rank", 1.0)]);
}

#[test]
fn a_direction_that_nobody_has_given_is_pointed_out() {
    let results = "solver,accuracy,score\na,0.5,1\nb,0.75,2\n";
    assert_has(&Compared::file(results, "").stderr, &["higher or lower is better for score"]);
    assert_eq!(Compared::file(results, "--metrics accuracy").solver("b")["rank"], "1");
    assert!(!Compared::file(results, "--lower score").stderr.contains("Nothing says"));
}

#[test]
fn mean_ranks_over_instances_are_friedmans() {
    let sandbox = Sandbox::detailed();
    // 0.1 + 0.2 ties with 0.15 + 0.15, and only two solvers have `e`.
    let rows = "a,1,2,3\nb,2,1,3\nc,1,3,2\nd,0.1,0.15,4\nd,0.2,0.15,4\ne,9,1,\n";
    sandbox.write("in.csv", format!("dataset,x,y,z\n{rows}"));
    let sentence = "over the 4 instances that all solvers have: x 1.375, y 1.875, z 2.750.";
    assert_has(&sandbox.compare("in.csv --wide").stdout, &[sentence]);
    // scipy.stats.friedmanchisquare([1, 2, 1, 1], [2, 1, 3, 1], [3, 3, 2, 4])
    let expected = [("friedman_statistic", 62.0 / 15.0), ("friedman_p", 0.12660710278908355)];
    assert_numbers(&sandbox.rows("out/ranks.csv")[0], &expected);
}

#[test]
fn the_metrics_of_a_stacked_file_stay_apart() {
    for flags in ["", "--cost value --seed run", "--measure measure"] {
        let found = case("mixed-metrics", flags);
        assert_numbers(found.solver("a"), &[("trials", 8.0), ("error", 1.045), ("quality", 9.045)]);
        assert_eq!(row_with(&found.comparisons, &[("metric", "quality")])["verdict"], "b");
    }
    let unnumbered = Compared::file("method,what,x\na,loss,1\na,loss,3\na,f1,5\na,f1,9\n", "");
    assert_numbers(unnumbered.solver("a"), &[("trials", 2.0), ("loss", 2.0), ("f1", 7.0)]);
}

#[test]
fn instances_are_found_under_any_title() {
    let results = std::fs::read_to_string("tests/fixtures/cases/dataset-name.csv").unwrap();
    let asked = answers_on(results.replace("dataset_name", "corpus"), "");
    for found in [&Compared::file(&results, ""), &asked[0]] {
        assert_has(&found.comparisons[0]["design"], &["on these 2 instances"]);
        assert_numbers(found.solver("a"), &[("instances", 2.0)]);
    }
    let crossed = table("solver,corpus,cost", 10, |n| format!("s{},c{},{n}", n % 2, n / 2));
    assert_numbers(Compared::file(crossed, "").solver("s0"), &[("instances", 5.0)]);
    let pooled = Compared::file(results, "--ignore dataset_name");
    assert_numbers(pooled.solver("a"), &[("instances", 1.0)]);
}

#[test]
fn a_column_that_tells_repeated_seeds_apart_keeps_them_apart() {
    let results = |title: &str, levels: [&'static str; 4]| {
        let row = |n: usize| format!("s{},{},{},{n}", n % 2, levels[n % 4], n / 4);
        table(&format!("solver,{title},seed,cost"), 40, row)
    };
    let weeks = results("week", ["one", "one", "two", "two"]);
    let [as_instances, as_problems, as_settings] = &answers_on(&weeks, "--solver solver")[..]
    else {
        panic!("there are three readings")
    };
    assert_numbers(as_instances.solver("s0"), &[("instances", 2.0)]);
    assert_eq!(distinct(&as_problems.summary, "problem"), ["one", "two"]);
    assert_eq!(as_settings.solvers()[3], "s1[week=two]");
    assert_has(&Compared::file(&weeks, "--ignore week").stderr, &["line 2 and line 4"]);
    let swept = &answers_on(results("knob", ["1", "5", "2", "6"]), "")[0];
    assert_eq!(swept.solvers(), ["s0[knob=1]", "s1[knob=5]", "s0[knob=2]", "s1[knob=6]"]);

    let sandbox = Sandbox::new();
    sandbox.write("in.csv", results("epoch", ["1", "1", "2", "2"]));
    assert_has(&sandbox.exits(2, "compare in.csv").stderr, &["last row", "--problem epoch"]);
}

#[test]
fn further_measurements_and_notes_change_nothing() {
    let plain = |n: usize| format!("s{},{},{}", n % 2, n / 2, n * n % 17);
    let expected = Compared::file(table("solver,seed,cost", 60, plain), "");
    let row = |n| format!("{},{},node{},log{n}.txt,{n}", plain(n), n * n % 5, n * n / 7 % 3);
    let found = Compared::file(table("solver,seed,cost,depth,host,file,stamp", 60, row), "");
    found.assert_same_as(&expected);
    assert_has(&found.stdout, &["not used  depth, host, file, stamp"]);
}

#[test]
fn sources_that_disagree_on_a_trial_stay_apart() {
    let sandbox = Sandbox::new();
    for (week, shift) in [("one", 0), ("two", 5)] {
        let row = |n: usize| format!("t{n:016x},s{},{},{}", n % 2, n / 2, n + shift * (n % 2));
        sandbox.write(&format!("{week}/trials.csv"), table("trial,solver,seed,cost", 20, row));
    }
    let found = sandbox.compare("one/trials.csv two/trials.csv");
    assert_eq!(found.solvers(), ["s0", "s1 (one/trials.csv)", "s1 (two/trials.csv)"]);
    assert!(found.summary.iter().all(|row| row["trials"] == "10"));
    assert_has(&found.stderr, &["share 10 trials", "trialgrid diff one/trials.csv two/trials.csv"]);
}

#[test]
fn what_describes_an_instance_is_no_solver() {
    assert_eq!(case("wide-size-column", "--wide").solvers(), ["a", "b"]);
    assert_eq!(case("wide-size-column", "--solvers size,a,b").solvers(), ["size", "a", "b"]);
    // `exact` is constant on each instance, but tells none apart that the others do not.
    let row = |n: usize| {
        format!(
            "{},0.{},{},{},{}",
            100 << (n / 12),
            1 + n / 4 % 3,
            7 + n / 4,
            20 + n * n % 7,
            30 + n % 5
        )
    };
    let found = &answers_on(table("Alpha,Beta,exact,a,b", 24, row), "")[0];
    assert_eq!(found.solvers(), ["exact", "a", "b"]);
    assert_numbers(found.solver("a"), &[("instances", 6.0), ("trials", 24.0)]);
    let beside = |constant| table("k,a,b", 6, |n| format!("{constant},2{n},3{n}"));
    for constant in [0, 20] {
        assert_eq!(Compared::file(beside(constant), "--wide").solvers().len(), 3);
    }
    let trailing = table("a,b,k", 12, |n| format!("{}.5,{n}.25,{}", n * n % 7, 10 << (n / 4)));
    let scaling = table("workers,a,b", 6, |n| format!("{},{n}.5,{n}.25", 1 << n));
    for (content, flags) in [(beside(500), "--wide"), (trailing, ""), (scaling, "")] {
        assert_eq!(answers_on(content, flags)[0].solvers(), ["a", "b"]);
    }
}

#[test]
fn small_wide_files_are_read_as_they_are_meant() {
    assert_eq!(case("rows-are-solvers", "--wide").solvers().len(), 8);
    assert_eq!(case("rows-are-solvers", "--wide --instance solver").solvers(), ["p1", "p2", "p3"]);
    assert_eq!(case("numeric-solver-names", "--wide").solvers(), ["1", "5", "10"]);
    let found = case("header-skipped", "--wide");
    assert_numbers(found.solver("b"), &[("cost", 3.0)]);
    assert_has(&found.stderr, &["a mean and a spread in 4 cells"]);
}

#[test]
fn a_file_can_be_a_solver() {
    let sandbox = Sandbox::new();
    sandbox.write("r/A_1_accuracy.csv", "Resamples:,0,1,2\nx,0.5,0.75,1\ny,0,0.25,0.5\n");
    sandbox.write("r/A_1_logloss.csv", "Resamples:,0,1,2\nx,1,2,3\ny,4,5,6\n");
    sandbox.write("r/B_accuracy.csv", "Resamples:,0,1,2\nx,1,1,1\ny,0.5,0.5,0.5\n");
    sandbox.write("r/README.md", "notes");
    let found = sandbox.compare("r");
    let expected = [("trials", 6.0), ("accuracy", 0.5), ("logloss", 3.5), ("rank", 2.0)];
    assert_numbers(found.solver("A_1"), &expected);
    assert_has(&found.stderr, &["nothing is read from README.md"]);

    sandbox.write("a/results.csv", "seed,loss\n1,2\n2,4\n");
    sandbox.write("b/results.csv", "seed,loss\n1,2\n2,4\n");
    assert_eq!(sandbox.compare("a/results.csv b/results.csv").solvers(), ["a", "b"]);
}

#[test]
fn columns_can_be_repetitions() {
    let found = Compared::file("algorithm,function,run1,run2,run3\na,f,1,2,6\nb,f,4,5,\n", "");
    assert_numbers(found.solver("a"), &[("trials", 3.0), ("cost", 3.0), ("instances", 1.0)]);
    assert_numbers(found.solver("b"), &[("trials", 2.0), ("cost", 4.5)]);
}

#[test]
fn penalised_times_are_averaged_as_they_are() {
    let time = |solver: usize, n: usize| match n % (solver + 2) {
        0 => "600".to_owned(),
        _ => format!("{}.5", n * n / 8),
    };
    let header = (0..48).fold("solver".to_owned(), |all, n| format!("{all},i{n}.cnf"));
    let row = |solver| (0..48).fold(format!("s{solver}"), |row, n| row + "," + &time(solver, n));
    let found = Compared::file(table(&header, 2, row), "");
    assert_has(&found.stderr, &["40 values are exactly 600", "--limit 300"]);
    assert_eq!(found.comparisons[0]["scale"], "absolute");
}

#[test]
fn the_name_of_a_file_can_be_a_seed_or_an_instance() {
    let sandbox = Sandbox::new();
    for (solver, seed, loss) in [("ga", 1, 2), ("ga", 2, 4), ("de", 1, 5), ("de", 2, 9)] {
        sandbox.write(&format!("seeds/{solver}/run_seed{seed}.csv"), format!("loss\n{loss}\n"));
        sandbox
            .write(&format!("sets/{solver}{seed}.csv"), format!("solver,seed,loss\na,1,{loss}\n"));
    }
    let found = sandbox.compare("seeds");
    assert_numbers(found.solver("de"), &[("trials", 2.0), ("loss", 7.0)]);
    assert_has(&found.comparisons[0]["design"], &["paired by seed"]);
    assert_has(&sandbox.compare("sets").stderr, &["--each-file instance"]);
    let found = sandbox.compare("sets --each-file instance");
    assert_numbers(found.solver("a"), &[("instances", 4.0), ("loss", 5.0)]);
}

#[test]
fn the_settings_of_a_tracker_keep_their_roles() {
    let row = |n: usize| format!("m{},d{},{},0.{}5,0.{n}", n % 2, n / 2 % 2, n / 4 % 2, n / 8);
    let header = "params.model,params.dataset,params.seed,params.decay,metrics.accuracy";
    let found = Compared::file(table(header, 16, row), "");
    assert_numbers(found.solver("m1[params.decay=0.05]"), &[("trials", 4.0), ("instances", 2.0)]);
}

#[test]
fn a_solver_can_have_a_column_for_each_metric() {
    let found = Compared::file("set,a_f1,a_time,b_f1,b_time\nx,0.5,1,0.75,\ny,0.25,3,1,8\n", "");
    assert_numbers(found.solver("a"), &[("f1", 0.375), ("time", 2.0), ("rank", 2.0)]);
    assert_numbers(found.solver("b"), &[("f1", 0.875), ("time", 8.0)]);
}

#[test]
fn a_table_of_times_can_say_how_a_run_ended() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "instance,a,b\nx,4,TO\ny,>10,2\nz,memout,5\n");
    assert_has(&sandbox.exits(2, "compare in.csv").stderr, &["line 2", "--limit"]);
    let found = sandbox.compare("in.csv --limit 10");
    assert_numbers(found.solver("a"), &[("timeouts", 1.0), ("failed", 1.0)]);
    assert_numbers(&sandbox.rows("out/time_summary.csv")[1], &[("par2", 9.0)]);
}

#[test]
fn counts_beside_shares_are_no_solver() {
    let sandbox = Sandbox::new();
    sandbox.write("t_accuracy.csv", "dataset,Cases,a,b\nx,150,0.5,0.75\ny,98,0.25,0.5\n");
    for flags in ["", "--wide"] {
        let [found] = &answers(&sandbox, &format!("t_accuracy.csv {flags}"))[..] else {
            panic!("there is one reading")
        };
        assert_numbers(found.solver("b"), &[("accuracy", 0.625), ("rank", 1.0)]);
    }
}

#[test]
fn the_p_value_of_two_solvers_ranks_is_the_sign_tests() {
    let sandbox = Sandbox::new();
    let row = |n: usize| format!("d{n},1.5,{}.5", if n < 7 { n + 2 } else { 0 });
    sandbox.write("in.csv", table("dataset,a,b", 8, row));
    sandbox.compare("in.csv --solvers a,b");
    // Seven or eight of eight, for either solver.
    assert_numbers(&sandbox.rows("out/ranks.csv")[0], &[("friedman_p_adjusted", 18.0 / 256.0)]);
}

#[test]
fn what_lies_beside_the_solvers_folders_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("all/a/results.csv", "loss\n1\n");
    sandbox.write("all/b.parquet", "PAR1");
    assert_has(&sandbox.compare("all").stderr, &["nothing is read from b.parquet"]);
}
