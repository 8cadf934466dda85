#include "runners/python/pytest_variable.h"

#include <algorithm>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxNesting = 16;
constexpr std::size_t kMaxRemembered = 1'000'000;

enum class Stage { setup, call, teardown };

// A value too long for the probe has lost its stage. It may be the last, so it is taken as that.
std::pair<std::string, Stage> split_stage(std::string_view value) {
  for (const auto& [suffix, stage] : {std::pair<std::string_view, Stage>{" (setup)", Stage::setup},
                                      {" (call)", Stage::call},
                                      {" (teardown)", Stage::teardown}}) {
    if (value.ends_with(suffix)) return {repair_utf8(value.substr(0, value.size() - suffix.size())), stage};
  }
  return {repair_utf8(value), Stage::teardown};
}

}  // namespace

void PytestVariable::parse(std::string_view value, std::string_view enclosing,
                           std::vector<TestBoundary>& boundaries) {
  if (value.empty()) return end_if_tearing_down(boundaries);
  auto [name, stage] = split_stage(value);
  if (name == enclosing) return;  // a child that inherited the variable has set it again

  if (std::ranges::find(running_, name, &Running::name) != running_.end()) {
    while (running_.back().name != name) end_innermost(boundaries);
    if (stage != Stage::setup) running_.back().tearing_down = stage == Stage::teardown;
    return;
  }

  // A fixture that restores the environment in a teardown unsets the variable, then sets an old value.
  const std::size_t hash = std::hash<std::string>()(name);
  if (stage != Stage::call && seen_.contains(hash)) {
    if (!running_.empty()) return;
    boundaries.push_back({TestBoundary::Verb::resume, last_ended_});
    running_.push_back({last_ended_, true});
    return;
  }

  end_if_tearing_down(boundaries);
  if (running_.size() == kMaxNesting) return;
  if (seen_.size() < kMaxRemembered) seen_.insert(hash);
  boundaries.push_back({.verb = TestBoundary::Verb::begin, .name = name, .runner = "pytest"});
  running_.push_back({std::move(name), stage == Stage::teardown});
}

void PytestVariable::end_innermost(std::vector<TestBoundary>& boundaries) {
  last_ended_ = std::move(running_.back().name);
  running_.pop_back();
  boundaries.push_back({TestBoundary::Verb::end, last_ended_});
}

void PytestVariable::end_if_tearing_down(std::vector<TestBoundary>& boundaries) {
  if (!running_.empty() && running_.back().tearing_down) end_innermost(boundaries);
}

}  // namespace leakwatch
