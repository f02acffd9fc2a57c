#!/usr/bin/env bash
# repair-wheel.sh WHEEL NOTICES OUT [FLAG...] puts in OUT a wheel that holds the libraries it needs,
# and their licences. The flags are auditwheel's.
set -euo pipefail
PATH=$(realpath "$(dirname "$0")/../build/venv/bin"):$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

auditwheel repair --wheel-dir "$scratch/repaired" "${@:4}" "$1"
python -m wheel unpack --dest "$scratch/unpacked" "$scratch"/repaired/*.whl
site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
licences=$(echo "$scratch"/unpacked/*/*.dist-info/licenses)
{
  cat "$2"
  printf '\n======== nanobind\n\n'
  cat "$site"/nanobind-*.dist-info/licenses/LICENSE
  printf "\n======== robin-map, a part of nanobind\n\n"
  sed '/\*\//q' "$site/nanobind/ext/robin_map/include/tsl/robin_map.h"
} >"$licences/NOTICES"
python -m wheel pack --dest-dir "$3" "$scratch"/unpacked/*
