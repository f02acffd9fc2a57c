#!/usr/bin/env bash
# Puts promtool in build/venv/bin. Installing Debian's package of it would also start a Prometheus
# server, so the package is only unpacked. Without promtool, the test that needs it is skipped.
set -euo pipefail
tools=$(cd "$(dirname "$0")/../build/venv/bin" && pwd)
if command -v promtool >/dev/null || [[ -x $tools/promtool ]]; then exit; fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
if ! apt-get download -qq prometheus; then
  echo "note: could not fetch promtool; put it on the PATH to have /metrics checked." >&2
  exit
fi
dpkg-deb --extract prometheus_*.deb .
mv usr/bin/promtool "$tools"
