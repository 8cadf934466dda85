"""go test: plain, -v and -json."""
import json
from xml.etree import ElementTree

import pytest

from runner_suites import found_by_service, leaks, names, succeed, views, watch_twins

SUITE = """
package pool

import ("fmt"; "os"; "syscall"; "testing"; "time")

func open(path string) {
    for i := 0; i < 25; i++ {
        fd, _ := syscall.Open(path, syscall.O_RDONLY, 0)
        if os.Getenv("LEAK") == "" { syscall.Close(fd) }
    }
}

func TestLogs(t *testing.T) { t.Log("hidden"); fmt.Println("shown") }
func TestTable(t *testing.T) {
    t.Run("tidy", func(t *testing.T) {})
    t.Run("forgets", func(t *testing.T) { open("/dev/null") })
    t.Run("fails", func(t *testing.T) { t.Error("two\\nlines") })
}

var started, opened = make(chan bool), make(chan bool)

func TestTogetherA(t *testing.T) { t.Parallel(); <-started; open("/dev/zero"); opened <- true }
func TestTogetherB(t *testing.T) {
    t.Parallel(); started <- true; <-opened
}
func TestSleeps(t *testing.T) {
    if os.Getenv("STALL") != "" { time.Sleep(time.Minute) }
}
"""
TESTS = ["TestLogs", "TestTable", "TestTable/tidy", "TestTable/forgets", "TestTable/fails", "TestTogetherA",
         "TestTogetherB", "TestSleeps"]
GO_TEST = ["go", "test", "-count=1", "-vet=off", "-parallel=2"]


@pytest.fixture
def module(project):
    project.write("go.mod", "module example.com/pool\ngo 1.19\n")
    project.write("pool_test.go", SUITE)
    return project


def check_planted(run):
    assert (names(run), views(run)) == (TESTS, {"go test": "test"})
    blamed = {finding["what"]: (sorted(finding["tests"]), finding["one_of"]) for finding in run.findings()}
    assert blamed == {"device /dev/null": (["TestTable/forgets"], False),
                      "device /dev/zero": (["TestTogetherA", "TestTogetherB"], True)}


def test_plain_go_test_keeps_its_output(module):
    run = watch_twins(module, *GO_TEST)
    check_planted(run)
    assert (run.test("forgets")["parent"], run.test("TestTable")["outcome"]) == (1, "failed")


def test_json_needs_nothing_injected(module):
    def outcomes(output):
        events = map(json.loads, output.splitlines())
        return sorted((event.get("Test", ""), event["Action"]) for event in events if "Elapsed" in event)

    check_planted(watch_twins(module, *GO_TEST, "-json", "./...", flags=["--no-inject"], results=outcomes))


def test_without_injection_a_package_stands_for_its_tests(module):
    run = module.watch(*GO_TEST, "./...", flags=["--no-inject"])
    assert (names(run), views(run)) == (["pool"], {"go test": "package"})
    assert "-v" in run.report["run"]["runners"][0]["finer"]


def test_saved_flags_are_kept(module):
    module.env["GOENV"] = str(module.write("go.env", "GOFLAGS=-run=TestLogs\n"))
    assert names(module.watch(*GO_TEST)) == ["TestLogs"]


def test_the_service_finds_verbose_go_test(module):
    module.start_agent()
    check_planted(found_by_service(module, *GO_TEST, "-v"))


@pytest.mark.long
def test_the_standard_library_is_healthy(project):
    packages = ["bufio", "container/list", "context", "encoding/json", "io", "os/exec", "sync"]
    command = ["go", "test", "-short", "-count=1", "-vet=off", *packages]
    run = project.watch(*command, timeout=1800)
    events = map(json.loads, succeed(project, *command, "-json", timeout=1800).stdout.splitlines())
    assert sorted(names(run)) == sorted(event["Test"] for event in events if event["Action"] == "run")
    assert run.status == 0
    assert (leaks(run), run.findings(severity="fatal")) == ({}, [])


def test_packages_tell_tests_of_one_name_apart(project):
    project.write("go.mod", "module shop\ngo 1.19\n")
    for package, count in {"cart": 0, "ledger": 25, "stock": 30}.items():
        project.write(f"{package}/new_test.go", f"""
            package {package}
            import ("syscall"; "testing")
            func TestNew(*testing.T) {{ for i := 0; i < {count}; i++ {{ syscall.Open("/dev/null", 0, 0) }} }}
            """)
    project.write(".leakwatch.yaml", """
        allow: [{test: "TestNew (shop/stock)", reason: known}]
        budgets: [{test: TestNew, handles_left: 27}]
        """)
    run = project.watch(*GO_TEST, "./...", flags=["--junit", "junit.xml"])
    packages = [("TestNew", f"shop/{package}") for package in ("cart", "ledger", "stock")]
    stored = json.loads(succeed(project, "leakwatch", "report", "--format", "json").stdout)
    for tests in run.tests, stored["tests"]:
        assert sorted((test["name"], test["package"]) for test in tests) == packages

    (leak,) = run.findings()
    assert (leak["tests"], leak["packages"]) == (["TestNew"], {"TestNew": ["shop/ledger"]})
    assert "in TestNew (shop/ledger)\n" in run.stderr
    assert [note["packages"] for note in run.findings(severity="note")] == [{"TestNew": ["shop/stock"]}] * 2
    (case,) = ElementTree.parse(project.path / "junit.xml").findall(".//testcase[failure]")
    assert (case.get("classname"), case.get("name")) == ("leakwatch.shop/ledger", "TestNew")
