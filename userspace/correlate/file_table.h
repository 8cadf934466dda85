#pragma once

#include <map>

#include "model/made_file.h"

namespace leakwatch {

// The files and folders that one run has created, and whose they are. What a test makes inside a folder of
// its own needs no entry. Removals are not followed, so its keeper looks now and then for what has gone.
class FileTable {
 public:
  static constexpr std::size_t kMaxEntries = 50'000;
  static constexpr std::size_t kMaxEntriesOutsideTests = 10'000;
  static constexpr std::size_t kMaxInodes = 500'000;

  // Without `may_grow`, as when other runs have used up the room, it only counts the loss.
  void add(MadeFile made, bool may_grow = true);
  // Forgets those of `asked` that are not among `found`, unless they have been made again since.
  void forget_gone(const std::vector<MadeFile>& asked, const std::vector<MadeFile>& found);

  std::vector<MadeFile> entries() const;
  std::size_t size() const { return entries_.size(); }
  bool is_worth_pruning() const;
  // Of every file that it has created, with an entry or without.
  const std::vector<std::uint64_t>& inodes() const { return inodes_; }
  // How many of the tests' files found no room.
  std::int64_t unfollowed() const { return unfollowed_; }

 private:
  using Key = std::pair<std::uint32_t, std::string>;  // the mount namespace and the path

  static Key key_of(const MadeFile& made) { return {made.created.mount_namespace, made.path()}; }
  bool is_in_own_folder(const MadeFile& made) const;

  std::map<Key, MadeFile> entries_;
  std::vector<std::uint64_t> inodes_;
  std::size_t added_since_pruning_ = 0;
  std::size_t left_by_pruning_ = 0;
  std::int64_t unfollowed_ = 0;
};

}  // namespace leakwatch
