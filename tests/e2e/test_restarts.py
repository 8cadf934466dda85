"""A run goes on, as one run, when the service is restarted under it."""
import json
import signal
import subprocess

import pytest

from harness import PYTEST, wait_until
from service import PAUSING, Service, blamed, names_in


@pytest.fixture
def service(project):
    project.write("test_suite.py", PAUSING)
    project.write(".leakwatch.yaml", "budgets: [{test: '*test_before', handles_left: 1}]")
    return Service(project, "log_level: debug").start()


def start_run(project, service):
    client = project.start(service.program, "run", "--fail-on", "leak", "--json", "report.json",
                           "--record", project.recording, "--", *PYTEST, "-s",
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert any("waiting" in line for line in client.stdout)
    return client


def stop(service, how):
    service.agent.send_signal(how)
    service.agent.wait()


def check_one_run(project, service, gaps):
    report = json.loads((project.path / "report.json").read_text())
    assert [run["id"] for run in service.runs()] == [report["run"]["id"]]
    assert (report["run"]["losses"], report["run"]["exit_status"]) == ({"agent_down": gaps}, 0)
    assert service.ask("replay", project.recording, "--format", "json") == report
    assert service.ask("incidents", "--json") == []
    return report


@pytest.mark.matrix
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_client_comes_back_and_nothing_is_doubled(project, service, how):
    client = start_run(project, service)
    saves = service.log.count("saved in progress")
    wait_until(lambda: how == signal.SIGTERM or service.log.count("saved in progress") > saves + 1)
    stop(service, how)
    service.start()
    assert any("the agent is back" in line for line in client.stderr)
    _, stderr = client.communicate("\n", timeout=60)

    assert client.returncode == 125 and "lost evidence" in stderr
    report = check_one_run(project, service, gaps=1)
    assert names_in(report) == ["test_before", "test_waits", "test_after"]
    assert "test_after" in blamed(report) and blamed(report, "suspect") == {"test_before"}
    assert [finding["kind"] for finding in report["findings"]].count("limit") == 1


def test_a_run_that_was_never_saved_is_not_found_twice(project, service):
    client = start_run(project, service)
    client.send_signal(signal.SIGSTOP)
    stop(service, signal.SIGKILL)
    for file in (project.base / "state").iterdir():
        file.unlink()
    service.start().wait_for_log("found: process")
    client.send_signal(signal.SIGCONT)
    assert any("the agent is back" in line for line in client.stderr)

    stop(service, signal.SIGTERM)
    service.start()
    assert any("the agent is back" in line for line in client.stderr)
    client.communicate("\n", timeout=60)
    assert blamed(check_one_run(project, service, gaps=2)) == {"test_after"}


def test_a_command_that_ends_during_the_restart_gets_its_report(project, service):
    client = start_run(project, service)
    client.send_signal(signal.SIGSTOP)  # so that its patience is not what is tested
    stop(service, signal.SIGTERM)
    client.stdin.write("\n"), client.stdin.flush()
    assert any("3 passed" in line for line in client.stdout)
    service.start()
    client.send_signal(signal.SIGCONT)
    client.communicate(timeout=60)
    report = json.loads((project.path / "report.json").read_text())
    assert (report["run"]["exit_status"], report["run"]["partial"]) == (0, True)
    assert len(service.runs()) == 1 and "test_before" in names_in(report)
