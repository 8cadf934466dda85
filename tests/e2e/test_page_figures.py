"""One figure has one value: in the story, the tables and the charts of a page, and in text and Markdown."""

import re
import time

import made_up
import pytest
from made_up import GIB, MIB, convert
from pages import IMPORTS, RETRY, legend, recorded_incident, replayed_run

SIZE = r"[\d.]+ [KMG]?i?B"


def assert_paper_has(project, document, phrases):
    for format_ in ["text", "markdown"]:
        words = re.sub(r"[`\\:]", "", " ".join(convert(project, document, format_).read_text().split()))
        for phrase in phrases:
            assert re.sub(r"[`\\:]", "", phrase) in words, format_


def mib(text):
    number, unit = re.search(SIZE, text)[0].split()
    return float(number) * 1024 ** (["B", "KiB", "MiB", "GiB"].index(unit) - 2)


def run_band(browser, section):
    """The first culprit's comes first."""
    return next(text for label, text in legend(browser, section, "Memory").items() if "run: " in label)


def check_incident(browser, show, project, record):
    """Returns its story."""
    show(record, "#zoom=0,99999")
    story, facts = browser.texts(".story p"), browser.facts("header")
    assert_paper_has(project, record, [*story, f"Peak in use {facts['Peak in use']}"])
    assert legend(browser, "#timeline", "Memory")[""] == f"peak {facts['Peak in use']}"

    taken = browser.rows("#culprits")[0]["Blamed for"]
    assert f"had taken {taken}" in story[1] or mib(taken) < 1 and "taken" not in story[1]
    band = run_band(browser, "#timeline")
    (held,) = [row["Memory"] for row in browser.rows("#holders") if row["Kind"] == "run"][:1]
    assert mib(taken) <= mib(held) <= mib(band)

    kills = [time.strftime("%H:%M:%S", time.gmtime(v["killed_at"])) for v in record["incident"]["victims"]]
    assert all(kill in story[0] for kill in kills) and len(browser.texts(".mark.kill")) == len(kills)
    assert [row["Killed"] for row in browser.rows("#victims")] == kills
    assert all(mib(row["Held"]) >= mib(taken) for row in browser.rows("#victims") if row["Test"] == RETRY)

    browser.click(".story a")
    assert browser.facts("#test")["Rise"] == taken
    assert browser.rows("[data-part=culprits]")[0]["Blamed for"] == taken
    assert mib(taken) <= mib(legend(browser, "#test", "Memory")[""]) <= mib(band)
    return story


@pytest.mark.parametrize("kind", ["pressure", "guard", "oom_kill", "host_down"])
def test_a_real_incident_agrees_with_itself(browser, show, project, kind):
    record = recorded_incident(kind)
    assert record["incident"]["kind"] == kind
    story = check_incident(browser, show, project, record)
    assert browser.address()["test"] == ("waits" if kind == "guard" else RETRY)
    assert "not over" not in story[2]
    assert len(browser.texts("#timeline .mark.over")) == ("it was over" in story[2])
    assert ("it was over" in story[2]) == (kind in ["pressure", "oom_kill"])


def test_an_older_incident_whose_samples_missed_its_worst_agrees_too(browser, show, project):
    record = made_up.incident()
    incident, (test,) = record["incident"], [test for test in record["tests"] if test["name"] == RETRY]
    second_kill = incident["victims"][0]["killed_at"] + 4
    test["peak_bytes"], incident["culprits"][0]["bytes"] = 7400 * MIB, 7600 * MIB
    incident["victims"].append({**incident["trigger"], "bytes": 7500 * MIB, "killed_at": second_kill})
    incident["ended_at"] = None
    record["timeline"] = [point for point in record["timeline"] if not -9 < point["time"] - second_kill < 1]

    story = check_incident(browser, show, project, record)
    assert "taken 7.23 GiB" in story[1] and run_band(browser, "#timeline") == "peak 7.32 GiB"
    assert story[2].endswith("it was over after 63 s.")


def check_run(browser, show, project, report, name):
    show(report)
    story, facts = browser.texts(".story p"), browser.facts("header")
    assert_paper_has(project, report, [*story, f"Peak handles {facts['Peak handles']}"])
    peak, rise = re.search(f"peaked at ({SIZE}), and the largest rise was ({SIZE})", story[-1]).groups()
    assert legend(browser, "#timeline", "Memory")[""] == f"peak {peak}"
    assert legend(browser, "#timeline", "Handles")[""] == f"peak {facts['Peak handles']}"
    assert max(browser.rows("#tests"), key=lambda row: mib(row["Rise"]))["Rise"] == rise

    browser.click(".story p:last-child a")
    assert browser.address()["test"] == name
    assert legend(browser, "#test", "Memory")[""] == f"rise {rise}" and browser.facts("#test")["Rise"] == rise


def test_a_run_that_leaks_agrees_with_itself(browser, show, project, shop_report):
    check_run(browser, show, project, shop_report, IMPORTS)
    assert browser.facts("#test")["Handles left"] == "12"


@pytest.mark.parametrize(
    "scene, verdict, name", [("oom-kill", "died", "test_reconnect"), ("ceiling", "stopped", "holder")]
)
def test_a_run_that_came_to_grief_agrees_with_itself(browser, show, project, scene, verdict, name):
    report = replayed_run(project, scene)
    check_run(browser, show, project, report, name)
    assert browser.texts("h1 .badge") == [verdict] and browser.texts("#timeline .mark.kill")
    assert browser.texts("[data-part=its-findings] .badge")[0] == "fatal"
    (process,) = report["processes"]
    assert process["peak_handles"] == report["run"]["peak_handles"]


def test_a_real_containers_peak_agrees_with_its_tests(browser, show, project):
    report = replayed_run(project, "containers-started")
    show(report, "#test=heavy")
    peak = browser.facts("#test")["Containers' peak"]
    assert mib(peak) >= 100 and [row["Peak"] for row in browser.rows("[data-part=containers]")] == [peak]
    assert legend(browser, "#test", "Containers")[""] == f"peak {peak}"
    assert legend(browser, "#timeline", "Containers")["heavy"] == f"peak {peak}"


def test_the_script_spells_sizes_as_the_text_does(browser, show, project):
    sizes = [MIB, 5 * MIB // 4, 21 * MIB // 2, 23 * MIB // 2, GIB - 1, GIB, 9 * GIB // 8, 41 * GIB // 4]
    report = made_up.report([f"test_{size}" for size in sizes])
    for test, size in zip(report["tests"], sizes):
        test["peak_bytes"] = size
    show(report)
    text = convert(project, report, "text").read_text()
    on_paper = {name: rise for rise, name in re.findall(rf"^ +({SIZE}) .* (test_\d+)$", text, re.MULTILINE)}
    assert {row["Test"]: row["Rise"] for row in browser.rows("#tests")} == on_paper
