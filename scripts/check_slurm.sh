#!/usr/bin/env bash
# A Slurm run with a cancelled task must give the bytes of a local run, and so must one of a Python
# function, whose tasks keep their workers, and those that go round by round.
# Usage: scripts/with_slurm.sh scripts/check_slurm.sh TRIALGRID
set -euo pipefail
trialgrid=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
expect() { grep -Eq -- "$1" log || { echo "expected /$1/ in:"; cat log; exit 1; }; }

cat > e.toml <<'END'
trials = 40
problem.kind = "external"
solver = { kind = "command", command = "sh -c 'sleep 0.2; echo $(({seed} % {m}))'", params.m = [7, 9] }
slurm = { partition = "short", time = "5", tasks = 2000 }
END
"$trialgrid" run e.toml --out local --threads 16 -q > /dev/null

# This Slurm allows arrays of 4, and 2,000 tasks are asked for.
# The user's environment must neither move the job nor hide it.
export SBATCH_PARTITION=nowhere SBATCH_ARRAY_INX=1-2 SQUEUE_STATES=CANCELLED
"$trialgrid" run e.toml --out cluster --slurm --detach 2> log
expect "allows 4 tasks"
job=$(sed -nE 's/.*submitted Slurm job ([0-9]+).*/\1/p' log)
if "$trialgrid" run e.toml --out cluster 2> log; then exit 1; fi
expect "is at work"

for _ in $(seq 300); do [ -s "cluster/store/shards/$job-1.journal" ] || sleep 0.1; done
sleep 1
scancel "${job}_1"
"$trialgrid" report cluster -q > /dev/null
"$trialgrid" prune cluster > /dev/null

"$trialgrid" run e.toml --out cluster --slurm 2> log > /dev/null
expect "still at work"
expect "80 trials: (6[1-9]|7[0-9]) reused"
for file in trials.csv summary.csv comparisons.csv; do
    cmp "local/$file" "cluster/$file"
done
echo "Slurm: $(grep reused log) after scancel; the results equal those of a local run"

cat > f.py <<'END'
import random
print(file=open("starts", "a"))
def solve(trial):
    (trial.dir / "id").write_text(trial.id)
    return random.random()
END
cat > f.toml <<'END'
trials = 300
problem.kind = "external"
solver = { kind = "python", function = "f.py:solve" }
slurm = { partition = "short", tasks = 2, cpus = 1 }
END
"$trialgrid" run f.toml --out cluster-python --slurm -q > /dev/null
starts=$(wc -l < starts)
[ "$starts" = 2 ] || { echo "2 tasks have started $starts workers"; exit 1; }
"$trialgrid" run f.toml --out local-python -q > /dev/null
cmp {local,cluster}-python/trials.csv
diff -r {local,cluster}-python/trials
echo "Slurm: one worker for each task; the results and folders equal those of a local run"

"$trialgrid" init p.toml --problem 2> /dev/null
printf '[slurm]\npartition = "short"\ntasks = 2\ncpus = 1\n' >> p.toml
"$trialgrid" run p.toml --out cluster-class --slurm -q > /dev/null
"$trialgrid" run p.toml --out local-class -q > /dev/null
cmp {local,cluster}-class/trials.csv
echo "Slurm: a problem in Python gives the results of a local run"

cat > r.toml <<'END'
trials = 30
budget.evaluations = 2000
problem.kind = "lizard"
solver = { kind = "annealing", temperature = [0.3, 9] }
slurm = { partition = "short", tasks = 2, cpus = 1 }
END
search=(tune r.toml --budget 90 --set 'solver.temperature={ from = 0.01, to = 10, log = true }')
"$trialgrid" "${search[@]}" --out cluster-tuned --slurm -q > /dev/null
"$trialgrid" "${search[@]}" --out local-tuned -q > /dev/null
for file in race/trials.csv trials.csv tuned.toml; do
    cmp {local,cluster}-tuned/$file
done
rule=(run r.toml --set 'stop={ when = "decided", metric = "cost" }')
"$trialgrid" "${rule[@]}" --out cluster-stopped --slurm -q > /dev/null
"$trialgrid" "${rule[@]}" --out local-stopped -q > /dev/null
cmp {local,cluster}-stopped/trials.csv
echo "Slurm: a search and a stopping rule give the results of a local run"

"$trialgrid" run r.toml --out cluster-pending --slurm --partition brief --time 10 \
    --sbatch=--array=1-2%1 > /dev/null 2> log &
for _ in $(seq 40); do
    grep -q PartitionTimeLimit log || sleep 1
done
squeue --noheader --states PENDING --partition brief --format %i >> log
kill $!
scancel --partition brief
expect 'cannot start as it is \(PartitionTimeLimit\)'
expect '1-2%1'
echo "Slurm: a job over its partition's time limit is explained, and has the user's throttle"
