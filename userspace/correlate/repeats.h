#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/facts.h"

namespace leakwatch {

// Something that a repeat acquired, and that is still held.
struct RepeatedThing {
  int repeat = 0;
  FindingKind kind = FindingKind::handles;
  std::string type;
  std::string target;
};

// The repeats of `--confirm` in one run, and what grew with each.
class Repeats {
 public:
  // Returns the repeat's number, or nothing past the limit.
  std::optional<int> begin(const std::string& test, int process);

  // The first of the repeats that are judged with this one.
  int first_judged_with(int repeat) const;

  // `things` is what that first repeat and the later ones still hold.
  struct End {
    Bytes bytes = 0;
    bool in_live_heap = false;
    bool failed = false;
    std::optional<int> tasks;
    std::vector<RepeatedThing> things;
  };
  void end(int repeat, const End& end);

  void note_unrepeated(const std::string& test, const std::string& reason);
  void add_facts(Facts& facts) const;

 private:
  struct Series {
    std::vector<int> numbers;
    std::vector<Bytes> levels;  // after each repeat that has ended
    std::vector<Bytes> tasks;   // likewise
    RepeatedTest result;
  };

  std::map<std::pair<std::string, int>, Series> series_;  // two processes' levels do not compare
  std::vector<Series*> by_number_;
  std::map<std::string, std::string> reasons_;
};

}  // namespace leakwatch
