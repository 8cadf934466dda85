"""Stages an OOM kill in a guest, and makes docs/images/incident.png from the page that it exports.

    /usr/bin/python3 tests/guest/picture_incident.py [FOLDER]      FOLDER keeps the guest's files
"""

import sys
import tempfile
from pathlib import Path

from qemu import LEAKWATCH, SOURCE, Guest

sys.path.insert(0, str(SOURCE / "tests" / "e2e"))
from browser import Browser  # noqa: E402

FILES = {
    "tests/test_orders.py": """
import random, time
import pytest

@pytest.mark.parametrize("n", range(40))
def test_totals(n):
    chance = random.Random(n)
    rows = b"x" * chance.randrange(1 << 20, 30 << 20)
    time.sleep(chance.uniform(0.3, 3))
""",
    "tests/test_retry.py": """
import socket, time
import pytest

@pytest.mark.parametrize("n", range(8))
def test_backoff(n):
    time.sleep(1 + n % 3)

def test_cancel_is_honoured():
    attempts = []
    while len(attempts) < 400:  # the loop swallows its cancellation, and keeps each attempt
        attempts.append((socket.socket(), b"x" * (3 << 20)))
        time.sleep(0.08)
""",
    # A service that shares the host, and that the kernel prefers as a victim.
    "cache_server.py": """
import time
entries = b"x" * (140 << 20)
open("/proc/self/oom_score_adj", "w").write("700")
time.sleep(600)
""",
}

STAGE = f"""
export LEAKWATCH_STATE_DIR=/data/state LEAKWATCH_SOCKET=/run/leakwatch.sock
export PATH={LEAKWATCH.parent}:/usr/bin:$PATH
hostname ci-7
leakwatch agent 2>agent.log &
until [ -S $LEAKWATCH_SOCKET ]; do sleep 0.2; done
python3 cache_server.py &
leakwatch run -- pytest -n 2 --dist loadfile --max-worker-restart 0 >pytest.log 2>&1 || true
for _ in $(seq 30); do leakwatch incidents --json | grep -q '"ended_at": *null' || break; sleep 1; done
leakwatch export -o incident.html
leakwatch export -o incident.json
"""


def stage(folder):
    with Guest(folder, ram_mb=1024, swap_mb=256) as guest:
        for name, text in FILES.items():
            (guest.out / name).parent.mkdir(exist_ok=True)
            (guest.out / name).write_text(text)
        guest.run(STAGE, timeout=600)
        return guest.out / "incident.html"


def photograph(page, picture):
    browser = Browser()
    try:
        browser.prefer("light")
        browser.resize(1200, 1000)
        browser.open(page)
        browser.resize(1200, int(browser.run("return plots.getBoundingClientRect().bottom")) + 8)
        browser.driver.save_screenshot(str(picture))
    finally:
        browser.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        page = stage(Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve())
        photograph(page, SOURCE / "docs" / "images" / "incident.png")
