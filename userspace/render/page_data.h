#pragma once

#include <optional>
#include <span>
#include <string>

#include "render/timeline.h"

namespace leakwatch {

// What the page's script draws.
struct PageData {
  Timeline timeline;
  bool wall_clock = false;                  // times are shown as UTC, not from the start
  std::optional<std::int64_t> open_micros;  // where the charts begin until the reader zooms
  std::span<const Process> processes;
  std::span<const Finding> findings;
};

// The JSON that page/types.d.ts describes, with names cut to `longest_name` characters.
std::string page_json(const PageData& data, std::size_t longest_name);

}  // namespace leakwatch
