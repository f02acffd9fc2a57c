#!/usr/bin/env bash
# Puts in the given folder a wheel for systems like this one.
set -euo pipefail
out=$(realpath -m "${1:?name the folder for the wheel}")
cd "$(dirname "$0")/.."
PATH=$PWD/build/venv/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# This goes by way of a source archive, unpacked in TMPDIR, so the checkout stays as it is.
TMPDIR=$scratch CCACHE_BASEDIR=$scratch python -m build --no-isolation --outdir "$scratch/plain"
python -m zipfile --extract "$scratch"/plain/*.whl "$scratch/files"
scripts/notices.sh "$scratch/files/mscred_fleet/bin/mscred" >"$scratch/NOTICES"
mkdir -p "$out"
rm -f "$out"/mscred-*.whl
scripts/repair-wheel.sh "$scratch"/plain/*.whl "$scratch/NOTICES" "$out"
