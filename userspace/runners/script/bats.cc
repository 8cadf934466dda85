#include "model/text.h"
#include "runners/script/runners.h"

namespace leakwatch {
namespace {

constexpr std::string_view kTwiceEscapedUnderscore = "-2d5f";  // as 1.8 spells it

// bats names a test's function after it: "a b-c" becomes "test_a_b-2dc".
std::string bats_description(std::string_view function) {
  function.remove_prefix(std::string_view("test_").size());
  std::string text;
  for (std::size_t i = 0; i < function.size(); ++i) {
    if (function.substr(i).starts_with(kTwiceEscapedUnderscore)) {
      text += '_';
      i += kTwiceEscapedUnderscore.size() - 1;
      continue;
    }
    const auto byte =
        function[i] == '-' ? parse_integer<unsigned char>(function.substr(i + 1, 2), 16) : std::nullopt;
    text += byte ? static_cast<char>(*byte) : function[i] == '_' ? ' ' : function[i];
    if (byte) i += 2;
  }
  return repair_utf8(text);
}

// bats-exec-test [FLAGS] FILE FUNCTION NUMBER…
std::string bats_test(const Launch& launch) {
  if (!runs(launch.program, "bats-exec-test")) return {};
  const auto& words = launch.program.arguments;
  for (std::size_t i = 3; i + 1 < words.size(); ++i) {
    if (!words[i - 1].starts_with('/') || !parse_integer<int>(words[i + 1])) continue;
    const std::string name = words[i].starts_with("test_") ? bats_description(words[i]) : words[i];
    return std::string(base_name(words[i - 1])) + " > " + name;
  }
  return {};
}

}  // namespace

Runner bats_runner() { return {.name = "bats", .process_test = bats_test}; }

}  // namespace leakwatch
