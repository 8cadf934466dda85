#pragma once

#include <functional>
#include <map>
#include <set>

#include "basic/numbered_folder.h"
#include "basic/socket_tables.h"
#include "model/event.h"

namespace leakwatch {

// What a descriptor that is no socket leads to, from its link in /proc, its mode and its count of names.
Handle describe_link(std::string_view link, unsigned mode, unsigned links);

// One process's descriptors, compared from one boundary to the next.
class DescriptorTable {
 public:
  using Inodes = std::set<std::uint64_t>;
  using OnChange = std::function<void(Event::What)>;

  explicit DescriptorTable(int pid) : pid_(pid) {}

  // Tells of each that has come or gone, as HandleSeen and HandleGone. The sockets in `own` are
  // leakwatch's, and are left out. Returns false where the process does not let it look.
  bool scan(const Inodes& own, const OnChange& on_change);

  // How many are open now, without those that the last scan left out.
  int count();
  int count_at_scan() const { return static_cast<int>(open_.size()) - own_count_; }

  std::optional<std::uint64_t> inode_of(int fd);

 private:
  // An inode's number is used again once its file has been deleted, but then with another time of birth.
  struct File {
    std::uint64_t inode = 0;
    std::uint64_t device = 0;
    std::int64_t born_ns = 0;
    unsigned mode = 0;
    unsigned links = 0;
    bool is_own = false;

    bool is(const File& other) const {
      return inode == other.inode && device == other.device && born_ns == other.born_ns &&
             is_own == other.is_own;
    }
  };

  const NumberedFolder& folder();
  std::optional<int> count_without_listing();
  std::optional<File> file_at(int fd);
  Handle describe(int fd, const File& file, SocketTables& sockets);

  int pid_;
  NumberedFolder folder_;
  std::map<int, File> open_;
  int own_count_ = 0;
};

}  // namespace leakwatch
