#!/usr/bin/env bash
# Installs from a packaged crate and from a git URL. Each binary must work in an empty folder.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$root/target/install

cargo package --locked --no-verify --allow-dirty --quiet
tar -xzf "$CARGO_TARGET_DIR"/package/trialgrid-*.crate -C "$scratch"
cargo install --locked --quiet --path "$scratch"/trialgrid-* --root "$scratch/crate"
# A repository of its own, because cargo cannot fetch from a shallow clone.
mkdir "$scratch/repository"
git archive HEAD | tar -x -C "$scratch/repository"
git -C "$scratch/repository" init --quiet
git -C "$scratch/repository" add --all
git -C "$scratch/repository" -c user.name=check -c user.email=check@localhost commit -qm sources
cargo install --locked --quiet --git "file://$scratch/repository" trialgrid --root "$scratch/git"

for source in crate git; do
    mkdir "$scratch/$source/empty" && cd "$scratch/$source/empty"
    ../bin/trialgrid init --quiet
    ../bin/trialgrid run experiment.toml --quiet > /dev/null
    test -s results/experiment/report.html
    echo "installed from $source: init and run work"
done
