name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  # An advisory can appear without any commit.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  MATURIN: maturin==1.17.3

jobs:
  test:
    if: github.event_name != 'schedule'
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      # Tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal --component clippy,rustfmt --no-self-update
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked

  oldest-rust:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Test with the rust-version of Cargo.toml
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --no-self-update
          cargo "+$version" test --locked

  advisories-and-licences:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo install --locked cargo-deny@0.19.0
      - run: cargo deny --locked check

  archive:
    if: github.ref_type == 'tag'
    needs: [test, oldest-rust, advisories-and-licences]
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: hookhail${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: See that the tag names the crate's version
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
      - if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: sudo apt-get update && sudo apt-get install -y valgrind && .ci/list-hook-code
      - run: .ci/build-release "$TARGET"
      - if: runner.os == 'Linux'
        run: .ci/check-static-pie "target/$TARGET/release/hookhail"
      - name: Pack it under the name that cargo-binstall looks for
        run: |
          name="hookhail-$TARGET-$GITHUB_REF_NAME"
          mkdir "$name" dist
          cp "target/$TARGET/release/$PROGRAM" README.md LICENSE-* "$name"
          if [ "$RUNNER_OS" = Linux ]; then
            .ci/glibc-licence "$name/glibc"
          fi
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - run: pipx install "$MATURIN"
      - name: Pack it as a wheel
        run: cp "$(.ci/build-wheel "$TARGET")" dist
      - name: Pack the source of all three crates as one package
        if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: maturin sdist --out dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/*

  release:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum hookhail-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes hookhail-* SHA256SUMS
