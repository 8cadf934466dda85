#include "host/made_files.h"

#include <algorithm>

#include "model/paths.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxDiskShares = 2000;
constexpr Bytes kWeightOfInode = 4 * kKiB;

// Names and inode numbers are both used again, so the time of birth has to agree as well.
bool is_what_was_made(const MadeFile& made, const FileStatus& status) {
  if (status.born_at && (*status.born_at < made.born_after || *status.born_at > made.born_before))
    return false;
  switch (made.created.by) {
    case FileCreated::By::open:
      return status.type == FileStatus::Type::regular && status.inode == made.created.inode;
    case FileCreated::By::mkdir: return status.type == FileStatus::Type::folder;
    case FileCreated::By::rename: break;
  }
  return status.born_at.has_value();
}

// Moves those that it finds to `found`.
void find_in_folder(int root, const std::string& path, std::vector<MadeFile>& wanted,
                    std::vector<FoundFile>& found) {
  const Fd folder = open_folder_below(root, path);
  const auto of_folder = folder ? status_in(folder.get(), "") : std::nullopt;
  if (!of_folder) return;
  std::erase_if(wanted, [&](const MadeFile& made) {
    const auto status = status_in(folder.get(), base_name(made.path()));
    if (!status || status->is_mount_point || !is_what_was_made(made, *status)) return false;
    // In an overlay, only folders show the device of the mount.
    found.push_back({made, root, of_folder->device, status->type == FileStatus::Type::folder});
    return true;
  });
}

Bytes weight_of_share(const DiskShare& share) { return share.bytes + share.count * kWeightOfInode; }

}  // namespace

std::vector<FoundFile> find_made_files(std::vector<MadeFile> made, const MountRoots& roots) {
  std::map<std::pair<std::uint32_t, std::string>, std::vector<MadeFile>> by_folder;
  for (MadeFile& file : made) {
    auto& neighbours = by_folder[{file.created.mount_namespace, std::string(folder_of(file.path()))}];
    neighbours.push_back(std::move(file));
  }
  std::vector<FoundFile> found;
  for (auto& [place, wanted] : by_folder) {
    for (const int root : roots.to_search(place.first)) find_in_folder(root, place.second, wanted, found);
  }
  // Two namespaces may show one file. It is then the later maker's.
  std::ranges::sort(found, [](const FoundFile& a, const FoundFile& b) {
    return std::tie(a.made.path(), a.device, b.made.born_before) <
           std::tie(b.made.path(), b.device, a.made.born_before);
  });
  const auto repeats = std::ranges::unique(found, [](const FoundFile& a, const FoundFile& b) {
    return a.made.path() == b.made.path() && a.device == b.device;
  });
  found.erase(repeats.begin(), repeats.end());
  return found;
}

ShareMeter::ShareMeter(const std::vector<FoundFile>& all, const TreeWalker& walker) : walker_(walker) {
  for (const FoundFile& file : all) paths_.insert(file.made.path());
}

ShareMeter::Share ShareMeter::measure(int folder, const std::string& path) const {
  Share share;
  share.is_whole = walker_.walk(folder, path, [&](const TreeEntry& entry) {
    if (entry.status.is_mount_point || (entry.path != path && paths_.contains(entry.path))) return false;
    ++share.count;
    share.bytes += entry.status.bytes;
    if (entry.status.type == FileStatus::Type::regular && entry.status.bytes > share.largest_bytes)
      std::tie(share.largest_file, share.largest_bytes) = std::tie(entry.path, entry.status.bytes);
    return true;
  });
  return share;
}

std::vector<DiskShare> measure_disk_shares(const std::vector<FoundFile>& found, std::uint32_t device,
                                           const TreeWalker& walker) {
  const ShareMeter meter(found, walker);
  std::vector<DiskShare> shares;
  for (const FoundFile& file : found) {
    if (file.device != device || walker.is_out_of_time()) continue;
    const std::string& path = file.made.path();
    const ShareMeter::Share share = meter.measure(open_folder_below(file.root, folder_of(path)).get(), path);
    const bool is_mostly_one_file = share.largest_bytes * 2 > share.bytes + share.count * kWeightOfInode;
    if (share.count == 0) continue;
    shares.push_back({repair_utf8(is_mostly_one_file ? share.largest_file : path),
                      file.is_folder && !is_mostly_one_file, share.count, share.bytes, file.made.tests});
  }
  return shares_by_owner(std::move(shares));
}

std::vector<DiskShare> shares_by_owner(std::vector<DiskShare> shares) {
  std::ranges::stable_sort(shares, std::greater(), weight_of_share);
  std::map<std::tuple<std::vector<int>, std::string, std::string>, std::size_t> places;
  std::vector<DiskShare> sums;
  for (DiskShare& share : shares) {
    const auto [place, is_new] =
        places.try_emplace({share.tests, share.earlier_run, share.earlier_test}, sums.size());
    if (is_new) {
      sums.push_back(std::move(share));
    } else {
      sums[place->second].count += share.count;
      sums[place->second].bytes += share.bytes;
    }
  }
  std::ranges::stable_sort(sums, std::greater(), weight_of_share);
  sums.resize(std::min(sums.size(), kMaxDiskShares));
  return sums;
}

}  // namespace leakwatch
