//! report.html, its plots and the exported tables.

use crate::support::{Sandbox, assert_has, distinct, number};

const SWEEP: &str = "seed = 1
trials = 4
[budget]
evaluations = 300
[[problem]]
name = 'planted'
kind = 'lizard'
generate = 'planted'
ring = [12, 16, 24]
instances = 2
[[solver]]
kind = 'ga'
population = [10, 20]
tournament = [2, 3]
";

fn plots(sandbox: &Sandbox) -> Vec<String> {
    let entries = std::fs::read_dir(sandbox.path("out/plots")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn names_stay_text_and_numbers_stay_numbers() {
    let sandbox = Sandbox::new();
    let names = ["<script>", "=1+1", "a_b%"];
    let rows: String = (0..30).map(|n| format!("{},-{}.5\n", names[n % 3], 3 - n % 3)).collect();
    sandbox.write("in.csv", format!("solver,cost\n{rows}"));
    sandbox.ok("compare in.csv --out out --markdown t.md --latex t.tex");

    let plots = plots(&sandbox);
    assert!(!plots.is_empty());
    for file in plots.iter().map(|name| format!("plots/{name}")).chain(["report.html".into()]) {
        let markup = sandbox.read(&format!("out/{file}"));
        assert!(!markup.contains("<script"), "{file}");
        assert_has(&markup, &["&lt;script&gt;", "=1+1", "a_b%"]);
    }
    let summary = sandbox.rows("out/summary.csv");
    assert_eq!(distinct(&summary, "solver"), ["<script>", "'=1+1", "a_b%"]);
    assert_eq!(number(&summary[0], "cost"), -3.5);
    let comparisons = sandbox.rows("out/comparisons.csv");
    assert_eq!(comparisons[0]["b"], "'=1+1");
    assert_eq!(number(&comparisons[0], "estimate"), -1.0);
    assert_has(&sandbox.read("t.md"), &["| &lt;script&gt; |", "| =1+1 |", r"| a\_b% |", "| -3.5"]);
    let latex = [r"& \textless{}script\textgreater{} &", "& =1+1 &", r"& a\_b\% &", r"{$-$3.5"];
    assert_has(&sandbox.read("t.tex"), &latex);
}

#[test]
fn the_report_of_a_sweep_is_complete_and_offline() {
    let sandbox = Sandbox::new();
    sandbox.run(SWEEP, "out");
    let page = sandbox.read("out/report.html");
    let parts = [
        "Conclusion",
        "Contents",
        "chosen after the fact",
        "Mean ranks on",
        "Scaling of planted",
        "Success against budget",
        "Convergence",
        "by population and tournament",
        "A path of",
        "How to reproduce",
    ];
    assert_has(&page, &parts);
    // A plot's second drawing, for narrow windows, has no file.
    let narrow = page.matches("<div class=\"narrow\">").count();
    assert_eq!(page.matches("<svg").count() - narrow, plots(&sandbox).len());
    for unwanted in ["<script", "src=", "href=\"http", "NaN"] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn the_findings_say_when_the_data_are_too_few() {
    let findings = |instances: usize| {
        let sandbox = Sandbox::detailed();
        let rows: String = (0..instances).map(|n| format!("i{n},{n},{}\n", 2 * n + 9)).collect();
        sandbox.write("in.csv", format!("instance,a,b\n{rows}"));
        sandbox.ok("compare in.csv --lower cost").stdout
    };
    assert_has(&findings(5), &["not shown to differ from b", "With 5 instances", "at least 6"]);
    assert_has(&findings(6), &["cost (lower is better): a averages", "It is better than b."]);
    assert!(!findings(6).contains("at least"));
}

#[test]
fn the_page_stops_growing_with_the_grid() {
    let size = |cells: usize| {
        let sandbox = Sandbox::new();
        let row = |n: usize| format!("ga[x={};y={}],{}\n", n % 50, n % cells / 50, n * 7919 % 101);
        let rows: String = (0..2 * cells).map(row).collect();
        let rows = rows.replace(',', "\t").replace(';', ",");
        sandbox.write("in.csv", format!("solver\tcost\n{rows}"));
        sandbox.ok("compare in.csv --out out");
        assert_eq!(sandbox.rows("out/summary.csv").len(), cells);
        sandbox.read("out/report.html").len()
    };
    assert!(size(6_000) < size(2_000) * 5 / 4);
}

#[test]
fn a_new_report_removes_only_its_own_old_plots() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "solver,success,cost\na,true,1\nb,false,2\n");
    sandbox.ok("compare in.csv --out out");
    assert!(plots(&sandbox).iter().any(|name| name.contains("success")));
    sandbox.write("out/plots/mine.svg", "<svg/>");
    sandbox.ok("compare in.csv --out out --metrics cost");
    assert!(!plots(&sandbox).iter().any(|name| name.contains("success")));
    assert_eq!(sandbox.read("out/plots/mine.svg"), "<svg/>");
}

#[test]
fn every_exported_run_starts_at_the_first_evaluation() {
    let sandbox = Sandbox::new();
    sandbox.run(SWEEP, "out");
    assert_has(&sandbox.ok("export out --ioh ioh").stderr, &["96 runs"]);
    let folder = "ioh/1-ga-population-10-tournament-2";
    let description = sandbox.read(&format!("{folder}/IOHprofiler_f3_planted-ring-24.json"));
    let description: serde_json::Value = serde_json::from_str(&description).unwrap();
    let scenario = &description["scenarios"][0];
    let data = sandbox.read(&format!("{folder}/{}", scenario["path"].as_str().unwrap()));
    assert_eq!(scenario["runs"].as_array().unwrap().len(), 8);
    assert_eq!(data.matches("evaluations raw_y\n1 ").count(), 8);
}
