#!/usr/bin/env bash
# The layers share one namespace. Two types of one name would link, and then corrupt each other.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

# shellcheck disable=SC2016
sources 'userspace/*.h' | xargs awk '
  /^(struct|class|enum class) [A-Za-z]+ [{:]/ {
    name = $1 == "enum" ? $3 : $2
    if (name in home) { print FILENAME ":" FNR ": " name " is also defined in " home[name]; failed = 1 }
    home[name] = FILENAME
  }
  END { exit failed }'
