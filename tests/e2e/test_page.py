"""Finding one's way through the pages, in a real browser."""

import re

import made_up
import pytest
from made_up import GIB, HOSTILE_NAMES, MIB
from pages import COMMIT, IMPORTS, RETRY, legend, point_at, recorded_incident, watch_history, width_shown
from selenium.webdriver import Keys

SHIFT = 8  # as the browser's protocol spells that modifier


def plot_pixels(browser):
    return browser.run("return [...document.querySelectorAll('#timeline .plot')].map(c => c.toDataURL())")


def named(report, name):
    (test,) = [test for test in report["tests"] if test["name"] == name]
    return test


def test_a_finding_leads_to_its_test_and_back(browser, show, shop_report):
    show(shop_report)
    assert not browser.find("#test").is_displayed()
    browser.click(f"#findings a[href$='{IMPORTS}']")
    assert browser.address() == {"test": IMPORTS} and browser.texts("#test h2 code") == [IMPORTS]
    assert browser.run("return document.activeElement.id") == "test"
    assert browser.texts("#tests [aria-current] code") == [IMPORTS]

    left = browser.rows("[data-part=what-it-left]")
    assert left[0]["What"] == "thread poller" and left[1]["What"].startswith("tcp client 127.0.0.1:")
    assert "shop._cache" in browser.texts("[data-part=its-findings]")[0]
    assert [row["Command"] for row in browser.rows("[data-part=processes-that-it-started]")] == ["sleep 0.1"]

    test = named(shop_report, IMPORTS)
    ends = test["start_seconds"], test["start_seconds"] + test["seconds"]
    beside = [
        other["name"]
        for other in shop_report["tests"]
        if other is not test and ends[0] - other["seconds"] <= other["start_seconds"] <= ends[1]
    ]
    shown = browser.texts("[data-part=what-ran-beside-it] td code")
    assert set(shown) <= set(beside) and len(shown) == min(8, len(beside))

    browser.click("#test article a.number")
    assert "shop._cache" in browser.texts("#findings article.current")[0]
    browser.driver.back()
    browser.driver.back()
    browser.until(lambda: not browser.find("#test").is_displayed())


def test_what_a_test_left_is_marked_where_it_took_it(browser, show, shop_report):
    test = named(shop_report, IMPORTS)
    taken = [row for row in shop_report["leftovers"] if shop_report["tests"][row["test"]] is test]
    moments = [row["first_seconds"] - test["start_seconds"] for row in taken]
    assert len(moments) == 13 and 0.15 <= moments[0] and moments[-1] < test["seconds"] - 0.1
    assert all(later - earlier >= 0.14 for earlier, later in zip(moments[1::2], moments[3::2]))

    show(shop_report, f"#test={IMPORTS}")
    left, y = browser.point_in("#test figure:nth-child(2) .plot", 0)
    scale = (browser.find("#test .plot").rect["width"] - 76) / test["seconds"]
    marks = browser.run("return [...document.querySelectorAll('#test .mark')].map((m) => m.offsetLeft)")
    assert marks[0] == pytest.approx(76 + moments[0] * scale, abs=2)
    browser.mouse(left + 76 + moments[6] * scale + 3, y, "move")
    assert "left: tcp client" in browser.find("#test .tip").text
    assert int(legend(browser, "#test", "Handles")[""]) >= 6


def test_a_lane_leads_to_its_test_which_is_marked_on_the_chart(browser, show, shop_report):
    test = named(shop_report, IMPORTS)
    began = test["start_seconds"]
    show(shop_report, f"#zoom={began - 0.1:.6f},{began + test['seconds']:.6f}")
    first = min(shop_report["tests"], key=lambda each: each["start_seconds"])
    down = (11 if first["pid"] == test["pid"] else 33) / 66
    browser.mouse(*point_at(browser, began + 0.3, ".lanes .plot", down), "move", "press", "release")
    assert browser.address()["test"] == IMPORTS
    start, _ = point_at(browser, began)
    assert browser.point_in("#timeline .chosen", 0)[0] == pytest.approx(start, abs=2)
    browser.press(Keys.ESCAPE)
    assert "test" not in browser.address() and not browser.find("#timeline .chosen").is_displayed()


def test_lines_link_to_the_repository_at_its_commit(browser, show, shop_report):
    show(shop_report)
    blob = f"https://github.com/acme/shop/blob/{COMMIT}/"
    for part in [".story", "#findings article > p", "#findings pre"]:
        assert browser.find(f"{part} a[href^='{blob}shop.py#L']")
    links = "return [...document.querySelectorAll('a[href*=blob]')].map((a) => [a.href, a.text])"
    for url, text in browser.run(links):
        path, line = url.removeprefix(blob).split("#L")
        assert f"{path}:{line}" in text and re.match("shop.py|tests/", path)


