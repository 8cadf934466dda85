#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "correlate/owner.h"
#include "correlate/timeline.h"
#include "model/event.h"

namespace leakwatch {

// How a process has moved since its last event.
struct Movement {
  Bytes bytes = 0;
  std::int64_t handles = 0;
  Usage usage;
  int threads_started = 0;
  int processes_started = 0;
};

// Every test of one run, and the figures of those that are running.
class TestTable {
 public:
  static constexpr std::size_t kMaxTests = 500'000;
  static constexpr Bytes kMaxNameBytesInAll = 64 * kMiB;

  // The caller gives the name, parent, pid and starting figures. Fails past the limits above.
  std::optional<TestId> begin(Test test);
  void end(TestId id, double seconds, bool finished, const std::string& outcome = {});
  void resume(TestId id);

  // Its size, in units of one test.
  std::size_t rows() const;
  // A table that is full takes no more tests, and blames no more sets of them.
  bool is_full() const { return is_full_ || tests_.size() >= kMaxTests || name_bytes_ > kMaxNameBytesInAll; }
  void mark_full() { is_full_ = true; }

  // Counts a change for a test, if it is still running. `is_step` puts it on the test's timeline.
  void apply(TestId id, const Movement& change, double seconds, bool is_step);

  // The owner that stands for "one of these", or for the test where there is only one.
  Owner one_of(const std::vector<TestId>& tests);
  std::vector<TestId> tests_of(Owner owner) const;

  // The latest test of that name in that process, or else one in another.
  std::optional<TestId> find(std::string_view name, int pid);

  // A test that is running has its figures so far, with end_bytes and end_handles as they are now.
  const Test& operator[](TestId id) const { return tests_[id]; }
  const std::deque<Test>& all() const { return tests_; }
  bool is_running(TestId id) const { return running_.contains(id); }
  bool is_running(Owner owner) const;
  std::vector<TestId> running() const;
  // When a test last ended. Absent until one has.
  std::optional<double> last_ended_seconds() const { return last_ended_seconds_; }
  const std::vector<Point>& timeline_of(TestId id) const;

  std::vector<Test> snapshot(double seconds) const;

 private:
  std::deque<Test> tests_;
  std::map<TestId, PeakTimeline> running_;
  std::vector<std::vector<TestId>> sets_;
  std::map<std::pair<std::string_view, int>, TestId> by_name_;  // filled only when it is searched
  std::size_t indexed_ = 0;
  Bytes name_bytes_ = 0;
  std::size_t set_members_ = 0;
  std::optional<double> last_ended_seconds_;
  bool is_full_ = false;
};

}  // namespace leakwatch
