"""The program and packages of deploy/build-release, in roots that are not this machine's."""
import http.server
import json
import re
import shutil
import socket
import ssl
import subprocess
import tarfile
import threading

import pytest
from core_checks import WORKLOADS, check_memory_ways
from harness import MIB, ROOT
from releases import debian_root, first_release_package, release

pytestmark = pytest.mark.long

SUITES = {"11": "bullseye", "12": "bookworm", "13": "trixie"}
PACKAGES = """diffutils dpkg grep init-system-helpers libc-bin libnss-myhostname libnss-systemd perl-base
              python3-pytest rpm sed systemd tar util-linux""".split()
NAME_SERVER = "127.53.0.1"
# Loading any module but `files` and `dns` would bring in the root's own C library.
NAME_SOURCES = "passwd: systemd files\ngroup: systemd files\nhosts: myhostname files dns\n"


class Root:
    """A changeable copy of a root. Each command gets namespaces of its own, so nothing outlives it."""

    ENTER = """
        mount -t overlay -o "lowerdir=$0,upperdir=changes,workdir=work" root root
        mkdir -p root/proc root/sys root/dev
        mount -t proc proc root/proc; mount --rbind /sys root/sys; mount --rbind /dev root/dev
        exec env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin /usr/sbin/chroot root "$@"
    """

    def __init__(self, project, original):
        self._project, self._original = project, original
        for folder in ("changes", "work", "root"):
            (project.path / folder).mkdir()
        self.changes = project.path / "changes"

    def write(self, path, text):
        self._project.write(f"changes{path}", text)

    def call(self, *command):
        unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
        return self._project.call(*unshare, "sh", "-ec", self.ENTER, self._original, *command, timeout=900)

    def run(self, script):
        ended = self.call("bash", "-exc", script)
        assert ended.returncode == 0, ended.stdout[-3000:] + ended.stderr[-3000:]
        return ended.stdout


@pytest.fixture
def dist():
    return release("x86_64")


@pytest.fixture
def empty(project, dist):
    (project.base / "empty").mkdir()
    shutil.copy(dist / "leakwatch", project.base / "empty")
    return Root(project, project.base / "empty")


@pytest.fixture(params=SUITES)
def debian(request, project):
    root = Root(project, debian_root(SUITES[request.param], "amd64", *PACKAGES))
    root.write("/etc/nsswitch.conf", NAME_SOURCES)
    shutil.copytree(ROOT / "examples/leaky-suite", root.changes / "srv/suite")
    root.run("echo alice:x:61001:100::/srv/suite:/bin/sh >>/etc/passwd; chown -R alice /srv/suite")
    return root


@pytest.fixture
def receiver(project):
    """Takes alerts by HTTPS as alerts.test, a name that only its own name server knows."""
    made = project.call("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key",
                        "-out", "cert", "-subj", "/CN=alerts.test",
                        "-addext", "subjectAltName=DNS:alerts.test")
    assert made.returncode == 0, made.stderr

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    def answer_queries():
        while (query := names.recvfrom(512))[0]:
            asked, sender = query
            is_for_ipv4 = asked.endswith(b"\x06alerts\x04test\0\0\1\0\1")
            record = b"\xc0\x0c\0\1\0\1\0\0\0\1\0\4\x7f\0\0\1" if is_for_ipv4 else b""
            header = asked[:2] + b"\x81\x80\0\1\0" + bytes([is_for_ipv4]) + bytes(4)
            names.sendto(header + asked[12:] + record, sender)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(project.path / "cert", project.path / "key")
    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    with server, socket.socket(type=socket.SOCK_DGRAM) as names:
        names.bind((NAME_SERVER, 53))
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.certificate = (project.path / "cert").read_text()
        threads = [threading.Thread(target=answer_queries), threading.Thread(target=server.serve_forever)]
        for thread in threads:
            thread.start()
        yield server
        server.shutdown()
        names.sendto(b"", (NAME_SERVER, 53))
        for thread in threads:
            thread.join()


def send_alert(root, receiver, program):
    root.write("/etc/resolv.conf", f"nameserver {NAME_SERVER}\n")
    root.write("/alerts.yaml", f"alerts: {{webhook: 'https://alerts.test:{receiver.server_port}/'}}")
    return root.call(program, "test-alert", "--config", "/alerts.yaml").stdout


def check_example_suite(report):
    leaks = {finding["kind"] for finding in report["findings"] if finding["severity"] == "leak"}
    assert {"handles", "threads"} <= leaks and report["run"]["test_count"] == 13
    assert report["run"]["user"] == "alice"


@pytest.mark.parametrize("architecture", ["x86_64", "aarch64"])
def test_the_program_is_under_25_mib(architecture):
    assert (release(architecture) / "leakwatch").stat().st_size < 25 * MIB


