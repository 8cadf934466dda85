#include "runners/pytest.h"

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

void PytestVariable::hear(std::string_view value, std::string_view enclosing, std::vector<Cue>& cues) {
  if (value.empty()) return end_if_tearing_down(cues);
  auto [name, stage] = split_stage(value);
  if (name == enclosing) return;  // a child that inherited the variable has set it again

  if (std::ranges::find(running_, name, &Running::name) != running_.end()) {
    while (running_.back().name != name) end_innermost(cues);
    if (stage != Stage::setup) running_.back().tearing_down = stage == Stage::teardown;
    return;
  }

  // A fixture that restores the environment in a teardown unsets the variable, then sets an old value.
  const std::size_t hash = std::hash<std::string>()(name);
  if (stage != Stage::call && seen_.contains(hash)) {
    if (!running_.empty()) return;
    cues.push_back({Cue::Verb::resume, last_ended_});
    running_.push_back({last_ended_, true});
    return;
  }

  end_if_tearing_down(cues);
  if (running_.size() == kMaxNesting) return;
  if (seen_.size() < kMaxRemembered) seen_.insert(hash);
  cues.push_back({.verb = Cue::Verb::begin, .name = name, .runner = "pytest"});
  running_.push_back({std::move(name), stage == Stage::teardown});
}

void PytestVariable::end_innermost(std::vector<Cue>& cues) {
  last_ended_ = std::move(running_.back().name);
  running_.pop_back();
  cues.push_back({Cue::Verb::end, last_ended_});
}

void PytestVariable::end_if_tearing_down(std::vector<Cue>& cues) {
  if (!running_.empty() && running_.back().tearing_down) end_innermost(cues);
}

}  // namespace leakwatch
