#include "settings/store_location.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "model/text.h"
#include "settings/job.h"

namespace leakwatch {
namespace {

constexpr std::string_view kS3Scheme = "s3://";
constexpr std::size_t kLongestS3Prefix = 512;  // a whole key may have 1,024 bytes
constexpr auto kLocationForms = "write it like s3://BUCKET/PREFIX or /mnt/ci/leakwatch";

// Wider than AWS's rule for new buckets: its oldest, and other servers', may have capitals and underscores.
bool is_bucket_name(std::string_view name) {
  return name.size() >= 3 && name.size() <= 255 && !name.starts_with('.') &&
         to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos;
}

Result<StoreLocation> parse_s3_location(std::string_view text) {
  const std::vector<std::string_view> names = split(text, '/');
  // What stands there may be a key and its secret, so it is not quoted.
  if (names.empty() || !is_bucket_name(names.front())) {
    return fail(
        "a bucket's name must follow s3://",
        "credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL");
  }
  if (std::ranges::any_of(names, [](std::string_view name) { return name == "." || name == ".."; }))
    return fail("a prefix cannot have . or .. in it", kLocationForms);
  if (text.size() - names.front().size() > kLongestS3Prefix)
    return fail(fmt::format("a prefix may have {} bytes", kLongestS3Prefix));
  return StoreLocation{std::string(names.front()),
                       fmt::to_string(fmt::join(names.begin() + 1, names.end(), "/"))};
}

}  // namespace

std::string StoreLocation::spelled() const {
  return bucket.empty() ? path : fmt::format("{}{}{}{}", kS3Scheme, bucket, path.empty() ? "" : "/", path);
}

Result<StoreLocation> parse_store_location(std::string_view text, std::string_view directory) {
  text = trim(text);
  if (to_lower(text).starts_with(kS3Scheme)) return parse_s3_location(text.substr(kS3Scheme.size()));
  if (text.starts_with("file:///")) text.remove_prefix(std::string_view("file://").size());
  const auto refuse = [&](std::string_view why) {
    return fail(fmt::format("'{}' {}", printable(shorten(mask_secrets(text), 200)), why), kLocationForms);
  };
  if (text.empty() || contains(text.substr(0, text.find('/')), ":"))
    return refuse("is not a folder or an S3 address");
  if (text.starts_with('~') || (!text.starts_with('/') && directory.empty()))
    return refuse("is not an absolute path");
  std::string folder = (std::filesystem::path(directory) / text).lexically_normal();
  if (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  return StoreLocation{.path = std::move(folder)};
}

}  // namespace leakwatch
