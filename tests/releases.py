"""What the long tests of a release share: its files, and Debian systems to try them on."""
import functools
import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("LEAKWATCH_TEST_CACHE", Path.home() / ".cache/leakwatch-tests"))
FIRST_RELEASE = "0bdc83f"


@functools.cache
def release(architecture):
    """The folder dist/ARCH. It is built first, unless LEAKWATCH_DIST names a dist that is ready."""
    if "LEAKWATCH_DIST" not in os.environ:
        subprocess.run([SOURCE / "deploy/build-release", architecture], check=True)
    return Path(os.environ.get("LEAKWATCH_DIST", SOURCE / "dist")) / architecture


def first_release_package():
    """It is built once, from this repository's history."""
    folder = CACHE / "first-release"
    if not any(folder.glob("*.deb")):
        folder.mkdir(exist_ok=True)
        script = f'git archive --prefix source/ {FIRST_RELEASE} | tar -x -C "$0"'
        subprocess.run(["sh", "-c", script, folder], cwd=SOURCE, check=True)
        subprocess.run([folder / "source/deploy/build-deb", folder], check=True)
    (package,) = folder.glob("*.deb")
    return package


@functools.cache
def debian_root(suite, architecture, *packages):
    subprocess.run([SOURCE / "scripts/fetch-root", suite, architecture, *packages], check=True)
    return CACHE / "roots" / f"{suite}-{architecture}"
