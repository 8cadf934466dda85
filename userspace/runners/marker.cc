#include "runners/marker.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::string_view kVersion = "1/";
constexpr std::size_t kMaxOptionBytes = 32;
constexpr std::size_t kMaxMarkerFrames = 32;
constexpr std::size_t kMaxMessageText = 300;
constexpr int kMaxCountInMarker = 1'000'000;

// VERB[,OPTION]…/BODY
class MarkerParts {
 public:
  explicit MarkerParts(std::string_view text) {
    if (!text.starts_with(kVersion)) return;
    text.remove_prefix(kVersion.size());
    const std::string_view head = text.substr(0, text.find('/'));
    words_ = split(head, ',');
    body_ = text.substr(std::min(head.size() + 1, text.size()));
  }

  template <typename Verb>
  std::optional<Verb> verb(std::initializer_list<std::pair<std::string_view, Verb>> verbs) const {
    for (const auto& [word, verb] : verbs) {
      if (!words_.empty() && words_.front() == word) return verb;
    }
    return std::nullopt;
  }

  // The last one counts. An option with no value has an empty one.
  std::optional<std::string_view> option(std::string_view key) const {
    for (std::size_t i = words_.size(); i-- > 1;) {
      if (words_[i].substr(0, words_[i].find('=')) == key)
        return words_[i].substr(std::min(key.size() + 1, words_[i].size()), kMaxOptionBytes);
    }
    return std::nullopt;
  }
  bool has(std::string_view key) const { return option(key).has_value(); }
  std::string_view value(std::string_view key) const { return option(key).value_or(""); }
  std::string_view body() const { return body_; }

 private:
  std::vector<std::string_view> words_;
  std::string_view body_;
};

// No heap is this large, and sums of the rest cannot overflow.
std::optional<Bytes> parse_heap_bytes(std::string_view text) {
  const auto bytes = parse_integer<Bytes>(text);
  return bytes && *bytes >= 0 && *bytes < (Bytes{1} << 44) ? bytes : std::nullopt;
}

std::optional<int> parse_marker_count(std::string_view text) {
  const auto count = parse_integer<int>(text);
  return count && *count >= 0 ? std::optional(std::min(*count, kMaxCountInMarker)) : std::nullopt;
}

std::optional<HeapReading> parse_heap_reading(const MarkerParts& parts) {
  const auto live_bytes = parse_heap_bytes(parts.value("heap"));
  if (!live_bytes) return std::nullopt;
  return HeapReading{.live_bytes = *live_bytes,
                     .earlier_bytes = parse_heap_bytes(parts.value("earlier")).value_or(0),
                     .pool_bytes = parse_heap_bytes(parts.value("pool")),
                     .has_garbage = parts.has("uncollected"),
                     .loaded_code = parts.has("imported")};
}

// A percent sign that starts no escape stands for itself, as a shell user would expect.
std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escape = text[i] == '%' && i + 2 < text.size();
    const auto byte = escape ? parse_integer<unsigned char>(text.substr(i + 1, 2), 16) : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[i];
    if (byte) i += 2;
  }
  return decoded;
}

// Takes the next field off `text`. Fields are split before they are decoded, so any byte can be escaped.
std::string take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return repair_utf8(percent_decode(field));
}

std::vector<Frame> parse_marker_frames(std::string_view text) {
  std::vector<Frame> frames;
  for (std::string_view line : split(text, '\n')) {
    if (frames.size() == kMaxMarkerFrames) break;
    Frame& frame = frames.emplace_back();
    frame.function = take_field(line, '\t');
    frame.file = take_field(line, '\t');
    if (const auto number = parse_integer<int>(take_field(line, '\t')); number > 0) frame.line = number;
  }
  return frames;
}

