"""The Debian package and its hardened unit, under a real systemd."""
import json
import subprocess

import pytest

from qemu import SOURCE

SUITE = """
kept = []

def test_tidy():
    pass

def test_leaks():
    kept.extend(open(__file__) for _ in range(30))
"""

# Its ceiling takes the agent's right to signal and trace.
RUNAWAY = """
#include <stdlib.h>
#include <unistd.h>
char* volatile kept;
int main(void) {
  while (access("found", F_OK) != 0) usleep(100000);
  (void)!access("/dev/null/leakwatch/1/begin/test_grows", F_OK);
  for (int mib = 0; mib < 200; mib++, usleep(20000)) {
    kept = malloc(1 << 20);
    for (int at = 0; at < 1 << 20; at += 4096) kept[at] = 1;
  }
}
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    subprocess.run([SOURCE / "deploy/build-deb", folder], check=True)
    (built,) = folder.glob("*.deb")
    return built


def test_lintian_finds_nothing(package):
    linted = subprocess.run(["lintian", "--allow-root", "--fail-on", "error,warning", package],
                            capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def as_user(name, command):
    return f"cd /home/alice/src; setpriv --reuid {name} --regid users --init-groups env {command}"


def test_the_installed_service_names_a_leak_and_keeps_its_history(boot, package):
    guest = boot(kernel="6.1", ram_mb=1024, systemd=True)
    (guest.out / "test_suite.py").write_text(SUITE)
    (guest.out / "runaway.c").write_text(RUNAWAY)
    subprocess.run(["cc", "runaway.c", "-o", "runaway"], cwd=guest.out, check=True)
    # The host's own database of packages is slow to read here, and triggers would rebuild its indexes.
    install = f"dpkg --admindir /run/dpkg --force-depends --install {package}"
    guest.run(f"""
        rm -rf /var/lib/leakwatch  # the guest starts from the files of this host
        mkdir -p /run/dpkg/info /run/dpkg/updates; touch /run/dpkg/status
        {install}
        systemctl is-active leakwatch || {{ journalctl -u leakwatch; false; }}
        for user in alice:61001 bob:61002 carol:61003; do echo "${{user/:/:x:}}:100:::" >>/etc/passwd; done
        sed -i 's/^leakwatch:.*/&carol/' /etc/group
        mkdir -p /home/alice/src; cp test_suite.py runaway /home/alice/src
        echo 'guards: {{max_memory: 50M}}' >/home/alice/src/.leakwatch.yaml
        echo 'exec ./runaway --gtest_color=no' >/home/alice/src/start  # a rule finds it by that flag
        chown -R alice /home/alice; chmod 700 /home/alice""")

    def runs(user):
        return json.loads(guest.run(as_user(user, "leakwatch runs --json")).stdout)

    def journal():
        return guest.run("journalctl -u leakwatch -o cat").stdout

    guest.run(as_user("alice", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest -q -p no:cacheprovider"))
    (run,) = guest.wait_until(lambda: runs("alice"))
    assert (run["verdict"], run["partial"], run["directory"]) == ("leaks", False, "/home/alice/src")
    assert "test_leaks" in guest.run(as_user("alice", "leakwatch report")).stdout
    assert (runs("bob"), runs("carol")) == ([], [run])

    runaway = guest.start(as_user("alice", "sh start"))
    guest.wait_until(lambda: "./runaway" in journal())
    run_id = journal().rsplit(" found: process", 1)[0].split()[-1]
    assert guest.run(as_user("bob", f"leakwatch stop {run_id}"), check=False).returncode != 0
    assert runaway.returncode is None
    guest.run("touch /home/alice/src/found")
    assert runaway.wait(check=False).returncode > 128
    guest.wait_until(lambda: len(runs("alice")) == 2)
    stopped = guest.run(as_user("alice", "leakwatch report --format json")).stdout
    assert json.loads(stopped)["run"]["verdict"] == "stopped"
    assert '"main"' in stopped, "the stack of another user's process was read"

    state = guest.run("""
        pid=$(systemctl show --value -p MainPID leakwatch)
        cat /proc/$pid/oom_score_adj; awk '/VmLck/ { print ($2 > 0) }' /proc/$pid/status
        systemctl show --value -p NRestarts leakwatch""")
    assert state.stdout.split() == ["-1000", "1", "0"]

    guest.run("echo 'stor: 1' >>/etc/leakwatch/leakwatch.yaml")
    assert guest.run("systemctl reload leakwatch", check=False).returncode != 0
    guest.run("sed -i /^stor:/d /etc/leakwatch/leakwatch.yaml; systemctl reload leakwatch")
    guest.wait_until(lambda: "the settings were reloaded" in journal())

    history = runs("alice")
    guest.run(f"{install}; systemctl is-active leakwatch")
    assert runs("alice") == history
