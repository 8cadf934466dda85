#!/usr/bin/env bash
# The adapters for Node, Ruby, the JVM and Go, and the GitHub action. Python's and the shell's have linters of their own.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

runners=userspace/runners
settings=scripts/linters/adapters
tools=tests/e2e/node/node_modules/.bin

"$tools/eslint" --config "$settings/eslint.config.mjs" "$runners/node/adapter" deploy/ci/github/watch
"$tools/tsc" --project "$settings"

rubocop --config "$settings/rubocop.yml" --cache false --format quiet "$runners/ruby/adapter"

# Against the real JUnit, which the adapter's own build only has stubs of.
junit=(/usr/share/java/{junit-platform-{launcher,engine,commons},apiguardian-api,opentest4j,asm}.jar)
javac -Xlint:all,-path -Werror -d build/lint-jvm -cp "$(IFS=: && echo "${junit[*]}")" "$runners"/jvm/adapter/*.java

perl -wc "$runners/go/adapter/quiet.pl"

gofmt -d "$runners/go/adapter" "$settings" | (! grep .)
rm -rf build/lint-go && mkdir -p build/lint-go
cp "$runners"/go/adapter/*.go "$settings/testing_stubs.go" build/lint-go
(cd build/lint-go && GO111MODULE=off go vet .)
