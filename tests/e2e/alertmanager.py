"""Debian's Alertmanager, unpacked and not installed."""
from harness import CACHE

UNPACKED = CACHE / "prometheus/usr"


def start_alertmanager(project, port):
    settings = project.write("alertmanager.yaml", "{route: {receiver: none}, receivers: [{name: none}]}")
    # It reads its templates from a fixed path, so it gets a /usr/share of its own.
    project.start("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /usr/share && exec "$@"',
                  UNPACKED / "share", UNPACKED / "bin/prometheus-alertmanager", f"--config.file={settings}",
                  "--storage.path=alerts", f"--web.listen-address=127.0.0.1:{port}",
                  "--cluster.listen-address=", "--log.level=error")
