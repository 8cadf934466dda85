"""The number of workers that leakwatch advises finishes under the limit that killed the first run."""

import json
import re
import subprocess

import pytest

from qemu import HERE, LEAKWATCH

ONE_TEST = "./actor begin test_@ grow 100 60 sleep 10 free end test_@"


def run_in_cgroup(guest, workers):
    """Runs four tests. Returns the status, the report, and how many processes the kernel killed."""
    group = f"/sys/fs/cgroup/job-of-{workers}"
    job = guest.run(f"""mkdir {group}; echo 215M >{group}/memory.max; echo 0 >{group}/memory.swap.max
        echo $BASHPID >{group}/cgroup.procs
        LEAKWATCH_SOCKET=/run/socket {LEAKWATCH} run --no-inject --json report.json -- \\
            sh -c 'seq 4 | xargs -P{workers} -I@ sh -c "{ONE_TEST}; exit \\$?"'
    """, check=False)
    print(job.stderr)
    kills = int(guest.run(f"sed -n 's/^oom_kill //p' {group}/memory.events").stdout)
    return job.returncode, json.loads((guest.out / "report.json").read_text()), kills


@pytest.mark.long
def test_the_advised_number_of_workers_finishes(boot):
    guest = boot(swap_mb=0, cpus=1)
    subprocess.run(["cc", "-O2", "-static", HERE / "actor.c", "-o", guest.out / "actor"], check=True)
    guest.run(f"""echo +memory >/sys/fs/cgroup/cgroup.subtree_control
        LEAKWATCH_SOCKET=/run/socket {LEAKWATCH} agent 2>agent.log &
        while [ ! -S /run/socket ]; do kill -0 $!; sleep 1; done""", timeout=600)

    status, report, kills = run_in_cgroup(guest, 4)
    assert (status != 0, report["run"]["verdict"], kills > 0) == (True, "died", True)
    assert report["run"]["parallelism"]["scope"] == "/job-of-4"
    advised = int(re.match(r"Run with (\d) workers", report["findings"][0]["advice"])[1])

    status, report, kills = run_in_cgroup(guest, advised)
    assert (status, kills, report["run"]["verdict"], len(report["tests"])) == (0, 0, "clean", 4)
