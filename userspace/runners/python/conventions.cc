#include "runners/conventions.h"

namespace leakwatch {

Conventions python_conventions() {
  return {
      .helpers = {{"* -c *from multiprocessing.forkserver import main*", 1},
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
      .advice = {{"file *.db*",
                  "sqlite3's `with` commits but does not close: call close(), or use contextlib.closing."},
                 {"file *.sqlite*",
                  "sqlite3's `with` commits but does not close: call close(), or use contextlib.closing."},
                 {"tcp listener *", "A socketserver needs server_close() as well as shutdown()."},
                 {"epoll*", "If it is an asyncio loop's, call loop.close(), or use asyncio.run()."},
                 {"pipe*", "If it is a Popen's, use that in a `with` block, which closes its pipes."},
                 {"thread ThreadPoolExec*", "Call the executor's shutdown(), or use it in a `with` block."},
                 {"thread asyncio_*", "Await loop.shutdown_default_executor() before the loop is closed."},
                 {"task *", "Cancel the task and then await it: cancel() only asks."},
                 {"process *", "Call terminate() and then wait(), in a `finally` or a fixture's teardown."},
                 {"zombie *", "Call wait() or communicate() on the Popen, even after kill()."}}};
}

}  // namespace leakwatch
