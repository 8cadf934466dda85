#!/usr/bin/env bash
# JavaScript's runners, from npm.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

cd tests/e2e/node
[[ node_modules -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund --loglevel error
