#!/usr/bin/env bash
# C and C++ are laid out as .clang-format says.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

sources '*.c' '*.cc' '*.h' | xargs clang-format-14 --dry-run --Werror
