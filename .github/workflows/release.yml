# A tag such as v0.2.0 makes a draft release, with a binary for each platform. See docs/install.md.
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

jobs:
  crate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - name: The tag is the crate's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - run: .ci/check-install

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest image, since a binary needs at least the glibc that it was built with.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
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
      - run: rustup toolchain install --profile minimal --target "$TARGET" "$RUSTUP_TOOLCHAIN"
      - run: cargo build --profile dist --locked --target "$TARGET"
      - name: The binary reviews a branch, and passes the tests of the built-in workflows
        run: |
          .ci/check-binary "target/$TARGET/dist/moot"
          "target/$TARGET/dist/moot" test workflows
      - run: .ci/archive "target/$TARGET/dist" "moot-$TARGET"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: dist/*

  draft:
    if: github.ref_type == 'tag'
    needs: [crate, binary]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum moot-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes moot-* SHA256SUMS
