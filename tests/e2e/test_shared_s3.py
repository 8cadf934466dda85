"""A shared store in S3: a server that misbehaves on request, and then a real one."""
import concurrent.futures
import contextlib
import gzip
import json
import shutil
import signal
import ssl
import subprocess
import tempfile
import urllib.request

import pytest

from ci_hosts import NEW_LEAK, OLD_LEAK, PULL_REQUEST, Hosts
from harness import LEAKWATCH, free_port, wait_until
from s3_servers import KEY_ID, SECRET, TOKEN, MoodyS3, SeaweedFS, variables_for

NOBODY = 65534
BASELINE = ("--baseline", "branch:main")


@pytest.fixture
def server():
    with MoodyS3() as moody:
        yield moody


@pytest.fixture
def hosts(project, server):
    return Hosts(project, **server.variables())


def scrape(port):
    with contextlib.suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        return reply.read()
    return b""


def assert_has_no_credentials(text):
    assert not [secret for secret in (KEY_ID, SECRET, TOKEN) if secret in text]


def test_requests_are_signed_paged_retried_and_sent_to_the_right_region(hosts, server):
    server.mood, server.region, server.page_size = "flaky", "eu-west-1", 2
    hosts.variables["LEAKWATCH_SHARED_STORE"] = "s3://builds/a b+é=&/"
    hosts.variables["AWS_REGION"] = "eu-west-1"
    ids = [hosts.report("run.json", OLD_LEAK)["run"]["id"] for _ in range(3)]
    server.mood = "good"
    wait_until(lambda: [run["id"] for run in hosts.ask("runs", AWS_REGION="us-west-2")] == ids[::-1])
    assert all(key.startswith("a b+é=&/v1/") for key in server.objects)

    server.page_size = 1000
    server.requests.clear()
    assert len(hosts.ask("runs", "--limit", "1")) == 1 and len(server.requests) == 2
    server.requests.clear()
    assert hosts.run(OLD_LEAK, *BASELINE, **PULL_REQUEST).returncode == 0
    assert len([path for method, path in server.requests if method == "GET" and "layout" not in path]) == 3


