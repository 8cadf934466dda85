#!/usr/bin/env bash
# Debian's Prometheus and Alertmanager. Installing them would start both as services.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

target=$LEAKWATCH_TEST_CACHE/prometheus
[[ -d $target ]] && exit
step "Fetching Prometheus and Alertmanager"
rm -rf "$target.partial"
unpack_package prometheus "$target.partial"
unpack_package prometheus-alertmanager "$target.partial"
mv "$target.partial" "$target"
