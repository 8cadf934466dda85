#pragma once

#include <map>
#include <string>
#include <tuple>

#include "model/host_history.h"

namespace leakwatch {

// Joins pieces into one recording, of bounded size however many there are. Where it must thin, it
// keeps the peaks.
class HistoryMerger {
 public:
  static constexpr std::size_t kMaxPoints = 20'000;
  static constexpr std::size_t kMaxTests = 100'000;

  int index_of(const Holder& holder);
  void add(HostPoint point);

  // A later word on the same test replaces the earlier.
  void add(TestSpan test);

  // Takes what lies between `from` and `to` once `shift` has been added to its times.
  void add(HostHistory piece, double shift, double from, double to);

  HostHistory finish() &&;

 private:
  using HolderKey = std::tuple<HolderKind, std::string, int, std::string>;
  using TestKey = std::tuple<std::string, int, std::int64_t, std::string>;

  void thin_points();
  void thin_tests();

  HostHistory whole_;
  std::map<HolderKey, int> holders_;
  std::map<TestKey, std::size_t> tests_;
};

// Leaves the `most` tests that matter most to an incident: unfinished, large or long ones.
void keep_weightiest(std::vector<TestSpan>& tests, std::size_t most);

}  // namespace leakwatch
