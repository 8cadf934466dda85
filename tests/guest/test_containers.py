"""Tests that start containers, and suites that run inside them, with Debian's Docker engine."""
import gzip
import json

import pytest

import container_scenes as scenes
from engines import EngineGuest, blamed, findings, row_of_test, starters
from qemu import HERE

pytestmark = pytest.mark.long

MIB = 1 << 20


@pytest.fixture(scope="module")
def docker(tmp_path_factory):
    with EngineGuest(tmp_path_factory.mktemp("docker")) as guest:
        guest.start_docker()
        guest.start_service("container_mount: /data/mount")
        yield guest


@pytest.fixture
def guest(docker):
    yield docker
    docker.shell("docker ps -aq | xargs -r docker rm -f")


def running(guest):
    return set(guest.shell("docker ps --format '{{.Names}}'").stdout.split())


def test_each_container_is_its_starters_and_only_those_are_removed(guest):
    report = scenes.started(guest)
    assert starters(report) == {"collected": None, "by-cli": "by_cli", "by-name": "by_name",
                                "shop-queue-1": "by_compose", "heavy": "heavy"}, str(report["job"])
    assert blamed(report, "containers", "leak") == {"by_cli", "by_name", "by_compose"}
    (outside,) = findings(report, "containers", "suspect")
    assert outside["what"] == "container collected (tiny), started outside the tests"
    heavy = row_of_test(report, "heavy")
    assert 100 * MIB <= heavy["container_peak_bytes"] < 110 * MIB and heavy["peak_bytes"] < 50 * MIB
    stored = guest.ask("leakwatch report --format json")
    assert (stored["containers"], stored["tests"]) == (report["containers"], report["tests"])

    left = {"collected", "by-cli", "by-name", "shop-queue-1"}
    inside = guest.ask("""docker run --rm --network none $USR -v /data/mount:/leakwatch:ro tiny \\
                          /leakwatch/leakwatch leftovers --json""")
    assert {each["name"] for each in inside if each["kind"] == "container"} == left
    guest.shell("leakwatch leftovers --remove")
    assert running(guest) == {"bystander", "restarted"}


def test_removal_takes_the_callers_own_right_to_the_engine(guest):
    guest.shell("""as 1001 $ENGINE_GROUP leakwatch run --no-inject -- bash -c '. /out/prelude
                   begin leaves; docker run -d --network none --name left tiny sleep 999; end leaves'""")
    refused = guest.shell("as 1001 - leakwatch leftovers --remove", check=False)
    assert refused.returncode != 0 and "Permission denied" in refused.stderr and running(guest) == {"left"}
    assert guest.ask("as 1002 $ENGINE_GROUP leakwatch leftovers --remove --json") == []
    guest.shell("as 1001 $ENGINE_GROUP leakwatch leftovers --remove")
    assert running(guest) == set()


def test_what_a_reaper_removes_is_no_leak(guest):
    report = scenes.reaped(guest)
    assert report["run"]["verdict"] == "clean", str(report["job"])
    assert [each["what"] for each in findings(report, "containers")] == ["container doomed (tiny)"]


def test_the_kill_of_a_service_names_the_test_that_was_talking_to_it(guest):
    report = scenes.killed(guest)
    (death,) = findings(report, "death", "fatal")
    assert death["tests"] == ["bulk_load"] and "had connected" in death["evidence"]
    assert death["what"].endswith("in container orders-db (tiny), whose memory limit is 24 MiB")
    victim = guest.ask("leakwatch export --format json")["incident"]["victims"][0]
    assert (victim["container"], victim["image"]) == ("orders-db", "tiny")


def test_a_ceiling_counts_containers_only_when_asked(guest):
    suite = "begin grows; docker run --rm --network none tiny actor grow 50 150 sleep 3; end grows"
    assert guest.watch("uncounted", suite, "--max-memory 100M")["run"]["verdict"] == "clean"
    suite = suite.replace("sleep 3", "sleep 999")
    report = guest.watch("counted", suite, "--max-memory 100M --count-containers")
    assert report["job"].returncode == 124 and blamed(report, "ceiling", "fatal") == {"grows"}
    guest.wait_until(lambda: not running(guest))


def test_top_and_an_alert_name_the_container_while_its_engine_hangs(guest):
    suite = guest.start(""". /out/prelude; leakwatch run --no-inject -- bash -c '. /out/prelude; begin hog
        docker run -d --network none --name fat -v /run:/run tiny actor await /run/grow grow 25 2000
        touch /out/started; until [ -e /out/done ]; do sleep 1; done; end hog'""")
    guest.wait_until((guest.out / "started").exists)
    assert "container fat (tiny)" in guest.shell("leakwatch top --once").stdout
    try:
        guest.shell("kill -STOP $(</run/dockerd-pid); touch /run/grow")
        log = guest.out / "agent.log"
        guest.wait_until(lambda: "container fat (tiny) of hog is growing" in log.read_text())
    finally:
        guest.shell("kill -CONT $(</run/dockerd-pid); docker rm -f fat; touch done")
    suite.wait()
    record = guest.ask("leakwatch export --format json")
    assert [(each["test"], each["container"]) for each in record["incident"]["culprits"]][0] == ("hog", "fat")
    assert [each["test"] for each in record["holders"] if each["kind"] == "container"][-1] == "hog"


