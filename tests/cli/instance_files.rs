//! Files of the standard problems: what is read from them, and what is refused.

use std::io::Write;

use crate::support::{Sandbox, assert_has, distinct, number};

const EXACT: &str = "trials = 1\nsolver.kind = 'backtracking'";
const TRIANGLE: &str = "p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n";
/// `TRIANGLE`, as liblzma packs it.
const TRIANGLE_XZ: &[u8] = b"\xfd\x37\x7a\x58\x5a\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\
    \x16\x00\x00\x00\x74\x2f\xe5\xa3\xe0\x00\x1c\x00\x18\x5d\x00\x38\x08\x08\xa6\x83\xf4\x2e\
    \x47\x3c\xb6\x21\x3a\xe6\xac\x7d\x80\xf2\x4d\xef\x50\x70\xbd\xf0\x00\x00\x66\x3c\xc3\x83\
    \x27\x5b\x5b\x73\x00\x01\x34\x1d\x05\x2a\xaa\xf8\x1f\xb6\xf3\x7d\x01\x00\x00\x00\x00\x04\
    \x59\x5a";

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_weight_type_gives_the_length_worked_out_by_hand() {
    let (plane, space) = ("1 0 0\n2 1.5 2e0\n3 0 10.2", "1 0 0 0\n2 2 3 6\n3 350 0 0");
    let cases = [
        ("EUC_2D", plane, 3 + 8 + 10),
        ("CEIL_2D", plane, 3 + 9 + 11),
        ("MAN_2D", plane, 4 + 10 + 10),
        ("MAX_2D", plane, 2 + 8 + 10),
        ("ATT", plane, 1 + 3 + 4),
        ("EUC_3D", space, 7 + 348 + 350),
        ("MAN_3D", space, 11 + 357 + 350),
        ("MAX_3D", space, 6 + 348 + 350),
        ("XRAY1", space, 600 + 1200 + 1000),
        ("XRAY2", space, 522 + 960 + 800),
        // On the equator a degree is 111.3 km, and 0.30 is half of one.
        ("GEO", "1 0 0\n2 0 0.30\n3 0 -1", 56 + 167 + 112),
    ];
    let sandbox = Sandbox::new();
    for (kind, cities, _) in cases {
        let text = format!(
            "TYPE : TSP (a remark)\nDIMENSION:3\nEDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n{cities}"
        );
        sandbox.write(&format!("t/{kind}.tsp"), text);
    }
    sandbox.run(&format!("{EXACT}\nproblem = {{ kind = 'tsp', files = 't' }}"), "out");
    let rows = sandbox.rows("out/trials.csv");
    for (kind, _, length) in cases {
        let row = rows.iter().find(|row| row["instance"] == format!("t/{kind}.tsp")).unwrap();
        assert_eq!(number(row, "cost"), f64::from(length), "{kind}");
    }
}

#[test]
fn all_nine_layouts_give_one_matrix() {
    let layouts = [
        ("FULL_MATRIX", "9 1 2 3 1 9 4 5 2 4 9 6 3 5 6 1e30"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3\n4 5\n6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ];
    let sandbox = Sandbox::new();
    for (layout, numbers) in layouts {
        let head =
            format!("DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}");
        sandbox.write(
            &format!("{layout}.tsp"),
            format!("{head}\nEDGE_WEIGHT_SECTION\n{numbers}\n EOF\n"),
        );
    }
    let output =
        sandbox.run(&format!("{EXACT}\nproblem = {{ kind = 'tsp', files = '*.tsp' }}"), "out");
    assert_eq!(output.stderr.matches("is the same instance as FULL_MATRIX.tsp").count(), 8);
}

#[test]
fn a_folder_brings_plain_packed_and_binary_files_and_keeps_copies() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "g/a.col",
        "c\r\np edge 3 7\r\ne 1 2\r\ne 2 1\r\ne 2 3\r\ne 3 2\r\ne 1 3\r\ne 3 1\r\ne 2 2",
    );
    sandbox.write("g/b.col.gz", gzip(TRIANGLE.as_bytes()));
    sandbox.write("g/c.col.xz", TRIANGLE_XZ);
    sandbox.write("g/d.col.b", b"11\np edge 3 6\n\x00\x80\xc0");
    sandbox.write("g/e.col", "unwanted");
    sandbox.write("g/README", "not a graph");
    let problem = "problem = { kind = 'colouring', files = ['g', '!e.*'], colours = 2 }";
    let output = sandbox.run(&format!("{EXACT}\n{problem}"), "out");
    assert_has(&output.stderr, &["g/a.col has an edge from vertex 2 to itself"]);
    assert_eq!(output.stderr.matches("is the same instance as g/a.col").count(), 3);
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!((rows.len(), distinct(&rows, "status")), (4, vec!["unsolvable".to_owned()]));
    std::fs::remove_dir_all(sandbox.path("g")).unwrap();
    sandbox.ok("verify out");
}

