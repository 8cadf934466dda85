#pragma once

#include <functional>
#include <string>

#include "store/store.h"

namespace leakwatch {

// Keeps a store usable through what a sick host does to it. A damaged file is set aside, never
// deleted. On a full or read-only disk, what exists can still be read, and writing resumes once it can.
class StoreKeeper {
 public:
  using OnFault = std::function<void(const std::string&)>;

  // Fails only for a store from a newer version.
  static Result<StoreKeeper> open(std::string directory, OnFault on_fault);

  const std::string& directory() const { return directory_; }
  Database& database() { return database_; }

  // Call it after each piece of work. Returns whether that failed in a way that has now been mended.
  bool mend();

  // False from a failure of the disk until the next write that works.
  bool is_healthy() const { return is_writable_ && !database_.last_write_failed(); }

 private:
  StoreKeeper(std::string directory, OnFault on_fault)
      : directory_(std::move(directory)), on_fault_(std::move(on_fault)) {}

  Result<> reopen();
  Result<> set_aside();
  Result<> open_without_writing();

  std::string directory_;
  OnFault on_fault_;
  Database database_;
  bool is_writable_ = false;
};

}  // namespace leakwatch
