#pragma once

#include <nlohmann/json_fwd.hpp>

namespace leakwatch {

using Json = nlohmann::json;

}  // namespace leakwatch

// Declares a struct's JSON form without the cost of the whole library's header.
#define LEAKWATCH_DECLARE_JSON(Type)           \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value) /* NOLINT(bugprone-macro-parentheses) */
