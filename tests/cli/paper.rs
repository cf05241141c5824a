//! Tests the files that `--paper` and `--latex` write, by running the program in a temporary
//! directory (a `Sandbox`). These tests only read the LaTeX; scripts/check_paper.py compiles it.

use crate::support::{Sandbox, assert_has};

/// Two problems, and solvers whose names need escaping or cannot be printed.
const EXPERIMENT: &str = r#"trials = 6
budget.evaluations = 2_000
problem = { kind = "tsp", generate = "uniform", size = [20, 30], instances = 3 }
[[solver]]
kind = "annealing"
display = "β-SA ≤{neighbours}"
neighbours = [5, 8]
[[solver]]
name = "50% of $x_1 中"
kind = "ga"
"#;

/// Runs `EXPERIMENT`, with its results in `out` and the paper's files in `paper`.
fn exported() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", EXPERIMENT);
    assert_has(&sandbox.ok("run e.toml --out out --paper paper").stderr, &["cannot print 中"]);
    sandbox
}

/// The names of the files in `paper` that have this `ending`, without it.
fn names(sandbox: &Sandbox, ending: &str) -> Vec<String> {
    let entries = sandbox.path("paper").read_dir().unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter_map(|name| Some(name.strip_suffix(ending)?.to_owned())).collect()
}

#[test]
fn each_table_and_figure_has_its_files_and_its_display_names() {
    let sandbox = exported();
    let table = sandbox.read("paper/table-across-cost-on-each-problem.tex");
    let parts =
        ["\\toprule", "\\caption{", "\\label{tab:across-cost-on-each-problem}", "\\textbf{"];
    assert_has(&table, &parts);
    assert_has(&table, &["$\\beta$-SA $\\leq$5", "50\\% of \\$x\\_1 (U+4E2D)", "mean rank"]);
    let setup = sandbox.read("paper/setup.tex");
    assert_has(
        &setup,
        &["(size 20 and 30) with 3 instances each", "6 trials", "2,000 evaluations", "Holm"],
    );
    assert!(names(&sandbox, ".pdf").len() >= 8);
    for stem in names(&sandbox, ".tex").into_iter().filter(|stem| stem != "setup") {
        assert!(sandbox.read(&format!("paper/{stem}.tex")).is_ascii(), "{stem}");
        assert!(!sandbox.rows(&format!("paper/{stem}.csv")).is_empty(), "{stem}");
        assert_eq!(sandbox.path(&format!("paper/{stem}.pdf")).exists(), stem.starts_with("figure"));
        assert_has(&sandbox.read("paper/preview.ltx"), &[&format!("\\input{{{stem}}}")]);
    }
    // The results keep their labels, and a new display name reruns nothing.
    assert!(!sandbox.read("out/summary.csv").contains('β'));
    assert_has(
        &sandbox.run(&EXPERIMENT.replace("β-SA ≤{neighbours}", "SA"), "out").stderr,
        &["0 to run"],
    );
    sandbox.ok("export out --paper paper");
    assert_has(&sandbox.read("paper/setup.tex"), &["SA{[}neighbours=5{]}"]);
}

#[test]
fn an_export_keeps_edited_and_foreign_files() {
    let sandbox = exported();
    sandbox.write("paper/setup.tex", "edited");
    sandbox.write("paper/main.tex", "mine");
    sandbox.write("paper/table-tsp-size-30-ranking.tex", "edited too");
    sandbox.run(&EXPERIMENT.replace("[20, 30]", "[20]"), "out");
    assert_has(&sandbox.ok("export out --paper paper").stderr, &["setup.tex.1.bak"]);
    let kept = ["setup.tex.1.bak", "main.tex", "table-tsp-size-30-ranking.tex"];
    assert_eq!(
        kept.map(|name| sandbox.read(&format!("paper/{name}"))),
        ["edited", "mine", "edited too"]
    );
    assert!(!sandbox.path("paper/table-tsp-size-30-comparisons.tex").exists());

    sandbox.write("theirs/setup.tex", "mine");
    assert_has(&sandbox.exits(2, "export out --paper theirs").stderr, &["did not write"]);
    assert_eq!(sandbox.path("theirs").read_dir().unwrap().count(), 1);
    assert_has(&sandbox.exits(2, "export out --paper e.toml").stderr, &["is a file"]);
    assert_has(&sandbox.exits(2, "export out --paper out").stderr, &["is a results directory"]);
}

#[test]
fn latex_has_the_layout_of_a_paper_and_replaces_only_its_own_tables() {
    let sandbox = exported();
    let users_table = "\\begin{table}\n\\centering\n";
    sandbox.write("t.tex", users_table);
    for _ in 0..2 {
        sandbox.ok("export out --latex t.tex");
    }
    assert_eq!(sandbox.read("t.tex.1.bak"), users_table);
    assert!(!sandbox.path("t.tex.2.bak").exists());
    let latex = sandbox.read("t.tex");
    assert!(latex.starts_with("% Tables by trialgrid. They need \\usepackage{booktabs}.\n"));
    let labels = ["\\label{tab:tsp-size-20-ranking}", "\\label{tab:tsp-size-30-comparisons}"];
    assert_has(&latex, &labels);
    assert_has(&latex, &["\\toprule", "\\textbf{"]);
}

#[test]
fn two_solvers_cannot_share_a_display_name() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", format!("{EXPERIMENT}display = 'β-SA ≤8'"));
    assert_has(&sandbox.exits(2, "plan e.toml").stderr, &["both displayed as `β-SA ≤8`"]);
}
