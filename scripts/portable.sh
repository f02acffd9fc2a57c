#!/usr/bin/env bash
# portable.sh x86_64|aarch64 makes build/portable/PROCESSOR, for cmake/portable.cmake: a compiler
# for glibc 2.28 in tools/, and the libraries in prefix/. It needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
processor=$1
shared=$root/build/portable
export MSCRED_PORTABLE=$shared/$processor
prefix=$MSCRED_PORTABLE/prefix
compiler=$MSCRED_PORTABLE/tools/bin/$processor-conda-linux-gnu
platform=linux-${processor/x86_64/64}

listed() {
  awk -v kind="$1" '$1 == "portable" && $2 == kind { print $3 }' "$root/packages.txt"
}

from_conda() {
  [[ -e $1/packages && $(<"$1/packages") == "$*" ]] && return
  local action=create
  [[ ! -d $1/conda-meta ]] || action=install
  micromamba $action -y -c conda-forge -p "$@"
  echo "$*" >"$1/packages"
}

# With lists of their own, so that the system's stay as they are.
fetch_sources() {
  local folder=$shared/sources name patch
  local wanted
  wanted=$(listed source && listed patched)
  [[ -e $folder/done && $(<"$folder/done") == "$wanted" ]] && return
  local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$folder/list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder/lists")
  rm -rf "$folder"
  mkdir -p "$folder/lists/partial"
  echo "deb-src http://deb.debian.org/debian trixie main" >"$folder/list"
  "${apt[@]}" update
  for name in $(listed source) $(listed patched); do
    mkdir "$folder/$name"
    (
      cd "$folder/$name"
      for part in --tar-only --diff-only; do "${apt[@]}" source --download-only $part "$name"; done
      tar --extract --strip-components=1 --file "$name"_*.orig.tar.*[z2]
      tar --extract --file "$name"_*.debian.tar.xz
    )
  done
  for name in $(listed patched); do
    while read -r patch _; do
      patch --silent -p1 -d "$folder/$name" -i "debian/patches/$patch"
    done < <(grep -Ev '^(#|$)' "$folder/$name/debian/patches/series")
  done
  echo "$wanted" >"$folder/done"
}

# build NAME SHARED OPTION...
build() {
  local name=$1 folder=$MSCRED_PORTABLE/$1 options=("${@:3}")
  [[ -e $folder.done ]] && return
  cmake -S "$shared/sources/$name" -B "$folder" -G Ninja --log-level=ERROR -Wno-dev --no-warn-unused-cli \
    --toolchain "$root/cmake/portable.cmake" --install-prefix "$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS="$2" \
    -DBUILD_TESTING=OFF "${options[@]/#/-D}"
  # All of protobuf would take five times as long as the part that is used.
  if [[ $name == protobuf ]]; then
    cmake --build "$folder" --target libprotobuf-lite
    cp "$folder/libprotobuf-lite.a" "$prefix/lib"
    cp -r "$shared/sources/protobuf/src/google" "$prefix/include"
  else
    cmake --build "$folder" --target install
  fi
  rm -r "$folder"
  touch "$folder.done"
}

# shellcheck disable=SC2046
{
  from_conda "$shared/headers" $(listed headers)
  from_conda "$MSCRED_PORTABLE/tools" "gxx_$platform=15" "sysroot_$platform=2.28"
  from_conda "$prefix" --platform "$platform" $(listed library)
}
# Else the linker would take these over the compiler's own.
rm -f "$prefix"/lib/lib{stdc++,gcc_s}.so
fetch_sources

build cctz OFF BUILD_{TOOLS,EXAMPLES,BENCHMARK}=OFF
build fmtlib OFF FMT_{DOC,TEST}=OFF
build highway OFF HWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
build onetbb OFF TBB_{TEST,STRICT}=OFF TBBMALLOC_BUILD=OFF TBB_ENABLE_IPO=OFF TBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON
build protobuf OFF protobuf_BUILD_{TESTS,PROTOC_BINARIES}=OFF
build pugixml OFF
build snappy OFF SNAPPY_BUILD_{TESTS,BENCHMARKS}=OFF
build sqlitecpp OFF SQLITECPP_{INTERNAL_SQLITE,RUN_CPPLINT,RUN_CPPCHECK}=OFF
build libmaxminddb OFF MAXMINDDB_BUILD_BINARIES=OFF
build libpcap OFF DISABLE_{DBUS,BLUETOOTH,RDMA,LINUX_USBMON,NETMAP,DPDK,DAG,SEPTEL,SNF,TC}=ON BUILD_WITH_LIBNL=OFF ENABLE_REMOTE=OFF
build yaml-cpp OFF YAML_CPP_BUILD_{TESTS,TOOLS,CONTRIB}=OFF
build tiff ON tiff-{tools,tests,contrib,docs,opengl}=OFF {cxx,jbig,lerc,webp,libdeflate}=OFF \
  CMath_LIBRARY="$("$compiler-gcc" -print-file-name=libm.so)"
build mosquitto ON WITH_{CLIENTS,BROKER,APPS,PLUGINS,CJSON,LIB_CPP}=OFF DOCUMENTATION=OFF
build libarchive ON ENABLE_{TAR,CPIO,CAT,UNZIP,TEST,WERROR,OPENSSL,LIBXML2,EXPAT,ACL,XATTR,ICONV,LIBB2,LZ4,PCREPOSIX,PCRE2POSIX}=OFF
build curl ON BUILD_{CURL_EXE,LIBCURL_DOCS,MISC_DOCS,EXAMPLES}=OFF CURL_USE_{LIBPSL,LIBSSH2}=OFF \
  USE_{NGHTTP2,LIBIDN2}=OFF CURL_{BROTLI,ZSTD}=OFF CURL_CA_{BUNDLE,PATH}=none \
  CURL_DISABLE_{DICT,FILE,FTP,GOPHER,IMAP,LDAP,MQTT,POP3,RTSP,SMB,TELNET,TFTP}=ON

cp -r "$shared/sources/protozero/include/protozero" "$shared/sources/libcsv/csv.h" \
  "$shared/sources/libstb/stb_easy_font.h" "$prefix/include"
"$compiler-gcc" -O2 -fPIC -c "$shared/sources/libcsv/libcsv.c" -o "$MSCRED_PORTABLE/csv.o"
"$compiler-ar" rcsD "$prefix/lib/libcsv.a" "$MSCRED_PORTABLE/csv.o"
