"""The service's clients, settings, log and store."""
import contextlib
import json
import os
import resource
import signal
import socket
import sqlite3
import struct
import subprocess
from pathlib import Path

import pytest

from core_checks import WORKLOADS
from harness import LEAKWATCH, PYTEST, wait_until
from service import LEAKY, PAUSING, Service, as_user, blamed, start_paused

ALICE, BOB = as_user(61001), as_user(61002)


@pytest.fixture
def service(project):
    project.write("test_suite.py", LEAKY)
    return Service(project)


def message(op, **arguments):
    body = json.dumps({"op": op, **arguments}).encode()
    return b"q" + struct.pack("<I", len(body)) + body


def connect(project, uid):
    """The agent knows a client by its effective uid at the moment that it connects."""
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(60)
    os.setegid(uid)
    os.seteuid(uid)
    try:
        client.connect(project.env["LEAKWATCH_SOCKET"])
    finally:
        os.seteuid(0)
        os.setegid(0)
    return client


def read_reply(client):
    kind, size = struct.unpack("<cI", client.recv(5, socket.MSG_WAITALL))
    return kind, client.recv(size, socket.MSG_WAITALL).decode()


def test_a_user_needs_no_privilege_and_reads_only_their_own_runs(project, service):
    service.start()
    watched = service.call("run", "--fail-on", "leak", "--", *PYTEST, **ALICE)
    assert watched.returncode == 123, watched.stderr
    (run,) = service.runs(**ALICE)
    assert "test_leaks" in service.call("report", **ALICE).stdout
    assert service.runs() == [run]

    assert service.ask("runs", "--json", **BOB) == []
    for words in (["report"], ["report", run["id"]], ["report", run["id"][:3]]):
        refused = service.call(*words, **BOB)
        assert refused.returncode != 0
        assert "test_leaks" not in refused.stdout + refused.stderr
    assert project.call("cat", project.base / "state/leakwatch.db", **BOB).returncode != 0


def test_a_user_can_neither_stop_nor_take_anothers_run(project, service):
    service.start()
    project.write("test_suite.py", PAUSING)
    suite = start_paused(project, *PYTEST, **ALICE)
    service.wait_for_log(f"found: process {suite.pid},")
    run_id = service.log.split(f" found: process {suite.pid},")[0].split()[-1]
    with connect(project, BOB["user"]) as client:
        for op in ("finish", "cancel", "stop", "watch"):
            client.sendall(message(op, run=run_id, pid=suite.pid, exit_status=0))
            kind, _ = read_reply(client)
            assert kind == b"e" or op == "cancel"  # which has nothing to cancel
    suite.communicate("\n")
    report = service.report()
    assert (suite.returncode, report["run"]["id"], report["run"]["uid"]) == (0, run_id, ALICE["user"])
    assert blamed(report) == {"test_before", "test_after"}


def test_bad_clients_and_a_flood_of_markers_harm_no_other_run(project, service):
    service.start()
    with contextlib.ExitStack() as clients:
        def client():
            return clients.enter_context(connect(project, BOB["user"]))

        for sent, cause in [(b"GET / HTTP/1.1\r\n\r\n", "not leakwatch's"), (b"q\xff\xff\xff\x7f", "is over"),
                            (b"q\x01\0\0\0{", "not JSON"), (b"q\x02\0\0\0[]", "malformed"),
                            (message("report", run=7), "malformed"), (message("x" * 9999), "does not know")]:
            malformed = client()
            malformed.sendall(sent)
            assert cause in read_reply(malformed)[1]
        deaf = client()
        deaf.setblocking(False)
        assert deaf.send(message("runs") * 100_000) > 0
        stuck = [client() for _ in range(200)]
        assert "too many connections" in read_reply(stuck[-1])[1]

        flood = project.compile_c("""
            #include <unistd.h>
            int main(void) { for (int i = 0; i < 400000; i++) access("/dev/null/leakwatch/1/end/x", 0); }""")
        flooding = project.start(service.program, "run", "--", flood, **as_user(61003))
        watched = service.call("run", "--", *PYTEST, **ALICE)
        assert flooding.wait() == watched.returncode == 0
    report = service.ask("report", "--format", "json", **ALICE)
    assert (blamed(report), report["run"]["events_lost"]) == ({"test_leaks"}, 0)


