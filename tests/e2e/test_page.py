"""The HTML page, in a real browser."""

import hashlib
import re

import made_up
import pytest
from browser import Browser
from made_up import GIB, HOSTILE_NAMES, MIB
from selenium.webdriver import ActionChains, Keys

CULPRIT = "tests/test_retry.py::test_cancel_is_honoured"


@pytest.fixture(scope="module")
def browser():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def show(browser, project):
    """Opens a document as a page. Whatever the test then does, the page must stay quiet and offline."""
    pages = []

    def show(document):
        pages.append(made_up.convert(project, document, "html"))
        browser.open(pages[-1])
        return pages[-1]

    browser.prefer("light")
    yield show
    assert browser.console() == []
    assert [url for url in browser.requests() if url != "data:,"] == [pages[-1].as_uri()]


def seconds_shown(browser):
    clocks = re.findall(r"(\d+):(\d+):([\d.]+)", browser.find("#range").text)
    first, last = (int(h) * 3600 + int(m) * 60 + float(s) for h, m, s in clocks)
    return last - first


def plot_pixels(browser):
    return browser.run(
        "return [...document.querySelectorAll('.plot canvas:first-child')].map(c => c.toDataURL())"
    )


@pytest.mark.long
def test_an_incident_opens_on_its_story_and_hovering_names_the_test(browser, show):
    show(made_up.incident())
    what, who, _ = browser.texts(".story p")
    assert "killed postgres" in what and CULPRIT in who
    assert browser.texts("figcaption strong") == ["Memory", "Swap", "Pressure", "Handles", "Tests"]
    assert browser.texts(".mark") == ["warning △", "critical ▲", "kill ✕"]

    ActionChains(browser.driver).move_to_element(browser.find(".mark.critical")).perform()
    assert CULPRIT in browser.texts("#tip code")[0]
    assert "swap in 10 s" in browser.find("#tip").text


def test_dragging_one_chart_zooms_them_all(browser, show):
    show(made_up.incident())
    opening, before = seconds_shown(browser), plot_pixels(browser)
    plot = browser.find(".plot")
    ActionChains(browser.driver).click_and_hold(plot).move_by_offset(150, 0).move_by_offset(
        150, 0
    ).release().perform()
    assert seconds_shown(browser) == pytest.approx(opening / 4, rel=0.1)
    assert [a != b for a, b in zip(before, plot_pixels(browser))] == [True] * 5

    ActionChains(browser.driver).double_click(plot).perform()
    assert seconds_shown(browser) > 1800


def test_the_keyboard_zooms_and_reads_the_charts(browser, show):
    show(made_up.incident())
    opening = seconds_shown(browser)
    ActionChains(browser.driver).send_keys(Keys.TAB * 4, "++").perform()
    assert seconds_shown(browser) == pytest.approx(opening / 4, rel=0.05)
    ActionChains(browser.driver).send_keys(Keys.RIGHT * 3).perform()
    [spoken] = browser.texts("[aria-live]")
    assert CULPRIT in spoken and re.search(r"Memory [\d.]+ GiB", spoken)


def test_tests_are_searched_sorted_and_shown_on_the_timeline(browser, show):
    report = made_up.report(
        [f"test_a.py::test_{kind}[{i}]" for kind in ("reads", "writes") for i in range(100)]
    )
    report["tests"][150]["kept_bytes"] = 2 * GIB
    report["tests"][160]["handles_left"] = 9
    show(report)
    browser.find("#tests th:last-child button").click()
    assert browser.texts("#tests code")[0] == "test_a.py::test_writes[60]"

    browser.find("#tests input").send_keys("READS [77")
    assert browser.texts("#tests code") == ["test_a.py::test_reads[77]"]
    browser.find("#tests td button").click()
    assert "test_a.py::test_reads[77]" in browser.texts("#tip code")


def test_the_flame_graph_is_as_wide_as_the_bytes(browser, show):
    stacks = [made_up.stack(300 * MIB, "put", "test"), made_up.stack(100 * MIB, "decode", "load", "test")]
    finding = {"kind": "memory", "severity": "leak", "tests": ["t"], "bytes": 400 * MIB, "stacks": stacks}
    show(made_up.report(["t"], findings=[finding]))
    whole = browser.find("#flame").size["width"]
    assert browser.find("#flame [title^=put]").size["width"] == pytest.approx(whole * 0.75, abs=2)
    browser.find("#flame [title^=load]").click()
    assert browser.find("#flame [title^=decode]").size["width"] == whole


def test_the_charts_follow_the_colour_scheme(browser, show):
    show(made_up.incident())
    light = plot_pixels(browser)
    browser.prefer("dark")
    browser.until(lambda: all(a != b for a, b in zip(light, plot_pixels(browser))))


def test_hostile_names_stay_text(browser, show):
    name = " ".join(HOSTILE_NAMES[:2])
    show(made_up.incident(culprit=name, command=name))
    assert name in browser.texts(".story code") and name in browser.texts("#tests code")
    browser.find("#tests td button").click()
    assert f"● {name}" in browser.texts("#tip code")
    assert browser.run("return [window.hacked, document.images.length, document.scripts.length]") == [
        None,
        0,
        3,
    ]


def test_hostile_names_stay_text_in_findings_and_stacks(browser, show):
    name = " ".join(HOSTILE_NAMES[:2])
    finding = {
        "kind": "memory",
        "severity": "leak",
        "tests": HOSTILE_NAMES,
        "what": name,
        "advice": name,
        "stacks": [made_up.stack(MIB, name)],
    }
    show(made_up.report(HOSTILE_NAMES, findings=[finding]))
    assert any(text.startswith(name) for text in browser.texts("#flame button"))
    assert browser.run("return [window.hacked, document.images.length, document.scripts.length]") == [
        None,
        0,
        3,
    ]


@pytest.mark.parametrize("emptied", [["tests"], ["timeline"], ["tests", "timeline", "processes"]])
def test_a_run_with_parts_missing_still_opens(browser, show, emptied):
    show({**made_up.report(["t"]), **{key: [] for key in emptied}})
    assert len(browser.texts(".plot")) == 2 * ("timeline" not in emptied) + ("tests" not in emptied)


@pytest.mark.long
def test_100000_tests_fit_in_10_mb_and_thinning_keeps_the_peak(browser, show):
    digests = [hashlib.sha1(bytes(str(i), "ascii")).hexdigest() for i in range(100_000)]
    names = [
        f"tests/integration/test_part_{i // 200}.py::TestOrders::test_totals[{d}]"
        for i, d in enumerate(digests)
    ]
    report = made_up.report(names, workers=8)
    report["timeline"] = [
        {"seconds": i / 50, "bytes": GIB + i % 7 * MIB, "handles": 5} for i in range(30_000)
    ]
    report["timeline"][12_345].update(bytes=7 * GIB)
    report["timeline"][23_456].update(handles=999)

    assert show(report).stat().st_size < 10_000_000
    assert browser.texts("figcaption .summary") == ["peak 7 GiB", "peak 999", "100,000"]
    browser.find("#tests input").send_keys(digests[76_543][:8])
    assert browser.texts("#tests code") == [names[76_543]]
