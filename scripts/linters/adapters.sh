#!/usr/bin/env bash
# The adapters for Node, Ruby, the JVM and Go. Python's and the shell's have linters of their own.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

adapters=userspace/runners/adapters
settings=scripts/linters/adapters
tools=tests/e2e/node/node_modules/.bin

"$tools/eslint" --config "$settings/eslint.config.mjs" "$adapters/node"
"$tools/tsc" --project "$settings"

rubocop --config "$settings/rubocop.yml" --cache false --format quiet "$adapters/ruby"

# Against the real JUnit, which the adapter's own build only has stubs of.
junit=(/usr/share/java/{junit-platform-{launcher,engine,commons},apiguardian-api,opentest4j}.jar)
javac -Xlint:all,-path -Werror -d build/lint-jvm -cp "$(IFS=: && echo "${junit[*]}")" "$adapters"/jvm/*.java

perl -wc "$adapters/go/quiet.pl"
