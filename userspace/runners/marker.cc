#include "runners/marker.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::string_view kVersion = "1/";
constexpr std::size_t kMaxOptionBytes = 32;

std::optional<TestBoundary::Verb> parse_verb(std::string_view word) {
  if (word == "begin") return TestBoundary::Verb::begin;
  if (word == "end") return TestBoundary::Verb::end;
  if (word == "ready") return TestBoundary::Verb::ready;
  if (word == "collecting") return TestBoundary::Verb::collecting;
  if (word == "collected") return TestBoundary::Verb::collected;
  if (word == "done") return TestBoundary::Verb::done;
  return std::nullopt;
}

// No heap is this large, and sums of the rest cannot overflow.
std::optional<Bytes> parse_heap_bytes(std::string_view text) {
  const auto bytes = parse_integer<Bytes>(text);
  return bytes && *bytes >= 0 && *bytes < (Bytes{1} << 44) ? bytes : std::nullopt;
}

void apply_option(std::string_view option, TestBoundary& boundary) {
  const std::string_view key = option.substr(0, option.find('='));
  const std::string_view value = option.substr(std::min(key.size() + 1, option.size()), kMaxOptionBytes);
  if (key == "thread") boundary.on_thread = true;
  if (key == "parallel") boundary.parallel = true;
  if (key == "heap") boundary.heap_bytes = parse_heap_bytes(value);
  if (key == "earlier") boundary.earlier_bytes = parse_heap_bytes(value).value_or(0);
  if (key == "runner") boundary.runner = repair_utf8(value);
  if (key == "outcome" && (value == "passed" || value == "failed" || value == "skipped"))
    boundary.outcome = value;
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
  if (!text.starts_with(kVersion)) return std::nullopt;
  text.remove_prefix(kVersion.size());
  const std::string_view head = text.substr(0, text.find('/'));
  const auto words = split(head, ',');
  const auto verb = words.empty() ? std::nullopt : parse_verb(words.front());
  if (!verb) return std::nullopt;

  TestBoundary boundary{*verb,
                        repair_utf8(percent_decode(text.substr(std::min(head.size() + 1, text.size()))))};
  for (std::size_t i = 1; i < words.size(); ++i) apply_option(words[i], boundary);
  return boundary;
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
