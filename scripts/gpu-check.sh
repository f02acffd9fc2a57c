#!/usr/bin/env bash
# Checks and times the CUDA back end on a real GPU, in under ten minutes. It needs only bash, tar,
# python3 and the folder that gpu-bundle.sh made. These variables are optional:
#   GPU_BUNDLE        that folder (build/gpu-bundle)
#   GPU_CHECK_OUT     where the logs and the table go (build/gpu-check)
#   GPU_CHECK_PYTHON  the Python that has PyTorch (python3)
#   GPU_CHECK_SYNTH, GPU_CHECK_TRAIN, GPU_CHECK_BENCH  more flags for synth, train, gpu_table.py
#   GPU_CHECK_AUTOENCODER  more flags for bench/autoencoder.py
set -uo pipefail
cd "$(dirname "$0")/.." || exit
stop() { echo "gpu-check: $*" >&2 && exit 1; }

packed=$(realpath -m "${GPU_BUNDLE:-build/gpu-bundle}")
[[ -f $packed/programs.tar.gz ]] ||
  stop "$packed holds no programs. Run make gpu-bundle where mscred builds, and copy it here."
# Not in /tmp, from which some machines run no programs.
bundle=$(mktemp -d "$packed/unpacked.XXXXXX") || exit
trap 'rm -rf "$bundle"' EXIT
tar -xzf "$packed/programs.tar.gz" --no-same-owner -C "$bundle" ||
  stop "$packed/programs.tar.gz is damaged. Copy it again."

out=${GPU_CHECK_OUT:-build/gpu-check}
python=${GPU_CHECK_PYTHON:-python3}
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
export MSCRED_PROGRAM=$bundle/bin/mscred PYTHONUNBUFFERED=1
export RC_PARAMS=${RC_PARAMS:-seed=1 max_success=25}
read -ra bench_flags <<<"${GPU_CHECK_BENCH:-}"
read -ra autoencoder_flags <<<"${GPU_CHECK_AUTOENCODER:-}"
summary=()
status=0

record() {
  summary+=("$(printf '%-8s%s%s' "$1" "$2" "${3:+: $3}")")
  echo "${summary[-1]}"
  [[ $1 != FAILED ]] || status=1
}

# attempt NAME DEADLINE COMMAND... The deadline is in seconds from the start of the whole check, so
# time that a step does not use goes to the next. Sets `log`, and `problem` if the command fails.
attempt() {
  local limit=$(($2 - SECONDS > 1 ? $2 - SECONDS : 1))
  log=$out/$1.log
  echo "== $1"
  # In the background, so that Ctrl-C reaches the trap at once.
  timeout --kill-after=5 "$limit" "${@:3}" >"$log" 2>&1 &
  wait $!
  local code=$?
  case $code in
    0) problem= ;;
    124) problem="not done in $limit s" ;;
    *) problem="exit status $code" ;;
  esac
}

conclude() {
  if [[ -z $problem ]]; then
    record passed "$1"
  else
    tail -n 30 "$log"
    record FAILED "$1" "$problem; see $log"
  fi
}

step() { attempt "$@" && conclude "$1"; }

sanitize() {
  if ! command -v compute-sanitizer >/dev/null; then
    record SKIPPED "$1" "compute-sanitizer is not on the PATH"
    return
  fi
  attempt "$1" "$2" compute-sanitizer --tool "$1" --error-exitcode 9 "${@:3}" \
    "$bundle/bin/gpu_test" --gtest_filter=Cuda.EveryVersionPassesTheSelfCheck
  if grep -qE 'Device not supported|=== Error: (Failed to initialize|.* before first instrumented)' "$log"; then
    record SKIPPED "$1" "compute-sanitizer cannot attach here; see $log"
    return
  fi
  grep -q 'PASSED.* [1-9]' "$log" || problem=${problem:-no test ran}
  conclude "$1"
}

mkdir -p "$out" || exit
rm -f "$out/events/verdict.json"
trap 'kill $! 2>/dev/null; exit 130' INT TERM

attempt doctor 40 "$MSCRED_PROGRAM" doctor
cat "$log"
# The doctor's status does not tell, as it is content with a CPU alone.
if ! grep -q '^GPU ' "$log" || grep -q 'will use the CPU' "$log"; then
  stop "there is no usable GPU${problem:+ (mscred doctor: $problem)}, so nothing was checked."
fi
conclude doctor

step suite 150 "$bundle/bin/gpu_test" --gtest_brief=1
step same-events 190 "$python" bench/same_events.py "$MSCRED_PROGRAM" "$out/events" \
  --synth="${GPU_CHECK_SYNTH:-}" --train="${GPU_CHECK_TRAIN:-}"
# The back end checks every call itself, and expects some to fail.
sanitize memcheck 215 --report-api-errors no
sanitize initcheck 240
sanitize racecheck 270

attempt pytorch 300 "$python" -c 'import torch; assert torch.cuda.is_available(), "no GPU"'
if [[ -n $problem ]]; then
  record SKIPPED "extension, and PyTorch's timings" "$python has no PyTorch that sees the GPU"
  autoencoder_flags+=(--alone)
else
  bench_flags+=(--torch "$python")
  if [[ ! -d $bundle/python/mscred_torch ]]; then
    record SKIPPED extension "it is not in the bundle"
  elif ! "$python" -c 'import pytest' 2>/dev/null; then
    record SKIPPED extension "$python has no pytest"
  else
    step extension 380 env PYTHONPATH="$bundle/python${PYTHONPATH:+:$PYTHONPATH}" \
      "$python" -m pytest -q tests/torch
  fi
fi

step autoencoder 440 "$python" bench/autoencoder.py --program "$bundle/bin/mscred_autoencoder" \
  --devices tf32 bf16 fp16 --rounds 1 "${autoencoder_flags[@]}"
step benchmark 585 "$python" bench/gpu_table.py "$bundle/bin/mscred_stages" \
  --events "$out/events/verdict.json" --seconds $((575 - SECONDS)) "${bench_flags[@]}"
grep -q '^- PyTorch.*FAILED' "$log" && record SKIPPED "some of PyTorch's timings" "see $log"
echo
{
  sed -n '/ windows), /,$p' "$log"
  echo
  sed -n '/^Training the autoencoder/,$p' "$out/autoencoder.log"
} | tee "$out/table.md"

printf '\nAfter %s s, with the logs in %s:\n' "$SECONDS" "$out"
printf '  %s\n' "${summary[@]}"
exit $status
