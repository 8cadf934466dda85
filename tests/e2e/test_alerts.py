"""Alerts on their way to real receivers, raised by the one limit that is safe to reach outside a guest."""
import http.server
import json
import threading
import urllib.request

import pytest

from alertmanager import start_alertmanager
from harness import free_port, wait_until

SECRET = "s3cr3t-token"
EXHAUSTS_DESCRIPTORS = """
    import os, resource
    resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400))
    held = []

    def test_tidy():
        os.close(os.open("/dev/null", os.O_RDONLY))

    def test_hoards():
        held.extend(os.open("/dev/null", os.O_RDONLY) for _ in range(HOARD))

    def test_victim():
        mine = []
        try:
            for _ in range(60):
                mine.append(os.open("/dev/null", os.O_RDONLY))
        finally:
            for fd in mine:
                os.close(fd)
"""


class Receiver(http.server.ThreadingHTTPServer):
    """Answers with `statuses` in turn, and then with 200."""

    def __init__(self):
        self.statuses, self.bodies = [], []
        receiver = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                receiver.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(receiver.statuses.pop(0) if receiver.statuses else 200)
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/{SECRET}"


@pytest.fixture(autouse=True)
def no_proxy(project):
    project.env["no_proxy"] = "127.0.0.1"


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def settings(project, **alerts):
    return project.write("settings.yaml", json.dumps({"alerts": alerts}))


@pytest.mark.parametrize("status", [408, 500, 503])
def test_a_passing_failure_is_retried_and_a_refusal_is_not(project, receiver, status):
    config = settings(project, webhook=receiver.url)
    receiver.statuses = [status, 200, 404]
    sent = project.leakwatch("test-alert", "--config", config)
    assert (sent.returncode, sent.stdout, len(receiver.bodies)) == (0, "webhook: delivered\n", 2)
    refused = project.leakwatch("test-alert", "--config", config)
    assert (refused.returncode, len(receiver.bodies)) == (1, 3)
    assert refused.stdout == "webhook: failed: the server answered HTTP 404\n"


def test_a_test_alert_without_sinks_says_what_to_set(project):
    sent = project.leakwatch("test-alert", "--config", settings(project))
    assert sent.returncode == 125 and "alerts.webhook" in sent.stderr


def test_alertmanager_holds_one_alert_from_warning_to_resolution(project):
    port = free_port()
    address = f"127.0.0.1:{port}"
    start_alertmanager(project, port)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def firing():
        try:
            with direct.open(f"http://{address}/api/v2/alerts") as reply:
                return [(each["labels"]["alertname"], each["labels"]["severity"])
                        for each in json.load(reply)]
        except OSError:
            return None

    wait_until(lambda: firing() == [])
    config = settings(project, alertmanager=f"http://{address}")
    critical = ["--level", "critical"]
    for flags, expected in [([], ["warning"]), (critical, ["critical"]), ([*critical, "--resolved"], [])]:
        sent = project.leakwatch("test-alert", "--config", config, *flags)
        assert sent.stdout == "alertmanager: delivered\n"
        wait_until(lambda: firing() == [("LeakwatchTest", severity) for severity in expected])


def test_an_episode_reaches_every_sink_and_no_log_shows_a_url(project, receiver):
    heard, log = project.base / "heard", project.base / "log"
    config = settings(project, webhook=receiver.url, slack=receiver.url.replace("http:", "https:"),
                      command=["sh", "-c", f'echo "$LEAKWATCH_ALERT_LEVEL $LEAKWATCH_ALERT_TEST" >>{heard}'])
    with log.open("w") as stderr:
        agent = project.start_agent("--config", config, stderr=stderr)
    run = project.watch_pytest(EXHAUSTS_DESCRIPTORS.replace("HOARD", "360"))
    wait_until(lambda: heard.exists() and "resolved" in heard.read_text())
    wait_until(lambda: receiver.bodies and receiver.bodies[-1]["alert"]["resolved"])
    agent.terminate()
    agent.wait()

    hoarder = "test_suite.py::test_hoards"
    alerts = [body["alert"] for body in receiver.bodies]
    assert len({alert["id"] for alert in alerts}) == 1 and alerts[0]["suspects"][0]["test"] == hoarder
    assert heard.read_text().splitlines()[-2:] == [f"critical {hoarder}", f"resolved {hoarder}"]
    assert "of 400 descriptors (RLIMIT_NOFILE)" in run.stderr and f"{hoarder} holds 360" in log.read_text()
    assert "did not reach the slack sink" in log.read_text() and SECRET not in log.read_text()


def test_the_limit_finding_blames_the_holder_and_not_its_victim(project):
    run = project.watch_pytest(EXHAUSTS_DESCRIPTORS.replace("HOARD", "360"))
    (finding,) = run.findings("limit", "suspect")
    assert finding["what"] == "RLIMIT_NOFILE was reached, at 400 descriptors"
    assert finding["tests"] == ["test_suite.py::test_hoards"]
    assert finding["victims"] == ["test_suite.py::test_victim"]


def test_a_run_with_room_to_spare_raises_nothing(project):
    run = project.watch_pytest(EXHAUSTS_DESCRIPTORS.replace("HOARD", "100"))
    assert run.status == 0 and not run.findings("limit", None) and "RLIMIT_NOFILE" not in run.stderr
