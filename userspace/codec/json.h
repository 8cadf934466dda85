#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "codec/declare.h"
#include "model/names.h"
#include "model/units.h"

// One JSON spelling of the model serves reports, the socket and the store: a field's name is its
// key. A missing key keeps its default and an unknown one is ignored, so that formats can grow.

namespace leakwatch {

// The library would wrap or truncate a number that does not fit. Figures are also kept small enough
// to be added up.
template <typename T>
T checked_value(const Json& json) {
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    const auto number = json.get<double>();
    const bool is_id = std::is_same_v<T, std::uint64_t> && json.is_number_unsigned();
    const bool fits = std::abs(number) <= static_cast<double>(kLargestFigure) &&
                      number >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
                      number <= static_cast<double>(std::numeric_limits<T>::max());
    if (!fits && !is_id) throw std::invalid_argument(json.dump() + " is out of range");
  }
  return json.get<T>();
}

}  // namespace leakwatch

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(nlohmann::json& json, const std::optional<T>& value) {
    json = value ? nlohmann::json(*value) : nlohmann::json();
  }
  static void from_json(const nlohmann::json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(leakwatch::checked_value<T>(json));
  }
};

template <leakwatch::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum, void> {
  static void to_json(nlohmann::json& json, Enum value) { json = leakwatch::name_of(value); }
  static void from_json(const nlohmann::json& json, Enum& value) {
    const auto name = json.get<std::string>();
    const auto known = leakwatch::from_name<Enum>(name);
    if (!known) throw std::invalid_argument("unknown value '" + name + "'");
    value = *known;
  }
};

namespace leakwatch {

template <typename T>
void read_field(const Json& json, const char* key, T& field) {
  if (!json.is_object()) throw std::invalid_argument(std::string("expected an object with '") + key + "'");
  if (const auto found = json.find(key); found != json.end()) field = checked_value<T>(*found);
}

// Never throws: bytes that are not UTF-8 are replaced.
std::string dump(const Json& json, int indent = -1);

// The library's message without its error id. It may quote the input, so it is made short and inert.
std::string reason_of(const std::exception& error);

// Refuses nesting deep enough to exhaust the stack of whatever walks the result.
Result<Json> parse_json(std::string_view text);

// The library reports a mismatch by throwing; this is where that becomes a value.
template <typename T>
Result<T> decode(const Json& json) {
  try {
    return json.get<T>();
  } catch (const std::exception& error) {
    return fail(error.what());
  }
}

template <typename T>
Result<T> decode_text(std::string_view text) {
  return parse_json(text).and_then(decode<T>);
}

}  // namespace leakwatch

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LEAKWATCH_WRITE_FIELD(field) json[#field] = value.field;
#define LEAKWATCH_READ_FIELD(field) read_field(json, #field, value.field);
#define LEAKWATCH_DEFINE_JSON(Type, ...)                                          \
  void to_json(Json& json, const Type& value) {                                   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(LEAKWATCH_WRITE_FIELD, __VA_ARGS__)) \
  }                                                                               \
  void from_json(const Json& json, Type& value) {                                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(LEAKWATCH_READ_FIELD, __VA_ARGS__))  \
  }                                                                               \
  static_assert(true)
// NOLINTEND(bugprone-macro-parentheses)
