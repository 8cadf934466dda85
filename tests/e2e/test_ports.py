"""A port that is in use, and ephemeral ports that run out."""
import json
import socket

import pytest

from harness import LEAKWATCH, PYTEST

HELPERS = """
import errno, os, socket, subprocess, sys, pytest
kept = []
def listen(port): return socket.create_server(("127.0.0.1", port))
def serve(port):
    script = "import socket,time; s=socket.create_server(('127.0.0.1',%d)); print(flush=True); time.sleep(60)"
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, "-c", script % port], **quiet)
    child.stdout.readline()
    child.stdout.close()
    return child
"""

# A network of its own, with only loopback and 300 ephemeral ports.
OWN_NETWORK = """
import fcntl, os, socket, struct, sys
SET_FLAGS, UP = 0x8914, 0x41
fcntl.ioctl(socket.socket(), SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
for name, value in ("ip_local_port_range", "40000 40299"), ("tcp_tw_reuse", "0"):
    with open("/proc/sys/net/ipv4/" + name, "w") as setting: setting.write(value)
os.execv(sys.argv[1], sys.argv[1:])
"""


def watch_in_own_network(project, source):
    project.write("helpers.py", HELPERS)
    project.write("test_suite.py", source)
    return project.watch("unshare", "--net", "/usr/bin/python3", "-c", OWN_NETWORK, *PYTEST)


def short(names):
    return [name.split("::")[-1] for name in names]


def links(run):
    """Of each finding of ports: its culprits and its victims."""
    return [(short(each["tests"]), short(each["victims"])) for each in run.findings("ports", None)]


def test_a_refused_port_is_linked_to_the_test_that_left_it(project):
    run = watch_in_own_network(
        project,
        """
        from helpers import *
        def test_closes(): listen(8001).close()
        def test_leaves_a_listener(): kept.append(listen(8001))
        def test_leaves_a_server(): kept.append(serve(8002))
        def test_wants_the_first(): listen(8001)
        def test_wants_the_second(): listen(8002)
        def test_ends_the_server(): kept[1].kill(); kept[1].wait()
        """,
    )
    assert links(run) == [
        (["test_leaves_a_listener"], ["test_wants_the_first"]),
        (["test_leaves_a_server"], ["test_wants_the_second"]),
    ]
    first = run.stderr.partition("leakwatch: ")[2].splitlines()[2:5]
    assert "127.0.0.1:8001 was in use (EADDRINUSE)" in first[0] and "helpers.py" in first[0]
    assert "test_leaves_a_listener" in first[1] and "test_wants_the_first" in first[2]


def test_a_refusal_that_did_no_harm_accuses_nobody(project):
    run = watch_in_own_network(
        project,
        """
        from helpers import *
        @pytest.fixture(scope="session")
        def server():
            with listen(8001): yield
        def test_starts_the_server(server): pass
        def test_provokes_it(server):
            with pytest.raises(OSError): listen(8001)
        def test_tries_the_next_port_and_fails_later(server):
            try: listen(8001)
            except OSError: listen(8002).close()
            assert False
        def test_is_in_its_own_way():
            with listen(8003): listen(8003)
        """,
    )
    assert run.status == 1
    assert links(run) == []


def test_the_holder_may_be_outside_the_run_or_left_by_an_earlier_one(project):
    project.write("helpers.py", HELPERS)
    with socket.create_server(("127.0.0.1", 0)) as outside, socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        ours, left = outside.getsockname()[1], reserved.getsockname()[1]
        earlier = project.watch_pytest(f"from helpers import *\ndef test_leaves(): serve({left})")
        try:
            run = project.watch_pytest(
                f"from helpers import *\ndef test_a(): listen({ours})\ndef test_b(): listen({left})"
            )
        finally:
            project.leakwatch("leftovers", "--remove")
    assert links(run) == [([], ["test_a"]), ([], ["test_b"])]
    by_outsider, by_leftover = (finding["what"] for finding in run.findings("ports", "suspect"))
    assert "pytest" in by_outsider and by_outsider.endswith("outside the run")
    assert f"left by run {earlier.report['run']['id']} in test_suite.py::test_leaves" in by_leftover


def test_another_users_process_is_not_named(project):
    project.start_agent()
    project.path.chmod(0o777)
    with socket.create_server(("127.0.0.1", 0)) as roots:
        port = roots.getsockname()[1]
        project.write("helpers.py", HELPERS)
        project.write("test_suite.py", f"from helpers import *\ndef test_a(): listen({port})")
        program = project.base / "leakwatch"
        project.call("cp", LEAKWATCH, program)
        nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        done = project.call(*nobody, program, "run", "--json", "report.json", "--", *PYTEST)
    findings = json.loads((project.path / "report.json").read_text())["findings"]
    (what,) = [finding["what"] for finding in findings if finding["kind"] == "ports"]
    assert what.endswith("another user's process had it"), done.stderr


@pytest.mark.parametrize("rounds", [10, 400])
def test_the_test_that_used_up_the_ephemeral_ports_is_named(project, rounds):
    run = watch_in_own_network(
        project,
        f"""
        from helpers import *
        @pytest.fixture(scope="session")
        def server():
            with listen(8001) as listener: yield listener
        def exchange(server):
            client = socket.create_connection(("127.0.0.1", 8001))
            with server.accept()[0]: client.close()
        def test_starts(server): exchange(server)
        def test_churns(server):
            try:
                for _ in range({rounds}): exchange(server)
            except OSError: pass
        def test_joins(server): exchange(server)
        """,
    )
    assert links(run) == ([(["test_churns"], ["test_joins"])] if rounds > 300 else [])
    assert ("(EADDRNOTAVAIL), with 300 closed connections in TIME_WAIT" in run.stderr) == (rounds > 300)
