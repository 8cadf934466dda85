#include "runners/recognition.h"

#include <doctest/doctest.h>

#include "model/text.h"

namespace leakwatch {
namespace {

std::string_view runner_started_by(std::string_view command) {
  const std::vector<std::string_view> words = split(command, ' ');
  return recognise_runner(std::vector<std::string>(words.begin(), words.end())).value_or(RunnerRule{}).runner;
}

}  // namespace

TEST_CASE("a runner is known however it is started") {
  for (const char* command :
       {"pytest", "/v/bin/python3.12 /v/bin/pytest -x", "python3 -I -W error -m pytest"}) {
    CHECK(runner_started_by(command) == "pytest");
  }
  CHECK(runner_started_by("node --require x node_modules/.bin/jest --ci") == "jest");
  CHECK(runner_started_by("node --test test/") == "node:test");
  CHECK(runner_started_by("node --import tsx --test-reporter spec --test") == "node:test");
  CHECK(runner_started_by("node --env-file=.env --loader ts-node/esm node_modules/.bin/mocha") == "mocha");
  CHECK(runner_started_by("/usr/local/go/bin/go test ./...") == "go test");
}

TEST_CASE("a command that only mentions a runner is none") {
  for (const char* command :
       {"", "python3", "python3 -m pip install pytest", "vim pytest", "sh -c pytest",
        "python3 tool.py -m pytest", "go testdata", "pytest-watch", "node --import tsx tool.ts --test"}) {
    CHECK(runner_started_by(command).empty());
  }
}

}  // namespace leakwatch
