"""The action for hosted runners, driven as GitHub's runner drives it, with its release served on loopback."""
import functools
import hashlib
import http.server
import os
import platform
import signal
import tarfile
import threading
from pathlib import Path

import pytest
import yaml
from harness import LEAKWATCH, PYTEST, ROOT, wait_until

FOLDER = ROOT / "deploy/ci/github/watch"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text())
TARBALL = f"leakwatch-{platform.machine()}.tar.gz"

SUITE = """
    kept = []
    def test_tidy(): open(__file__).close()
    def test_leaks(): kept.extend(open(__file__) for _ in range(30))
"""


class Job:
    """Passes on what a step writes to GITHUB_ENV, GITHUB_PATH and GITHUB_STATE."""

    def __init__(self, project):
        self.project = project
        names = ("ENV", "PATH", "STATE", "STEP_SUMMARY")
        self.files = {name: project.write(f"../{name}", "") for name in names}
        self.inputs = {name: about["default"] for name, about in ACTION["inputs"].items()}
        project.env.update({f"GITHUB_{name}": str(path) for name, path in self.files.items()})
        project.env.update(GITHUB_ACTIONS="true", GITHUB_RUN_ID="4071", RUNNER_TEMP=str(project.base))

    def passed_on(self, name):
        return dict(line.split("=", 1) for line in self.files[name].read_text().splitlines())

    def step(self, kind, **inputs):
        self.inputs.update(inputs)
        env = self.project.env | {f"INPUT_{name.upper()}": str(value) for name, value in self.inputs.items()}
        env |= {f"STATE_{name}": value for name, value in self.passed_on("STATE").items()}
        ended = self.project.call("node", FOLDER / ACTION["runs"][kind], env=env)
        self.project.env.update(self.passed_on("ENV"))
        self.project.env["PATH"] = self.files["PATH"].read_text().replace("\n", ":") + env["PATH"]
        return ended


@pytest.fixture
def job(project):
    yield Job(project)
    for socket in project.base.glob("leakwatch-*/socket"):  # of an agent that a failed test left
        os.kill(int(socket.with_name("agent.pid").read_text()), signal.SIGKILL)


@pytest.fixture
def release(project):
    """The folder of a release. Its program is a link, which is quick to pack."""
    folder = project.base / "release"
    folder.mkdir()
    program = tarfile.TarInfo("leakwatch/bin/leakwatch")
    program.type, program.linkname = tarfile.SYMTYPE, str(LEAKWATCH)
    with tarfile.open(folder / TARBALL, "w:gz") as tarball:
        tarball.addfile(program)
    checksum = hashlib.sha256((folder / TARBALL).read_bytes()).hexdigest()
    (folder / "SHA256SUMS").write_text(f"{checksum}  {TARBALL}\n")
    return folder


@pytest.fixture
def release_url(release):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=release)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_one_step_watches_the_job_and_its_post_step_reports(project, job, release_url):
    started = job.step("main", release=release_url, **{"fail-on": "leak"})
    assert started.returncode == 0 and "::" not in started.stdout, started.stdout + started.stderr
    assert "NODE_OPTIONS" not in job.passed_on("ENV") and "PYTHONPATH" in job.passed_on("ENV")
    project.write("test_a.py", SUITE)
    assert project.call(*PYTEST).returncode == 0

    socket = Path(project.env["LEAKWATCH_SOCKET"])
    reported = job.step("post")
    assert reported.returncode == 123, reported.stdout + reported.stderr
    assert "::error file=test_a.py,line=3," in reported.stderr
    summary = job.files["STEP_SUMMARY"].read_text()
    assert "test_leaks" in summary and "leaks: " in summary
    wait_until(lambda: not socket.exists())
    assert not socket.with_name("agent").exists()


def test_a_hosts_own_service_is_used_and_left_running(project, job, release):
    service = project.start_agent()
    assert job.step("main", release=release / TARBALL, adapters="false").returncode == 0
    assert job.passed_on("ENV") == {}
    assert job.step("post", **{"fail-on": "leak"}).returncode == 125, "a gate that saw no test does not pass"
    assert service.poll() is None


def test_a_release_that_is_missing_or_changed_is_not_run_and_fails_only_a_gate(job, release, release_url):
    missing = job.step("main", release=f"{release_url}/none")
    assert missing.returncode == 0 and "::warning" in missing.stdout and "status 404" in missing.stdout
    with open(release / TARBALL, "ab") as tarball:
        tarball.write(b"\0")
    changed = job.step("main", release=release_url, **{"fail-on": "leak"})
    assert changed.returncode == 1 and "::error title=leakwatch::the release's checksum is" in changed.stdout
    assert job.passed_on("STATE") == {}
