#pragma once

#include <string>
#include <string_view>

#include "model/result.h"

namespace leakwatch {

// Where a shared store is.
struct StoreLocation {
  std::string bucket;  // empty for a folder
  std::string path;    // the folder, or the prefix in the bucket; with no slash at its end

  std::string spelled() const;
  bool operator==(const StoreLocation&) const = default;
};

// "s3://BUCKET", "s3://BUCKET/PREFIX", or a folder. A relative folder is taken from `directory`, and is
// refused if that is empty.
Result<StoreLocation> parse_store_location(std::string_view text, std::string_view directory = {});

}  // namespace leakwatch
