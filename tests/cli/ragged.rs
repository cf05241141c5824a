//! Seeded random solvers that crash, on instances of unequal scale, through `run`, `confirm`,
//! `tune` and `compare` alike.

use trialgrid::Rng;

use crate::sentences::assert_findings_agree;
use crate::support::{Row, Sandbox, assert_has, distinct, number};

const CELLS: usize = 4;

/// A command whose cells each have a handicap and a rate of crashes.
struct Study {
    sandbox: Sandbox,
    handicaps: [usize; CELLS],
    /// Each cell's rate of crashes, in percent.
    crashes: [usize; CELLS],
    /// The cell and the seed of one further crash.
    victim: String,
}

impl Study {
    /// `units` are the scales of the instances.
    fn new(
        handicaps: [usize; CELLS],
        crashes: [usize; CELLS],
        units: &[u64],
        trials: usize,
    ) -> Self {
        let sandbox = Sandbox::new();
        for (number, unit) in units.iter().enumerate() {
            sandbox.write(&format!("{number}.txt"), format!("{unit} {number}\n"));
        }
        let experiment = format!(
            "trials = {trials}
            problem = {{ kind = 'external', files = '*.txt' }}
            [solver]
            kind = 'command'
            command = 'sh solve.sh {{x}} {{seed}} {{instance}}'
            params.x = [0, 1, 2, 3]"
        );
        sandbox.write("e.toml", experiment);
        Self { sandbox, handicaps, crashes, victim: "none".to_owned() }
    }

    fn random(rng: &mut Rng) -> Self {
        let (instances, trials) = [(1, 20), (10, 1), (8, 3)][rng.below(3)];
        let unequal = rng.below(2) == 0;
        let units: Vec<u64> =
            (0..instances).map(|n| if unequal { 1 << (2 * n) } else { 1 }).collect();
        let handicaps = std::array::from_fn(|_| 15 * rng.below(5));
        let crashes = std::array::from_fn(|_| [0, 0, 5, 30][rng.below(4)]);
        Self::new(handicaps, crashes, &units, trials)
    }

    /// Runs trialgrid, whose exit status is 1 after a crash, and returns what it prints.
    #[track_caller]
    fn call(&self, arguments: &str) -> String {
        let habit =
            |x: usize| format!("{x}) handicap={} crashes={};;", self.handicaps[x], self.crashes[x]);
        let script = format!(
            "read unit number < $3
            case $1 in {} esac
            luck=$(($2 % 100003 * (7919 + 104729 * $1) % 1000003))
            [ $((luck % 100)) -lt $crashes -o $1-$2 = {} ] && exit 3
            echo $((unit * (100 + handicap + luck / 100 % 40)))",
            (0..CELLS).map(habit).collect::<String>(),
            self.victim
        );
        self.sandbox.write("solve.sh", script);
        let output = self.sandbox.call(arguments);
        assert!(
            matches!(output.code, Some(0 | 1)) && !output.stdout.is_empty(),
            "{}",
            output.stderr
        );
        output.stdout
    }

    fn place(&self, folder: &str, solver: &str) -> f64 {
        let summary = self.sandbox.rows(&format!("{folder}/summary.csv"));
        number(summary.iter().find(|row| row["solver"] == solver).unwrap(), "rank")
    }

    /// The only solver in `folder`.
    fn measured(&self, folder: &str) -> String {
        let solvers = distinct(&self.sandbox.rows(&format!("{folder}/trials.csv")), "solver");
        assert_eq!(solvers.len(), 1);
        solvers[0].clone()
    }

    #[track_caller]
    fn assert_consistent(&self, text: &str, folder: &str) {
        assert_findings_agree(text, &self.sandbox, folder);
        for row in self.sandbox.rows(&format!("{folder}/comparisons.csv")) {
            let [a, b] = ["a", "b"].map(|side| self.place(folder, &row[side]));
            let contradiction = if a < b { "b" } else { "a" };
            assert!(row["metric"] != "cost" || row["verdict"] != contradiction, "{row:?}\n{text}");
        }
    }
}

