"""Each runtime's adapter reaches the watcher of basic mode. The suites are the runners' own tests'."""
import contextlib
import socket
import threading

import pytest

import test_runner_go as go
import test_runner_junit as junit
import test_runner_node as node
import test_runner_ruby as ruby
from runner_suites import INCLUDE, leaks, succeed, views, watch_twins, without_figures

BASIC = ["--mode", "basic"]


def with_node(project):
    command, preamble = node.RUNNERS["node:test"]
    node.write_suite(project, preamble + node.SUITE)
    return command, node.outcomes, "node:test", {"memory": "caches", "handles": "forgets"}


def with_ruby(project):
    command, _, suite = ruby.RUNNERS["minitest"]
    project.write("api_test.rb", ruby.BODIES + suite)
    guilty = {"memory": "caches", "handles": "forgets", "threads": "lingers"}
    return command, without_figures, "minitest", guilty


def with_java(project):
    junit.compile_java(project, junit.SUITE)
    return junit.junit("Api"), junit.totals, "JUnit", {"memory": "caches", "handles": "forgets"}


def with_go(project):
    project.write("go.mod", "module example.com/pool\ngo 1.19\n")
    project.write("pool_test.go", go.SUITE)
    return [*go.GO_TEST, "-run=Table|Logs"], without_figures, "go test", {"handles": "forgets"}


RUNTIMES = [with_node, with_ruby, with_go, with_java]


@pytest.mark.matrix
@pytest.mark.parametrize("prepare", [*RUNTIMES[:3], pytest.param(with_java, marks=pytest.mark.long)])
def test_the_guilty_tests_are_named(project, prepare):
    command, results, runner, guilty = prepare(project)
    run = watch_twins(project, *command, flags=BASIC, results=results)
    assert (run.report["run"]["mode"], views(run)) == ("basic", {runner: "test"})
    assert leaks(run) == {kind: {run.test(name)["name"]} for kind, name in guilty.items()}
    assert not any("unix" in finding["what"] for finding in run.report["findings"])


def test_googletest_is_seen_through_the_header(project):
    project.write("suite.cc", """
        #include <fcntl.h>
        #include <gtest/gtest.h>
        #include "leakwatch.h"
        TEST(Api, tidy) { close(open("/dev/null", O_RDONLY)); }
        TEST(Api, forgets) { for (int i = 0; getenv("LEAK") && i < 25; i++) open("/dev/null", O_RDONLY); }
    """)
    succeed(project, "c++", "-Wall", "-Werror", f"-I{INCLUDE}", "suite.cc", "-lgtest", "-lgtest_main")
    run = watch_twins(project, "./a.out", flags=BASIC)
    assert (leaks(run), views(run)) == ({"handles": {"Api.forgets"}}, {"GoogleTest": "test"})


@pytest.mark.long
@pytest.mark.parametrize("fault", ["has gone", "hangs up", "never answers"])
@pytest.mark.parametrize("prepare", RUNTIMES)
def test_a_broken_watcher_changes_no_result(project, prepare, fault):
    command, results, *_ = prepare(project)
    address = str(project.base / "markers")
    with socket.socket(socket.AF_UNIX) as listener:
        if fault != "has gone":
            listener.bind(address)
            listener.listen()
        if fault == "hangs up":
            threading.Thread(target=hang_up_on_all, args=[listener], daemon=True).start()
        misled = project.leakwatch("run", *BASIC, "env", f"LEAKWATCH_MARKER_SOCKET={address}", *command)
        if fault == "hangs up":
            listener.shutdown(socket.SHUT_RDWR)
    unwatched = project.call(*command)
    assert (misled.returncode, results(misled.stdout)) == (unwatched.returncode, results(unwatched.stdout))


def hang_up_on_all(listener):
    with contextlib.suppress(OSError):
        while True:
            listener.accept()[0].close()
