"""What a CI job sees: the step summary, annotations, budgets, and the action and hook that we ship."""

import json
import shutil
import signal

import pytest
import yaml
from harness import CACHE, PYTEST, ROOT

CI = ROOT / "deploy" / "ci"
ACTION = yaml.safe_load((CI / "github" / "action.yml").read_text())

LEAKY_SUITE = """
    import pytest

    held = []

    class TestStore:
        @pytest.mark.parametrize("n", ["a,b: 100%", "##[error]x", "c"])
        def test_saves(self, n):
            held.append(open(__file__))

    def test_tidy():
        open(__file__).close()
"""

BUDGETED_SUITE = """
    import socket
    import pytest

    held = []

    @pytest.fixture(scope="session")
    def server():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            yield listener, b"x" * (40 << 20)

    @pytest.fixture
    def unclosed():
        return open(__file__)

    def test_uses_a_wide_fixture(server): pass
    def test_leaves_it_to_the_collector(unclosed): pass
    def test_logs(): held.append(open("app.log", "w"))
    def test_connects(server): held.append(socket.create_connection(server[0].getsockname()))
    def test_spikes(): b"x" * (90 << 20)
    def test_keeps(): held.append(b"x" * (30 << 20))
    def test_tears_the_wide_fixture_down(): pass
"""


@pytest.fixture
def github(project):
    """The project as the checkout of a GitHub job. Returns the path of the step summary."""
    summary = project.write("../summary.md", "Written by an earlier command.")
    project.env.update(
        GITHUB_ACTIONS="true",
        GITHUB_RUN_ID="71",
        GITHUB_RUN_ATTEMPT="1",
        GITHUB_JOB="test",
        GITHUB_WORKSPACE=str(project.path),
        GITHUB_STEP_SUMMARY=str(summary),
    )
    return summary


def commands_in(log):
    return [line for line in log.splitlines() if line.lstrip().startswith("::") or "##[" in line]


def run_action(project, **inputs):
    """As the runner does: its script in bash, with each input put into the environment."""
    [step] = ACTION["runs"]["steps"]
    values = {f"${{{{ inputs.{name} }}}}": inputs.get(name, "") for name in ACTION["inputs"]}
    env = {**project.env, **{name: values[expression] for name, expression in step["env"].items()}}
    return project.call("/bin/bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"], env=env)


def test_a_run_annotates_the_test_and_adds_to_the_step_summary(project, github):
    project.write("pkg/test_store.py", LEAKY_SUITE)
    run = project.watch(*PYTEST, flags=["--fail-on", "leak"], cwd=project.path / "pkg")
    [annotation] = commands_in(run.stderr)
    assert annotation.startswith("::error file=pkg/test_store.py,line=7,title=leakwatch%3A handles (leak)::")
    assert "%0AFrom test_store.py::TestStore::test_saves[a,b: 100%25] and 2 more" in annotation
    assert github.read_text().startswith("Written by an earlier command.\n\n## leaks: ")


def test_the_step_summary_stays_under_githubs_limit(project, github):
    github.write_text("x" * (2**20 - 1100))
    project.watch_pytest(LEAKY_SUITE.replace('"c"', '"c" * 500, "d" * 500, "e" * 500'))
    assert github.stat().st_size <= 2**20 and "The rest is left out" in github.read_text()


def test_github_output_can_be_turned_off(project, github):
    assert commands_in(project.watch_pytest(LEAKY_SUITE, flags=["--no-github"]).stderr) == []
    assert "leakwatch" not in github.read_text()


def test_the_last_step_summarises_a_job_that_the_service_found(project, github):
    project.start_agent()
    project.write("test_a.py", LEAKY_SUITE)
    project.write("test_b.py", "def test_nothing(): pass")
    project.call(*PYTEST, "test_a.py", env={**project.env, "GITHUB_RUN_ID": "another job"})
    project.call(*PYTEST, "test_b.py")
    assert run_action(project, **{"fail-on": "leak"}).returncode == 0

    project.call(*PYTEST, "test_a.py")
    step = run_action(project, **{"fail-on": "leak", "json": "my report; $(false).json"})
    assert step.returncode == 123
    assert commands_in(step.stderr)[0].startswith("::error file=test_a.py,line=7,")
    assert len(json.loads((project.path / "my report; $(false).json").read_text())["tests"]) == 5
    assert "test_saves" in github.read_text()

    hook = project.call("bash", "-e", CI / "job-completed.sh")
    assert hook.returncode == 0 and "leakwatch: leaks, 5 tests" in hook.stdout


