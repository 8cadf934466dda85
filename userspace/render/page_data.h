#pragma once

#include <optional>
#include <span>
#include <string>

#include "judge/compare/history.h"
#include "render/test_finder.h"
#include "render/timeline.h"

namespace leakwatch {

// What the page's script draws.
struct PageData {
  Timeline timeline;
  bool is_incident = false;                 // times are shown as UTC, not from the start
  std::optional<std::int64_t> open_micros;  // where the charts begin until the reader zooms
  const Report* report = nullptr;           // whose tests the timeline's bars are
  std::span<const HistoryEntry> runs;       // they take the place of time
};

// The JSON that page/types.d.ts describes, with names cut to `longest_name` characters.
std::string page_json(const PageData& data, const TestFinder& tests, std::size_t longest_name);

}  // namespace leakwatch
