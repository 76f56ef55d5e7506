name: Desktop tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - name: Install a private desktop and the app's toolkit
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb dbus at-spi2-core openbox x11-xkb-utils fonts-dejavu-core
          sudo apt-get install -y python3-venv python3-gi gir1.2-gtk-4.0
      - name: Build a11y from the repository that the variable A11Y_REPOSITORY names
        env:
          REPOSITORY: ${{ vars.A11Y_REPOSITORY }}
        run: |
          rustup toolchain install 1.95 --profile minimal && rustup default 1.95
          python3 -m venv .venv
          .venv/bin/pip install "git+$REPOSITORY" pytest pytest-xdist
      - run: .venv/bin/pytest -n 2 --junit-xml=a11y-results/junit.xml
      - uses: actions/upload-artifact@v7
        if: ${{ failure() }}
        with:
          name: a11y-results
          path: a11y-results
