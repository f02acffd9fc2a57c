#!/usr/bin/env bash
# Runs fuzzers in turn: run.sh BUILD SECONDS NAME...
# What they learn stays in BUILD/corpus, and an input that fails goes to BUILD/NAME-crash-*.
set -euo pipefail
build=$(realpath "$1")
seconds=$2
shift 2
cd "$(dirname "$0")"

mkdir -p "$build"/corpus/{reader,model,chunk,series,config,capture,objects}
cp seeds/* "$build/corpus/reader"
gzip -nc seeds/plain.csv >"$build/corpus/reader/plain.csv.gz"
xz -c seeds/rows.json >"$build/corpus/reader/rows.json.xz"
python3 -m zipfile --create "$build/corpus/reader/two.zip" seeds/plain.csv seeds/gaps.csv
cp ../program/formats/model-v*.mscred "$build/corpus/model"
cp series_seeds/* "$build/corpus/series"
cp config_seeds/* "$build/corpus/config"
cp objects_seeds/* "$build/corpus/objects"
cp seeds/{conn.log,eve.json} "$build/corpus/capture"
PYTHONPATH=../../examples python3 -B - >"$build/corpus/capture/packets" <<'END'
import sys
from network_traffic import *
a, b = ("10.0.0.1", 1), ("10.0.0.2", 80)
halves = [Frame(2, ip(a[0], b[0], UDP, 8, place) + bytes(8)) for place in (0x2000, 1)]
sys.stdout.buffer.write(pcap([*session(1, a, b, 9, []), *halves, udp(3, ("::1", 1), ("::2", 2))]))
END

for name in "$@"; do
  "$build/bin/${name}_fuzz" -max_total_time="$seconds" -timeout=30 -rss_limit_mb=2048 \
    -dict="$name.dict" -artifact_prefix="$build/$name-" -print_final_stats=1 "$build/corpus/$name"
done
