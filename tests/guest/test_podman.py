"""Podman, and both engines with systemd's cgroups, on the oldest kernel."""
import shutil
import subprocess

import pytest

from engines import EngineGuest, blamed, findings, row_of_test, starters
from qemu import SOURCE
from releases import debian_root, release

pytestmark = pytest.mark.long

MIB = 1 << 20


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with EngineGuest(tmp_path_factory.mktemp("podman"), kernel="6.1", systemd=True) as guest:
        # The engines ask systemd for each container's cgroup over D-Bus.
        guest.shell("""
            getent passwd messagebus || useradd --system messagebus
            [ -s /etc/machine-id ] || systemd-machine-id-setup
            umount /sys/kernel/security  # or Docker wants AppArmor's tools
            mkdir -p /run/dbus
            unit() { printf '%s\\n' [Unit] DefaultDependencies=no "${@:2}" >/run/systemd/system/$1; }
            unit dbus.socket [Socket] ListenStream=/run/dbus/system_bus_socket
            unit dbus.service [Service] 'ExecStart=dbus-daemon --system --address=systemd: --nofork'
            systemctl daemon-reload; systemctl start dbus.socket dbus.service
            podman import -c 'ENV PATH=/busybox' tiny.tar tiny""")
        guest.start_service()
        yield guest


@pytest.mark.parametrize("manager", ["systemd", "cgroupfs"])
def test_podmans_containers_are_counted_as_dockers_are(guest, manager):
    report = guest.watch(f"podman-{manager}", f"""
        run() {{ podman --cgroup-manager {manager} run --network none "$@"; }}
        begin leaves; run -d --name left tiny sleep 999 >/dev/null 2>&1; end leaves
        begin heavy; run --rm --name heavy tiny actor grow 50 150 sleep 2; end heavy""")
    assert starters(report) == {"left": "leaves", "heavy": "heavy"}, str(report["job"])
    (left,) = findings(report, "containers")
    assert left["what"] == "container left (localhost/tiny:latest)"
    assert blamed(report, "containers", "leak") == {"leaves"} and not blamed(report, "processes", None)
    heavy = row_of_test(report, "heavy")
    assert 150 * MIB <= heavy["container_peak_bytes"] < 160 * MIB and heavy["peak_bytes"] < 100 * MIB
    guest.shell("leakwatch leftovers --remove")
    assert guest.shell("podman ps -aq").stdout == ""


def test_a_suite_that_a_job_runs_with_podman_is_that_jobs(guest):
    (guest.out / "pytest").write_text("sleep 8; actor begin forgets open 30 end forgets")
    gate = guest.shell("""job 1; podman run --rm --network none -v /out:/suite:ro tiny sh /suite/pytest
                          leakwatch job --no-github --fail-on leak""", check=False)
    assert gate.returncode == 123, str(gate)


def test_podmans_socket_is_heard_too(guest):
    before = """podman system service --time 0 unix:///run/podman.sock &>service.log &
                until [ -S /run/podman.sock ]; do sleep 0.5; done"""
    report = guest.watch("podman-api", before=before, suite="""
        export DOCKER_HOST=unix:///run/podman.sock
        begin leaves; docker run -d --network none --name by-api tiny sleep 999; end leaves""")
    assert starters(report) == {"by-api": "leaves"}, str(report["job"])
    guest.shell("leakwatch leftovers --remove")
    assert guest.shell("podman ps -aq").stdout == ""


def test_docker_with_the_systemd_driver(guest):
    guest.start_docker("systemd")
    report = guest.watch("docker-systemd", """
        begin leaves; docker run -d --network none --name left tiny actor grow 50 20 sleep 999; end leaves""")
    assert starters(report) == {"left": "leaves"}, str(report["job"])
    assert row_of_test(report, "leaves")["container_peak_bytes"] >= 20 * MIB
    assert guest.shell("ls -d /sys/fs/cgroup/system.slice/docker-*.scope").stdout


def test_the_agents_own_image_is_built_and_watches_the_host(guest):
    """A guest has no network. So the base image is made here, and the release was built beforehand."""
    context = guest.out / "context"
    shutil.copytree(release("x86_64"), context / "dist/x86_64", ignore=shutil.ignore_patterns("leakwatch?*"))
    (context / "deploy").mkdir()
    (context / "deploy/build-release").symlink_to("/bin/true")
    shutil.copy(SOURCE / "deploy/container/Containerfile", context)
    base = debian_root("bookworm", "amd64", "apt", "ca-certificates", "sed")
    subprocess.run(["tar", "-cf", guest.out / "base.tar", "--exclude=./packages",
                    "--exclude=./usr/share/[!d]*", "-C", base, ".",
                    "-C", "/", "etc/ssl/certs/ca-certificates.crt"], check=True)
    guest.stop_service()
    guest.shell("""
        podman import base.tar docker.io/library/debian:12-slim
        podman build --network none --pull=never --layers=false -t leakwatch context
        mkdir -p /run/leakwatch /var/lib/leakwatch
        podman run -d --name agent --network none --privileged --pid host --cgroupns host \\
            -v /run/leakwatch:/run/leakwatch -v /var/lib/leakwatch:/var/lib/leakwatch leakwatch
        until [ -S /run/leakwatch/agent.sock ]; do podman top agent >/dev/null; sleep 1; done
        """, timeout=1200)
    report = guest.watch("image", """
        begin forgets; for n in {1..30}; do exec {fd}</etc/passwd; done; end forgets""")
    assert blamed(report, "handles", "leak") == {"forgets"}, str(report["job"])
    stored = guest.ask("podman exec agent leakwatch runs --json")
    assert [run["id"] for run in stored] == [report["run"]["id"]]
