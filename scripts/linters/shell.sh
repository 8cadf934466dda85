#!/usr/bin/env bash
# Every script, known by its name or by its first line.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

{
  sources '*.sh' '*.bash'
  sources 'scripts/*' '.ci/*' 'deploy/*' 'tests/guest/*' 'userspace/*' |
    xargs awk '/^#!.*[\/ ](ba)?sh$/ { print FILENAME } { nextfile }'
} | sort -u | xargs shellcheck --external-sources
