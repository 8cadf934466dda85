"""`leakwatch run` must be transparent, and clear when it cannot work."""
import json
import os
import pty
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from harness import LEAKWATCH, ROOT, wait_until

NOBODY = 65534
LEAKY = (
    'for n in 1 2 3; do leakwatch mark begin "$0$n"; exec {fd}</etc/passwd; leakwatch mark end "$0$n"; done'
)
COUNTS_SIGNALS = """if True:
    import signal, sys
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGRTMIN})
    print("ready", flush=True)
    first = signal.sigwaitinfo({signal.SIGINT, signal.SIGRTMIN})
    print("first", flush=True)
    sys.exit(10 + (signal.sigwaitinfo({first.si_signo, signal.SIGTERM}).si_signo != signal.SIGTERM))
"""


def test_streams_arguments_and_status_are_the_commands(project):
    script = 'cat; printf "<%s>" "$@"; ls /proc/self/fd >&2; exit 7'
    done = project.leakwatch("run", "--", "sh", "-c", script, "sh", "[a,b]", "", "--json", "--", input="in\n")
    assert (done.returncode, done.stdout) == (7, "in\n<[a,b]><><--json><-->")
    assert done.stderr.startswith("0\n1\n2\n3\nleakwatch: no tests seen")


def test_the_command_inherits_no_signal_state(project):
    command = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    assert project.leakwatch("run", "--", *command).stdout == project.call(*command).stdout


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_command_once(project, send):
    run = project.start(
        LEAKWATCH,
        "run",
        "--",
        "python3",
        "-c",
        COUNTS_SIGNALS,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    assert run.stdout.readline() == "ready\n"
    send(run.pid, signal.SIGRTMIN)  # real-time signals queue, so a second copy would show
    assert run.stdout.readline() == "first\n"
    with pytest.raises(subprocess.TimeoutExpired):
        run.wait(0.5)
    run.terminate()
    assert run.wait(60) == 10


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_and_its_ctrl_c_are_the_commands(project, no_colour):
    terminal, inside = pty.openpty()
    run = project.start(
        *("env", "--default-signal=INT"),  # a shell ignores it for what it runs in the background
        "setsid",
        "--ctty",
        LEAKWATCH,
        "run",
        "--",
        "sh",
        "-c",
        "test -t 0 && echo ready; exec sleep 60",
        stdin=inside,
        stdout=inside,
        stderr=inside,
        env=dict(project.env, NO_COLOR=no_colour, TERM="xterm"),
    )
    shown = b""
    while b"ready" not in shown:
        shown += os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    assert run.wait(60) == 130
    while b"peak" not in shown:
        shown += os.read(terminal, 4096)
    assert (b"\x1b[" in shown) == (not no_colour)
    os.close(terminal), os.close(inside)


def test_the_suite_goes_on_when_the_agent_dies(project):
    agent = project.start_agent()
    run = project.start(
        LEAKWATCH,
        "run",
        "--fail-on",
        "leak",
        "--",
        "sh",
        "-c",
        "echo ready; read line; echo done",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    assert run.stdout.readline() == "ready\n"
    agent.kill(), agent.wait()
    stdout, stderr = run.communicate("\n", timeout=60)
    assert (run.returncode, stdout) == (125, "done\n") and "there is no report" in stderr


@pytest.mark.parametrize(
    "words, status",
    [
        (["--", "no-such-program"], 127),
        (["--", "/etc/passwd"], 126),
        (["--", "sh", "-c", "kill -SEGV $$"], 139),
        (["--fail-on", "leak", "--", "true"], 125),
        (["--fail-on", "leak", "--min-tests", "0", "true"], 0),
        (["--fail-on", "leak", "--min-tests", "4", "--", "bash", "-c", LEAKY], 125),
        (["--fail-on", "leak", "--", "bash", "-c", LEAKY], 123),
        (["--fail-on", "leak", "--", "bash", "-c", LEAKY + "; exit 3"], 3),
        (["--", "bash", "-c", LEAKY], 0),
    ],
)
def test_exit_status(project, words, status):
    assert project.leakwatch("run", *words).returncode == status


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--fail-on", "often"], "leak|suspect|note"),
        (["--max-memory", "lots"], "'lots' is not a size"),
        (["--min-tests", "-1"], "not a whole number"),
        (["--frobnicate"], "there is no flag --frobnicate"),
        (["--json", "/nowhere/report.json"], "cannot write /nowhere/report.json"),
    ],
)
def test_a_bad_flag_starts_nothing(project, flags, cause):
    done = project.leakwatch("run", *flags, "--", "touch", "ran")
    assert done.returncode == 125 and cause in done.stderr and not (project.path / "ran").exists()


def test_a_store_that_cannot_be_made_does_not_stop_the_command(project):
    done = project.leakwatch(
        "run", "--", "touch", "ran", env=dict(project.env, LEAKWATCH_STATE_DIR="/proc/state")
    )
    assert done.returncode == 0 and (project.path / "ran").exists()
    assert "cannot create /proc/state" in done.stderr and "LEAKWATCH_STATE_DIR" in done.stderr


