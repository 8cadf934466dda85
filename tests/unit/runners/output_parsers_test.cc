#include <doctest/doctest.h>

#include "runners/boundary_decoder.h"
#include "runners/printed_stacks.h"

namespace leakwatch {
namespace {

// "+a" for a begin, "-a" for an end, "~a" for anything else.
std::string boundaries_for(const Program& program, const std::vector<std::string>& writes) {
  BoundaryDecoder decoder;
  std::string decoded;
  for (const std::string& text : writes) {
    for (const TestBoundary& boundary :
         decoder.decode({.channel = Channel::output, .text = text}, 1, program, "")) {
      const char sign = boundary.verb == TestBoundary::Verb::begin ? '+'
                        : boundary.verb == TestBoundary::Verb::end ? '-'
                                                                   : '~';
      decoded += sign + boundary.name + ' ';
    }
  }
  return decoded;
}

}  // namespace

TEST_CASE("every phrase and variable is long enough for the probes to match") {
  const RunnerSignals signals = runner_signals();
  for (const std::string_view phrase : signals.phrases) CHECK(phrase.size() >= 8);
  for (const std::string_view variable : signals.variables) CHECK(variable.size() >= 8);
}

TEST_CASE("a log of GoogleTest's output announces nothing") {
  const Program native{.path = "/build/suite"};
  CHECK(boundaries_for(native, {"[ RUN      ] A.b\n", "text[       OK ] A.b (0 ms)\n"}) == "+A.b -A.b ");
  CHECK(boundaries_for(native, {"[ RUN      ] A.b\n[       OK ] A.b (0 ms)\n[ RUN      ] A.c\n"}).empty());
  CHECK(boundaries_for({.path = "/usr/bin/python3"}, {"[ RUN      ] A.b\n"}).empty());
}

TEST_CASE("a Go subtest ends when its sibling runs, unless it is parallel") {
  const Program go{.path = "/tmp/pool.test", .arguments = {"pool.test", "-test.v=test2json"}};
  CHECK(boundaries_for(go, {"\x16=== RUN   A\n", "=== RUN   A/p\n", "=== PAUSE A/p\n", "=== RUN   A/q\n",
                            "=== CONT  A/p\n", "--- PASS: A (0.00s)\n"}) ==
        "+A +A/p ~A/p +A/q -A/q ~A/p -A/p -A ");
}

TEST_CASE("printed stacks give functions, files and lines") {
  const auto go = parse_printed_stacks("goroutine 6 [sleep]:\nmain.(*T).f(0x1)\n\t/a/b.go:12 +0x1d\n",
                                       runtime_of({.path = "a.test"}), 1);
  REQUIRE(go.size() == 1);
  CHECK(go.front().frames == std::vector<Frame>{{"main.(*T).f", "/a/b.go", 12}});

  const auto jvm = parse_printed_stacks("\"idle\" #2\n\"main\" #1\n\tat A.b(A.java:3)\n\t- locked\n",
                                        runtime_of({.path = "java"}), 1);
  REQUIRE(jvm.size() == 1);
  CHECK(jvm.front().thread == "main");
  CHECK(jvm.front().frames == std::vector<Frame>{{"A.b", "A.java", 3}});
}

}  // namespace leakwatch
