//! `--paper`. scripts/check_paper.py compiles what it writes.

use crate::support::{Sandbox, assert_has};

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

fn exported() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", EXPERIMENT);
    assert_has(&sandbox.ok("run e.toml --out out --paper paper").stderr, &["cannot print 中"]);
    sandbox
}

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
fn nothing_of_the_users_is_lost() {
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
fn two_solvers_cannot_share_a_display_name() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", format!("{EXPERIMENT}display = 'β-SA ≤8'"));
    assert_has(&sandbox.exits(2, "plan e.toml").stderr, &["both displayed as `β-SA ≤8`"]);
}
