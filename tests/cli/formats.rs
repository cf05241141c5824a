//! `compare` on formats other than CSV.

use std::io::Write;

use crate::support::{Compared, Sandbox, assert_has, assert_numbers, row_with};

const CSV: &str = r#"solver,seed,success,cost
tabu,1,true,0.5
tabu,2,false,1234.25
tabu,3,true,
"a, ""b""",1,false,7
"a, ""b""",2,true,-2.125
"#;
const RECORDS: [&str; 5] = [
    r#"{"solver": "tabu", "seed": 1, "success": true, "cost": 0.5}"#,
    r#"{"cost": 1234.25, "seed": 2, "success": false, "solver": "t\u0061bu"}"#,
    r#"{"solver": "tabu", "seed": 3, "success": true, "cost": null}"#,
    r#"{"solver": "a, \"b\"", "seed": 1, "success": false, "cost": 7, "log": [1, 2]}"#,
    r#"{"solver": "a, \"b\"", "seed": 2, "success": true, "cost": -2.125}"#,
];
const WORKBOOK: &[u8] = include_bytes!("../fixtures/results.xlsx");

#[track_caller]
fn refusal(content: impl AsRef<[u8]>, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("in", content);
    sandbox.exits(2, &format!("compare in {flags}")).stderr
}

#[test]
fn every_format_gives_the_analysis_of_the_csv_file() {
    let expected = Compared::file(CSV, "");
    assert_numbers(expected.solver("tabu"), &[("cost", 617.375), ("successes", 2.0)]);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(CSV.as_bytes()).unwrap();
    let arff = "% runs\n@RELATION r\n@ATTRIBUTE solver STRING\n@attribute 'seed' NUMERIC
        @ATTRIBUTE success {true, false}\n@ATTRIBUTE\tcost NUMERIC\n\n@DATA\ntabu,1,true,0.5\n% note
        'tabu', 2, false, 1234.25\ntabu,3,true,?\n'a, \"b\"',1,false,7\n\"a, \\\"b\\\"\",2,true,-2.125";
    let columns = r#"{"solver": ["tabu", "tabu", "tabu", "a, \"b\"", "a, \"b\""], "seed": [1, 2, 3, 1, 2],
        "success": [true, false, true, false, true], "cost": [0.5, 1234.25, null, 7, -2.125]}"#;
    let split = r#"{"columns": ["solver", "seed", "success", "cost"], "index": [0, 1, 2, 3, 4], "data": [
        ["tabu", 1, true, 0.5], ["tabu", 2, false, 1234.25], ["tabu", 3, true, null],
        ["a, \"b\"", 1, false, 7], ["a, \"b\"", 2, true, -2.125]]}"#;
    let markdown =
        "| solver | seed | success | cost |\n|:--|--:|---|---|\n| tabu | 1 | true | 0.5 |
        | tabu | 2 | false | 1234.25 |\n| tabu | 3 | true | |\n| a, \"b\" | 1 | false | 7 |
        | a, \"b\" | 2 | true | -2.125 |";
    let contents: [Vec<u8>; 9] = [
        split.into(),
        RECORDS.join("\r\n\n").into(),
        format!("[{}]", RECORDS.join(",\n")).into(),
        format!("{{\"date\": 5,\n\"runs\": [{}]}}", RECORDS.join(",")).into(),
        columns.into(),
        arff.into(),
        markdown.into(),
        packed.finish().unwrap(),
        WORKBOOK.into(),
    ];
    for content in contents {
        Compared::file(content, "").assert_same_as(&expected);
    }
}

#[test]
fn spaces_part_cells_as_r_writes_them() {
    let spaced = "\"solver\" \"cost\"\n\"1\" \"a b\" 1.5\n\"2\" \"c\"  2\n";
    Compared::file(spaced, "").assert_same_as(&Compared::file("solver,cost\na b,1.5\nc,2\n", ""));
}

