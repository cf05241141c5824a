//! Sweeps that are split over several machines. scripts/check_slurm.sh tests against a real Slurm.

use crate::support::{Sandbox, assert_has};
use crate::sweeps::MIXED;

#[test]
fn merged_shards_give_the_bytes_of_a_local_run() {
    let sandbox = Sandbox::new();
    sandbox.run(MIXED, "local");
    for shard in 1..=3 {
        sandbox.ok(&format!("run e.toml --shard {shard}/3 --out s{shard}"));
    }
    assert_has(&sandbox.exits(1, "merge s1 s3 --out merged").stderr, &["missing 1 shard: 2/3"]);
    sandbox.ok("merge s3 s2 s1 s1 --out merged");
    sandbox.assert_same_results("local", "merged");
    sandbox.ok("verify merged --sample 3");
}

#[test]
fn conflicting_shards_are_refused() {
    let sandbox = Sandbox::new();
    let unsteady = "trials = 4\nproblem.kind = 'external'\nsolver = { kind = 'command', command = \
                    'sh -c \"echo $$\"' }";
    sandbox.write("e.toml", unsteady);
    sandbox.write("other.toml", format!("seed = 5\n{unsteady}"));
    for arguments in [
        "e.toml --shard 1/2 --out a",
        "e.toml --shard 1/2 --out b",
        "e.toml --shard 2/3 --out c",
        "other.toml --shard 2/2 --out d",
    ] {
        sandbox.ok(&format!("run {arguments}"));
    }
    for (other, why) in
        [("b", "two results"), ("c", "different number of shards"), ("d", "another experiment")]
    {
        assert_has(&sandbox.exits(2, &format!("merge a {other} --out merged")).stderr, &[why]);
        assert!(!sandbox.path("merged").exists());
    }
}

#[test]
fn the_printed_script_does_the_work_when_run_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.run(
        &format!("{MIXED}[slurm]\npartition = 'short'\ntasks = 2\noptions = ['--comment=a b']"),
        "local",
    );
    let script = sandbox.ok("run e.toml --out 'my out' --slurm --time 5 --print-script").stdout;
    assert_has(&script, &["--partition=short", "--time=5", "--comment=\"a b\"", "--array=1-2"]);
    for task in ["1", "2"] {
        let variables = [("SLURM_ARRAY_JOB_ID", "9"), ("SLURM_ARRAY_TASK_ID", task)];
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &script])
                .envs(variables)
                .status()
                .unwrap()
                .success()
        );
    }
    assert_has(&sandbox.ok("run e.toml --out 'my out'").stderr, &["48 reused, 0 to run"]);
    sandbox.assert_same_results("local", "my out");
}
