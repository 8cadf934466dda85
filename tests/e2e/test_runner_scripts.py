"""bats, prove, Bazel's environment, unittest, and the variables for a whole host."""
import shlex

import pytest

from runner_suites import LEAVE_SERVERS, found_by_service, kept_mib, leaks, names, succeed, views, watch_twins

BATS = f"""
@test "starts 20 servers_at-once" {{
  {LEAVE_SERVERS}
}}
@test "fails" {{ false; }}
"""
UNITTEST = """
import os, unittest
held = []

class Cache(unittest.TestCase):
    def test_garbage(self):
        cycle = [b"x" * (150 << 20)]
        cycle.append(cycle)

    def test_keeps(self):
        if "LEAK" in os.environ:
            held.append(b"x" * (150 << 20))
            held.extend(open(os.devnull) for _ in range(25))

    def test_fails(self):
        self.fail()
"""


def test_bats(project):
    project.write("api.bats", BATS)
    run = watch_twins(project, "bats", "api.bats", flags=["--no-inject"])
    assert names(run) == ["api.bats > starts 20 servers_at-once", "api.bats > fails"]
    assert (leaks(run), views(run)) == ({"processes": {names(run)[0]}}, {"bats": "test"})


def test_the_service_finds_bats(project):
    project.write("api.bats", BATS)
    project.start_agent()
    assert leaks(found_by_service(project, "bats", "api.bats")) == {
        "processes": {"api.bats > starts 20 servers_at-once"}}


def test_prove(project):
    project.write("servers.sh", LEAVE_SERVERS)
    project.write("t/servers.t", "use Test::More tests => 1; is system('sh servers.sh'), 0;")
    project.write("t/tidy.t", "use Test::More tests => 1; ok 1;")
    run = watch_twins(project, "prove")
    assert names(run) == ["t/servers.t", "t/tidy.t"]
    assert (leaks(run), views(run)) == ({"processes": {"t/servers.t"}}, {"prove": "file"})


def test_bazel_targets_give_way_to_inner_tests(project):
    project.write("servers.sh", LEAVE_SERVERS)
    project.write("bazel.sh", """
        TEST_TARGET=//api:servers sh servers.sh
        TEST_TARGET=//api:marked sh -c 'leakwatch mark begin inner; leakwatch mark end inner'
        """)
    run = watch_twins(project, "sh", "bazel.sh")
    assert (names(run), leaks(run)) == (["//api:servers", "inner"], {"processes": {"//api:servers"}})
    assert views(run) == {"Bazel": "target", "marker": "test"}


def test_unittest(project):
    project.write("test_cache.py", UNITTEST)
    run = watch_twins(project, "/usr/bin/python3", "-m", "unittest")
    keeps = "test_cache.Cache.test_keeps"
    assert (leaks(run), views(run)) == ({"memory": {keeps}, "handles": {keeps}}, {"unittest": "test"})
    assert [test["outcome"] for test in run.tests] == ["failed", "passed", "passed"]
    assert 145 < kept_mib(run, keeps) < 155


def test_unittest_without_injection_is_seen_by_process(project):
    project.write("test_cache.py", UNITTEST)
    run = project.watch("/usr/bin/python3", "-m", "unittest", flags=["--no-inject"])
    assert (names(run), views(run)) == (["unittest"], {"unittest": "process"})


def test_a_runner_that_ran_nothing_is_no_test(project):
    assert project.watch("/usr/bin/python3", "-m", "unittest").verdict == "no_tests"


def test_the_systems_sitecustomize_still_runs(project):
    probe = ["/usr/bin/python3", "-c", "import sitecustomize; print(sitecustomize.__file__)"]
    assert project.watch(*probe).stdout == succeed(project, *probe).stdout


@pytest.mark.long
def test_env_prints_variables_that_add_to_the_users(project):
    project.write("test_cache.py", UNITTEST)
    project.env.update(PYTHONPATH="/it's mine", NODE_OPTIONS="--no-warnings")
    printed = succeed(project, "leakwatch", "env", "--folder", project.base / "adapters").stdout
    variables = dict(shlex.split(line)[1].split("=", 1) for line in printed.splitlines())
    assert set(variables) == {"PYTHONPATH", "NODE_OPTIONS", "RUBYOPT", "GOFLAGS", "JAVA_TOOL_OPTIONS"}
    assert variables["PYTHONPATH"].startswith("/it's mine:")
    assert variables["NODE_OPTIONS"].startswith("--no-warnings --require=")

    project.env.update(variables)
    project.start_agent()
    run = found_by_service(project, "/usr/bin/python3", "-m", "unittest")
    assert leaks(run)["handles"] == {"test_cache.Cache.test_keeps"}
