#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runners/adapter_message.h"
#include "runners/test_boundary.h"

// The marker is a path that cannot exist, given to access(2). docs/markers.md has its grammar.
namespace leakwatch {

inline constexpr std::string_view kMarkerPrefix = "/dev/null/leakwatch/";
inline constexpr std::size_t kMaxNameBytes = 1000;

// `text` is what follows the prefix. Another version, or an unknown verb, gives nothing.
std::optional<TestBoundary> parse_marker(std::string_view text);
std::optional<AdapterMessage> parse_adapter_message(std::string_view text);

// The whole path. `verb` may carry options.
std::string marker_path(std::string_view verb, std::string_view name);

}  // namespace leakwatch
