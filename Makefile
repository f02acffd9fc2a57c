# The entry points. CMake does the building, and packages.txt lists what they install.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 600
PREFIX ?= /usr/local
PROGRAM := $(BUILD)/bin/mscred
DEMO := $(BUILD)/demo
TOOLS := build/venv/bin
TORCH := build/torch/bin/python

# Lets checkouts in different folders share the compiler cache.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export MSCRED_PROGRAM := $(abspath $(PROGRAM))

configure = cmake -S . -G Ninja --log-level=WARNING \
	-DCMAKE_CXX_COMPILER_LAUNCHER=$$(command -v ccache) $(CMAKE_FLAGS)

# Makes pip's compiler commands the same as those above, so that ccache answers them.
pip_build = CXX=$${CXX:-c++} CMAKE_CXX_COMPILER_LAUNCHER=$$(command -v ccache) \
	CMAKE_ARGS="$(CMAKE_FLAGS)" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) SKBUILD_BUILD_DIR=build

with_tests = -DMSCRED_TESTS=ON -DMSCRED_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(TOOLS)/python

.PHONY: all demo library install deb wheel release test test-release test-arm test-build test-install test-torch sanitize fuzz lint format \
	gpu-bundle gpu-check bench bench-capture bench-classify bench-commands bench-fleet bench-frames bench-load bench-objects bench-read bench-write bench-quality clean
.NOTPARALLEL:

all:
	@scripts/install.sh build
	$(configure) -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS) --target mscred

demo: all
	$(PROGRAM) synth --out $(DEMO) --slow-fault
	$(PROGRAM) train $(DEMO)/train.csv -o $(DEMO)/demo.mscred
	$(PROGRAM) detect $(DEMO)/demo.mscred $(DEMO)/test.csv \
		--scores $(DEMO)/scores.csv --events $(DEMO)/events.csv --report $(DEMO)/report.html
	@printf '\nThe incidents that were put in, of which the last is a slow drift:\n' && cat $(DEMO)/causes.csv
	@printf '\nOpen %s in a browser.\n' $(DEMO)/report.html

library: all
	cmake --build $(BUILD) -j $(JOBS) --target mscred_shared

install: library
	cmake --install $(BUILD) --strip --prefix $(PREFIX)

deb: library
	@scripts/install.sh deb
	cpack --config $(BUILD)/CPackConfig.cmake

wheel:
	@scripts/install.sh build wheel
	$(pip_build) scripts/wheel.sh $(BUILD)/dist

test-install: deb wheel
	@scripts/install.sh test-install
	$(pip_build) $(TOOLS)/pytest tests/install/test_cmake_install.py tests/install/test_packages.py

# These two need micromamba, which fetches a compiler for older systems.
release:
	@scripts/install.sh build wheel release
	for processor in x86_64 aarch64; do \
		CMAKE_CXX_COMPILER_LAUNCHER=$$(command -v ccache) scripts/release.sh $$processor $(BUILD)/release || exit; \
	done

test-release: release
	@scripts/install.sh test-install
	$(TOOLS)/pytest tests/install/test_release.py tests/install/test_newer_libraries.py

test-build:
	@scripts/install.sh build test
	$(configure) -B $(BUILD) $(with_tests)
	cmake --build $(BUILD) -j $(JOBS)

test: test-build
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error
	$(TOOLS)/pytest --numprocesses $(JOBS) --dist loadfile

sanitize:
	@scripts/install.sh build test
	$(configure) -B $(BUILD)/sanitize -DMSCRED_TESTS=ON -DMSCRED_SANITIZE=ON
	cmake --build $(BUILD)/sanitize -j $(JOBS) --target unit_tests
	ctest --test-dir $(BUILD)/sanitize -j $(JOBS) --output-on-failure --no-tests=error

test-arm:
	@scripts/install.sh build test-arm
	scripts/test-arm.sh $(BUILD)/arm $(CMAKE_FLAGS)

fuzz:
	@scripts/install.sh build fuzz
	$(configure) -B $(BUILD)/fuzz -DCMAKE_CXX_COMPILER=clang++-22 -DMSCRED_SANITIZE=ON -DMSCRED_FUZZ=ON
	cmake --build $(BUILD)/fuzz -j $(JOBS) --target reader_fuzz model_fuzz chunk_fuzz series_fuzz config_fuzz capture_fuzz objects_fuzz
	tests/fuzz/run.sh $(BUILD)/fuzz $(FUZZ_SECONDS) reader model chunk series config capture objects

# Without nvcc, clang-tidy sees the kernels as the emulator compiles them.
lint:
	@scripts/install.sh build test lint
	$(configure) -B $(BUILD)/lint $(with_tests) -DMSCRED_CUDA=OFF -DMSCRED_UNITY=OFF
	scripts/lint.sh $(BUILD)/lint

format:
	@scripts/install.sh test lint
	git ls-files -co --exclude-standard '*.h' '*.cpp' '*.cu' '*.cuh' | xargs clang-format-22 -i
	$(TOOLS)/ruff format

# This and `bench` need micromamba, which fetches PyTorch.
test-torch: test-build
	@scripts/install.sh torch
	scripts/test-torch.sh $(BUILD) $(TORCH)
	$(TORCH) reference/expected_values.py --check
	MSCRED_TORCH_PYTHON=$(TORCH) $(TOOLS)/pytest tests/program/test_pytorch.py

bench: test-build
	@scripts/install.sh torch bench
	$(TORCH) bench/speed.py --write docs/benchmarks.md
	$(TORCH) bench/autoencoder.py
	$(MAKE) bench-commands bench-load

bench-capture: all
	@scripts/install.sh bench-capture
	PYTHONPATH=examples $(TOOLS)/python bench/capture.py

bench-commands: all
	@scripts/install.sh bench-commands
	$(TOOLS)/python bench/commands.py --write docs/benchmarks.md

bench-fleet: all
	@scripts/install.sh bench-fleet
	$(TOOLS)/python bench/fleet.py

bench-frames: test-build
	PYTHONPATH=$(BUILD)/python $(TOOLS)/python bench/frames.py

bench-load: all
	@scripts/install.sh bench-load
	$(TOOLS)/python bench/load.py

# This needs micromamba too.
bench-objects: test-build
	@scripts/install.sh torch bench bench-objects
	$(TORCH) bench/objects.py $(or $(DATA),$(error name the data's folder: DATA=...))

bench-read: all
	@scripts/install.sh bench-read
	$(TOOLS)/python bench/read.py

bench-write: all
	@scripts/install.sh bench-write
	$(TOOLS)/python bench/write.py

gpu-bundle: test-build
	scripts/gpu-bundle.sh $(BUILD)

# On a machine that was given the bundle, this builds and installs nothing.
gpu-check:
	@test -d build/gpu-bundle || $(MAKE) gpu-bundle
	scripts/gpu-check.sh

bench-quality: all
	@scripts/install.sh test
	$(TOOLS)/python bench/quality.py --write docs/benchmarks.md $(or $(DATA),$(error name the data's folder: DATA=...))

bench-classify: test-build
	$(TOOLS)/python bench/classify.py $(or $(DATA),$(error name the data's folder: DATA=...))

clean:
	rm -rf $(BUILD)
