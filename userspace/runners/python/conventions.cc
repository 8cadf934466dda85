#include "runners/conventions.h"

namespace leakwatch {

Conventions python_conventions() {
  constexpr std::string_view kCloseSqlite =
      "A sqlite3 connection stays open after its with block: call close(), or use contextlib.closing.";
  return {.helpers = {{"* -c *from multiprocessing.forkserver import main*", 1},
                      {"* -c *from multiprocessing.resource_tracker import main*", 1},
                      {"* -c *loky.backend.resource_tracker import main*", 1}},
          .runner_frames = {{"*/_pytest/*"},
                            {"*/pluggy/*"},
                            {"*/pytest/__*"},
                            {"*/xdist/*"},
                            {"*/execnet/*"},
                            {"*/pytest_asyncio/*"},
                            {"*/unittest/case.py"},
                            {"*/unittest/async_case.py"},
                            {"*/unittest/suite.py"},
                            {"*/unittest/runner.py"},
                            {"*/unittest/main.py"},
                            {"*/unittest/__main__.py"},
                            {"*/bin/pytest*"},
                            {"*/python/adapter/*"}},
          .library_frames = {{"*/site-packages/*"}, {"*/dist-packages/*"}},
          .runtime_frames =
              {{"*/lib/python3*"}, {"*/lib64/python3*"}, {"*/libpython*"}, {"*/bin/python*"}, {"<*>"}},
          .advice =
              {{"file *.db*", kCloseSqlite},
               {"file *.sqlite*", kCloseSqlite},
               {"*",
                "Call the server's server_close() as well as its shutdown().",
                {"*/socketserver.py", "*Server.__init__"}},
               {"*",
                "Call close() on the event loop, or let asyncio.run() own it.",
                {"*/asyncio/selector_events.py", "*EventLoop.__init__"}},
               {"pipe*", "Use the Popen as a context manager, which closes its pipes.", {"*/subprocess.py"}},
               {"file *",
                "Remove the handler from its logger, and close it.",
                {"*/logging/__init__.py", "*_open"}},
               {"thread ThreadPoolExec*", "Call the executor's shutdown(), or use it as a context manager."},
               {"thread asyncio_*", "Await loop.shutdown_default_executor() before the loop is closed."},
               {"task *", "Cancel the task and then await it: cancel() only asks."},
               {"process *", "Call terminate() and then wait(), where a failing test reaches them too."},
               {"zombie *", "Call wait() or communicate() on the Popen, even after kill()."}},
          .exit_rule = ExitRule::joins_threads,
          .worker_options = {{"pytest", "-n "}}};
}

}  // namespace leakwatch
