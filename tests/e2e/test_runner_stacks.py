"""A stall or a ceiling saves the runtime's own stacks."""
import pytest

from test_runner_junit import compile_java, junit


def stopped_in(run, kind, language):
    """The functions on the runtime's stacks."""
    (finding,) = run.findings(kind, "fatal")
    assert (run.status, run.verdict) == (124, "stopped")
    return {frame["function"] for stack in finding["stacks"] if stack["language"] == language
            for frame in stack["frames"]}


def test_go(project):
    project.write("go.mod", "module example.com/pool\ngo 1.19\n")
    project.write("pool_test.go", """
        package pool
        import ("testing"; "time")
        func TestWaits(t *testing.T) { time.Sleep(time.Minute) }
        """)
    run = project.watch("go", "test", "-vet=off", flags=["--stall", "2s"])
    assert "example.com/pool.TestWaits" in stopped_in(run, "stall", "go")


@pytest.mark.long
def test_jvm(project):
    compile_java(project, """
        class Stuck { @org.junit.jupiter.api.Test void waits() throws Exception { Thread.sleep(60000); } }
        """)
    run = project.watch(*junit("Stuck"), flags=["--stall", "3s"])
    assert "Stuck.waits" in stopped_in(run, "stall", "jvm")


def test_node(project):
    project.write("api.test.js", """
        function spin() { for (const until = Date.now() + 60000; Date.now() < until; ); }
        require("node:test")("spins", () => spin());
        """)
    run = project.watch("node", "api.test.js", flags=["--stall", "2s"])
    assert "spin" in stopped_in(run, "stall", "node")


@pytest.mark.parametrize("kind, flags", [("stall", ["--stall", "2s"]), ("ceiling", ["--max-memory", "100M"])])
def test_ruby(project, kind, flags):
    project.write("api_test.rb", """
        require 'minitest/autorun'
        class Api < Minitest::Test
          def test_grows = Array.new(200) { sleep 0.001; 'x' * (1 << 20) }.then { sleep 60 }
        end
        """)
    assert "test_grows" in stopped_in(project.watch("ruby", "api_test.rb", flags=flags), kind, "ruby")
