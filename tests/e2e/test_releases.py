"""What a release stored still opens, and what it offered still works."""
import json
import re
import shutil

import pytest

from harness import ROOT

RELEASE = ROOT / "tests/fixtures/release-0.1"


def assert_keeps(new, old, path=""):
    """`new` may have more keys."""
    if isinstance(old, dict):
        for key in old:
            assert_keeps(new[key], old[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for index, pair in enumerate(zip(new, old)):
            assert_keeps(*pair, f"{path}[{index}]")
    else:
        assert new == old, path


def released(name):
    return json.loads((RELEASE / name).read_text())


@pytest.mark.parametrize("served", [False, True])
def test_the_first_releases_store_opens_whole(project, served):
    (project.base / "state").mkdir()
    shutil.copy(RELEASE / "leakwatch.db", project.base / "state")
    if served:
        settings = project.write("agent.yaml", "discovery: {enabled: false}\nstore: {max_age: 36500d}")
        project.start_agent("--config", settings)
    for words, name in [(["runs", "--json"], "runs.json"), (["report", "--format", "json"], "report.json"),
                        (["export", "--format", "json"], "incident.json")]:
        assert_keeps(json.loads(project.leakwatch(*words).stdout), released(name))
    assert "test_order[1]" in project.leakwatch("history", "test_order[1]").stdout


def test_a_new_report_has_every_released_key(project):
    old, new = released("report.json"), project.watch_pytest("""
        kept = []
        def test_leaks():
            kept.extend(open(__file__) for _ in range(30))
    """).report
    assert old.keys() <= new.keys() and old["run"].keys() <= new["run"].keys()
    for rows in ("tests", "findings", "processes", "timeline"):
        assert old[rows][0].keys() <= new[rows][0].keys()
    reread = project.leakwatch("report", RELEASE / "report.json", "--format", "json")
    assert_keeps(json.loads(reread.stdout), old)


def test_every_released_command_and_flag_is_there(project):
    for command, *flags in map(str.split, (RELEASE / "flags.txt").read_text().splitlines()):
        offered = project.leakwatch(command, "--help")
        assert offered.returncode == 0
        assert set(flags) <= set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", offered.stdout)), command
