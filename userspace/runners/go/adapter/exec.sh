#!/bin/sh
# `go test -exec` runs each test program through this, which also keeps go from caching the result.

# -exec takes the place of the launcher that go looks for when it builds for another system.
if [ -n "${GOOS:-}${GOARCH:-}" ] && launcher=$(command -v "go_${GOOS:-linux}_${GOARCH:-amd64}_exec"); then
  exec "$launcher" "$@"
fi

case " $* " in
  *" -test.bench="* | *" -test.fuzz="* | *" -test.list="*) exec "$@" ;;
  *" -test.paniconexit0 "*) ;;
  *) exec "$@" ;;
esac

has_text() { LC_ALL=C grep -qF -- "$2" "$1" 2>/dev/null; }

if has_text "$1" adapter=leakwatch-overlay; then
  [ -n "${LEAKWATCH_CONFIRM:-}" ] && exec sh "${0%/*}/confirm.sh" "$@"
  exec "$@"
fi

# It was built without the adapter, and announces its tests only under -test.v. quiet.pl takes out what that
# flag adds, but cannot tell the lines of t.Output from what a test prints.
test -r "/dev/null/leakwatch/1/unrepeated/
the Go adapter is not in this toolchain's tests"
case " $* " in
  *" -test.v"*) exec "$@" ;;
esac
if command -v perl >/dev/null && ! has_text "$1" 'testing.(*common).Output'; then
  exec perl "${0%/*}/quiet.pl" "$@"
fi
exec "$@"
