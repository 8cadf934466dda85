"""The number of workers that leakwatch advises finishes under the limit that killed the first run."""

import json
import re

import pytest

from qemu import LEAKWATCH

SUITE = """
import os, time
import pytest

@pytest.mark.parametrize("n", range(4))
def test_loads_a_model(n):
    model = b"x" * (110 << 20)
    open(f"/run/loaded-{n}", "w").close()
    # The guest is slow, so this waits for the other workers, as real work would overlap with theirs.
    deadline = time.monotonic() + 20
    while sum(name.startswith("loaded-") for name in os.listdir("/run")) < 4 and time.monotonic() < deadline:
        time.sleep(0.2)
    assert model
"""


def run_in_cgroup(guest, workers):
    """Returns the run's status, its report, and how many processes the kernel killed."""
    group = f"/sys/fs/cgroup/job-of-{workers}"
    job = guest.run(f"""rm -f /run/loaded-*; mkdir {group}
        echo 450M >{group}/memory.max; echo 0 >{group}/memory.swap.max
        {LEAKWATCH} run --json report.json -- sh -c 'echo $$ >{group}/cgroup.procs; exec "$@"' sh \\
            /usr/bin/python3 -B -m pytest -q -p no:cacheprovider -n {workers} --max-worker-restart 0
    """, timeout=900, check=False)
    kills = int(guest.run(f"sed -n 's/^oom_kill //p' {group}/memory.events").stdout)
    print(job.stderr)
    return job.returncode, json.loads((guest.out / "report.json").read_text()), kills


@pytest.mark.long
def test_the_advised_number_of_workers_finishes(boot):
    guest = boot(ram_mb=1200, swap_mb=0)
    (guest.out / "test_models.py").write_text(SUITE)
    guest.run("echo +memory >/sys/fs/cgroup/cgroup.subtree_control")

    _, report, kills = run_in_cgroup(guest, 4)
    assert (report["run"]["verdict"], kills > 0) == ("died", True)
    assert report["run"]["parallelism"]["scope"] == "/job-of-4"
    advised = int(re.search(r"`-n (\d)`", report["findings"][0]["advice"])[1])
    assert advised == 2  # three of 130 MiB and their runner would leave no margin

    status, report, kills = run_in_cgroup(guest, advised)
    assert (status, kills, report["run"]["verdict"], len(report["tests"])) == (0, 0, "clean", 4)
