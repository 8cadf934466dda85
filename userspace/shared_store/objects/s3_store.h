#pragma once

#include "shared_store/objects/s3_client.h"

namespace leakwatch {

// PutObject, GetObject and ListObjectsV2. S3 never shows a part of an object, and lists keys in rising order.
class S3Store : public ObjectStore {
 public:
  S3Store(S3Access access, TransferPatience patience)
      : access_(std::move(access)), client_(std::move(patience)) {}

  Result<> put(std::span<const StoredObject> objects) override;
  Result<std::vector<Result<std::string>>> get(std::span<const std::string> keys, Bytes limit_bytes) override;
  Result<KeyPage> list(const KeyQuery& query) override;

 private:
  // Those that fail for a passing reason are made and sent again, a few times.
  Result<std::vector<S3Reply>> send(std::size_t count,
                                    const std::function<S3Request(std::size_t)>& make_request);
  Error refusal_in(const S3Reply& reply) const;

  S3Access access_;
  S3Client client_;
};

}  // namespace leakwatch
