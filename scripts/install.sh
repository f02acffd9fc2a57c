#!/usr/bin/env bash
# Installs what packages.txt lists for the given jobs, and is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs=" $* "

listed() {
  awk -v jobs="$jobs" -v source="$1" 'index(jobs, " " $1 " ") && $2 == source { print $3 }' packages.txt
}

install_apt() {
  if ! command -v apt-get >/dev/null; then
    echo "note: no apt-get here; install your system's equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

install_pip() {
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

install_pip_alone() {
  install_pip --no-deps "$@"
}

install_conda() {
  [[ -x build/torch/bin/python ]] || micromamba create --quiet -y -p "$PWD/build/torch" -c conda-forge "$@"
}

install_torch_pip() {
  build/torch/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}

for source in apt pip pip_alone conda torch_pip; do
  mapfile -t packages < <(listed "$source")
  ((${#packages[@]} == 0)) || "install_$source" "${packages[@]}"
done
