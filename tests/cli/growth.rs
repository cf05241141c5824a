//! Tests the plots against size with their fits, the plots of gaps, and the axes of times, in the
//! report and in a paper. `src/stats` checks the fit itself against statsmodels.

use crate::support::{Row, Sandbox, assert_has, number, row_with, table};

const SIZES: [f64; 6] = [10.0, 20.0, 30.0, 40.0, 60.0, 80.0];

/// Compares a quadratic and an exponential solver, with three instances of each size and
/// `repetitions` equal trials on each. `keys` writes the columns of `header` from a size and a
/// number.
fn compared(
    header: &str,
    keys: fn(f64, usize) -> String,
    repetitions: usize,
    flags: &str,
) -> Sandbox {
    let row = |row: usize| {
        let (size, instance, seed) = (SIZES[row / 2 % 6], row / 12 % 3, row / 36);
        let (solver, seconds) = match row % 2 {
            0 => ("square", 1e-4 * size * size),
            _ => ("doubling", 1e-3 * (size / 5.0).exp2()),
        };
        let seconds = seconds * [0.8, 1.0, 1.25][instance];
        format!("{solver},{},{seed},{seconds}", keys(size, instance))
    };
    let sandbox = Sandbox::new();
    sandbox.write("r.csv", table(&format!("solver,{header},seed,runtime"), 36 * repetitions, row));
    sandbox.ok(&format!("compare r.csv --out out --paper paper {flags}"));
    sandbox
}

fn named(size: f64, instance: usize) -> String {
    format!("graph-{size}-{instance},{size}")
}

fn fits(sandbox: &Sandbox) -> Vec<Row> {
    sandbox.rows("paper/table-all-growth-of-runtime.csv")
}

#[test]
fn each_solver_gets_its_own_model() {
    let sandbox = compared("instance,nodes", named, 1, "");
    let fits = fits(&sandbox);
    let square = row_with(&fits, &[("solver", "square"), ("rejected", "exponential")]);
    assert_eq!(number(square, "exponent"), 2.0);
    let doubling = row_with(&fits, &[("solver", "doubling"), ("rejected", "power law")]);
    assert!((number(doubling, "base") - 0.2_f64.exp2()).abs() < 1e-3);
    let page = sandbox.read("out/report.html");
    assert_has(&page, &["Runtime against size", "square: exponent 2.00 [", "doubling: base 1.14"]);
    assert_has(&sandbox.read("paper/results-main.tex"), &["figure-all-runtime-against-size"]);
}

#[test]
fn repetitions_do_not_narrow_the_interval() {
    let [once, often] = [1, 5].map(|count| fits(&compared("instance,size", named, count, "")));
    assert_eq!(once, often);
    row_with(&often, &[("solver", "square"), ("instances", "18")]);
}

#[test]
fn problems_that_differ_in_a_numeric_parameter_are_fitted_together() {
    let keys = |size, instance| format!("\"sort[n={size}]\",list{instance}");
    let sandbox = compared("problem,instance", keys, 1, "");
    let fits = sandbox.rows("paper/table-across-growth-of-runtime-on-sort.csv");
    row_with(&fits, &[("solver", "square"), ("sizes", "10–80"), ("instances", "18")]);
}

#[test]
fn a_fit_ends_below_the_first_timeout_and_says_so() {
    // At size 80, only the slowest instance takes `doubling` longer than this.
    let sandbox = compared("instance,n", named, 1, "--limit 70");
    let rows = fits(&sandbox);
    row_with(&rows, &[("solver", "doubling"), ("sizes", "10–60*"), ("instances", "15")]);
    row_with(&rows, &[("solver", "square"), ("sizes", "10–80")]);
    let dots = sandbox.rows("paper/figure-all-runtime-against-size.csv");
    assert_eq!(number(row_with(&dots, &[("mark", "censored")]), "runtime"), 70.0);
    assert_has(&sandbox.read("out/report.html"), &["up to size 60", "A cross has trials"]);

    let sandbox = compared("instance,n", named, 1, "--limit 0.3");
    row_with(&fits(&sandbox), &[("solver", "doubling"), ("sizes", "no fit")]);
    assert_has(&sandbox.read("out/report.html"), &["no fit (fewer than 4 sizes finished)"]);
}

#[test]
fn three_sizes_get_a_plot_and_no_fit() {
    let sandbox = Sandbox::new();
    let row = |row: usize| format!("{},g{},{},{}", row % 2, row / 2, 10 + row / 4, 5 + row);
    sandbox.write("r.csv", table("solver,instance,size,cost", 12, row));
    sandbox.ok("compare r.csv --out out --paper paper");
    assert_has(&sandbox.read("out/report.html"), &["no fit (fewer than 4 sizes are known)"]);
    assert!(!sandbox.path("paper/table-all-growth-of-cost.tex").exists());
}

/// The first SVG in the report in `out`.
fn first_plot(sandbox: &Sandbox) -> String {
    let page = sandbox.read("out/report.html");
    page[page.find("<svg").unwrap()..page.find("</svg>").unwrap()].to_owned()
}

#[test]
fn times_of_several_magnitudes_get_a_logarithmic_axis() {
    let sandbox = Sandbox::new();
    // The last solver's times scatter so much that its interval reaches below zero.
    let seconds = [0.002, 0.003, 0.002, 0.3, 0.4, 0.3, 1.0, 2.0, 90.0];
    let row = |row: usize| format!("s{},{},{}", row / 3, row % 3, seconds[row]);
    sandbox.write("r.csv", table("solver,seed,runtime", 9, row));
    sandbox.ok("compare r.csv --out out");
    assert_has(&first_plot(&sandbox), &[">≤10⁻⁴<", ">10⁻²<", ">10⁰<"]);
}

#[test]
fn with_best_known_values_the_first_plot_shows_gaps() {
    let experiment = |problems: &str| {
        format!(
            "trials = 3\nanalysis.metrics = ['cost']\nproblem = [{problems}]\n\
             solver = {{ kind = 'command', command = 'echo {{x}}', params.x = [110, 120] }}\n\
             paper.columns.instances = ['gap']\n"
        )
    };
    let problem = |name: &str| {
        format!(
            "{{ kind = 'external', name = '{name}', names = ['{name}1', '{name}2'], \
             best_known = 'best.csv' }}"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("best.csv", "name,value\na1,100\na2,100\nb1,50\nb2,80\n");
    sandbox.run(&experiment(&problem("a")), "out");
    assert_has(&first_plot(&sandbox), &["mean gap", "10.00%", "20.00%"]);

    sandbox.run(&experiment(&format!("{}, {}", problem("a"), problem("b"))), "out");
    // The gaps of 110 are 10%, 10%, 37.5% and 120%.
    assert_has(&first_plot(&sandbox), &["Gap on all instances", "23.75%"]);
    sandbox.ok("export out --paper paper");
    let instances = sandbox.read("paper/table-b-cost-on-each-instance.tex");
    assert_has(&instances, &["\\textbf{37.50\\%}"]);
    assert!(!instances.contains("{110"), "{instances}");
}
