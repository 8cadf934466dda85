"""The service finds runs that nobody announced."""
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import CACHE, PYTEST, wait_until
from service import LEAKY, PAUSING, Service, as_user, blamed, names_in, start_paused

ALL_OF_LEAKY = ["test_tidy", "test_leaks[0]", "test_leaks[1]", "test_leaks[2]"]
# It is found only at its first test, so it stays until the agent has had time to look at it.
DISGUISED = ("import sys, pytest; status = pytest.main(['-q', '-p', 'no:cacheprovider', *sys.argv[1:]]); "
             "sys.stdin.read(); sys.exit(status)")


@pytest.fixture
def service(project):
    project.write("test_suite.py", LEAKY)
    return Service(project, "log_level: debug")


def test_a_plain_run_is_found_with_its_job_and_no_secret(project, service):
    service.start()
    job = {"GITLAB_CI": "true", "CI_JOB_URL": "https://bot:hunter2@git.example/jobs/7",
           "CI_PROJECT_PATH": "a/b", "CI_COMMIT_REF_NAME": "main", "CI_COMMIT_SHA": "abc123",
           "CI_JOB_TOKEN": "hunter2"}
    project.call(*PYTEST, "-o", "password=hunter2", env=project.env | job)
    report = service.report()
    assert names_in(report) == ALL_OF_LEAKY
    assert blamed(report) == {"test_leaks"}
    run = report["run"]
    assert (run["partial"], run["exit_status"], run["directory"]) == (False, 0, str(project.path))
    assert [run["job"][key] for key in ("system", "url", "repository", "branch", "commit")] == [
        "gitlab", "https://***@git.example/jobs/7", "a/b", "main", "abc123"]
    assert "hunter2" not in service.log
    assert not any(b"hunter2" in file.read_bytes() for file in (project.base / "state").glob("*.db*"))


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_pytest_is_found_whatever_it_is_called(project, service, workers):
    service.start()
    shutil.copy("/usr/bin/python3", project.path / "deploy")
    suite = project.start("./deploy", "-c", DISGUISED, *workers, stdin=subprocess.PIPE)
    service.wait_for_log(f"found: process {suite.pid},")
    suite.communicate()
    assert suite.returncode == 0
    report = service.report()
    assert sorted(names_in(report)) == sorted(ALL_OF_LEAKY)
    assert blamed(report) == {"test_leaks"}
    assert not report["run"]["partial"]


@pytest.mark.long
def test_eight_runs_at_once_each_get_their_own_answer(project, service):
    service.start()
    suites = []
    for number in range(8):
        source = PAUSING.replace("range(30)", "range(0)", 1).replace("range(30)", f"range({number * 20})")
        folder = project.write(f"job{number}/test_suite.py", source.replace("_after", f"_{number}")).parent
        suites.append(start_paused(project, *PYTEST, cwd=folder, **as_user(61000 + number)))
    for suite in suites:
        suite.stdin.close()
    for number in range(8):
        report = service.report(f"{project.path}/job{number}")
        assert report["run"]["uid"] == 61000 + number
        assert names_in(report) == ["test_before", "test_waits", f"test_{number}"]
        assert report["tests"][-1]["handles_left"] == number * 20
        assert blamed(report) == ({f"test_{number}"} if number else set())


def test_rules_add_runs_and_leave_others_alone(project, service):
    service.settings.write_text(f"""
        discovery:
          rules:
            - {{command: "*{service.word}*", user: "61001", cgroup: "/*", environment: NIGHTLY=y*}}
            - {{environment: SPARE={service.word}, ignore: true}}
    """)
    service.start()
    nightly = project.env | {"NIGHTLY": "yes"}
    script = "read -r; test -r /dev/null/leakwatch/1/begin/one; test -r /dev/null/leakwatch/1/end/one"
    shell = ["bash", "-c", script]
    jobs = {name: project.start(*shell, f"{service.word}-{name}", stdin=subprocess.PIPE, **options)
            for name, options in [("other-user", {"env": nightly}), ("other-variable", as_user(61001)),
                                  ("wanted", {"env": nightly, **as_user(61001)})]}
    service.wait_for_log(f"{service.word}-wanted")
    project.call(*PYTEST, env=project.env | {"SPARE": service.word})
    for job in jobs.values():
        job.communicate("\n")
    assert names_in(service.report("-wanted")) == ["one"]
    assert len(service.runs()) == 1


