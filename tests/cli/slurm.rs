//! Runs on a mock Slurm made of shell scripts, for the cases that one real node cannot show.
//! scripts/check_slurm.sh tests against a real Slurm.

use std::process::{Child, Command, Stdio};

use crate::support::{Output, Sandbox, assert_has, wait_until};

/// A solver that logs each start. On its second start, it waits while the file `gate` exists.
const SOLVER: &str = "echo $1 >> starts
    if [ $(wc -l < starts) = 2 ]; then while [ -f gate ]; do sleep 0.02; done; fi; echo $1";
const EXPERIMENT: &str = "trials = 16\nproblem.kind = 'external'
    solver = { kind = 'command', command = 'sh s.sh {seed}' }
    slurm = { tasks = 4, partition = 'short', options = ['--qos long'] }";

/// A cluster called `far`, whose job 7 lives while the file `lives` exists. As the real one does,
/// its `squeue` finds that job only on the right cluster and without filters.
fn cluster() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.sh", SOLVER);
    sandbox.write("e.toml", EXPERIMENT);
    sandbox.write_script(
        "bin/sbatch",
        "printf '[%s]' \"$@\" \"$SBATCH_ARRAY_INX\" >> submitted; echo >> submitted; touch lives
        echo 'sbatch: welcome'; echo '7;far'",
    );
    sandbox.write_script(
        "bin/squeue",
        "echo >> questions
        case \"$*\" in *--clusters=far*) echo 'CLUSTER: far';; *) exit 0;; esac
        if [ -f lives ] && [ -z \"$SQUEUE_STATES\" ]; then echo 7_1; fi",
    );
    sandbox
        .write_script("bin/scontrol", "echo 'MaxArraySize = 1001'; cat config 2> /dev/null; true");
    sandbox
}

fn on_cluster(sandbox: &Sandbox, arguments: &str) -> Command {
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = sandbox.command(arguments);
    command.env("PATH", path).env("SQUEUE_STATES", "PD").env("SBATCH_ARRAY_INX", "1-2");
    command
}

#[track_caller]
fn exits(sandbox: &Sandbox, code: i32, arguments: &str) -> Output {
    let output = Output::of(&mut on_cluster(sandbox, arguments));
    assert_eq!(output.code, Some(code), "{arguments}\n{}", output.stderr);
    output
}

fn start_task(sandbox: &Sandbox, task: u32) -> Child {
    let mut command = Command::new("sh");
    command.arg(sandbox.path("out/slurm/job.sh")).stderr(Stdio::null());
    command.env("SLURM_ARRAY_JOB_ID", "7").env("SLURM_ARRAY_TASK_ID", task.to_string());
    command.env_remove("SLURM_CPUS_PER_TASK").env_remove("SLURM_CPUS_ON_NODE").spawn().unwrap()
}

fn run_task(sandbox: &Sandbox, task: u32) {
    assert!(start_task(sandbox, task).wait().unwrap().success());
}

/// Asserts that each trial has run exactly once, and the results are those of a local run.
#[track_caller]
fn assert_complete(sandbox: &Sandbox) {
    std::fs::remove_file(sandbox.path("lives")).unwrap();
    assert_has(&exits(sandbox, 0, "run e.toml --out out --slurm").stderr, &["16 reused"]);
    assert_eq!(sandbox.read("starts").lines().count(), 16);
    sandbox.ok("run e.toml --out local");
    sandbox.assert_same_results("local", "out");
}

#[test]
fn report_and_prune_during_a_job_change_no_tasks_share() {
    let sandbox = cluster();
    exits(&sandbox, 0, "run e.toml --out out --slurm --detach");
    // Task 1 is requeued, and finds its share done.
    for (task, command) in [(1, "report"), (2, "prune"), (1, "report"), (4, "prune"), (3, "report")]
    {
        run_task(&sandbox, task);
        exits(&sandbox, 0, &format!("{command} out"));
    }
    assert_complete(&sandbox);
}

#[test]
fn a_live_tasks_journal_is_read_and_left_alone() {
    let sandbox = cluster();
    exits(&sandbox, 0, "run e.toml --out out --slurm --detach");
    sandbox.write("gate", "");
    let mut task = start_task(&sandbox, 1);
    wait_until(|| sandbox.ok("plan e.toml --out out").stdout.contains("1 done"));
    for command in ["report out", "prune out"] {
        exits(&sandbox, 0, command);
    }
    assert_eq!(sandbox.rows("out/trials.csv").len(), 1);
    std::fs::remove_file(sandbox.path("gate")).unwrap();
    assert!(task.wait().unwrap().success());
    (2..=4).for_each(|task| run_task(&sandbox, task));
    assert_complete(&sandbox);
}