#[test]
fn a_formula_may_have_every_quirk_of_satlib() {
    let sandbox = Sandbox::new();
    sandbox.write("a.cnf", "c x\np cnf 4  4 \nc y\n 1\t-2\n0 2 2 0\n3 -3 0\n-1 3 0\n%\n0\n");
    sandbox.write("b.cnf", "p cnf 2 2\n1 0\n0");
    sandbox.write("c.cnf", "p cnf 1 2\n1 0 -1 0");
    let solvers = "solver = [{ kind = 'backtracking' }, { kind = 'tabu' }, { kind = 'annealing' }]";
    sandbox
        .run(&format!("trials = 1\nproblem = {{ kind = 'sat', files = '.' }}\n{solvers}"), "out");
    let rows = sandbox.rows("out/trials.csv");
    let statuses: Vec<&str> = rows.iter().map(|row| row["status"].as_str()).collect();
    assert_eq!(statuses[..4], ["solved", "unsolvable", "unsolvable", "solved"]);
    assert_eq!(rows[0]["solution"], "1 2 3 -4");
    assert!([4, 5, 7, 8].iter().all(|&row| rows[row]["cost"] == "1"));
}

#[test]
fn a_bad_file_gets_its_line_and_its_cause() {
    let plane = |rest: &str| format!("DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\n{rest}");
    let cities = |lines: &str| plane(&format!("NODE_COORD_SECTION\n{lines}"));
    let listed =
        "EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n";
    let cases = [
        (
            "tsp",
            plane("FIXED_EDGES_SECTION\n1 2\n-1"),
            "line 3: FIXED_EDGES_SECTION is not supported",
        ),
        ("tsp", "TYPE: CVRP".into(), "line 1: TYPE `CVRP` is not supported"),
        ("tsp", "DIMENSION: 99999999999999999999".into(), "cities, and the limit is 200000"),
        (
            "tsp",
            format!("DIMENSION: 9000\n{listed}"),
            "line 4: it has 9000 cities with listed distances",
        ),
        (
            "tsp",
            format!("DIMENSION: 3\n{listed}0 1 2\n1 0"),
            "line 6: the matrix ends in row 2 of 3",
        ),
        (
            "tsp",
            format!("TYPE: TSP\nDIMENSION: 3\n{listed}0 1 2 3 0 4 5 6 0"),
            "write `TYPE: ATSP`",
        ),
        ("tsp", cities("1 0 0\n2 0 1\nEOF"), "line 6: the section ends after 2 of 3 cities"),
        ("tsp", cities("1 0 0\n2 0 1\n2 1 1"), "line 6: city 2 comes twice"),
        ("tsp", cities("1 0 0\n2 0 1\n3 1 1\n4 2 2"), "line 7: it has more numbers"),
        ("tsp", cities("1 0 nan"), "line 4: `nan` cannot be a coordinate"),
        ("qap", "2\n0 1\n1 0\n0 2".into(), "line 4: it ends in row 2 of the second matrix"),
        ("qap", "3 24\n0 1 2\n1 0 3\n2 3 0\n0 2 1\n2 0 4\n1 4".into(), "it ends in row 3"),
        ("qap", "2\n0 1.5".into(), "line 2: `1.5` cannot be an entry"),
        ("qap", "2 0 1 1 0 0 2 2 0\n7".into(), "line 2: `7` follows two matrices"),
        ("qap", "2 0 1e9 1e9 0 0 1e9 1e9 0".into(), "may pass the limit of 2^49"),
        ("qap", "100000".into(), "the limit is 1000"),
        ("sat", "p cnf 2 1\n1 3 0".into(), "line 2: `3` cannot be a literal"),
        ("sat", "p cnf 2 3\n1 2 0".into(), "line 2: it ends after 1 of 3 clauses"),
        ("sat", "p cnf 2 1\n1 0\n2 0".into(), "line 3: it has more than the 1 clauses"),
        ("sat", "p wcnf 2 1 9".into(), "(`wcnf`) are not supported"),
        ("sat", "p cnf 4000000000 1".into(), "the limit is 5000000"),
        ("sat", String::new(), "it has no header"),
        ("colouring", "p edge 2 1\ne 0 1".into(), "line 2: `0` cannot be a vertex"),
        ("colouring", "p edge 3 3\ne 1 2".into(), "announces 3 edges, but it lists 1"),
        ("colouring", "e 1 2".into(), "line 1: `e 1 2` is no header"),
        ("colouring", "11\np edge 9 1\n\0".into(), "9 vertices take 10"),
    ];
    let sandbox = Sandbox::new();
    let refuse = |kind: &str, content: &[u8], wanted: &str| {
        sandbox.write("bad", content);
        let colours = if kind == "colouring" { "colours = 2" } else { "" };
        sandbox.write(
            "e.toml",
            format!("{EXACT}\n[problem]\nkind = '{kind}'\nfiles = 'bad'\n{colours}"),
        );
        assert_has(&sandbox.exits(2, "plan e.toml").stderr, &["bad", wanted]);
    };
    cases.iter().for_each(|(kind, text, wanted)| refuse(kind, text.as_bytes(), wanted));
    refuse("sat", &gzip(b"p cnf 1 1\n1 0\n")[..18], "its gzip data is damaged");
    refuse("colouring", &TRIANGLE_XZ[..50], "its xz data is damaged");
    refuse("sat", &gzip(&[&[0; 257][..], b"ustar"].concat()), "it is not a text file");
}

