#!/usr/bin/env bash
# Installs the peers under target/, runs each beside trialgrid, and prints the ratios.
# Needs Linux, Python 3.11 and GNU time; for the part `sat`, cadical and minisat; for `timing` and
# `false_verdicts`, hyperfine and a C compiler; and for `tuning`,
# an Rscript with irace (conda-forge has r-irace).
# Arguments name the parts to run and a folder of instances; see scripts/bench/__main__.py.
set -euo pipefail
arguments=()
for argument in "$@"; do
    case $argument in
        */* | .) arguments+=("$(realpath "$argument")") ;;
        *) arguments+=("$argument") ;;
    esac
done
cd "$(dirname "$0")/.."

cargo build --release --locked
cargo build --release --locked --manifest-path scripts/peers/Cargo.toml --target-dir target/peers
cargo install --quiet freebj --version 1.1.3 --root target/peers
[ -x target/peers/venv/bin/python ] || python3 -m venv target/peers/venv
target/peers/venv/bin/pip install --quiet ortools joblib optuna scikit-learn \
    elkai gcol networkx modcma cma ioh iohinspector openpyxl pandas simanneal deap pymoo \
    rustuna smac onnxruntime torch distributed
# `--dask` uses the Python that it finds on PATH, which must be one with Dask.
export PATH=$PWD/target/peers/venv/bin:$PATH
# The peers get one thread too.
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 LOKY_MAX_CPU_COUNT=1
PYTHONPATH=scripts:experiments/solvers python -m bench "${arguments[@]}"
