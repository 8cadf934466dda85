#!/usr/bin/env bash
# Gives every job on a runner its leakwatch summary. A runner waits for its hooks without limit and
# fails the job if one fails, so this ends within LEAKWATCH_HOOK_SECONDS, and always with status 0.
#
#   GitHub Actions   ACTIONS_RUNNER_HOOK_JOB_COMPLETED=/path/to/job-completed.sh, in the runner's .env
#   Buildkite        call it from the agent's pre-exit hook
set +eu +o pipefail
trap 'exit 0' EXIT

command -v leakwatch >/dev/null || exit
log=$(mktemp) || exit
seconds=20
[[ $LEAKWATCH_HOOK_SECONDS =~ ^[1-9][0-9]{0,3}$ ]] && seconds=$LEAKWATCH_HOOK_SECONDS

# Not timeout(1), which would wait for a process that cannot die. Such a process must not hold the
# runner's pipes either, hence the file.
leakwatch job </dev/null >"$log" 2>&1 &
pid=$!
disown
deadline=$((SECONDS + seconds))
while kill -0 "$pid" 2>/dev/null; do
  if ((SECONDS > deadline)); then
    kill -KILL "$pid" 2>/dev/null
    echo "leakwatch: no summary after $seconds s, so the job goes on without one"
    break
  fi
  sleep 0.05
done
cat "$log"
rm -f "$log"
