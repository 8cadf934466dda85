#include "correlate/file_table.h"

#include <algorithm>
#include <set>

#include "model/paths.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLeastAddedBeforePruning = 2000;

}  // namespace

bool FileTable::is_in_own_folder(const MadeFile& made) const {
  for (std::string_view folder = folder_of(made.path()); folder != "/"; folder = folder_of(folder)) {
    const auto nearest = entries_.find({made.created.mount_namespace, std::string(folder)});
    if (nearest != entries_.end()) return nearest->second.tests == made.tests;
  }
  return false;
}

void FileTable::add(MadeFile made, bool may_grow) {
  if (made.created.inode != 0 && may_grow && inodes_.size() < kMaxInodes)
    inodes_.push_back(made.created.inode);
  Key key = key_of(made);
  entries_.erase(key);
  if (is_in_own_folder(made)) return;
  if (!may_grow || entries_.size() >= (made.tests.empty() ? kMaxEntriesOutsideTests : kMaxEntries)) {
    unfollowed_ += !made.tests.empty();
    added_since_pruning_ += !made.tests.empty();
    return;
  }
  ++added_since_pruning_;
  entries_.emplace(std::move(key), std::move(made));
}

void FileTable::forget_gone(const std::vector<MadeFile>& asked, const std::vector<MadeFile>& found) {
  std::set<Key> kept;
  for (const MadeFile& made : found) kept.insert(key_of(made));
  for (const MadeFile& made : asked) {
    const auto entry = entries_.find(key_of(made));
    if (entry != entries_.end() && entry->second.born_before == made.born_before &&
        !kept.contains(entry->first))
      entries_.erase(entry);
  }
  added_since_pruning_ = entries_.size() - std::min(found.size(), entries_.size());
  left_by_pruning_ = found.size();
}

// So each entry pays for about three looks, however long it stays.
bool FileTable::is_worth_pruning() const {
  return added_since_pruning_ >= std::max(kLeastAddedBeforePruning, left_by_pruning_ / 2);
}

std::vector<MadeFile> FileTable::entries() const {
  std::vector<MadeFile> all;
  all.reserve(entries_.size());
  for (const auto& [key, made] : entries_) all.push_back(made);
  return all;
}

}  // namespace leakwatch
