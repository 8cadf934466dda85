#include "runners/printed_stacks.h"

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxPrintedStacks = 256;
constexpr std::size_t kMaxPrintedFrames = 128;
constexpr std::size_t kMaxPrintedLength = 400;

std::string bounded(std::string_view text) { return shorten(repair_utf8(trim(text)), kMaxPrintedLength); }

}  // namespace

Frame printed_frame_at(std::string_view function, std::string_view place) {
  std::optional<int> line;
  for (auto colon = place.rfind(':'); colon != std::string_view::npos; colon = place.rfind(':')) {
    const auto number = parse_integer<int>(place.substr(colon + 1));
    if (!number) break;
    line = number;
    place = place.substr(0, colon);
  }
  return {bounded(function), bounded(place), line};
}

std::optional<Frame> at_frame_in(std::string_view line, std::string_view /*previous*/) {
  line = trim(line);
  if (!line.starts_with("at ")) return std::nullopt;
  line.remove_prefix(3);
  const auto open = line.rfind('(');
  if (open == std::string_view::npos || !line.ends_with(')')) return printed_frame_at("<anonymous>", line);
  return printed_frame_at(line.substr(0, open), line.substr(open + 1, line.size() - open - 2));
}

std::optional<std::string_view> quoted_thread_in(std::string_view line) {
  if (line.starts_with('"')) return line.substr(1, line.find('"', 1) - 1);
  return std::nullopt;
}

std::vector<Stack> parse_printed_stacks(std::string_view text, const Runtime& runtime, int pid) {
  std::vector<Stack> stacks;
  if (!runtime.printed_thread || !runtime.printed_frame) return stacks;
  std::string_view previous;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto thread = runtime.printed_thread(line)) {
      if (!stacks.empty() && stacks.back().frames.empty()) stacks.pop_back();
      if (stacks.size() == kMaxPrintedStacks) break;
      stacks.push_back({.language = to_lower(runtime.name), .pid = pid, .thread = bounded(*thread)});
    } else if (auto frame = runtime.printed_frame(line, previous); frame && !stacks.empty()) {
      if (stacks.back().frames.size() < kMaxPrintedFrames) stacks.back().frames.push_back(std::move(*frame));
    }
    previous = line;
  }
  if (!stacks.empty() && stacks.back().frames.empty()) stacks.pop_back();
  return stacks;
}

}  // namespace leakwatch
