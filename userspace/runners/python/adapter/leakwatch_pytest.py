"""Marks pytest's tests for leakwatch. Unless asked, nothing here may change a suite's results."""
from typing import Any, Generator

import pytest

from leakwatch_marks import Session, begin_test, collect_garbage, end_test, finish, private_bytes


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    # Clean-ups run last to first, so this comes after those of the suite and of other plugins.
    early_config.add_cleanup(finish)


def pytest_addoption(parser: Any) -> None:
    purpose = "fail a test at its teardown if it left handles open, or went over its leakwatch budget"
    parser.addoption("--leakwatch-fail", action="store_true", help=purpose)
    parser.addini("leakwatch_fail", purpose, type="bool", default=False)


def pytest_configure(config: Any) -> None:
    if config.getoption("leakwatch_fail") or config.getini("leakwatch_fail"):
        from leakwatch_teardown import TeardownGate
        config.pluginmanager.register(TeardownGate(private_bytes, collect_garbage))
    if hasattr(config, "workerinput"):  # an xdist worker may not have loaded the initial conftests
        config.add_cleanup(finish)
    # Stay out of the "plugins:" line of the suite's output.
    listed = getattr(config.pluginmanager, "_plugin_distinfo", [])
    listed[:] = [entry for entry in listed if getattr(entry[0], "__name__", None) != __name__]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, Any, None]:
    name = item.nodeid
    begin_test("pytest", name)
    try:
        yield
    finally:
        end_test(name)


def pytest_runtest_logreport(report: Any) -> None:
    if Session.outcomes and Session.outcomes[-1] != "failed" and report.outcome in ("failed", "skipped"):
        Session.outcomes[-1] = report.outcome
