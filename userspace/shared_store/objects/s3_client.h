#pragma once

#include <memory>
#include <optional>

#include "shared_store/objects/object_store.h"
#include "shared_store/objects/s3_access.h"

namespace leakwatch {

struct S3Request {
  std::string url;
  std::optional<std::string_view> body;  // with one it is a PUT
  Bytes reply_limit_bytes = 0;
};

struct S3Reply {
  long status = 0;  // 0 where the connection broke
  std::string body;
  bool is_too_large = false;
  std::string bucket_region;  // where the server tells it
  std::string why_broken;
};

// Sends signed requests, several at a time, over connections that it keeps. It follows no redirect.
class S3Client {
 public:
  explicit S3Client(TransferPatience patience);

  // One reply for each. Fails where the server cannot be reached, or is silent for too long.
  Result<std::vector<S3Reply>> exchange(const S3Access& access, std::span<const S3Request> requests);

 private:
  TransferPatience patience_;
  std::shared_ptr<void> multi_;
};

}  // namespace leakwatch
