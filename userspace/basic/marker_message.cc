#include "basic/marker_message.h"

#include <algorithm>

#include "model/text.h"
#include "runners/marker.h"

namespace leakwatch {
namespace {

// "begin,parent" of "1/begin,parent/NAME".
std::string_view head_of(std::string_view text) {
  if (!text.starts_with("1/")) return {};
  return text.substr(2, text.find('/', 2) - 2);
}

// What follows the option's name: nothing, or "=VALUE".
std::optional<std::string_view> after_option(std::string_view head, std::string_view option) {
  for (auto comma = head.find(','); comma != std::string_view::npos; comma = head.find(',')) {
    head.remove_prefix(comma + 1);
    const std::string_view word = head.substr(0, head.find(','));
    if (word.substr(0, word.find('=')) == option) return word.substr(option.size());
  }
  return std::nullopt;
}

std::optional<int> take_number(std::string_view& message) {
  const auto space = message.find(' ');
  if (space == std::string_view::npos) return std::nullopt;
  const auto number = parse_integer<int>(message.substr(0, space));
  message.remove_prefix(space + 1);
  return number;
}

}  // namespace

std::string_view MarkerMessage::verb() const { return head_of(text).substr(0, head_of(text).find(',')); }

bool MarkerMessage::has_option(std::string_view option) const {
  return after_option(head_of(text), option).has_value();
}

std::string_view MarkerMessage::value_of(std::string_view option) const {
  const std::string_view rest = after_option(head_of(text), option).value_or("");
  return rest.substr(std::min<std::size_t>(rest.size(), 1));
}

std::optional<MarkerMessage> parse_marker_message(std::string_view message) {
  const auto tid = take_number(message);
  const auto fd = take_number(message);
  if (!tid || !fd || !message.starts_with(kMarkerPrefix)) return std::nullopt;
  return MarkerMessage{*tid, *fd, std::string(message.substr(kMarkerPrefix.size()))};
}

}  // namespace leakwatch
