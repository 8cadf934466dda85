"""The folder of other people's projects that the benchmark is given, and how commands run in it.

    git/OWNER+NAME    a checkout or git directory of each repository
    recipes.toml      for each project that must be compiled: `build`, `command` and `check`
    node_modules      what the Node projects need; work/NAME/node_modules has one project's own versions
    work/             made here: the trees and their builds, kept between runs
"""
import os
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

# A process namespace as well, so that nothing a leaky suite leaves behind outlives its run.
LOOPBACK_ONLY = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc",
                 "sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]
TIMEOUT_SECONDS = 300


class Unavailable(Exception):
    """A project cannot be run from this folder."""


@dataclass(frozen=True)
class Recipe:
    build: str = ""
    command: str = ""
    check: str = ""


class Checkouts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        recipes = self.folder / "recipes.toml"
        tables = tomllib.loads(recipes.read_text()) if recipes.exists() else {}
        self.recipes = {name: Recipe(**table) for name, table in tables.items()}

    def recipe(self, name: str) -> Recipe:
        return self.recipes.get(name, Recipe())

    def run(self, command: str, tree: Path, under: Sequence[str] = ()) -> subprocess.CompletedProcess[str]:
        """Runs with only loopback, and with no store, agent or temporary file shared with another run.

        NAME=VALUE at the start of the command is set outside `under`, as a user would set it.
        """
        words = shlex.split(command)
        variables = list(takewhile(lambda word: "=" in word, words))
        argv = [*LOOPBACK_ONLY, "env", *variables, *under, *words[len(variables):]]
        with tempfile.TemporaryDirectory() as scratch:
            env = os.environ | {
                "PATH": f"{self.folder}/node_modules/.bin:/usr/bin:{os.environ['PATH']}",
                "TMPDIR": scratch,
                "LEAKWATCH_STATE_DIR": f"{scratch}/state",
                "LEAKWATCH_SOCKET": f"{scratch}/no-agent",
            }
            try:
                return subprocess.run(argv, cwd=tree, env=env, stdin=subprocess.DEVNULL, capture_output=True,
                                      text=True, errors="replace", timeout=TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired as error:
                raise Unavailable(str(error)) from error

    def tree(self, name: str, side: str, repository: str, parts: Sequence[Sequence[str]]) -> Path:
        """Unpacks each of `parts`, a commit and optionally paths, over the one before, and builds once."""
        tree = self.folder / "work" / name / side
        stamp = tree.with_suffix(".built")
        build = self.recipe(name).build
        wanted = repr((repository, parts, build))
        if stamp.exists() and stamp.read_text() == wanted:
            return tree

        stamp.unlink(missing_ok=True)
        shutil.rmtree(tree, ignore_errors=True)
        tree.mkdir(parents=True)
        git = self.folder / "git" / repository.replace("/", "+")
        for part in parts:
            archive = subprocess.run(["git", "-C", git, "archive", *part], capture_output=True)
            if archive.returncode:
                raise Unavailable(archive.stderr.decode(errors="replace").strip())
            subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
        built = self.run(shlex.join(["sh", "-ec", build]), tree)
        if built.returncode:
            raise Unavailable(f"its build failed:\n{(built.stdout + built.stderr)[-2000:]}")
        stamp.write_text(wanted)
        return tree
