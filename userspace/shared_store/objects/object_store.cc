#include "shared_store/objects/object_store.h"

#include <algorithm>

#include "shared_store/objects/folder_store.h"
#include "shared_store/objects/s3_store.h"
#include "shared_store/variables.h"

namespace leakwatch {
namespace {

constexpr int kMostEmptyPages = 100;

}  // namespace

Result<std::string> ObjectStore::get_one(const std::string& key, Bytes limit_bytes) {
  return get({&key, 1}, limit_bytes).and_then([](std::vector<Result<std::string>> answers) {
    return std::move(answers.front());
  });
}

Result<> ObjectStore::for_each_page(KeyQuery query,
                                    const std::function<Result<bool>(std::span<const std::string>)>& take) {
  std::string last;
  for (int empty_pages = 0; empty_pages < kMostEmptyPages;) {
    auto page = list(query);
    if (!page) return fail(page.error());
    for (const std::string& key : page->keys) {
      if (key <= last)
        return fail("it lists its keys out of order",
                    "an S3 directory bucket does so; use a general purpose one");
      last = key;
    }
    empty_pages = page->keys.empty() ? empty_pages + 1 : 0;
    std::erase_if(page->keys, [&](const std::string& key) { return key <= query.after; });
    const Result<bool> wants_more = take(page->keys);
    if (!wants_more) return fail(wants_more.error());
    if (!*wants_more || page->continuation.empty()) return {};
    query.continuation = std::move(page->continuation);
    query.page_size = kMostKeysInPage;
  }
  return fail("its listing does not end");
}

Result<std::unique_ptr<ObjectStore>> open_object_store(const StoreLocation& location,
                                                       TransferPatience patience) {
  if (location.bucket.empty())
    return std::make_unique<FolderStore>(location.path, std::move(patience.on_progress));
  return S3Access::from(location, shared_store_variables())
      .map([&](S3Access access) -> std::unique_ptr<ObjectStore> {
        return std::make_unique<S3Store>(std::move(access), std::move(patience));
      });
}

}  // namespace leakwatch
