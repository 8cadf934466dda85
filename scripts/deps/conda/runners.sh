#!/usr/bin/env bash
# The runners that Debian lacks, or has too old: Rust's, and a current Go.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

command -v cargo >/dev/null || from_conda rust rust
from_conda nextest cargo-nextest
from_conda go go-nocgo