def test_questions_whose_client_has_gone_are_not_answered(project, service):
    service.start()
    project.checks_replays = False
    project.watch(project.compile_c((WORKLOADS / "storm.c").read_text(), f"-I{WORKLOADS}"), "markers", 5000)

    def read_bytes():
        return int(Path(f"/proc/{service.agent.pid}/io").read_text().split()[1])

    before = read_bytes()
    service.call("report", "--format", "html")
    for_one = read_bytes() - before
    for _ in range(1000):
        with connect(project, 0) as client:
            client.sendall(message("report", format="html"))
    assert service.call("report", "--format", "html").returncode == 0
    assert read_bytes() - before < 200 * for_one


def test_a_client_that_watches_again_ends_its_earlier_run(project, service):
    service.start()
    again = f"""if True:
        import socket, sys
        for _ in range(3):
            with socket.socket(socket.AF_UNIX) as client:
                client.connect({project.env["LEAKWATCH_SOCKET"]!r})
                client.sendall({message("watch", command=service.word)!r})
                assert client.recv(99)[:1] == b"r"
        sys.stdin.read()"""
    client = project.start("/usr/bin/python3", "-c", again, stdin=subprocess.PIPE)
    wait_until(lambda: len(service.runs()) == 2)
    client.communicate()
    wait_until(lambda: len(service.runs()) == 3)
    assert service.ask("runs", "--json", "--limit", "2") == service.ask("runs", "--json")[:2]


def test_it_raises_its_descriptor_limit_and_at_the_hard_one_turns_clients_away(project, service):
    service.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (150, 200)))
    assert resource.prlimit(service.agent.pid, resource.RLIMIT_NOFILE) == (200, 200)
    with contextlib.ExitStack() as clients:
        held = [clients.enter_context(connect(project, 61001 + turn % 2)) for turn in range(200)]
        assert "run out of descriptors" in read_reply(held[-1])[1]
    wait_until(lambda: service.call("runs").returncode == 0)


def test_by_default_it_listens_on_no_port_and_its_memory_is_locked(project, service):
    proc = Path(f"/proc/{service.start().agent.pid}")
    service.wait_for_log("is watching")
    own = {str(fd.resolve()).split("socket:")[-1].strip("[]") for fd in (proc / "fd").iterdir()}
    for table in proc.glob("net/[tu][cd]p*"):
        assert not own & {line.split()[9] for line in table.read_text().splitlines()[1:]}
    status = dict(line.split(":", 1) for line in (proc / "status").read_text().splitlines())
    assert int(status["VmLck"].split()[0]) > 0


def test_it_takes_a_large_ring_for_runs_and_gives_it_back(project, service):
    maps = Path(f"/proc/{service.start().agent.pid}/maps")

    def ring_mib():
        spans = [line.split()[0].split("-") for line in maps.read_text().splitlines() if "bpf-map" in line]
        return sum(int(end, 16) - int(start, 16) for start, end in spans) >> 20

    project.write("test_suite.py", PAUSING)
    assert ring_mib() == 1
    run = start_paused(project, LEAKWATCH, "run", "--", *PYTEST)
    assert ring_mib() == 9
    run.communicate("\n")
    wait_until(lambda: ring_mib() == 1)
    project.write("test_suite.py", LEAKY)
    assert service.call("run", "--fail-on", "leak", "--", *PYTEST).returncode == 123