#[test]
fn a_detached_jobs_trials_are_seen_before_they_are_collected() {
    let sandbox = cluster();
    exits(&sandbox, 0, "run e.toml --out out --slurm --detach");
    (1..=4).for_each(|task| run_task(&sandbox, task));
    assert_has(&sandbox.ok("plan e.toml --out out").stdout, &["16 done"]);
    assert_has(&sandbox.ok("export out --ioh ioh").stderr, &["wrote 16 runs"]);
    sandbox.ok("merge out --out merged");
    assert_complete(&sandbox);
    sandbox.assert_same_results("local", "merged");
}

#[test]
fn a_job_on_another_cluster_is_found_and_not_submitted_twice() {
    let sandbox = cluster();
    exits(&sandbox, 0, "run e.toml --out out --slurm --detach");
    let again = exits(&sandbox, 0, "run e.toml --out out --slurm --detach").stderr;
    assert_has(&again, &["job 7 on far is still at work"]);
    assert_has(&exits(&sandbox, 2, "run e.toml --out out").stderr, &["scancel --clusters=far 7"]);
    assert_eq!(sandbox.read("submitted").lines().count(), 1);
}

#[test]
fn the_options_beat_the_environment_and_the_array_fits_the_cluster() {
    let sandbox = cluster();
    sandbox.write("config", "SchedulerParameters = bf_continue,max_array_tasks=3,defer\n");
    assert_has(&exits(&sandbox, 0, "run e.toml --out out --slurm --detach").stderr, &["3 tasks"]);
    let arguments = ["[--partition=short][--qos][long][--array=1-3]", "job.sh][]\n"];
    assert_has(&sandbox.read("submitted"), &arguments);
    let printed = exits(&sandbox, 0, "run e.toml --out other --slurm --print-script");
    assert_has(&printed.stderr, &["SBATCH_ARRAY_INX"]);
}

#[test]
fn a_task_with_a_whole_node_uses_its_processors() {
    let sandbox = cluster();
    exits(&sandbox, 0, "run e.toml --out out --slurm --detach");
    let echoing = sandbox.read("out/slurm/job.sh").replace("\nexec ", "\necho ");
    let mut shell = Command::new("sh");
    shell.args(["-c", &echoing]).env_remove("SLURM_CPUS_PER_TASK").env("SLURM_CPUS_ON_NODE", "48");
    assert_has(&Output::of(&mut shell).stdout, &["--threads 48"]);
    assert_has(&Output::of(shell.env("SLURM_CPUS_PER_TASK", "4")).stdout, &["--threads 4\n"]);
}

#[test]
fn a_regular_end_shows_in_the_journals_without_asking_slurm() {
    let sandbox = cluster();
    let mut command = on_cluster(&sandbox, "run e.toml --out out --slurm");
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| sandbox.path("out/store/slurm-job").exists());
    // The journals of three tasks have as many frames as the job has trials, since the files that
    // the command reads are stored in frames too. The fourth task is still queued.
    (1..=3).for_each(|task| run_task(&sandbox, task));
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(run.try_wait().unwrap().is_none());
    run_task(&sandbox, 4);
    // The mock would call the job alive for ever.
    wait_until(|| run.try_wait().unwrap().is_some());
    assert!(run.wait().unwrap().success());
    assert_complete(&sandbox);
}

/// A mock cluster whose `sbatch` runs all tasks of a job before it answers, except the one that
/// `lost` names.
fn prompt_cluster(experiment: &str) -> Sandbox {
    let sandbox = cluster();
    sandbox.write("e.toml", experiment);
    sandbox.write_script(
        "bin/sbatch",
        "for word; do case $word in --array=*) tasks=${word##*-};; esac; script=$word; done
        echo >> jobs; export SLURM_ARRAY_JOB_ID=$(($(wc -l < jobs))) SLURM_CPUS_PER_TASK=1
        for task in $(seq $tasks); do
            grep -qsx \"$SLURM_ARRAY_JOB_ID-$task\" lost || SLURM_ARRAY_TASK_ID=$task sh $script
        done
        echo $SLURM_ARRAY_JOB_ID",
    );
    sandbox
}

