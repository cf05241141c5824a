//! Seeded mutations of every kind of input, under a memory cap. `FUZZ_CASES` sets how many of
//! each; the default keeps the test quick.

use std::process::Command;

use trialgrid::Rng;

use crate::support::{Sandbox, assert_has};

const TOKENS: [&str; 30] = [
    "0",
    "-1",
    "1e308",
    "-1e308",
    "1e-320",
    "nan",
    "inf",
    "18446744073709551615",
    "4294967295",
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\0",
    "=",
    "é",
    "\u{feff}",
    "x",
    "%",
    "true",
    "[]",
    "NA",
    "0.5",
];

fn mutated(sample: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..=rng.below(3) {
        let start = rng.below(bytes.len() + 1);
        let word = bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let end = (start + rng.below(40)).min(bytes.len());
        let token = TOKENS[rng.below(TOKENS.len())].as_bytes().to_vec();
        let (end, insert) = match rng.below(6) {
            0 => (start, vec![rng.word() as u8]),
            1 => (end, Vec::new()),
            2 => (start, bytes[start..end].repeat(1 + rng.below(3))),
            _ => (start + word, token),
        };
        bytes.splice(start..end, insert);
    }
    bytes
}

/// Runs the binary within 2 GiB and a minute of processor time. It must not panic or be killed.
#[track_caller]
fn survives(sandbox: &Sandbox, arguments: &str, input: &[u8]) -> String {
    let script = format!("ulimit -v 2097152; ulimit -t 60; exec \"$0\" {arguments} --threads 2");
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_trialgrid")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    let calm = matches!(output.status.code(), Some(0..=2)) && !message.contains("panicked");
    assert!(calm, "{}\n{message}\non {:?}", output.status, String::from_utf8_lossy(input));
    message
}

fn fuzz(sandbox: &Sandbox, file: &str, sample: &[u8], arguments: &str) {
    sandbox.write(file, sample);
    sandbox.ok(arguments);
    for seed in 0..std::env::var("FUZZ_CASES").map_or(60, |cases| cases.parse().unwrap()) {
        let input = mutated(sample, &mut Rng::new(seed));
        sandbox.write(file, &input);
        survives(sandbox, arguments, &input);
    }
}

#[test]
fn experiments() {
    let sample = "seed = 1\ntrials = 2\nbudget = { evaluations = [9, 20], seconds = 1.5 }
        analysis = { alpha = 0.1, baseline = 'b[evaluations=9]', margin.cost = 1 }
        [[problem]]\nkind = 'lizard'\nring = 6\nleft = '1x4 5x1'\nright = '2x1'
        [[problem]]\nkind = 'blackjack'\nrules = 'casino'\ndecks = [1, 'infinite']
        [[solver]]\nkind = 'annealing'\ntemperature = { from = 0.1, to = 0.3, step = 0.1 }
        cooling = { from = 0.5, to = 0.9, count = 3, log = true }\nzip = ['temperature', 'cooling']
        [[solver]]\nname = 'b'\nkind = 'ga'\npopulation = 4\nexclude = [{ evaluations = 20 }]";
    fuzz(&Sandbox::new(), "e.toml", sample.as_bytes(), "plan e.toml");
}

#[test]
fn rings() {
    let sandbox = Sandbox::new();
    let solvers = "solver = [{ kind = 'annealing', encoding = ['order', 'assignment'] }, { kind = \
                   'backtracking' }, { kind = 'ga' }]";
    sandbox.write(
        "e.toml",
        format!(
            "trials = 1\nbudget.evaluations = 40\nproblem = {{ kind = 'lizard', file = 'r.csv' \
             }}\n{solvers}"
        ),
    );
    fuzz(
        &sandbox,
        "r.csv",
        b"name,ring,left,right,start_lit\na,6,1x4 5x1,2x1,no\nb,2,3x1,,yes\n",
        "run e.toml",
    );
}

#[test]
fn charts() {
    let sandbox = Sandbox::new();
    let sample = sandbox.ok("blackjack chart --rules casino --csv").stdout;
    fuzz(
        &sandbox,
        "c.csv",
        sample.replace("pair 8", "88").as_bytes(),
        "blackjack evaluate --chart c.csv --hands 99",
    );
}

