"""Reports and incidents of a chosen shape, for what a real run cannot stage in time."""

import hashlib
import json
import random

MIB = 1 << 20
GIB = 1 << 30
START = 1790000000.0

HOSTILE_NAMES = [
    "</script><script>window.hacked = 1</script>",
    '<img src=x onerror="window.hacked = 1"><!--<script>',
    "a|b `c` ``d`` [e](http://localhost/) @someone #1 \\",
    "x\n::error::forged\r\x1b[2J ##[error]forged ]]> \uffff\u202e",
]


def stack(bytes_, *functions):
    frames = [{"function": name, "file": "shop/cache.py", "line": 10 + i} for i, name in enumerate(functions)]
    return {"language": "python", "frames": frames, "bytes": bytes_}


def report(names, workers=4, findings=(), seed=1):
    """A run of the named tests, dealt out to workers."""
    chance = random.Random(seed)
    clocks = [0.5] * workers
    tests = []
    for index, name in enumerate(names):
        worker = index % workers
        seconds = chance.expovariate(20)
        tests.append(
            {
                "name": name,
                "finished": True,
                "pid": 4100 + worker,
                "start_seconds": clocks[worker],
                "seconds": seconds,
                "peak_bytes": chance.randrange(4 * MIB),
                "kept_bytes": chance.randrange(1 << 16),
                "handles_left": 0,
            }
        )
        clocks[worker] += seconds + 0.001
    end = max(clocks) + 0.3
    timeline = [
        {
            "seconds": end * i / 1000,
            "bytes": (200 + i // 4) * MIB + chance.randrange(20 * MIB),
            "handles": 40 + i // 25,
        }
        for i in range(1, 1001)
    ]
    run = {
        "id": "7f3a9c",
        "verdict": "leaks" if findings else "clean",
        "command": "pytest -n 4",
        "host": "ci-7",
        "started_at": START,
        "seconds": end,
        "exit_status": 0,
        "peak_handles": 80,
        "events_lost": 0,
        "peak_bytes": max(point["bytes"] for point in timeline),
    }
    processes = [
        {
            "pid": 4100 + i,
            "program": "/usr/bin/python3",
            "command": "python3 -u",
            "title": f"[gw{i}]",
            "peak_bytes": (90 + i) * MIB,
            "peak_handles": 20,
            "ending": {"kind": "exited", "status": 0},
        }
        for i in range(workers)
    ]
    return {
        "schema": 1,
        "run": run,
        "tests": tests,
        "findings": list(findings),
        "timeline": timeline,
        "processes": processes,
    }


def huge_report(count=100_000):
    """Its names do not compress, every test has every figure, and a tenth have samples of their own."""
    digests = (hashlib.sha1(b"%d" % i).hexdigest() for i in range(count))
    names = [
        f"tests/integration/test_{i // 200}.py::TestOrders::test_totals[{d}]" for i, d in enumerate(digests)
    ]
    whole = report(names, workers=8)
    chance = random.Random(3)
    for index, test in enumerate(whole["tests"]):
        test.update(outcome="passed", cpu_seconds=test["seconds"] / 2, handles_opened=chance.randrange(40))
        test.update(start_bytes=90 * MIB, end_bytes=90 * MIB + test["kept_bytes"])
        if index % 10 == 0:
            times = (test["start_seconds"] + test["seconds"] * step / 9 for step in range(1, 9))
            sizes = (90 * MIB + chance.randrange(test["peak_bytes"] + 1) for _ in range(8))
            test["timeline"] = [{"seconds": t, "bytes": b, "handles": 0} for t, b in zip(times, sizes)]
    return whole


def incident(culprit="tests/test_retry.py::test_cancel_is_honoured", command="pytest -n 3 tests/"):
    """A test grows by 78 MiB a second on an 8 GiB host, and the kernel kills the database."""
    chance = random.Random(2)
    began, killed, end = START + 1720, START + 1800, START + 1830
    times = [START + s for s in range(1760)] + [START + 1760 + s / 10 for s in range(700)]
    timeline = []
    for time in times:
        grown = int(78 * MIB * (time - began)) if began < time < killed + 4 else 0
        shares = [
            900 * MIB,
            1400 * MIB * (time < killed),
            600 * MIB + grown + chance.randrange(60 * MIB),
            700 * MIB,
        ]
        swapped = max(0, sum(shares) - 7800 * MIB)
        timeline.append(
            {
                "time": time,
                "available_bytes": 8 * GIB - sum(shares) + swapped,
                "swap_used_bytes": swapped,
                "pressure": min(0.9, swapped / (2 * GIB)),
                "shares": [
                    {"holder": i, "bytes": held, "handles": [0, 90, 60 + grown // (40 * MIB), 30][i]}
                    for i, held in enumerate(shares)
                ],
            }
        )
    tests = []
    for run, pid in [("r1", 4101), ("r1", 4102), ("r1", 4103), ("r2", 5200)]:
        time, last = START, began if pid == 4102 else end
        while time < last:
            seconds = min(chance.expovariate(0.15), last - time)
            tests.append(
                {
                    "run": run,
                    "pid": pid,
                    "name": f"tests/test_orders.py::test_totals[{len(tests)}]",
                    "time": time,
                    "seconds": seconds,
                    "finished": True,
                    "peak_bytes": 9 * MIB,
                }
            )
            time += seconds + 0.01
    tests.append(
        {
            "run": "r1",
            "pid": 4102,
            "name": culprit,
            "time": began + 0.02,
            "seconds": 84,
            "peak_bytes": 6240 * MIB,
        }
    )
    python = {
        "run": "r1",
        "test": culprit,
        "pid": 4102,
        "program": "/usr/bin/python3.11",
        "command": command,
        "title": "[gw1]",
    }
    return {
        "schema": 1,
        "timeline": timeline,
        "tests": tests,
        "holders": [
            {"kind": "rest", "label": "kernel and others"},
            {"kind": "process", "label": "postgres -D /var/lib/pg", "pid": 812},
            {"kind": "run", "label": command, "run": "r1"},
            {"kind": "run", "label": "go test ./...", "run": "r2"},
        ],
        "incident": {
            "id": "c41d07",
            "kind": "oom_kill",
            "host": "ci-7",
            "scope": "host",
            "started_at": began + 22,
            "ended_at": end,
            "total_bytes": 8 * GIB,
            "swap_total_bytes": 2 * GIB,
            "trigger": python,
            "culprits": [
                {
                    **python,
                    "bytes": 6240 * MIB,
                    "bytes_per_second": 78 * MIB,
                    "handles": [{"pattern": "tcp to 127.0.0.1:5432", "count": 156}],
                }
            ],
            "victims": [
                {
                    "pid": 812,
                    "program": "/usr/bin/postgres",
                    "command": "postgres -D /var/lib/pg",
                    "bytes": 1400 * MIB,
                    "killed_at": killed,
                    "killed_by": "kernel",
                }
            ],
            "alerts": [
                {"time": began + 22, "level": "warning", "test": culprit, "message": f"{culprit} grows"},
                {"time": began + 44, "level": "critical", "test": culprit, "message": "swap in 10 s"},
            ],
            "stacks": [{**stack(None, "retry", "fetch", culprit), "pid": 4102, "tid": 4102}],
        },
    }


def convert(project, document, format_):
    """Has leakwatch write a report or an incident in a format, and returns the file."""
    source = project.write("document.json", json.dumps(document))
    target = project.path / f"converted.{format_}"
    command = "export" if "incident" in document else "report"
    done = project.leakwatch(command, source, "--format", format_, "-o", target)
    assert done.returncode == 0, done.stderr
    return target
