#!/usr/bin/env bash
# The OpenTelemetry Collector's OTLP receiver. No collector is packaged as a program, but Debian unstable has
# its sources as a library. They take about a minute to compile.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"
source scripts/debian.sh

target=$LEAKWATCH_TEST_CACHE/otlp-receiver
[[ -x $target/receiver ]] && exit
from_conda go go-nocgo
step "Building the OpenTelemetry Collector's receiver"
work=$target/work
rm -rf "$work"
mkdir -p "$work"

# The clients of clouds are most of what the library depends on, and the receiver imports none.
mapfile -t packages < <(
  debian_apt sid amd64 apt-get install --simulate --no-install-recommends golang-opentelemetry-collector-dev |
    awk '$1 == "Inst" && $2 ~ /^golang-.*-dev$/ && $2 !~ /-(aws|cloudflare|google-api|google-cloud)-/ { print $2 }'
)
((${#packages[@]})) || die "Debian unstable cannot install golang-opentelemetry-collector-dev"
(cd "$work" && debian_apt sid amd64 apt-get download -qq "${packages[@]}")
for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work"; done

env -u GOROOT GO111MODULE=off CGO_ENABLED=0 GOPATH="$work/usr/share/gocode" GOCACHE="$work/cache" \
  "$LEAKWATCH_TEST_CACHE/go/bin/go" build -gcflags='all=-N -l -dwarf=false' -o "$work/receiver" tests/e2e/otlp_receiver.go
mv "$work/receiver" "$target"
rm -rf "$work"
