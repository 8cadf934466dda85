#!/bin/sh
# shellcheck disable=SC3067 # dash, bash and BusyBox all have test -O
# The start of the script that repeats GoogleTest's doubtful tests. gtest_repeats.cc adds the calls.

REPEATS=6

# The results and coverage of the real run must stay as they are.
unset GTEST_OUTPUT XML_OUTPUT_FILE GTEST_BRIEF GTEST_FLAGFILE GTEST_TOTAL_SHARDS GTEST_SHARD_INDEX
export GCOV_PREFIX=/dev/null LLVM_PROFILE_FILE=/dev/null
# With no quarantine, only a leak makes the pages grow.
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:quarantine_size_mb=0:thread_local_quarantine_size_kb=0:detect_leaks=0"

set_budget() {
  ends_at=$(($(date +%s) + $1))
}

unrepeated() {
  test -r "/dev/null/leakwatch/1/unrepeated/$1
$2"
}

# repeat TEST FOLDER PROGRAM ARGUMENT...
repeat() {
  name=$1 folder=$2
  shift 2
  seconds=$((ends_at - $(date +%s)))
  if [ "$seconds" -le 0 ]; then
    unrepeated "$name" "the time budget ran out"
  elif ! cd "$folder" || ! grep -qF gtest "$1"; then
    unrepeated "$name" "its program is no longer there"
  elif [ -w "$1" ] && ! [ -O "$1" ]; then
    unrepeated "$name" "its program is another user's"
  else
    timeout --foreground -s KILL "$seconds" "$@" "--gtest_repeat=$REPEATS" </dev/null
    case $? in
      0 | 1) ;;
      137) unrepeated "$name" "the time budget ran out" ;;
      *) unrepeated "$name" "it crashes when it is run again in one process" ;;
    esac
  fi
}
