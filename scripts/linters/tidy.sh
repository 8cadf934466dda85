#!/usr/bin/env bash
# clang-tidy reads each layer, and each folder of tests, as the one file that it is compiled as.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

configure build/lint -DLEAKWATCH_TESTS=ON
cmake --build build/lint --target bpf_probes # for the header that it generates

grep --only-matching --perl-regexp '"file": "\K[^"]+(_cxx\.cxx|/userspace/\w+/main\.cc)' build/lint/compile_commands.json |
  xargs --delimiter '\n' --max-args 1 --max-procs "$(nproc)" clang-tidy-22 -p build/lint --config-file .clang-tidy --quiet 2>&1 |
  sed '/^[0-9]* warnings* generated\.$/d'
