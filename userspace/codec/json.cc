#include "codec/json.h"

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr int kMaxNesting = 64;

bool nests_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string) {
      i += c == '\\' ? 1 : 0;
      in_string = c != '"';
    } else if (c == '"') {
      in_string = true;
    } else if (c == '[' || c == '{') {
      if (++depth > kMaxNesting) return true;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
  return false;
}

}  // namespace

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string reason_of(const std::exception& error) {
  std::string_view message = error.what();
  if (message.starts_with("[json.")) message.remove_prefix(message.find("] ") + 2);
  return printable(shorten(message, 200));
}

Result<Json> parse_json(std::string_view text) {
  if (nests_too_deep(text)) return fail("the JSON is nested too deeply");
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    return fail(reason_of(error));
  }
}

}  // namespace leakwatch
