"""Suites that pass and never exit, and their twins that only take their time. Every hang ends by itself."""
import os
import signal
import subprocess

import pytest

from harness import LEAKWATCH, PYTEST
from runner_suites import NODE_MODULES
from schemas import check_schema
from service import Service
from test_runner_junit import CLASS_PATH, compile_java

LINGER = ["--linger", "1s"]
THREADS = """
    import os, threading
    stop = threading.Event()

    def poll_queue():
        stop.wait(90)

    def test_has_a_daemon():
        threading.Thread(target=threading.Event().wait, daemon=True).start()

    def test_guilty():
        threading.Thread(target=poll_queue, daemon="TIDY" in os.environ).start()

    def test_innocent():
        pass
"""
DAEMON = """
    import os, subprocess

    def test_guilty():
        output = subprocess.DEVNULL if "TIDY" in os.environ else None
        daemon = subprocess.Popen(["sleep", "90"], stdout=output, stderr=output, start_new_session=True)
        open("daemon.pid", "w").write(str(daemon.pid))

    def test_innocent():
        pass
"""
NODE_SUITE = """
    const it = globalThis.it ?? require("node:test");
    const after = globalThis.after ?? globalThis.afterAll ?? it.after;
    let undo;
    it("innocent", () => {});
    it("guilty", () => { %s; setTimeout(process.exit, 90000).unref(); });
    it("also innocent", () => {});
    if (process.env.TIDY) after(() => new Promise((done) => setTimeout(done, 2500)).then(undo));
"""
NODE_FAULTS = {
    "setInterval": "const timer = setInterval(() => {}, 100); undo = () => clearInterval(timer)",
    "tcp listener": "const server = require('net').createServer().listen(0); undo = () => server.close()",
}
NODE_RUNNERS = {
    "node:test": ["node", "--test", "api.test.js"],
    "Jest": [NODE_MODULES / ".bin/jest", "--runInBand"],
    "Mocha": [NODE_MODULES / ".bin/mocha", "--timeout=0", "api.test.js"],
}


def tidy(project):
    return dict(project.env, TIDY="1")


def the_hang(run):
    assert (run.status, run.verdict) == (124, "stopped"), run.stderr
    (hang,) = run.findings("stall", severity=None)
    assert hang == run.report["findings"][0]
    return hang


def assert_no_hang(run):
    assert (run.status, run.findings("stall", severity=None)) == (0, []), run.stderr


def functions_in(finding):
    return {frame["function"] for stack in finding["stacks"] for frame in stack["frames"]}


def end_daemon(project):
    os.kill(int((project.path / "daemon.pid").read_text()), signal.SIGKILL)


def test_a_thread_that_holds_up_the_exit_is_named_in_every_format(project):
    run = project.watch_pytest(THREADS, flags=LINGER)
    hang = the_hang(run)
    assert (hang["tests"], hang["one_of"]) == (["test_suite.py::test_guilty"], False)
    assert {"poll_queue", "test_guilty"} <= functions_in(hang)
    check_schema("report", run.report)
    for name in ("text", "markdown", "html", "junit"):
        assert "it waits for thread poll_queue" in project.leakwatch("report", "--format", name).stdout


@pytest.mark.long
def test_a_slow_teardown_a_report_and_the_next_command_are_no_hang(project):
    project.write("test_suite.py", THREADS)
    project.write("conftest.py", """
        import atexit, time

        def write_coverage():
            end = time.monotonic() + 1.6
            while time.monotonic() < end:
                pass

        atexit.register(write_coverage)
        atexit.register(time.sleep, 1.6)
    """)
    job = " ".join(PYTEST) + " && sleep 1.6"
    assert_no_hang(project.watch("sh", "-c", job, flags=LINGER, env=tidy(project)))


@pytest.mark.parametrize("runner, fault", [
    ("Mocha", "tcp listener"),
    ("node:test", "setInterval"),
    pytest.param("node:test", "tcp listener", marks=pytest.mark.long),
    pytest.param("Jest", "setInterval", marks=pytest.mark.long),
    pytest.param("Jest", "tcp listener", marks=pytest.mark.long),
])
def test_what_keeps_an_event_loop_alive_is_named(project, runner, fault):
    project.write("package.json", "{}")
    project.write("api.test.js", NODE_SUITE % NODE_FAULTS[fault])
    hang = the_hang(project.watch(*NODE_RUNNERS[runner], flags=LINGER))
    assert hang["tests"] == ["api.test.js > guilty"]
    assert fault in hang["what"]


