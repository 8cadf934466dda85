"""Each format, read by the kind of program that it is meant for."""

import itertools
import json
import subprocess
from xml.etree import ElementTree

import jsonschema
import made_up
import pytest
from harness import wait_until
from made_up import HOSTILE_NAMES, MIB, convert
from schemas import check_schema

SUITE = [f"tests/test_db.py::test_{i}" for i in range(6)]


def finding(tests, severity="leak", **fields):
    return {
        "kind": "handles",
        "severity": severity,
        "tests": tests,
        "count": 3,
        "what": "file a.db",
        **fields,
    }


def hostile_documents():
    for name in HOSTILE_NAMES:
        stacks = [made_up.stack(MIB, name)]
        yield made_up.report([name], findings=[finding([name], what=name, advice=name, stacks=stacks)])
        yield made_up.incident(culprit=name, command=name)


def as_github_shows(path):
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
    html = subprocess.check_output(["cmark-gfm", "--unsafe", *extensions, path], text=True)
    return ElementTree.fromstring(f"<body>{html}</body>".replace("\uffff", ""))


def junit_cases(path):
    [suite] = ElementTree.parse(path).getroot()
    cases = {case.get("name"): case for case in suite.iter("testcase")}
    assert len(cases) == int(suite.get("tests"))
    assert len(suite.findall("*/failure")) == int(suite.get("failures"))
    return cases


def test_names_add_no_markup_to_markdown(project):
    ours = set("body h2 h3 h4 p ul li code pre details summary table thead tbody tr th td".split())
    for document in hostile_documents():
        page = as_github_shows(convert(project, document, "markdown"))
        assert {node.tag for node in page.iter()} <= ours


@pytest.mark.parametrize("name", HOSTILE_NAMES[:3])
def test_a_name_arrives_whole_in_a_markdown_table(project, name):
    page = as_github_shows(convert(project, made_up.incident(culprit=name), "markdown"))
    assert page.find("table/tbody/tr/td[3]/code").text == name


def test_names_add_no_escape_or_log_command_to_text(project):
    for document in hostile_documents():
        text = convert(project, document, "text").read_bytes().decode()
        assert not any(part in text for part in ["\x1b", "\r", "\u202e", "##["])
        assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_junit_fails_the_guilty_test_and_no_other(project):
    findings = [
        finding(SUITE[:2]),
        finding(SUITE[2:3], "suspect"),
        finding(SUITE[3:5], one_of=True, what="pipe"),
    ]
    cases = junit_cases(convert(project, made_up.report(SUITE + SUITE[:1], findings=findings), "junit"))
    assert [name for name, case in cases.items() if case.find("failure") is not None] == [
        *SUITE[:2],
        "handles: pipe",
    ]
    guilty = cases[SUITE[0]]
    assert (guilty.get("classname"), guilty.get("file")) == ("leakwatch.tests.test_db", "tests/test_db.py")
    assert "a.db" in guilty.find("failure").get("message") and "a.db" in guilty.find("failure").text
    assert "suspect" in cases[SUITE[2]].find("system-out").text


def test_junit_of_an_empty_run_is_no_pass(project):
    [case] = junit_cases(convert(project, made_up.report([]), "junit")).values()
    assert case.find("error").get("message") == "no test was seen"


def test_junit_is_well_formed_whatever_the_names(project):
    report = made_up.report(HOSTILE_NAMES, findings=[finding(HOSTILE_NAMES, what=HOSTILE_NAMES[3])])
    assert set(HOSTILE_NAMES[:3]) <= set(junit_cases(convert(project, report, "junit")))


def test_junit_stays_within_gitlabs_limit_and_keeps_its_failures(project):
    names = [f"t.py::test[{i}{'<' * 990}]" for i in range(8000)]
    path = convert(project, made_up.report(names, findings=[finding(names[-1:])]), "junit")
    assert path.stat().st_size < 30_000_000
    assert junit_cases(path)[names[-1]].find("failure") is not None


def test_perfetto_has_every_test_and_none_that_overlap_on_a_thread(project):
    incident = made_up.incident(culprit=HOSTILE_NAMES[3])
    for test in incident["tests"]:
        test["pid"] = 1  # as if they were threads of one process
    events = json.loads(convert(project, incident, "perfetto").read_text())["traceEvents"]
    slices = sorted((e["tid"], e["ts"], e["ts"] + e["dur"], e["name"]) for e in events if e["ph"] == "X")
    assert sorted(name for *_, name in slices) == sorted(test["name"] for test in incident["tests"])
    assert all(a[2] <= b[1] for a, b in itertools.pairwise(slices) if a[0] == b[0])
    assert [e["cat"] for e in events if e["ph"] == "i"] == ["warning", "critical", "kill", "over"]
    swap = [e["args"]["bytes"] for e in events if e["ph"] == "C" and e["name"] == "Swap"]
    assert max(swap) == max(point["swap_used_bytes"] for point in incident["timeline"])


