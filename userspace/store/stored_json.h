#pragma once

#include "codec/json.h"
#include "store/database.h"

namespace leakwatch {

// Reads a column that holds JSON.
template <typename T>
Result<T> decode_stored(std::string_view text) {
  return decode_text<T>(text).map_error(
      [](const Error&) { return damaged_store("a record in it cannot be read").value(); });
}

}  // namespace leakwatch
