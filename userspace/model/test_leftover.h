#pragma once

#include <optional>
#include <string>

#include "model/finding.h"

namespace leakwatch {

// Something that one test left, or several alike, with when it took them.
struct TestLeftover {
  int test = 0;  // an index into Report::tests
  FindingKind kind = FindingKind::handles;
  std::string type;    // "file", "tcp client", "thread"…
  std::string target;  // its path, peer, name or program; empty where those of the row differ
  Fate fate = Fate::held;
  std::int64_t count = 0;
  Bytes bytes = 0;
  std::optional<double> first_seconds;  // both are absent where no source tells the moment
  std::optional<double> last_seconds;
};

}  // namespace leakwatch
