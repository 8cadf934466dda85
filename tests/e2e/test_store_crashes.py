"""However the agent ends, the store opens, and has every run that a client was told of."""
import contextlib
import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from core_checks import WORKLOADS
from harness import LEAKWATCH, wait_until

TESTS = 1000


def wait_for_a_write(log):
    last, deadline = log.stat().st_mtime_ns, time.monotonic() + 60
    while log.stat().st_mtime_ns == last:
        assert time.monotonic() < deadline


def check_file(state, copy):
    """On a copy, so that recovering the log is left to the next agent."""
    shutil.copytree(state, copy)
    with contextlib.closing(sqlite3.connect(copy / "leakwatch.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        torn = """SELECT id FROM runs
                  WHERE run ->> 'test_count' != (SELECT count(*) FROM tests WHERE tests.run = number)"""
        assert store.execute(torn).fetchall() == []
    shutil.rmtree(copy)


@pytest.mark.parametrize("rounds", [6, pytest.param(200, marks=pytest.mark.long)])
def test_a_kill_while_writing_loses_nothing_committed(project, rounds):
    suite = project.compile_c((WORKLOADS / "storm.c").read_text(), f"-I{WORKLOADS}")
    settings = project.write("agent.yaml", "discovery: {enabled: false}\n")
    state, chance = Path(project.env["LEAKWATCH_STATE_DIR"]), random.Random(rounds)
    runs = f"while true; do {LEAKWATCH} run --no-inject -- {suite} markers {TESTS}; done"
    told = set()
    for turn in range(rounds):
        agent = project.start_agent("--config", settings, stderr=subprocess.DEVNULL)
        summaries = project.write("summaries", "")
        with summaries.open("a") as log:
            client = project.start("sh", "-c", runs, stdout=subprocess.DEVNULL, stderr=log,
                                   start_new_session=True)
        wait_until(lambda: "leakwatch report" in summaries.read_text())
        time.sleep(chance.uniform(0, 0.1))
        wait_for_a_write(state / "leakwatch.db-wal")
        time.sleep(chance.choice([0, chance.uniform(0, 0.003)]))
        agent.kill()
        agent.wait()
        os.killpg(client.pid, signal.SIGKILL)  # or its run would wait for the next agent
        client.wait()

        told |= set(re.findall(r"leakwatch report (\w+)", summaries.read_text()))
        stored = {run["id"] for run in json.loads(project.leakwatch("runs", "--json").stdout)}
        assert told <= stored and not list(state.glob("*damaged*"))
        if turn % 20 == 0 or turn == rounds - 1:
            check_file(state, project.base / "copy")
    print(f"{rounds} kills: all {len(told)} runs that a client was told of are among {len(stored)} stored")
