"""What a host would not be put through: very many descriptors, power cuts, and endless restarts."""
import json
import random
import re
import subprocess
import time

import pytest

from core_checks import NEIGHBOUR, WORKLOADS, check_counted_or_confessed, check_neighbour
from qemu import LEAKWATCH, read_text

SERVICE = f"""export PATH={LEAKWATCH.parent}:$PATH
    export LEAKWATCH_STATE_DIR=/data/state LEAKWATCH_SOCKET=/run/socket
    leakwatch agent 2>>agent.log & agent=$!
    while [ ! -S /run/socket ]; do kill -0 $agent; sleep 0.1; done"""


def add_storm(guest):
    subprocess.run(["cc", "-O1", "-static", WORKLOADS / "storm.c", "-o", guest.out / "storm"], check=True)


@pytest.mark.long
def test_200_000_descriptors_are_counted_or_confessed(boot):
    guest = boot(ram_mb=1024)
    add_storm(guest)
    job = guest.run(f"""{SERVICE}
        ulimit -n 250000
        leakwatch run --json storm.json -- ./storm handles 200000 2>summary & storm=$!
        leakwatch run --json neighbour.json -- bash -c '{NEIGHBOUR}'
        wait $storm; grep VmHWM /proc/$agent/status""", timeout=900)
    storm, neighbour = (json.loads((guest.out / f"{run}.json").read_text()) for run in ("storm", "neighbour"))
    print(read_text(guest.out / "summary"), job.stdout)
    check_neighbour(neighbour)
    check_counted_or_confessed(storm, read_text(guest.out / "summary"), "handles_left", 200_000)
    assert int(job.stdout.split()[-2]) < 256 << 10


@pytest.mark.long
def test_twenty_power_cuts_lose_nothing_committed(boot, tmp_path):
    chance, told = random.Random(20), set()
    for cuts in range(21):
        guest = boot(ram_mb=512, disk=tmp_path / "disk")
        add_storm(guest)
        job = guest.start(f"""{SERVICE}
            leakwatch runs --json >runs.json; ls /data/state >files
            for client in 1 2; do
              while true; do leakwatch run --no-inject -- ./storm markers 300 >/dev/null; done &
            done""")
        guest.wait_until(lambda: "leakwatch report" in job.stderr)
        stored = {run["id"]: run for run in json.loads((guest.out / "runs.json").read_text())}
        assert told <= stored.keys() and "damaged" not in read_text(guest.out / "files")
        if cuts == 20:
            break
        time.sleep(chance.uniform(0, 3))
        guest.cut_power()
        told |= set(re.findall(r"leakwatch report (\w+)", job.stderr))

    check = "import sqlite3; print(*sqlite3.connect('leakwatch.db').execute('PRAGMA integrity_check'))"
    assert guest.run(f'cd /data/state; python3 -c "{check}"').stdout == "('ok',)\n"
    print(f"20 power cuts: all {len(told)} runs that a client was told of are among {len(stored)} stored")


@pytest.mark.long
def test_a_hundred_starts_and_stops_harm_no_exec(boot):
    """Half of the agents are killed. Python is in the storm, because each agent puts uprobes in it."""
    guest = boot(ram_mb=1024)
    job = guest.run(f"""export PATH={LEAKWATCH.parent}:$PATH
        export LEAKWATCH_STATE_DIR=/data/state LEAKWATCH_SOCKET=/run/socket
        storm() {{ while [ ! -e /run/over ]; do "${{@:2}}" && echo ok || echo failed; done >/run/$1; }}
        storm native /bin/true &
        storm python python3 -ISc 'import posix; posix.putenv(b"A", b"b"); posix.unsetenv(b"A")' &
        for round in $(seq 100); do
            rm -f /run/socket
            leakwatch agent 2>>agent.log & agent=$!
            while [ ! -S /run/socket ]; do kill -0 $agent; sleep 0.1; done
            leakwatch runs >/dev/null
            if ((round % 2)); then kill -KILL $agent; wait $agent || true; else kill $agent; wait $agent; fi
        done 2>/dev/null
        touch /run/over; wait
        grep -c ok /run/native /run/python; cat /run/native /run/python | grep -c failed || true
        dmesg >dmesg""", timeout=7200)
    print(job.stdout)
    native, python, failed = (int(line.split(":")[-1]) for line in job.stdout.split())
    assert native > 1000 and python > 100 and failed == 0
    assert not re.search(r"WARNING:|BUG:|Oops|segfault|trap int3", read_text(guest.out / "dmesg"))
    assert "error" not in read_text(guest.out / "agent.log")
