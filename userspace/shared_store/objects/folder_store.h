#pragma once

#include "model/fd.h"
#include "shared_store/objects/object_store.h"

namespace leakwatch {

// Objects as files, below a folder that others write to as well. So no link in it is followed. What is
// made in it gets the folder's own permissions, whatever the writer's umask.
class FolderStore : public ObjectStore {
 public:
  FolderStore(std::string path, std::function<void()> on_progress)
      : path_(std::move(path)), on_progress_(std::move(on_progress)) {}

  Result<> put(std::span<const StoredObject> objects) override;
  Result<std::vector<Result<std::string>>> get(std::span<const std::string> keys, Bytes limit_bytes) override;
  Result<KeyPage> list(const KeyQuery& query) override;

 private:
  Result<Fd> open_top() const;

  std::string path_;
  std::function<void()> on_progress_;
};

}  // namespace leakwatch
