"""`run --record` and `replay`. The harness also holds every other watched run against its replay."""
import gzip
import json
import shutil
import subprocess

from harness import LEAKWATCH, wait_until
from service import LEAKY, as_user


def test_a_replay_needs_no_privilege_agent_or_store(project):
    live = project.watch_pytest(LEAKY)
    shutil.rmtree(project.base / "state")
    program = shutil.copy(LEAKWATCH, project.base)
    replayed = project.call(program, "replay", project.recording, "--format", "json", **as_user(61001))
    assert json.loads(replayed.stdout) == live.report and live.findings()[0]["stacks"]
    assert "test_leaks" in project.leakwatch("replay", project.recording).stdout
    assert not (project.base / "state").exists()


def test_a_recording_holds_no_secret_and_none_of_the_jobs_output(project):
    project.compile_c(r"""
        #include <stdio.h>
        int main(void) {
          printf("    Start server hunter6\n"), fflush(stdout);
          printf("[ RUN      ] Shop.Pays\n"), fflush(stdout);
          printf("card 4111-hunter1\nhunter2[       OK ] Shop.Pays (0 ms)\n"), fflush(stdout);
        }""")
    run = project.watch("sh", "-c", "./suite --password=hunter3 https://ci:hunter4@example.org; true",
                        env=project.env | {"TEST_TARGET_TOKEN": "hunter5"})
    assert run.test("Shop.Pays")["outcome"] == "passed"
    assert b"hunter" not in gzip.decompress(project.recording.read_bytes())


def test_what_was_recorded_before_the_client_was_killed_replays(project):
    client = project.start(LEAKWATCH, "run", "--record", project.recording, "--", "sh", "-c",
                           "leakwatch mark begin waits; read line", stdin=subprocess.PIPE)
    wait_until(lambda: "1 test" in project.leakwatch("replay", project.recording).stdout)
    client.kill(), client.wait(), client.stdin.close()
    replayed = project.leakwatch("replay", project.recording, "--format", "json")
    run = json.loads(replayed.stdout)["run"]
    assert (replayed.returncode, run["partial"], run["verdict"]) == (0, True, "suspect")
    assert "is cut off" in replayed.stderr and "is cut off" in run["gaps"][0]


def test_a_file_that_is_no_recording_is_named(project):
    project.watch("true")
    refused = project.leakwatch("replay", project.base / "report.json")
    assert refused.returncode == 125 and "is a JSON report" in refused.stderr