@pytest.mark.long
@pytest.mark.parametrize("runner", NODE_RUNNERS)
def test_a_hook_that_closes_it_slowly_is_no_hang(project, runner):
    project.write("package.json", "{}")
    suite = NODE_SUITE % NODE_FAULTS["tcp listener"]
    # At the top level, Node 20 runs `after` only once the event loop is empty.
    describe = "(globalThis.describe ?? require('node:test').describe)"
    project.write("api.test.js", f"{describe}('all', () => {{{suite}}});")
    assert_no_hang(project.watch(*NODE_RUNNERS[runner], flags=LINGER, env=tidy(project)))


@pytest.mark.parametrize("reader", [" | cat", ""], ids=["in the run", "outside it"])
def test_a_daemon_that_holds_the_output_is_stopped(project, reader):
    project.write("test_suite.py", DAEMON)
    hang = the_hang(project.watch("sh", "-c", " ".join(PYTEST) + " -s" + reader, flags=LINGER))
    assert hang["tests"] == ["test_suite.py::test_guilty"]
    assert "held open by sleep (pid" in hang["what"]


def test_a_daemon_with_its_own_output_is_no_hang(project):
    assert_no_hang(project.watch_pytest(DAEMON, "-s", flags=LINGER, env=tidy(project)))
    end_daemon(project)


def test_with_no_limit_run_exits_and_says_who_holds_its_output(project):
    project.write("test_suite.py", DAEMON)
    with open(project.path / "summary", "w+") as summary:
        run = project.start(LEAKWATCH, "run", "--", *PYTEST, "-s", stdout=subprocess.PIPE, stderr=summary)
        assert run.wait(60) == 0
        end_daemon(project)
        summary.seek(0)
        assert "the job's output pipe is held open by sleep" in summary.readlines()[2]


@pytest.mark.long
def test_a_daemon_that_holds_the_stream_of_a_node_file_is_stopped(project):
    project.write("api.test.js", """
        require("node:test")("guilty", () => {
          require("child_process").spawn("sleep", ["90"], { stdio: "inherit" }).unref();
        });
    """)
    hang = the_hang(project.watch(*NODE_RUNNERS["node:test"], flags=LINGER))
    assert hang["tests"] == ["api.test.js > guilty"]


@pytest.mark.long
def test_a_java_thread_that_is_no_daemon_is_named(project):
    compile_java(project, """
        import java.util.Timer;
        import org.junit.jupiter.api.Test;
        import org.junit.platform.engine.discovery.DiscoverySelectors;
        import org.junit.platform.launcher.core.*;

        public class Suite {
          static Timer daemon, guilty;
          @Test void hasADaemon() { daemon = new Timer("daemon", true); }
          @Test void guilty() { guilty = new Timer("reminders"); }

          public static void main(String[] words) {
            LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(Suite.class)).build());
          }
        }
    """)
    hang = the_hang(project.watch("timeout", "90", "java", "-cp", CLASS_PATH, "Suite", flags=LINGER))
    assert [name for name in hang["tests"] if "guilty" in name] == hang["tests"] != []
    assert "java.util.TimerThread.mainLoop" in functions_in(hang)


@pytest.mark.long
def test_with_no_flag_the_wait_is_told_once(project):
    run = project.watch_pytest(THREADS.replace("wait(90)", "wait(45)"))
    assert run.status == 0
    assert run.stderr.count("still waiting after") == 1
    assert run.blamed("stall", "suspect") == {"test_guilty"}


@pytest.mark.long
def test_the_service_stops_a_run_that_it_found_at_the_projects_limit(project):
    service = Service(project).start()
    project.write("test_suite.py", THREADS)
    project.write(".leakwatch.yaml", "guards: {linger: 1s}")
    assert project.call(*PYTEST).returncode == -signal.SIGKILL
    hang = service.report()["findings"][0]
    # With no adapter, nothing tells which of the two threads is a daemon.
    assert (hang["kind"], hang["one_of"]) == ("stall", True)
    assert "test_suite.py::test_guilty" in hang["tests"]
    assert "poll_queue" in functions_in(hang)
