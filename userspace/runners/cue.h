#pragma once

#include <string>

namespace leakwatch {

// What a runner's signal means, whichever runner gave it.
struct Cue {
  enum class Verb {
    begin,
    end,
    resume,      // the test that was last ended goes on after all
    collecting,  // an adapter is about to force a collection
    collected,
    done,  // the runner has torn everything down; exit hooks have not run
  };

  Verb verb = Verb::begin;
  std::string name;
  std::string outcome;
  std::string runner;      // who says so, where that is known
  bool on_thread = false;  // the test is what this thread and the threads that it starts do
  bool parallel = false;   // it runs beside the tests that are running, not inside them
};

}  // namespace leakwatch
