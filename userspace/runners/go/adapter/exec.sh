#!/bin/sh
# `go test -exec` runs each test program through this. It has the program announce its tests, which only
# -test.v does, and gives the user the output that they would have had without that flag.

# -exec takes the place of the launcher that go looks for when it builds for another system.
if [ -n "${GOOS:-}${GOARCH:-}" ] && launcher=$(command -v "go_${GOOS:-linux}_${GOARCH:-amd64}_exec"); then
  exec "$launcher" "$@"
fi

case " $* " in
  *" -test.v"* | *" -test.bench="* | *" -test.fuzz="* | *" -test.list="*) ;;
  *" -test.paniconexit0 "*) command -v perl >/dev/null && exec perl "${0%/*}/quiet.pl" "$@" ;;
esac
exec "$@"
