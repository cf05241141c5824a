#!/usr/bin/env bash
# Everything that must hold before a release: .ci/run, and then the checks that are too slow for it.
# Needs what .ci/run needs, micromamba, and root or sudo. Arguments name the steps to run; the default is all.
# The other steps use the Python that the step `ci` installs, so that must have run once.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/common.sh
trialgrid=target/release/trialgrid

check_ci() { .ci/run; }

# Every shipped experiment in full, its report in Chromium, and the papers in pdflatex.
check_reference() { scripts/reference.sh --check; }

# Published instances and values, and a billion hands of blackjack for each strategy.
check_studies() {
    [ ! -d ../shared/data ] || python scripts/check_standard.py "$trialgrid" ../shared/data
    python scripts/check_blackjack.py "$trialgrid"
}

check_slurm() { as_root scripts/with_slurm.sh scripts/check_slurm.sh "$trialgrid"; }

check_accidents() { python scripts/kill_and_resume.py "$trialgrid"; }

check_installs() { scripts/check_install.sh; }

# conda-forge has the standard library for macOS. Nothing is linked, so this needs no SDK of Apple's.
# BLAKE3 is kept from compiling its C code for the same reason.
check_macos() {
    local rust=$PWD/target/macos/rust
    [ -x "$rust/bin/cargo" ] ||
        micromamba create --yes --quiet --prefix "$rust" --channel conda-forge rust=1.96 rust-std-aarch64-apple-darwin
    PATH=$rust/bin:$PATH RUSTFLAGS='-D warnings' cargo check --locked --all-targets \
        --target aarch64-apple-darwin --target-dir target/macos --features blake3/no_neon
}

check_calibration() { CALIBRATION=full cargo test --locked calibration -- --nocapture; }

steps=("$@")
[ $# -gt 0 ] || steps=(ci reference studies slurm accidents installs macos calibration)
for step in "${steps[@]}"; do
    declare -F "check_$step" > /dev/null || { echo "there is no step \`$step\`" >&2 && exit 2; }
done
install_packages slurm-wlm munge texlive-latex-base texlive-latex-recommended poppler-utils chromium
cargo build --locked --release
for step in "${steps[@]}"; do
    timed "check_$step"
done
