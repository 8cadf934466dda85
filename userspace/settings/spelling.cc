#include "settings/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestCompared = 64;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view word, std::span<const std::string_view> choices) {
  const std::string typed = to_lower(word.substr(0, kLongestCompared));
  const auto distance = [&](std::string_view choice) {
    return contains(choice, typed) || contains(typed, choice) ? 1 : edit_distance(typed, choice);
  };
  const std::string_view nearest = *std::ranges::min_element(choices, {}, distance);
  std::string all;
  for (const std::string_view choice : choices) all.append(all.empty() ? "" : ", ").append(choice);
  if (distance(nearest) > (nearest.size() + 1) / 2) return "the choices are " + all;
  return fmt::format("did you mean '{}'? The choices are {}", nearest, all);
}

}  // namespace leakwatch