def write_suite(guest):
    """The service takes it for pytest by its name."""
    (guest.out / "suite").mkdir(exist_ok=True)
    (guest.out / "suite/pytest").write_text("sleep 8; actor begin forgets open 30 end forgets")
    return "-v /out/suite:/suite:ro"


def test_a_suite_in_a_jobs_container_is_that_jobs_and_its_owners(guest):
    mount = write_suite(guest)
    gate = guest.shell(f"""job 7
        as 1001 $ENGINE_GROUP docker run --rm --network none --user 1002 {mount} tiny sh /suite/pytest
        as 1001 - leakwatch job --no-github --fail-on leak""", check=False)
    assert gate.returncode == 123 and "forgets" in gate.stderr + gate.stdout, str(gate)
    assert guest.ask("as 1002 - leakwatch runs --json") == []

    # One that outlives its job serves the job that runs something in it.
    gate = guest.shell(f"""job 8; docker run -d --network none --name builder {mount} tiny sleep 999
        job 9; as 1003 $ENGINE_GROUP docker exec builder sh /suite/pytest
        as 1003 - leakwatch job --no-github --fail-on leak""", check=False)
    assert gate.returncode == 123, str(gate)


def test_one_mount_serves_a_job_that_is_wholly_in_a_container(guest):
    (guest.out / "job.sh").write_text("""
        cd /tmp; PATH=/leakwatch:$PATH
        leakwatch run --json report.json -- sh -c 'sleep 999 >&- 2>&- & actor begin a open 30 end a' >&2
        leakwatch leftovers --json | tr -d '\\n'; echo
        leakwatch leftovers --remove --json | tr -d '\\n'; echo
        test -d "$PYTHONPATH" && tr -d '\\n' <report.json""")
    job = guest.shell("""docker run --rm -i --network none --user 1005 $USR \\
                         -v /data/mount:/leakwatch:ro --env-file /data/mount/env tiny sh -e <job.sh""")
    listed, removed, report = map(json.loads, job.stdout.splitlines())
    assert (report["run"]["mode"], blamed(report, "handles", "leak")) == ("kernel", {"a"})
    assert [each["state"] for each in listed + removed] == ["running", "removed"]


def test_testcontainers_leaves_its_containers_to_its_reaper(guest):
    """The real library. Its reaper's image is a stand-in, which only acknowledges."""
    command = ["sh", "-c", "echo Started; nc -ll -p 8080 -e sh -c 'echo ACK; cat >/dev/null'"]
    (guest.out / "ryuk").write_text(f"FROM tiny\nCMD {json.dumps(command)}")
    guest.shell("docker build -t local/ryuk:1 - <ryuk")
    suite = f"""cd {HERE}/testcontainers
                RYUK_CONTAINER_IMAGE=local/ryuk:1 TESTCONTAINERS_RYUK_DISABLED=%s node suite.mjs"""
    report = guest.watch("testcontainers", suite % "false")
    assert (starters(report)["tidy"], starters(report)["forgotten"]) == ("stops_it", "leaves_it")
    (left,) = findings(report, "containers")
    assert (left["severity"], left["tests"]) == ("note", ["leaves_it"])
    assert "waiting" not in report["job"].stderr
    assert b"hunter2" not in gzip.decompress((guest.out / "testcontainers.recording").read_bytes())

    guest.shell("docker ps -aq | xargs docker rm -f")
    assert blamed(guest.watch("no-reaper", suite % "true"), "containers", "leak") == {"leaves_it"}


def test_a_private_agent_follows_its_command_into_a_container(guest):
    guest.stop_service()
    mount = write_suite(guest)
    report = guest.watch("inside", f"docker run --rm --network none {mount} tiny sh /suite/pytest")
    assert blamed(report, "handles", "leak") == {"forgets"}, str(report["job"])


def test_the_agent_works_from_a_container_of_its_own(guest):
    guest.shell("""[ ! -S /run/leakwatch/agent.sock ] || { kill $(</run/agent-pid); sleep 5; }
        docker run -d --name agent --network none --privileged --pid host --cgroupns host $USR \\
            -v /run/bin:/opt -v /run/leakwatch:/run/leakwatch -v /run/docker.sock:/run/docker.sock \\
            tiny /opt/leakwatch agent
        until [ -S /run/leakwatch/agent.sock ]; do sleep 0.5; done""")
    report = guest.watch("hosted", """
        begin a; docker run -d --network none --name db tiny actor grow 50 20 sleep 99; end a""")
    assert starters(report) == {"db": "a"} and row_of_test(report, "a")["container_peak_bytes"] >= 20 * MIB
