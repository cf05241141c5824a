//! `init --irace`, which converts an irace scenario into an experiment file.

use crate::support::{Sandbox, assert_has, distinct};

const PARAMETERS: &str = r#"# name  switch  type  values  | condition
mode    "--"        c      (fast, "slow", exact)
level   "-O"        o      (0, 1, 2)      | mode != "exact"
step.size "--step " r,log  (0.001, 10)    | mode %in% c("fast", 'slow') && !(level == 0)  # why
seed    "--inner="  i      (1, 9)
depth   ""          i      (1, "seed")    | seed > 6 || mode == "exact"
odd     "--odd "    c      (1, 2)         | sqrt(seed) > 2

[forbidden]
mode == "slow" & level >= 2
seed > depth + 3
nchar(mode) > 9
"#;

fn scenario(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("study/scenario.txt", format!("maxExperiments = 60\n{options}"));
    sandbox.write("study/parameters.txt", PARAMETERS);
    sandbox.write_script("study/target-runner", "shift 3; echo \"$*\" >> calls; echo $#");
    for name in ["train/a", "train/deep/b", "test/c"] {
        sandbox.write(&format!("study/{name}"), name);
    }
    sandbox
}

#[test]
fn the_runner_gets_what_irace_would_give_it() {
    let sandbox = scenario("trainInstancesDir <- './train'\ntestInstancesDir = \"test/\"\nmu = 9");
    let warnings = sandbox.ok("init --irace study/scenario.txt").stderr;
    assert_has(&warnings, &["line 4: `mu`", "`odd` always", "`nchar(mode) > 9`"]);
    assert_eq!(warnings.matches("warning").count(), 3);
    sandbox.ok("run experiment.toml --out out --set trials=1");
    for call in sandbox.read("study/calls").lines() {
        let words: Vec<&str> = call.split(' ').skip(1).collect();
        let (mode, inner) = (words[0], words.iter().position(|word| word.starts_with("--inner=")));
        let (before, after) = (&words[1..inner.unwrap()], &words[inner.unwrap()..]);
        match (mode, before) {
            ("--exact", []) | ("--fast" | "--slow", ["-O0"] | ["-O1", "--step", _]) => {}
            ("--fast", ["-O2", "--step", _]) => {}
            _ => panic!("{call}"),
        }
        let has_depth = after[0] > "--inner=6" || mode == "--exact";
        assert_eq!(after[1 + usize::from(has_depth)], "--odd", "{call}");
        if has_depth {
            let [inner, depth] = [&after[0][8..], after[1]].map(|text| text.parse::<u8>().unwrap());
            assert!(depth <= inner && inner <= depth + 3, "{call}");
        }
    }
    sandbox.ok("tune experiment.toml --out tuned");
    assert_eq!(distinct(&sandbox.rows("tuned/trials.csv"), "instance"), ["test/c"]);
    assert_eq!(sandbox.rows("tuned/race/trials.csv").len(), 50);
}

#[test]
fn listed_names_are_instances_and_the_first_configuration_is_the_default() {
    let sandbox = scenario("trainInstancesFile = 'list'\nconfigurationsFile = 'first'");
    sandbox.write("study/list", "# functions\nf1\nf2\n");
    sandbox.write("study/first", "mode level step.size seed depth odd\n\"fast\" 1 0.5 3 NA 2\n");
    sandbox.ok("init study/e.toml --irace study/scenario.txt");
    sandbox.ok("tune study/e.toml --out out");
    assert_has(&sandbox.read("study/calls"), &["f1 --fast -O1 --step 0.5 --inner=3 --odd 2\n"]);
}

#[test]
fn the_runner_starts_in_its_folder_and_keeps_to_its_bound_itself() {
    let options = "execDir = './arena/one'
trainInstancesDir = '~/train'
boundMax = 0.05
        testInstancesDir = 'test'
parameterFile = '~/small.txt'";
    let sandbox = scenario(options);
    sandbox.write("home/train/a", "a");
    sandbox
        .write("home/small.txt", "rate '--rate ' r,log (1e-9, 1e-8)\nsize '' r (0, 'rate * 1e8')");
    // The runner works for longer than its bound.
    let body = "[ -f $4 ] || exit 1; echo $5 $7 $8 >> calls; timeout 0.15 yes > /dev/null; echo 1";
    sandbox.write_script("study/target-runner", body);
    let mut init = sandbox.command("init --irace study/scenario.txt");
    assert!(init.env("HOME", sandbox.path("home")).status().unwrap().success());
    sandbox.ok("tune experiment.toml --budget 8 --out out");
    let trials = [sandbox.rows("out/race/trials.csv"), sandbox.rows("out/trials.csv")].concat();
    assert_eq!(distinct(&trials, "status"), ["finished"]);
    for call in sandbox.read("study/arena/one/calls").lines() {
        let numbers: Vec<f64> = call.split(' ').map(|word| word.parse().unwrap()).collect();
        assert!(call.starts_with("0.05 0.0000000") && numbers[2] <= numbers[1] * 1e8, "{call}");
    }
}

#[test]
fn a_broken_file_is_named_with_its_line() {
    for (line, message) in [
        ("x -x r (0, 1)", "line 1: this is no parameter"),
        ("x \"\" q (0, 1)", "line 1: this type is unknown"),
        ("x \"\" r (0)", "two ends"),
        ("x \"\" r (0, many)", "is no number"),
        ("x \"\" r (0, x)", "depends on itself"),
        ("x \"\" c (a, \"b)", "this is no parameter"),
        ("x \"\" c (a, b) y == 1", "put `|`"),
        ("", "has no parameter"),
    ] {
        let sandbox = scenario("");
        sandbox.write("study/parameters.txt", line);
        let output = sandbox.exits(2, "init --irace study/scenario.txt");
        assert_has(&output.stderr, &["parameters.txt", message]);
        assert!(!sandbox.path("experiment.toml").exists());
    }
}

#[test]
fn a_training_instance_that_is_listed_twice_leaves_the_test_instances_apart() {
    let sandbox = scenario(
        "trainInstancesFile = 'train.txt'\ntrainInstancesDir = '.'\ntestInstancesDir = 'test'",
    );
    sandbox.write("study/train.txt", "train/a\ntrain/deep/b\ntrain/a\n");
    sandbox.ok("init --irace study/scenario.txt");
    assert_has(&sandbox.read("experiment.toml"), &["test = ["]);
}
