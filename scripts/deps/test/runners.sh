#!/usr/bin/env bash
# The runners that Debian lacks, or has too old: JavaScript's from npm, and Rust's from conda-forge.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

# from_conda FOLDER PACKAGE
from_conda() {
  local prefix=$LEAKWATCH_TEST_CACHE/$1
  [[ -e $prefix/.complete ]] && return
  command -v micromamba >/dev/null || die "the runners' tests need $2, which is fetched with micromamba"
  step "Fetching $2"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2"
  touch "$prefix/.complete"
}

command -v cargo >/dev/null || from_conda rust rust
from_conda nextest cargo-nextest

cd tests/e2e/node
[[ node_modules -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund --loglevel error
