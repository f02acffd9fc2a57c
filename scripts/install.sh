#!/usr/bin/env bash
# Installs what packages.txt lists for the given jobs, and is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs=" $* "
as_root=()
((EUID == 0)) || as_root=(sudo)

listed() {
  local column=4
  ! grep -qs '^12\.' /etc/debian_version || column=3
  awk -v jobs="$jobs" -v source="$1" -v column=$column \
    'index(jobs, " " $1 " ") && $2 == source { print ($column ? $column : $3) }' packages.txt
}

install_apt() {
  if ! command -v apt-get >/dev/null; then
    echo "note: no apt-get here; install your system's equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

# Installing these would start a service, so they are only unpacked, into build/servers.
install_unpack() {
  command -v apt-get >/dev/null || return 0
  local package folder=build/servers templates=usr/share/prometheus/alertmanager
  mkdir -p $folder
  for package in "$@"; do
    [[ -e $folder/$package.done ]] && continue
    (cd $folder && { apt-get download -qq "$package" ||
      { "${as_root[@]}" apt-get update && apt-get download -qq "$package"; }; })
    dpkg-deb --extract $folder/"$package"_*.deb $folder
    rm $folder/"$package"_*.deb
    touch "$folder/$package.done"
  done
  # Alertmanager looks for these nowhere else.
  [[ -e /$templates/default.tmpl ]] ||
    "${as_root[@]}" install -D -m 644 -t /$templates $folder/$templates/*.tmpl
}

# With lists of their own and only unpacked, so that the system gains no second architecture.
install_arm64() {
  local folder=$PWD/build/arm64
  [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]] || return 0
  local package apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder/lists" -o Dir::State::status=/dev/null)
  mkdir -p "$folder/lists/partial"
  (cd "$folder" && "${apt[@]}" update && "${apt[@]}" download "$@")
  for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder"; done
  rm -r "$folder"/*.deb "$folder/lists"
  echo "$*" >"$folder/packages"
}

install_pip() {
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

install_pip_alone() {
  install_pip --no-deps "$@"
}

install_conda() {
  local package action=install missing=()
  [[ -x build/torch/bin/python ]] || action=create
  for package in "$@"; do
    compgen -G "build/torch/conda-meta/${package%%=*}-[0-9]*" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || micromamba $action --quiet -y -p "$PWD/build/torch" -c conda-forge "${missing[@]}"
}

install_torch_pip() {
  build/torch/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}

for source in apt unpack arm64 pip pip_alone conda torch_pip; do
  mapfile -t packages < <(listed "$source")
  ((${#packages[@]} == 0)) || "install_$source" "${packages[@]}"
done
