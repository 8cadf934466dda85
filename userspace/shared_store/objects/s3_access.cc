#include "shared_store/objects/s3_access.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::string_view kHostNameLetters = "abcdefghijklmnopqrstuvwxyz0123456789-";

std::string uri_encoded(std::string_view text, std::string_view also_kept = {}) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_kept =
        (byte < 0x80 && std::isalnum(byte)) || contains("-._~", {&c, 1}) || contains(also_kept, {&c, 1});
    encoded += is_kept ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

bool fits_in_header(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

// AWS's certificates do not cover a bucket with a dot in its name, and other servers may have no wildcard
// DNS.
std::string url_of_bucket(const S3Access& access) {
  const std::string& bucket = access.location.bucket;
  if (!access.endpoint.empty()) return access.endpoint + "/" + bucket;
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", access.region, access.region.starts_with("cn-") ? ".cn" : "");
  return bucket.find_first_not_of(kHostNameLetters) == std::string::npos
             ? fmt::format("https://{}.{}", bucket, host)
             : fmt::format("https://{}/{}", host, bucket);
}

}  // namespace

bool is_region_name(std::string_view text) {
  return !text.empty() && text.size() <= 63 &&
         to_lower(text).find_first_not_of(kHostNameLetters) == std::string::npos;
}

// No value is quoted in an error: one variable's may have been put in another.
Result<S3Access> S3Access::from(const StoreLocation& location, const StoreVariables& variables) {
  const auto first_of = [&](std::initializer_list<const char*> names,
                            const char* otherwise = "") -> std::string {
    for (const char* name : names) {
      if (variables.contains(name)) return variables.at(name);
    }
    return otherwise;
  };
  S3Access access{.location = location,
                  .endpoint = first_of({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
                  .region = first_of({"AWS_REGION", "AWS_DEFAULT_REGION"}, "us-east-1"),
                  .key_id = first_of({"AWS_ACCESS_KEY_ID"}),
                  .secret_key = first_of({"AWS_SECRET_ACCESS_KEY"}),
                  .session_token = first_of({"AWS_SESSION_TOKEN"}),
                  .certificates = first_of({"AWS_CA_BUNDLE"})};
  const std::string endpoint = to_lower(access.endpoint);
  if (!endpoint.empty() && (!(endpoint.starts_with("http://") || endpoint.starts_with("https://")) ||
                            endpoint.find_first_of("@?#") != std::string::npos || !fits_in_header(endpoint)))
    return fail("AWS_ENDPOINT_URL is not a server's address", "write it like https://s3.example.org:9000");
  while (access.endpoint.ends_with('/')) access.endpoint.pop_back();
  if (!is_region_name(access.region))
    return fail("AWS_REGION is not a region's name", "write it like eu-west-1");
  if (access.key_id.empty() != access.secret_key.empty())
    return fail("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
  if (!fits_in_header(access.key_id) || !fits_in_header(access.session_token))
    return fail("AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN has a space or a line break in it");
  return access;
}

std::string S3Access::full_key(const std::string& key) const {
  return location.path.empty() ? key : location.path + "/" + key;
}

std::string S3Access::url_of_object(const std::string& key) const {
  return url_of_bucket(*this) + "/" + uri_encoded(full_key(key), "/");
}

std::string S3Access::url_of_query(const std::map<std::string, std::string>& parameters) const {
  std::string url = url_of_bucket(*this);
  if (std::ranges::count(url, '/') == 2) url += '/';
  char separator = '?';
  for (const auto& [name, value] : parameters)
    url += fmt::format("{}{}={}", std::exchange(separator, '&'), name, uri_encoded(value));
  return url;
}

}  // namespace leakwatch
