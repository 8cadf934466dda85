#!/usr/bin/env bash
# conda-forge's build of actionlint, which checks the GitHub actions and workflows.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

from_conda actionlint actionlint
