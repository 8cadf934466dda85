"""A verdict says what is known: notes, survivors, handles outside tests, coarse views and baselines."""
import json
import re

import pytest
from harness import PYTEST
from schemas import check_schema

MARKS = """
    import os

    def mark(text):
        os.access("/dev/null/leakwatch/1/" + text, os.F_OK)
"""

LIBRARY = """
    KEPT = []

    def read_settings():
        KEPT.append(open(__file__))
"""

OLD_TESTS = """
    import socket, threading
    import pytest
    import library

    @pytest.mark.parametrize("n", range(30))
    def test_old(n):
        library.read_settings()
"""


@pytest.fixture
def tidy_host(project):
    yield
    project.leakwatch("leftovers", "--remove")


def test_the_summary_names_a_note_with_its_test_and_line(project):
    run = project.watch_pytest(
        """
        import socket
        KEPT = []
        def test_listens():
            KEPT.append(socket.create_server(("127.0.0.1", 0)))
        def test_tidy(): pass
    """
    )
    assert run.verdict == "clean"
    assert re.search(r"note .*tcp listener.*\(test_suite.py:4\), in test_suite.py::test_listens", run.stderr)
    check_schema("report", run.report)


@pytest.mark.parametrize("before, inside, blamed", [("", "X", ["t"]), ("X", "", [])])
def test_a_process_that_outlives_the_run_is_suspect(project, tidy_host, before, inside, blamed):
    script = f"{before} leakwatch mark begin t; {inside} leakwatch mark end t"
    run = project.watch("bash", "-c", script.replace("X", "sleep 60 >/dev/null 2>&1 & sleep 0.1;"))
    (finding,) = run.findings("processes", "suspect")
    assert (run.verdict, finding["tests"]) == ("suspect", blamed) and "sleep" in finding["what"]


def test_workers_that_outlive_a_killed_runner_are_a_leak(project, tidy_host):
    project.write("marks.py", MARKS)
    project.write(
        "runner.py",
        """
        import os, time
        from marks import mark
        begun, tell = os.pipe()
        for name in ("first", "second"):
            if os.fork() == 0:
                os.closerange(0, 3)
                mark("begin/" + name)
                os.write(tell, b".")
                time.sleep(60)
                os._exit(0)
            os.read(begun, 1)
        os.kill(os.getpid(), 9)
    """,
    )
    run = project.watch("python3", "runner.py")
    assert (run.verdict, run.blamed("processes")) == ("leaks", {"first", "second"})


def test_a_fork_server_is_no_leak_but_its_forgotten_worker_is(project, tidy_host):
    run = project.watch_pytest(
        """
        import multiprocessing, time
        context = multiprocessing.get_context("forkserver")
        def test_joins():
            worker = context.Process(target=time.sleep, args=(0,))
            worker.start()
            worker.join()
            worker.close()
        def test_forgets():
            context.Process(target=time.sleep, args=(60,), daemon=True).start()
    """
    )
    assert run.blamed(severity=None) == {"test_forgets"}
    assert (run.test("test_joins")["handles_left"], run.test("test_forgets")["processes_left"]) == (0, 1)


def test_libuv_keeps_one_descriptor_in_reserve(project):
    project.write(
        "suite.js",
        """
        const fs = require("fs");
        const mark = (text) => fs.existsSync(`/dev/null/leakwatch/1/${text}`);
        mark("begin/listens");
        const server = require("net").createServer().listen(0, "127.0.0.1", () => server.close(() => {
          mark("end/listens");
          mark("begin/forgets");
          fs.openSync("/dev/null");
          mark("end/forgets");
        }));
    """,
    )
    assert project.watch("node", "suite.js").blamed("handles", None) == {"forgets"}


@pytest.mark.parametrize("has_tests, when", [(True, "between tests"), (False, "ran no test")])
@pytest.mark.parametrize("closes", [False, True])
def test_handles_outside_the_tests_blame_nobody(project, has_tests, when, closes):
    project.write("marks.py", MARKS)
    project.write(
        "suite.py",
        f"""
        from marks import mark
        mark("ready/")
        files = []
        for n in range(25):
            if {has_tests}:
                mark(f"begin/t{{n}}")
                mark(f"end/t{{n}}")
            files.append(open(__file__))
        for file in files if {closes} else []:
            file.close()
        mark("done/")
    """,
    )
    findings = project.watch("python3", "suite.py").findings("handles", None)
    expected = [] if closes else [(25, [], True)]
    assert [(f["count"], f["tests"], when in f["what"]) for f in findings] == expected


