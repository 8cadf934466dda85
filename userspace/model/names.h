#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace leakwatch {

// An enum gets its outside spelling from a `names(Enum)` beside it, in the order of its values.
template <typename Enum>
concept NamedEnum = requires(Enum value) {
  names(value);
};

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto all = names(Enum{});
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (name == all[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace leakwatch
