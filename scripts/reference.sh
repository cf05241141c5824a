#!/usr/bin/env bash
# Runs every shipped experiment, and writes results/reference and the plots of the docs.
# With --check it writes nothing, and fails if a trial differs from the reference. An unoptimised
# build then verifies a sample too, so that the two builds must agree, and the paper-* studies are
# compiled. Either way each report is checked in Chromium; without --check, its pictures go to
# target/pictures. Needs the packages that .ci/run and scripts/release.sh install.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --locked --quiet --release
[ "${1:-}" != --check ] || cargo build --locked --quiet
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
pictures=()
[ "${1:-}" = --check ] || pictures=(--pictures target/pictures)

for file in experiments/*.toml; do
    name=$(basename "$file" .toml)
    out=$scratch/results/$name kept=results/reference/$name
    echo "$name"
    target/release/trialgrid run "$file" --out "$out" --quiet --details > "$scratch/findings.txt"
    if [ "${1:-}" = --check ]; then
        target/debug/trialgrid verify "$out" --sample 3 --run-commands --quiet
        # The ids of a command's trials depend on the machine's Python.
        [ ! -f "$kept/trials.csv" ] || cmp "$kept/trials.csv" "$out/trials.csv"
        continue
    fi
    # Times differ from run to run.
    ! grep -q '^metrics = .*_seconds' "$file" || continue
    rm -rf "$kept" && mkdir -p "$kept"
    cp "$out/summary.csv" "$scratch/findings.txt" "$kept"
    [ ! -f "$out/comparisons.csv" ] || cp "$out/comparisons.csv" "$kept"
    grep -Eq '^kind = "(command|python)"' "$file" || cp "$out/trials.csv" "$kept"
done
published=()
[ ! -d ../shared/data/results ] || published=(--published ../shared/data)
python3 scripts/check_paper.py target/release/trialgrid "$scratch"/results/paper-* \
    "${published[@]}" --keep "$scratch/article"
python3 scripts/check_report.py target/release/trialgrid "$scratch"/results/* "${pictures[@]}"
[ "${1:-}" != --check ] || exit 0

cp "$scratch"/results/timelapse/plots/*-success-against-budget.svg docs/images/success-against-budget.svg
cp "$scratch"/results/timelapse/plots/*-a-path-*.svg docs/images/path.svg
cp "$scratch"/results/scaling/plots/across-scaling-*-success-rate.svg docs/images/scaling.svg
cp "$scratch"/results/evolution/plots/*-distribution-of-regret.svg docs/images/regret.svg
cp "$scratch"/results/evolution/plots/*-a-chart-of-ga-1g.svg docs/images/chart.svg
cp "$scratch"/results/tsp/plots/*-a-tour-*.svg docs/images/tour.svg
cp "$scratch"/results/generations-lizard/plots/*-best-and-mean-*.svg docs/images/fitness-lizard.svg
cp "$scratch"/results/generations-blackjack/plots/*-best-and-mean-*.svg docs/images/fitness-blackjack.svg
cp target/pictures/timelapse-1280-top.png docs/images/report.png
# The second pass fills in the references.
for _ in 1 2; do
    (cd "$scratch/article/paper-tsp" && pdflatex -interaction=batchmode preview.ltx > /dev/null)
done
pdftoppm -png -r 80 -singlefile "$scratch/article/paper-tsp/preview.pdf" docs/images/paper
