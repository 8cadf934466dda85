#include "correlate/test_table.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr std::size_t kPointsPerTest = 32;

void close_figures(Test& test, const PeakTimeline& timeline, double seconds) {
  test.seconds = std::max(seconds - test.start_seconds, 0.0);
  test.timeline.insert(test.timeline.end(), timeline.points().begin(), timeline.points().end());
}

}  // namespace

std::optional<TestId> TestTable::begin(Test test) {
  if (is_full()) return std::nullopt;
  name_bytes_ += std::ssize(test.name);
  test.end_bytes = test.start_bytes;
  test.end_handles = test.start_handles;
  tests_.push_back(std::move(test));
  const auto id = static_cast<TestId>(tests_.size() - 1);
  running_.emplace(id, kPointsPerTest);
  return id;
}

void TestTable::end(TestId id, double seconds, bool finished, const std::string& outcome) {
  const auto running = running_.extract(id);
  if (!running) return;
  close_figures(tests_[id], running.mapped(), seconds);
  last_ended_seconds_ = std::max(seconds, last_ended_seconds_.value_or(0));
  tests_[id].finished = finished;
  tests_[id].outcome = outcome;
}

void TestTable::resume(TestId id) {
  tests_[id].finished = false;
  PeakTimeline& timeline = running_.emplace(id, kPointsPerTest).first->second;
  for (const Point& point : std::exchange(tests_[id].timeline, {})) timeline.add(point);
}

void TestTable::apply(TestId id, const Movement& change, double seconds, bool is_step) {
  const auto running = running_.find(id);
  if (running == running_.end()) return;
  Test& test = tests_[id];
  test.end_bytes += change.bytes;
  test.end_handles += change.handles;
  test.peak_bytes = std::max(test.peak_bytes, test.end_bytes - test.start_bytes);
  test.minor_faults += change.usage.minor_faults;
  test.major_faults += change.usage.major_faults;
  test.cpu_seconds += to_seconds(change.usage.cpu);
  test.wait_seconds += to_seconds(change.usage.wait);
  test.handles_opened += change.usage.handles_opened;
  test.handles_closed += change.usage.handles_closed;
  test.threads_started += change.threads_started;
  test.processes_started += change.processes_started;
  if (is_step) running->second.add({seconds, test.end_bytes, test.end_handles});
}

std::size_t TestTable::rows() const {
  const std::size_t other_bytes =
      name_bytes_ + set_members_ * sizeof(TestId) + sets_.size() * sizeof(std::vector<TestId>);
  return tests_.size() + other_bytes / sizeof(Test);
}

Owner TestTable::one_of(const std::vector<TestId>& tests) {
  if (tests.size() == 1) return Owner::test(tests.front());
  if (sets_.empty() || sets_.back() != tests) {
    if (is_full()) return {Owner::Kind::between_tests};
    sets_.push_back(tests);
    set_members_ += tests.size();
  }
  return {Owner::Kind::one_of, static_cast<int>(sets_.size() - 1)};
}

std::vector<TestId> TestTable::tests_of(Owner owner) const {
  if (owner.is_phase()) return {};
  return owner.kind == Owner::Kind::test ? std::vector{owner.index} : sets_[owner.index];
}

std::optional<TestId> TestTable::find(std::string_view name, int pid) {
  for (; indexed_ < tests_.size(); ++indexed_)
    by_name_[{tests_[indexed_].name, tests_[indexed_].pid}] = static_cast<TestId>(indexed_);
  auto found = by_name_.find({name, pid});
  if (found == by_name_.end()) found = by_name_.lower_bound({name, 0});
  return found != by_name_.end() && found->first.first == name ? std::optional(found->second) : std::nullopt;
}

bool TestTable::is_running(Owner owner) const {
  return std::ranges::any_of(tests_of(owner), [&](TestId id) { return is_running(id); });
}

std::vector<TestId> TestTable::running() const {
  std::vector<TestId> ids;
  ids.reserve(running_.size());
  for (const auto& [id, timeline] : running_) ids.push_back(id);
  return ids;
}

const std::vector<Point>& TestTable::timeline_of(TestId id) const {
  const auto running = running_.find(id);
  return running == running_.end() ? tests_[id].timeline : running->second.points();
}

std::vector<Test> TestTable::snapshot(double seconds) const {
  std::vector<Test> tests(tests_.begin(), tests_.end());
  for (const auto& [id, timeline] : running_) close_figures(tests[id], timeline, seconds);
  return tests;
}

}  // namespace leakwatch
