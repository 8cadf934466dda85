#!/usr/bin/env bash
# conda-forge's build of Catch2 version 3. Debian 12 has version 2.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

from_conda catch2 catch2=3
