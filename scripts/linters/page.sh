#!/usr/bin/env bash
# eslint, strict types and layout for the script of the HTML page.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

cd userspace/render/page
[[ node_modules -nt package-lock.json ]] || npm ci --no-audit --no-fund --loglevel error
npm run --silent lint
