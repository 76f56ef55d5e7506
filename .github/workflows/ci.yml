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
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      # The browsers and Wine run in namespaces of their own.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo xtask test

  native:
    strategy:
      fail-fast: false
      matrix:
        # Only windows-11-arm is a desktop edition of Windows, and not a server.
        # The macOS images grant Accessibility and Screen Recording to the runner, and so to a11y.
        os: [windows-2022, windows-2025, windows-11-arm, macos-15, macos-26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --locked --bin a11y
      - name: Self-test
        run: target/debug/a11y doctor --self-test | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Dump real apps, and replay them
        if: ${{ !cancelled() }}
        run: bash .github/scripts/dump-apps.sh target/debug/a11y dumps
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: dumps-${{ matrix.os }}
          path: dumps
      - name: The Python package starts its driver
        if: ${{ !cancelled() }}
        env:
          PYTHONPATH: python
          PYTHONUTF8: "1"
          A11Y_BINARY: target/debug/a11y${{ runner.os == 'Windows' && '.exe' || '' }}
        run: python -c "import a11y_desktop; print(a11y_desktop.Desktop().apps())"
      - name: Tests
        if: ${{ !cancelled() }}
        run: cargo test --locked --workspace --no-fail-fast
