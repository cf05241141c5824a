#!/usr/bin/env bash
# Installs the peers under target/, runs each beside trialgrid, and prints the ratios.
# Needs Linux, Python 3.11 and GNU time.
# Arguments name the parts to run; see scripts/bench/__main__.py.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked
cargo build --release --locked --manifest-path scripts/peers/Cargo.toml --target-dir target/peers
cargo install --quiet freebj --version 1.1.3 --root target/peers
[ -x target/peers/venv/bin/python ] || python3 -m venv target/peers/venv
target/peers/venv/bin/pip install --quiet ortools joblib optuna scikit-learn
PYTHONPATH=scripts:experiments/solvers target/peers/venv/bin/python -m bench "$@"
