#!/usr/bin/env bash
# Runs the first repetition of every experiment in results/reference, and fails unless each of
# its rows is in the reference, byte for byte. scripts/reference.sh --check compares all trials.
# Usage: check_reference.sh TRIALGRID
set -euo pipefail
trialgrid=$(realpath "$1")
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for reference in results/reference/*/trials.csv; do
    name=$(basename "$(dirname "$reference")")
    file=experiments/$name.toml
    fewer=(--set trials=1)
    # A stopping rule decides for itself how many trials it needs.
    ! grep -q '^\[stop\]' "$file" || fewer=()
    "$trialgrid" run "$file" "${fewer[@]}" --out "$scratch/$name" --quiet > /dev/null
    if grep --invert-match --line-regexp --fixed-strings --file "$reference" "$scratch/$name/trials.csv"; then
        echo "these rows of $name are not in $reference" >&2
        exit 1
    fi
    echo "$name: $(($(wc -l < "$scratch/$name/trials.csv") - 1)) trials have their reference bytes"
done
