"""Incidents that a guard opens. Those that take real memory trouble are in tests/guest."""
import json
import os
import shutil

from harness import MIB, wait_until

RUNAWAY = """
    import time
    kept = []

    def test_keeps():
        kept.append(b"x" * (60 << 20))

    def test_secret_runaway():
        for _ in range(60):
            kept.append(b"x" * (5 << 20))
            time.sleep(0.01)
"""


def stop_a_runaway(project):
    assert project.watch_pytest(RUNAWAY, flags=["--max-memory", "250M"]).status == 124


def incidents(project, **options):
    return json.loads(project.leakwatch("incidents", "--json", **options).stdout)


def test_a_guard_makes_an_incident_that_exports_from_a_copy_of_the_store(project):
    stop_a_runaway(project)
    project.env["LEAKWATCH_STATE_DIR"] = str(shutil.copytree(project.base / "state", project.base / "copy"))
    record = json.loads(project.leakwatch("export", "--format", "json").stdout)
    incident = record["incident"]

    assert incidents(project) == [incident] and incident["kind"] == "guard" and incident["ended_at"]
    assert [(party["test"].split("::")[1], party["test_finished"]) for party in incident["culprits"]] == [
        ("test_secret_runaway", False), ("test_keeps", True)]
    assert "test_secret_runaway" in json.dumps(incident["stacks"])
    (run,) = [index for index, holder in enumerate(record["holders"]) if holder["kind"] == "run"]
    shares = [share for point in record["timeline"] for share in point["shares"] if share["holder"] == run]
    assert max(share["bytes"] for share in shares) > 150 * MIB

    assert project.leakwatch("export", incident["id"][:4], "-o", "incident.html").returncode == 0
    assert (project.path / "incident.html").read_text().lower().startswith("<!doctype html>")
    for name in ("text", "markdown", "perfetto"):
        assert "runaway" in project.leakwatch("export", "--format", name).stdout
    unknown = project.leakwatch("export", "nope", "-o", "nothing")
    assert unknown.returncode == 125 and incident["id"] in unknown.stderr
    assert not (project.path / "nothing").exists()


def test_another_user_does_not_see_it_and_a_killed_agent_makes_no_other(project):
    agent = project.start_agent()
    stop_a_runaway(project)
    wait_until(lambda: incidents(project))
    program = shutil.copy(shutil.which("leakwatch", path=project.env["PATH"]), project.base)
    assert os.geteuid() == 0
    assert json.loads(project.call(program, "incidents", "--json", user=65534, group=65534).stdout) == []
    assert "no incident" in project.call(program, "export", user=65534, group=65534).stderr

    agent.kill()
    agent.wait()
    project.start_agent()
    (incident,) = incidents(project)
    assert incident["kind"] == "guard" and incident["ended_at"] >= incident["started_at"]
