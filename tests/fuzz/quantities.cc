// Sizes and durations, and the functions that make any text safe to show.
#include <algorithm>

#include "model/units.h"
#include "support/target.h"

void leakwatch::fuzz(std::string_view input) {
  if (const auto size = parse_size(input)) {
    const auto again = parse_size(format_size(*size));
    expect(*size >= 0, "a size is not negative");
    expect(!again || std::abs(*again - *size) <= *size / 2, "a size reads back as it is shown");
  }
  if (const auto duration = parse_duration(input)) expect(*duration >= 0s, "a duration is not negative");

  const std::string inert = printable(input);
  expect(is_utf8(inert) && std::ranges::none_of(inert, [](unsigned char c) { return c < ' '; }),
         "printable text has no controls");
  expect(!trim(inert).starts_with("::") && !contains(inert, "##["), "printable text is no log command");
  expect(is_utf8(shorten(repair_utf8(input), input.size() / 2)), "shortening splits no character");
  expect(glob_match("*", input), "a star matches anything");
  glob_match(input.substr(0, input.size() / 2), input.substr(input.size() / 2));
}
