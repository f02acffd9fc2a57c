#!/usr/bin/env bash
# Builds the PyTorch extension in a configured build folder, whose libraries it reuses, and tests
# it. Takes that folder, a Python that has PyTorch, and then any arguments for pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath "${1:-build}")
python=$(realpath --no-symlinks "$(command -v "${2:-build/torch/bin/python}")")

cmake -S . -B "$build" --log-level=WARNING -DMSCRED_TORCH_PYTHON="$python"
cmake --build "$build" -j "${JOBS:-$(nproc)}" --target mscred_torch
# lint.sh cannot do this, as it runs without PyTorch's headers.
if command -v clang-tidy-22 >/dev/null; then
  clang-tidy-22 -p "$build" --quiet python/torch/src/*.cpp 2> >(grep -v 'warnings\? generated' >&2)
else
  echo "skipped: clang-tidy-22 on the extension; make lint installs it"
fi
export MSCRED_PROGRAM=${MSCRED_PROGRAM:-$build/bin/mscred}
PYTHONPATH=$build/python timeout 600 "$python" -m pytest tests/torch "${@:3}"
