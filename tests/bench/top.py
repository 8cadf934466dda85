"""What `leakwatch top` costs, and how soon it shows a test that starts to grow. Run it as root:

    /usr/bin/python3 tests/bench/top.py [--seconds 20]

It fails if the view, or what watching adds to the agent, takes 1% of a core, or if a test is a second late.
"""
import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rig import cpu_seconds
from harness import LEAKWATCH, Project, wait_until
from tmux import Tmux

RUNS = 50
PROCESSES_PER_RUN = 20

# Its first argument is how many processes to be, its second how many of those run a test. They all end
# when stdin does; with a third argument, a line on stdin makes it grow.
SUITE = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>

    int main(int argc, char** argv) {
      int self = atoi(argv[1]) - 1;
      while (self > 0 && fork() != 0) --self;
      char marker[200];
      sprintf(marker, "/dev/null/leakwatch/1/begin/test_it.py::test_%s", argc > 3 ? argv[3] : "case");
      if (self < atoi(argv[2])) access(marker, F_OK);
      while (getchar() != EOF) {
        for (int i = 0; i < 40; ++i, usleep(25000)) memset(malloc(1 << 20), 1, 1 << 20);
      }
    }
"""


def percent_of_a_core(pids, seconds):
    before = [cpu_seconds(pid) for pid in pids]
    time.sleep(seconds)
    return [100 * (cpu_seconds(pid) - then) / seconds for pid, then in zip(pids, before)]


def start_run(project, *arguments):
    return project.start(LEAKWATCH, "run", "--", project.path / "suite", *arguments, stdin=subprocess.PIPE,
                         stderr=subprocess.DEVNULL)


def end_runs(runs):
    for run in runs:
        run.stdin.close()
    for run in runs:
        run.wait()


def seconds_until_shown(project, top, name):
    run = start_run(project, 1, 1, name)
    time.sleep(1.13)  # out of step with the readings
    began = time.monotonic()
    print(file=run.stdin, flush=True)
    wait_until(lambda: re.search(rf"test_{name} .* \+[\d.]+M +\+[\d.]+M", top.screen()))
    delay = time.monotonic() - began
    end_runs([run])
    return delay


def measure(project, agent, workers, seconds):
    runs = [start_run(project, PROCESSES_PER_RUN, workers) for _ in range(RUNS)]
    try:
        with Tmux(project, LEAKWATCH, "top") as top:
            top.wait_for(f"{RUNS} runs, {RUNS * workers:,} tests")
            watched, view = percent_of_a_core([agent.pid, top.program_pid()], seconds)
            delays = [seconds_until_shown(project, top, f"grows{attempt}") for attempt in range(5)]
        time.sleep(6)  # until the agent has stopped taking readings
        (unwatched,) = percent_of_a_core([agent.pid], seconds)
    finally:
        end_runs(runs)
    print(f"{RUNS} runs, {RUNS * PROCESSES_PER_RUN:,} processes, {RUNS * workers:,} running tests: "
          f"top {view:.2f}% of a core; the agent {watched:.2f}%, and {unwatched:.2f}% unwatched; "
          f"a growing test shown after {statistics.median(delays):.2f} s (at worst {max(delays):.2f} s)")
    return view < 1 and watched - unwatched < 1 and max(delays) < 1


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=20)
    seconds = parser.parse_args().seconds
    project = Project(Path(tempfile.mkdtemp(prefix="lw-")))
    try:
        project.compile_c(SUITE, "-fno-builtin")
        agent = project.start_agent("--config", project.write("agent.yaml", "discovery: {enabled: false}"),
                                    stderr=subprocess.DEVNULL)
        met = [measure(project, agent, workers, seconds) for workers in (1, PROCESSES_PER_RUN)]
        return 0 if all(met) else 1
    finally:
        project.close()
        shutil.rmtree(project.base)


if __name__ == "__main__":
    sys.exit(main())
