#!/usr/bin/env bash
# Runs every shipped experiment and example with the release build, and has an unoptimised build
# verify a sample of each, so that the two must agree. Needs ortools for Python.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --locked --quiet
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for file in experiments/*.toml; do
    echo "$file"
    out=$scratch/$(basename "$file" .toml)
    target/release/trialgrid run "$file" --out "$out" --quiet > /dev/null
    target/debug/trialgrid verify "$out" --sample 4 --run-commands --quiet
done
target/release/examples/queens run examples/queens.toml --out "$scratch/queens" --quiet > /dev/null
(cd "$scratch" && "$OLDPWD/target/release/examples/evolution_strategy" > /dev/null)
