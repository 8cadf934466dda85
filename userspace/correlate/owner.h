#pragma once

#include <compare>

namespace leakwatch {

// A test's place in the order in which the run's tests began.
using TestId = int;

// Unique in a run, which a pid is not.
using ProcessId = int;

// To whom a thing belongs.
struct Owner {
  enum class Kind { start_up, between_tests, shutdown, repeat, test, one_of };

  Kind kind = Kind::start_up;
  int index = 0;  // a TestId, a repeat's number, or the number that TestTable gave to a set of tests

  static Owner test(TestId id) { return {Kind::test, id}; }
  bool is_phase() const { return kind < Kind::test; }
  auto operator<=>(const Owner&) const = default;
};

}  // namespace leakwatch