@pytest.mark.parametrize("architecture", ["x86_64", "aarch64"])
def test_a_release_has_its_checksums_and_notices(architecture):
    folder = release(architecture)
    checked = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=folder, text=True)
    assert sorted(re.findall(r"\.(\w+): OK", checked)) == ["deb", "gz", "rpm"]
    with tarfile.open(folder / f"leakwatch-{architecture}.tar.gz") as tarball:
        notices = tarball.extractfile("leakwatch/share/doc/leakwatch/NOTICES").read().decode()
    for words in ("INRIA", "Daniel Stenberg", "CivetWeb", "LESSER GENERAL PUBLIC", "Apache License"):
        assert words in notices


def test_it_watches_a_suite_in_a_root_that_holds_nothing_else(empty):
    subprocess.check_call(["cc", "-static", WORKLOADS / "memory_ways.c", "-o", empty.changes / "suite"])
    ran = empty.call("/leakwatch", "run", "--no-inject", "--json=/report.json", "--html=/page.html", "/suite")
    assert ran.returncode == 0, ran.stderr
    check_memory_ways(json.loads((empty.changes / "report.json").read_text()), ran.stdout)
    assert "class Timeline" in (empty.changes / "page.html").read_text()
    assert empty.call("/leakwatch", "env", "--folder", "/adapters").returncode == 0
    assert any(empty.changes.glob("adapters/*/jvm/adapter/asm.jar"))


@pytest.mark.parametrize("bundle", ["/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"])
def test_it_trusts_the_certificates_where_a_distribution_keeps_them(empty, receiver, bundle):
    assert "certificate" in send_alert(empty, receiver, "/leakwatch")
    empty.write(bundle, receiver.certificate)
    assert send_alert(empty, receiver, "/leakwatch") == "webhook: delivered\n"


def test_the_tarball_runs_where_it_is_unpacked(debian, dist, receiver):
    shutil.copy(dist / "leakwatch-x86_64.tar.gz", debian.changes)
    debian.run("python3 -m tarfile --extract /leakwatch-x86_64.tar.gz /opt")
    debian.write("/etc/ssl/certs/ca-certificates.crt", receiver.certificate)
    assert send_alert(debian, receiver, "/opt/leakwatch/bin/leakwatch") == "webhook: delivered\n"


# No service manager runs in these roots, so the agent is started as its unit would start it.
MAIN_JOB = """
    grep -x 'ExecStart=/usr/bin/leakwatch agent' /lib/systemd/system/leakwatch.service >&2
    setpriv --regid leakwatch --clear-groups leakwatch agent &
    until [ -S /run/leakwatch/agent.sock ]; do kill -0 $!; sleep 0.2; done 2>/dev/null
    cd /srv/suite
    setpriv --reuid alice --regid users --clear-groups python3 -m pytest -q -p no:cacheprovider >&2
    until leakwatch runs --json | grep -q /srv/suite; do sleep 0.2; done 2>/dev/null
    leakwatch report --format json
    kill $!; wait $!
"""
ENABLED = "/etc/systemd/system/multi-user.target.wants/leakwatch.service"


def test_the_deb_replaces_the_first_release_runs_and_goes(debian, dist):
    shutil.copy(first_release_package(), debian.changes / "first.deb")
    shutil.copy(next(dist.glob("*.deb")), debian.changes / "new.deb")
    released = ROOT / "tests/fixtures/release-0.1"
    shutil.copy(released / "leakwatch.db", debian.changes)
    # The first release needs libraries that only Debian 12 has, so its store comes ready made.
    debian.run("""
        dpkg --install --force-depends /first.deb
        mkdir -p /var/lib/leakwatch; mv /leakwatch.db /var/lib/leakwatch
        echo 'store: {max_age: 36500d}' >>/etc/leakwatch/leakwatch.yaml
        dpkg --install --force-confold /new.deb
        grep 36500d /etc/leakwatch/leakwatch.yaml""")
    check_example_suite(json.loads(debian.run(MAIN_JOB)))
    runs = json.loads(debian.run("LEAKWATCH_STATE_DIR=/var/lib/leakwatch leakwatch runs --json"))
    old_runs = json.loads((released / "runs.json").read_text())
    assert {run["id"] for run in old_runs} < {run["id"] for run in runs}
    debian.run(f"""
        dpkg --remove leakwatch; test ! -e /usr/bin/leakwatch; test -e /var/lib/leakwatch/leakwatch.db
        dpkg --purge leakwatch; test ! -e /var/lib/leakwatch; test ! -e /etc/leakwatch; test ! -L {ENABLED}
        dpkg --install /new.deb; test -L {ENABLED}; leakwatch agent --check""")


def test_the_rpm_installs_runs_and_goes(debian, dist):
    shutil.copy(next(dist.glob("*.rpm")), debian.changes / "new.rpm")
    # Debian's rpm does not know that Debian has /bin/sh.
    debian.run(f"""
        rpm --install --nodeps /new.rpm; test -L {ENABLED}
        echo 'log_level: info' >>/etc/leakwatch/leakwatch.yaml
        rpm --upgrade --replacepkgs --nodeps /new.rpm; test -L {ENABLED}
        grep '^log_level' /etc/leakwatch/leakwatch.yaml""")
    check_example_suite(json.loads(debian.run(MAIN_JOB)))
    debian.run(f"rpm --erase leakwatch; test ! -e /usr/bin/leakwatch; test ! -L {ENABLED}")
