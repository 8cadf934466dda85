#!/usr/bin/env bash
# Guests run it. Installing it would start it as a service, which kills processes on this machine.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

[[ -e $LEAKWATCH_TEST_CACHE/earlyoom/usr/bin/earlyoom ]] || unpack_package earlyoom "$LEAKWATCH_TEST_CACHE/earlyoom"
