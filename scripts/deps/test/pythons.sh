#!/usr/bin/env bash
# conda-forge's builds of each CPython whose stacks are read. 3.9 stands for one that is not known.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

for version in 3.9 3.10 3.11 3.12 3.13 3.14; do
  prefix=$LEAKWATCH_TEST_CACHE/python-$version
  [[ -e $prefix/.complete ]] && continue
  command -v micromamba >/dev/null ||
    die "the stack tests need CPython $version, which is fetched with micromamba. That is one file to put on" \
      "PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  step "Fetching CPython $version"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "python=$version"
  touch "$prefix/.complete"
done
