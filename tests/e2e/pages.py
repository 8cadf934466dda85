"""What the tests of the pages share: real runs and incidents, and the ways to read a page."""

import gzip
import json
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from harness import ROOT, Project

FIXTURES = ROOT / "tests/fixtures"
RETRY = "tests/test_retry.py::test_cancel_is_honoured"
IMPORTS = "tests/test_import.py::test_imports_catalogue"
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"

SHOP = """
    import socket, sqlite3, threading, time

    _cache, _open = [], []

    def render_thumbnail(size):
        return b"x" * size

    def remember(size):
        _cache.append(render_thumbnail(size))

    def connect(path):
        _open.append(sqlite3.connect(path))

    def dial(port):
        _open.append(socket.create_connection(("127.0.0.1", port)))

    def start_poller():
        threading.Thread(target=time.sleep, args=(60,), name="poller", daemon=True).start()
"""

ORDER_TESTS = """
    import random, time, pytest, shop

    @pytest.mark.parametrize("n", range(12))
    def test_totals(n):
        chance = random.Random(n)
        rows = b"x" * chance.randrange(1 << 20, 20 << 20)
        time.sleep(chance.uniform(0.03, 0.15))

    @pytest.mark.parametrize("n", range(4))
    def test_saves(n, tmp_path):
        time.sleep(0.04)
        shop.connect(tmp_path / "orders.db")
        time.sleep(0.06)
"""

IMPORT_TESTS = """
    import socket, subprocess, time, pytest, shop

    @pytest.fixture(scope="module")
    def broker():
        with socket.create_server(("127.0.0.1", 0)) as server:
            yield server.getsockname()[1]

    def test_lists_products(broker):
        time.sleep(0.2)

    def test_imports_catalogue(broker):
        time.sleep(0.15)
        shop.start_poller()
        for batch in range(6):
            scratch = b"y" * (24 << 20)
            time.sleep(0.05)
            shop.remember(20 << 20)
            del scratch
            time.sleep(0.04)
            shop.dial(broker), shop.dial(broker)
            time.sleep(0.05)
        subprocess.run(["sleep", "0.1"])

    def test_exports_catalogue():
        time.sleep(0.2)
"""


@contextmanager
def temporary_project():
    base = Path(mkdtemp(prefix="lw-"))
    try:
        yield Project(base)
    finally:
        shutil.rmtree(base)


def github_job(project, commit=COMMIT):
    """The environment of a job on GitHub."""
    variables = {
        "ACTIONS": "true",
        "SERVER_URL": "https://github.com",
        "REPOSITORY": "acme/shop",
        "RUN_ID": "42",
        "JOB": "unit",
        "REF_NAME": "main",
        "SHA": commit,
        "WORKSPACE": str(project.path),
    }
    return {**project.env, **{f"GITHUB_{name}": value for name, value in variables.items()}}


def watch_shop(project):
    """The report of a real run with two workers, in which one test leaves some of everything."""
    project.write("shop.py", SHOP)
    project.write("tests/test_orders.py", ORDER_TESTS)
    project.write("tests/test_import.py", IMPORT_TESTS)
    project.env["PYTHONPATH"] = str(project.path)
    pytest = ["pytest", "-n", "2", "--dist", "loadfile"]
    return project.watch(*pytest, env=github_job(project)).report


def watch_history(project, megabytes):
    """Real runs of a test `saves`, a commit apart, that keep so much. Returns their reports."""
    project.write("suite.py", """
        import os, sys
        os.access("/dev/null/leakwatch/1/begin/saves", 0)
        size = int(sys.argv[1])
        kept = b"x" * (size << 20), [open(__file__) for _ in range(size // 2)]
        os.access("/dev/null/leakwatch/1/end/saves", 0)
    """)
    jobs = (github_job(project, f"{0xa3f19c7 * (n + 3) % 16**7:07x}" + COMMIT[7:]) for n in range(999))
    return [project.watch("python3", "suite.py", size, env=next(jobs)).report for size in megabytes]


def recorded_incident(kind):
    if kind == "guard":
        return json.loads((FIXTURES / "release-0.1/incident.json").read_text())
    return json.loads(gzip.decompress((FIXTURES / f"incidents/{kind}.json.gz").read_bytes()))


def replayed_run(project, name):
    recording = FIXTURES / f"recordings/{name}.recording"
    return json.loads(project.leakwatch("replay", recording, "--format", "json").stdout)


def legend(browser, section, title):
    """What a chart's legend says: the total under "", and each band under its label."""
    script = """const caption = [...document.querySelectorAll(`${arguments[0]} figcaption`)]
            .find((each) => each.firstChild.textContent === arguments[1]);
        const bands = [...caption.querySelectorAll(".entry")].map((e) => [...e.children].slice(1));
        return [["", caption.querySelector(".summary").textContent],
                ...bands.map((nodes) => nodes.map((node) => node.textContent))];"""
    return dict(browser.run(script, section, title))


def seconds_shown(browser, section="#timeline"):
    """The ends of the stretch in view: since midnight in an incident, and else since the start."""
    clocks = re.findall(r"[\d:.]+", browser.find(f"{section} .range").text)
    return [sum(float(part) * 60**i for i, part in enumerate(reversed(c.split(":")))) for c in clocks]


def width_shown(browser, section="#timeline"):
    first, last = seconds_shown(browser, section)
    return last - first


def point_at(browser, seconds, plot="#timeline .plot", down=0.5):
    """Where a moment is on a plot, in the window. The view must be one that the address names."""
    first, last = map(float, browser.address()["zoom"].split(","))
    left, y = browser.point_in(plot, 0, down)
    width = browser.find(plot).rect["width"]
    gutter = 52 if width < 560 else 76
    return left + gutter + (width - gutter) * (seconds - first) / (last - first), y