def test_the_last_step_sees_a_run_that_it_is_part_of(project, github):
    project.start_agent()
    project.write("test_a.py", LEAKY_SUITE)
    job = project.watch("sh", "-c", " ".join(PYTEST) + " && leakwatch job --fail-on leak")
    assert job.status == 123


def test_a_gate_on_a_job_that_nobody_watched_does_not_pass(project, github):
    assert run_action(project).returncode == 0 and "leakwatch" not in github.read_text()
    step = run_action(project, **{"fail-on": "leak"})
    assert step.returncode == 125 and "no run of this job" in step.stderr
    project.env["PATH"] = "/nonexistent"
    assert [run_action(project).returncode, run_action(project, baseline="b.json").returncode] == [0, 1]


def test_the_hook_outlasts_an_agent_that_hangs(project, github):
    project.start_agent().send_signal(signal.SIGSTOP)
    hook = project.call(
        "bash", "-e", CI / "job-completed.sh", env={**project.env, "LEAKWATCH_HOOK_SECONDS": "1"}
    )
    assert hook.returncode == 0 and "no summary after 1 s" in hook.stdout


@pytest.mark.parametrize(
    "broken", [{"PATH": "/nonexistent"}, {"TMPDIR": "/nonexistent"}, {"GITHUB_RUN_ID": ""}]
)
def test_the_hook_never_fails_a_job(project, github, broken):
    assert (
        project.call("/bin/bash", "-e", CI / "job-completed.sh", env={**project.env, **broken}).returncode
        == 0
    )


@pytest.mark.conda
def test_the_actions_and_workflows_pass_actionlint(project):
    project.call("git", "init")
    shutil.copytree(CI / "github", project.path / ".github" / "actions" / "leakwatch")
    project.write(".github/workflows/example.yml", (CI / "github" / "workflow.yml").read_text())
    shutil.copytree(CI, project.path / "deploy" / "ci")
    shutil.copy(ROOT / ".github/workflows/release.yml", project.path / ".github" / "workflows")
    # actionlint reads an action's metadata but not its steps, so it gets those as a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    project.write(".github/workflows/steps.yml", yaml.safe_dump(steps))
    lint = project.call(CACHE / "actionlint" / "bin" / "actionlint")
    assert (lint.returncode, lint.stdout) == (0, "")


def test_budgets_blame_the_tests_that_go_over(project):
    project.write(
        ".leakwatch.yaml",
        """
        budgets:
          - {test: "*::test_s*", peak: 60M}
          - {test: "*::test_l*", handles_left: 0}
          - {test: "*", kept: 20M}
          - {peak: 4G}
    """,
    )
    run = project.watch_pytest(BUDGETED_SUITE, flags=["--fail-on", "leak"])
    assert run.status == 123
    assert {f["what"].split()[0]: [t.split("::")[1] for t in f["tests"]] for f in run.findings("limit")} == {
        "peak": ["test_spikes"],
        "handles": ["test_logs"],
        "kept": ["test_keeps"],
    }


@pytest.mark.matrix
@pytest.mark.parametrize("switch", [["--leakwatch-fail"], ["-o", "leakwatch_fail=true", "-n", "1"]])
def test_pytest_fails_the_guilty_test_at_its_teardown(project, switch):
    project.write(
        ".leakwatch.yaml",
        """
        budgets: [{test: "*", kept: 20M}]
        allow: [{what: app.log, reason: one log for the suite}]
    """,
    )
    run = project.watch_pytest(BUDGETED_SUITE, *switch)
    errors = [line.split("::")[1].split()[0] for line in run.stdout.splitlines() if line.startswith("ERROR ")]
    assert (run.status, errors) == (1, ["test_connects", "test_keeps"])
    assert "ERROR at teardown of test_connects" in run.stdout and "tcp client 127.0.0.1:" in run.stdout
