"""The source against the newest libraries that can be had. To save time, it is not optimised."""

import shutil

from trial import ROOT, entering, run, train_and_detect

NEWEST = """gxx cmake ninja cli11 eigen fast_float fmt libarchive libboost-headers libcurl libhwy
libmaxminddb libpcap libprotobuf libsodium mosquitto nlohmann_json openssl pugixml snappy sqlitecpp
tbb-devel tomlplusplus zlib libjpeg-turbo libpng libtiff yaml-cpp"""
PLAIN = ["-DCMAKE_BUILD_TYPE=None", "-DMSCRED_CUDA=OFF"]


def test_it_builds_with_conda_forges(tmp_path):
    prefix, build = tmp_path / "conda", tmp_path / "build"
    run("micromamba", "create", "--quiet", "-y", "-c", "conda-forge", "-p", prefix, *NEWEST.split())
    # conda-forge lacks these four.
    own = ROOT / "build/portable/x86_64/prefix"
    run(
        "cp",
        "-r",
        *(own / "include" / name for name in ("cctz", "csv.h", "protozero", "stb_easy_font.h")),
        prefix / "include",
    )
    run("cp", own / "lib/libcctz.a", own / "lib/libcsv.a", prefix / "lib")
    inside = ["micromamba", "run", "-p", prefix, "cmake"]
    run(
        *inside,
        "-S",
        ROOT,
        "-B",
        build,
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *PLAIN,
        "-DJEMALLOC=",
    )
    run(*inside, "--build", build, "--target", "mscred")
    assert f"{prefix}/lib/libfmt" in run("ldd", build / "bin/mscred")
    train_and_detect([build / "bin/mscred"], tmp_path)


def test_it_builds_on_debian_13(as_root, tmp_path):
    root = tmp_path / "root"
    run("debootstrap", "--variant=minbase", "--include=make", "trixie", root)
    run("git", "clone", "--quiet", ROOT, root / "src")
    run(*entering(root), "make", "-C", "/src", f"CMAKE_FLAGS={' '.join(PLAIN)}")
    train_and_detect([*entering(root), "/src/build/bin/mscred"], "/work")
    shutil.rmtree(root)
