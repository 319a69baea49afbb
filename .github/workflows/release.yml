# A tag such as v0.2.0 makes a draft release, with a wheel and an archive for each platform. See docs/install.md.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  MATURIN_NO_MISSING_BUILD_BACKEND_WARNING: "1"

jobs:
  install:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - name: The tag is the crate's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - run: .ci/check-install --profile dev

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # The only build. On Linux it runs in a manylinux container, so the binary needs no glibc newer than 2.28.
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          maturin-version: v1.17.3
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --profile dist --compatibility pypi --auditwheel check --out wheels
      - name: The wheel's binary reviews a branch, and passes the tests of the built-in workflows
        run: |
          python -m pip install --no-index --target installed wheels/*.whl
          .ci/check-binary installed/bin/moot
          installed/bin/moot test workflows
      - name: The archive gets the same binary
        run: |
          .ci/archive installed/bin "moot-$TARGET"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: dist/*

  draft:
    if: github.ref_type == 'tag'
    needs: [install, binary]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
          path: dist
      - run: python3 .ci/prebuilt.py checksums dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