#[test]
fn run_confirm_and_compare_follow_one_standing_that_a_crash_never_improves() {
    for seed in 0..12 {
        let rng = &mut Rng::new(seed);
        let mut study = Study::random(rng);
        let text = study.call("run e.toml --confirm --out out");
        study.assert_consistent(text.split("\nThe best cells again").next().unwrap(), "out");
        assert_eq!(study.place("out", &study.measured("out/confirmation")), 1.0);

        let trials = study.sandbox.read("out/trials.csv");
        let mut reader = csv::Reader::from_reader(trials.as_bytes());
        let mut rows: Vec<csv::StringRecord> = reader.records().map(Result::unwrap).collect();
        rng.shuffle(&mut rows);
        let mut writer = csv::Writer::from_path(study.sandbox.path("shuffled.csv")).unwrap();
        [reader.headers().unwrap()]
            .into_iter()
            .chain(&rows)
            .for_each(|row| writer.write_record(row).unwrap());
        drop(writer);
        study.assert_consistent(&study.call("compare shuffled.csv --out again"), "again");
        for solver in (0..CELLS).map(|x| format!("command[x={x}]")) {
            assert_eq!(study.place("again", &solver), study.place("out", &solver));
        }

        let mut finished: Vec<Row> = study.sandbox.rows("out/trials.csv");
        finished.retain(|row| row["status"] == "finished");
        let victim = &finished[rng.below(finished.len())];
        study.victim = format!("{}-{}", victim["solver.x"], victim["seed"]);
        study.assert_consistent(&study.call("run e.toml --out worse"), "worse");
        assert!(study.place("worse", &victim["solver"]) >= study.place("out", &victim["solver"]));
    }
}

#[test]
fn the_winner_of_a_race_is_not_beaten_on_its_trials_and_a_crash_makes_no_winner() {
    for seed in 0..12 {
        let rng = &mut Rng::new(seed);
        let mut study = Study::random(rng);
        let text = study.call("tune e.toml --budget 60 --out out");
        study.assert_consistent(&text, "out");
        let winner = study.measured("out");

        // The two finalists have the most trials.
        let mut raced = study.sandbox.rows("out/race/trials.csv");
        let count = |solver: &String| raced.iter().filter(|row| row["solver"] == *solver).count();
        let mut finalists = distinct(&raced, "solver");
        finalists.retain(|solver| count(solver) == count(&winner));
        raced.retain(|row| finalists.contains(&row["solver"]));
        let line = |row: &Row| {
            ["solver", "instance", "seed", "status", "cost"].map(|key| &*row[key]).join(",") + "\n"
        };
        let lines: String = raced.iter().map(line).collect();
        study.sandbox.write("final.csv", format!("solver,instance,seed,status,cost\n{lines}"));
        study.call("compare final.csv --metrics cost --out final");
        for row in study.sandbox.rows("final/comparisons.csv") {
            let loser =
                [("a", "b"), ("b", "a")].into_iter().find(|(side, _)| row["verdict"] == *side);
            assert!(loser.is_none_or(|(_, side)| row[side] != winner), "{row:?}");
        }

        let victim = raced.iter().find(|row| row["solver"] != winner).unwrap();
        study.victim = format!("{}-{}", victim["solver.x"], victim["seed"]);
        study.call("tune e.toml --budget 60 --out worse");
        assert_ne!(study.measured("worse"), victim["solver"]);
    }
}

#[test]
fn a_rare_crash_costs_the_best_cell_neither_the_race_nor_the_confirmation() {
    for units in [&[1][..], &[1, 10, 100, 1_000, 10_000, 100_000]] {
        let study = Study::new([300, 200, 0, 100], [0, 0, 10, 0], units, 40);
        study.call("tune e.toml --budget 100 --out tuned");
        let raced = study.sandbox.rows("tuned/race/trials.csv");
        assert!(distinct(&raced, "status").contains(&"failed".to_owned()));
        assert_eq!(study.measured("tuned"), "command[x=2]");
        study.call("run e.toml --confirm --out out");
        assert_eq!(study.measured("out/confirmation"), "command[x=2]");
    }
}

#[test]
fn a_cell_that_finishes_only_the_easy_instances_is_not_confirmed() {
    let sandbox = Sandbox::new();
    (1..=9).for_each(|size| sandbox.write(&format!("{size}.txt"), size.to_string()));
    let script = r#"size=$(cat $2)
        [ $1 = slow -a $size -gt 3 ] && echo '{"status": "timeout"}' && exit
        [ $1 = slow ] && echo ${size}05 || echo ${size}00"#;
    sandbox.write("solve.sh", script);
    let experiment = "trials = 1\nconfirm = true
        problem = { kind = 'external', files = '*.txt' }
        [solver]
        kind = 'command'
        command = 'sh solve.sh {x} {instance}'
        params.x = ['slow', 'fast']";
    assert_has(&sandbox.run(experiment, "out").stdout, &["on 3 of 9 instances"]);
    assert_eq!(
        distinct(&sandbox.rows("out/confirmation/trials.csv"), "solver"),
        ["command[x=fast]"]
    );
}