def test_the_address_holds_the_view_and_back_retraces_it(browser, show):
    names = [f"test_a.py::test_{kind}[{i}]" for kind in ("reads", "writes") for i in range(100)]
    report = made_up.report(names)
    report["tests"][150]["kept_bytes"] = 2 * GIB
    report["tests"][177]["handles_left"] = 9
    page = show(report)

    def view():
        return browser.texts("#tests td code"), width_shown(browser), browser.texts("#test h2 code")

    views = [view()]
    for step in [
        lambda: browser.click("#tests th:last-child button"),
        lambda: browser.find("#tests input").send_keys("77] TEST"),
        lambda: browser.click("[aria-label='Zoom in']"),
        lambda: browser.click("#tests td a"),
    ]:
        step()
        views.append(view())
    assert views[-1] == ([names[177], names[77]], pytest.approx(views[0][1] / 2, rel=0.05), [names[177]])
    fragment = browser.run("return location.hash")
    for earlier in reversed(views[:-1]):
        browser.driver.back()
        browser.until(lambda: view() == earlier)
    browser.driver.forward()
    browser.until(lambda: view() == views[1])

    show(page, fragment)
    assert view() == views[-1]
    show(page, "#test=gone&zoom=x,9e99&tests.sort=none&finding=7&frame=-1&section=%zz")
    assert "no such test" in browser.find("#test").text and view()[:2] == views[0][:2]


def test_each_attempt_of_a_test_has_an_address(browser, show):
    report = made_up.report(["flaky", "other", "flaky"], workers=1)
    report["tests"][2]["peak_bytes"] = 77 * MIB
    show(report, "#test=flaky")
    browser.click("[data-part=its-other-attempts] td a")
    assert browser.address() == {"test": "flaky", "test.nth": "2"}
    assert browser.facts("#test")["Rise"] == "77 MiB"


def test_the_mouse_zooms_every_chart_and_the_keys_work_after_it(browser, show):
    show(made_up.incident())
    opening, before = width_shown(browser), plot_pixels(browser)
    x, y = browser.point_in(".plot")
    quarter = (browser.find(".plot").rect["width"] - 76) / 4
    browser.drag((x, y), (x + quarter, y))
    assert width_shown(browser) == pytest.approx(opening / 4, rel=0.05)
    assert [a != b for a, b in zip(before, plot_pixels(browser))] == [True] * 5

    start = float(browser.address()["zoom"].split(",")[0])
    browser.drag((x, y), (x - quarter, y), modifiers=SHIFT)
    assert float(browser.address()["zoom"].split(",")[0]) - start == pytest.approx(opening / 16, rel=0.05)

    browser.press("+", Keys.RIGHT * 3)
    assert width_shown(browser) == pytest.approx(opening / 8, rel=0.05)
    [spoken] = browser.texts("[aria-live]")
    assert RETRY in spoken and re.search(r"Memory [\d.]+ GiB", spoken)
    browser.click("[aria-label='Zoom out']")
    browser.press("0")
    assert width_shown(browser) > 1800


def test_the_keyboard_alone_opens_a_test(browser, show):
    show(made_up.incident(), "#section=timeline")
    browser.press(Keys.TAB * 4, Keys.RIGHT * 10, Keys.ENTER)
    assert browser.address()["test"] == RETRY


def test_hovering_reads_the_sample_under_the_pointer(browser, show):
    incident = made_up.incident()
    incident["timeline"][100]["swap_used_bytes"] = 333 * MIB
    show(incident, "#zoom=95,105")
    for seconds, reading in [(99.4, "0 B"), (99.7, "333 MiB"), (100.3, "333 MiB"), (100.6, "0 B")]:
        browser.mouse(*point_at(browser, seconds), "move")
        assert legend(browser, "#timeline", "Swap")[""] == reading


def test_a_phone_needs_no_sideways_scrolling_and_works_by_touch(browser, show, shop_report):
    browser.resize(390, 800, touch=True)
    for document, test in [(shop_report, IMPORTS), (recorded_incident("oom_kill"), RETRY)]:
        show(document, f"#test={test}")
        widths = "return [...document.querySelectorAll('html, .scroller')].map((n) => n.scrollWidth)"
        assert max(browser.run(widths)) <= 390

    show(made_up.incident(), "#zoom=1700,1830")
    x, y = browser.point_in(".plot", 0.6)
    browser.touch([(x - 30, y)], [(x - 10, y)], [(x + 10, y)])
    browser.until(lambda: RETRY in browser.find(".tip").text)
    browser.touch(*([(x - gap, y), (x + gap, y)] for gap in (30, 45, 60)))
    browser.until(lambda: width_shown(browser) == pytest.approx(65, abs=3))
    browser.touch([point_at(browser, 1770, ".lanes .plot", (20 + 22 + 11) / 150)])
    browser.until(lambda: browser.address().get("test"))
    assert browser.address()["test"] in browser.texts("#tests td code") + browser.texts("#test h2 code")


