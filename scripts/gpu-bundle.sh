#!/usr/bin/env bash
# Gathers in build/gpu-bundle what gpu-check.sh needs on a machine that has none of our libraries.
# Takes a build folder that has the tests built.
set -euo pipefail
shopt -s inherit_errexit
build=$(realpath "${1:?name the build folder}")
cd "$(dirname "$0")/.."
bundle=${GPU_BUNDLE:-build/gpu-bundle}
limit_mb=60

# The other machine's own are used: its C and C++ runtimes, since ours might be too old for the
# PyTorch that shares a process with the extension, and its PyTorch and driver.
theirs='^(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|(torch|c10|python|cuda).*))\.so'

fail() { echo "error: $*" >&2 && exit 1; }

# Follows direct needs only, as ldd also lists all that PyTorch needs.
add_libraries_of() {
  local name path
  for name in $(objdump -p "$1" | awk '$1 == "NEEDED" { print $2 }'); do
    [[ $name =~ $theirs || -e $draft/lib/$name ]] && continue
    path=$(ldd "$1" | awk -v name="$name" '$1 == name { print $3 }')
    [[ -f $path ]] || fail "$1 needs $name, which is not installed."
    cp -L "$path" "$draft/lib/$name"
    add_libraries_of "$path"
  done
}

# The bundle appears whole or not at all, so that a stale or partial one is never checked.
draft=$bundle.draft
rm -rf "$bundle" "$draft"
trap 'rm -rf "$draft"' EXIT
mkdir -p "$draft"/{bin,lib}

for program in mscred gpu_test mscred_stages mscred_autoencoder; do
  [[ -x $build/bin/$program ]] || fail "$build/bin/$program is not built. Run make gpu-bundle."
  strip -o "$draft/bin/$program" "$build/bin/$program"
  add_libraries_of "$build/bin/$program"
done
if [[ $("$draft/bin/mscred" doctor --json | tr -d ' \n') == *'"runtime":"none"'* ]]; then
  fail "$build was built without CUDA. Put nvcc on the PATH, and build again."
fi

if [[ -d $build/python/mscred_torch ]]; then
  mkdir "$draft/python"
  cp -rL "$build/python/mscred_torch" "$draft/python"
  find "$draft/python" -name __pycache__ -prune -exec rm -r {} +
  while read -r library; do
    strip --strip-unneeded "$draft/python/$library"
    add_libraries_of "$build/python/$library"
  done < <(find "$draft/python" -name '*.so' -printf '%P\n')
else
  echo "The PyTorch extension is not built, so the bundle leaves it out."
fi

# Packed, since every program holds its own copy of the kernels and of CUDA's runtime.
(cd "$draft" && contents=(*) && tar -czf programs.tar.gz --remove-files "${contents[@]}")

size_mb=$(du -s --apparent-size --block-size=1MB "$draft" | cut -f 1)
((size_mb < limit_mb)) || fail "the bundle takes $size_mb MB, and must stay under $limit_mb MB."
mv "$draft" "$bundle"
echo "Wrote $bundle ($size_mb MB). Copy it with the source tree, and run scripts/gpu-check.sh."
