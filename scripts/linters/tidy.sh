#!/usr/bin/env bash
# clang-tidy reads each layer, and each folder of tests, as the one file that it is compiled as.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

configure build -DLEAKWATCH_TESTS=ON
cmake --build build --parallel "$(nproc)" --target leakwatch # for the headers that it generates

grep --only-matching --perl-regexp '"file": "\K[^"]+(_cxx\.cxx|/userspace/\w+/main\.cc)' build/compile_commands.json |
  xargs --delimiter '\n' --max-args 1 --max-procs "$(nproc)" clang-tidy-16 -p build --config-file .clang-tidy --quiet 2>&1 |
  sed '/^[0-9]* warnings* generated\.$/d'
