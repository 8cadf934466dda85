"""What must hold on every kernel. The same checks run on this machine and in guests."""
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent / "workloads"
MIB = 1 << 20

# A small run, to be watched beside one that misbehaves.
NEIGHBOUR = (
    "for n in $(seq 30); do leakwatch mark begin $n; exec {fd}</etc/passwd; leakwatch mark end $n; done"
)


def check_neighbour(report):
    (finding,) = [finding for finding in report["findings"] if finding["kind"] == "handles"]
    assert (report["run"]["events_lost"], finding["count"], finding["severity"]) == (0, 30, "leak")


def check_counted_or_confessed(report, summary, figure, count):
    run = report["run"]
    if run["events_lost"]:
        assert run["verdict"] != "clean" and "lost (" in summary
    else:
        assert (report["tests"][0][figure] if figure else run["test_count"] - 1) == count


def check_memory_ways(report, printed):
    tests = {test["name"]: test for test in report["tests"]}
    truths = {name: int(figure) for name, figure in map(str.split, printed.splitlines())}
    assert len(truths) == len(tests) == 9
    for name, truth in truths.items():
        assert abs(tests[name]["end_bytes"] - truth) <= max(2 * MIB, truth / 100), name
    assert abs(tests["spike"]["peak_bytes"] - 100 * MIB) <= 2 * MIB
    assert tests["spike"]["kept_bytes"] < 2 * MIB and tests["reserve"]["peak_bytes"] < 2 * MIB
    assert abs(tests["touch"]["kept_bytes"] - 30 * MIB) <= 3 * MIB
    assert tests["touch"]["minor_faults"] >= 30 and tests["touch"]["cpu_seconds"] > 0
    assert report["run"]["events_lost"] == 0


def check_leaves_everything(report):
    leaks = {
        tuple(finding["tests"]): finding for finding in report["findings"] if finding["severity"] == "leak"
    }
    memory = leaks.pop(("frees_fixture_and_keeps",))
    assert abs(memory["bytes"] - 110 * MIB) <= 4 * MIB
    assert {tests: (finding["count"], finding["subject"]) for tests, finding in leaks.items()} == {
        ("files",): (20, "file /etc/passwd"),
        ("clients",): (20, "tcp client 127.0.0.1:*"),
        ("accepts",): (20, "tcp server connection 127.0.0.1:*"),
        ("unix_clients",): (20, "unix client service.sock"),
        ("eventfds",): (20, "eventfd"),
        ("threads",): (20, "thread suite"),
        ("zombies",): (20, "zombie suite"),
        ("killed",): (20, "file /etc/group"),
    }
    death = report["findings"][0]
    assert (death["kind"], death["tests"]) == ("death", ["killed"])
    assert "SIGKILL from dash" in death["what"]
    assert report["run"]["verdict"] == "died" and report["run"]["events_lost"] == 0