def test_a_server_is_trusted_only_with_a_certificate_that_checks_out(project):
    project.call(
        *"openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out ca.pem -subj /CN=s3".split(),
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(project.path / "ca.pem", project.path / "key.pem")
    with MoodyS3(tls) as server:
        hosts = Hosts(
            project, **{**server.variables(), "AWS_ENDPOINT_URL": f"https://127.0.0.1:{server.port}"}
        )
        assert "certificate" in hosts.call("runs", "--shared").stderr and not server.requests
        hosts.run("tidy", AWS_CA_BUNDLE="ca.pem")
        wait_until(lambda: hosts.ask("runs", AWS_CA_BUNDLE="ca.pem"))


def test_a_writer_needs_no_right_to_read_and_stores_no_credentials(hosts, server):
    server.mood = "write-only"
    done = hosts.run("tidy", AWS_SESSION_TOKEN=TOKEN + "\n")
    assert done.returncode == 0 and "shared store" not in done.stderr
    hosts.project.write(
        "suite.sh", 'for verb in begin end; do leakwatch mark $verb "uses $AWS_SECRET_ACCESS_KEY"; done'
    )
    hosts.run("")
    stored = b"".join(
        gzip.decompress(body) if key.endswith(".gz") else body for key, body in server.objects.items()
    )
    assert b"uses ***" in stored
    assert_has_no_credentials(stored.decode())


@pytest.mark.parametrize(
    "mood, variables, reason",
    [
        ("refusing", {}, "HTTP 403 AccessDenied"),
        ("busy", {}, "HTTP 503 SlowDown"),
        ("silent", {}, "does not answer"),
        ("good", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "set AWS_ACCESS_KEY_ID"),
        ("good", {"AWS_ENDPOINT_URL": f"http://{KEY_ID}:{SECRET}@127.0.0.1"}, "is not a server's address"),
    ],
    ids=["refusing", "busy", "silent", "no credentials", "bad endpoint"],
)
def test_a_store_in_trouble_fails_no_job(hosts, server, mood, variables, reason):
    server.mood = mood
    done = hosts.run("tidy", "--fail-on", "leak", host="a", **variables)
    assert done.returncode == 0 and "has not taken 1 upload" in done.stderr
    assert reason in done.stderr or "does not answer" in done.stderr
    assert_has_no_credentials(done.stderr + hosts.spooled("a")[0].read_text(errors="replace"))
    if mood != "silent":
        read = hosts.call("runs", "--shared", **variables)
        assert read.returncode == 125 and reason in read.stderr
        assert_has_no_credentials(read.stderr)


def test_the_service_retries_says_so_and_flushes_as_it_stops(hosts, server, project):
    server.mood = "refusing"
    port = free_port()
    settings = project.write("host.yaml", f"discovery: {{enabled: false}}\nmetrics: {{listen: {port}}}\n")
    agent = project.start_agent("--config", settings, env=hosts.env(host="a"), stderr=subprocess.PIPE)
    assert "has not taken 1 upload" in hosts.run("tidy", mode="kernel").stderr
    wait_until(lambda: b"leakwatch_uploads_waiting 1" in scrape(port))
    server.mood = "good"
    agent.send_signal(signal.SIGTERM)
    log = agent.communicate(timeout=30)[1]
    assert "takes no uploads: the server answered HTTP 403" in log and "takes uploads again" in log
    assert_has_no_credentials(log)
    assert len(hosts.ask("runs")) == 1 and not hosts.spooled("a")


def test_the_credentials_reach_a_watcher_that_sudo_starts(hosts, project):
    program = shutil.copy(LEAKWATCH, project.base)
    for folder in (project.base, project.path):
        folder.chmod(0o777)
    rules = project.write("sudoers/rule", "nobody ALL=(root) NOPASSWD: ALL\n")
    become = f'''mount --bind {rules.parent} /etc/sudoers.d
        exec setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups "$@"'''
    project.write("suite.sh", "pgrep --full --list-full -- --private-variables")
    done = project.call(
        "unshare",
        "--mount",
        "sh",
        "-c",
        become,
        "sh",
        program,
        *hosts.command("--sudo", mode="kernel")[1:],
        env=hosts.env(HOME=str(project.base)),
    )
    assert done.returncode == 0 and "--private-user" in done.stdout, done.stderr
    assert_has_no_credentials(done.stdout)
    assert [(run["uid"], run["mode"]) for run in hosts.ask("runs")] == [(NOBODY, "kernel")]


@pytest.fixture(scope="module")
def seaweed():
    with tempfile.TemporaryDirectory(prefix="lw-") as folder, SeaweedFS(folder) as server:
        yield server


@pytest.fixture
def real_hosts(project, seaweed):
    return Hosts(project, **variables_for(seaweed.port, project.base.name))


@pytest.mark.conda
def test_a_real_server_takes_twenty_writers_at_once(real_hosts, project):
    hosts = real_hosts
    writers = [
        project.start(
            *hosts.command(), env=hosts.env(TESTS=f"{OLD_LEAK} only_{n}_"), stderr=subprocess.DEVNULL
        )
        for n in range(20)
    ]
    while any(writer.poll() is None for writer in writers):
        if hosts.ask("runs", "--limit", "1"):
            assert len(hosts.ask("report")["tests"]) == 4
    assert [writer.wait() for writer in writers] == [0] * 20
    wait_until(lambda: len(hosts.ask("runs")) == 20)
    assert (
        len(hosts.ask("history", "old_a")["runs"]) == 20 and len(hosts.ask("history", "only_7_")["runs"]) == 1
    )
    assert hosts.run(OLD_LEAK, *BASELINE, **PULL_REQUEST).returncode == 0
    assert hosts.run(f"{OLD_LEAK} {NEW_LEAK}", *BASELINE, **PULL_REQUEST).returncode == 123
    wrong = hosts.call("runs", "--shared", AWS_SECRET_ACCESS_KEY="wrong")
    assert wrong.returncode == 125 and "403 SignatureDoesNotMatch" in wrong.stderr


@pytest.mark.conda
def test_a_real_server_lists_page_after_page(real_hosts, seaweed, project):
    def store(number):
        left = 9_999_999_999_999 - (1_700_000_000 + number * 3600) * 1000
        place = f"{left // 10**8:05}/{left % 10**8:08}"
        key = f"{project.base.name}/v1/runs/{place}_{number:010x}_cl_-shop_-main.json"
        seaweed.request(
            "PUT",
            key,
            json.dumps({"id": f"{number:010x}", "started_at": 1_700_000_000 + number * 3600}).encode(),
        )

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(store, range(1100)))
    assert [int(run["id"], 16) for run in real_hosts.ask("runs")] == list(range(1099, -1, -1))
    day = real_hosts.ask("runs", "--since", "2023-12-01", "--until", "2023-12-01")
    assert [int(run["id"], 16) for run in day] == list(range(409, 385, -1))
    assert "These are the newest 50" in real_hosts.call("runs", "--shared").stdout


@pytest.mark.conda
def test_a_real_server_that_is_down_gets_the_runs_when_it_is_back(real_hosts, seaweed):
    hosts = real_hosts
    seaweed.process.send_signal(signal.SIGSTOP)
    hung = hosts.run("tidy", "--fail-on", "leak", host="a")
    seaweed.stop()
    down = hosts.run(OLD_LEAK, host="a")
    read = hosts.call("runs", "--shared")
    seaweed.start()
    assert hung.returncode == 0 and "does not answer" in hung.stderr
    assert down.returncode == 0 and "has not taken 1 upload" in down.stderr
    assert read.returncode == 125 and "connect" in read.stderr
    wait_until(lambda: hosts.run("tidy", host="a") and not hosts.spooled("a"))
    assert [run["verdict"] for run in hosts.ask("runs")][-2:] == ["leaks", "clean"]