def test_nothing_is_found_with_discovery_off(project, service):
    service.settings.write_text("discovery: {enabled: false}")
    service.start()
    project.call(*PYTEST)
    asked_for = project.watch("true")
    assert [run["id"] for run in service.runs()] == [asked_for.report["run"]["id"]]


def test_a_found_run_gets_its_projects_settings_or_is_told_why_not(project, service):
    service.start()
    for folder, settings in [("good", "allow: [{kind: handles, reason: ours}]"), ("bad", "\nalow: []")]:
        project.write(f"{folder}/tests/test_suite.py", LEAKY)
        (project.path / folder / ".leakwatch.yaml").write_text(settings)
        project.call(*PYTEST, cwd=project.path / folder / "tests")
    assert service.report(f"{project.path}/good")["run"]["verdict"] == "clean"
    bad = service.report(f"{project.path}/bad")["run"]
    assert bad["verdict"] == "leaks"
    assert ".leakwatch.yaml:2: unknown key 'alow'" in bad["gaps"][0]


def test_a_found_run_is_stopped_at_its_projects_ceiling(project, service):
    service.start()
    project.write(".leakwatch.yaml", "guards: {max_handles: 200}")
    project.write("test_suite.py", PAUSING + """
    def test_hoards():
        kept.extend(open(__file__) for _ in range(300))
        __import__("time").sleep(60)
    """)
    suite = start_paused(project, *PYTEST)
    service.wait_for_log(f"found: process {suite.pid},")
    suite.communicate("\n")
    report = service.report()
    assert report["run"]["verdict"] == "stopped"
    assert "test_hoards" in blamed(report, "fatal")


def test_pytest_is_found_in_a_container_with_its_own_python(project, service):
    service.start()
    python = Path("/usr/bin/python3").resolve()
    shutil.copy(python, project.base / "python")
    project.write(".leakwatch.yaml", "allow: [{test: '*tidy', reason: shows that this file was read}]")
    entered = project.start("unshare", "--mount", "--pid", "--fork", "sh", "-ec", f"""
        mkdir ../root; mount -t tmpfs root ../root; cd ../root
        mkdir usr dev proc tmp src; ln -s usr/lib usr/lib64 .
        mount --bind -o ro /usr usr; mount --rbind /dev dev; mount -t proc proc proc
        mount --bind ../project src; mount --bind ../python .{python}
        chroot . /usr/bin/env -C /src /usr/bin/python3 -c "$0" -o name={service.word}""",
                            DISGUISED, stdin=subprocess.PIPE)
    service.wait_for_log(f"name={service.word}")
    entered.communicate()
    assert entered.returncode == 0
    report = service.report()
    assert names_in(report) == ALL_OF_LEAKY
    assert blamed(report) == {"test_leaks"}
    assert len(report["unused_allowances"]) == 1


# Announces a test as pytest does, in a fork as pytest-forked does.
ANNOUNCES = """if True:
    import os, sys
    sys.stdin.readline()
    if os.fork() == 0:
        os.environ["PYTEST_CURRENT_TEST"] = "test_leaks (setup)"
        sys.stdin.readline()
        kept = [os.open("/dev/null", os.O_RDONLY) for _ in range(30)]
        os.environ["PYTEST_CURRENT_TEST"] = "test_leaks (teardown)"
        del os.environ["PYTEST_CURRENT_TEST"]
        os.open("/dev/zero", os.O_RDONLY)
        os._exit(0)
    os.wait()"""


