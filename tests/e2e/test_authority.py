"""The agent does to a process only what the user who asks could do without it."""
import json
import re
import subprocess
from pathlib import Path

import pytest

from service import Service, as_user

ALICE = as_user(61001)

# As sudo does, it becomes root for good. It ends when its input does.
AS_ROOT = r"""
    #define _GNU_SOURCE
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    int main(int argc, char** argv) {
      if (setresuid(0, 0, 0)) return 1;
      printf("%d\n", getpid()), fflush(stdout);
      if (argc > 1) memset(malloc(80 << 20), 1, 80 << 20);
      for (int c; (c = getchar()) != EOF;) putchar(c), fflush(stdout);
    }"""
WITH_A_ROOT_CHILD = ["sh", "-c", './suite "$@" 2>&-; true', "sh"]


@pytest.fixture
def service(project):
    project.compile_c(AS_ROOT, "-fno-builtin").chmod(0o4755)
    return Service(project, "discovery: {enabled: false}").start()


def start_run(project, service, *words):
    client = project.start(service.program, "run", *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                           stderr=subprocess.PIPE, **ALICE)
    return client, int(client.stdout.readline())


def live_run(service):
    return re.search(r"the live runs are (\w+)", service.call("stacks", "none", **ALICE).stderr)[1]


def check_unharmed(client, pid):
    assert "(stopped)" not in Path(f"/proc/{pid}/status").read_text()
    assert client.communicate("alive\n", timeout=60)[0] == "alive\n"


def test_stacks_and_stop_leave_out_a_process_that_became_root(project, service):
    client, pid = start_run(project, service, "--", *WITH_A_ROOT_CHILD)
    run_id = live_run(service)
    stacks = service.ask("stacks", run_id, "--json", **ALICE)
    (hidden,) = [stack for stack in stacks if stack["pid"] == pid]
    assert hidden["frames"] == [] and "may not trace" in hidden["note"]
    assert any(stack["frames"] for stack in stacks)
    assert any(stack["frames"] for stack in service.ask("stacks", run_id, "--json") if stack["pid"] == pid)

    assert service.call("stop", run_id, **ALICE).returncode == 0
    assert client.wait(60) == 124
    check_unharmed(client, pid)
    assert "Not stopped: 1 process" in json.dumps(service.ask("report", "--format", "json"))


def test_only_root_stops_a_command_that_became_root(project, service):
    client, _ = start_run(project, service, "--", "./suite")
    refused = service.call("stop", live_run(service), **ALICE)
    assert refused.returncode == 125 and "has become another user's" in refused.stderr
    assert service.call("stop", live_run(service)).returncode == 0
    assert client.wait(60) == 124


def test_a_users_own_ceiling_neither_pauses_nor_kills_it(project, service):
    client, pid = start_run(project, service, "--max-memory", "40M", "--", *WITH_A_ROOT_CHILD, "grow")
    assert client.wait(60) == 124
    check_unharmed(client, pid)
