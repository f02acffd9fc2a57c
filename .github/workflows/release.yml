# For a tag such as v0.2.0: builds and tests the wheels, the archives and the Debian package, and
# drafts a release with them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    # packages.txt names Debian 12's packages, and the tests enter bare systems.
    container:
      image: debian:12
      options: --init --privileged
    timeout-minutes: 120
    steps:
      - name: Install what fetches the source and starts the build
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git make
      - uses: actions/checkout@v4
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: make test-install test-release
      - name: Gather the files, with their checksums
        run: |
          cp build/dist/*.deb build/release
          cd build/release
          sha256sum mscred* >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: build/release

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md." ./*
        env:
          GH_TOKEN: ${{ github.token }}
