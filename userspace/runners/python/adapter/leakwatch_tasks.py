"""Reports the asyncio tasks that outlive their test, each with the line that created it."""
from sys import _getframe
from typing import Any, Dict, List, NamedTuple
from weakref import ref

from leakwatch_marks import Frames, attempt, frames_from, tell

MAX_FOLLOWED = 2000
MAX_AWAITS_FOLLOWED = 32  # tasks may await each other
FRAMES_OF_A_TASK = 10

Created = NamedTuple("Created", [("task", Any), ("frames", Frames)])  # the task by a weak reference


def is_pending(task: Any) -> bool:
    """One that has been cancelled needs only another turn of its loop."""
    if task is None or task.done():
        return False
    # A cancellation is passed down to what the task awaits: another task, a gather or a plain future.
    for _ in range(MAX_AWAITS_FOLLOWED):
        is_asked = getattr(task, "_must_cancel", False) or getattr(task, "_cancel_requested", False)
        if is_asked or task.cancelled():
            return False
        task = getattr(task, "_fut_waiter", None)
        if task is None:
            break
    return True


def has_begun(task: Any) -> bool:
    return getattr(task, "_fut_waiter", None) is not None


def name_of(task: Any) -> str:
    coroutine = task.get_coro() if hasattr(task, "get_coro") else task._coro
    return str(getattr(coroutine, "__qualname__", type(coroutine).__qualname__))


class TaskWatch:
    """A task is reported as its test ends, and taken back if it finishes or if someone cancels it.

    It stays reported if its loop is closed on it, or if only the loop's last sweep cancels it.
    """

    def __init__(self, asyncio: Any) -> None:
        self.asyncio = asyncio
        self.test = ""
        self.in_shared_fixture = 0
        self.created: List[Created] = []  # by the running test
        self.left: Dict[int, Any] = {}  # weak references, by the id that was reported
        self.others: Dict[int, Any] = {}  # likewise, by address: their children are not the running test's
        self.reported = 0
        self.wrap_create_task()
        self.before_calling(asyncio.BaseEventLoop, "close", self.on_close)
        if hasattr(asyncio, "runners"):
            self.before_calling(asyncio.runners, "_cancel_all_tasks", self.give_up_on)

    def wrap_create_task(self) -> None:
        create = self.asyncio.BaseEventLoop.create_task

        def create_task(loop: Any, *arguments: Any, **options: Any) -> Any:
            task = create(loop, *arguments, **options)
            attempt(self.on_created, loop, task, _getframe(1))
            return task

        self.asyncio.BaseEventLoop.create_task = create_task

    def before_calling(self, owner: Any, name: str, listener: Any) -> None:
        original = getattr(owner, name)

        def wrapper(loop: Any) -> Any:
            attempt(listener, loop)
            return original(loop)

        setattr(owner, name, wrapper)

    def on_created(self, loop: Any, task: Any, frame: Any) -> None:
        if getattr(task, "_source_traceback", None):  # in debug mode, it ends with our wrapper
            del task._source_traceback[-1]
        if self.in_shared_fixture or not self.test or self.is_started_by_other(loop):
            if len(self.others) < MAX_FOLLOWED:
                self.others[id(task)] = ref(task)
            return
        if len(self.created) >= MAX_FOLLOWED:
            self.created = [each for each in self.created if is_pending(each.task())][:MAX_FOLLOWED // 2]
        while frame.f_back and frame.f_code.co_filename.endswith("asyncio/tasks.py"):
            frame = frame.f_back
        self.created.append(Created(ref(task), frames_from(frame, FRAMES_OF_A_TASK)))

    def is_started_by_other(self, loop: Any) -> bool:
        if not self.others or not loop.is_running():
            return False
        parent = self.asyncio.current_task(loop)
        return id(parent) in self.others and self.others[id(parent)]() is parent

    def report(self, created: Created) -> None:
        task = created.task()
        if not getattr(task, "_log_destroy_pending", True) and not has_begun(task):
            return  # its maker has given it up on purpose
        self.reported += 1
        tell("left,type=task,id=%d" % self.reported, [self.test, name_of(task)], created.frames)
        if len(self.left) < MAX_FOLLOWED:
            self.left[self.reported] = self.others[id(task)] = created.task
        else:
            tell("gone,id=%d" % self.reported, [])  # it could not be taken back later

    def end_test(self) -> None:
        self.take_back_finished()
        created, self.created = self.created, []
        for each in created:
            if is_pending(each.task()):
                self.report(each)
        if self.others:
            self.others = {key: task for key, task in list(self.others.items()) if is_pending(task())}
        self.test = ""

    def take_back_finished(self) -> None:
        for number, task in list(self.left.items()):
            if not is_pending(task()):
                del self.left[number]
                tell("gone,id=%d" % number, [])

    def give_up_on(self, loop: Any) -> None:
        self.take_back_finished()
        for number, task in list(self.left.items()):
            if task() is not None and task()._loop is loop:
                del self.left[number]

    def on_close(self, loop: Any) -> None:
        """The running test's tasks may be freed before it ends, so they are reported now."""
        if loop.is_running():
            return
        abandoned = [each for each in self.created if is_pending(each.task()) and each.task()._loop is loop]
        for each in abandoned:
            self.created.remove(each)
            self.report(each)
        self.give_up_on(loop)
