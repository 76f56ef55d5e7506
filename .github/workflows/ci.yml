name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      # The browsers and Wine run in namespaces of their own.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo xtask test

  native:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2022, windows-2025, macos-14, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Self-test
        run: cargo run --locked --bin a11y -- doctor --self-test | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Tests
        if: ${{ !cancelled() }}
        run: cargo test --locked --workspace --no-fail-fast