def test_a_newer_store_is_refused_untouched(project):
    project.watch("true")
    store = project.base / "state" / "leakwatch.db"
    database = sqlite3.connect(store)
    database.execute("pragma user_version = 99")
    database.close()
    before = store.read_bytes()
    for words in (["run", "true"], ["runs"]):
        done = project.leakwatch(*words)
        assert done.returncode == 125 and "newer leakwatch" in done.stderr
    assert store.read_bytes() == before


def test_without_btf_it_says_so(project):
    hide = 'mount -t tmpfs none /sys/kernel/btf && exec "$@"'
    run = ["unshare", "--mount", "sh", "-c", hide, "sh", LEAKWATCH, "run"]
    refused = project.call(*run, "--mode", "kernel", "true")
    assert refused.returncode == 125 and "CONFIG_DEBUG_INFO_BTF" in refused.stderr
    done = project.call(*run, "true")
    assert done.returncode == 0 and "in basic mode" in done.stderr and "BTF" in done.stderr


@pytest.fixture
def program_for_nobody(project):
    for folder in (project.base, project.path):
        os.chown(folder, NOBODY, NOBODY)
    return Path(shutil.copy(LEAKWATCH, project.base))


def test_without_privilege_it_says_the_fix(project, program_for_nobody):
    for words in (["run", "--mode", "kernel", "true"], ["doctor"]):
        done = project.call(program_for_nobody, *words, user=NOBODY, group=NOBODY)
        assert done.returncode == 125 and "--sudo" in done.stdout + done.stderr


def test_with_sudo_only_the_watcher_is_privileged(project, program_for_nobody):
    rules = project.write("sudoers/rule", "nobody ALL=(root) NOPASSWD: ALL\n")
    script = "grep -E '^(Uid|CapEff)' /proc/self/status; " + LEAKY.replace(
        "leakwatch", str(program_for_nobody)
    )
    become = f'''mount --bind {rules.parent} /etc/sudoers.d
        exec setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups "$@"'''
    done = project.call(
        "unshare",
        "--mount",
        "sh",
        "-c",
        become,
        "sh",
        program_for_nobody,
        "run",
        "--sudo",
        "--",
        "bash",
        "-c",
        script,
    )
    assert done.stdout.split() == ["Uid:", *["65534"] * 4, "CapEff:", "0" * 16]
    assert "leakwatch: leaks, 3 tests" in done.stderr
    assert (project.base / "state" / "leakwatch.db").stat().st_uid == NOBODY


@pytest.mark.long
def test_the_summary_is_short_and_inert(project):
    name = "\x1b[2J\n::error::##[group]"
    many = f"for file in /etc/*; do test -f $file && bash -c '{LEAKY}' \"$0\"; done"
    lines = project.watch(
        "bash", "-c", many.replace("</etc/passwd", "<$1").replace('"$0";', '"$0$file" $file;'), name
    ).stderr.splitlines()
    assert 20 < len(lines) <= 25 and "more in the report" in lines[-1]
    assert not any("\x1b" in line or "##[" in line or line.lstrip().startswith("::") for line in lines)
    assert (
        len(project.watch("sh", "-c", "leakwatch mark begin a; leakwatch mark end a").stderr.splitlines())
        == 2
    )


def test_runs_are_stored_whole_and_listed_newest_first(project):
    assert project.leakwatch("runs", "--json").stdout.strip() == "[]"
    first, second = project.watch("bash", "-c", LEAKY).report, project.watch("true").report
    assert json.loads(project.leakwatch("runs", "--json").stdout) == [second["run"], first["run"]]
    assert json.loads(project.leakwatch("report", first["run"]["id"][:8], "--format", "json").stdout) == first
    assert "No test was seen" in project.leakwatch("report").stdout
    unknown = project.leakwatch("report", "zzz")
    assert unknown.returncode == 125 and first["run"]["id"] in unknown.stderr


def test_lost_events_are_counted_and_fail_the_gate(project):
    agent = project.start_agent()
    flood = (
        "import os; print(flush=True); input()\nfor verb in ['begin', 'end'] * 4000:\n"
        "    os.access(f'/dev/null/leakwatch/1/{verb}/' + 'x' * 1000, 0)\nprint(flush=True); input()"
    )
    run = project.start(
        LEAKWATCH,
        "run",
        "--fail-on",
        "leak",
        "--json",
        "report.json",
        "python3",
        "-c",
        flood,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=1,
    )
    for step in (signal.SIGSTOP, signal.SIGCONT):
        run.stdout.readline()
        agent.send_signal(step)
        wait_until(
            lambda: ("(stopped)" in Path(f"/proc/{agent.pid}/status").read_text()) == (step == signal.SIGSTOP)
        )
        run.stdin.write("\n")
    assert run.wait(60) == 125
    described = json.loads((project.path / "report.json").read_text())["run"]
    assert described["events_lost"] == described["losses"]["flood"] > 1000
    assert described["verdict"] not in ("clean", "died")


def test_the_example_leaks_as_the_readme_says(project):
    run = project.watch(
        "python3", "-B", "-m", "pytest", "-p", "no:cacheprovider", ROOT / "examples" / "leaky-suite"
    )
    assert run.status == 0 and {finding["kind"] for finding in run.findings()} == {
        "memory",
        "handles",
        "threads",
    }
