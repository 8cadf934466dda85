#!/usr/bin/python3
"""Stages, in a guest, the incidents whose pages the browser tests open.

    tests/guest/record_incidents.py FOLDER
"""
import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

from qemu import HERE, Guest
from test_memory_pressure import Stage

ORDERS = "tests/test_orders.py::test_totals"
RETRY = "tests/test_retry.py::test_cancel_is_honoured"


def steady_worker(tests):
    steps = (f"begin {ORDERS}[{n}] grow 40 {4 + n * 7 % 19} sleep 0.{n * 3 % 10} free end {ORDERS}[{n}]"
             for n in range(tests))
    return "actor " + " ".join(steps)


def leaking_worker(mib):
    """It opens a descriptor with every 5 MiB."""
    tidy = " ".join(f"begin test_backoff[{n}] sleep 1.5 end test_backoff[{n}]" for n in range(3))
    return f"actor {tidy.replace('test_', 'tests/test_retry.py::test_')} begin {RETRY}" + (
        " grow 16 5 open 1" * (mib // 5))


def run_suite(stage, leak, tests):
    (stage.guest.out / "suite").write_text(f"set -f\n{steady_worker(tests)} &\n{leak}\nwait\n")
    return stage.guest.start(stage.in_scene("leakwatch run --no-inject -- sh suite"))


def save(stage, kind, is_ready):
    stage.record(lambda incident: incident["kind"] == kind and is_ready(incident))
    text = stage.run("leakwatch export --format json").stdout
    (Path(sys.argv[1]) / f"{kind}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def main(folder):
    actor = folder / "actor"
    subprocess.run(["cc", "-O2", "-static", HERE / "actor.c", "-o", actor], check=True)
    options = {"ram_mb": 640, "swap_mb": 96, "disk": folder / "disk"}
    with Guest(folder / "first", **options) as guest:
        guest.run("hostname ci-7")
        stage = Stage(guest, actor)
        stage.begin("oom")
        stage.hold(120)
        run_suite(stage, leaking_worker(900), 50).wait(check=False)
        save(stage, "oom_kill", lambda incident: incident["calm_at"])

        stage.begin("pressure")
        stage.hold(250)
        run_suite(stage, f"{leaking_worker(230)} free end {RETRY} sleep 3", 5).wait()
        save(stage, "pressure", lambda incident: incident["calm_at"])

        stage.begin("power")
        stage.hold(250)
        run_suite(stage, leaking_worker(900), 5)
        guest.wait_until(stage.swap_began)
        guest.run("sleep 1")
    with Guest(folder / "second", **options) as guest:
        guest.run("hostname ci-7")
        stage = Stage(guest, actor)
        stage.begin("power")
        save(stage, "host_down", lambda incident: True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