def test_a_shell_may_execute_its_last_mark(project):
    script = "leakwatch mark begin t; exec 7</etc/passwd; exec leakwatch mark end t"
    for command in [["sh", "-c", script], ["sh", "-c", 'sh -c "$0"; :', script]]:
        run = project.watch(*command)
        assert (run.verdict, run.test("t")["finished"], run.test("t")["handles_left"]) == ("clean", True, 1)


def test_a_file_that_stands_in_for_its_tests_passes_no_gate(project):
    project.write("own.test.js", 'console.log("TAP version 13\\n1..1\\nok 1");')
    flags = ["--no-inject", "--fail-on", "leak"]
    run = project.watch("node", "--test", "own.test.js", flags=flags)
    assert run.status == 125 and "leakwatch: partly checked" in run.stderr
    assert run.report["run"]["unchecked"][0] in run.stderr
    assert project.watch("node", "--test", "own.test.js", flags=[*flags, "--min-tests", "0"]).status == 0

    project.write("t/a.t", 'print "1..1\\nok 1\\n";')
    run = project.watch("prove", flags=flags)
    assert (run.status, run.report["run"]["unchecked"]) == (0, [])


def test_a_run_without_its_adapter_says_what_it_did_not_look_for(project):
    assert project.watch_pytest("def test_tidy(): pass").report["run"]["unchecked"] == []
    run = project.watch(*PYTEST, flags=["--no-inject", "--fail-on", "note"])
    assert run.status == 0 and "Not checked: pytest was seen without its adapter" in run.stderr


def test_a_baseline_fails_new_causes_and_passes_known_ones(project):
    project.write("library.py", LIBRARY)
    project.write("baseline.json", json.dumps(project.watch_pytest(OLD_TESTS).report))
    project.write("library.py", "    # Every line has moved.\n" + LIBRARY)

    def with_new_test(body):
        project.write("test_suite.py", f"{OLD_TESTS}\n    def test_new():\n        {body}\n")
        return project.watch(*PYTEST, flags=["--baseline", "baseline.json"])

    listener = with_new_test(
        "threading.Thread(target=socket.create_server(('127.0.0.1', 0)).accept, daemon=True).start()"
    )
    assert listener.status == 123 and re.search(r"listener.*\n +with 1 thread", listener.stderr)

    same_pattern = with_new_test("library.KEPT.extend([open(library.__file__), open(library.__file__)])")
    assert same_pattern.status == 123
    assert re.search(r"2 handles: .*at test_new ", same_pattern.stderr)
    assert "test_old" not in same_pattern.stderr

    known = with_new_test("[library.read_settings() for _ in range(20)]")
    assert (known.status, known.verdict) == (0, "leaks") and "leakwatch: passes its baseline" in known.stderr


@pytest.mark.long
def test_a_second_line_that_leaks_through_a_c_library_is_a_new_cause(project):
    def suite(*functions):
        tests = "".join(
            f"@pytest.mark.parametrize('n', range(4))\ndef {name}(tmp_path, n):\n"
            "    KEPT.append(sqlite3.connect(tmp_path / 'shop.db'))\n"
            for name in functions
        )
        return f"import sqlite3, time, pytest\nKEPT = []\ndef test_warms_up(): time.sleep(0.5)\n{tests}"

    old = project.watch_pytest(suite("test_old"))
    assert "contextlib.closing" in old.findings("handles")[0]["advice"]
    project.write("baseline.json", json.dumps(old.report))
    new = project.watch_pytest(suite("test_new", "test_old"), flags=["--baseline", "baseline.json"])
    assert new.status == 123 and "at test_new" in new.stderr and "test_old" not in new.stderr


def test_compare_sees_memory_that_is_below_every_threshold(project):
    for name, kept in [("small.json", 568 << 10), ("large.json", 59 << 20)]:
        report = {
            "schema": 1,
            "run": {"id": name, "verdict": "clean"},
            "tests": [{"name": "t", "kept_bytes": kept}],
            "findings": [],
        }
        project.write(name, json.dumps(report))
    for sides, change in {"small large": "worse", "large small": "better", "large large": "same"}.items():
        compared = project.leakwatch("compare", *(f"{side}.json" for side in sides.split()))
        assert compared.stdout.startswith(change)


def test_the_legs_of_a_github_matrix_are_apart(project):
    job = {"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": "1", "GITHUB_JOB": "test"}
    job["RUNNER_NAME"] = "only-runner"
    legs = {leg: {**project.env, **job, "RUNNER_TRACKING_ID": leg} for leg in ("a", "b", "")}
    for leg, env in legs.items():
        project.watch("sh", "-c", f"leakwatch mark begin t{leg}; leakwatch mark end t{leg}", env=env)
    project.leakwatch("job", "--json", "job.json", env=legs["b"])
    tests = json.loads((project.path / "job.json").read_text())["tests"]
    assert {test["name"] for test in tests} == {"tb", "t"}, "a step without the id still counts"
