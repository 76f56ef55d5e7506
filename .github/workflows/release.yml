# Builds every package. For a tag it drafts a release, and it publishes to no registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      matrix:
        # Each machine is named as Node names it.
        include:
          - { os: ubuntu-24.04, machine: linux-x64 }
          - { os: ubuntu-24.04-arm, machine: linux-arm64 }
          - { os: macos-15, machine: darwin-arm64 }
          - { os: macos-15-intel, machine: darwin-x64 }
          - { os: windows-2025, machine: win32-x64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      MACOSX_DEPLOYMENT_TARGET: "14.0"
    steps:
      - uses: actions/checkout@v7
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --locked --out dist
      - name: Try it
        shell: bash
        run: |
          python -m pip install --target installed dist/*.whl
          PYTHONPATH=installed PYTHONUTF8=1 python -c "import a11y_desktop; print(a11y_desktop.Desktop().doctor())"
          pipx run --spec dist/*.whl a11y --version
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.machine }}
          path: dist/*.whl

  gather:
    needs: wheel
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: wheels
      - name: Archives and the npm package, with the wheels' own binaries
        run: |
          mkdir dist packaging/npm/bin
          for folder in wheels/*; do
            machine=$(basename "$folder")
            unzip -j "$folder"/*.whl '*.data/scripts/*' -d "packaging/npm/bin/$machine"
            chmod +x "packaging/npm/bin/$machine"/*
            tar -czf "dist/a11y-$machine.tar.gz" LICENSE -C "packaging/npm/bin/$machine" .
            cp "$folder"/*.whl dist
          done
          cp README.md LICENSE packaging/npm
          npm pack ./packaging/npm --pack-destination dist
      - name: The Windows program needs no Visual C++ runtime
        run: |
          objdump -p packaging/npm/bin/win32-x64/a11y.exe | grep 'DLL Name' | tee imports
          grep -qi kernel32 imports
          if grep -iE 'vcruntime|msvcp|api-ms-win-crt' imports; then exit 1; fi
      - name: The Homebrew formula
        run: |
          home="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          git archive --prefix a11y/ --output dist/a11y-source.tar.gz HEAD
          sed -e 1d -e "s|@HOMEPAGE@|$home|" \
            -e "s|@URL@|$home/releases/download/$GITHUB_REF_NAME/a11y-source.tar.gz|" \
            -e "s|@SHA256@|$(sha256sum dist/a11y-source.tar.gz | cut -d ' ' -f 1)|" \
            packaging/a11y.rb > dist/a11y.rb
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: dist
      - if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*