#[test]
fn rounds_on_slurm_give_the_bytes_of_a_local_run() {
    let head = "trials = 40\nbudget.evaluations = 500\nproblem.kind = 'lizard'\nslurm.tasks = 3";
    let solver =
        |temperature| format!("solver = {{ kind = 'annealing', temperature = {temperature} }}");
    let stop = "stop = { when = 'decided', metric = 'cost' }";
    for (command, rest) in [
        ("tune --budget 120", solver("{ from = 0.01, to = 10, log = true }")),
        ("tune --budget 120", solver("[0.1, 0.3, 1, 9]")),
        ("run", format!("{}\n{stop}", solver("[0.3, 9]"))),
        ("run --confirm", solver("[0.3, 9]")),
    ] {
        let sandbox = prompt_cluster(&format!("{head}\n{rest}"));
        exits(&sandbox, 0, &format!("{command} e.toml --out out --slurm"));
        sandbox.ok(&format!("{command} e.toml --out local"));
        assert!(sandbox.path("out/slurm").exists(), "{rest}");
        for part in ["", "race", "confirmation"] {
            if sandbox.path(&format!("local/{part}")).exists() {
                sandbox.assert_same_results(&format!("local/{part}"), &format!("out/{part}"));
            }
        }
    }
}

#[test]
fn a_search_goes_on_after_a_task_was_lost() {
    let sandbox = prompt_cluster(
        "budget.evaluations = 500\nproblem.kind = 'lizard'\nslurm.tasks = 3
        solver = { kind = 'annealing', temperature = { from = 0, to = 2 } }",
    );
    sandbox.write("lost", "2-3\n");
    let command = "tune e.toml --budget 100 --out out --slurm";
    assert_has(&exits(&sandbox, 1, command).stderr, &["job 2 ended without 1 trial"]);
    assert_has(&exits(&sandbox, 0, command).stderr, &["11 reused"]);
    sandbox.ok("tune e.toml --budget 100 --out local");
    sandbox.assert_same_results("local/race", "out/race");
}

#[test]
fn a_refused_job_leaves_the_results_of_the_last_run() {
    let sandbox = cluster();
    sandbox.ok("run e.toml --out out");
    let trials = sandbox.read("out/trials.csv");
    sandbox.write_script("bin/sbatch", "echo 'invalid partition' >&2; exit 1");
    let refusal = exits(&sandbox, 2, "run e.toml --out out --slurm --set seed=9").stderr;
    assert_has(&refusal, &["invalid partition"]);
    assert_eq!(sandbox.read("out/trials.csv"), trials);
}

#[test]
fn a_fresh_run_in_several_jobs_does_not_pick_up_a_running_one() {
    let sandbox = cluster();
    exits(&sandbox, 0, "run e.toml --out out --slurm --detach");
    let refusal = exits(&sandbox, 2, "run e.toml --out out --slurm --confirm --fresh").stderr;
    assert_has(&refusal, &["scancel --clusters=far 7"]);
}

#[test]
fn a_job_gets_the_trials_resources_and_keeps_the_users_throttle() {
    let sandbox = cluster();
    let script = |flags: &str| {
        exits(&sandbox, 0, &format!("run e.toml --slurm --print-script {flags}")).stdout
    };
    let shared_gpu = "--set 'solver.resources={gpus=0.5,cores=2}'";
    assert_has(&script(shared_gpu), &["#SBATCH --gres=gpu:1", "#SBATCH --cpus-per-task=4"]);
    let own =
        script(&format!("{shared_gpu} --cpus 2 --sbatch=--gpus=a100:1 --sbatch=--array=0-9%5"));
    assert_has(&own, &["--cpus-per-task=2", "1-4%5"]);
    assert!(!own.contains("--gres") && !own.contains("task=4") && !own.contains("0-9"), "{own}");
    sandbox.write("e.toml", EXPERIMENT.replace("tasks = 4,", ""));
    assert_has(&script("--sbatch=--array=0-9%5"), &["1-10%5", "ID/10"]);
}

#[test]
fn a_job_that_can_never_start_is_explained() {
    let sandbox = cluster();
    sandbox.write_script(
        "bin/squeue",
        "if [ -f lives ]; then echo '7_[1-4]|PENDING|PartitionTimeLimit'; rm lives; fi",
    );
    let stderr = exits(&sandbox, 1, "run e.toml --slurm --quiet").stderr;
    assert_has(&stderr, &["cannot start as it is (PartitionTimeLimit)", "lower --time", "scancel"]);
}
