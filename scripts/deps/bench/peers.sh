#!/usr/bin/env bash
# The tools that the benchmark measures beside leakwatch. None is installed, so no service starts.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

for package in atop earlyoom; do
  [[ -e $LEAKWATCH_TEST_CACHE/$package/usr/bin/$package ]] || unpack_package "$package" "$LEAKWATCH_TEST_CACHE/$package"
done

from_conda memray python=3.11 memray pytest pytest-memray networkx
