#!/usr/bin/env bash
# Installs with cargo from a packaged crate and a git URL, and with pip from a wheel and a git URL.
# Each must work in an empty folder. Needs the Python of .ci/run on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# This is about the files that an installation gets, so unoptimised builds will do.
export CARGO_TARGET_DIR=$root/target

cargo package --locked --no-verify --allow-dirty --quiet
tar -xzf "$CARGO_TARGET_DIR"/package/trialgrid-*.crate -C "$scratch"
cargo install --debug --locked --quiet --path "$scratch"/trialgrid-* --root "$scratch/crate"
# A repository of its own, because cargo cannot fetch from a shallow clone.
mkdir "$scratch/repository"
git archive HEAD | tar -x -C "$scratch/repository"
git -C "$scratch/repository" init --quiet
git -C "$scratch/repository" add --all
git -C "$scratch/repository" -c user.name=check -c user.email=check@localhost commit -qm sources
cargo install --debug --locked --quiet --git "file://$scratch/repository" trialgrid --root "$scratch/git"

for source in crate git; do
    mkdir "$scratch/$source/empty" && cd "$scratch/$source/empty"
    ../bin/trialgrid init --quiet
    ../bin/trialgrid run experiment.toml --quiet > /dev/null
    test -s results/experiment/report.html
    echo "installed from $source: init and run work"
done

cd "$root"
scripts/build_wheel.sh
python -m venv "$scratch/python"
"$scratch/python/bin/pip" install --quiet "$(ls target/wheels/*.whl)[dask]" scikit-learn
python scripts/check_docs.py "$scratch/python/bin/trialgrid" docs/tutorial.md > /dev/null
"$scratch/python/bin/python" -c 'import distributed'
echo "installed from a wheel: the tutorial works, and the extra brings Dask"

mkdir "$scratch/empty" && cd "$scratch/empty"
../python/bin/pip uninstall --quiet --yes trialgrid
MATURIN_PEP517_ARGS="--profile dev" ../python/bin/pip install --quiet "git+file://$scratch/repository"
../python/bin/trialgrid init --python --quiet
../python/bin/python -c 'import trialgrid; assert len(trialgrid.run("experiment.toml").trials) == 90'
echo "installed with pip from git: init and trialgrid.run work"
