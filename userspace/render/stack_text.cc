#include "render/stack_text.h"

#include <fmt/core.h>

#include "model/text.h"
#include "render/phrases.h"

namespace leakwatch {

std::string text_of_stacks(const std::vector<Stack>& stacks) {
  std::string text;
  for (const Stack& stack : stacks) {
    const Listing listing = listing_of(stack);
    text += printable(plain(listing.title)) + '\n';
    for (const std::string& line : listing.lines) text += fmt::format("  {}\n", printable(plain(line)));
  }
  return text;
}

}  // namespace leakwatch
