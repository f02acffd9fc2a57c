#!/usr/bin/env bash
# release.sh x86_64|aarch64 OUT puts in OUT an archive of the program for glibc 2.28 and later, and
# for this machine's processor the wheels too.
set -euo pipefail
processor=$1
out=$(realpath -m "$2")
cd "$(dirname "$0")/.."
scripts/portable.sh "$processor"
export MSCRED_PORTABLE=$PWD/build/portable/$processor
export CMAKE_TOOLCHAIN_FILE=$PWD/cmake/portable.cmake
PATH=$PWD/build/venv/bin:$PATH
libraries=$MSCRED_PORTABLE/prefix/lib
build=$MSCRED_PORTABLE/mscred
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$out"
scripts/notices.sh --portable >"$scratch/NOTICES"

# Copies the libraries that a file loads, other than the C library, into a folder.
bundle() {
  local needed
  for needed in $(patchelf --print-needed "$1"); do
    [[ -e $libraries/$needed && ! -e $2/$needed ]] || continue
    cp -L "$libraries/$needed" "$2"
    bundle "$2/$needed" "$2"
  done
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN/../lib' "$1"
}

if [[ $processor == "$(uname -m)" ]]; then
  rm -f "$out"/mscred-*.whl
  # The last one's wheel serves every later version too.
  for version in 3.10 3.11 3.12; do
    python=build/portable/python$version
    [[ -d $python ]] || micromamba create --quiet -y -c conda-forge -p "$PWD/$python" "python=$version" pip
    "$python/bin/python" -m pip install --quiet "nanobind>=2.9" "scikit-build-core>=1.2"
    "$python/bin/python" -m pip wheel --no-deps --no-build-isolation --wheel-dir "$scratch/$version" \
      --config-settings=build-dir="$build" .
    LD_LIBRARY_PATH=$libraries scripts/repair-wheel.sh "$scratch/$version"/*.whl "$scratch/NOTICES" "$out" \
      --plat "manylinux_2_28_$processor" --only-plat
  done
else
  cmake -S . -B "$build" -G Ninja --log-level=WARNING
  cmake --build "$build" --target mscred
fi

name=mscred-$(sed -n 's/^project(mscred VERSION \([^ ]*\).*/\1/p' CMakeLists.txt)-linux-$processor
mkdir -p "$scratch/$name"/{bin,lib}
"$MSCRED_PORTABLE/tools/bin/$processor-conda-linux-gnu-strip" "$build/bin/mscred" -o "$scratch/$name/bin/mscred"
bundle "$scratch/$name/bin/mscred" "$scratch/$name/lib"
cp LICENSE "$scratch/NOTICES" deploy/mscred.service "$scratch/$name"
tar --create --gzip --owner=0 --group=0 --file "$out/$name.tar.gz" --directory "$scratch" "$name"
