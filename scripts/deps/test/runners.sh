#!/usr/bin/env bash
# The runners that Debian lacks, or has too old: JavaScript's from npm, and Rust's from conda-forge.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

command -v cargo >/dev/null || from_conda rust rust
from_conda nextest cargo-nextest

cd tests/e2e/node
[[ node_modules -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund --loglevel error
