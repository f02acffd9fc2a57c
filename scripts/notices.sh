#!/usr/bin/env bash
# Prints the notices of what the build takes from Debian's packages. Given a program, it adds those
# of the libraries that the program loads, for a package that bundles them. With --portable, the
# libraries are those in MSCRED_PORTABLE instead.
set -euo pipefail
shopt -s inherit_errexit
root=$(dirname "$0")/..
left_out='^(g\+\+|cmake|ninja-build|ccache|protobuf-compiler|tzdata|libc6|libgcc-s1|libstdc\+\+6)$'

portable=
[[ ${1-} != --portable ]] || { portable=$MSCRED_PORTABLE && shift; }

packages=$({
  awk '$1 == "build"' "$root/packages.txt"
  (($# == 0)) || "$root/deploy/linked-packages.sh" "$1"
} | awk '{ print $3 }' | grep -Ev "$left_out")
[[ -z $portable ]] || packages=$(grep -E '^(libjs-|node-|python-|libonnx)' <<<"$packages")
# The packages of one source have the same notice.
sources=$(xargs dpkg-query -W -f '${source:Package}=${source:Version} ${Package}\n' <<<"$packages" |
  sort -u -k 1,1)

cat <<'TEXT'
mscred's own licence is Apache-2.0, in the file LICENSE.

A build with the CUDA back end holds NVIDIA's CUDA runtime, under the terms at
https://docs.nvidia.com/cuda/eula/.

It also holds or uses parts of the Debian packages below, unchanged. The source of each is at
https://snapshot.debian.org/, under the name and version in its heading.
TEXT
notices=()
while read -r source package; do
  notices+=("/usr/share/doc/$package/copyright")
  printf '\n======== %s\n\n' "$source"
  cat "${notices[-1]}"
done <<<"$sources"
if [[ -n $portable ]]; then
  for notice in "$portable"/../sources/*/debian/copyright; do
    notices+=("$notice")
    printf '\n======== %s\n\n' "$(sed -E '1!d; s/ \((.*)\).*/=\1/' "${notice%/*}/changelog")"
    cat "$notice"
  done
  for record in "$portable"/{prefix,../headers}/conda-meta/*.json; do
    folder=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")/info/licenses
    [[ -d $folder ]] || continue
    printf '\n======== %s, from conda-forge\n\n' "$(basename "$record" .json)"
    find "$folder" -type f -exec cat {} +
  done
fi
for licence in /usr/share/common-licenses/*; do
  grep -qF "$licence" "${notices[@]}" || continue
  printf '\n======== %s\n\n' "$licence"
  cat "$licence"
done
