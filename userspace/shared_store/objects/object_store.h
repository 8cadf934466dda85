#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "model/units.h"
#include "settings/store_location.h"

namespace leakwatch {

struct StoredObject {
  std::string key;  // names with slashes between them
  std::string body;
};

inline constexpr std::size_t kMostKeysInPage = 1000;

struct KeyQuery {
  std::string prefix;
  std::string after;  // only keys that sort later
  std::size_t page_size = kMostKeysInPage;
  std::string continuation;  // from the page before
};

struct KeyPage {
  std::vector<std::string> keys;  // in rising order
  std::string continuation;       // empty on the last page
};

// How long to bear with a server.
struct TransferPatience {
  Nanos silence = 10s;  // after which a call fails, with ETIMEDOUT
  std::stop_token stop;
  std::function<void()> on_progress;  // it may be empty
};

// A folder or an S3 bucket. Its calls block, and are for one thread. Many hosts may use it at once.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  // In any order. Each object appears whole or not at all, and replaces any that has its key.
  virtual Result<> put(std::span<const StoredObject> objects) = 0;

  // One answer for each key: ENOENT where there is no object, and EFBIG where it is too large.
  virtual Result<std::vector<Result<std::string>>> get(std::span<const std::string> keys,
                                                       Bytes limit_bytes) = 0;

  virtual Result<KeyPage> list(const KeyQuery& query) = 0;

  Result<std::string> get_one(const std::string& key, Bytes limit_bytes);

  // Page by page, until `take` returns false.
  Result<> for_each_page(KeyQuery query,
                         const std::function<Result<bool>(std::span<const std::string>)>& take);
};

// It sends no request yet. S3 is reached as the AWS_* variables say.
Result<std::unique_ptr<ObjectStore>> open_object_store(const StoreLocation& location,
                                                       TransferPatience patience = {});

}  // namespace leakwatch
