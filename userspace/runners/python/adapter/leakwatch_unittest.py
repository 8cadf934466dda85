"""Marks unittest's tests for leakwatch. It hooks the result, so that no traceback gains a frame."""
from threading import current_thread, main_thread
from typing import Any, Callable, Dict, Tuple

from leakwatch_marks import Session, begin_test, end_test, finish, mark

# By the test's identity: its name, and how many failures and skips there were as it began.
running: Dict[int, Tuple[str, int, int]] = {}


def tally(result: Any) -> Tuple[int, int]:
    return len(result.failures) + len(result.errors), len(result.skipped)


def start_test(result: Any, test: Any) -> None:
    if current_thread() is main_thread() and id(test) not in running:
        name = test.id()
        running[id(test)] = (name, *tally(result))
        begin_test("unittest", name)


def stop_test(result: Any, test: Any) -> None:
    name, failures, skips = running.pop(id(test))
    now = tally(result)
    Session.outcomes[-1] = "failed" if now[0] > failures else "skipped" if now[1] > skips else "passed"
    end_test(name)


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
    hook(module.TestResult, "stopTestRun", lambda result: finish())
