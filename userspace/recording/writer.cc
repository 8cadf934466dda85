#include "recording/writer.h"

#include <fmt/core.h>

#include "codec/json.h"
#include "model/version.h"
#include "recording/event_codec.h"
#include "recording/format.h"
#include "render/gzip.h"

namespace leakwatch {
namespace {

// Pieces are far below zlib's limit, so it fails only as `new` does.
std::string compressed(std::string_view lines) { return gzip(lines).value(); }

}  // namespace

std::string recording_header() {
  return compressed(
      fmt::format("{{\"{}\":{},\"written_by\":\"{}\"}}\n", kRecordingKey, kRecordingFormat, version()));
}

std::string recorded_events(std::deque<Event> events) {
  std::string piece;
  std::string lines;
  for (; !events.empty(); events.pop_front()) {
    if (const auto json = encode_event(events.front())) lines += dump(*json) + '\n';
    if (std::ssize(lines) > kMiB || events.size() == 1) piece += compressed(std::exchange(lines, {}));
  }
  return piece;
}

std::string recording_end() { return compressed(fmt::format("{}\n", kRecordingEnd)); }

}  // namespace leakwatch
