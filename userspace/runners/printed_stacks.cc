#include "runners/printed_stacks.h"

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxPrintedStacks = 256;
constexpr std::size_t kMaxPrintedFrames = 128;
constexpr std::size_t kMaxPrintedLength = 400;

std::string bounded(std::string_view text) { return shorten(repair_utf8(trim(text)), kMaxPrintedLength); }

// `place` is FILE, FILE:LINE or FILE:LINE:COLUMN.
Frame frame_at(std::string_view function, std::string_view place) {
  std::optional<int> line;
  for (auto colon = place.rfind(':'); colon != std::string_view::npos; colon = place.rfind(':')) {
    const auto number = parse_integer<int>(place.substr(colon + 1));
    if (!number) break;
    line = number;
    place = place.substr(0, colon);
  }
  return {bounded(function), bounded(place), line};
}

// Go gives a frame two lines, "main.f(0x1)" and "\t/src/f.go:12 +0x1d". The others, "at f (PLACE)".
std::optional<Frame> frame_in(std::string_view line, std::string_view previous) {
  if (line.starts_with('\t') && (contains(line, ".go:") || contains(line, ".s:")))
    return frame_at(previous.substr(0, previous.rfind('(')), line.substr(0, line.rfind(" +0x")));
  line = trim(line);
  if (!line.starts_with("at ")) return std::nullopt;
  line.remove_prefix(3);
  const auto open = line.rfind('(');
  if (open == std::string_view::npos || !line.ends_with(')')) return frame_at("<anonymous>", line);
  return frame_at(line.substr(0, open), line.substr(open + 1, line.size() - open - 2));
}

std::optional<std::string_view> thread_in(std::string_view line) {
  if (line.starts_with("goroutine ") && line.ends_with(':')) return line.substr(0, line.size() - 1);
  if (line.starts_with('"')) return line.substr(1, line.find('"', 1) - 1);
  if (line.starts_with("KEYBOARD_INTERRUPT")) return "main";
  return std::nullopt;
}

}  // namespace

std::vector<Stack> parse_printed_stacks(std::string_view text, std::string_view language, int pid) {
  std::vector<Stack> stacks;
  std::string_view previous;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto thread = thread_in(line)) {
      if (!stacks.empty() && stacks.back().frames.empty()) stacks.pop_back();
      if (stacks.size() == kMaxPrintedStacks) break;
      stacks.push_back({.language = to_lower(language), .pid = pid, .thread = bounded(*thread)});
    } else if (auto frame = frame_in(line, previous); frame && !stacks.empty()) {
      if (stacks.back().frames.size() < kMaxPrintedFrames) stacks.back().frames.push_back(std::move(*frame));
    }
    previous = line;
  }
  if (!stacks.empty() && stacks.back().frames.empty()) stacks.pop_back();
  return stacks;
}

}  // namespace leakwatch
