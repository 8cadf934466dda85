#!/usr/bin/env bash
# The kernels of the guests that CI runs. The long tests fetch others as they need them.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

scripts/fetch-kernel 6.1
scripts/fetch-kernel 6.12