#[test]
fn inner_objects_become_columns() {
    let record = |loss| {
        format!("{{\"config\": {{\"x\": 1}}, \"model\": \"a\", \"test\": {{\"loss\": {loss}}}}}\n")
    };
    let found = Compared::file(record(1) + &record(2), "");
    assert_numbers(found.solver("a"), &[("test.loss", 1.5)]);
    assert_has(&found.stdout, &["(JSON Lines, 2 rows)", "not used  config.x"]);
}

#[test]
fn an_error_names_the_place_in_the_users_own_file() {
    let lines = format!("{}\n\n{}", RECORDS[0], RECORDS[4].replace("-2.125", "\"many\""));
    assert_has(&refusal(lines, ""), &["line 3, column `cost` has `many`"]);
    assert_has(&refusal(format!("{}\n{{\"solver\": ", RECORDS[0]), ""), &["line 2: EOF"]);
    let arff =
        "@relation r\n@attribute solver string\n@attribute cost real\n@data\n% c\na,1\nb,x\n";
    assert_has(&refusal(arff, ""), &["line 7, column `cost` has `x`"]);
    assert_has(&refusal("solver,cost\na,1\n\n\nb,x\n", ""), &["line 5, column `cost` has `x`"]);
    assert_has(&refusal(",a,b\nx,one,two\ny,3,4\n", "--wide"), &["line 2, column `a` has `one`"]);
    assert_has(&refusal(WORKBOOK, "--sheet Broken"), &["row 4, column `cost` has `#DIV/0!`"]);
}

#[test]
fn a_merged_name_holds_for_all_its_rows() {
    let expected = Compared::file("solver,instance,cost\na,i,1\na,i,2\na,j,3\nb,i,4\nb,j,5\n", "");
    Compared::file(WORKBOOK, "--sheet Merged").assert_same_as(&expected);
}

#[test]
fn the_other_sheets_of_a_workbook_are_named() {
    assert_has(
        &Compared::file(WORKBOOK, "").stderr,
        &["only the sheet `Runs`", "--sheet Broken or"],
    );
    assert_has(&refusal(WORKBOOK, "--sheet Run"), &["did you mean `Runs`"]);
}

#[test]
fn a_format_that_is_not_read_is_refused() {
    let cases: [(&[u8], &str); 4] = [
        (b"PAR1\x15\0\x15\x10", "is not a text file"),
        (b"PK\x03\x04\0\0data.csv", "unpack it"),
        (b"<?xml version='1.0'?>\n<result a='1,2'/>", "XML"),
        (b"{\"a\": {\"b\": [1]}}", "JSON of a shape that is not read"),
    ];
    for (content, format) in cases {
        assert_has(&refusal(content, ""), &[format]);
    }
}

#[test]
fn aslib_runs_are_censored_times() {
    let sandbox = Sandbox::detailed();
    sandbox.write("scenario/cv.arff", "@relation cv\n");
    sandbox.write(
        "scenario/algorithm_runs.arff",
        "@RELATION ALGORITHM_RUNS\n@ATTRIBUTE instance_id STRING\n@ATTRIBUTE repetition NUMERIC
        @ATTRIBUTE algorithm STRING\n@ATTRIBUTE PAR10 NUMERIC\n@ATTRIBUTE runstatus {ok, timeout}\n@DATA
        i,1,a,2,ok\nj,1,a,100,timeout\nk,1,a,1,memout\ni,1,b,3,ok\nj,1,b,4,ok\nk,1,b,0,not_applicable",
    );
    sandbox.compare("scenario --limit 10");
    let times = sandbox.rows("out/time_summary.csv");
    let expected = [("solved", 1.0), ("par2", 14.0), ("virtual_best_par2", 26.0 / 3.0)];
    assert_numbers(row_with(&times, &[("solver", "a")]), &expected);
    // The timeout's PAR10 shows the limit, and it has taken no longer than that.
    for flags in ["", "--lower PAR10", "--seconds PAR10"] {
        let found = sandbox.compare(&format!("scenario {flags}"));
        assert_has(&found.stdout, &["so the limit is 10", "PAR2 of seconds", "4.33 s"]);
        let expected = [("par2", 14.0), ("par10", 202.0 / 3.0)];
        assert_numbers(&sandbox.rows("out/time_summary.csv")[0], &expected);
    }
}
