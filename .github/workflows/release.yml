# Publishes a release when a tag such as v1.2.3 is pushed.
name: release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    strategy:
      matrix:
        architecture: [x86_64, aarch64]
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the program's version
        run: grep -F "project(leakwatch VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - run: deploy/build-release ${{ matrix.architecture }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: dist/${{ matrix.architecture }}

  try:
    needs: build
    strategy:
      matrix:
        include:
          - {architecture: x86_64, runner: ubuntu-22.04}
          - {architecture: x86_64, runner: ubuntu-24.04}
          - {architecture: aarch64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: dist
      - run: sudo apt-get update && sudo apt-get install --yes python3-pytest
      - uses: ./deploy/ci/github/watch
        with:
          release: dist
      - run: /usr/bin/python3 -m pytest -q examples/leaky-suite
      - name: Check that the leaks were found
        run: leakwatch job --no-github --json report.json && jq -e '.run.verdict == "leaks"' report.json

  publish:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
      - name: Publish the packages
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cat dist/*/SHA256SUMS >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            dist/*/*.tar.gz dist/*/*.deb dist/*/*.rpm SHA256SUMS
