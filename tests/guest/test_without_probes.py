"""Basic mode where the probes cannot load, and where Yama forbids tracing."""
import json

import pytest

from qemu import LEAKWATCH

SUITE = """
import os, socket, threading, unittest
HELD = []

class Suite(unittest.TestCase):
    def test_tidy(self): socket.socket().close()
    def test_sockets(self): HELD.extend(socket.create_server(("127.0.0.1", 0)) for _ in range(25))
    def test_memory(self): HELD.append(b"x" * (100 << 20))
    def test_daemons(self):  # one by one: twenty at once would starve the agent on an emulated CPU
        os.system("for n in $(seq 20); do setsid sleep 600 & sleep 0.3; done")
"""


@pytest.mark.long
def test_a_kernel_too_old_for_the_probes(boot):
    guest = boot(kernel="5.10")
    (guest.out / "suite.py").write_text(SUITE)
    doctor = guest.run(f"{LEAKWATCH} doctor", check=False)
    assert "Linux 5.10" in doctor.stdout and "only in basic mode" in doctor.stdout, str(doctor)
    assert guest.run(f"{LEAKWATCH} run --mode kernel true", check=False).returncode == 125

    guest.run(f"""busybox ip link set lo up; echo 2 >/proc/sys/kernel/yama/ptrace_scope
        mkdir -m 777 /run/job; cp {LEAKWATCH} /run/job/leakwatch; cp suite.py /run/job""")
    as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups env LEAKWATCH_STATE_DIR=/run/job/state"
    for user, reason in [(as_nobody, "needs privilege"), ("", "lacks BPF helpers")]:
        job = guest.run(f"""cd /run/job
            {user} ./leakwatch run --json report.json /usr/bin/python3 -B -m unittest suite
            cat report.json""")
        report = json.loads(job.stdout)
        assert report["run"]["mode"] == "basic" and reason in job.stderr, str(job)
        blamed = {(finding["kind"], test.split("_")[-1])
                  for finding in report["findings"] if finding["severity"] == "leak"
                  for test in finding["tests"]}
        assert blamed == {("handles", "sockets"), ("memory", "memory"), ("processes", "daemons")}, str(job)
