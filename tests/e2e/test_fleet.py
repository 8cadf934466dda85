"""Metrics, rules, the dashboard and spans, against the real servers where Debian has them."""
import http.server
import json
import queue
import re
import socket
import threading
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from alertmanager import start_alertmanager
from harness import CACHE, ROOT, Project, free_port, wait_until
from service import LEAKY, Service

TOOLS = CACHE / "prometheus/usr"
RULES = ROOT / "deploy/prometheus/rules.yaml"


def get(port, path):
    """The body, or None while the server is not up."""
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return direct.open(f"http://127.0.0.1:{port}{path}", timeout=30).read().decode()
    except OSError:
        return None


def query(port, expression):
    answer = get(port, "/api/v1/query?query=" + urllib.parse.quote(expression))
    return json.loads(answer)["data"]["result"] if answer else []


def metric(port, series):
    found = re.search(f"^{re.escape(series)} (.+)$", get(port, "/metrics") or "", re.MULTILINE)
    return found and float(found[1])


def start_prometheus(project, agents, alertmanager):
    def targets(*ports):
        return {"static_configs": [{"targets": [f"127.0.0.1:{port}" for port in ports]}]}

    port = free_port()
    settings = project.write("prometheus.yaml", json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(RULES)],
        "alerting": {"alertmanagers": [targets(alertmanager)]},
        "scrape_configs": [{"job_name": "leakwatch", **targets(*agents)}]}))
    project.start(TOOLS / "bin/prometheus", f"--config.file={settings}", "--storage.tsdb.path=series",
                  f"--web.listen-address=127.0.0.1:{port}", "--rules.alert.resend-delay=1s")
    return port


@pytest.fixture
def second_host(project):
    (project.base / "second").mkdir()
    host = Project(project.base / "second")
    yield host
    host.close()


def test_the_rules_pass_their_tests(project):
    tested = project.call(TOOLS / "bin/promtool", "test", "rules", RULES.with_name("rules_test.yaml"))
    assert tested.returncode == 0, tested.stdout + tested.stderr


@pytest.mark.long
def test_prometheus_scrapes_two_agents_and_its_alert_reaches_alertmanager(project, second_host):
    ports = []
    for host in (project, second_host):
        ports.append(free_port())
        Service(host, f"{{metrics: {{listen: {ports[-1]}}}, discovery: {{enabled: false}}}}").start()
    alertmanager = free_port()
    start_alertmanager(project, alertmanager)
    wait_until(lambda: get(alertmanager, "/-/ready"))
    prometheus = start_prometheus(project, ports, alertmanager)
    wait_until(lambda: len(query(prometheus, "leakwatch_build_info")) == 2)

    assert project.watch_pytest(LEAKY).verdict == "leaks"

    def leak_alerts():
        labels = [alert["labels"] for alert in json.loads(get(alertmanager, "/api/v2/alerts"))]
        return [label["instance"] for label in labels if label["alertname"] == "LeakwatchLeaksFound"]

    assert wait_until(leak_alerts) == [f"127.0.0.1:{ports[0]}"]

    exposition = get(ports[0], "/metrics")
    assert 'leakwatch_findings_total{kind="handles",severity="leak"} 1' in exposition
    assert "test_leaks" not in exposition
    linted = project.call(TOOLS / "bin/promtool", "check", "metrics", input=exposition)
    assert linted.returncode == 0, linted.stderr
    for name in set(re.findall(r"leakwatch_\w+", RULES.read_text())):
        assert query(prometheus, name), f"a rule reads {name}"
    for panel in json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            expression = re.sub(r"\$__\w+", "5m", target["expr"].replace("$instance", ".*"))
            assert query(prometheus, expression), panel["title"]


def test_the_endpoint_is_on_loopback_and_follows_the_settings(project):
    port = free_port()
    with socket.create_server(("127.0.0.1", port)):
        service = Service(project, f"metrics: {{listen: {port}}}").start()
        service.wait_for_log(f"cannot serve metrics on 127.0.0.1:{port}")
    service.reload(f"metrics: {{listen: {port}}}")
    wait_until(lambda: metric(port, "leakwatch_settings_valid") == 1)
    assert f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()
    service.reload("metrics: 7", expect="the old settings stay")
    wait_until(lambda: metric(port, "leakwatch_settings_valid") == 0)
    service.reload("")
    wait_until(lambda: get(port, "/metrics") is None)


