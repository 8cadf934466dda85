#!/usr/bin/env bash
# The runners that Debian lacks, or has too old: JavaScript's from npm, and Rust's and a current Go from conda-forge.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

command -v cargo >/dev/null || from_conda rust rust
from_conda nextest cargo-nextest
from_conda go go-nocgo

cd tests/e2e/node
[[ node_modules -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund --loglevel error