#[test]
fn all_five_problems_give_the_same_bytes_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let cases = [
        ("kind = 'tsp', generate = ['clustered', 'asymmetric'], size = 20", "backtracking"),
        ("kind = 'qap', generate = 'grid', size = 9", "tabu"),
        ("kind = 'sat', generate = 'uniform', size = 30", "tabu"),
        ("kind = 'colouring', generate = 'uniform', size = 30, colours = 6", "tabu"),
        ("kind = 'bbob', function = [3, 21], dimension = 3", "cmaes"),
    ];
    for (number, (problem, third)) in cases.into_iter().enumerate() {
        let solvers =
            format!("[{{ kind = 'annealing' }}, {{ kind = 'ga' }}, {{ kind = '{third}' }}]");
        let head = "trials = 3\nbudget.evaluations = { per_size = 200 }";
        sandbox.write(
            "e.toml",
            format!("{head}\nproblem = {{ {problem}, instances = 2 }}\nsolver = {solvers}"),
        );
        sandbox.ok(&format!("run e.toml --out one{number} --threads 1"));
        sandbox.ok(&format!("run e.toml --out many{number} --threads 5"));
        sandbox.assert_same_results(&format!("one{number}"), &format!("many{number}"));
    }
}

#[test]
fn files_load_in_the_forms_that_other_collections_have() {
    let sandbox = Sandbox::new();
    sandbox.write("q.dat", "2 4\n0 1\n1 0\n0 2\n2 0\n");
    // The preamble's length counts the first byte of the matrix, and the header counts an edge twice.
    sandbox.write("g.col.b", b"12\np edge 3 4\n\x00\x80\xc0");
    let experiment = "trials = 1\nsolver.kind = 'backtracking'
        problem = [{ kind = 'qap', files = 'q.dat' }, { kind = 'colouring', files = 'g.col.b', colours = 2 }]";
    sandbox.run(experiment, "out");
    let rows = sandbox.rows("out/trials.csv");
    assert_eq!([&rows[0]["cost"], &rows[0]["gap"], &rows[1]["status"]], ["4", "0.0", "unsolvable"]);
}