def test_the_flame_graph_opens_on_the_users_code_as_one_tab_stop(browser, show, shop_report):
    show(shop_report)
    frames = [text.split()[0] for text in browser.texts("#flame button")]
    assert frames[:5] == ["all", IMPORTS, "test_imports_catalogue", "remember", "render_thumbnail"]
    assert "pytest" not in browser.texts("#flame")[0]
    assert len(browser.texts("#flame [tabindex='0']")) == 1

    browser.click("#flame button")
    browser.press(Keys.DOWN * 3, Keys.ENTER)
    assert browser.texts("#flame > div > button")[0].startswith("remember")
    assert browser.find("#taken .detail a[rel]").get_attribute("href").endswith("shop.py#L9")
    browser.click("#taken .bar button")
    assert "pytest_pyfunc_call" in browser.texts("#flame")[0] and browser.address()["frames"] == "all"


def test_the_flame_graph_is_as_wide_as_the_bytes(browser, show):
    stacks = [made_up.stack(300 * MIB, "put", "test"), made_up.stack(100 * MIB, "decode", "load", "test")]
    finding = {"kind": "memory", "severity": "leak", "tests": ["t"], "bytes": 400 * MIB, "stacks": stacks}
    show(made_up.report(["t"], findings=[finding]))
    whole = browser.find("#flame").size["width"]
    assert browser.find("#flame [title^=put]").size["width"] == pytest.approx(whole * 0.75, abs=2)
    browser.click("#flame [title^=load]")
    assert browser.find("#flame [title^=decode]").size["width"] == whole


def test_a_run_with_200_findings_is_searched_and_each_has_an_address(browser, show, project):
    project.write("suite.py", """
        import itertools, os
        kept = []
        nouns = "cart order user price stock mail image token audit queue table index cache lock note".split()
        for word in list(map("_".join, itertools.product(nouns, repeat=2)))[:200]:
            os.access(f"/dev/null/leakwatch/1/begin/test_{word}", 0)
            source = "kept += [open(f'{word}.log', 'w') for _ in range(4)]"
            kept.append(compile(source, os.path.abspath(f"{word}.py"), "exec"))
            exec(kept[-1])
            os.access(f"/dev/null/leakwatch/1/end/test_{word}", 0)
    """)
    project.write(".leakwatch.yaml", "thresholds: {count: 4}")
    run = project.watch("python3", "suite.py")
    assert len(run.findings("handles")) == 200
    show(run.report, "#finding=200")
    assert browser.find("#finding-200").is_displayed()
    browser.find("#findings input").send_keys("test_mail_lock")
    browser.click("#findings article:not([hidden]) li a")
    assert browser.facts("#test")["Handles left"] == "4" and len(browser.texts("#test article")) == 1
    assert "mail_lock.log" in browser.texts("#test article h3")[0]


def test_containers_files_shards_and_blind_spots_have_their_place(browser, show):
    report = made_up.report(["starts", "beside", "elsewhere"], workers=3)
    for test in report["tests"]:
        test.update(start_seconds=0.1, seconds=0.5)
    report["tests"][0]["container_peak_bytes"] = 200 * MIB
    samples = [{"seconds": 0.3, "bytes": 50 * MIB}, {"seconds": 0.5, "bytes": 200 * MIB}]
    database = {"name": "orders-db", "image": "postgres:16", "peak_bytes": 200 * MIB, "timeline": samples}
    report["containers"] = [{**database, "test": "starts", "start_seconds": 0.2, "seconds": 0.5}]
    report["files"] = [{"path": "/tmp/dump", "test": "starts", "count": 1, "bytes": 9 * MIB}]
    report["findings"] = [
        {"kind": "ports", "severity": "leak", "what": "port 80", "tests": ["starts"], "victims": ["beside"]}
    ]
    shards = [{"host": "a", "test_count": 2}, {"host": "b", "first_test": 2, "test_count": 1}]
    report["run"].update(shards=shards, unchecked=["Tasks were not looked for."])
    show(report, "#test=starts")

    assert {"What was not seen", "Shards", "Containers", "Files"} <= set(browser.texts("nav a"))
    assert browser.facts("#test")["Shard"] == "1 on a"
    assert browser.facts("#test")["Containers' peak"] == "200 MiB"
    for section in ["#test", "#timeline"]:
        assert legend(browser, section, "Containers")[""] == "peak 200 MiB"
    left = [row["What"] for row in browser.rows("[data-part=what-it-left]")]
    assert left == ["container orders-db", "file /tmp/dump"]
    assert browser.rows("[data-part=containers]")[0]["Ending"] == "left running"
    assert browser.texts("[data-part=what-ran-beside-it] td code") == ["beside"]
    browser.click("[data-part=what-ran-beside-it] td a")
    assert "port 80" in browser.texts("[data-part=what-harmed-it]")[0]


