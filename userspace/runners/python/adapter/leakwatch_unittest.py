"""Marks unittest's tests for leakwatch. It hooks the result, so that no traceback gains a frame."""
from copy import copy
from threading import current_thread, main_thread
from typing import Any, Callable, Dict, Tuple

import leakwatch_dropped
from leakwatch_marks import mark
from leakwatch_session import CONFIRM_SECONDS, Session, begin_test, confirm, end_test, finish

# By the test's identity: its name, and how many failures and skips there were as it began.
running: Dict[int, Tuple[str, int, int]] = {}


def tally(result: Any) -> Tuple[int, int]:
    return len(result.failures) + len(result.errors), len(result.skipped)


def start_test(result: Any, test: Any) -> None:
    if current_thread() is main_thread() and id(test) not in running and not Session.is_repeating:
        name = test.id()
        running[id(test)] = (name, *tally(result))
        begin_test("unittest", name, copy(test) if CONFIRM_SECONDS else None)
        leakwatch_dropped.listen()


def stop_test(result: Any, test: Any) -> None:
    name, failures, skips = running.pop(id(test))
    now = tally(result)
    Session.outcomes[-1] = "failed" if now[0] > failures else "skipped" if now[1] > skips else "passed"
    end_test(name)


def repeat_cases(all_series: Any) -> None:
    """A suite of copies sets up the class and the module, as the runner did."""
    from unittest import TestResult, TestSuite

    class Marker(TestResult):
        def startTest(self, test: Any) -> None:
            self.problems = len(self.failures) + len(self.errors) + len(self.skipped)
            series.begin("unittest")

        def stopTest(self, test: Any) -> None:
            series.end(len(self.failures) + len(self.errors) + len(self.skipped) == self.problems)
            self.shouldStop = not series.wanted

    for series in all_series:
        TestSuite(copy(series.subject) for each in range(series.wanted)).run(Marker())


def stop_run(result: Any) -> None:
    confirm(repeat_cases)
    finish()


def hook(result_class: Any, method: str, listener: Callable[..., None]) -> None:
    original = getattr(result_class, method)

    def hooked(*arguments: Any) -> Any:
        try:
            listener(*arguments)
        except Exception:  # a suite's own kind of test or result
            pass
        return original(*arguments)

    setattr(result_class, method, hooked)


def install(module: Any) -> None:
    hook(module.TestResult, "startTestRun", lambda result: mark("ready"))
    hook(module.TestResult, "startTest", start_test)
    hook(module.TestResult, "stopTest", stop_test)
    hook(module.TestResult, "stopTestRun", stop_run)
