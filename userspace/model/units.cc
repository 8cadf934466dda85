#include "model/units.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr double kMostNanos = 4e18;  // stays inside int64

struct Quantity {
  double number = 0;
  std::string unit;  // in lower case
};

// Takes one "12.5 unit" from the front of `text`.
std::optional<Quantity> take_quantity(std::string_view& text) {
  if (text.empty() || (!is_digit(text.front()) && text.front() != '.')) return std::nullopt;
  Quantity quantity;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), quantity.number, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  text = trim(text.substr(end - text.data()));
  const std::string_view unit = text.substr(0, text.find_first_of("0123456789. "));
  quantity.unit = to_lower(unit);
  text = trim(text.substr(unit.size()));
  return quantity;
}

std::optional<double> bytes_per(std::string_view unit) {
  if (unit.empty() || unit == "b" || unit == "bytes") return 1;
  const auto power = std::string_view("kmgt").find(unit.front());
  const std::string_view suffix = unit.substr(1);
  if (power == std::string_view::npos) return std::nullopt;
  if (!suffix.empty() && suffix != "b" && suffix != "i" && suffix != "ib") return std::nullopt;
  return std::pow(1024.0, power + 1);
}

std::optional<double> nanos_per(std::string_view unit) {
  static constexpr std::array<std::pair<std::string_view, double>, 6> kUnits{{
      {"ms msec millisecond milliseconds", 1e6},
      {"s sec secs second seconds", 1e9},
      {"m min mins minute minutes", 60e9},
      {"h hr hrs hour hours", 3600e9},
      {"d day days", 86400e9},
      {"w week weeks", 7 * 86400e9},
  }};
  for (const auto& [spellings, nanos] : kUnits) {
    for (const std::string_view spelling : split(spellings, ' ')) {
      if (spelling == unit) return nanos;
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Bytes> parse_size(std::string_view text) {
  std::string_view rest = trim(text);
  const auto quantity = take_quantity(rest);
  const auto scale = quantity ? bytes_per(quantity->unit) : std::nullopt;
  if (!scale || !rest.empty()) {
    return fail(fmt::format("'{}' is not a size", printable(text)), "write it like 400M or 1.5 GiB");
  }
  const double bytes = quantity->number * *scale;
  if (bytes > static_cast<double>(kLargestFigure))
    return fail(fmt::format("the size '{}' is too large", printable(text)));
  return static_cast<Bytes>(bytes);
}

Result<Nanos> parse_duration(std::string_view text) {
  std::string_view rest = trim(text);
  double nanos = 0;
  do {
    const auto quantity = take_quantity(rest);
    const auto scale = quantity ? nanos_per(quantity->unit) : std::nullopt;
    if (!scale) {
      return fail(fmt::format("'{}' is not a duration", printable(text)), "write it like 500ms, 3s or 2m");
    }
    nanos += quantity->number * *scale;
  } while (!rest.empty());
  if (nanos > kMostNanos) return fail(fmt::format("the duration '{}' is too long", printable(text)));
  return Nanos(std::llround(nanos));
}

std::string format_size(Bytes bytes) {
  static constexpr std::array kNames{"B", "KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes);
  std::size_t power = 0;
  for (; std::abs(value) >= 1023.5 && power + 1 < kNames.size(); ++power) value /= 1024;
  int decimals = power >= 3 ? 1 : 0;
  if (power >= 2 && std::abs(value) < 9.95) ++decimals;
  return fmt::format("{:.{}f} {}", value, decimals, kNames[power]);
}

std::string format_duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 2 * 3600) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 2 * 86400) return fmt::format("{:.0f} h", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / 86400);
}

std::string format_count(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : plural);
}

}  // namespace leakwatch