#[test]
fn results() {
    let row = |n: usize| {
        format!(
            "p{},s{},{},{},{},{},{}.5\n",
            n / 12,
            n % 3,
            n / 3 % 2,
            n / 6,
            n % 5 > 1,
            9 + n,
            n * n % 7
        )
    };
    let long = (0..24)
        .fold("problem,solver,instance,seed,success,evaluations,cost\n".to_owned(), |text, n| {
            text + &row(n)
        });
    fuzz(&Sandbox::new(), "r.csv", long.as_bytes(), "compare r.csv --margin cost=1 --out out");
    fuzz(
        &Sandbox::new(),
        "r.csv",
        b"name;a;b\nx;1,5;2\ny;3;4\nz;0;7\n",
        "compare r.csv --wide --out out",
    );
}

#[test]
fn results_of_other_tools() {
    let samples = [
        "@relation r\n@attribute instance_id string\n@attribute 'algorithm' string\n@attribute runtime \
         numeric\n@attribute runstatus {ok,timeout}\n@data\n'a b',x,1.5,ok\n'a b',y,?,timeout\nc,x,2,ok\n",
        "{\"model\": \"a\", \"m\": {\"loss\": 1.5}}\n{\"model\": \"b\", \"m\": {\"loss\": NaN}, \"x\": [1]}\n",
        "{\"results\": [{\"command\": \"a\", \"times\": [1, 2], \"exit_codes\": [0, null]}]}",
        "param_C,split0_test_score,split1_test_score\n1,0.5,0.6\n2,,0.7\n",
        "number,value,params_x,state\n0,1.5,1,COMPLETE\n1,2,2,PRUNED\n2,,3,FAIL\n",
        "task,framework,fold,result,auc,logloss\nt,a,0,0.5,0.5,\nu,a,0,1.5,,1.5\nu,b,0,,,\n",
        "algorithm,metric,run,value\na,HV,0,1\na,GD,0,2\nb,HV,0,3\nb,GD,0,4\n",
        "size,dim,a,b\n1,2,3(1),4\n1,2,5,6\n1,2,7,9\n2,3,1,2\n2,3,4,4\n2,3,6,5\nMean,,4,5\n",
        "solver,seed,variant,cost\na,1,x,1\na,1,y,2\nb,1,x,3\nb,1,y,4\n",
        "solver p1 p2\na 1 2\nb 3 4\n",
        include_str!("../fixtures/reading/go-old.txt"),
        include_str!("../fixtures/reading/jmh-old.csv"),
        include_str!("../fixtures/reading/benchexec.csv"),
    ];
    for sample in samples {
        fuzz(&Sandbox::new(), "r", sample.as_bytes(), "compare r --out out");
    }
    fuzz(&Sandbox::new(), "r", include_bytes!("../fixtures/results.xlsx"), "compare r");
    for sample in [samples[8], samples[11]] {
        let sandbox = Sandbox::new();
        sandbox.write("old.csv", sample);
        fuzz(&sandbox, "new.csv", sample.as_bytes(), "diff old.csv new.csv --margin 5%");
    }
}

#[test]
fn iohprofiler_data() {
    for file in ["IOHprofiler_f1_bbob-f1.json", "data_f1_bbob-f1/IOHprofiler_f1_DIM2.dat"] {
        let (sandbox, file) = (Sandbox::new(), format!("ioh/1-cmaes/{file}"));
        sandbox.run(
            "trials = 2\nbudget.evaluations = 30\nsolver.kind = 'cmaes'
            problem = { kind = 'bbob', function = 1, dimension = 2, instances = 2 }",
            "run",
        );
        sandbox.ok("export run --ioh ioh");
        fuzz(&sandbox, &file, sandbox.read(&file).as_bytes(), "compare ioh --out out");
    }
}

#[test]
fn journals_and_manifests() {
    for file in ["out/store/trials.journal", "out/manifest.json"] {
        let sandbox = Sandbox::new();
        sandbox.run(
            "trials = 4\nproblem.kind = 'lizard'\nsolver = { kind = 'ga', budget.evaluations = \
             [9, 50] }",
            "out",
        );
        fuzz(&sandbox, file, &std::fs::read(sandbox.path(file)).unwrap(), "report out");
    }
}

#[test]
fn deep_or_huge_input_is_refused() {
    let sandbox = Sandbox::new();
    let start = "problem.kind = 'lizard'\n[solver]\nkind = 'ga'\n";
    for (rest, advice) in [
        (format!("population = {}", "[".repeat(100_000)), "line 4"),
        ("restart = { from = 1, to = 1e18, step = 1e-9 }".to_owned(), "the limit is"),
        (format!("#{}", " ".repeat(17 << 20)), "16 MiB"),
    ] {
        sandbox.write("e.toml", format!("{start}{rest}"));
        assert_has(&survives(&sandbox, "plan e.toml", advice.as_bytes()), &[advice]);
    }
}
