#!/usr/bin/env bash
# Debian's sources of the Node and Java projects whose suites the benchmark runs.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"
source scripts/debian.sh

for name in node-commander libcommons-codec-java; do
  [[ -d $LEAKWATCH_TEST_CACHE/suites/$name ]] && continue
  mkdir -p "$LEAKWATCH_TEST_CACHE/suites/partial"
  (cd "$LEAKWATCH_TEST_CACHE/suites/partial" && debian_apt bookworm amd64 apt-get source -qq "$name" >/dev/null)
  mv "$LEAKWATCH_TEST_CACHE/suites/partial/$name"-*/ "$LEAKWATCH_TEST_CACHE/suites/$name"
done
rm -rf "$LEAKWATCH_TEST_CACHE/suites/partial"
