#include "runners/conventions.h"

namespace leakwatch {

Conventions node_conventions() {
  return {// esbuild's service ends when its input does.
          .helpers = {{"*esbuild --service=*"},
                      {"*watchman *--foreground*"},
                      {"*/nx/src/daemon/server/start.js*"}},
          // With its first stream, libuv sets one aside to accept connections with when descriptors run out.
          // All its file watchers share one inotify descriptor.
          .reserved_handles = {"device /dev/null", "inotify*"},
          .runner_frames = {{"node:internal/test_runner/*"},
                            {"*/node_modules/jest*"},
                            {"*/node_modules/@jest/*"},
                            {"*/node_modules/mocha/*"},
                            {"*/nodejs/mocha/*"},
                            {"*/node_modules/vitest/*"},
                            {"*/node_modules/@vitest/*"},
                            {"*/node_modules/tinypool/*"},
                            {"*/node_modules/@tapjs/*"},
                            {"*/libtap/*"},
                            {"*/node_modules/tape/*"},
                            {"*/node/adapter/*"}},
          .library_frames = {{"*/node_modules/*"}, {"/usr/share/nodejs/*"}},
          .runtime_frames = {{"node:*"}, {"*/bin/node"}, {"*/libnode.so*"}, {"*/libuv.so*"}},
          .advice = {{"file *",
                      "Call close() on a FileHandle, or destroy() on a stream that is not read to its end."},
                     {"tcp listener *", "Call server.close() and wait for its callback."},
                     {"tcp client *",
                      "Call socket.destroy(), or agent.destroy() if a keep-alive agent holds it."},
                     {"tcp server connection*",
                      "server.close() leaves open connections alone: call closeAllConnections()."},
                     {"handle *", "Call close() on a watcher or a port, and terminate() on a Worker."},
                     {"timer *", "Clear the timer when its owner closes. unref() only hides it."},
                     {"process *", "Call child.kill() and wait for its 'exit' event."}},
          .exit_rule = ExitRule::drains_event_loop,
          .worker_options = {{"Jest", "--maxWorkers="},
                             {"Vitest", "--maxWorkers="},
                             {"Mocha", "--jobs "},
                             {"node:test", "--test-concurrency="},
                             {"tap", "--jobs="}}};
}

}  // namespace leakwatch
