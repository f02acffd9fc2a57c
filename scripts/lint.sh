#!/usr/bin/env bash
# Checks all C++ and Python, tests included. Takes a build folder that has the tests configured.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1
sources() { git ls-files -co --exclude-standard "$@"; }

sources '*.h' '*.cpp' '*.cu' '*.cuh' | xargs clang-format-22 --dry-run --Werror
build/venv/bin/ruff format --check
build/venv/bin/ruff check
build/venv/bin/mypy
# The PyTorch extension needs PyTorch's headers, so test-torch.sh checks it.
sources '*.cpp' '*.cu' ':!python/torch' | xargs build/venv/bin/python scripts/tidy.py "$build"
