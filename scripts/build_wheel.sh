#!/usr/bin/env bash
# Builds the wheel for Linux into target/wheels. Zig links it against glibc 2.28, the version of RHEL 8
# and its relatives, which many clusters run. Needs maturin and objdump on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
oldest=2.28

pip install --quiet ziglang==0.17.1
rm -rf target/wheels
maturin build --release --quiet --zig --compatibility "manylinux_${oldest/./_}" --out target/wheels

python -m zipfile --extract target/wheels/*.whl target/wheels/unpacked
needed=$(objdump -T target/wheels/unpacked/*.data/scripts/trialgrid | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
rm -r target/wheels/unpacked
if [ "$(printf '%s\n' "GLIBC_$oldest" "$needed" | sort -V | tail -1)" != "GLIBC_$oldest" ]; then
    echo "the wheel needs $needed, which is newer than $oldest" >&2
    exit 1
fi
echo "$(ls target/wheels/*.whl) needs $needed"
