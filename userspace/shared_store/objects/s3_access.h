#pragma once

#include <map>
#include <string>

#include "shared_store/variables.h"

namespace leakwatch {

// Where a bucket is served, and as whom to ask. Nothing but the variables is consulted for that.
struct S3Access {
  StoreLocation location;
  std::string endpoint;  // empty for AWS's own
  std::string region;
  std::string key_id;  // empty where requests go unsigned
  std::string secret_key;
  std::string session_token;
  std::string certificates;

  static Result<S3Access> from(const StoreLocation& location, const StoreVariables& variables);

  // These are in SigV4's canonical form, since libcurl 7.88 signs a URL as it is given.
  std::string url_of_object(const std::string& key) const;
  std::string url_of_query(const std::map<std::string, std::string>& parameters) const;

  // With the store's prefix.
  std::string full_key(const std::string& key) const;
};

bool is_region_name(std::string_view text);

}  // namespace leakwatch
