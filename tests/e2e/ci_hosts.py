"""Hosts of one fleet, played by one machine. Each has a local store of its own, as if it were new."""
import itertools
import json

from harness import LEAKWATCH

# Each word of $TESTS is a test. NAME+FILE leaves that file open, and NAME:MIB takes that much for a moment.
SUITE = """
    for test in $TESTS; do
      name=${test%[+:]*}
      leakwatch mark begin "$name"
      case $test in
        *+*) touch "${test#*+}"; exec {fd}<"${test#*+}" ;;
        *:*) perl -e 'vec($taken, (shift() << 20) - 1, 8) = 1; select $_, $_, $_, 0.15' "${test#*:}" ;;
      esac
      leakwatch mark end "$name"
    done
    exit ${STATUS:-0}
"""
OLD_LEAK = "old_a+old.log old_b+old.log old_c+old.log"
NEW_LEAK = "new_a+new.csv new_b+new.csv new_c+new.csv"
PULL_REQUEST = {
    "GITHUB_EVENT_NAME": "pull_request",
    "GITHUB_HEAD_REF": "feature",
    "GITHUB_REF_NAME": "7/merge",
}


class Hosts:
    def __init__(self, project, **variables):
        self.project = project
        self.folder = project.base / "shared"
        project.write("suite.sh", SUITE)
        project.env = {name: value for name, value in project.env.items() if not name.startswith("AWS_")}
        self.variables = {"LEAKWATCH_SHARED_STORE": str(self.folder), **variables}
        self._numbers = itertools.count(1)

    def env(self, host=None, **variables):
        """Of a push to main, with a commit of its own."""
        number = next(self._numbers)
        return {
            **self.project.env,
            "LEAKWATCH_STATE_DIR": str(self.project.base / f"host-{host or number}"),
            "GITHUB_ACTIONS": "true",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_JOB": "unit",
            "GITHUB_RUN_ID": str(number),
            "GITHUB_REF_NAME": "main",
            "GITHUB_SHA": f"c{number}",
            **self.variables,
            **variables,
        }

    def command(self, *flags, mode="basic"):
        return [LEAKWATCH, "run", "--no-github", "--mode", mode, *flags, "--", "bash", "suite.sh"]

    def run(self, tests, *flags, mode="basic", **variables):
        return self.project.call(*self.command(*flags, mode=mode), env=self.env(TESTS=tests, **variables))

    def report(self, name, tests, *flags, **variables):
        done = self.run(tests, "--json", name, *flags, **variables)
        assert (self.project.path / name).exists(), done.stderr
        return json.loads((self.project.path / name).read_text())

    def call(self, *words, **variables):
        return self.project.leakwatch(*words, env=self.env(**variables))

    def ask(self, *words, **variables):
        """From the shared store, on a host that has run nothing."""
        json_flags = ["--format", "json"] if words[0] in ("report", "export") else ["--json"]
        answer = self.call(*words, "--shared", *json_flags, **variables)
        assert answer.returncode == 0, answer.stderr
        return json.loads(answer.stdout)

    def spooled(self, host):
        return sorted(self.project.base.glob(f"host-{host}/spool/*/*_*"))
