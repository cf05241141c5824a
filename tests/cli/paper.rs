//! Tests the files that `--paper` and `--latex` write, by running the program in a temporary
//! directory (a `Sandbox`). These tests only read the LaTeX; scripts/check_paper.py compiles it.

use crate::support::{Sandbox, assert_has, table};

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
    let [main, appendix] =
        ["main", "appendix"].map(|part| sandbox.read(&format!("paper/results-{part}.tex")));
    assert_has(&main, &["setup.tex}", "table-across-cost-on-each-problem}"]);
    assert_has(&appendix, &["table-tsp-size-20-ranking}"]);
    let is_float = |stem: &String| stem.starts_with("table-") || stem.starts_with("figure-");
    for stem in names(&sandbox, ".tex").into_iter().filter(is_float) {
        assert!(sandbox.read(&format!("paper/{stem}.tex")).is_ascii(), "{stem}");
        assert!(!sandbox.rows(&format!("paper/{stem}.csv")).is_empty(), "{stem}");
        assert_eq!(sandbox.path(&format!("paper/{stem}.pdf")).exists(), stem.starts_with("figure"));
        let input = format!("\\input{{\\trialgridfolder {stem}}}");
        assert_ne!(main.contains(&input), appendix.contains(&input), "{stem}");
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

#[test]
fn a_wide_table_has_a_second_layout_for_a_narrow_page() {
    let sandbox = Sandbox::new();
    let row =
        |row: usize| format!("solver{},map{},{}", row % 8, row / 24, 100_000 + 37 * row % 101);
    sandbox.write("r.csv", table("solver,instance,cost", 72, row));
    sandbox.ok("compare r.csv --paper paper");
    let latex = sandbox.read("paper/table-all-cost-on-each-instance.tex");
    let (narrow, wide) = latex.split_once("\\else % The same table").unwrap();
    assert!(narrow.starts_with("\\ifdim\\textwidth<468pt"));
    assert!(narrow.matches("\\toprule").count() > wide.matches("\\toprule").count());
    assert!(!sandbox.read("paper/table-all-ranking.tex").contains("\\ifdim"));
}

#[test]
fn labels_tell_studies_apart() {
    let sandbox = exported();
    let label_after = |flags: &str, file: &str| {
        sandbox.ok(&format!("export out {flags}"));
        sandbox.read(file)
    };
    let ranking = "table-tsp-size-20-ranking.tex";
    assert_has(&sandbox.read(&format!("paper/{ranking}")), &["{tab:e:tsp-size-20-ranking}"]);
    let other = label_after("--paper paper/long-runs", &format!("paper/long-runs/{ranking}"));
    assert_has(&other, &["{tab:e-long-runs:tsp-size-20-ranking}"]);
    let chosen = label_after("--latex t.tex --label-prefix B", "t.tex");
    assert_has(&chosen, &["\\label{tab:B:tsp-size-20-ranking}"]);
    assert!(!chosen.contains("\\label{tab:tsp"));
    let plain = label_after("--paper paper --label-prefix=", &format!("paper/{ranking}"));
    assert_eq!(plain.matches("\\label").count(), plain.matches("\\label{tab:tsp").count());

    sandbox.write("f.csv", "solver,cost\na,1\nb,2\n");
    assert_has(&sandbox.ok("compare f.csv --paper paper").stderr, &["replace those of `e`"]);
}

#[test]
fn metrics_get_their_names_and_keep_their_files() {
    let sandbox = Sandbox::new();
    let experiment = "trials = 3\nbudget = { evaluations = 500, cpu_seconds = [50, 60] }\n\
        problem = { kind = 'tsp', generate = 'uniform', size = [10, 12], instances = 2 }\n\
        solver = [{ kind = 'annealing' }, { kind = 'ga', budget.cpu_seconds = 60 }]\n\
        analysis.metrics = ['cpu_seconds', 'cost', 'wall_seconds', 'proved_optimal']\n\
        paper.names.cost = '$length_1 & 5%'\n";
    sandbox.write("e.toml", experiment);
    sandbox.ok("run e.toml --out out --paper paper");
    let mut files = names(&sandbox, "");
    for name in files.iter().filter(|name| name.ends_with(".tex") || name.ends_with(".csv")) {
        let text = sandbox.read(&format!("paper/{name}")).replace('\\', "");
        assert!(!text.contains("_seconds") && !text.contains("proved_"), "{name}: {text}");
    }
    let table = "paper/table-across-cost-on-each-problem.tex";
    assert_has(&sandbox.read(table), &["\\caption{\\$length\\_1 \\& 5\\%"]);
    assert_has(&sandbox.read("paper/setup.tex"), &["CPU time (s)", "wall time (s)"]);

    sandbox
        .ok("export out --paper paper --latex t.tex --markdown t.md --metric-name cost=\"miles\"");
    assert_has(&sandbox.read(table), &["\\caption{Miles"]);
    assert_has(&sandbox.read("t.tex"), &["miles", "CPU time (s)"]);
    assert!(!sandbox.read("t.md").contains("miles"));
    let mut files_now = names(&sandbox, "");
    files.sort_unstable();
    files_now.sort_unstable();
    assert_eq!(files, files_now);
}

#[test]
fn a_table_has_the_chosen_columns_and_only_their_notes() {
    let sandbox = exported();
    let header = |stem: &str| {
        sandbox.read(&format!("paper/table-{stem}.csv")).lines().next().unwrap().to_owned()
    };
    sandbox.ok("export out --paper paper --table-columns ranking=verdict,cost,intervals \
        --table-columns comparisons=[\"p\",\"difference\"] --table-columns instances=best");
    let ranking = header("tsp-size-20-ranking");
    assert!(ranking.starts_with("#,solver,against the first,cost"), "{ranking}");
    assert!(ranking.ends_with("(interval)"), "{ranking}");
    assert_eq!(header("tsp-size-20-comparisons"), "metric,a,b,adjusted p,a - b");
    assert!(!sandbox.read("paper/table-tsp-size-20-comparisons.tex").contains("P(a better)"));
    // The mean has the marks that the caption explains, and so stays.
    let instances = header("tsp-size-20-cost-on-each-instance");
    let counts = [": mean", ": best", ": sd"].map(|column| instances.matches(column).count());
    assert_eq!(counts, [3, 3, 0]);
}

#[test]
fn a_figure_that_leaves_out_results_says_so_without_its_interval() {
    let sandbox = Sandbox::new();
    let row = |row: usize| match row {
        0 => "a,0,".to_owned(),
        _ => format!("{},{},{row}", ["a", "b"][row % 2], row / 2),
    };
    sandbox.write("r.csv", table("solver,seed,cost", 12, row));
    sandbox.ok("compare r.csv --paper paper --table-columns ranking=cost");
    let ranking = sandbox.read("paper/table-all-ranking.csv");
    assert!(ranking.contains(",on 5 of 6 trials") && !ranking.contains('['), "{ranking}");
}

#[test]
fn a_wrong_choice_names_its_place_and_its_fix() {
    let sandbox = exported();
    for (keys, message) in [
        ("prefix = 'a b'", "letters, digits and hyphens"),
        ("names.cots = 'x'", "did you mean `cost`?"),
        ("names.cost = ' '", "write a name of 1 to 80 characters"),
        ("columns.rankings = ['cost']", "did you mean `ranking`?"),
        ("columns.instances = ['gaps']", "did you mean `gap`?"),
        ("columns.ranking = []", "name at least one"),
        ("label = 'x'", "unknown key `label` in [paper]"),
    ] {
        sandbox.write("bad.toml", format!("{EXPERIMENT}[paper]\n{keys}\n"));
        assert_has(&sandbox.exits(2, "plan bad.toml").stderr, &["(line 12)", message]);
    }
    for (flags, message) in [
        ("--paper new --metric-name cots=x", "--metric-name: the results have no metric `cots`"),
        ("--paper new --table-columns ranking=cots", "did you mean `cost`?"),
        ("--paper new --label-prefix a}", "letters, digits and hyphens"),
        ("--findings --label-prefix a", "add --paper DIR"),
    ] {
        assert_has(&sandbox.exits(2, &format!("export out {flags}")).stderr, &[message]);
    }
    assert!(!sandbox.path("new").exists());
}

#[test]
fn a_figure_that_is_taller_than_a_page_gets_a_warning() {
    let sandbox = Sandbox::new();
    let stderr_with = |name: &str| {
        sandbox.write("r.csv", table("solver,cost", 60, |row| format!("{name}{},{row}", row / 2)));
        sandbox.ok("compare r.csv --paper paper").stderr
    };
    assert_has(&stderr_with(&"long name ".repeat(5)), &["will scale down figure-all-mean-cost"]);
    assert!(!stderr_with("s").contains("scale down"));
}
