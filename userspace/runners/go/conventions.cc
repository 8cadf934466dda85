#include "runners/conventions.h"

namespace leakwatch {

Conventions go_conventions() {
  Conventions conventions{
      .helpers = {{"*go ** telemetry **"}},
      .runner_frames = {{"*.go", "testing.*"}, {"*_testmain.go"}, {"*/testify*/suite/*"}},
      .library_frames = {{"*/pkg/mod/*"}, {"*/vendor/*"}, {"/usr/share/gocode/*"}},
      .runtime_frames = {{"*.s", "*.*"}, {"*", "*__tsan*"}, {"*", "racecall*"}},
      .advice = {{"file *",
                  "Defer Close() as soon as the open has succeeded, so that early returns close it."},
                 {"tcp listener *", "Close the listener or the httptest.Server in t.Cleanup."},
                 {"tcp client *",
                  "Close the response's Body, and call CloseIdleConnections on its client.",
                  {"*", "net/http.*"}},
                 {"goroutine *",
                  "Give it a way to return, such as a context or a closed channel, and wait for it."},
                 {"process *", "Kill it and call cmd.Wait, or start it with exec.CommandContext."},
                 {"zombie *", "Call cmd.Wait after cmd.Start, even after Kill."}},
      .worker_options = {{"go test", "-p "}}};
  // The standard library's sources may have been anywhere, so it is known by its packages.
  for (const char* package :
       {"runtime.*", "runtime/*",      "syscall.*",  "internal/*", "os.*",      "os/*",
        "net.*",     "net/*",          "io.*",       "io/*",       "bufio.*",   "bytes.*",
        "strings.*", "sync.*",         "time.*",     "context.*",  "reflect.*", "fmt.*",
        "crypto/*",  "database/sql.*", "encoding/*", "compress/*", "archive/*"})
    conventions.runtime_frames.push_back({"*.go", package});
  return conventions;
}

}  // namespace leakwatch