def attributes_of(span):
    return {entry["key"]: next(iter(entry["value"].values())) for entry in span["attributes"]}


def test_a_run_arrives_as_a_trace(project):
    received = queue.Queue()

    class Receiver(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            received.put((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(200)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.handle_request, daemon=True).start()
        Service(project, f"""
            otlp: {{endpoint: "http://127.0.0.1:{receiver.server_port}"}}
            discovery: {{enabled: false}}""").start()
        job = {"GITLAB_CI": "1", "CI_JOB_ID": "7", "CI_COMMIT_SHA": "abc"}
        project.watch_pytest(LEAKY, env=project.env | job)
        path, body = received.get(timeout=60)

    assert path == "/v1/traces"
    run, tidy, leaky, *_ = body["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert attributes_of(run).items() >= {
        "cicd.pipeline.task.run.id": "7", "vcs.ref.head.revision": "abc",
        "test.suite.run.status": "success", "leakwatch.verdict": "leaks"}.items()
    assert attributes_of(leaky).items() >= {
        "test.case.name": "test_suite.py::test_leaks[0]", "test.case.result.status": "pass",
        "leakwatch.handles_left": "10"}.items()
    assert (leaky["parentSpanId"], leaky["status"]["code"], "status" in tidy) == (run["spanId"], 2, False)
    assert int(run["startTimeUnixNano"]) < int(leaky["startTimeUnixNano"]) < int(run["endTimeUnixNano"])


@pytest.mark.long
def test_the_collectors_own_receiver_understands_every_span(project):
    port, printed = free_port(), project.base / "received"
    with printed.open("w") as output:
        project.start(CACHE / "otlp-receiver/receiver", f"127.0.0.1:{port}", stdout=output)
    wait_until(lambda: printed.read_text() == "listening\n")
    Service(project, f"""
        otlp: {{endpoint: "http://127.0.0.1:{port}"}}
        discovery: {{enabled: false}}""").start()
    more_than_a_request = """
    @pytest.mark.parametrize("n", range(500))
    def test_größe(n):
        assert n
    """
    job = {"GITLAB_CI": "1", "CI_JOB_ID": "7", "CI_JOB_NAME": "unit"}
    watched = project.watch_pytest(LEAKY + more_than_a_request, env=project.env | job)
    wait_until(lambda: printed.read_text().count("\n") == 3)

    batches = [json.loads(line)["resourceSpans"][0] for line in printed.read_text().splitlines()[1:]]
    run, *tests = spans = [span for batch in batches for span in batch["scopeSpans"][0]["spans"]]
    assert {attributes_of(batch["resource"])["service.name"] for batch in batches} == {"leakwatch"}
    assert (run["name"], run["status"]) == ("unit", {"code": 2, "message": "leaks"})
    assert attributes_of(run)["leakwatch.run.id"] == watched.report["run"]["id"]
    assert int(run["startTimeUnixNano"]) / 1e9 == pytest.approx(watched.report["run"]["started_at"], abs=0.01)
    assert [span["name"] for span in tests] == [test["name"] for test in watched.tests]
    assert len({span["spanId"] for span in spans}) == 505
    assert {(span["traceId"], span["parentSpanId"]) for span in tests} == {(run["traceId"], run["spanId"])}
    assert all(int(span["startTimeUnixNano"]) <= int(span["endTimeUnixNano"]) for span in spans)

    errors = {span["name"]: attributes_of(span)["leakwatch.handles_left"] for span in tests if span["status"]}
    assert errors == {f"test_suite.py::test_leaks[{n}]": "10" for n in range(3)}
    failed = [span["name"] for span in tests if attributes_of(span)["test.case.result.status"] == "fail"]
    assert failed == ["test_suite.py::test_größe[0]"]


@pytest.mark.long
def test_a_receiver_that_never_answers_harms_nothing(project):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        service = Service(project, f"""
            otlp: {{endpoint: "http://127.0.0.1:{mute.getsockname()[1]}"}}
            discovery: {{enabled: false}}""").start()
        for _ in range(3):
            assert project.watch_pytest(LEAKY).verdict == "leaks"
        assert len(service.runs()) == 3
        service.agent.terminate()
        assert service.agent.wait(timeout=60) == 0