def test_check_needs_no_privilege_and_names_the_fault(service):
    check = ["agent", "--check", "--config", service.settings]
    service.settings.write_bytes(b"\xef\xbb\xbfstore:\r\n  max_size: 6 GiB\r\n")
    assert service.call(*check, **ALICE).returncode == 0
    service.settings.write_text("store:\n  max_sise: 6G\n")
    refused = service.call(*check, **ALICE)
    assert refused.returncode != 0
    assert f"{service.settings}:2: store: unknown key 'max_sise'" in refused.stderr
    assert "did you mean 'max_size'?" in refused.stderr


@pytest.mark.long
def test_a_reload_takes_good_settings_and_keeps_them_through_bad_ones(project, service):
    service.start()
    assert project.watch(*PYTEST).verdict == "leaks"
    service.reload("allow: [{kind: handles, reason: ours}]")
    assert project.watch(*PYTEST).verdict == "clean"
    service.reload("allow: [{kind: handles}]", expect="the old settings stay")
    assert project.watch(*PYTEST).verdict == "clean"
    service.reload("store: {max_age: 1ms}")
    wait_until(lambda: not service.runs())


def test_its_manager_hears_that_it_is_ready_alive_and_stopping(project, service):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(project.base / "notify"))
        manager.settimeout(60)
        service.start(env=project.env | {"NOTIFY_SOCKET": str(project.base / "notify")})
        assert manager.recv(999) == b"READY=1"
        assert b"WATCHDOG=1" in manager.recv(999)
        service.agent.terminate()
        wait_until(lambda: manager.recv(999) == b"STOPPING=1")
    assert service.agent.wait() == 0
    assert not Path(project.env["LEAKWATCH_SOCKET"]).exists()


@pytest.mark.long
def test_chatter_in_the_log_is_limited_and_hides_no_error(project, service):
    service.start()
    while "too many lines" not in service.log:
        assert service.log.count("\n") < 5000
        service.agent.send_signal(signal.SIGHUP)
        service.runs()
    service.reload("nonsense", expect="error: the old settings stay")


def test_a_damaged_store_is_set_aside(project, service):
    state = project.base / "state"
    state.mkdir()
    (state / "leakwatch.db").write_bytes(b"not a database" * 999)
    service.start()
    project.call(*PYTEST)
    assert blamed(service.report()) == {"test_leaks"}
    (aside,) = state.glob("leakwatch.db.damaged-*[0-9]")
    assert aside.read_bytes() == b"not a database" * 999
    assert str(aside) in service.log


def test_a_store_from_a_newer_version_is_refused_untouched(project):
    store = project.base / "state/leakwatch.db"
    store.parent.mkdir()
    with contextlib.closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version = 999")
    before = store.read_bytes()
    refused = project.leakwatch("agent")
    assert refused.returncode != 0
    assert "a newer leakwatch wrote it" in refused.stderr
    assert [(file, file.read_bytes()) for file in store.parent.iterdir()] == [(store, before)]


@pytest.mark.parametrize("full_from_the_start", [False, True])
def test_a_full_disk_stops_no_watching_and_storing_resumes(project, service, full_from_the_start):
    state = project.base / "state"
    state.mkdir()
    fill = "head -c 9M /dev/zero >$0/filler; " if full_from_the_start else ""
    script = f'mount -t tmpfs -o size=8M disk $0; {fill} exec "$@"'
    agent = project.start("unshare", "--mount", "sh", "-c", script, state, LEAKWATCH, "agent")
    wait_until(Path(project.env["LEAKWATCH_SOCKET"]).exists)
    filler = f"/proc/{agent.pid}/root{state}/filler"
    assert "No space left" in project.call("sh", "-c", f"head -c 9M /dev/zero >>{filler}").stderr

    unstored = project.watch(*PYTEST)
    assert unstored.blamed() == {"test_leaks[0]", "test_leaks[1]", "test_leaks[2]"}
    assert "was not stored" in unstored.stderr
    os.unlink(filler)
    stored = project.watch("true").report["run"]["id"]
    assert stored in [run["id"] for run in service.runs()]
