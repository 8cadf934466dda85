# shellcheck shell=bash
# In basic mode every bash script starts with this. Without probes nothing hears `test -r` on a marker,
# so in a script that spells one out, `test` and `[` pass it on. Any other script is left as it is.
{
  if [[ $- != *x* ]]; then _leakwatch_trace=; else _leakwatch_trace=1 && set +x; fi
  _leakwatch_script=${BASH_EXECUTION_STRING-}
  if [[ -z $_leakwatch_script && -f $0 ]]; then IFS= read -r -d '' -n 1000000 _leakwatch_script <"$0" || :; fi
} 2>/dev/null

if [[ $_leakwatch_script == */dev/null/leakwatch/* ]]; then
  _leakwatch_pass_on() {
    if [[ ${1-} == -r && ${2-} == /dev/null/leakwatch/* ]]; then "$LEAKWATCH_MARK_PROGRAM" mark path "$2" || :; fi
  }
  test() {
    { local - && set +x; } 2>/dev/null
    _leakwatch_pass_on "$@"
    builtin test "$@"
  }
  function [ {
    { local - && set +x; } 2>/dev/null
    _leakwatch_pass_on "$@"
    builtin [ "$@"
  }
fi
unset _leakwatch_script

if [[ -n $_leakwatch_trace ]]; then unset _leakwatch_trace && set -x; else unset _leakwatch_trace; fi
