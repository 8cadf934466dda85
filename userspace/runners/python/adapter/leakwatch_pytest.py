"""Marks pytest's tests for leakwatch. Unless asked, nothing here may change a suite's results."""
from copy import copy
from typing import Any, Dict, Generator, List

import pytest

import leakwatch_dropped
from leakwatch_marks import attempt, mark, tell
from leakwatch_memory import NOTABLE_STEP_BYTES
from leakwatch_session import Session, begin_test, confirm, end_test, finish


def finish_with(config: Any) -> None:
    def finish_session() -> None:
        session = vars(config).pop("_leakwatch_session", None)
        finish(session or config, lambda: kept_instances(session))

    config.add_cleanup(finish_session)


def kept_instances(session: Any) -> List[Any]:
    """pytest keeps each test's method, and so all that the test put on `self`."""
    items = getattr(session, "items", [])
    instances = (getattr(vars(item).get("_obj"), "__self__", None) for item in items)
    name = "<%s instance kept by pytest>"
    roots = [(name % type(each).__name__, each) for each in instances if each is not None]
    return roots + [("<pytest's items>", items)]


class FixtureUsers:
    """Tests may fill a wider fixture. When its teardown frees as much as they kept, it was theirs."""

    steps: Dict[Any, Dict[str, int]] = {}  # by the fixture's definition, then by the test

    @classmethod
    def note(cls, item: Any, step: int) -> None:
        for fixture in [each for each in cls.steps if each.cached_result is None]:
            users = cls.steps.pop(fixture)
            if 0.8 * -step <= sum(users.values()) <= 1.2 * -step:
                step = 0
                for name, kept in users.items():
                    tell("freed,memory,bytes=%d" % kept, [name])
        if step >= NOTABLE_STEP_BYTES:
            for definitions in item._fixtureinfo.name2fixturedefs.values():
                if definitions[-1].cached_result is not None:  # it is still set up
                    cls.steps.setdefault(definitions[-1], {})[item.nodeid] = step


class SharedFixtures:
    """A wider fixture's tasks are meant to outlive the test that first asked for it.

    Wrapping every fixture is dear, so this is registered only in a suite that has imported asyncio.
    """

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        tasks = Session.tasks if fixturedef.scope != "function" else None
        if tasks:
            tasks.in_shared_fixture += 1
        yield
        if tasks:
            tasks.in_shared_fixture -= 1


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    # Clean-ups run last to first, so this comes after those of the suite and of other plugins.
    finish_with(early_config)


def pytest_addoption(parser: Any) -> None:
    purpose = "fail a test at its teardown if it left handles open, or went over its leakwatch budget"
    parser.addoption("--leakwatch-fail", action="store_true", help=purpose)
    parser.addini("leakwatch_fail", purpose, type="bool", default=False)


def pytest_configure(config: Any) -> None:
    if config.getoption("leakwatch_fail") or config.getini("leakwatch_fail"):
        from leakwatch_teardown import TeardownGate
        config.pluginmanager.register(TeardownGate())
    if hasattr(config, "workerinput"):  # an xdist worker may not have loaded the initial conftests
        finish_with(config)
    # Stay out of the "plugins:" line of the suite's output.
    listed = getattr(config.pluginmanager, "_plugin_distinfo", [])
    listed[:] = [entry for entry in listed if getattr(entry[0], "__name__", None) != __name__]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, Any, None]:
    name = item.nodeid
    begin_test("pytest", name, item)
    if Session.tasks and not item.config.pluginmanager.has_plugin("leakwatch-fixtures"):
        attempt(item.config.pluginmanager.register, SharedFixtures(), "leakwatch-fixtures")
    attempt(leakwatch_dropped.listen)  # these filters are in force between tests
    try:
        yield
    finally:
        end_test(name, lambda step: FixtureUsers.note(item, step))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_logstart() -> None:
    """By now pytest has set this test's warning filters."""
    attempt(leakwatch_dropped.listen)


def pytest_sessionstart(session: Any) -> None:
    if session.config.pluginmanager.has_plugin("dsession"):  # xdist's controller, which may leak too
        mark("ready")
        Session.is_controller = True


def pytest_runtest_logreport(report: Any) -> None:
    if Session.outcomes and Session.outcomes[-1] != "failed" and report.outcome in ("failed", "skipped"):
        Session.outcomes[-1] = report.outcome


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: Any, exitstatus: int) -> None:
    session.config._leakwatch_session = session
    if exitstatus in (0, 1):  # it was not interrupted
        confirm(lambda all_series: repeat_items(session, all_series))


def fresh_copy(item: Any) -> Any:
    """As a further case of the same test would be: with an instance of its class to itself."""
    again = copy(item)
    again._report_sections = []
    if getattr(item, "cls", None) and hasattr(vars(item).get("_obj"), "__self__"):
        again._obj = None
        vars(again).pop("_instance", None)
    return again


def repeat_items(session: Any, all_series: Any) -> None:
    from _pytest.runner import runtestprotocol

    plugins = session.config.pluginmanager
    for plugin in plugins.get_plugins():
        if type(plugin).__name__ == "WorkerInteractor":  # it would send a subtest's report to xdist
            plugins.unregister(plugin)
    session.shouldfail = session.shouldstop = False
    copies = []
    for series in all_series:
        try:
            while series.wanted:
                copies.append(fresh_copy(series.subject))
                series.begin("pytest")
                reports = runtestprotocol(copies[-1], log=False, nextitem=series.subject.parent)
                has_passed = all(report.passed for report in reports)
                del reports, copies[-1]._report_sections[:]
                series.end(has_passed)
        finally:
            attempt(session._setupstate.teardown_exact, session)
    attempt(session._setupstate.teardown_exact, None)
