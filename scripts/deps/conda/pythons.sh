#!/usr/bin/env bash
# conda-forge's builds of each CPython whose stacks are read. 3.9 stands for one that is not known.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

for version in 3.9 3.10 3.11 3.12 3.13 3.14 3.15; do from_conda "python-$version" "python=$version"; done
from_conda python-3.14t python=3.14 python-freethreading pytest
