name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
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

  archive:
    if: github.ref_type == 'tag'
    needs: test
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
      - run: .ci/build-release "$TARGET"
      - if: runner.os == 'Linux'
        run: .ci/check-static-pie "target/$TARGET/release/hookhail"
      - name: Pack it under the name that cargo-binstall looks for
        run: |
          name="hookhail-$TARGET-$GITHUB_REF_NAME"
          mkdir "$name" dist
          cp "target/$TARGET/release/$PROGRAM" README.md LICENSE-* "$name"
          if [ "$RUNNER_OS" = Linux ]; then
            # The static binary contains glibc, whose licence must go with it.
            mkdir "$name/glibc"
            cp /usr/share/doc/libc6/copyright /usr/share/common-licenses/LGPL-2.1 "$name/glibc"
            dpkg-query --show --showformat 'hookhail is linked with the ${source:Package} source package ${source:Version} of Ubuntu.\nTo link it with another glibc, run .ci/build-release in the source of this release.\n' \
              libc6-dev > "$name/glibc/README"
          fi
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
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
