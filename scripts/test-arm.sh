#!/usr/bin/env bash
# Builds the NEON kernels in the given folder, and runs the suites of kernels and models under qemu.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1
cmake -S tests/arm -B "$build" -G Ninja --log-level=WARNING -DARM_ROOT="$PWD/build/arm64" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${@:2}"
cmake --build "$build" -j "$(nproc)"
ctest --test-dir "$build" -j "$(nproc)" --output-on-failure --no-tests=error