def test_pprof_reads_the_profile_and_its_total_is_the_findings(project):
    stacks = [made_up.stack(300 * MIB, "put", "warm"), made_up.stack(100 * MIB, "decode", "warm")]
    kept = {
        "kind": "memory",
        "severity": "leak",
        "tests": ["t"],
        "bytes": 450 * MIB,
        "what": "heap",
        "stacks": stacks,
    }
    profile = convert(project, made_up.report(["t"], findings=[kept]), "pprof")
    top = subprocess.check_output(["go", "tool", "pprof", "-top", "-unit=MB", profile], text=True)
    rows = [line.split(maxsplit=5) for line in top.split("cum%\n")[1].splitlines()]
    assert {row[5]: row[3] for row in rows} == {
        "put": "300MB",
        "decode": "100MB",
        "warm": "400MB",
        "[no stack] heap": "50MB",
    }


TWO_LEAKS = """
    import os
    KEPT = []

    def decode(mib):
        return b"x" * (mib << 20)

    def remember(thing):
        if "LEAK" in os.environ:
            KEPT.append(thing)

    def connect():
        return open("/dev/zero")

    def test_scratch():
        decode(200)

    def test_warms():
        remember(decode(150))

    def test_connects():
        for _ in range(30):
            remember(connect())
"""


def pprof_top(profile, *options):
    """The flat and the cumulative figure of each row."""
    command = ["go", "tool", "pprof", "-top", "-nodefraction=0", *options, profile]
    top = subprocess.check_output(command, text=True)
    rows = [line.split(maxsplit=5) for line in top.split("cum%\n")[1].splitlines()]
    return {row[5]: (int(row[0].rstrip("B")), int(row[3].rstrip("B"))) for row in rows}


@pytest.mark.long
def test_pprof_finds_the_code_that_leaked_in_a_real_run(project):
    def export():
        assert project.leakwatch("report", "-o", "kept.pb.gz").returncode == 0
        return project.path / "kept.pb.gz"

    assert project.watch_pytest(TWO_LEAKS).verdict == "clean"
    assert pprof_top(export(), "-unit=B") == {}

    run = project.watch_pytest(TWO_LEAKS, env=dict(project.env, LEAK="1"))
    profile = export()
    memory = pprof_top(profile, "-unit=B")
    assert 145 * MIB < memory["decode"][0] == memory["test_warms"][1] < 155 * MIB
    assert "test_scratch" not in memory
    total = sum(finding["bytes"] for finding in run.findings("memory"))
    assert sum(flat for flat, _ in memory.values()) == pytest.approx(total, abs=2 * MIB)

    handles = pprof_top(profile, "-sample_index=handles_left", "-lines", "-tagfocus=test=test_connects")
    assert handles[f"connect {project.path}/test_suite.py:12"] == (30, 30)
    assert pprof_top(profile, "-sample_index=handles_left", "-tagfocus=test=test_warms") == {}


def test_a_real_incident_and_its_run_fit_their_schemas(project):
    project.start_agent()
    runaway = """
        import time

        def test_grows():
            held = []
            for _ in range(60):
                held.append(b"x" * (5 << 20))
                time.sleep(0.02)
            time.sleep(30)
    """
    run = project.watch_pytest(runaway, flags=["--max-memory", "200M"])
    assert run.verdict == "stopped" and run.findings("ceiling", "fatal")[0]["stacks"]
    check_schema("report", run.report)

    exported = json.loads(wait_until(lambda: project.leakwatch("export", "--format", "json").stdout))
    assert exported["incident"]["kind"] == "guard" and exported["timeline"]
    check_schema("incident", exported)
    assert "test_grows" in project.leakwatch("export").stdout


def test_the_schemas_refuse_what_is_not_published():
    report = made_up.report(["t"])
    check_schema("report", report)
    for wrong in [{"verdict": "fine"}, {"unpublished": 1}]:
        with pytest.raises(jsonschema.ValidationError):
            check_schema("report", {**report, "run": {**report["run"], **wrong}})