void parse_subject(const MarkerParts& parts, AdapterMessage& message) {
  using Subject = AdapterMessage::Subject;
  const std::string_view tid = parts.value("tid");
  if (parts.value("fd") == "next") {
    message.subject = Subject::next_closed_handle;
  } else if (parts.has("fd")) {
    message.subject = Subject::handle;
    message.number = parse_integer<int>(parts.value("fd")).value_or(-1);
  } else if (tid == "self" || tid == "last") {
    message.subject = tid == "self" ? Subject::calling_thread : Subject::last_started_thread;
  } else if (!tid.empty()) {
    message.subject = Subject::thread;
    message.number = parse_integer<int>(tid).value_or(-1);
  } else if (parts.has("memory")) {
    message.subject = Subject::memory;
  }
}

// The digest keeps apart names that differ only past the cut.
std::string fit_name(std::string_view name) {
  if (name.size() <= kMaxNameBytes) return std::string(name);
  const std::string digest = fmt::format("…{:08x}", std::hash<std::string_view>()(name) & 0xffffffff);
  std::size_t cut = kMaxNameBytes - digest.size();
  while (cut > 0 && (name[cut] & 0xc0) == 0x80) --cut;
  return std::string(name.substr(0, cut)) + digest;
}

}  // namespace

std::optional<TestBoundary> parse_marker(std::string_view text) {
  using Verb = TestBoundary::Verb;
  const MarkerParts parts(text);
  const auto verb = parts.verb<Verb>({{"begin", Verb::begin},
                                      {"end", Verb::end},
                                      {"pause", Verb::pause},
                                      {"resume", Verb::resume},
                                      {"ready", Verb::ready},
                                      {"collecting", Verb::collecting},
                                      {"collected", Verb::collected},
                                      {"reading", Verb::reading},
                                      {"done", Verb::done}});
  if (!verb) return std::nullopt;
  const std::string_view outcome = parts.value("outcome");
  const bool is_outcome = outcome == "passed" || outcome == "failed" || outcome == "skipped";
  return TestBoundary{.verb = *verb,
                      .name = repair_utf8(percent_decode(parts.body())),
                      .outcome = std::string(is_outcome ? outcome : ""),
                      .runner = repair_utf8(parts.value("runner")),
                      .on_thread = parts.has("thread"),
                      .parallel = parts.has("parallel"),
                      .repeat = parts.has("repeat"),
                      .heap = parse_heap_reading(parts),
                      .tasks = parse_marker_count(parts.value("tasks")),
                      .package = parts.has("package")
                                     ? shorten(repair_utf8(percent_decode(parts.body())), kMaxMessageText)
                                     : ""};
}

std::optional<AdapterMessage> parse_adapter_message(std::string_view text) {
  using Verb = AdapterMessage::Verb;
  const MarkerParts parts(text);
  const auto verb = parts.verb<Verb>({{"origin", Verb::origin},
                                      {"holder", Verb::holder},
                                      {"left", Verb::left},
                                      {"gone", Verb::gone},
                                      {"freed", Verb::freed},
                                      {"dropped", Verb::dropped},
                                      {"unrepeated", Verb::unrepeated}});
  if (!verb) return std::nullopt;
  AdapterMessage message{.verb = *verb,
                         .type = repair_utf8(percent_decode(parts.value("type"))),
                         .id = std::string(parts.value("id")),
                         .stack = {.language = repair_utf8(parts.value("lang"))},
                         .bytes = parse_heap_bytes(parts.value("bytes")).value_or(0),
                         .count = std::max(parse_marker_count(parts.value("count")).value_or(1), 1),
                         .unowned = parts.has("unowned"),
                         .late = parts.has("late"),
                         .daemon = parts.has("daemon"),
                         .bounded = parts.has("bounded")};
  parse_subject(parts, message);
  std::string_view body = parts.body();
  message.name = take_field(body, '\n');
  if (*verb != Verb::origin) message.text = shorten(take_field(body, '\n'), kMaxMessageText);
  message.stack.frames = parse_marker_frames(body);
  return message;
}

std::string marker_path(std::string_view verb, std::string_view name) {
  std::string path = fmt::format("{}{}{}/", kMarkerPrefix, kVersion, verb);
  for (const char c : fit_name(name)) {
    if (c == '%' || c == '\0') {
      path += fmt::format("%{:02X}", static_cast<int>(c));
    } else {
      path += c;
    }
  }
  return path;
}

}  // namespace leakwatch
