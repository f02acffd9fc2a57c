# The make targets of .ci/run, one to a job, and the packages.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  make:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-latest
    # packages.txt names Debian 12's packages.
    container:
      image: debian:12
      options: --init --shm-size=1g
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [demo, test, lint, sanitize, test-torch, test-install]
    env:
      CCACHE_DIR: /ccache
      CMAKE_FLAGS: -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
    steps:
      - name: Install what fetches the source and starts the build
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git make
      - uses: actions/checkout@v4
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: /ccache
          key: ccache-${{ matrix.target }}-${{ github.sha }}
          restore-keys: ccache-${{ matrix.target }}-
      - if: matrix.target == 'test-torch'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: make ${{ matrix.target }}
      - if: matrix.target == 'test-install'
        uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            build/dist/*.whl
            build/dist/*.deb