def test_a_history_and_a_comparison_lead_to_what_changed(browser, show, project):
    reports = watch_history(project, [2, 2, 60, 60])
    project.leakwatch("history", "saves", "--format", "html", "-o", "history", check=True)
    show((project.path / "history").rename(project.path / "history.html"), "#zoom=0,4")
    assert legend(browser, "#timeline", "Handles left")[""] == "highest 30"
    assert browser.texts(".mark") == ["change ◆"]
    browser.mouse(*point_at(browser, 2.5), "move", "press", "release")
    run = reports[2]["run"]
    assert browser.address()["run"] == run["id"] and run["id"] in browser.texts("#runs [aria-current]")[0]
    assert browser.find("#timeline .detail a").get_attribute("href").endswith(run["job"]["commit"])

    project.leakwatch("compare", reports[0]["run"]["id"], run["id"], "-o", "compare.html", check=True)
    show(project.path / "compare.html")
    peaks = legend(browser, "#timeline", "Memory")
    before, after = browser.facts("header")["Peak memory"].split(" → ")
    assert (peaks["before"], peaks["after"]) == (f"peak {before}", f"peak {after}")
    browser.click("#moved td a")
    assert browser.facts("#test")["Handles left"] == "30"
    assert browser.rows("[data-part=tests-that-moved-most]")[0]["Handles left"] == "1 → 30"


def test_the_charts_follow_the_colour_scheme(browser, show):
    show(made_up.incident())
    light = plot_pixels(browser)
    browser.prefer("dark")
    browser.until(lambda: all(a != b for a, b in zip(light, plot_pixels(browser))))


def test_hostile_names_stay_text_and_still_lead_to_their_tests(browser, show):
    name = " ".join(HOSTILE_NAMES[:3]) + " &zoom=1,2#\x1e\x1f"
    stacks = [made_up.stack(MIB, name)]
    finding = {"kind": "memory", "severity": "leak", "tests": [name], "what": name, "stacks": stacks}
    report = made_up.report([name], findings=[{**finding, "advice": name}])
    job = {"system": "github", "url": "javascript:alert(1)/actions/runs/1", "name": name, "commit": COMMIT}
    report["run"]["job"] = job
    for document in [report, made_up.incident(culprit=name, command=name)]:
        show(document)
        browser.click(".story a")
        assert browser.texts("#test h2 code") == [name[:-2] + r"\x1e\x1f"] and "zoom" not in browser.address()
        added = browser.run("return [window.hacked, document.images.length, document.scripts.length]")
        assert added == [None, 0, 2]
        assert browser.texts("a[href]:not([href^='#'])") == []


@pytest.mark.parametrize("emptied", [["tests"], ["timeline"], ["tests", "timeline", "processes"]])
def test_a_run_with_parts_missing_still_opens(browser, show, emptied):
    show({**made_up.report(["t"]), **{key: [] for key in emptied}}, "#test=t")
    assert len(browser.texts("#timeline .plot")) == 2 * ("timeline" not in emptied) + ("tests" not in emptied)


@pytest.mark.long
def test_100000_tests_fit_in_10_mb_and_thinning_keeps_the_peak(browser, show):
    report = made_up.huge_report()
    report["timeline"] = [
        {"seconds": i / 50, "bytes": GIB + i % 7 * MIB, "handles": 5} for i in range(30_000)
    ]
    report["timeline"][12_345].update(bytes=7 * GIB)
    report["timeline"][23_456].update(handles=999)
    name = report["tests"][76_543]["name"]

    assert show(report).stat().st_size < 10_000_000
    assert browser.texts("figcaption .summary") == ["peak 7.00 GiB", "peak 999", "100,000"]
    browser.find("#tests input").send_keys(name[-20:])
    browser.click("#tests td a")
    assert browser.texts("#tests td code") == browser.texts("#test h2 code") == [name]