def hear(project, service, python, watched_file):
    suite = project.start(python, "-c", ANNOUNCES, service.word, stdin=subprocess.PIPE)
    service.wait_for_log(f"watching {watched_file}")
    print(file=suite.stdin, flush=True)
    service.wait_for_log(service.word + "\n")
    suite.communicate("\n")
    (test,) = service.report()["tests"]
    assert (test["name"], test["handles_left"]) == ("test_leaks", 30)


@pytest.mark.conda
@pytest.mark.parametrize("version", ["3.9", "3.12", "3.14t", "3.15"])
def test_each_build_of_python_is_heard(project, service, version):
    service.start()
    hear(project, service, CACHE / f"python-{version}/bin/python", CACHE / f"python-{version}/bin/python3.")


def test_a_python_that_is_a_library_is_heard(project, service):
    service.start()
    library = "/usr/lib/x86_64-linux-gnu/libpython3.11.so.1.0"
    host = project.compile_c("""
        int Py_BytesMain(int, char**);
        int main(int count, char** words) { return Py_BytesMain(count, words); }""", library)
    hear(project, service, host, library)


@pytest.mark.long
def test_a_deleted_python_is_let_go_of(project, service):
    service.start()
    python = shutil.copy("/usr/bin/python3", project.path)
    hear(project, service, python, python)

    def count_uprobes():
        return project.call("ls", "-l", f"/proc/{service.agent.pid}/fd").stdout.count("perf_event")

    while_in_use = count_uprobes()
    Path(python).unlink()
    wait_until(lambda: count_uprobes() < while_in_use)


@pytest.mark.parametrize("command", [PYTEST, [PYTEST[0], "-c", DISGUISED]], ids=["named", "disguised"])
def test_a_run_that_began_earlier_is_picked_up_as_partial(project, service, command):
    project.write("test_suite.py", PAUSING)
    suite = start_paused(project, *command, "-o", f"name={service.word}")
    service.start()
    if command is PYTEST:
        service.wait_for_log(service.word)
    suite.communicate("\n")
    report = service.report()
    assert report["run"]["partial"]
    assert report["run"]["gaps"] == ["the run began before the agent"]
    assert blamed(report) == {"test_after"}


def start_checkpointed(project, service):
    project.write("test_suite.py", PAUSING)
    suite = start_paused(project, *PYTEST)
    service.wait_for_log(f"found: process {suite.pid},")
    run_id = service.log.split(f" found: process {suite.pid},")[0].split()[-1]
    saves = service.log.count(f"run {run_id} saved")
    wait_until(lambda: service.log.count(f"run {run_id} saved") > saves + 1)  # one may have been under way
    return suite, run_id


@pytest.mark.long
def test_a_run_goes_on_after_the_agent_is_killed(project, service):
    service.start()
    committed = project.watch("true").report["run"]["id"]
    suite, run_id = start_checkpointed(project, service)
    service.kill()
    service.start()
    suite.communicate("\n")
    assert suite.returncode == 0
    wait_until(lambda: len(service.runs()) == 2)
    assert [run["id"] for run in service.runs()] == [run_id, committed]
    report = service.ask("report", run_id, "--format", "json")
    assert report["run"]["partial"]
    assert "the agent was down from" in report["run"]["gaps"][0]
    assert list(dict.fromkeys(names_in(report))) == ["test_before", "test_waits", "test_after"]
    assert blamed(report) == {"test_after"}
    assert blamed(report, "suspect") == {"test_before"}


@pytest.mark.long
def test_a_run_that_ended_while_the_agent_was_down_is_kept(project, service):
    service.start()
    suite, run_id = start_checkpointed(project, service)
    service.kill()
    suite.communicate("\n")
    run = service.start().report()["run"]
    assert (run["id"], run["partial"], run["live"], run["exit_status"]) == (run_id, True, False, None)
    assert "its end was not seen" in run["gaps"][0]
