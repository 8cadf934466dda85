#!/usr/bin/env bash
# A layer includes only itself and the layers that CMakeLists.txt lists before it.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

order=$(tr '\n' ' ' <CMakeLists.txt | sed -E 's/.*leakwatch_add_layers\(([^)]*)\).*/\1/')

# shellcheck disable=SC2016
sources 'userspace/*.cc' 'userspace/*.h' | xargs awk -v order="$order" '
  function complain(text) { print FILENAME ":" FNR ": " text; failed = 1 }
  BEGIN { for (i = split(order, layers, " "); i; i--) rank[layers[i]] = i }
  FNR == 1 {
    split(FILENAME, path, "/")
    own = path[2]
    if (!(own in rank)) complain(own " is not a layer in CMakeLists.txt")
  }
  /^#include "/ {
    split($2, included, /["\/]/)
    used = included[2]
    if (used == "..") complain("name the layer, not a relative path")
    if (used in rank && own in rank && rank[used] > rank[own]) complain(own " may not use " used)
  }
  END { exit failed }'
