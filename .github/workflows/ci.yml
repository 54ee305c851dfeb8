name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  RUSTUP_TOOLCHAIN: "1.95"
  # So that the program runs without the Visual C++ runtime installed.
  CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static

jobs:
  test-and-build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, since its binary runs on newer systems too.
        os: [windows-latest, ubuntu-22.04, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --workspace --locked --no-fail-fast
      - run: cargo fmt --all --check
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: python tools/release/archive.py
      - name: Sync the showcase with the release build
        run: target/release/resobridge sync test-scenes/showcase/showcase.scene.toml --sandbox
      - uses: actions/upload-artifact@v4
        with:
          name: resobridge-${{ runner.os }}
          path: target/archive/
          if-no-files-found: error

  browser-and-blender:
    # Its Blender is recent enough, and its image comes with Chrome.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends blender python3-numpy
      - run: cargo build --workspace --locked
      - run: npm ci --no-audit --no-fund
      - run: npm run lint
      - name: The preview page and exported files
        run: CHROMIUM=$(command -v google-chrome) npm test
      - name: Blender and its add-on
        if: ${{ !cancelled() }}
        run: "cargo test --workspace --locked --test it -- --ignored blender::"
