#!/usr/bin/env bash
# Puts in the given folder a wheel that holds the libraries it needs, and their licences.
set -euo pipefail
out=$(realpath -m "${1:?name the folder for the wheel}")
cd "$(dirname "$0")/.."
PATH=$PWD/build/venv/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# This goes by way of a source archive, unpacked in TMPDIR, so the checkout stays as it is.
TMPDIR=$scratch CCACHE_BASEDIR=$scratch python -m build --no-isolation --outdir "$scratch/plain"
auditwheel repair --wheel-dir "$scratch/repaired" "$scratch"/plain/*.whl

python -m wheel unpack --dest "$scratch/unpacked" "$scratch"/repaired/*.whl
python -m zipfile --extract "$scratch"/plain/*.whl "$scratch/plain/files"
site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
licences=$(echo "$scratch"/unpacked/*/*.dist-info/licenses)
{
  scripts/notices.sh "$scratch/plain/files/mscred_fleet/bin/mscred"
  printf '\n======== nanobind\n\n'
  cat "$site"/nanobind-*.dist-info/licenses/LICENSE
  printf "\n======== robin-map, a part of nanobind\n\n"
  sed '/\*\//q' "$site/nanobind/ext/robin_map/include/tsl/robin_map.h"
} >"$licences/NOTICES"

mkdir -p "$out"
rm -f "$out"/mscred-*.whl
python -m wheel pack --dest-dir "$out" "$scratch"/unpacked/*
