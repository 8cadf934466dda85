#!/bin/sh
# Runs a Go test program, and then runs it again for each test that it listed as doubtful. Only the first
# run has a say in the output and the status.

REPEATS=6

unrepeated() {
  test -r "/dev/null/leakwatch/1/unrepeated/$1
$2"
}

# Without the flags that choose tests, or name a file that the first run wrote.
repeat() {
  name=$1 pattern=$2 seconds=$3 program=$4
  shift 4
  for word; do
    shift
    case $word in
      -test.run=* | -test.count=* | -test.timeout=* | -test.cpu=* | -test.*profile=* | -test.trace=*) ;;
      -test.testlogfile=* | -test.gocoverdir=*) ;;
      *) set -- "$@" "$word" ;;
    esac
  done
  GOCOVERDIR='' LEAKWATCH_GO_REPEATED=$name timeout --foreground -s KILL "$seconds" \
    "$program" "-test.run=$pattern" "-test.count=$REPEATS" "$@"
}

# Both are in go's own work folder. Its packages share one budget, and each adds the seconds that it spent.
doubtful=$1.doubtful
spent=${1%/*/*}/leakwatch-confirm

seconds_left() {
  awk -v left="$LEAKWATCH_CONFIRM" '{ left -= $1 } END { print left }' "$spent"
}

touch "$doubtful" "$spent" 2>/dev/null || exec "$@"
LEAKWATCH_GO_DOUBTFUL=$doubtful "$@"
status=$?

while read -r name marked pattern; do
  seconds=$(seconds_left)
  if [ "$seconds" -le 0 ]; then
    unrepeated "$marked" "the time budget ran out"
    continue
  fi
  began=$(date +%s)
  repeat "$name" "$pattern" "$seconds" "$@" </dev/null
  case $? in
    0 | 1) ;;
    137) unrepeated "$marked" "the time budget ran out" ;;
    *) unrepeated "$marked" "it crashes when it is run again in one process" ;;
  esac
  echo $(($(date +%s) - began)) >>"$spent"
done <"$doubtful" >/dev/null 2>&1

[ "$status" -gt 128 ] && kill "-$((status - 128))" $$ 2>/dev/null
exit "$status"
